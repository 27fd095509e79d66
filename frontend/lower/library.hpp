// Reaches what the catalogue lists: members of libraries and of built-in types, and their calls.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

/// A call of a library's function, or of a method of one of its types.
struct Invocation {
  Context& cx;
  Named callee;
  Arguments arguments;  // A method's object comes first.

  Span span() const { return arguments.span; }

  /// The last part of the callee's name.
  std::string_view name() const {
    return std::string_view(callee.path).substr(callee.path.rfind('.') + 1);
  }

  /// Matches the arguments to `parameters`, of which the first `required` must be given. The
  /// others are None if left out.
  Values bind(std::initializer_list<std::string_view> parameters, std::size_t required) const;

  /// The arguments, which must all be positional.
  const Values& variadic(std::size_t least, std::size_t most = SIZE_MAX) const;

  /// Removes a keyword argument, and gives it or None.
  Value take(std::string_view keyword);

  /// Emits an operation that has no result.
  Value perform(Builtin builtin, std::vector<Expr> operands = {}) const;
  Expr result(Builtin builtin, Type type, std::vector<Expr> operands = {}) const {
    return ir::intrinsic(builtin, std::move(type), span(), std::move(operands));
  }
};

Value library_member(Context& cx, const Named& owner, const std::string& name, Span span);

/// An attribute of a number, view, list or the like, or a method with its object bound.
Value builtin_member(Context& cx, const Expr& object, const std::string& name, Span span);
Value call_library(Context& cx, const Named& callee, Arguments arguments);

/// Calls the entry's own handler, for each element if it is given arrays for numbers.
Value call_handler(Invocation& call, const Catalogue::Entry& entry);

}  // namespace pk2cpp::frontend
