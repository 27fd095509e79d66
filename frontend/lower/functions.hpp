// What every kind of function needs: a frame for each specialisation, a scope, its parameters.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

/// The catalogue's name for the innermost decorator, or an empty string.
std::string role_of(Context& cx, const std::vector<syntax::Expr>& decorators, Scope* scope);

bool is_cached(Context& cx, const Closure& closure);
/// A keyword argument of a decorator.
std::optional<Value> decorator_option(Context& cx, const std::vector<syntax::Expr>& decorators,
                                      Scope* scope, std::string_view name);

/// The value of a parameter that was left out.
Value default_value(Context& cx, const Closure& closure, const syntax::Parameter& parameter);

/// Refuses what no function may have: an unknown decorator, say.
void check_definition(Context& cx, const Closure& closure);

/// Finds the frame that `key` stands for, or makes one and lets `build` fill it.
Frame& specialise(Context& cx, const Closure& closure, const std::string& key,
                  ir::FunctionKind kind, Span use, const std::function<void()>& build);

/// A new scope for the body of `closure`, in the current frame.
Scope& open_scope(Context& cx, const Closure& closure, const std::string& key);

/// Binds a parameter to a new symbol, which it returns, through a copy if the body assigns to it.
SymbolId receive(Context& cx, const syntax::Parameter& parameter, const Type& type,
                 Scope* annotation_scope, bool is_helpers);

/// The body without its docstring, and the comments that go above the function.
void lower_body(Context& cx, const syntax::Function& definition);
std::vector<std::string> comments_of(const syntax::Block& body, std::vector<std::string> comments);

/// The parameters that a caller supplies: all but `self`.
std::vector<const syntax::Parameter*> parameters_of(Context& cx, const Closure& closure,
                                                    bool has_self);

}  // namespace pk2cpp::frontend
