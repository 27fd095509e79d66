#include "frontend/context.hpp"

#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend {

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

Diagnostic& Context::report(Diag kind, Span span, std::string text) {
  const bool may_be_valid = kind == Diag::Unsupported || kind == Diag::TypeMismatch ||
                            kind == Diag::TypeConflict || kind == Diag::IntegerRange ||
                            kind == Diag::NotConstant || kind == Diag::Aliasing;
  return diagnostics.error(may_be_valid && !in_kernel() ? Diag::HostUnsupported : kind, span,
                           std::move(text));
}

void Context::unsupported(Span span, std::string_view construct) {
  refuse(Diag::Unsupported, span, "{} is not supported in {}", construct,
         in_kernel() ? "kernels" : "translated host code");
}

Override<int> Context::descend(Span span, int levels) {
  if (depth >= limits::lowering_depth) {
    refuse(Diag::Limit, span, "expressions, blocks and calls nest deeper than the limit of {}",
           limits::lowering_depth);
  }
  return {depth, depth + levels};
}

Frame& Context::add_frame(std::string name, ir::FunctionKind kind, Span span) {
  const auto id = static_cast<ir::FunctionId>(module.functions.size());
  module.functions.push_back({std::move(name), kind, span});
  return frames.emplace_back(Frame{id, module.functions.back()});
}

Scope& Context::add_scope(const std::string& key, const Locals& locals, Scope* parent) {
  const int id = program.scope_ids.try_emplace(key, program.scope_ids.size()).first->second;
  return scopes.emplace_back(Scope{id, &locals, parent, frame});
}

void Context::splice(ir::Block statements) {
  block->insert(block->end(), std::make_move_iterator(statements.begin()),
                std::make_move_iterator(statements.end()));
}

ir::Block Context::collect(const std::function<void()>& action) {
  ir::Block statements;
  const Override target(block, &statements);
  action();
  return statements;
}

ir::Block Context::collect_region(const std::function<void()>& action) {
  const Override inside(region, open_regions.size());
  open_regions.push_back(true);
  ir::Block statements;
  const bool completed = attempt([&] { statements = collect(action); });
  open_regions[region] = false;
  if (!completed) throw Refusal{};
  return statements;
}

SymbolId Context::add_temporary(std::string name, const Type& type, Span span) {
  return module.add({std::move(name), type, span, true});
}

Expr Context::temporary(std::string name, const Expr& value) {
  const SymbolId symbol = add_temporary(std::move(name), value.type(), value.span());
  emit(ir::Declare{symbol, value}, value.span());
  return module.variable(symbol, value.span());
}

}  // namespace pk2cpp::frontend
