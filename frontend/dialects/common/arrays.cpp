#include "frontend/dialects/common/arrays.hpp"

#include <array>
#include <map>

#include "frontend/lower/annotations.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/short_axes.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend::common {
namespace {

/// "float64" for a code such as "f8" or "<f8". Any other text is a name already.
std::string spelled_out(const std::string& text) {
  static const std::map<std::string_view, std::string> names = {
      {"?", "bool_"},           {"b1", "bool_"},      {"bool", "bool_"},   {"i1", "int8"},
      {"i2", "int16"},          {"i4", "int32"},      {"i8", "int64"},     {"int", "int64"},
      {"u1", "uint8"},          {"u2", "uint16"},     {"u4", "uint32"},    {"u8", "uint64"},
      {"f2", "float16"},        {"f4", "float32"},    {"f", "float32"},    {"f8", "float64"},
      {"d", "float64"},         {"float", "float64"}, {"c8", "complex64"}, {"c16", "complex128"},
      {"complex", "complex128"}};
  const auto found =
      names.find(std::string_view(text).substr(text.find_first_of("<=|") == 0 ? 1 : 0));
  return found != names.end() ? found->second : text;
}

const ir::ArrayType& type_of_array(Context& cx, const Value& value) {
  if (!value.is(TypeKind::Array))
    cx.refuse(Diag::TypeMismatch, value.span, "expected an array, found {}", describe(value));
  return value.as<Expr>()->type().get<ir::ArrayType>();
}

Expr filled(Invocation& call, const Expr& array, const Value& value) {
  Expr result = call.cx.temporary("filled", array);
  call.perform(Builtin::Fill,
               {result, as_stored(call.cx, number_of(call.cx, value), array.type().element())});
  return result;
}

Value zeros_or_ones(Invocation& call, const Conventions& conventions) {
  const Values given = call.bind({"shape", "dtype", "order"}, 1);
  const Expr array = zeros(call, given[0], dtype_or_real(call, given[1], conventions),
                           layout_of(call, given[2], conventions));
  return call.name() == "ones" ? filled(call, array, ir::integer(1, call.span())) : array;
}

Value full(Invocation& call, const Conventions& conventions) {
  const Values given = call.bind({"shape", "fill_value", "dtype", "order"}, 2);
  const Type natural =
      conventions.has_default_precision
          ? Type::number(call.cx.defaults.precision)
          : *dtype_of(call, {dtype_name(number_of(call.cx, given[1]).type()), call.span()},
                      conventions);
  return filled(call,
                zeros(call, given[0], dtype_of(call, given[2], conventions).value_or(natural),
                      layout_of(call, given[3], conventions)),
                given[1]);
}

Value like(Invocation& call, const Conventions& conventions) {
  const bool has_value = call.name() == "full_like";
  const Values given =
      has_value ? call.bind({"a", "fill_value", "dtype"}, 2) : call.bind({"a", "dtype"}, 1);
  const ir::ArrayType model = type_of_array(call.cx, given[0]);
  const Expr blank = zeros(call, attribute(call.cx, given[0], "shape", call.span()),
                           dtype_of(call, given.back(), conventions).value_or(model.element),
                           model.layout == ir::Layout::Stride ? ir::Layout::Right : model.layout);
  const Expr array = convert(call.cx, blank, blank.type().with_extents(model.extents));
  if (has_value) return filled(call, array, given[1]);
  return call.name() == "ones_like" ? filled(call, array, ir::integer(1, call.span())) : array;
}

/// The functions that make an array of what they are given.
Value from_data(Invocation& call, const Conventions& conventions) {
  const Values given = call.bind({"object", "dtype"}, call.name() == "astype" ? 2 : 1);
  const std::optional<Type> element = dtype_of(call, given[1], conventions);
  const bool shares = conventions.shares || call.name() == "asarray";
  if (shares && given[0].is(TypeKind::Array) &&
      (!element || element == given[0].as<Expr>()->type().element()))
    return given[0];
  return to_array(call.cx, expr_of(call.cx, given[0]), element);
}

}  // namespace

