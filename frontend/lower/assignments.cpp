#include "frontend/lower/assignments.hpp"

#include <algorithm>

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/array_folds.hpp"
#include "frontend/lower/array_stores.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/atomics.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/block_scopes.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/methods.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/subscripts.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/lower/whole/sizes.hpp"
#include "frontend/lower/whole/stores.hpp"
#include "frontend/state/array_function.hpp"
#include "frontend/types/matching.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

void assign_slice(Context& cx, const Expr& slice, const Value& value, Span span) {
  const Type& stored = slice.type().element();
  if (value.is(TypeKind::Number)) {
    return cx.emit(ir::Evaluate{ir::intrinsic(Builtin::Fill, {}, span,
                                              {slice, as_stored(cx, *value.as<Expr>(), stored)})},
                   span);
  }
  const bool converts_itself = value.is(TypeKind::Array) && !stored.is_half() &&
                               !value.as<Expr>()->type().element().is_half();
  const Expr source =
      converts_itself ? *value.as<Expr>() : to_array(cx, expr_of(cx, value), stored);
  if (ir::is_complex(source.type().scalar()) && !ir::is_complex(slice.type().scalar()))
    cx.unsupported(span, "storing complex numbers in a real array");
  cx.emit(ir::Evaluate{ir::intrinsic(Builtin::CopyInto, {}, span, {slice, source})}, span);
}

/// Lowers the part of a target that Python evaluates after the value, which it holds if need be.
Value lower_after(Context& cx, const syntax::Expr& part, Value& value) {
  std::optional<Value> lowered;
  ir::Block statements = cx.collect([&] { lowered = lower(cx, part); });
  const auto* place = lowered->as<Expr>();
  const bool writes = has_side_effects(value);
  const bool settled = place == nullptr ||
                       (is_stable(cx, *place) ||
                        (place->as<ir::Element>() != nullptr &&
                         std::all_of(place->operands().begin(), place->operands().end(),
                                     [&](const Expr& operand) { return is_stable(cx, operand); })));
  if ((!statements.empty() && !is_deferred(value)) ||
      (place != nullptr && place->effect() == ir::Effect::Writes) || (writes && !settled) ||
      changes_anything(cx, statements))
    value = hold(cx, value);
  cx.splice(std::move(statements));
  return *lowered;
}

/// Whether assigning to `target` might change what `value` evaluates to, or the reverse.
bool interferes(Context& cx, const syntax::Expr& target, const Value& value) {
  const auto* expr = value.as<Expr>();
  if (expr == nullptr || expr->effect() == ir::Effect::Writes) return true;
  bool found = !target.is(ExprKind::Name) && !is_stable(cx, *expr);
  for_each_target_name(target, [&](const std::string& name) {
    ir::walk(*expr, [&](const Expr& part) {
      found |= part.as<ir::Variable>() != nullptr &&
               cx.module[part.as<ir::Variable>()->symbol].name == name;
    });
  });
  return found;
}

