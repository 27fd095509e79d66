// Arrays, locals and windows on them. In the IR only whole arrays remain.
#include <span>
#include <unordered_set>

#include "frontend/check/finish.hpp"
#include "frontend/dialects/dace/dataflow.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/extents.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/names.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "frontend/syntax/limits.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::frontend::dace {
namespace {

using syntax::ExprKind;

/// What a container's name is bound to.
class ContainerName final : public Entity {
 public:
  ContainerName(Dataflow& flow, ArrayValue named, std::optional<SymbolId> handle, Span span)
      : container(std::move(named)),
        flow_(flow),
        handle_(handle),
        span_(span),
        region_(flow.cx.regions.current),
        is_connector_(flow.in_tasklet) {}

  std::string description() const override { return fmt::format("the array '{}'", container.name); }
  std::string key() const override { return fmt::format("container{}", span_.begin); }

  void require_in_reach(Context& cx, Span span) const {
    if (flow_.in_tasklet && !is_connector_) {
      flow_.refuse(span,
                   "a tasklet reaches '{0}' only through a memlet: add 'name << {0}[...]' or "
                   "'name >> {0}[...]'",
                   container.name);
    }
    if (cx.frame != &flow_.frame)
      flow_.refuse(span, "a lambda cannot reach '{}'; pass it the element", container.name);
    if (!cx.regions.is_open(region_))
      flow_.refuse(span, "'{}' is defined in a branch or loop that has ended", container.name);
  }

  std::optional<Value> read(Context& cx, Span span) const override {
    require_in_reach(cx, span);
    if (!handle_) return container.element(cx, {}, span);
    if (flow_.in_tasklet) return cx.module.variable(*handle_, span);
    return whole::as_value(cx, whole::from_container(cx, container, span));
  }

  ArrayValue container;

 private:
  Dataflow& flow_;
  std::optional<SymbolId> handle_;
  Span span_;
  std::size_t region_;
  bool is_connector_;
};

/// An index or a bound, read now if it is in memory. A negative constant counts from the end.
Expr lower_position(Context& cx, const syntax::Expr& expr, const Expr& extent) {
  const Expr index = integer_of(cx, lower(cx, expr), "an index");
  if (index.effect() != ir::Effect::Pure) return cx.temporary("index", index);
  return cx.known_integer(index).value_or(0) < 0
             ? simplified(cx, arithmetic(cx, BinaryOp::Add, extent, index, expr.span))
             : index;
}

ArrayValue::Axis slice_axis(Dataflow& flow, const ArrayValue::Axis& axis,
                            const syntax::Expr& slice) {
  Context& cx = flow.cx;
  const Span span = slice.span;
  const auto bound = [&](std::size_t part, const Expr& omitted) {
    return slice.parts[part].present() ? lower_position(cx, slice.parts[part], *axis.extent)
                                       : omitted;
  };
  const Expr start = bound(0, ir::integer(0, span));
  const Expr stop = bound(1, *axis.extent);
  const Expr step = slice.parts[2].present()
                        ? hold(cx, integer_of(cx, lower(cx, slice.parts[2]), "a step"), "step")
                        : ir::integer(1, span);
  if (cx.known_integer(step).value_or(1) < 1)
    flow.refuse(step.span(), "the step of a window must be positive");
  if (cx.known_integer(step) == 1)
    return {axis.position(cx, start), axis.step,
            simplified(cx, arithmetic(cx, BinaryOp::Subtract, stop, start, span)), true};
  return {axis.position(cx, start),
          simplified(cx, arithmetic(cx, BinaryOp::Multiply, axis.step, step, span)),
          ir::intrinsic(Builtin::RangeLength, ir::int_type(), span, {start, stop, step}), true};
}

Expr resolved(Dataflow& flow, const Expr& expr) {
  Context& cx = flow.cx;
  const auto container_behind = [&](const Expr& part) {
    const auto* variable = part.as<ir::Variable>();
    const auto found =
        variable != nullptr ? flow.handles.find(variable->symbol) : flow.handles.end();
    return found != flow.handles.end() ? &found->second : nullptr;
  };
  if (const ArrayValue* stray = container_behind(expr)) {
    cx.report(Diag::Unsupported, expr.span(),
              fmt::format("'{}' can be used only one element at a time", stray->name));
  }
  if (expr.operands().empty()) return expr;
  const ArrayValue* container = container_behind(expr[0]);
  if (container != nullptr && (expr.is(Builtin::Extent) || expr.is(Builtin::Size))) {
    const std::vector<Expr> shape = container->shape();
    const std::optional<Integer> axis =
        expr.is(Builtin::Extent) ? cx.known_integer(expr[1]) : std::nullopt;
    if (axis) return shape.at(static_cast<std::size_t>(*axis));
    if (expr.is(Builtin::Size)) {
      Expr size = shape[0];
      for (std::size_t i = 1; i < shape.size(); ++i)
        size = arithmetic(cx, BinaryOp::Multiply, size, shape[i], expr.span());
      return size;
    }
  }
  const bool is_element = container != nullptr && expr.as<ir::Element>() != nullptr;
  std::vector<Expr> operands;
  for (std::size_t i = is_element ? 1 : 0; i < expr.operands().size(); ++i)
    operands.push_back(resolved(flow, expr[i]));
  return is_element ? container->element(cx, operands, expr.span())
                    : expr.with_operands(std::move(operands));
}

}  // namespace

