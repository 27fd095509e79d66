// Updates that may conflict with those of other iterations, and `dace.reduce`, which is made of
// them.
#include <algorithm>
#include <array>

#include "frontend/dialects/dace/dataflow.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend::dace {
namespace {

using ir::AtomicOp;
using syntax::ExprKind;

/// `expr` without the casts that integer arithmetic adds around values of the `element` type.
const Expr& unwidened(const Expr& expr, const Type& element) {
  const auto holds_element = [&](const Type& type) {
    return ir::is_integer(type.scalar()) &&
           (type.scalar() == element.scalar() ||
            (ir::bit_width(type.scalar()) > ir::bit_width(element.scalar()) &&
             (ir::is_signed(type.scalar()) || ir::is_unsigned(element.scalar()))));
  };
  const bool widens = expr.as<ir::Cast>() != nullptr && ir::is_integer(element.scalar()) &&
                      holds_element(expr.type()) && holds_element(expr[0].type());
  return widens ? unwidened(expr[0], element) : expr;
}

/// The atomic operation that gives `result` from `element` and `value`, if there is one.
std::optional<AtomicOp> atomic_giving(const Expr& result, const Expr& element, const Expr& value) {
  const Type& type = element.type();
  const auto is = [&](const Expr& expr, const Expr& wanted) {
    return ir::same(unwidened(expr, type), wanted);
  };
  const auto are_both = [&](const Expr& a, const Expr& b) {
    return (is(a, element) && is(b, value)) || (is(a, value) && is(b, element));
  };
  const Expr& root = unwidened(result, type);
  if (type.is(Scalar::Bool)) return std::nullopt;
  const bool is_real = ir::is_float(type.scalar());
  if (root.as<ir::Select>() != nullptr && root[0].as<ir::Binary>() != nullptr &&
      are_both(root[1], root[2]) && are_both(root[0][0], root[0][1])) {
    const bool takes_left = is(root[1], unwidened(root[0][0], type));
    // Beside a NaN or an equal zero, the atomic forms keep the old value.
    const bool is_strict = root[0].is(BinaryOp::Less) || root[0].is(BinaryOp::Greater);
    if (is_real && !(is_strict && is(root[2], element))) return std::nullopt;
    if (root[0].is(BinaryOp::Less) || root[0].is(BinaryOp::LessEqual))
      return takes_left ? AtomicOp::Min : AtomicOp::Max;
    if (root[0].is(BinaryOp::Greater) || root[0].is(BinaryOp::GreaterEqual))
      return takes_left ? AtomicOp::Max : AtomicOp::Min;
  }
  if (root.operands().size() != 2 || !are_both(root[0], root[1])) return std::nullopt;
  if (root.is(Builtin::Min) || root.is(Builtin::Max)) {
    if (is_real && !is(root[0], element)) return std::nullopt;
    return root.is(Builtin::Min) ? AtomicOp::Min : AtomicOp::Max;
  }
  for (const auto& [binary, atomic] : {std::pair{BinaryOp::Add, AtomicOp::Add},
                                       {BinaryOp::Multiply, AtomicOp::Mul},
                                       {BinaryOp::BitAnd, AtomicOp::And},
                                       {BinaryOp::BitOr, AtomicOp::Or},
                                       {BinaryOp::BitXor, AtomicOp::Xor}}) {
    if (root.is(binary)) return atomic;
  }
  if (root.is(BinaryOp::Subtract) && is(root[0], element)) return AtomicOp::Sub;
  return std::nullopt;
}

void emit_update(Context& cx, const Expr& element, const Expr& value, const Expr& result,
                 Span span) {
  const Type& type = element.type();
  const std::optional<AtomicOp> op =
      ir::same_storage(value.type(), type) ? atomic_giving(result, element, value) : std::nullopt;
  if (!op) return cx.emit(ir::Assign{element, convert(cx, result, type), true}, span);
  // As an addition, it can join the sums that the passes know.
  const bool subtracts = op == AtomicOp::Sub;
  const Expr operand =
      subtracts ? convert(cx, unary_operator(cx, Operator::Negate, value, span), type) : value;
  cx.emit(
      ir::Evaluate{{ir::Atomic{subtracts ? AtomicOp::Add : *op}, type, span, {element, operand}}},
      span);
}

Expr as_variable(Context& cx, const Expr& value) {
  return value.as<ir::Variable>() != nullptr ? value : cx.temporary("update", value);
}

/// The value of a two-parameter lambda, if it can be had as one expression.
std::optional<Expr> inlined(Dataflow& flow, const Closure& lambda, const Expr& old,
                            const Expr& value) {
  Context& cx = flow.cx;
  const syntax::Function& definition = *lambda.definition;
  if (!definition.is_lambda || definition.parameters.size() != 2) return std::nullopt;
  const std::string key =
      fmt::format("{}lambda{}:{}", cx.scope->id, definition.span.begin, key_of(old.type()));
  const Override inside(cx.scope, &open_scope(cx, lambda, key));
  const Override scalar_code(flow.in_tasklet, true);
  const Override as_kernel(flow.arrays.takes_arrays_whole, false);
  bind_expression(flow, definition.parameters[0].name, old, definition.parameters[0].span);
  bind_expression(flow, definition.parameters[1].name, value, definition.parameters[1].span);
  std::optional<Expr> result;
  const ir::Block statements =
      cx.collect([&] { result = number_of(cx, lower(cx, definition.body[0].exprs[0])); });
  return statements.empty() ? result : std::nullopt;
}

/// Whether `axis`, which is None, an integer or a sequence, includes each axis of the input.
std::vector<bool> reduced_axes(Dataflow& flow, const Value& axis, std::size_t rank) {
  Context& cx = flow.cx;
  std::vector<bool> reduced(rank, axis.is("None"));
  if (axis.is("None")) return reduced;
  const auto count = static_cast<Integer>(rank);
  for (const Value& item : items_of(cx, axis).value_or(Values{axis})) {
    const std::optional<Integer> number = cx.known_integer(integer_of(cx, item, "an axis"));
    if (!number || *number < -count || *number >= count)
      flow.refuse(item.span, "an axis must be a constant below the input's rank, {}", rank);
    reduced[static_cast<std::size_t>(*number < 0 ? *number + count : *number)] = true;
  }
  return reduced;
}

/// The arguments of `dace.reduce`, as syntax, because the arrays may be windows.
std::array<const syntax::Expr*, 5> reduce_arguments(Dataflow& flow, const syntax::Expr& call) {
  constexpr std::array names = {"redfunction", "in_array", "out_array", "axis", "identity"};
  std::array<const syntax::Expr*, names.size()> given = {};
  for (std::size_t i = 1; i < call.parts.size(); ++i) {
    const syntax::Expr& argument = call.parts[i];
    const bool named = argument.is(ExprKind::Keyword);
    const std::size_t slot =
        named ? std::find(names.begin(), names.end(), argument.text) - names.begin() : i - 1;
    if (slot >= names.size() || given[slot] != nullptr)
      flow.cx.refuse(Diag::BadCall, argument.span, "'reduce' does not take this argument");
    const syntax::Expr& value = named ? argument.parts[0] : argument;
    if (!value.is(ExprKind::Singleton) || value.text != "None") given[slot] = &value;
  }
  if (given[0] == nullptr || given[1] == nullptr)
    flow.cx.refuse(Diag::BadCall, call.span, "'reduce' needs a function and an array");
  return given;
}

}  // namespace