/// One value for each target. A starred one gets a list.
Values items_for(Context& cx, const syntax::Expr& targets, const Value& value) {
  const auto star = std::ranges::find(targets.parts, ExprKind::Starred, &syntax::Expr::kind);
  const std::size_t count = targets.parts.size();
  std::optional<Values> items = items_of(cx, value);
  if (!items && whole::array_in(value) != nullptr && star == targets.parts.end()) {
    const Value array = settled(cx, value);
    const Shape shape = whole::array_in(array)->shape;
    whole::require_equal(cx, shape[0], ir::integer(count, value.span),
                         fmt::format("{} targets cannot take an array of the shape", count),
                         {shape}, value.span);
    items.emplace();
    while (items->size() < count)
      items->push_back(subscript(cx, array, {ir::integer(items->size(), value.span)}, value.span));
  }
  if (!items && value.is(TypeKind::View) && star == targets.parts.end()) {
    const Expr row = hold(cx, *value.as<Expr>(), "row");
    matched_extent(cx, ir::integer(count, value.span), length_of(cx, row), value.span);
    items.emplace();
    while (items->size() < count)
      items->push_back(subscript(cx, row, {ir::integer(items->size(), value.span)}, value.span));
  }
  if (!items)
    cx.refuse(
        Diag::TypeMismatch, value.span,
        "only a tuple, or a list or an array of known length, can be unpacked, but this is {}",
        describe(value));
  if (star == targets.parts.end() ? items->size() != count : items->size() + 1 < count)
    cx.refuse(Diag::TypeMismatch, targets.span, "{} values are unpacked into {} targets",
              items->size(), count);
  if (star == targets.parts.end()) return *items;
  const auto first = items->begin() + (star - targets.parts.begin());
  const auto last = items->end() - (targets.parts.end() - star - 1);
  // An empty list, or one of mixed items, will do as a tuple for what is usually ignored.
  const bool is_ignored = star->parts[0].text == "_";
  const Value rest =
      is_ignored ? tuple_of(cx, {first, last}, star->span) : list_of(cx, {first, last}, star->span);
  items->insert(items->erase(first, last), rest);
  return *items;
}

void unpack(Context& cx, const syntax::Expr& targets, const Value& value) {
  Values items = items_for(cx, targets, value);
  // Python evaluates every item before it assigns the first.
  const bool writes = std::any_of(items.begin(), items.end(),
                                  [](const Value& item) { return has_side_effects(item); });
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto earlier = [&](const syntax::Expr& target) {
      return interferes(cx, target, items[i]);
    };
    const whole::Array* array = whole::array_in(items[i]);
    const bool is_pending =
        array != nullptr ? !array->is_in_memory() : whole::holds_array(items[i]);
    if (writes || (is_pending && i > 0) ||
        std::any_of(targets.parts.begin(), targets.parts.begin() + static_cast<std::ptrdiff_t>(i),
                    earlier))
      items[i] = snapshot(cx, items[i]);
  }
  for (std::size_t i = 0; i < items.size(); ++i) assign(cx, targets.parts[i], items[i]);
}

/// Whether a statement of the block gives the object that `name` stands for to another holder, or
/// takes it from one.
bool has_second_holder(const syntax::Block& body, const std::string& name) {
  const std::function<bool(const syntax::Expr&)> is_bare = [&](const syntax::Expr& expr) {
    if (expr.is(ExprKind::Name)) return expr.text == name;
    return (expr.is_sequence() || expr.is(ExprKind::Call)) &&
           std::ranges::any_of(expr.parts, is_bare);
  };
  bool found = false;
  syntax::walk(body, [&](const syntax::Stmt& stmt) {
    if (stmt.is(StmtKind::For)) found |= std::ranges::any_of(stmt.exprs, is_bare);
    if (!stmt.is(StmtKind::Assign)) return;
    const syntax::Expr& value = stmt.exprs.back();
    const bool binds_it = std::any_of(stmt.exprs.begin(), stmt.exprs.end() - 1, is_bare);
    const auto is_name = [](const syntax::Expr& part) { return part.is(ExprKind::Name); };
    const bool takes_name = is_name(value) || value.is(ExprKind::Attribute) ||
                            (value.is_sequence() && std::ranges::any_of(value.parts, is_name));
    found |= binds_it ? takes_name || stmt.exprs.size() > 2 : is_bare(value);
  });
  return found;
}

/// Whether all of the array is an argument, or has another name, as after a call that gave it back.
bool is_held_elsewhere(const Context& cx, const whole::Array& array, const std::string& name) {
  if (array.kind != whole::Array::Kind::Whole) return false;
  return whole::is_invariant(cx, *array.storage) ||
         std::ranges::any_of(cx.scope->bindings, [&](const auto& binding) {
           const whole::Array* other =
               binding.second.value ? whole::array_in(*binding.second.value) : nullptr;
           return binding.first != name && other != nullptr && other->kind == array.kind &&
                  ir::same(*other->storage, *array.storage);
         });
}

