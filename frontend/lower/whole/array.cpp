#include "frontend/lower/whole/array.hpp"

#include <algorithm>

#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "frontend/lower/whole/scans.hpp"
#include "frontend/syntax/limits.hpp"
#include "ir/access_path.hpp"
#include "ir/analysis/costs.hpp"

namespace pk2cpp::frontend::whole {
namespace {

class ArrayEntity final : public Entity {
 public:
  ArrayEntity(Array given, std::uint64_t serial) : array(std::move(given)), serial_(serial) {}

  std::string description() const override {
    return fmt::format("a rank-{} array of {}", array.mask ? 1 : array.rank(),
                       ir::to_string(array.type));
  }
  std::string key() const override { return fmt::format("array{}", serial_); }

  std::optional<Value> attribute(Context& cx, const std::string& name, Span span) const override {
    const Value self = make_entity<ArrayEntity>(span, array, serial_);
    if (name == "ndim") return ir::integer(array.mask ? 1 : array.rank(), span);
    // The NumPy dialect has the other attributes, as functions.
    if (cx.catalogue().contains("array attribute." + name))
      return frontend::call(cx, {Named{"array attribute." + name}, span}, {span, {self}});
    return Value(Named{"array." + name, {self}}, span);
  }

  Array array;

 private:
  std::uint64_t serial_;
};

Type held_type(const Type& element, std::size_t rank, ir::ViewType::Holding holding) {
  return ir::ViewType{.element = element, .rank = static_cast<int>(rank), .holding = holding};
}

/// Where in the storage's memory the element lies.
Expr offset_of(const Expr& element) {
  const Span span = element.span();
  Expr offset = ir::integer(0, span);
  for (std::size_t axis = 0; axis + 1 < element.operands().size(); ++axis) {
    const Expr stride =
        ir::intrinsic(Builtin::Stride, ir::int_type(), span, {element[0], ir::integer(axis, span)});
    offset = ir::plus(offset, ir::times(tidy(element[axis + 1]), stride));
  }
  return offset;
}

}  // namespace

const Array* array_in(const Value& value) {
  const auto* entity = dynamic_cast<const ArrayEntity*>(value.entity());
  return entity != nullptr ? &entity->array : nullptr;
}

bool holds_array(const Value& value) {
  return array_in(value) != nullptr ||
         (value.as<Named>() != nullptr && std::ranges::any_of(value.arguments(), holds_array));
}

Array array_of(Context& cx, const Value& value) {
  if (const Array* array = array_in(value))
    return array->mask ? compact(cx, array->shape, array->mask, {*array}, value.span)[0] : *array;
  if (value.is(TypeKind::View)) return of_variable(cx, *value.as<Expr>());
  if (holds_array(value))
    return array_of(cx, call(cx, {Named{"array of items"}, value.span}, {value.span, {value}}));
  if (is_array_like(cx, value)) {
    const Override as_kernel(cx.frame->arrays->takes_arrays_whole, false);
    const Elements items = reusable(cx, elements_of(cx, value));
    return {items.shape, items.type, items.at, value.span};
  }
  Expr number = number_of(cx, value);
  if (!number.operands().empty() && !cx.known(number)) number = cx.temporary("scalar", number);
  return {{}, number.type(), [number](const Indices&) { return number; }, value.span};
}

Value as_value(Context& cx, const Array& array) {
  if (array.rank() > limits::rank)
    cx.refuse(Diag::Limit, array.span, "this has more than the limit of {} axes", limits::rank);
  if (array.rank() > 0) return make_entity<ArrayEntity>(array.span, array, ++cx.round.clock);
  const Expr number = array.at({});
  return convert(cx, number, as_element(number.type()));
}

Array computed(Context& cx, Shape shape, Formula at, Span span) {
  const Type type = as_element(element_at(cx, at, any_indices(cx, shape)).type());
  if (type.is_half()) cx.unsupported(span, "an array of float16");
  return {std::move(shape), type, std::move(at), span};
}

Array converted(Context& cx, const Array& array, const Type& type) {
  if (array.type == type) return array;
  Array result = computed(
      cx, array.shape,
      [&cx, at = array.at, type](const Indices& indices) { return convert(cx, at(indices), type); },
      array.span);
  result.mask = array.mask;
  return result;
}

Array rearranged(const Array& array, Shape shape, std::function<Indices(const Indices&)> map) {
  const auto at = [at = array.at, map = std::move(map)](const Indices& indices) {
    return at(map(indices));
  };
  return {std::move(shape),
          array.type,
          at,
          array.span,
          array.is_in_memory() ? Array::Kind::Window : Array::Kind::Computed,
          array.storage};
}

Array all_of(Context& cx, const Expr& view, const Shape& shape) {
  if (view.type().element().is_half()) cx.unsupported(view.span(), "an array of float16");
  return {shape,
          view.type().element(),
          [view](const Indices& indices) { return ir::element(view, indices); },
          view.span(),
          Array::Kind::Whole,
          view};
}

Array from_container(Context& cx, const ArrayValue& given, Span span) {
  ArrayValue container = given;
  bool is_whole = true;
  for (ArrayValue::Axis& axis : container.axes) {
    is_whole &= axis.extent && !std::exchange(axis.is_window, false);
    axis.start = size_of(cx, axis.start);
    axis.step = size_of(cx, axis.step);
    if (axis.extent) axis.extent = size_of(cx, *axis.extent);
  }
  return {container.shape(),
          container.element_type(),
          [&cx, container, span](const Indices& indices) {
            return container.element(cx, indices, span);
          },
          span,
          is_whole ? Array::Kind::Whole : Array::Kind::Window,
          container.storage};
}

Expr as_view(Context& cx, const Array& given) {
  const Array array = in_memory(cx, given);
  if (array.kind == Array::Kind::Whole) return *array.storage;
  const Span span = array.span;
  const Indices zeros(array.rank(), ir::integer(0, span));
  const Expr first = array.at(zeros);
  std::vector<Expr> operands = {*array.storage, offset_of(first)};
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    Indices next = zeros;
    next[axis] = ir::integer(1, span);
    std::vector<Expr> steps = array.at(next).operands();
    for (std::size_t i = 1; i < steps.size(); ++i) steps[i] = ir::minus(steps[i], first[i]);
    operands.insert(operands.end(), {array.shape[axis], offset_of(first.with_operands(steps))});
  }
  const Type type = held_type(array.type, array.rank(), ir::ViewType::Holding::Strided);
  return name_window(cx, ir::intrinsic(Builtin::Window, type, span, operands), *array.storage,
                     array.shape);
}