std::optional<Type> dtype_of(Invocation& call, const Value& dtype, const Conventions& conventions) {
  const std::optional<Type> type = named_dtype(call.cx, dtype);
  if (!type) return std::nullopt;
  return type->is_half() ? ir::half_bits_type() : Type::number(conventions.element(*type));
}

std::optional<Type> named_dtype(Context& cx, const Value& dtype) {
  if (dtype.is("None")) return std::nullopt;
  const std::optional<std::string> text = cx.known_text(dtype);
  std::optional<Type> type =
      number_type(cx, text ? Value(Named{"np." + spelled_out(*text)}, dtype.span) : dtype);
  if (!type)
    cx.unsupported(dtype.span,
                   fmt::format("{} as a dtype", text ? "'" + *text + "'" : describe(dtype)));
  return type;
}

Named dtype_name(const Type& number) {
  if (number.is_half()) return Named{"np.float16"};
  return Named{
      fmt::format("np.{}{}", ir::name_of(number.scalar()), number.is(Scalar::Bool) ? "_" : "")};
}

ir::ShortExtents short_extents_of(const Context& cx, const std::vector<Expr>& extents) {
  ir::ShortExtents known = {};
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    known.at(axis) =
        ir::as_short_extent(static_cast<std::int64_t>(cx.known_integer(extents[axis]).value_or(0)));
  return known;
}

Type dtype_or_real(Invocation& call, const Value& dtype, const Conventions& conventions) {
  return dtype_of(call, dtype, conventions)
      .value_or(Type::number(conventions.has_default_precision ? call.cx.defaults.precision
                                                               : Scalar::Float64));
}

std::vector<Expr> extents_of(Context& cx, const Value& shape) {
  const std::optional<Values> items =
      shape.is(TypeKind::Number) ? Values{shape} : items_of(cx, shape);
  if (!items) cx.unsupported(shape.span, "a shape whose length is not known");
  if (items->size() > limits::rank)
    cx.refuse(Diag::Limit, shape.span, "a view has at most {} dimensions", limits::rank);
  std::vector<Expr> extents;
  for (const Value& item : *items) extents.push_back(integer_of(cx, item, "an extent"));
  return extents;
}

ir::Layout layout_of(Invocation& call, const Value& layout, const Conventions& conventions) {
  const std::optional<std::string> order = call.cx.known_text(layout);
  if (layout.is("pk.LayoutLeft") || order == "F") return ir::Layout::Left;
  if (layout.is("pk.LayoutRight") || order == "C") return ir::Layout::Right;
  if (!layout.is("None") && !layout.is("pk.LayoutDefault"))
    call.cx.unsupported(layout.span, "this layout");
  return conventions.layout;
}

Expr zeros(Invocation& call, const Value& shape, const Type& element, ir::Layout layout) {
  std::vector<Expr> extents = extents_of(call.cx, shape);
  const auto rank = static_cast<int>(extents.size());
  const Type type = ir::ArrayType{element, rank, rank < 2 ? ir::Layout::Right : layout};
  return call.result(Builtin::Zeros, as_made(call.cx, type, short_extents_of(call.cx, extents)),
                     extents);
}

Expr array_of(Context& cx, const Value& value) {
  if (type_of_array(cx, value).element.is_half())
    cx.refuse(Diag::Unsupported, value.span,
              "the host does not compute with an array of float16; use .astype(np.float32)");
  return *value.as<Expr>();
}

Catalogue::Handler creator(Creation creation, const Conventions& conventions) {
  constexpr std::array creators = {zeros_or_ones, full, like, from_data};
  return [create = creators.at(static_cast<std::size_t>(creation)), conventions](Invocation& call) {
    return create(call, conventions);
  };
}

}  // namespace pk2cpp::frontend::common
