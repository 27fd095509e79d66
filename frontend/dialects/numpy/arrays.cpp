#include "frontend/dialects/numpy/arrays.hpp"

#include <algorithm>

#include "frontend/dialects/common/arrays.hpp"
#include "frontend/dialects/numpy/small_arrays.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/short_axes.hpp"
#include "ir/walk.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

using namespace common;

constexpr Conventions conventions = {[](const Type& dtype) { return dtype.scalar(); },
                                     ir::Layout::Right, false, false};

Value arange(Invocation& call) {
  Context& cx = call.cx;
  const Value dtype = call.take("dtype");
  std::vector<Expr> bounds;
  for (const Value& value : call.variadic(1, 3)) bounds.push_back(number_of(cx, value));
  if (bounds.size() == 1) bounds.insert(bounds.begin(), ir::integer(0, call.span()));
  if (bounds.size() == 2) bounds.push_back(ir::integer(1, call.span()));
  const Type type =
      common_type(cx, bounds).scalar() < Scalar::Float32 ? ir::int_type() : ir::float_type();
  for (Expr& bound : bounds) bound = convert(cx, bound, type);
  const Type element = dtype_of(call, dtype, conventions).value_or(type);
  if (element.is_half()) cx.unsupported(dtype.span, "arange() of float16");
  return call.result(Builtin::Arange, Type::array(element.scalar(), 1, ir::Layout::Right),
                     std::move(bounds));
}

Value linspace(Invocation& call) {
  Context& cx = call.cx;
  const Values given = call.bind({"start", "stop", "num"}, 3);
  return call.result(Builtin::Linspace, Type::array(Scalar::Float64, 1, ir::Layout::Right),
                     {convert(cx, number_of(cx, given[0]), ir::float_type()),
                      convert(cx, number_of(cx, given[1]), ir::float_type()),
                      integer_of(cx, given[2], "the count")});
}

bool may_be_field(Context& cx, const Expr& array, ir::SymbolSet seen = {}) {
  if (array.is(Builtin::Subview)) return may_be_field(cx, array[0], seen);
  const auto* variable = array.as<ir::Variable>();
  if (variable == nullptr) return is_field_of_records(cx, array);
  const auto [first, last] = cx.round.origins.equal_range(variable->symbol);
  return seen.insert(variable->symbol).second && std::any_of(first, last, [&](const auto& origin) {
           return may_be_field(cx, origin.second, seen);
         });
}

Value reshape(Invocation& call) {
  const Values& given = call.variadic(2);
  const Expr array = array_of(call.cx, given[0]);
  if (array.type().get<ir::ArrayType>().layout != ir::Layout::Right)
    call.cx.unsupported(call.span(), "reshaping an array that may not be in row-major order");
  if (may_be_field(call.cx, array))
    call.cx.unsupported(call.span(), "reshaping a field of records, which NumPy may copy or not,");
  std::vector<Expr> operands =
      extents_of(call.cx, given.size() == 2
                              ? given[1]
                              : tuple_of(call.cx, {given.begin() + 1, given.end()}, call.span()));
  const Type type = as_made(
      call.cx,
      Type::array(array.type().scalar(), static_cast<int>(operands.size()), ir::Layout::Right),
      short_extents_of(call.cx, operands));
  operands.insert(operands.begin(), array);
  return call.result(Builtin::Reshape, type, std::move(operands));
}

Value summary(Invocation& call) {
  const Expr array = array_of(call.cx, call.variadic(1, 1)[0]);
  const Scalar element = array.type().scalar();
  if (call.name() != "sum") {
    if (ir::is_complex(element))
      call.cx.refuse(Diag::TypeMismatch, call.span(), "complex numbers have no order");
    return call.result(call.name() == "min" ? Builtin::Least : Builtin::Greatest,
                       Type::number(element), {array});
  }
  return call.result(
      Builtin::Total,
      Type::number(element <= Scalar::Int64 ? Scalar::Int64 : std::max(element, Scalar::UInt64)),
      {array});
}

