#include "frontend/dialects/numpy/whole/ufuncs.hpp"

#include <algorithm>
#include <array>

#include "frontend/dialects/numpy/whole/shapes.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/subscripts.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/lower/whole/stores.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

using whole::Array;

constexpr std::array binary_ufuncs = {
    "add",        "arctan2",       "bitwise_and",  "bitwise_or", "bitwise_xor", "copysign",
    "divide",     "equal",         "floor_divide", "fmax",       "fmin",        "fmod",
    "greater",    "greater_equal", "heaviside",    "hypot",      "left_shift",  "less",
    "less_equal", "logaddexp",     "logical_and",  "logical_or", "logical_xor", "maximum",
    "minimum",    "mod",           "multiply",     "nextafter",  "not_equal",   "pow",
    "power",      "remainder",     "right_shift",  "subtract",   "true_divide", "atan2"};

/// How many arguments may come before a positional `out`.
std::size_t arity_of(const std::string& name) {
  if (name == "where" || name == "clip" || name == "isclose") return 3;
  const bool takes_two =
      name == "round" || name == "around" || std::ranges::count(binary_ufuncs, name) > 0;
  return takes_two ? 2 : 1;
}

Value with_output(Invocation& call, std::size_t arity) {
  Context& cx = call.cx;
  const Span span = call.span();
  Values& positional = call.arguments.positional;
  if (call.name() == "where" && positional.size() == 1)
    return frontend::call(cx, {Named{"np.nonzero"}, span}, call.arguments);
  // The type of the condition must have no say in that of the result.
  if (call.name() == "where" && positional.size() == 3) {
    const Array* masked = whole::array_in(positional[0]);
    const Array condition = masked != nullptr ? *masked : whole::array_of(cx, positional[0]);
    positional[0] =
        whole::as_value(cx, whole::converted(cx, condition, Type::number(Scalar::Bool)));
  }
  Value out = call.take("out");
  const Value where = call.take("where");
  if (positional.size() == arity + 1) {
    out = positional.back();
    positional.pop_back();
  }
  if (call.name() == "clip") {
    for (const char* bound : {"a_min", "a_max"}) {
      const Value given = call.take(bound);
      const Value other = call.take(std::string_view(bound).substr(2));
      if (positional.size() < (bound == std::string_view("a_min") ? 2 : 3))
        positional.push_back(given.is("None") ? other : given);
    }
  }
  Value result = call_handler(call, *cx.catalogue().find(call.callee.path));
  if (result.is(TypeKind::Number))  // Even of Python's numbers, NumPy gives one of its own.
    result = convert(cx, *result.as<Expr>(), as_element(result.as<Expr>()->type()));
  if (out.is("None") && where.is("None")) return result;
  const Array* target = whole::array_in(out);
  if (target == nullptr || !target->is_in_memory())
    cx.refuse(Diag::BadCall, span, "this needs an array as its 'out', and not a copy");
  whole::require_castable(cx, whole::array_of(cx, result).type, target->type,
                          fmt::format("'{}'", call.name()), span);
  if (!where.is("None"))
    result = frontend::call(cx, {Named{"np.where"}, span}, {span, {where, result, out}});
  whole::store(cx, *target, result, std::nullopt, span);
  return out;
}

Value outer_of(Invocation& call) {
  Context& cx = call.cx;
  const Values& sides = call.variadic(2, 2);
  const Array left = whole::array_of(cx, sides[0]);
  const Array right = whole::array_of(cx, sides[1]);
  std::vector<bool> is_new(left.rank(), false);
  is_new.resize(left.rank() + right.rank(), true);
  const std::string ufunc = call.callee.path.substr(0, call.callee.path.rfind('.'));
  return frontend::call(
      cx, {Named{ufunc}, call.span()},
      {call.span(),
       {whole::as_value(cx, with_new_axes(left, is_new)), whole::as_value(cx, right)}});
}

Value update_each(Invocation& call) {
  Context& cx = call.cx;
  const Values given = call.bind({"a", "indices", "b"}, 3);
  const Value places = subscript(
      cx, given[0], given[1].is("tuple") ? given[1].arguments() : Values{given[1]}, call.span());
  if (whole::array_in(places) == nullptr) cx.unsupported(call.span(), "'at' with one index");
  Value operand = given[2];
  if (call.callee.path == "np.subtract.at") {
    const Array terms = whole::array_of(cx, operand);
    const Type type = promote_elements(terms.type, whole::array_in(places)->type);
    operand = prefix_operator(cx, Operator::Negate,
                              whole::as_value(cx, whole::converted(cx, terms, type)), call.span());
  }
  whole::accumulate(cx, *whole::array_in(places), operand,
                    call.callee.path == "np.multiply.at" ? ir::AtomicOp::Mul : ir::AtomicOp::Add,
                    call.span());
  return none(call.span());
}

}  // namespace

void add_whole_ufuncs(Catalogue& catalogue) {
  for (const std::string& name : catalogue.names_under("np.")) {
    if (!catalogue.find("np." + name)->is_elementwise) continue;
    catalogue.add_for_array_functions({"np." + name}, [arity = arity_of(name)](Invocation& call) {
      return with_output(call, arity);
    });
  }
  for (const char* name : binary_ufuncs)
    catalogue.add_for_array_functions({fmt::format("np.{}.outer", name)}, outer_of);
  catalogue.add_for_array_functions({"np.add.at", "np.subtract.at", "np.multiply.at"}, update_each);
}

}  // namespace pk2cpp::frontend::numpy
