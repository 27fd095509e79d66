#include "frontend/lower/elements.hpp"
#include "ir/text.hpp"

#include <algorithm>
#include <numeric>

#include "frontend/lower/arrays.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/short_axes.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend {
namespace {

constexpr int most_written_out = 16;

class DeferredArray final : public Entity {
 public:
  explicit DeferredArray(Elements given) : elements(std::move(given)) {}

  std::string description() const override { return "an array whose size is not known"; }
  std::string key() const override { return "deferred array"; }
  std::optional<Value> attribute(Context& cx, const std::string& name, Span span) const override {
    if (name == "shape") return tuple_of(cx, {elements.shape.begin(), elements.shape.end()}, span);
    const Value self = make_entity<DeferredArray>(span, elements);
    if (!cx.catalogue().contains("array." + name))
      return frontend::attribute(cx, settled(cx, self), name, span);
    return Value(Named{"array." + name, {self}}, span);
  }

  Elements elements;
};

const DeferredArray* as_deferred(const Value& value) {
  return dynamic_cast<const DeferredArray*>(value.entity());
}

Expr item_at(Context& cx, Expr array, const Indices& indices) {
  for (const Expr& index : indices) {
    const std::optional<Integer> position = cx.known_integer(index);
    const Expr& bare = array.is(Builtin::Shared) ? array[0] : array;
    array = position >= 0 && bare.as<ir::Aggregate>() != nullptr
                ? Expr(bare[static_cast<std::size_t>(*position)])
                : ir::element(array, {index}, array.span());
  }
  return array;
}

Elements of_list(Context& cx, const Expr& given) {
  const Type& item = ir::innermost_of(given.type());
  if (!item.is(TypeKind::Number))
    cx.refuse(Diag::TypeMismatch, given.span(), "an array holds numbers, but this holds {}",
              ir::to_string(item));
  const bool is_loose = (given.as<ir::Aggregate>() != nullptr || given.is(Builtin::Shared)) &&
                        !has_side_effects(given);
  const Expr list = is_loose ? given : hold(cx, given, "array");
  const Type type = as_element(item);
  Elements elements{shape_from(ir::shape_of(list.type()), list.span()), type,
                    [&cx, list, type](const Indices& indices) {
                      return convert(cx, item_at(cx, list, indices), type);
                    },
                    given.span()};
  if (is_loose) elements.loose = list;
  return elements;
}

Elements of_view(Context& cx, const Expr& given) {
  ArrayValue array = ArrayValue::behind(given).held(cx, "part");
  for (ArrayValue::Axis& axis : array.axes) axis.start = hold(cx, axis.start, "index");
  const Span span = given.span();
  const Type& stored = array.element_type();
  return {array.shape(),
          stored.is_half() ? ir::half_type() : stored,
          [&cx, array, span](const Indices& indices) { return array.element(cx, indices, span); },
          span,
          {{array.rank() == array.axes.size() ? array.storage : array.part(cx, {}, span)}}};
}

/// Of a tuple, or of a list whose items are no numbers.
Elements stacked(Context& cx, const Values& items, Span span) {
  if (items.empty()) cx.unsupported(span, "an empty array");
  std::vector<Expr> rows;
  std::optional<Type> element;
  for (const Value& item : items) {
    rows.push_back(is_array_like(cx, item) ? small_array_of(cx, shaped_elements_of(cx, item))
                                           : number_of(cx, item));
    const Type own = as_element(ir::innermost_of(rows.back().type()));
    element = element ? join(*element, own).value_or(Type::number(Scalar::Float64)) : own;
    if (ir::shape_of(rows.back().type()) != ir::shape_of(rows[0].type())) {
      cx.refuse(Diag::ShapeMismatch, item.span,
                "the items of an array must have one shape, but these are {} and {}",
                describe(cx, shape_from(ir::shape_of(rows[0].type()), span)),
                describe(cx, shape_from(ir::shape_of(rows.back().type()), span)));
    }
  }
  const Type row = ir::small_array_type(as_element(*element), ir::shape_of(rows[0].type()));
  check_list_length(cx, rows.size(), row, span);
  for (Expr& each : rows) {
    each = convert(cx, each, row);
    if (each.is(Builtin::Shared)) each = Expr(each[0]);
  }
  return of_list(
      cx, ir::aggregate(ir::FixedListType{row, static_cast<int>(rows.size()), true}, rows, span));
}

Expr aggregate_from(Context& cx, const Elements& elements, const Type& type, Indices& indices) {
  if (!type.is(TypeKind::FixedList)) return convert(cx, elements.at(indices), type);
  std::vector<Expr> items;
  for (int position = 0; position < type.get<ir::FixedListType>().length; ++position) {
    indices.push_back(ir::integer(position, elements.span));
    items.push_back(aggregate_from(cx, elements, type.element(), indices));
    indices.pop_back();
  }
  return ir::aggregate(type, std::move(items), elements.span);
}

bool is_at_hand(const Expr& expr) {
  const bool is_step = expr.as<ir::Element>() != nullptr || expr.as<ir::Field>() != nullptr ||
                       expr.as<ir::Aggregate>() != nullptr || expr.is(Builtin::Shared);
  return expr.operands().empty() || (is_step && std::ranges::all_of(expr.operands(), is_at_hand));
}

void stretch(Context& cx, Elements& operand, const Shape& shape) {
  const std::size_t skipped = shape.size() - operand.shape.size();
  std::vector<bool> repeats;
  for (const Expr& extent : operand.shape)
    repeats.push_back(cx.known_integer(extent) == 1 &&
                      cx.known_integer(shape[skipped + repeats.size()]) != 1);
  const bool is_stretched = skipped > 0 || std::ranges::count(repeats, true) > 0;
  if (operand.loose &&
      (!is_written_out(cx, shape) || (is_stretched && !is_at_hand(*operand.loose))))
    operand = reusable(cx, operand);
  for (Elements::Source& source : operand.sources) source.is_in_step &= !is_stretched;
  operand.shape = shape;
  operand.at = [at = operand.at, skipped, repeats](const Indices& indices) {
    Indices own;
    for (std::size_t axis = 0; axis < repeats.size(); ++axis)
      own.push_back(repeats[axis] ? ir::integer(0, indices[0].span()) : indices[skipped + axis]);
    return at(own);
  };
}

void loop_from(Context& cx, const Shape& shape, Indices& indices, bool is_unrolled, Span span,
               const std::function<void(const Indices&)>& body) {
  if (indices.size() == shape.size()) return body(indices);
  const Expr& extent = shape[indices.size()];
  const auto step = [&](const Expr& index) {
    indices.push_back(index);
    loop_from(cx, shape, indices, is_unrolled, span, body);
    indices.pop_back();
  };
  if (is_unrolled) {
    for (Integer position = 0; position < *cx.known_integer(extent); ++position)
      step(ir::integer(position, span));
    return;
  }
  const SymbolId index = cx.add_temporary("k", ir::int_type(), span);
  cx.emit(ir::loop_over(index, ir::integer(0, span), extent,
                        cx.collect([&] { step(cx.module.variable(index, span)); }), span));
}

}  // namespace