/// `name.shape = shape` is `name = name.reshape(shape)`, where nothing else can see the array.
void assign_shape(Context& cx, const syntax::Expr& target, const Value& array, const Value& shape) {
  const syntax::Expr& name = target.parts[0];
  const std::vector<const syntax::Function*>& callers = cx.frame->arrays->callers;
  if (target.text != "shape" || !name.is(ExprKind::Name) || callers.empty() ||
      !cx.scope->locals->bindings.contains(name.text) ||
      cx.scope->locals->parameters.contains(name.text) ||
      has_second_holder(callers.back()->body, name.text) ||
      is_held_elsewhere(cx, *whole::array_in(array), name.text)) {
    cx.refuse(Diag::Unsupported, target.span,
              "this array's '{}' cannot be assigned to; use reshape, or a new array", target.text);
  }
  assign_name(cx, name.text,
              call(cx, attribute(cx, array, "reshape", target.span), {target.span, {shape}}),
              target.span);
}

void lower_annotated(Context& cx, const syntax::Stmt& stmt) {
  const syntax::Expr& target = stmt.exprs[0];
  Type annotation;
  if (cx.frame->converts && target.is(ExprKind::Name)) {
    const bool in_helper = cx.frame->function.kind == ir::FunctionKind::Device;
    annotation =
        (in_helper ? lower_helper_annotation : lower_annotation)(cx, stmt.exprs[1], cx.scope);
    if (annotation.is(TypeKind::Number)) annotation = as_declared(annotation);
  }
  const Value value = lower(cx, stmt.exprs[2]);
  const bool declares = cx.frame->converts && target.is(ExprKind::Name);
  if (declares) annotate_name(cx, target.text, annotation);
  if (stmt.exprs[2].present()) assign(cx, target, value);
  if (declares) note_declaration(cx, target);
}

void lower_augmented(Context& cx, const syntax::Stmt& stmt) {
  const syntax::Expr& target = stmt.exprs[0];
  std::optional<Value> object;
  std::optional<Value> current;
  std::optional<Value> operand;
  const bool has_target = cx.attempt([&] {
    if (target.is(ExprKind::Attribute)) object = hold(cx, lower(cx, target.parts[0]));
    current = object ? attribute(cx, *object, target.text, target.span) : lower(cx, target);
  });
  const std::size_t symbols = cx.module.symbols.size();
  ir::Block statements = cx.collect([&] { operand = lower(cx, stmt.exprs[1]); });
  if (!has_target) throw Refusal{};
  if (whole::array_in(*current) != nullptr) {
    if (!whole::array_in(*current)->is_in_memory() && changes_anything(cx, statements, symbols))
      cx.unsupported(stmt.span, "updating chosen elements by a value that has side effects");
    cx.splice(std::move(statements));
    const bool is_product = !operation_of(*stmt.op);
    return whole::store(cx, *whole::array_in(*current),
                        is_product ? matrix_product(cx, *current, *operand, stmt.span) : *operand,
                        is_product ? std::nullopt : stmt.op, stmt.span);
  }
  if (is_kernel_array(*current)) {
    const Expr array = expr_of(cx, *current);
    if (array.as<ir::Aggregate>() != nullptr && target.is(ExprKind::Subscript))
      cx.refuse(Diag::Unsupported, stmt.span,
                "NumPy would update an index that repeats only once; use np.add.at, or a loop");
    const Expr place =
        changes_anything(cx, statements) && !array.is(Builtin::Shared) ? hold(cx, array) : array;
    cx.splice(std::move(statements));
    if (operation_of(*stmt.op)) return store_elements(cx, place, *operand, stmt.op, stmt.span);
    return store_elements(cx, place, matrix_product(cx, place, *operand, stmt.span), std::nullopt,
                          stmt.span);
  }
  if (current->is(TypeKind::List) || current->is(TypeKind::FixedList) ||
      (current->as<Expr>() != nullptr && is_array(current->as<Expr>()->type()))) {
    cx.unsupported(stmt.span,
                   fmt::format("'{}=' on a whole {}", name_of(*stmt.op), describe(*current)));
  }
  Expr place = expr_of(cx, *current);
  const bool disturbed = !statements.empty() || (has_side_effects(*operand));
  if (target.is(ExprKind::Subscript) && (disturbed || has_side_effects(place)))
    place = hold_place(cx, place);
  if (place.as<ir::Element>() != nullptr && place[0].type().is_atomic() && cx.in_kernel()) {
    cx.splice(std::move(statements));
    return cx.emit(ir::Evaluate{atomic_update(cx, *stmt.op, place, *operand, stmt.span)},
                   stmt.span);
  }
  const Expr old = disturbed ? hold(cx, place, "before") : place;
  cx.splice(std::move(statements));
  const std::string in_place = "__i" + method_stem(*stmt.op) + "__";
  const Value result = has_method(cx, old, in_place)
                           ? call_method(cx, old, in_place, {*operand}, stmt.span)
                           : binary_operator(cx, *stmt.op, old, *operand, stmt.span);
  if (target.is(ExprKind::Name)) return assign_name(cx, target.text, result, target.span);
  if (object && !is_record(cx, *object))
    return assign_attribute(cx, *object, target.text, result, target.span);
  store(cx, place, result, target.span);
}

}  // namespace

