// What a Python expression stands for during translation.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "frontend/syntax/tree.hpp"
#include "frontend/types/ir_names.hpp"

namespace pk2cpp::frontend {

using syntax::Operator;

class Entity;
struct Cell;
struct Class;
struct Scope;
struct Value;

/// Something of Python's or a library's, by its canonical name, whatever it was imported as:
/// "pk.View1D", "np.zeros", "len", "None". `arguments` are what it was subscripted or called with,
/// where the result exists only during translation: `pk.Acc[float]`, `range(n)`, or a "tuple" that
/// holds such things.
struct Named {
  explicit Named(std::string name);
  Named(std::string name, std::vector<Value> given);

  std::string path;
  std::vector<Value> arguments;
  bool is_list = false;  // A "tuple" of arrays that is a list to Python.
};

/// Starts the path of whatever comes from a module that pk2cpp does not know.
constexpr std::string_view foreign_prefix = "import.";

struct Closure {
  const syntax::Function* definition;
  Scope* scope;
  const Class* owner = nullptr;
  std::shared_ptr<const Value> self = nullptr;
};

/// Host data as a kernel sees it: a variable or, if that is null, the functor; then a path of
/// fields. Kernels get each number and array that they reach this way as an argument of its own.
struct HostPath {
  Cell* root = nullptr;
  std::vector<std::size_t> fields = {};
  Type type = {};
  Type origin = {};  // Of the object that `fields` start from.
};

/// A generator expression, which runs where sum() or the like consumes it.
struct Generator {
  const syntax::Expr* expr;
  Scope* scope;
};

struct Value {
  std::variant<Named, Expr, Closure, HostPath, Generator, const Class*, Scope*,
               std::shared_ptr<const Entity>>
      node;  // A scope is a module.
  Span span;

  // NOLINTNEXTLINE(google-explicit-constructor): every expression is a value.
  Value(const Expr& expr) : node(expr), span(expr.span()) {}
  template <class Node>
  Value(Node value, Span where) : node(std::move(value)), span(where) {}

  template <class Node>
  const Node* as() const {
    return std::get_if<Node>(&node);
  }
  const Entity* entity() const {
    const auto* shared = as<std::shared_ptr<const Entity>>();
    return shared != nullptr ? shared->get() : nullptr;
  }
  bool is(std::string_view path) const {
    return as<Named>() != nullptr && as<Named>()->path == path;
  }
  bool is(TypeKind kind) const { return as<Expr>() != nullptr && as<Expr>()->type().is(kind); }
  const std::vector<Value>& arguments() const { return std::get<Named>(node).arguments; }
};

using Values = std::vector<Value>;

struct Arguments {
  Span span;
  Values positional = {};
  std::vector<std::pair<std::string, Value>> keywords = {};
};

inline Value none(Span span) { return {Named{"None"}, span}; }

/// Visits each expression that `value` is or holds: a bound method's object, a range's bounds.
void for_each_expr(const Value& value, const std::function<void(const Expr&)>& visit);

/// Whether it is an expression whose evaluation may change something.
bool has_side_effects(const Value& value);

/// For messages: "View1D[float64]", "'pk.View'", "the function 'f'".
std::string describe(const Value& value);

/// Equal for values that lead to the same specialisation.
std::string key_of(const Value& value);

}  // namespace pk2cpp::frontend
