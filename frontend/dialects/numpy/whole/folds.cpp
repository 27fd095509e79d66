#include "frontend/dialects/numpy/whole/folds.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "frontend/dialects/common/arrays.hpp"
#include "frontend/dialects/numpy/whole/shapes.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/lower/whole/reductions.hpp"
#include "frontend/lower/whole/subscripts.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

using whole::Array;
using whole::array_of;
using whole::as_value;
using whole::Fold;

using Axes = std::vector<bool>;
using Reduction = std::function<Array(Context&, const Array&, const Axes&)>;

Array mapped_array(Context& cx, const Array& array,
                   const std::function<Expr(const Expr&)>& function) {
  Array result = whole::computed(
      cx, array.shape,
      [at = array.at, function](const Indices& indices) { return function(at(indices)); },
      array.span);
  result.mask = array.mask;
  return result;
}

Array count_true(Context& cx, const Array& array, const Axes& axes) {
  return whole::reduce(cx, whole::converted(cx, array, Type::number(Scalar::Bool)), axes,
                       Fold::Sum);
}

Array any_true(Context& cx, const Array& array, const Axes& axes) {
  return whole::converted(cx, count_true(cx, array, axes), Type::number(Scalar::Bool));
}

Array all_true(Context& cx, const Array& array, const Axes& axes) {
  const auto is_false = [&cx](const Expr& x) { return negation(truth_of(cx, x)); };
  return mapped_array(cx, count_true(cx, mapped_array(cx, array, is_false), axes), is_false);
}

Array mean_of(Context& cx, const Array& given, const Axes& axes) {
  const Span span = given.span;
  const Array array = given.type.scalar() < Scalar::Float32
                          ? whole::converted(cx, given, Type::number(Scalar::Float64))
                          : given;
  const Array total = whole::reduce(cx, array, axes, Fold::Sum);
  Expr count = ir::integer(1, span);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis]) count = ir::times(count, array.shape[axis]);
  }
  if (array.mask)
    count = count_true(cx, whole::computed(cx, array.shape, array.mask, span), axes).at({});
  count = array_of(cx, convert(cx, count, ir::float_type())).at({});
  return mapped_array(cx, total, [&cx, count](const Expr& x) {
    return arithmetic(cx, BinaryOp::Divide, x, count, count.span());
  });
}

/// That of the first extreme, or of the first NaN.
Array position_of_extreme(Context& cx, const Array& given, const Axes& given_axes, Fold fold) {
  const Span span = given.span;
  const Array array = whole::for_rereading(cx, given.mask ? whole::in_memory(cx, given) : given);
  const Axes axes = given.mask ? Axes{true} : given_axes;
  const Array best = with_new_axes(whole::reduce(cx, array, axes, fold), axes);
  // Twice as many 32-bit positions fit a vector, and more CPUs can compare them.
  const bool is_short =
      std::ranges::count(axes, true) == 1 && cx.round.live_call != nullptr &&
      whole::is_at_most(cx, array.shape[std::ranges::find(axes, true) - axes.begin()],
                        ir::integer(INT32_MAX, span));
  const Type type = Type::number(is_short ? Scalar::Int32 : Scalar::Int64);
  const auto at = [&](const Indices& indices) {
    Expr position = ir::integer(0, span);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis]) position = ir::plus(ir::times(position, array.shape[axis]), indices[axis]);
    }
    const Expr item = array.at(indices);
    const Expr is_best =
        ir::binary(BinaryOp::BitOr, compare(cx, BinaryOp::Equal, item, best.at(indices), span),
                   compare(cx, BinaryOp::NotEqual, item, item, span));
    // A choice between the position and the largest number would become a branch.
    const Expr largest = ir::integer(is_short ? INT32_MAX : INT64_MAX, span);
    const Expr miss = ir::plus(convert(cx, is_best, ir::int_type()), -1);
    return convert(
        cx, ir::binary(BinaryOp::BitOr, position, ir::binary(BinaryOp::BitAnd, miss, largest)),
        type);
  };
  return whole::converted(
      cx, whole::reduce(cx, whole::computed(cx, array.shape, at, span), axes, Fold::Minimum),
      Type::number(Scalar::Int64));
}

bool is_set(Context& cx, const Value& option) {
  const std::optional<Integer> truth = cx.known_integer(truth_of(cx, option));
  if (!truth) cx.refuse(Diag::NotConstant, option.span, "this option must be a constant");
  return truth == 1;
}

/// `joins` names the function that takes in an `initial` value, if there may be one.
Catalogue::Handler reducing(const Reduction& reduction, const std::string& joins = "") {
  return [=](Invocation& call) {
    Context& cx = call.cx;
    const Span span = call.span();
    const bool keeps = is_set(cx, call.take("keepdims"));
    const Value initial = joins.empty() ? none(span) : call.take("initial");
    const std::optional<Type> dtype = common::named_dtype(cx, call.take("dtype"));
    const bool has_axis = call.arguments.positional.size() > 1 ||
                          std::ranges::count(call.arguments.keywords, "axis",
                                             [](const auto& one) { return one.first; }) > 0;
    const Values given = call.bind({"a", "axis"}, 1);
    const Value axis = call.name() == "reduce" && !has_axis ? ir::integer(0, span) : given[1];
    const Array* lazy = axis.is("None") && !keeps ? whole::array_in(given[0]) : nullptr;
    Array array = lazy != nullptr ? *lazy : array_of(cx, given[0]);
    array.span = span;
    array.type = as_element(array.type);
    if (dtype) array = whole::converted(cx, array, as_element(*dtype));
    Axes axes(array.rank());
    // NumPy lets a number be reduced along one axis.
    for (const std::size_t each : axes_in(cx, axis, std::max<std::size_t>(array.rank(), 1))) {
      if (each < axes.size()) axes[each] = true;
    }
    Array result = reduction(cx, array, axes);
    if (dtype) result = whole::converted(cx, result, as_element(*dtype));
    Value value = as_value(cx, keeps ? with_new_axes(result, axes) : result);
    if (initial.is("None")) return value;
    return frontend::call(cx, {Named{joins}, span},
                          {span, {value, convert(cx, number_of(cx, initial), result.type)}});
  };
}