void store(Context& cx, const Expr& place, const Value& value, Span span) {
  const bool keeps_type = is_field_of_records(cx, place);
  const bool is_slot = (place.as<ir::Element>() != nullptr && !place[0].type().is_small_array()) ||
                       (place.as<ir::Field>() != nullptr && !keeps_type);
  if ((place.type().is(TypeKind::View) || place.type().is_small_array()) && !is_slot)
    return store_elements(cx, place, value, std::nullopt, span);
  if (place.is(Builtin::Subview) || (keeps_type && place.type().is(TypeKind::Array)))
    return assign_slice(cx, place, value, span);
  if (place.is(Builtin::FromHalf) || keeps_type)
    return store_number(cx, place, number_of(cx, value), span);
  const bool is_element = place.as<ir::Element>() != nullptr &&
                          (!place[0].type().is(TypeKind::FixedList) || ir::root_variable(place));
  if (!is_element || place[0].as<ir::Aggregate>() != nullptr) {
    cx.refuse(Diag::TypeMismatch, span,
              "only an element of a view or of a list variable can be assigned to");
  }
  if (is_array(place[0].type()) || place[0].type().is_small_array())
    return store_number(cx, place, number_of(cx, value), span);
  const Expr item = expr_of(cx, value);
  const Type type = widen(cx, place, item.type(), &item);
  cx.emit(ir::Assign{{place.operation(), type, place.span(), place.operands()},
                     convert(cx, item, type)},
          span);
}

void store_number(Context& cx, const Expr& element, const Expr& number, Span span) {
  const Expr& place = element.is(Builtin::FromHalf) ? element[0] : element;
  const ir::AccessPath path(place);
  if (!ir::is_place(place) || (!path.root_symbol() && path.is_within_root()))
    cx.refuse(Diag::TypeMismatch, span, "only an array in a variable or a view can be stored into");
  cx.emit(ir::Assign{place, as_stored(cx, number, place.type())}, span);
}