Value to_list(Invocation& call) {
  const Expr array = array_of(call.cx, call.variadic(1, 1)[0]);
  if (array.type().rank() != 1) call.cx.unsupported(call.span(), "tolist() of several dimensions");
  const Scalar own = array.type().scalar();
  const Scalar element = ir::is_float(own)
                             ? Scalar::Float64
                             : (ir::is_integer(own) && own != Scalar::UInt64 ? Scalar::Int64 : own);
  return call.result(Builtin::ToList, ir::ListType{Type::number(element, true)}, {array});
}

std::optional<Value> array_attribute(Context& cx, const Expr& array, const std::string& name,
                                     Span span) {
  const Type& type = array.type();
  if (!type.is(TypeKind::Array)) {
    if (std::optional<Value> found = kernel_array_attribute(cx, array, name, span)) return found;
    if (type.is_small_array()) return std::nullopt;
  }
  if (name == "size") return ir::intrinsic(Builtin::Size, ir::int_type(), span, {array});
  if (name == "ndim") return ir::integer(type.rank(), span);
  if (name == "dtype") return Value(dtype_name(type.element()), span);
  if (name == "data" && type.is(TypeKind::Array)) return array;
  if (name == "T" && type.is(TypeKind::Array))
    return ir::intrinsic(Builtin::Transpose,
                         ir::ArrayType{type.element(), type.rank(), ir::Layout::Stride}, span,
                         {array});
  if (name != "shape") return std::nullopt;
  const std::vector<Expr> shape = ArrayValue::whole(hold(cx, array, "array")).shape();
  return tuple_of(cx, {shape.begin(), shape.end()}, span);
}

}  // namespace

void add_arrays(Catalogue& catalogue) {
  using enum Where;
  catalogue.add_members({TypeKind::View, TypeKind::Array}, {"array", array_attribute});
  catalogue.add({"np.zeros", "np.empty", "np.ones"}, Host, creator(Creation::Uniform, conventions));
  catalogue.add({"np.full"}, Host, creator(Creation::Full, conventions));
  catalogue.add({"np.zeros_like", "np.empty_like", "np.ones_like", "np.full_like"}, Host,
                creator(Creation::Like, conventions));
  catalogue.add({"np.array", "np.asarray", "np.asnumpy", "np.copy", "array.copy", "array.get",
                 "array.astype"},
                Host, creator(Creation::FromData, conventions));
  catalogue.add({"np.arange"}, Host, arange);
  catalogue.add({"np.linspace"}, Host, linspace);
  catalogue.add({"np.reshape", "array.reshape"}, Host, reshape);
  catalogue.add({"np.sum", "np.min", "np.max", "array.sum", "array.min", "array.max"}, Host,
                summary);
  catalogue.add({"array.tolist"}, Host, to_list);
  catalogue.add({"array.fill"}, Host, [](Invocation& call) {
    const Values given = call.bind({"self", "value"}, 2);
    const Expr array = *given[0].as<Expr>();
    return call.perform(Builtin::Fill, {array, as_stored(call.cx, number_of(call.cx, given[1]),
                                                         array.type().element())});
  });
}

void add_for_kernels(Catalogue& catalogue, std::initializer_list<std::string_view> paths,
                     const Catalogue::Handler& handler) {
  for (const std::string_view path : paths) {
    // A module's constant tables are made as a kernel would make them.
    catalogue.add({path}, Where::Anywhere,
                  [handler, on_host = catalogue.entry(path).handler](Invocation& call) {
                    if (call.cx.takes_arrays_whole())
                      call.cx.unsupported(call.span(), fmt::format("'{}'", call.callee.path));
                    if (call.cx.in_kernel() || call.cx.declaring) return handler(call);
                    if (!on_host)
                      call.cx.unsupported(call.span(), fmt::format("'{}'", call.callee.path));
                    return on_host(call);
                  });
  }
}

}  // namespace pk2cpp::frontend::numpy