void Elements::reads_freely(const Elements& operand) {
  for (const Source& source : operand.sources) sources.push_back({source.view, false});
}

bool is_deferred(const Value& value) {
  return as_deferred(value) != nullptr || whole::array_in(value) != nullptr;
}

bool is_kernel_array(const Value& value) {
  const auto* expr = value.as<Expr>();
  if (expr == nullptr) return is_deferred(value);
  const auto* view = expr->type().as<ir::ViewType>();
  return expr->type().is_small_array() || (view != nullptr && !view->is_list);
}

bool is_array_like(Context& cx, const Value& value) {
  return is_kernel_array(value) || value.is(TypeKind::View) || value.is(TypeKind::FixedList) ||
         value.is(TypeKind::Tuple) || value.is("tuple") || is_named_tuple(cx, value) ||
         (cx.declaring && value.is(TypeKind::List));
}

Type as_element(const Type& number) {
  return number.is_half() ? number : Type::number(number.scalar());
}

Elements elements_of(Context& cx, const Value& value) {
  if (const DeferredArray* deferred = as_deferred(value)) return deferred->elements;
  if (whole::array_in(value) != nullptr) {
    const whole::Array array = whole::array_of(cx, value);
    return {array.shape, array.type, array.at, value.span};
  }
  if (value.is(TypeKind::View)) return of_view(cx, *value.as<Expr>());
  if (value.is(TypeKind::FixedList) &&
      ir::innermost_of(value.as<Expr>()->type()).is(TypeKind::Number))
    return of_list(cx, *value.as<Expr>());
  if (is_array_like(cx, value)) {
    const std::optional<Values> items = items_of(cx, value);
    if (!items) cx.unsupported(value.span, "an array made of a list whose length is not known");
    return stacked(cx, *items, value.span);
  }
  Expr number = hold(cx, number_of(cx, value), "scalar");
  return {{}, number.type(), [number](const Indices&) { return number; }, value.span};
}

