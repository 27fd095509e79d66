#include "frontend/lower/whole/reductions.hpp"

#include <algorithm>

#include "frontend/lower/array_folds.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend::whole {
namespace {

using ir::AtomicOp;

Array filled(Context& cx, const std::string& name, const Shape& shape, const Expr& value) {
  Array array = allocate(cx, name, shape, value.type(), value.span());
  for_each_index(cx, shape, value.span(), [&](const Indices& indices) {
    cx.emit(ir::Assign{array.at(indices), value}, value.span());
  });
  return array;
}

void update(Context& cx, AtomicOp op, const Expr& element, const Expr& value) {
  cx.emit(ir::Evaluate{ir::atomic(op, element, {convert(cx, value, element.type())})},
          value.span());
}

std::vector<Expr> without(const std::vector<Expr>& each, const std::vector<bool>& axes) {
  std::vector<Expr> kept;
  for (std::size_t axis = 0; axis < each.size(); ++axis) {
    if (!axes[axis]) kept.push_back(each[axis]);
  }
  return kept;
}

Array total(Context& cx, const Array& array, const std::vector<bool>& axes, bool multiplies) {
  const Type type = total_type(array.type);
  // Along memory NumPy adds in pairs. A running sum comes as near only with more digits.
  const bool widens = !multiplies && !axes.empty() && axes.back();
  const Type partial = widens && type.is(Scalar::Float32)     ? Type::number(Scalar::Float64)
                       : widens && type.is(Scalar::Complex64) ? Type::number(Scalar::Complex128)
                                                              : type;
  const Expr start = convert(cx, ir::integer(multiplies ? 1 : 0, array.span), partial);
  const Array result =
      filled(cx, multiplies ? "product" : "total", without(array.shape, axes), start);
  for_each_index(cx, array.shape, array.span, [&](const Indices& indices) {
    const Expr place = result.at(without(indices, axes));
    Expr term = convert(cx, array.at(indices), partial);
    if (array.mask) term = ir::select(array.mask(indices), term, start);
    update(cx, multiplies ? AtomicOp::Mul : AtomicOp::Add, place, term);
  });
  return converted(cx, result, type);
}

Array extreme(Context& cx, const Array& array, const std::vector<bool>& axes, bool is_greatest) {
  const Span span = array.span;
  const std::string name = is_greatest ? "maximum" : "minimum";
  if (ir::is_complex(array.type.scalar()))
    cx.refuse(Diag::TypeMismatch, span, "complex numbers have no order");
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis] || is_at_most(cx, ir::integer(1, span), array.shape[axis])) continue;
    raise_if(cx, ir::binary(BinaryOp::Equal, array.shape[axis], ir::integer(0, span)),
             {"ValueError"}, span,
             [&](FormatBuilder& text) { text.add_text("an empty array has no " + name); });
  }
  const Shape shape = without(array.shape, axes);
  const AtomicOp op = is_greatest ? AtomicOp::Max : AtomicOp::Min;
  const Scalar own = array.type.scalar();
  // The narrowest that every space updates in one step.
  const Scalar held =
      !ir::is_float(own) && (own == Scalar::Bool || ir::bit_width(own) < 32) ? Scalar::Int32 : own;
  const Array result = filled(cx, name, shape, ir::identity_of(op, held, span));
  if (!ir::is_float(array.type.scalar())) {
    for_each_index(cx, array.shape, span, [&](const Indices& indices) {
      update(cx, op, result.at(without(indices, axes)), array.at(indices));
    });
    return converted(cx, result, array.type);
  }
  // An update passes a NaN over, so the NaNs get a sum of their own.
  const Expr zero = convert(cx, ir::integer(0, span), array.type);
  const Array nans = filled(cx, "nans", shape, zero);
  for_each_index(cx, array.shape, span, [&](const Indices& indices) {
    const Expr item = cx.temporary("item", array.at(indices));
    update(cx, op, result.at(without(indices, axes)), item);
    update(cx, AtomicOp::Add, nans.at(without(indices, axes)),
           ir::select(ir::binary(BinaryOp::Equal, item, item), zero, item));
  });
  const auto at = [result, nans](const Indices& indices) {
    return ir::binary(BinaryOp::Subtract, result.at(indices), nans.at(indices));
  };
  return {shape, array.type, at, span};
}