std::optional<SymbolId> bind_container(Dataflow& flow, const ArrayValue& container, Span span) {
  std::optional<SymbolId> handle;
  if (container.rank() > 0) {
    const Type type =
        Type::view(container.storage.type().scalar(), static_cast<int>(container.rank()));
    handle = flow.cx.module.add({container.name, type, span});
    flow.handles.emplace(*handle, container);
  }
  bind_name(flow.cx, container.name,
            make_entity<ContainerName>(span, flow, container, handle, span), span);
  return handle;
}

std::optional<ArrayValue> find_container(Context& cx, const std::string& name) {
  const Binding* binding = program_binding(cx, name);
  if (binding == nullptr || !binding->value) return std::nullopt;
  if (const auto* found = dynamic_cast<const ContainerName*>(binding->value->entity()))
    return found->container;
  const whole::Array* array = whole::array_in(*binding->value);
  if (array == nullptr || array->kind != whole::Array::Kind::Whole ||
      !cx.regions.is_open(binding->region))
    return std::nullopt;
  return ArrayValue::whole(*array->storage, array->shape).named(name);
}

ArrayValue as_container(Context& cx, const Value& value) {
  const whole::Array array = whole::in_memory(cx, *whole::array_in(value));
  return ArrayValue::whole(whole::as_view(cx, array), array.shape);
}

std::optional<ArrayValue> container_of(Dataflow& flow, const syntax::Expr& expr) {
  if (expr.is(ExprKind::Subscript)) {
    const std::optional<ArrayValue> outer = container_of(flow, expr.parts[0]);
    return outer ? std::optional(select(flow, *outer, expr)) : std::nullopt;
  }
  std::optional<ArrayValue> container =
      expr.is(ExprKind::Name) ? find_container(flow.cx, expr.text) : std::nullopt;
  if (!container) return std::nullopt;
  const Value name = *program_binding(flow.cx, expr.text)->value;
  if (const auto* own = dynamic_cast<const ContainerName*>(name.entity()))
    own->require_in_reach(flow.cx, expr.span);
  return container;
}