Elements shaped_elements_of(Context& cx, const Value& value) {
  want_shape(cx, value);
  return elements_of(cx, value);
}

Elements make_elements(Context& cx, Shape shape, std::function<Expr(const Indices&)> at,
                       Span span) {
  Type type;
  cx.collect([&] { type = at(Indices(shape.size(), ir::integer(0, span))).type(); });
  return {std::move(shape), as_element(type), std::move(at), span};
}

Elements reusable(Context& cx, const Elements& elements) {
  return elements.loose ? of_list(cx, cx.temporary("array", *elements.loose)) : elements;
}

std::optional<std::vector<int>> fixed_lengths(const Context& cx, const Shape& shape) {
  std::vector<int> lengths;
  Integer count = 1;
  for (const Expr& extent : shape) {
    const Integer length = cx.known_integer(extent).value_or(0);
    if (length < 1 || length > limits::list_length || (count *= length) > limits::list_length)
      return std::nullopt;
    lengths.push_back(static_cast<int>(length));
  }
  return lengths;
}

bool is_written_out(const Context& cx, const Shape& shape) {
  const std::optional<std::vector<int>> lengths = fixed_lengths(cx, shape);
  return lengths && (cx.declaring || std::reduce(lengths->begin(), lengths->end(), 1,
                                                 std::multiplies()) <= most_written_out);
}

Shape shape_from(const std::vector<int>& lengths, Span span) {
  Shape shape;
  for (const int length : lengths) shape.push_back(ir::integer(length, span));
  return shape;
}

std::string describe(const Context& cx, const Shape& shape) {
  const auto spell = [&](const Expr& extent) {
    const std::optional<Integer> length = cx.known_integer(extent);
    return length ? ir::to_string(*length) : "?";
  };
  return fmt::format("({}{})", separated(shape, ", ", spell), shape.size() == 1 ? "," : "");
}

void for_each_position(Context& cx, const Shape& shape, Span span,
                       const std::function<void(const Indices&)>& body) {
  Indices indices;
  loop_from(cx, shape, indices, is_written_out(cx, shape), span, body);
}

Expr written_out(Context& cx, const Elements& elements) {
  Indices indices;
  return aggregate_from(
      cx, elements, ir::small_array_type(elements.type, fixed_lengths(cx, elements.shape).value()),
      indices);
}

Expr small_array_of(Context& cx, Elements elements) {
  const Span span = elements.span;
  for (Expr& extent : elements.shape) {
    if (const std::optional<Integer> likely = likely_extent(cx, extent))
      extent = *matched_extent(cx, ir::integer(*likely, span), extent, span);
  }
  const std::optional<std::vector<int>> lengths = fixed_lengths(cx, elements.shape);
  if (!lengths && std::ranges::all_of(elements.shape, [&](const Expr& extent) {
        return cx.known(extent).has_value();
      })) {
    cx.refuse(Diag::Limit, span,
              "a kernel's own array holds from 1 to {} elements, but this has the shape {}",
              limits::list_length, describe(cx, elements.shape));
  }
  if (!lengths) {
    cx.refuse(Diag::NotConstant, span,
              "this needs an array of the kernel's own, but its shape {} is not known; a view's "
              "axis counts up to a length of {}{}",
              describe(cx, elements.shape), ir::longest_short_axis,
              cx.module.hosted ? "" : ", given as a constant or as in pk.View2D[float, 3]");
  }
  if (is_written_out(cx, elements.shape)) return written_out(cx, elements);
  if (elements.loose) return written_out(cx, elements);
  Expr array = cx.temporary("array", ir::zero(ir::small_array_type(elements.type, *lengths), span));
  for_each_position(cx, elements.shape, span, [&](const Indices& indices) {
    const Expr value = convert(cx, elements.at(indices), elements.type);
    cx.emit(ir::Assign{item_at(cx, array, indices), value}, span);
  });
  return array;
}

