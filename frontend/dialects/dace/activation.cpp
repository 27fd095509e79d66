#include "frontend/dialects/dace/activation.hpp"

#include "frontend/lower/bindings.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/extents.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/whole/calls.hpp"
#include "frontend/syntax/limits.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::frontend::dace {
namespace {

using syntax::ExprKind;
using syntax::ParameterKind;

}  // namespace

const syntax::Expr* annotation_of(const syntax::Function& program, std::size_t position) {
  if (program.parameters[position].annotation.present())
    return &program.parameters[position].annotation;
  const syntax::Expr& decorator = program.decorators.back();
  const bool listed = decorator.is(ExprKind::Call) && position + 1 < decorator.parts.size() &&
                      !decorator.parts[position + 1].is(ExprKind::Keyword);
  return listed ? &decorator.parts[position + 1] : nullptr;
}

Activation::Activation(Dataflow& flow, const Closure& program, const std::string& key, Span use)
    : flow_(flow),
      cx_(flow.cx),
      definition_(*program.definition),
      use_(use),
      outermost_(flow.callers.empty()),
      surroundings_(open_surroundings(flow, program, symbols_, key)) {
  symbols_.missing = [this](const std::string& name, const Type& type, Span span) {
    unknowns_.push_back(cx_.module.add({name, type, span}));
    return cx_.module.variable(unknowns_.back(), span);
  };
  const Override inside(cx_.scope, &surroundings_);
  for (std::size_t i = 0; i < definition_.parameters.size(); ++i)
    declared.push_back(read_annotation(i));
}

Value Activation::run(std::vector<Argument> arguments, std::map<std::string, Expr> keywords,
                      const decltype(SymbolValues::missing)& missing) {
  bool failed = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    failed |= !cx_.attempt([&] { fit(i, arguments[i]); });
    if (const auto* number = std::get_if<Expr>(&arguments[i]))
      keywords.emplace(definition_.parameters[i].name, *number);
  }
  if (failed) throw Refusal{};
  symbols_.missing = [&](const std::string& name, const Type& type, Span span) {
    const auto given = keywords.find(name);
    if (given == keywords.end()) return missing(name, type, span);
    return as_symbol(name, type, given->second);
  };
  solve_symbols(keywords);

  const Override symbols(flow_.symbols, &symbols_);
  const Override outside(cx_.scope, &surroundings_);
  const Override loops(flow_.outer_loops, cx_.frame->loops.size());
  const Override around(flow_.loops_at_call, flow_.outer_loops);
  std::vector<const syntax::Function*> callers = flow_.callers;
  callers.push_back(&definition_);
  const Override deeper(flow_.callers, std::move(callers));
  Locals locals = survey_scope(flow_, definition_.body);
  for (const syntax::Parameter& parameter : definition_.parameters)
    locals.parameters.insert(parameter.name);
  cx_.scope = &open_inner_scope(cx_, &definition_.body, std::move(locals), definition_.span);
  Value result = none(use_);
  ir::Block body = cx_.collect([&] {
    for (std::size_t i = 0; i < arguments.size(); ++i) bind(i, arguments[i]);
    result = snapshot(cx_, whole::lower_inline(cx_, definition_));
  });
  close_scope(flow_, *cx_.scope, body);
  cx_.splice(std::move(body));
  return result;
}

std::optional<Declared> Activation::read_annotation(std::size_t position) {
  const syntax::Parameter& parameter = definition_.parameters[position];
  if (parameter.kind == ParameterKind::Variadic || parameter.kind == ParameterKind::Keywords)
    cx_.unsupported(parameter.span, "a '*' or '**' parameter");
  const syntax::Expr* annotation = annotation_of(definition_, position);
  if (annotation == nullptr) return std::nullopt;
  std::optional<Value> value;
  const ir::Block statements = cx_.collect([&] { value = lower(cx_, *annotation); });
  const std::optional<Scalar> scalar = scalar_of(cx_, *value);
  if (!scalar || !statements.empty() || value->arguments().size() > limits::rank) {
    cx_.refuse(Diag::BadAnnotation, annotation->span,
               "the type of '{}' must be like 'dace.float64' or 'dace.float64[N, M + 1]'",
               parameter.name);
  }
  Declared type{*scalar};
  for (const Value& extent : value->arguments())
    type.shape.push_back(integer_of(cx_, extent, "an extent"));
  return type;
}

void Activation::fit(std::size_t position, Argument& argument) {
  if (!declared[position]) return;
  const syntax::Parameter& parameter = definition_.parameters[position];
  const Declared& wanted = *declared[position];
  const auto rank = static_cast<int>(wanted.shape.size());
  if (auto* array = std::get_if<ArrayValue>(&argument)) {
    *array = array->with_rank(cx_, wanted.shape.size());
    if (array->rank() == 0) argument = array->element(cx_, {}, use_);
  }
  const auto* array = std::get_if<ArrayValue>(&argument);
  const Type given =
      array != nullptr ? Type::view(array->storage.type().scalar(), static_cast<int>(array->rank()))
                       : std::get<Expr>(argument).type();
  const Type type = rank > 0 ? Type::view(wanted.scalar, rank) : Type::number(wanted.scalar);
  const bool converts = given.is(TypeKind::Number) && rank == 0 &&
                        (given.scalar() < Scalar::Float32 || wanted.scalar >= Scalar::Float32);
  if (!converts && !ir::same_storage(given, type)) {
    const auto shown = [](const Type& of) {
      return !of.is(TypeKind::View)
                 ? ir::to_string(of)
                 : fmt::format("a rank-{} array of {}", of.rank(), ir::name_of(of.scalar()));
    };
    Diagnostic& error =
        cx_.report(Diag::BadCall, outermost_ ? parameter.span : use_,
                   fmt::format("'{}' of '{}' must be {}, but is given {}", parameter.name,
                               definition_.name, shown(type), shown(given)));
    if (!outermost_) error.note(parameter.span, "it is declared here");
    throw Refusal{};
  }
  if (converts) argument = converted(parameter.name, std::get<Expr>(argument), type);
  for (std::size_t axis = 0; axis < wanted.shape.size(); ++axis)
    equations_.push_back({parameter.name, axis, wanted.shape[axis], array->shape()[axis]});
}