ArrayValue select(Dataflow& flow, ArrayValue container, const syntax::Expr& subscript) {
  Context& cx = flow.cx;
  const syntax::Expr& given = subscript.parts[1];
  const std::span<const syntax::Expr> indices =
      given.is(ExprKind::Tuple) ? std::span(given.parts) : std::span(&given, 1);
  const std::size_t rank = container.rank();
  if (rank == 0) container = container.with_rank(cx, 1);
  if (indices.size() > container.rank()) {
    cx.refuse(Diag::RankMismatch, subscript.span, "'{}' has rank {}, but is indexed as rank {}",
              container.name, rank, indices.size());
  }
  auto axis = container.axes.begin();
  for (const syntax::Expr& index : indices) {
    while (!axis->extent) ++axis;
    if (index.is(ExprKind::Slice)) {
      *axis = slice_axis(flow, *axis, index);
    } else {
      const Expr point = lower_position(cx, index, *axis->extent);
      const std::optional<Integer> constant = cx.known_integer(point);
      const std::optional<Integer> extent = cx.known_integer(*axis->extent);
      if (constant && extent && (*constant < 0 || *constant >= *extent)) {
        cx.refuse(Diag::BadIndex, index.span, "this index is out of range for the {} items of '{}'",
                  ir::to_string(*extent), container.name);
      }
      *axis = {axis->position(cx, point), axis->step, std::nullopt};
    }
    ++axis;
  }
  return container;
}

ArrayValue allocate(Dataflow& flow, const std::string& name, Scalar scalar,
                    const std::vector<Expr>& shape, Span span) {
  Context& cx = flow.cx;
  if (shape.empty())
    return allocate(flow, name, scalar, {ir::integer(1, span)}, span).with_rank(cx, 0);
  if (shape.size() > limits::rank)
    cx.refuse(Diag::Limit, span, "this has more than the limit of {} axes", limits::rank);
  std::vector<Expr> extents;
  for (const Expr& given : shape) {
    if (!whole::is_invariant(cx, given)) {
      extents.push_back(whole::size_of(cx, given));
      continue;
    }
    const Expr& extent = extents.emplace_back(given);
    // No argument has a negative extent, so only arithmetic can give one.
    if (extent.operands().empty() && cx.known_integer(extent).value_or(0) >= 0) continue;
    raise_if(flow, compare(cx, BinaryOp::Less, extent, ir::integer(0, span), span), "ValueError",
             [&](FormatBuilder& text) {
               text.add_text(fmt::format("the local '{}' would have the extent ", name));
               text.add_value(extent);
             });
  }
  const Type type = ir::ViewType{.element = Type::number(scalar),
                                 .rank = static_cast<int>(shape.size()),
                                 .holding = ir::ViewType::Holding::Dense};
  std::vector<Expr> operands = {flow.arrays.space, text_of(cx, name, span)};
  operands.insert(operands.end(), extents.begin(), extents.end());
  const SymbolId storage = cx.module.add({name, type, span});
  cx.emit(ir::Declare{storage, ir::intrinsic(Builtin::LocalArray, type, span, std::move(operands))},
          span);
  return ArrayValue::whole(cx.module.variable(storage, span), extents).named(name);
}

void close_scope(Dataflow& flow, const Scope& scope, ir::Block& block) {
  ir::rewrite_expressions(
      block, [&](const Expr& expr) { return resolved(flow, expr); }, ir::Direction::TopDown);
  std::unordered_set<SymbolId> skipped;
  for (const auto& binding : scope.bindings) {
    for (const auto& variant : binding.second.variants) skipped.insert(variant.second->symbol);
  }
  // To the placer the block is a function, whose parameters are the variables of other scopes.
  ir::Function function;
  function.dataflow = true;
  ir::walk_expressions(block, [&](const Expr& expr) {
    const auto* variable = expr.as<ir::Variable>();
    if (variable != nullptr && skipped.insert(variable->symbol).second)
      function.parameters.push_back(variable->symbol);
  });
  function.body = std::move(block);
  place_declarations(flow.cx.module, function);
  block = std::move(function.body);
}

}  // namespace pk2cpp::frontend::dace