Value value_of(Context& cx, const Elements& elements) {
  if (elements.shape.empty()) return convert(cx, elements.at({}), elements.type);
  if (fixed_lengths(cx, elements.shape)) return small_array_of(cx, elements);
  return make_entity<DeferredArray>(elements.span, elements);
}

Value settled(Context& cx, const Value& value) {
  if (const whole::Array* array = whole::array_in(value))
    return {std::get<std::shared_ptr<const Entity>>(
                whole::as_value(cx, whole::in_memory(cx, *array)).node),
            value.span};
  if (whole::holds_array(value)) {
    Value holder = value;
    for (Value& item : std::get<Named>(holder.node).arguments) item = settled(cx, item);
    return holder;
  }
  return is_deferred(value) ? small_array_of(cx, as_deferred(value)->elements) : value;
}

Expr as_shared(const Expr& copy) {
  const bool names_place =
      ir::contains(copy, [](const Expr& part) { return part.as<ir::Element>() != nullptr; });
  return names_place ? ir::intrinsic(Builtin::Shared, copy.type(), copy.span(), {copy}) : copy;
}

Expr convert_array(Context& cx, const Expr& array, const Type& type) {
  Elements elements = shaped_elements_of(cx, array);
  const Shape shape = shape_from(ir::shape_of(type), array.span());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (elements.shape.size() != shape.size() ||
        !matched_extent(cx, elements.shape[axis], shape[axis], array.span())) {
      cx.refuse(Diag::ShapeMismatch, array.span(),
                "this has the shape {}, where another path gives {}", describe(cx, elements.shape),
                describe(cx, shape));
    }
  }
  elements.shape = shape;
  elements.type = ir::innermost_of(type);
  const Expr copy = written_out(cx, elements);
  return array.as<ir::Aggregate>() != nullptr ? copy : as_shared(copy);
}

std::optional<Expr> matched_extent(Context& cx, const Expr& first, const Expr& second, Span span) {
  const std::optional<Integer> a = cx.known_integer(first);
  const std::optional<Integer> b = cx.known_integer(second);
  if (a && b) return a == b ? std::optional(first) : std::nullopt;
  if (!ir::same(first, second))
    cx.emit(ir::Evaluate{ir::intrinsic(Builtin::MatchExtents, {}, span,
                                       {cx.raising({"ValueError"}, span), first, second})},
            span);
  return b ? second : first;
}

void broadcast(Context& cx, std::vector<Elements>& operands, Span span) {
  Shape shape;
  for (const Elements& operand : operands) {
    Shape wider = shape.size() >= operand.shape.size() ? shape : operand.shape;
    for (std::size_t back = 1; back <= std::min(shape.size(), operand.shape.size()); ++back) {
      const Expr& old = shape[shape.size() - back];
      const Expr& own = operand.shape[operand.shape.size() - back];
      const std::optional<Expr> extent = cx.known_integer(old) == 1 ? own
                                         : cx.known_integer(own) == 1
                                             ? old
                                             : matched_extent(cx, old, own, span);
      if (!extent) {
        cx.refuse(Diag::ShapeMismatch, span, "the shapes {} and {} do not broadcast together",
                  describe(cx, shape), describe(cx, operand.shape));
      }
      wider[wider.size() - back] = *extent;
    }
    shape = std::move(wider);
  }
  for (Elements& operand : operands) stretch(cx, operand, shape);
}

Value map_elements(Context& cx, const Values& operands, Span span,
                   const std::function<Value(const Values&)>& function) {
  if (cx.takes_arrays_whole()) return whole::map(cx, operands, span, function);
  std::vector<Elements> all;
  for (const Value& operand : operands) all.push_back(shaped_elements_of(cx, operand));
  broadcast(cx, all, span);
  const auto at = [&cx, all, function](const Indices& indices) {
    Values numbers;
    for (const Elements& operand : all) numbers.emplace_back(operand.at(indices));
    return number_of(cx, function(numbers));
  };
  Elements result = make_elements(cx, all[0].shape, at, span);
  for (const Elements& operand : all)
    result.sources.insert(result.sources.end(), operand.sources.begin(), operand.sources.end());
  return value_of(cx, result);
}

}  // namespace pk2cpp::frontend