Reduction by(Fold fold) {
  return [fold](Context& cx, const Array& array, const Axes& axes) {
    return whole::reduce(cx, array, axes, fold);
  };
}

Reduction position_by(Fold fold) {
  return [fold](Context& cx, const Array& array, const Axes& axes) {
    return position_of_extreme(cx, array, axes, fold);
  };
}

Value dot_of(Invocation& call) {
  Context& cx = call.cx;
  const Values& sides = call.variadic(2, 2);
  const Array a = array_of(cx, sides[0]);
  const Array b = array_of(cx, sides[1]);
  if (a.rank() == 0 || b.rank() == 0) {
    return frontend::call(cx, {Named{"np.multiply"}, call.span()},
                          {call.span(), {as_value(cx, a), as_value(cx, b)}});
  }
  const std::string left = std::string("abcdefgh").substr(0, a.rank() - 1);
  const std::string right = std::string("stuvwxyz").substr(0, b.rank() - 1);
  const std::size_t summed =
      call.name() == "inner" || right.empty() ? right.size() : right.size() - 1;
  return as_value(cx,
                  whole::contract(cx, {a, b}, {left + "k", std::string(right).insert(summed, "k")},
                                  left + right, call.span()));
}

Value einsum(Invocation& call) {
  Context& cx = call.cx;
  call.take("optimize");
  const Values& given = call.variadic(2);
  std::string text = cx.known_text(given[0]).value_or(".");
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  const std::string inputs = text.substr(0, arrow);
  std::string result = arrow != std::string::npos ? text.substr(arrow + 2) : "";
  std::vector<std::string> letters(1);
  for (const char letter : inputs) {
    if (letter == ',') letters.emplace_back();
    if (letter != ',') letters.back() += letter;
    if (letter != ',' && arrow == std::string::npos && std::ranges::count(inputs, letter) == 1)
      result += letter;
  }
  if (arrow == std::string::npos) std::ranges::sort(result);
  std::vector<Array> factors;
  for (const Value& operand : std::span(given).subspan(1)) factors.push_back(array_of(cx, operand));
  const auto is_sound = [&](char letter) {
    return letter == ',' || std::isalpha(static_cast<unsigned char>(letter)) != 0;
  };
  const auto is_input = [&](char letter) {
    return letter != ',' && inputs.find(letter) != std::string::npos &&
           std::ranges::count(result, letter) == 1;
  };
  if (!std::ranges::all_of(inputs, is_sound) || !std::ranges::all_of(result, is_input) ||
      !std::ranges::equal(letters, factors, {}, &std::string::size, &Array::rank)) {
    cx.refuse(Diag::BadCall, given[0].span,
              "'einsum' takes a constant string with a letter for each axis of each operand, and "
              "no '...'");
  }
  return as_value(cx, whole::contract(cx, factors, letters, result, call.span()));
}

Value indices_of_true(Invocation& call) {
  Values axes;
  for (const Array& axis : whole::nonzero(call.cx, array_of(call.cx, call.variadic(1, 1)[0])))
    axes.push_back(as_value(call.cx, axis));
  return tuple_of(call.cx, axes, call.span());
}

}  // namespace

void add_whole_folds(Catalogue& catalogue) {
  const auto add = [&](std::initializer_list<std::string_view> paths,
                       const Catalogue::Handler& handler) {
    catalogue.add_for_array_functions(paths, handler);
  };
  add({"np.sum", "array.sum", "np.add.reduce"}, reducing(by(Fold::Sum), "np.add"));
  add({"np.prod", "array.prod", "np.multiply.reduce"}, reducing(by(Fold::Product), "np.multiply"));
  add({"np.min", "np.amin", "array.min", "np.minimum.reduce"},
      reducing(by(Fold::Minimum), "np.minimum"));
  add({"np.max", "np.amax", "array.max", "np.maximum.reduce"},
      reducing(by(Fold::Maximum), "np.maximum"));
  add({"np.argmin", "array.argmin"}, reducing(position_by(Fold::Minimum)));
  add({"np.argmax", "array.argmax"}, reducing(position_by(Fold::Maximum)));
  add({"np.any", "array.any", "np.logical_or.reduce"}, reducing(any_true));
  add({"np.all", "array.all", "np.logical_and.reduce"}, reducing(all_true));
  add({"np.count_nonzero"}, reducing(count_true));
  add({"np.mean", "array.mean"}, reducing(mean_of));
  add({"np.dot", "array.dot", "np.inner"}, dot_of);
  add({"np.matmul"}, [](Invocation& call) {
    const Values& sides = call.variadic(2, 2);
    return whole::matrix_product(call.cx, sides[0], sides[1], call.span());
  });
  add({"np.einsum"}, einsum);
  add({"np.nonzero", "array.nonzero"}, indices_of_true);
}

}  // namespace pk2cpp::frontend::numpy