Array allocate(Context& cx, const std::string& name, const Shape& shape, const Type& type,
               Span span) {
  if (shape.empty()) {
    return rearranged(allocate(cx, name, {ir::integer(1, span)}, type, span), {},
                      [span](const Indices&) { return Indices{ir::integer(0, span)}; });
  }
  std::vector<Expr> operands = {cx.frame->arrays->space, ir::text(name, span)};
  operands.insert(operands.end(), shape.begin(), shape.end());
  const Type held = held_type(as_element(type), shape.size(), ir::ViewType::Holding::Dense);
  return all_of(cx, cx.temporary(name, ir::intrinsic(Builtin::EmptyArray, held, span, operands)),
                shape);
}

Array copy_of(Context& cx, const Array& array) {
  Array copy = allocate(cx, "values", array.shape, array.type, array.span);
  for_each_index(cx, array.shape, array.span, [&](const Indices& indices) {
    cx.emit(ir::Assign{copy.at(indices), convert(cx, array.at(indices), copy.type)}, array.span);
  });
  return copy;
}

Array copy_with_mask(Context& cx, const Array& array) {
  const Array mask = copy_of(cx, {array.shape, Type::number(Scalar::Bool), array.mask, array.span});
  // The elements that are left out may be ones that cannot be worked out.
  const auto guarded = [&](const Indices& indices) {
    Expr item = convert(cx, array.at(indices), array.type);
    if (ir::is_view_element(item)) return item;
    return ir::select(mask.at(indices), item, ir::zero(array.type, array.span));
  };
  Array copy{array.shape, array.type,
             copy_of(cx, {array.shape, array.type, guarded, array.span}).at, array.span};
  copy.mask = mask.at;
  return copy;
}

Array in_memory(Context& cx, const Array& array) {
  if (array.mask) return compact(cx, array.shape, array.mask, {array}, array.span)[0];
  return array.is_in_memory() ? apart_from_name(cx, array) : copy_of(cx, array);
}

Array for_rereading(Context& cx, const Array& array) {
  constexpr int most_operations = 3;
  if (array.is_in_memory() || array.rank() == 0) return array;
  const ir::Block element = cx.collect(
      [&] { cx.emit(ir::Evaluate{array.at(any_indices(cx, array.shape))}, array.span); });
  const ir::Cost cost = ir::Costs(cx.module, ir::FloatMode::Default).of(element);
  return cost.arithmetic <= most_operations && cost.loads <= 1 && !cost.scalar ? array
                                                                               : copy_of(cx, array);
}

Indices any_indices(Context& cx, const Shape& shape) {
  Indices indices;
  for (const Expr& extent : shape) {
    const SymbolId index = cx.add_temporary("i", ir::int_type(), extent.span());
    cx.frame->arrays->bounds[index] = {{ir::integer(0, extent.span())}, {ir::plus(extent, -1)}};
    indices.push_back(cx.module.variable(index, extent.span()));
  }
  return indices;
}

Expr element_at(Context& cx, const Formula& at, const Indices& indices) {
  std::optional<Expr> element;
  cx.collect([&] { element = at(indices); });
  return *element;
}

Expr count_of(const Shape& shape, Span span) {
  Expr count = ir::integer(1, span);
  for (const Expr& extent : shape) count = ir::times(count, extent);
  return count;
}

void keep_order(ir::Stmt& nest) {
  ir::rewrite_statements({&nest, 1}, [](ir::Stmt& stmt) {
    if (auto* loop = stmt.as<ir::For>()) loop->independent = false;
  });
}

}  // namespace pk2cpp::frontend::whole
