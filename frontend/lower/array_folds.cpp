#include "frontend/lower/array_folds.hpp"

#include <algorithm>

#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/exceptions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/whole/reductions.hpp"

namespace pk2cpp::frontend {

Expr fold_elements(Context& cx, const Elements& given, const std::string& name,
                   const std::optional<Expr>& empty, const Step& step) {
  const Span span = given.span;
  if (is_written_out(cx, given.shape)) {
    std::optional<Expr> result;
    for_each_position(cx, given.shape, span, [&](const Indices& indices) {
      const Expr item = convert(cx, given.at(indices), empty ? empty->type() : given.type);
      result = result ? step(*result, item) : item;
    });
    return *result;
  }
  const Elements elements = reusable(cx, given);
  for (const Expr& extent : elements.shape) {
    if (empty || cx.known_integer(extent) > 0) continue;
    const Expr is_empty = compare(cx, BinaryOp::Equal, extent, ir::integer(0, span), span);
    cx.emit(ir::only_if(is_empty, cx.collect([&] {
      emit_raise(cx, {"ValueError"}, text_of(cx, "an empty array has no " + name, span), span);
    }),
                        span));
  }
  // Folding the first element twice does no harm where there is no other start.
  Expr result = cx.temporary(
      name, empty ? *empty : elements.at(Indices(elements.shape.size(), ir::integer(0, span))));
  for_each_position(cx, elements.shape, span, [&](const Indices& indices) {
    const Expr next = step(result, convert(cx, elements.at(indices), result.type()));
    cx.emit(ir::Assign{result, convert(cx, next, result.type())}, span);
  });
  return result;
}

Type total_type(const Type& element) {
  if (element.scalar() >= Scalar::Float32) return element;
  return Type::number(ir::is_unsigned(element.scalar()) ? Scalar::UInt64 : Scalar::Int64);
}

Expr sum_of(Context& cx, const Elements& elements) {
  const Span span = elements.span;
  const Scalar own = elements.type.scalar();
  const Type type = total_type(elements.type);
  // NumPy adds in pairs. One long run of floats comes as near only with more digits.
  const bool is_long = !fixed_lengths(cx, elements.shape);
  const Type partial = Type::number(is_long && own == Scalar::Float32     ? Scalar::Float64
                                    : is_long && own == Scalar::Complex64 ? Scalar::Complex128
                                                                          : type.scalar());
  const Step add = [&](const Expr& total, const Expr& item) {
    return arithmetic(cx, BinaryOp::Add, total, item, span);
  };
  return convert(
      cx, fold_elements(cx, elements, "total", convert(cx, ir::integer(0, span), partial), add),
      type);
}

Value fold_axis(Context& cx, const Elements& given, std::size_t axis,
                const std::function<Expr(const Elements&)>& fold) {
  const Elements elements = is_written_out(cx, given.shape) ? given : reusable(cx, given);
  Shape shape = elements.shape;
  const auto position = static_cast<std::ptrdiff_t>(axis);
  shape.erase(shape.begin() + position);
  const auto at = [elements, position, fold](const Indices& outer) {
    const auto along = [&](const Indices& inner) {
      Indices indices = outer;
      indices.insert(indices.begin() + position, inner[0]);
      return elements.at(indices);
    };
    return fold({{elements.shape[position]}, elements.type, along, elements.span});
  };
  Elements result = make_elements(cx, std::move(shape), at, elements.span);
  result.reads_freely(elements);
  return value_of(cx, result);
}

Value matrix_product(Context& cx, const Value& left, const Value& right, Span span) {
  if (cx.takes_arrays_whole()) return whole::matrix_product(cx, left, right, span);
  const Elements a = reusable(cx, shaped_elements_of(cx, left));
  const bool is_square = left.as<Expr>() != nullptr && right.as<Expr>() != nullptr &&
                         !has_side_effects(left) && ir::same(*left.as<Expr>(), *right.as<Expr>());
  const Elements b = is_square ? a : reusable(cx, shaped_elements_of(cx, right));
  const auto is_flat = [](const Elements& side) {
    return side.shape.size() == 1 || side.shape.size() == 2;
  };
  const std::optional<Expr> inner = is_flat(a) && is_flat(b)
                                        ? matched_extent(cx, a.shape.back(), b.shape[0], span)
                                        : std::nullopt;
  if (!inner) {
    cx.refuse(Diag::ShapeMismatch, span, "a kernel has no matrix product of the shapes {} and {}",
              describe(cx, a.shape), describe(cx, b.shape));
  }
  if (a.type.is(Scalar::Bool) && b.type.is(Scalar::Bool))
    cx.unsupported(span, "a product of boolean matrices");
  Shape shape(a.shape.begin(), a.shape.end() - 1);
  shape.insert(shape.end(), b.shape.begin() + 1, b.shape.end());
  const auto at = [&cx, a, b, inner, span](const Indices& outer) {
    const auto term = [&](const Indices& k) {
      const Expr first = a.at(a.shape.size() == 1 ? k : Indices{outer[0], k[0]});
      return arithmetic(cx, BinaryOp::Multiply, first,
                        b.at(b.shape.size() == 1 ? k : Indices{k[0], outer.back()}), span);
    };
    const Elements terms = make_elements(cx, {*inner}, term, span);
    return convert(cx, sum_of(cx, terms), terms.type);
  };
  Elements result = make_elements(cx, std::move(shape), at, span);
  result.reads_freely(a);
  result.reads_freely(b);
  return value_of(cx, result);
}

}  // namespace pk2cpp::frontend