Type widen(Context& cx, const Expr& place, const Type& type, const Expr* value) {
  const auto add = [&](Inference& inference, const std::string& name) {
    if (!inference.add(type, place.span(), value))
      refuse_conflict(cx, fmt::format("'{}'", name), inference, type, place.span());
    return *inference.current();
  };
  if (const auto* field = place.as<ir::Field>();
      field != nullptr && !place[0].type().is(TypeKind::Tuple)) {
    if (cx.foreign(place[0].type()) != nullptr) return place.type();
    Instance::Field& member = cx.instance(place[0].type()).fields[field->index];
    return add(member.inference, member.name);
  }
  if (place.as<ir::Element>() != nullptr) {
    const Type& list = place[0].type();
    const bool fits = value != nullptr && type.is_weak() && known(*value) &&
                      list.element().is(TypeKind::Number) && !list.element().is_weak() &&
                      holds_exactly(list.element().scalar(), *known(*value));
    if (fits) return list.element();
    return widen(cx, place[0], list.with_parts({type})).element();
  }
  const auto* symbol = place.as<ir::Variable>();
  Cell* cell = symbol != nullptr && cx.round.cell_of.contains(symbol->symbol)
                   ? cx.round.cell_of.at(symbol->symbol)
                   : nullptr;
  if (cell != nullptr && cell->annotated) return place.type();
  if (cell != nullptr && cell->inference != nullptr)
    return cx.module[cell->symbol].type = add(*cell->inference, cx.module[cell->symbol].name);
  if (!ir::same_storage(join(place.type(), type).value_or(Type{}), place.type())) {
    cx.refuse(Diag::TypeConflict, place.span(),
              "this is {}, which cannot become {} here; give it that type where it is made",
              ir::to_string(place.type()), ir::to_string(type));
  }
  return place.type();
}

void assign(Context& cx, const syntax::Expr& target, const Value& given) {
  if (target.is(ExprKind::Name)) return assign_name(cx, target.text, given, target.span);
  if (target.is(ExprKind::Starred)) return assign(cx, target.parts[0], given);
  if (target.is_sequence()) return unpack(cx, target, given);
  if (cx.declaring) throw Refusal{};
  Value value = given;
  if (target.is(ExprKind::Subscript)) {
    const Value place = lower_after(cx, target, value);
    if (const whole::Array* array = whole::array_in(place))
      return whole::store(cx, *array, value, std::nullopt, target.span);
    const auto* slot = place.as<Expr>();  // A list may hold records, which a store replaces.
    if ((is_record(cx, place) || (is_record_array(cx, place) && !cx.in_kernel())) &&
        (slot == nullptr || slot->as<ir::Element>() == nullptr))
      return store_records(cx, place, value, target.span);
    return store(cx, expr_of(cx, place), value, target.span);
  }
  const Value object = lower_after(cx, target.parts[0], value);
  if (whole::array_in(object) != nullptr) return assign_shape(cx, target, object, value);
  if (is_record(cx, object) || is_record_array(cx, object))
    return store(cx, expr_of(cx, attribute(cx, object, target.text, target.span)), value,
                 target.span);
  if (object.is(TypeKind::Located) || object.is(TypeKind::Extrema)) {
    const Expr field = expr_of(cx, attribute(cx, object, target.text, target.span));
    return cx.emit(ir::Assign{field, convert(cx, number_of(cx, value), field.type())}, target.span);
  }
  assign_attribute(cx, object, target.text,
                   cx.language().ask(&Dialect::stored_in_field, cx, value).value_or(value),
                   target.span);
}

void lower_assignment(Context& cx, const syntax::Stmt& stmt) {
  if (stmt.is(StmtKind::AnnAssign)) return lower_annotated(cx, stmt);
  if (stmt.is(StmtKind::AugAssign)) return lower_augmented(cx, stmt);
  Value value = lower(cx, stmt.exprs.back());
  if (stmt.exprs.size() > 2 && stmt.exprs[0].is(ExprKind::Name) && value.as<Expr>() != nullptr &&
      is_mutable(cx, value.as<Expr>()->type())) {
    // The later targets are second names for the first.
    assign(cx, stmt.exprs[0], value);
    for (std::size_t i = 1; i + 1 < stmt.exprs.size(); ++i)
      assign(cx, stmt.exprs[i], lower(cx, stmt.exprs[0]));
    return;
  }
  if (stmt.exprs.size() > 2) value = snapshot(cx, value);
  for (std::size_t i = 0; i + 1 < stmt.exprs.size(); ++i) assign(cx, stmt.exprs[i], value);
}

}  // namespace pk2cpp::frontend