void resolve_conflict(Dataflow& flow, const Expr& element, const Value& combine, const Expr& value,
                      Span span) {
  Context& cx = flow.cx;
  const Expr operand = as_variable(cx, convert(cx, value, element.type()));
  const auto* lambda = combine.as<Closure>();
  std::optional<Expr> result =
      lambda != nullptr ? inlined(flow, *lambda, element, operand) : std::nullopt;
  if (!result) result = number_of(cx, call(cx, combine, {combine.span, {element, operand}}));
  emit_update(cx, element, operand, *result, span);
}

void update(Dataflow& flow, const Expr& element, Operator op, const Expr& value, Span span) {
  Context& cx = flow.cx;
  const Type& type = element.type();
  const bool wraps_alike =
      ir::is_integer(type.scalar()) && ir::is_integer(value.type().scalar()) &&
      (op <= Operator::Multiply || (op >= Operator::BitAnd && op <= Operator::BitXor)) &&
      !cx.known(value);
  const bool fits = wraps_alike || promote(type, value.type()).scalar() == type.scalar();
  const Expr operand = as_variable(cx, fits ? convert(cx, value, type) : value);
  emit_update(cx, element, operand,
              arithmetic(cx, arithmetic_of(cx, op, span), element, operand, span), span);
}

std::optional<ArrayValue> reduce(Dataflow& flow, const syntax::Expr& call,
                                 const std::string& name) {
  Context& cx = flow.cx;
  const Span span = call.span;
  const auto [function, in_array, out_array, axis, identity] = reduce_arguments(flow, call);
  const auto array = [&](const syntax::Expr& expr) {
    const std::optional<ArrayValue> container = container_of(flow, expr);
    if (!container) flow.refuse(expr.span, "'reduce' needs an array or a window on one here");
    return *container;
  };
  const Value combine = lower(cx, *function);
  const ArrayValue input = array(*in_array);
  const std::vector<bool> reduced =
      reduced_axes(flow, axis != nullptr ? lower(cx, *axis) : none(span), input.rank());
  const auto kept = [&](const std::vector<Expr>& each) {
    std::vector<Expr> left;
    for (std::size_t i = 0; i < each.size(); ++i) {
      if (!reduced[i]) left.push_back(each[i]);
    }
    return left;
  };
  const std::vector<Expr> shape = kept(input.shape());
  const ArrayValue output = out_array != nullptr
                                ? array(*out_array).with_rank(cx, shape.size())
                                : allocate(flow, name, input.storage.type().scalar(), shape, span);
  require_shape(flow, output, shape, "the reduction gives", span);
  if (identity != nullptr) fill(cx, output, number_of(cx, lower(cx, *identity)), span);
  for_each_index(cx, input.shape(), span, [&](const std::vector<Expr>& indices) {
    resolve_conflict(flow, output.element(cx, kept(indices), span), combine,
                     input.element(cx, indices, span), span);
  });
  return out_array != nullptr ? std::nullopt : std::optional(output);
}

}  // namespace pk2cpp::frontend::dace