/// The last axis of the result runs innermost, if it has several.
std::string order_of_loops(const std::vector<std::string>& letters, const std::string& result) {
  std::string summed;
  for (const std::string& own : letters) {
    for (const char letter : own) {
      if ((summed + result).find(letter) == std::string::npos) summed += letter;
    }
  }
  return std::string(result).insert(result.size() - (result.size() > 1 ? 1 : 0), summed);
}

/// Gives both operands of `@` the same leading axes.
void broadcast_stacks(Context& cx, Array& left, Array& right, Span span) {
  std::vector<Array> stacks = {left, right};
  for (Array& stack : stacks) {
    stack.shape.erase(stack.shape.end() - 2, stack.shape.end());
    stack.kind = Array::Kind::Window;  // Only its shape matters.
  }
  const Shape common = broadcast(cx, stacks, span);
  for (Array* side : {&left, &right}) {
    Shape shape = common;
    shape.insert(shape.end(), side->shape.end() - 2, side->shape.end());
    *side = broadcast_to(cx, *side, shape, span);
  }
}

}  // namespace

Array reduce(Context& cx, const Array& array, const std::vector<bool>& axes, Fold fold) {
  if (fold <= Fold::Product) return total(cx, array, axes, fold == Fold::Product);
  if (array.mask) return extreme(cx, in_memory(cx, array), {true}, fold == Fold::Maximum);
  return extreme(cx, array, axes, fold == Fold::Maximum);
}

Array contract(Context& cx, std::vector<Array> factors, const std::vector<std::string>& letters,
               const std::string& result, Span span) {
  std::vector<Shape> shapes;
  shapes.reserve(factors.size());
  for (const Array& factor : factors) shapes.push_back(factor.shape);
  const std::string loops = order_of_loops(letters, result);
  std::map<char, Expr> extents;
  Type type = factors[0].type;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    for (std::size_t axis = 0; axis < letters[i].size(); ++axis) {
      const Expr& own = shapes[i][axis];
      require_equal(cx, extents.try_emplace(letters[i][axis], own).first->second, own,
                    "a product does not fit the shapes", shapes, span);
    }
    if (type != factors[i].type) type = promote_elements(type, factors[i].type);
    if (letters[i].size() < loops.size()) factors[i] = for_rereading(cx, factors[i]);
  }
  const auto along = [](const std::string& axes, const std::map<char, Expr>& values) {
    std::vector<Expr> chosen;
    for (const char letter : axes) chosen.push_back(values.at(letter));
    return chosen;
  };
  const Type partial = total_type(type);
  const Array sums =
      filled(cx, "product", along(result, extents), convert(cx, ir::integer(0, span), partial));
  for_each_index(cx, along(loops, extents), span, [&](const Indices& all) {
    std::map<char, Expr> indices;
    for (const char letter : loops) indices.emplace(letter, all[indices.size()]);
    std::optional<Expr> term;
    for (std::size_t i = 0; i < factors.size(); ++i) {
      const Expr factor = convert(cx, factors[i].at(along(letters[i], indices)), partial);
      term = term ? arithmetic(cx, BinaryOp::Multiply, *term, factor, span) : factor;
    }
    update(cx, AtomicOp::Add, sums.at(along(result, indices)), *term);
  });
  return converted(cx, sums, type);
}

Value matrix_product(Context& cx, const Value& left, const Value& right, Span span) {
  Array a = array_of(cx, left);
  Array b = array_of(cx, right);
  if (a.rank() == 0 || b.rank() == 0)
    cx.refuse(Diag::RankMismatch, span, "'@' takes two arrays; use '*' with a number");
  if (a.rank() > 2 && b.rank() > 2) broadcast_stacks(cx, a, b, span);
  const auto stack_of = [](const Array& side) {
    return std::string("abcdef").substr(0, std::max<std::size_t>(side.rank(), 2) - 2);
  };
  const std::string row = a.rank() > 1 ? "i" : "";
  const std::string column = b.rank() > 1 ? "j" : "";
  const std::string result = std::max(stack_of(a), stack_of(b)) + row + column;
  return as_value(cx, contract(cx, {a, b}, {stack_of(a) + row + "k", stack_of(b) + "k" + column},
                               result, span));
}

}  // namespace pk2cpp::frontend::whole
