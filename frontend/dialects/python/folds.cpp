#include "frontend/dialects/python/folds.hpp"

#include <algorithm>

#include "frontend/lower/bindings.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/loops.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::python {
namespace {

/// Folds the items of `iterable` into a new variable. `step` gives its next value.
Value fold_items(Invocation& call, const Value& iterable, const Expr& start,
                 const std::function<Expr(const Expr&, const Value&)>& step) {
  Context& cx = call.cx;
  Inference& inference =
      cx.knowledge.inferences[fmt::format("{}<{}>", cx.scope->id, call.span().begin)];
  const auto widened = [&](const Expr& value) {
    if (!inference.add(value.type(), value.span(), &value))
      refuse_conflict(cx, "this result", inference, value.type(), value.span());
    return convert(cx, value, *inference.current());
  };
  const Expr result = cx.temporary(std::string(call.name()) + "_so_far", widened(start));
  iterate(cx, iterable, [&](const Value& item) {
    cx.emit(ir::Assign{result, widened(step(result, item))}, call.span());
  });
  return result;
}

/// Gives `take` each item, if they are an array function's arrays. Otherwise false.
bool take_arrays(Context& cx, const Value& iterable,
                 const std::function<void(const Value&)>& take) {
  if (const auto* generator = iterable.as<Generator>()) {
    const Override inside(cx.scope, generator->scope);
    return write_out_arrays(cx, *generator->expr, take);
  }
  if (const whole::Array* rows = whole::array_in(iterable);
      rows != nullptr && rows->rank() > 1 && !rows->mask)
    cx.refuse(Diag::Unsupported, iterable.span,
              "to fold the rows of an array, use np.sum or np.prod with axis=0");
  if (!iterable.is("tuple") || !whole::holds_array(iterable)) return false;
  std::ranges::for_each(iterable.arguments(), take);
  return true;
}

Value sum(Invocation& call) {
  Context& cx = call.cx;
  const Values given = call.bind({"iterable", "start"}, 1);
  const bool adds = call.name() == "sum";
  const auto step = [&](const Value& total, const Value& item) {
    return expr_of(cx, binary_operator(cx, adds ? Operator::Add : Operator::Multiply, total, item,
                                       call.span()));
  };
  // A generator's next item may change what the total so far was made from.
  Value so_far = given[1].is("None") ? ir::integer(adds ? 0 : 1, call.span()) : given[1];
  if (cx.takes_arrays_whole()) so_far = snapshot(cx, so_far);
  const auto take = [&](const Value& array) {
    so_far = snapshot(cx, binary_operator(cx, adds ? Operator::Add : Operator::Multiply, so_far,
                                          array, call.span()));
  };
  if (take_arrays(cx, given[0], take)) return so_far;
  Expr start = expr_of(cx, so_far);
  // A sum of arrays starts as an array, though Python's is a number while it has no term.
  const std::string key = fmt::format("{}<{}>arrays", cx.scope->id, call.span().begin);
  Inference& of_arrays = cx.knowledge.inferences[key];
  const Type* const shape = start.type().is(TypeKind::Number) && cx.knowledge.merged.contains(key)
                                ? of_arrays.current()
                                : nullptr;
  if (shape != nullptr)
    start = expr_of(
        cx, binary_operator(cx, Operator::Add, start, ir::zero(*shape, call.span()), call.span()));
  return fold_items(call, given[0], start, [&](const Expr& total, const Value& item) {
    Expr next = step(total, item);
    if (!next.type().is_small_array()) return next;
    of_arrays.add(next.type(), call.span());
    if (total.type().is(TypeKind::Number) && cx.knowledge.merged.insert(key).second) {
      cx.round.redo = true;
      throw Refusal{};
    }
    return next;
  });
}

Value exact_sum(Invocation& call) {
  Context& cx = call.cx;
  constexpr int digits = 69;  // As in pk::ExactSum.
  const Expr total =
      cx.temporary("exact_sum", ir::zero(ir::FixedListType{ir::int_type(), digits}, call.span()));
  iterate(cx, call.variadic(1, 1)[0], [&](const Value& item) {
    call.perform(Builtin::AddExactly, {total, convert(cx, number_of(cx, item), ir::float_type())});
  });
  return call.result(Builtin::RoundedSum, ir::float_type(), {total});
}

Value any_or_all(Invocation& call) {
  Context& cx = call.cx;
  const bool wanted = call.name() == "any";
  const Value iterable = call.bind({"iterable"}, 1)[0];
  const Expr found = cx.temporary("found", ir::boolean(false, call.span()));
  if (const auto* generator = iterable.as<Generator>();
      generator != nullptr &&
      std::count_if(generator->expr->parts.begin(), generator->expr->parts.end(),
                    [](const syntax::Expr& part) { return part.is(syntax::ExprKind::ForClause); }) >
          1) {
    cx.unsupported(call.span(), "any() or all() over several 'for' clauses");
  }
  iterate(cx, iterable, [&](const Value& item) {
    const Expr truth = truth_of(cx, item);
    ir::Block stop = {{ir::Assign{found, ir::boolean(true, call.span())}, call.span()},
                      {ir::Break{}, call.span()}};
    cx.emit(ir::If{{{wanted ? truth : negation(truth), std::move(stop)}}, {}}, call.span());
  });
  return wanted ? found : negation(found);
}

Value extreme_of_items(Invocation& call, const Value& iterable) {
  Context& cx = call.cx;
  const Span span = call.span();
  const Expr empty = cx.temporary("empty", ir::boolean(true, span));
  Value result = fold_items(
      call, iterable, ir::boolean(false, span), [&](const Expr& best, const Value& given) {
        Expr item = hold(cx, number_of(cx, given), "item");
        const Expr beats = cx.temporary(
            "beats",
            make_binary(BinaryOp::Or, empty,
                        compare(cx, call.name() == "min" ? BinaryOp::Less : BinaryOp::Greater, item,
                                best, span),
                        ir::bool_type(), span));
        cx.emit(ir::Assign{empty, ir::boolean(false, span)}, span);
        return expr_of(cx, choose(
                               cx, beats, [&] { return item; }, [&] { return best; }, span));
      });
  const Expr message = text_of(cx, fmt::format("{}() of an empty sequence", call.name()), span);
  const Expr stop =
      cx.in_kernel() ? call.result(Builtin::Fail, {}, {message})
                     : call.result(Builtin::Raise, {}, {text_of(cx, "ValueError", span), message});
  cx.emit(ir::If{{{empty, {{ir::Evaluate{stop}, span}}}}, {}}, span);
  return result;
}

Value extreme(Invocation& call) {
  Context& cx = call.cx;
  const bool least = call.name() == "min";
  Values values = call.variadic(1);
  if (values.size() == 1 && (values[0].is(TypeKind::Array) || values[0].is(TypeKind::List))) {
    const Expr container = *values[0].as<Expr>();
    const Type item = container.type().is(TypeKind::List) ? container.type().element()
                                                          : Type::number(container.type().scalar());
    if (!item.is(TypeKind::Number) || ir::is_complex(item.scalar()) ||
        (container.type().is(TypeKind::Array) &&
         (container.type().rank() != 1 || container.type().element().is_half()))) {
      cx.unsupported(call.span(), fmt::format("{}() of {}", call.name(), describe(container)));
    }
    return call.result(least ? Builtin::Least : Builtin::Greatest, item, {container});
  }
  if (values.size() == 1 && (values[0].is(TypeKind::View) || values[0].as<Generator>() != nullptr ||
                             values[0].is("range") || whole::array_in(values[0]) != nullptr))
    return extreme_of_items(call, values[0]);
  if (values.size() == 1) {
    const std::optional<Values> items = items_of(cx, values[0]);
    if (!items || items->empty())
      cx.unsupported(call.span(), fmt::format("{}() of {}", call.name(), describe(values[0])));
    values = *items;
  }
  std::vector<Expr> numbers;
  for (const Value& value : values) numbers.push_back(number_of(cx, value));
  const Type type = common_type(cx, numbers);
  if (ir::is_complex(type.scalar()))
    cx.refuse(Diag::TypeMismatch, call.span(), "complex numbers have no order");
  for (Expr& number : numbers) number = convert(cx, number, type);
  return numbers.size() == 1 ? numbers[0]
                             : call.result(least ? Builtin::Min : Builtin::Max, type, numbers);
}

}  // namespace

void add_folds(Catalogue& catalogue) {
  catalogue.add({"sum", "math.prod"}, Where::Anywhere, sum);
  catalogue.add({"math.fsum"}, Where::Anywhere, exact_sum);
  catalogue.add({"any", "all"}, Where::Anywhere, any_or_all);
  catalogue.add({"min", "max"}, Where::Anywhere, extreme);
}

}  // namespace pk2cpp::frontend::python
