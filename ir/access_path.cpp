#include "ir/access_path.hpp"

#include <algorithm>

#include "ir/walk.hpp"

namespace pk2cpp::ir {

AccessPath::AccessPath(const Expr& access) : root_(&access) {
  for (; root_->as<Element>() != nullptr || root_->as<Field>() != nullptr ||
         root_->is(Builtin::Subview);
       root_ = &(*root_)[0]) {
    steps_.push_back(root_);
    if (is_view_element(*root_)) view_element_ = root_;
  }
  std::reverse(steps_.begin(), steps_.end());
}

std::optional<SymbolId> AccessPath::root_symbol() const {
  const auto* variable = root_->as<Variable>();
  return variable != nullptr ? std::optional(variable->symbol) : std::nullopt;
}

bool AccessPath::is_within_root() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Expr* step) { return is_part(*step); });
}

const Expr& AccessPath::view() const {
  const Expr* whole = &(*view_element_)[0];
  while (whole->is(Builtin::Subview)) whole = &(*whole)[0];
  return *whole;
}

std::vector<std::optional<Expr>> AccessPath::position() const {
  const std::span<const Expr> own = subscripts_of(*view_element_);
  std::vector<std::optional<Expr>> position(own.begin(), own.end());
  for (const Expr* part = &(*view_element_)[0]; part->is(Builtin::Subview); part = &(*part)[0]) {
    std::vector<std::optional<Expr>> in_whole;
    std::size_t axis = 0;
    for (const Expr& subscript : subscripts_of(*part)) {
      if (!subscript.is(Builtin::Slice)) {
        in_whole.emplace_back(subscript);
        continue;
      }
      // Bounds wrap and are clamped, so where such a slice starts depends on the extent.
      in_whole.push_back(subscript.operands().empty() ? position.at(axis) : std::nullopt);
      ++axis;
    }
    position = std::move(in_whole);
  }
  return position;
}

std::optional<SymbolId> AccessPath::direct_view() const {
  return !steps_.empty() && steps_.front() == view_element_ ? root_symbol() : std::nullopt;
}

std::span<const Expr> subscripts_of(const Expr& step) {
  if (step.as<Element>() == nullptr && !step.is(Builtin::Subview)) return {};
  return std::span(step.operands()).subspan(1);
}

std::string name_of_container(const Expr& container, const Module& module) {
  if (const auto* variable = container.as<Variable>()) return module[variable->symbol].name;
  if (container.is(Builtin::Subview))
    return "a slice of " + name_of_container(container[0], module);
  if (container.as<Element>() != nullptr)
    return "an item of " + name_of_container(container[0], module);
  return container.type().is(TypeKind::View) ? "the view" : "the list";
}

bool is_part(const Expr& expr) {
  if (expr.as<Field>() != nullptr) return !expr[0].type().is(TypeKind::Object);
  return expr.as<Element>() != nullptr && expr[0].type().is(TypeKind::FixedList);
}

bool is_view_element(const Expr& expr) {
  return expr.as<Element>() != nullptr && expr[0].type().is(TypeKind::View);
}

bool is_view_element(const Expr& expr, SymbolId view) {
  return is_view_element(expr) && expr[0].is(view);
}

bool is_place(const Expr& expr) {
  if (expr.as<Field>() != nullptr) return !is_part(expr) || is_place(expr[0]);
  return expr.as<Variable>() != nullptr || expr.as<Element>() != nullptr;
}

std::optional<SymbolId> root_variable(const Expr& place) {
  const AccessPath path(place);
  return path.is_within_root() ? path.root_symbol() : std::nullopt;
}

bool is_store(const Stmt& stmt) {
  const auto* assign = stmt.as<Assign>();
  return assign != nullptr && !root_variable(assign->target);
}

bool passes_by_reference(const Expr& call, std::size_t position, const Module& module) {
  if (const auto* external = call.as<External>()) {
    return std::count(external->references.begin(), external->references.end(), position) > 0;
  }
  if (const auto* intrinsic = call.as<Intrinsic>())
    return position == 0 && changes_first_operand(intrinsic->builtin);
  if (call.as<Call>() == nullptr) return false;
  const std::vector<SymbolId>& parameters = module[call.as<Call>()->function].parameters;
  return position < parameters.size() && module[parameters[position]].reference;
}

void for_each_assigned(const Stmt& stmt, const Module& module,
                       const std::function<void(SymbolId)>& visit) {
  const auto visit_root = [&](const Expr& place) {
    if (const auto root = root_variable(place)) visit(*root);
  };
  if (const auto* assign = stmt.as<Assign>()) visit_root(assign->target);
  if (const auto* parallel = stmt.as<Parallel>()) {
    for (const Accumulator& accumulator : parallel->accumulators) visit(accumulator.result);
  }
  for (const Expr* root : expressions_of(stmt)) {
    walk(*root, [&](const Expr& expr) {
      for (std::size_t i = 0; i < expr.operands().size(); ++i) {
        if (passes_by_reference(expr, i, module)) visit_root(expr[i]);
      }
    });
  }
}

SymbolSet assigned_in(std::span<const Stmt> statements, const Module& module) {
  SymbolSet assigned;
  walk(statements, [&](const Stmt& stmt) {
    for_each_assigned(stmt, module, [&](SymbolId id) { assigned.insert(id); });
  });
  return assigned;
}

}  // namespace pk2cpp::ir
