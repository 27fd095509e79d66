#include "frontend/lower/whole/function.hpp"

#include <algorithm>
#include <utility>

#include "frontend/lower/conversions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/rebinding.hpp"

namespace pk2cpp::frontend::whole {
namespace {

Expr result_of(Context& cx, const Value& value) {
  if (const Array* array = array_in(value)) {
    const Expr view = as_view(cx, *array);
    auto type = view.type().get<ir::ViewType>();
    type.holding = ir::ViewType::Holding::Strided;
    return {view.operation(), type, value.span};
  }
  if (value.is(TypeKind::Number) && !value.as<Expr>()->type().is_half()) return *value.as<Expr>();
  if (!value.is("tuple") && !value.is(TypeKind::Tuple)) {
    cx.refuse(Diag::Unsupported, value.span,
              "an array function returns numbers, arrays and tuples of them, but this is {}",
              describe(value));
  }
  const Values given = *items_of(cx, value);
  Values items;
  for (const Value& item : given) items.emplace_back(result_of(cx, item));
  return *tuple_of(cx, items, value.span).as<Expr>();
}

/// Each array's message on a lack of memory has its final name.
void label_arrays(ir::Block& body, const ir::Module& module) {
  ir::rewrite_statements(body, [&](ir::Stmt& stmt) {
    auto* declare = stmt.as<ir::Declare>();
    if (declare == nullptr || !declare->value || !declare->value->is(Builtin::EmptyArray)) return;
    std::vector<Expr> operands = declare->value->operands();
    operands[1] = ir::text(module[declare->symbol].name, stmt.span);
    declare->value = declare->value->with_operands(std::move(operands));
  });
}

/// Makes each policy one of the function's own instance of its space.
void place_policies(ir::Block& body, const Expr& space) {
  ir::rewrite_expressions(body, [&](const Expr& part) -> std::optional<Expr> {
    if (!part.is(Builtin::MakeRange) && !part.is(Builtin::MakeMDRange) &&
        !part.is(Builtin::MakeTeams))
      return std::nullopt;
    std::vector<Expr> operands = part.operands();
    operands.insert(operands.begin(), space);
    const Builtin placed = part.is(Builtin::MakeRange)   ? Builtin::RangeIn
                           : part.is(Builtin::MakeTeams) ? Builtin::TeamsIn
                                                         : Builtin::MDRangeIn;
    return ir::intrinsic(placed, part.type(), part.span(), std::move(operands));
  });
}

/// Gives whether it takes its arguments to lie apart.
bool build(Context& cx, const syntax::Function& definition, const Type& policy, bool speculates,
           const std::function<Value()>& lower_body) {
  ir::Function& function = cx.frame->function;
  const Span span = definition.span;
  function.dataflow = true;
  function.comments = comments_of(definition.body, definition.comments);
  function.parameters.push_back(cx.add_temporary("space", policy, span));
  ArrayFunction arrays{cx.module.variable(function.parameters[0], span), speculates};
  const Override attached(cx.frame->arrays, &arrays);
  ir::Block body = cx.collect([&] {
    const Value value = lower_body();
    if (value.is("None")) return;
    const Expr result = result_of(cx, value);
    function.result = result.type();
    cx.emit(ir::Return{result}, value.span);
  });
  ir::rewrite_expressions(body, [&](const Expr& part) {
    return part.as<ir::Variable>() != nullptr ? std::optional(ir::substituted(part, arrays.equals))
                                              : std::nullopt;
  });
  label_arrays(body, cx.module);
  place_policies(body, arrays.space);
  for (const ir::Affine<Expr>& premise : arrays.premises)
    function.premises.push_back(
        tidy(ir::substituted(ir::to_expr(premise, span), arrays.definitions)));
  if (!arrays.prologue.empty()) arrays.prologue.push_back({ir::Comment{}, span});
  cx.splice(std::move(arrays.prologue));
  cx.splice(std::move(body));
  return arrays.assumes_apart;
}

/// Sends the calls that break a premise to `general`. The scheduler adds those that overlap.
void add_general_version(Context& cx, ir::FunctionId id, ir::FunctionId general) {
  ir::Function& function = cx.module[id];
  const Span span = function.span;
  std::optional<Expr> breaks;
  for (const Expr& premise : function.premises) {
    const Expr is_negative = ir::binary(BinaryOp::Less, premise, ir::integer(0, span));
    breaks = breaks ? ir::binary(BinaryOp::Or, *breaks, is_negative) : is_negative;
  }
  std::vector<Expr> arguments;
  arguments.reserve(function.parameters.size());
  for (const SymbolId parameter : function.parameters)
    arguments.push_back(cx.module.variable(parameter, span));
  function.general.push_back(
      {std::nullopt,
       breaks.value_or(ir::boolean(false, span)),
       {ir::Call{general, ir::Effect::Writes}, function.result, span, arguments}});
  cx.module[general].internal = true;
  cx.module[general].name += "_in_general";
  cx.module[general].comments = {
      " " + function.name +
      ", for the rare call whose arrays overlap, or whose shapes are unusual."};
}

}  // namespace

Frame& function_for(Context& cx, const Closure& closure, const std::string& key, const Type& policy,
                    Span use, const std::function<Value()>& body) {
  const syntax::Function& definition = *closure.definition;
  // The decorator is its dialect's to read.
  const syntax::Function heading{definition.name, definition.span};
  bool needs_general = false;
  const auto version = [&](bool speculates) -> Frame& {
    Frame& frame =
        specialise(cx, {&heading, closure.scope}, key + (speculates ? "" : " in general"),
                   ir::FunctionKind::Launcher, use, [&] {
                     const bool assumes_apart = build(cx, definition, policy, speculates, body);
                     needs_general = assumes_apart || !cx.frame->function.premises.empty();
                   });
    mark_shared_memory(cx.module[frame.id].body, cx.module);
    return frame;
  };
  Frame& usual = version(true);
  if (needs_general && cx.round.live_call == nullptr && !usual.incomplete)
    add_general_version(cx, usual.id, version(false).id);
  return usual;
}

Expr add_parameter(Context& cx, const std::string& name, const Type& type, Span span) {
  const SymbolId symbol =
      cx.frame->function.parameters.emplace_back(cx.module.add({name, type, span}));
  cx.frame->arrays->invariants.insert(symbol);
  return cx.module.variable(symbol, span);
}

}  // namespace pk2cpp::frontend::whole
