#include "frontend/state/context.hpp"

#include "frontend/state/array_function.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend {

void Regions::within_new(const std::function<void()>& action) {
  const Override inside(current, next());
  open_.push_back(true);
  action();
  open_[current] = false;
}

const ForeignTypes* Context::foreign(const Type& type) const {
  return type.is(TypeKind::Struct) && type != any_object() ? instance(type).foreign : nullptr;
}

std::optional<Integer> Context::known_integer(const Expr& expr) const {
  const std::optional<Literal> value = known(expr);
  return value && std::holds_alternative<Integer>(*value) ? std::optional(std::get<Integer>(*value))
                                                          : std::nullopt;
}

std::optional<std::string> Context::known_text(const Value& value) const {
  if (!value.is(TypeKind::String) && !value.is(TypeKind::Text)) return std::nullopt;
  const std::optional<Literal> text = known(*value.as<Expr>());
  return text ? std::optional(std::get<std::string>(*text)) : std::nullopt;
}

bool Context::takes_arrays_whole() const {
  return frame->arrays != nullptr && frame->arrays->takes_arrays_whole;
}

Diagnostic& Context::report(Diag kind, Span span, std::string text) {
  const bool may_be_valid = kind == Diag::Unsupported || kind == Diag::TypeMismatch ||
                            kind == Diag::TypeConflict || kind == Diag::IntegerRange ||
                            kind == Diag::NotConstant || kind == Diag::Aliasing;
  return diagnostics.error(may_be_valid && !in_kernel() ? Diag::HostUnsupported : kind,
                           blamed.value_or(span), std::move(text));
}

void Context::unsupported(Span span, std::string_view construct) {
  refuse(Diag::Unsupported, span, "{} is not supported in {}", construct,
         takes_arrays_whole() ? "array functions"
         : in_kernel()        ? "kernels"
                              : "translated host code");
}

Expr Context::raising(const ir::Module::Exception& exception, Span span) {
  if (module.hosted) module.exceptions.emplace(module.places.size(), exception);
  return place(span);
}

Expr Context::temporary(std::string name, const Expr& value) {
  Expr variable = Builder::temporary(std::move(name), value);
  const SymbolId symbol = variable.as<ir::Variable>()->symbol;
  if (!value.type().is(TypeKind::Number)) round.origins.emplace(symbol, value);
  if (value.type().is(TypeKind::View)) round.set_once.insert(symbol);
  return variable;
}

Override<int> Context::descend(Span span, int levels) {
  if (depths.constructs >= limits::lowering_depth) {
    refuse(Diag::Limit, span, "expressions, blocks and calls nest deeper than the limit of {}",
           limits::lowering_depth);
  }
  return {depths.constructs, depths.constructs + levels};
}

Frame& Context::add_frame(std::string name, ir::FunctionKind kind, Span span) {
  const auto id = static_cast<ir::FunctionId>(module.functions.size());
  module.functions.push_back({std::move(name), kind, span});
  return round.frames.emplace_back(Frame{id, module.functions.back()});
}

Scope& Context::add_scope(const std::string& key, const Locals& locals, Scope* parent) {
  const int id = knowledge.scope_ids.try_emplace(key, knowledge.scope_ids.size()).first->second;
  return round.scopes.emplace_back(Scope{id, &locals, parent, frame});
}

ir::Block Context::collect_region(const std::function<void()>& action) {
  ir::Block statements;
  bool completed = false;
  regions.within_new([&] { completed = attempt([&] { statements = collect(action); }); });
  if (!completed) throw Refusal{};
  return statements;
}

}  // namespace pk2cpp::frontend