Expr Activation::converted(const std::string& name, const Expr& number, const Type& type) {
  const Expr result = convert(cx_, number, type);
  if (number.type().scalar() == type.scalar()) return result;
  if (ir::is_integer(type.scalar()) && whole::is_invariant(cx_, number)) {
    raise_if(flow_, compare(cx_, BinaryOp::NotEqual, result, number, number.span()),
             "OverflowError", [&](FormatBuilder& text) {
               text.add_value(number);
               text.add_text(fmt::format(" does not fit in '{}', which is {}", name,
                                         ir::name_of(type.scalar())));
             });
  }
  return result;
}

Expr Activation::settled(const std::string& name, const Expr& value) {
  if (!outermost_) return value.effect() == ir::Effect::Pure ? value : cx_.temporary(name, value);
  return value.operands().empty() ? value : whole::add_invariant(cx_, name, value);
}

Expr Activation::as_symbol(const std::string& name, const Type& type, const Expr& value) {
  if (ir::is_integer(type.scalar())) integer_of(cx_, value, fmt::format("the symbol '{}'", name));
  return settled(name, convert(cx_, value, type));
}

void Activation::solve_symbols(const std::map<std::string, Expr>& keywords) {
  symbols_.values.clear();
  std::vector<SymbolId> open = unknowns_;
  std::map<SymbolId, std::string> origins;
  const auto learn = [&](SymbolId unknown, const Expr& value) {
    solutions_.emplace(unknown, value);
    symbols_.values.emplace(cx_.module[unknown].name, value);
    std::erase(open, unknown);
  };
  const auto ask = [&](SymbolId unknown) {
    const ir::Symbol symbol = cx_.module[unknown];
    learn(unknown, symbols_.missing(symbol.name, symbol.type, symbol.span));
  };
  for (const SymbolId unknown : unknowns_) {
    if (keywords.contains(cx_.module[unknown].name)) ask(unknown);
  }
  std::vector<Equation> unused = equations_;
  const auto solve_one = [&] {
    for (auto equation = unused.begin(); equation != unused.end(); ++equation) {
      std::vector<SymbolId> mentioned = open;
      std::erase_if(mentioned, [&](SymbolId id) { return !ir::mentions(equation->declared, id); });
      const Expr declared_extent = ir::substituted(equation->declared, solutions_);
      const std::optional<Expr> value =
          mentioned.size() == 1 ? solve(cx_, declared_extent, equation->actual, mentioned[0])
                                : std::nullopt;
      if (!value) continue;
      origins[mentioned[0]] = equation->array;
      learn(mentioned[0], settled(std::string(cx_.module[mentioned[0]].name), *value));
      if (!value->is(BinaryOp::FloorDivide)) unused.erase(equation);
      return true;
    }
    return false;
  };
  while (!open.empty()) {
    if (!solve_one()) ask(open[0]);
  }
  for (const Equation& equation : unused) check(equation, origins);
}

void Activation::check(const Equation& equation, const std::map<SymbolId, std::string>& origins) {
  const Span span = equation.declared.span();
  std::string because = "its type says";
  for (const SymbolId symbol : unknowns_) {
    if (!ir::mentions(equation.declared, symbol)) continue;
    const auto origin = origins.find(symbol);
    because = fmt::format("the symbol {}, {}, makes it", cx_.module[symbol].name,
                          origin != origins.end() ? "from '" + origin->second + "'" : "as given");
  }
  require_extent(flow_,
                 {equation.array, equation.axis, ir::substituted(equation.declared, solutions_),
                  equation.actual},
                 because, outermost_ ? span : use_);
}

void Activation::bind(std::size_t position, const Argument& argument) {
  const syntax::Parameter& parameter = definition_.parameters[position];
  const std::string& name = parameter.name;
  if (const auto* number = std::get_if<Expr>(&argument)) {
    if (!cx_.scope->locals->bindings.contains(name))
      return bind_expression(flow_, name, settled(name, *number), parameter.span);
    return assign_name(cx_, name, *number, parameter.span);
  }
  ArrayValue array = std::get<ArrayValue>(argument);
  array.name = name;
  // With extents in terms of the symbols, the passes can see which ranges are equal.
  for (std::size_t axis = 0; outermost_ && axis < array.axes.size(); ++axis) {
    array.axes[axis].extent =
        declared[position] ? ir::substituted(declared[position]->shape[axis], solutions_)
                           : settled(fmt::format("{}_{}", name, axis), *array.axes[axis].extent);
  }
  bind_container(flow_, array, parameter.span);
}

}  // namespace pk2cpp::frontend::dace
