// What Python, math, NumPy and PyKokkos offer, by canonical name.
#pragma once

#include <initializer_list>

#include "frontend/lowering.hpp"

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

enum class Where { Anywhere, Host, Kernel };

class Catalogue {
 public:
  using Handler = std::function<Value(Invocation&)>;
  struct Entry {
    Where where = Where::Anywhere;
    Handler handler;  // Null for what cannot be called.
    std::optional<double> constant = std::nullopt;
  };

  /// Methods are listed under their object's kind: "array.fill".
  void add(std::initializer_list<std::string_view> paths, Where where, const Handler& handler);
  void add_names(std::string_view prefix, std::initializer_list<std::string_view> names);
  void add_constant(std::string path, double value);
  const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

void add_python_builtins(Catalogue& catalogue);
void add_math(Catalogue& catalogue);
void add_arrays(Catalogue& catalogue);
void add_policies(Catalogue& catalogue);
void add_launches(Catalogue& catalogue);
void add_kernel_tools(Catalogue& catalogue);
void add_sorting(Catalogue& catalogue);

bool is_catalogued(std::string_view path);

/// The canonical name of a module that pk2cpp knows: "np" for "cupy".
std::optional<std::string> library_name(std::string_view module);

Value library_member(Context& cx, const std::string& library, const std::string& name, Span span);

/// A name that needs no import.
std::optional<Value> bare_name(Context& cx, const std::string& name, Span span);
std::vector<std::string> bare_names();

/// A method of a number, view, list or the like, with its object bound.
Value builtin_method(Context& cx, const Expr& object, const std::string& name, Span span);
Value call_library(Context& cx, const Named& callee, Arguments arguments);

/// An Array with the elements of a list or of another Array.
Expr to_array(Context& cx, const Expr& source, std::optional<Scalar> element);

}  // namespace pk2cpp::frontend
