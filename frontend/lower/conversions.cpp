#include "frontend/lower/conversions.hpp"

#include "frontend/lower/bindings.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/enumerations.hpp"
#include "frontend/lower/methods.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/subscripts.hpp"
#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend {
namespace {

Expr convert_number(Context& cx, const Expr& expr, const Type& type) {
  const Type& from = expr.type();
  if (type.is(Scalar::Bool)) {
    const Expr truth = truth_of(cx, expr);
    return {truth.operation(), type, truth.span(), truth.operands()};
  }
  if (const Expr* source = unsigned_source(expr);
      source != nullptr && !ir::is_integer(type.scalar()))
    return convert_number(cx, *source, type);
  if (ir::is_complex(from.scalar()) && !ir::is_complex(type.scalar())) {
    cx.refuse(Diag::TypeMismatch, expr.span(),
              "a complex number does not convert to {}; take its .real or abs()",
              ir::to_string(type));
  }
  if (type.is_half() && !from.is_half())
    return rounded_to_half(
        convert_number(cx, expr, from.is(Scalar::Float32) ? from : ir::float_type()));
  if (const std::optional<Literal> literal = known(expr)) {
    if (std::optional<Literal> value = fold_cast(type.scalar(), *literal))
      return {ir::Constant{value}, type, expr.span()};
    if (from.is_weak()) {
      const auto* whole = std::get_if<Integer>(&*literal);
      cx.refuse(Diag::IntegerRange, expr.span(), "{} does not fit in {}",
                whole != nullptr ? ir::to_string(*whole) : "this number",
                ir::name_of(type.scalar()));
    }
  }
  if (from.scalar() == type.scalar()) return {expr.operation(), type, expr.span(), expr.operands()};
  if (expr.is(BinaryOp::Power) && from.is(Scalar::Int64) && !ir::is_integer(type.scalar()) &&
      cx.known_integer(expr[1]).value_or(-1) < 0) {
    // The exponent may be negative, and then Python's result is the float that is wanted here.
    return convert_number(
        cx, ir::intrinsic(Builtin::RealPower, ir::float_type(), expr.span(), expr.operands()),
        type);
  }
  if (ir::is_complex(type.scalar()) && !ir::is_complex(from.scalar())) {
    const Type part = Type::number(type.is(Scalar::Complex64) ? Scalar::Float32 : Scalar::Float64);
    return ir::intrinsic(Builtin::MakeComplex, type, expr.span(),
                         {convert_number(cx, expr, part), {ir::Constant{0.0}, part, expr.span()}});
  }
  return {ir::Cast{}, type, expr.span(), {expr}};
}

}  // namespace

Expr rounded_to_half(const Expr& number) {
  const Expr bits = ir::intrinsic(Builtin::ToHalf, ir::half_bits_type(), number.span(), {number});
  return ir::intrinsic(Builtin::FromHalf, ir::half_type(), number.span(), {bits});
}

Expr as_stored(Context& cx, const Expr& number, const Type& element) {
  if (element != ir::half_bits_type()) return convert(cx, number, element);
  const Expr half = convert(cx, number, ir::half_type());
  return (half.is(Builtin::FromHalf) ? half : rounded_to_half(half))[0];
}

std::optional<Expr> as_run_time_value(Context& cx, const Value& value) {
  if (value.as<Expr>() != nullptr || cx.declaring) return std::nullopt;
  if (is_enumerator(cx, value)) return enumerator_as_value(cx, value);
  return cx.in_kernel() ? copy_of_host_object(cx, value) : std::nullopt;
}

Expr expr_of(Context& cx, const Value& value) {
  if (whole::array_in(value) != nullptr) {
    cx.refuse(Diag::TypeMismatch, value.span,
              "{} cannot be used here; a condition takes .any() or .all(), and a choice np.where "
              "or an 'if' statement",
              describe(value));
  }
  if (is_deferred(value)) return *settled(cx, value).as<Expr>();
  if (std::optional<Expr> copy = as_run_time_value(cx, value)) return *copy;
  if (value.as<Expr>() == nullptr || value.is(TypeKind::None)) {
    if (value.is("None"))
      cx.refuse(Diag::TypeMismatch, value.span, "this is None, where a value is needed");
    cx.unsupported(value.span, fmt::format("{} as a value", describe(value)));
  }
  return *value.as<Expr>();
}

