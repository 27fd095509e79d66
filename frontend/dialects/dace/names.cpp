// What the names from outside a program mean within it.
#include "frontend/lower/names.hpp"
#include "frontend/dialects/dace/dataflow.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/sequences.hpp"

namespace pk2cpp::frontend::dace {
namespace {

using syntax::ExprKind;

/// `expr`, which belongs to the program's own function, as the current function sees it.
Expr as_seen(Dataflow& flow, const Expr& expr, Span span) {
  Context& cx = flow.cx;
  const auto* variable = expr.as<ir::Variable>();
  if (variable != nullptr && cx.frame != &flow.frame && !cx.module[variable->symbol].constant) {
    Cell* known = cx.round.cell_of[variable->symbol];
    if (known == nullptr)
      known = &cx.round.add_cell({fmt::format("dace{}", static_cast<int>(variable->symbol)),
                                  variable->symbol, &flow.frame});
    return *reach(cx, {known, {}, expr.type()}, span).as<Expr>();
  }
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands()) operands.push_back(as_seen(flow, operand, span));
  return {expr.operation(), expr.type(), span, std::move(operands)};
}

class Alias final : public Entity {
 public:
  Alias(Dataflow& flow, Expr value) : flow_(flow), value_(std::move(value)) {}

  std::string description() const override { return ir::to_string(value_.type()); }
  std::string key() const override { return "alias" + key_of(value_.type()); }
  std::optional<Value> read(Context& /*cx*/, Span span) const override {
    return as_seen(flow_, value_, span);
  }

 private:
  Dataflow& flow_;
  Expr value_;
};

/// A name that the program may take from its module. It is looked up only if it is read.
class OutsideName final : public Entity {
 public:
  OutsideName(Dataflow& flow, SymbolValues& symbols, Scope* home, std::string name)
      : flow_(flow), symbols_(symbols), home_(home), name_(std::move(name)) {}

  std::string description() const override { return fmt::format("'{}'", name_); }
  std::string key() const override { return "outside " + name_; }

  std::optional<Value> read(Context& cx, Span span) const override {
    const Override outside(cx.scope, home_);
    const Value value = read_name(cx, name_, span);
    return with_values(cx, value, span);
  }

 private:
  Value with_values(Context& cx, const Value& value, Span span) const {
    if (value.as<Named>() == nullptr || value.arguments().empty()) return value;
    if (value.is("dace.symbol")) {
      const Values& parts = value.arguments();
      const Scalar scalar = scalar_of(cx, parts.back()).value_or(Scalar::Int32);
      const Type type = ir::is_integer(scalar) ? ir::int_type() : Type::number(scalar);
      return as_seen(flow_, symbols_.value(*cx.known_text(parts[0]), type, span), span);
    }
    Values parts;
    for (const Value& part : value.arguments()) parts.push_back(with_values(cx, part, span));
    if (value.is("dace.expression"))
      return binary_operator(cx, syntax::infix_operator(*cx.known_text(parts[0])).value(), parts[1],
                             parts[2], span);
    return value.is("tuple") ? tuple_of(cx, parts, span)
                             : Value(Named{value.as<Named>()->path, parts}, span);
  }

  Dataflow& flow_;
  SymbolValues& symbols_;
  Scope* home_;
  std::string name_;
};

void add_mentioned(const syntax::Function& function, NameSet& names);

void add_mentioned(const syntax::Expr& root, NameSet& names) {
  syntax::walk(root, [&](const syntax::Expr& expr) {
    if (expr.is(ExprKind::Name)) names.insert(expr.text);
    if (expr.function) add_mentioned(*expr.function, names);
  });
}

void add_mentioned(const syntax::Block& block, NameSet& names) {
  for (const syntax::Stmt& stmt : block) {
    for (const syntax::Expr& expr : stmt.exprs) add_mentioned(expr, names);
    for (const syntax::Block& nested : stmt.blocks) add_mentioned(nested, names);
    if (stmt.function) add_mentioned(*stmt.function, names);
  }
}

void add_mentioned(const syntax::Function& function, NameSet& names) {
  for (const syntax::Expr& decorator : function.decorators) add_mentioned(decorator, names);
  for (const syntax::Parameter& parameter : function.parameters)
    add_mentioned(parameter.annotation, names);
  add_mentioned(function.body, names);
}

const Binding* nearest_binding(Context& cx, const std::string& name) {
  const Scope* scope = cx.scope;
  while (scope != nullptr && !scope->locals->contains(name)) scope = scope->parent;
  if (scope == nullptr) return nullptr;
  const auto found = scope->bindings.find(name);
  return found == scope->bindings.end() ? nullptr : &found->second;
}

bool is_outside(const Binding* binding) {
  return binding != nullptr && binding->value &&
         dynamic_cast<const OutsideName*>(binding->value->entity()) != nullptr;
}

}  // namespace

std::optional<Scalar> scalar_of(Context& cx, const Value& value) {
  const std::optional<Type> type = number_type(cx, value);
  return type ? std::optional(type->scalar()) : std::nullopt;
}

const Expr& SymbolValues::value(const std::string& name, const Type& type, Span use) {
  const auto found = values.find(name);
  return found != values.end() ? found->second
                               : values.emplace(name, missing(name, type, use)).first->second;
}

Scope& open_surroundings(Dataflow& flow, const Closure& program, SymbolValues& symbols,
                         const std::string& key) {
  Context& cx = flow.cx;
  Locals& locals = cx.knowledge.locals[&program.definition->decorators];
  add_mentioned(*program.definition, locals.parameters);
  Scope& scope = cx.add_scope(key, locals, program.scope);
  for (const std::string& name : locals.parameters) {
    scope.bindings[name].value =
        make_entity<OutsideName>(program.definition->span, flow, symbols, program.scope, name);
  }
  return scope;
}

void bind_expression(Dataflow& flow, const std::string& name, const Expr& value, Span span) {
  bind_name(flow.cx, name, make_entity<Alias>(span, flow, value), span);
}

Value outside_value(Context& cx, const syntax::Expr& expr) {
  const syntax::Expr* root = &expr;
  while (root->is(ExprKind::Attribute)) root = root->parts.data();
  Value value = none(expr.span);
  if (root->is(ExprKind::Name) && is_outside(nearest_binding(cx, root->text)))
    cx.collect([&] { value = lower(cx, expr); });
  return value;
}

const Binding* program_binding(Context& cx, const std::string& name) {
  const Binding* binding = nearest_binding(cx, name);
  const bool made =
      binding != nullptr && (binding->value || binding->cell != nullptr || binding->failed);
  return made && !is_outside(binding) ? binding : nullptr;
}

}  // namespace pk2cpp::frontend::dace
