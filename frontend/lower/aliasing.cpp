#include "frontend/lower/aliasing.hpp"

#include <algorithm>

#include "frontend/lower/bindings.hpp"
#include "frontend/syntax/limits.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::frontend {
namespace {

bool holds_only_places(const Expr& copy) {
  return copy.as<ir::Aggregate>() != nullptr
             ? std::ranges::all_of(copy.operands(), holds_only_places)
             : ir::is_place(copy);
}

Expr with_pinned_indices(Context& cx, const Expr& place) {
  std::vector<Expr> operands = place.operands();
  for (Expr& operand : operands) {
    const bool is_index = place.as<ir::Element>() != nullptr && &operand != operands.data();
    operand = is_index || operand.type().is(TypeKind::View) ? pinned(cx, operand)
                                                            : with_pinned_indices(cx, operand);
  }
  return place.with_operands(std::move(operands));
}

}  // namespace

Expr pinned(Context& cx, const Expr& index) {
  const auto may_change = [&](const Expr& part) {
    const auto* variable = part.as<ir::Variable>();
    if (variable == nullptr || cx.round.set_once.contains(variable->symbol)) return false;
    const auto cell = cx.round.cell_of.find(variable->symbol);
    // Any other is a constant, a temporary, or a parameter that nothing assigns to.
    return cell != cx.round.cell_of.end() &&
           (cell->second == nullptr || cell->second->inference != nullptr ||
            cell->second->annotated);
  };
  const bool stays = index.effect() == ir::Effect::Pure && ir::node_count(index) <= 3 &&
                     !ir::contains(index, may_change);
  return stays ? index : cx.temporary("index", index);
}

bool bind_as_alias(Context& cx, const std::string& name, const Expr& value, Span span) {
  const bool is_place = value.is(Builtin::Shared) ? holds_only_places(value[0])
                                                  : ir::root_variable(value).has_value();
  if (!is_place || !cx.knowledge.aliases.contains(span)) return false;
  const Expr place = with_pinned_indices(cx, value);
  bind_name(cx, name, place, span);
  home_of(*cx.scope, name).bindings[name].is_alias = true;
  cx.emit(ir::Evaluate{ir::intrinsic(Builtin::Shared, {}, span, {place})}, span);
  return true;
}

Expr read_alias(Context& cx, const Binding& binding, const std::string& name, Span span) {
  if (!cx.regions.is_open(binding.region) || home_of(*cx.scope, name).frame != cx.frame) {
    cx.report(Diag::Aliasing, span,
              fmt::format("'{}' is a second name for something that is changed, so a kernel can "
                          "use it only in the block that binds it",
                          name))
        .note(binding.span, "it is bound here");
    throw Refusal{};
  }
  cx.frame->alias_reads.emplace(span, binding.span);
  return ir::rewritten(*binding.value->as<Expr>(), [&](const Expr& part) {
    return Expr(part.operation(), part.type(), span, part.operands());
  });
}

}  // namespace pk2cpp::frontend