bool acts_as_number(Context& cx, const Value& value) {
  if (!value.is(TypeKind::Struct)) return value.is(TypeKind::Number);
  const Type& type = value.as<Expr>()->type();
  return cx.foreign(type) != nullptr && cx.foreign(type)->is_enumeration(cx, type);
}

Value as_number(Context& cx, const Value& value) {
  if (!value.is(TypeKind::Struct) || !acts_as_number(cx, value)) return value;
  return cx.foreign(value.as<Expr>()->type())->integer_in(cx, *value.as<Expr>());
}

Expr number_of(Context& cx, const Value& given) {
  const Value value = as_number(cx, given);
  if (value.as<Named>() != nullptr) expr_of(cx, value);
  if (!value.is(TypeKind::Number))
    cx.refuse(Diag::TypeMismatch, value.span, "expected a number, found {}", describe(value));
  return *value.as<Expr>();
}

Expr integer_of(Context& cx, const Value& given, std::string_view role) {
  const Value value = as_number(cx, given);
  if (!value.is(TypeKind::Number) || value.as<Expr>()->type().scalar() >= Scalar::Float32) {
    cx.refuse(Diag::TypeMismatch, value.span, "{} must be an integer, but this is {}", role,
              describe(value));
  }
  return convert(cx, *value.as<Expr>(), ir::int_type());
}

Expr truth_of(Context& cx, const Value& value) {
  if (value.is("None")) return ir::boolean(false, value.span);
  Expr expr = expr_of(cx, as_number(cx, value));
  const Type& type = expr.type();
  if (type.is(Scalar::Bool)) return expr;
  if (type.is(TypeKind::Number))
    return compare(cx, BinaryOp::NotEqual, expr, ir::integer(0, expr.span()), expr.span());
  if (type.is(TypeKind::String) || type.is(TypeKind::List))
    return truth_of(cx, length_of(cx, expr));
  if (has_method(cx, expr, "__bool__"))
    return truth_of(cx, call_method(cx, expr, "__bool__", {}, expr.span()));
  cx.refuse(Diag::TypeMismatch, expr.span(), "{} cannot be used as a condition{}",
            ir::to_string(type), type.is_small_array() ? "; use .any() or .all()" : "");
}

Expr convert(Context& cx, const Expr& expr, const Type& type) {
  const Type& from = expr.type();
  if (from.is(TypeKind::Number) && type.is(TypeKind::Number)) return convert_number(cx, expr, type);
  if (type.is(TypeKind::Number) && cx.foreign(from) != nullptr)
    return convert_number(cx, number_of(cx, expr), type);
  const bool is_rounded = ir::innermost_of(type).is_half() && !ir::innermost_of(from).is_half();
  if (ir::same_storage(from, type) && !is_rounded)
    return {expr.operation(), type, expr.span(), expr.operands()};
  if (from.is(TypeKind::Array) &&
      ir::same_storage(type, ir::ArrayType{from.element(), from.rank(), ir::Layout::Stride})) {
    return {ir::Cast{}, type, expr.span(), {expr}};
  }
  if (type.is_small_array() && (from.is_small_array() || from.is(TypeKind::View)))
    return convert_array(cx, expr, type);
  if (from.kind() == type.kind() && is_sequence(type) && !type.parts().empty()) {
    if (std::optional<Expr> converted = convert_items(cx, expr, type)) return *converted;
  }
  cx.refuse(Diag::TypeMismatch, expr.span(), "expected {}, found {}", ir::to_string(type),
            ir::to_string(from));
}

const Expr* unsigned_source(const Expr& expr) {
  const bool converted = expr.as<ir::Cast>() != nullptr && expr.type() == ir::int_type() &&
                         expr[0].type().is(Scalar::UInt64);
  return converted ? &expr[0] : nullptr;
}

Type common_type(Context& cx, const std::vector<Expr>& items) {
  Inference inference;
  inference.keeps_python_ints = cx.takes_arrays_whole();
  for (const Expr& item : items) {
    if (!inference.add(item.type(), item.span(), &item))
      refuse_conflict(cx, "this expression", inference, item.type(), item.span());
  }
  return *inference.current();
}

Expr text_of(Context& cx, std::string text, Span span) {
  return {ir::Constant{std::move(text)}, cx.in_kernel() ? Type(ir::TextType{}) : ir::StringType{},
          span};
}

}  // namespace pk2cpp::frontend
