#include "frontend/dialects/pykokkos/array_functions.hpp"

#include "frontend/dialects/pykokkos/launches.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/array.hpp"
#include "frontend/lower/whole/calls.hpp"
#include "frontend/lower/whole/function.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

/// A call of an array function by the host code of a whole program.
class HostCall {
 public:
  HostCall(Context& cx, const Closure& closure, Span span)
      : cx_(cx), closure_(closure), span_(span) {}

  Value lower(Arguments arguments) {
    if (closure_.self) arguments.positional.insert(arguments.positional.begin(), *closure_.self);
    closure_.self = nullptr;
    const std::vector<const syntax::Parameter*> parameters = parameters_of(cx_, closure_, false);
    Values values = match_arguments(cx_, closure_, parameters, arguments);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = prepared(values[i], parameters[i]->name);

    const Type type = ir::RangePolicyType{cx_.defaults.space};
    const Frame& callee = jit_function_for(cx_, closure_, type, span_, key_of(type) + key_, [&] {
      return whole::write_out(cx_, closure_, span_, [&] {
        for (std::size_t i = 0; i < values.size(); ++i)
          whole::bind_parameter(cx_, *parameters[i], received(values[i], *parameters[i]));
      });
    });
    if (callee.failed_result) throw Refusal{};
    for (const Capture& capture : callee.captures)
      given_.push_back(captured(cx_, capture.source, std::nullopt, span_));

    const Expr zero = ir::integer(0, span_);
    const Expr space =
        cx_.temporary("space", ir::intrinsic(Builtin::MakeRange, type, span_, {zero, zero}));
    std::vector<Expr> operands = {space};
    for (const Expr& value : given_) {
      if (value.type().is(TypeKind::Array)) arrays_.push_back(value);
      operands.push_back(
          passed(cx_, value, cx_.module[cx_.module[callee.id].parameters[operands.size()]], space));
    }
    const Expr called(ir::Call{callee.id, ir::Effect::Writes}, callee.function.result, span_,
                      std::move(operands));
    if (!called.type().is(TypeKind::None)) return on_host(cx_.temporary("result", called), space);
    cx_.emit(ir::Evaluate{called}, span_);
    return none(span_);
  }

 private:
  /// One that may name an axis, or choose a branch, is part of the function's version.
  bool is_setting(const Value& value) const {
    if (value.as<Expr>() == nullptr || cx_.known_text(value)) return true;
    const std::optional<Integer> number = cx_.known_integer(*value.as<Expr>());
    return number && *number >= -limits::rank && *number < limits::rank;
  }

  Value prepared(const Value& value, const std::string& name) {
    if (value.is(TypeKind::Tuple) || value.is("tuple")) {
      Values items = *items_of(cx_, hold(cx_, value));
      key_ += "(";
      for (Value& item : items) item = prepared(item, name);
      key_ += ")";
      return {Named{"tuple", items}, value.span};
    }
    if (value.is(TypeKind::Object))
      return prepared({path_to(cx_, *value.as<Expr>(), name), value.span}, name);
    key_ += key_of(value);
    if (is_setting(value)) {
      const std::optional<std::string> text = cx_.known_text(value);
      const std::optional<Integer> number =
          value.as<Expr>() != nullptr ? cx_.known_integer(*value.as<Expr>()) : std::nullopt;
      key_ += number ? ir::to_string(*number) : text.value_or("");
      if (number) return ir::constant(*number, value.as<Expr>()->type(), value.span);
      return text ? ir::text(*text, value.span) : value;
    }
    if (!as_kernel_argument(value.as<Expr>()->type()))
      cx_.refuse(Diag::BadCall, value.span, "an array function cannot take {}", describe(value));
    return given_.emplace_back(hold(cx_, *value.as<Expr>(), name));
  }

  Value received(const Value& value, const syntax::Parameter& parameter) {
    if (value.is("tuple")) {
      Values items;
      for (const Value& item : value.arguments()) {
        const Value own = received(item, parameter);
        items.push_back(own.is(TypeKind::View) ? whole::as_value(cx_, whole::array_of(cx_, own))
                                               : own);
      }
      return tuple_of(cx_, items, value.span);
    }
    if (is_setting(value)) return value;
    return whole::add_parameter(cx_, parameter.name, *as_kernel_argument(value.as<Expr>()->type()),
                                parameter.span);
  }

  Expr on_host(const Expr& result, const Expr& space) {
    const Type& type = result.type();
    if (type.is(TypeKind::Tuple)) {
      Values items;
      for (std::size_t i = 0; i < type.items().size(); ++i)
        items.emplace_back(on_host(ir::field(cx_.module, result, i), space));
      return *tuple_of(cx_, items, span_).as<Expr>();
    }
    if (!type.is(TypeKind::View)) return result;
    std::vector<Expr> operands = {space, result};
    operands.insert(operands.end(), arrays_.begin(), arrays_.end());
    const Type array = Type::array(type.scalar(), type.rank(), ir::Layout::Stride);
    return arrays_.emplace_back(
        cx_.temporary("array", ir::intrinsic(Builtin::Returned, array, span_, operands)));
  }

  Context& cx_;
  Closure closure_;
  Span span_;
  std::string key_;
  std::vector<Expr> given_;
  std::vector<Expr> arrays_;  // Those that a result may be a part of.
};

}  // namespace

Frame& jit_function_for(Context& cx, const Closure& closure, const Type& policy, Span use,
                        const std::string& types, const std::function<Value()>& body) {
  return whole::function_for(cx, closure, "jit" + key_of(Value(closure, use)) + types, policy, use,
                             [&] {
                               cx.frame->converts = false;
                               return body();
                             });
}

void add_jit_to_library(Context& cx, const Closure& closure) {
  const syntax::Function& definition = *closure.definition;
  jit_function_for(cx, closure, ir::RangePolicyType{}, definition.span, "", [&] {
    Arguments arguments{definition.span};
    for (const syntax::Parameter& parameter : definition.parameters) {
      const Type type = lower_annotation(cx, parameter.annotation, closure.scope);
      if (!type.is(TypeKind::Number) && !type.is(TypeKind::View)) {
        cx.refuse(Diag::BadAnnotation, parameter.span,
                  "in a library, '{}' needs a type such as float or pk.View2D[float]",
                  parameter.name);
      }
      const Expr given = whole::add_parameter(
          cx, parameter.name, type.is(TypeKind::View) ? type.with_extents({}) : type,
          parameter.span);
      if (parameter.kind == syntax::ParameterKind::KeywordOnly) {
        arguments.keywords.emplace_back(parameter.name, given);
      } else {
        arguments.positional.emplace_back(given);
      }
    }
    return whole::call_inline(cx, closure, arguments);
  });
}

void add_jit_calls(Catalogue& catalogue) {
  catalogue.add({"pk.jit"}, Where::Anywhere, [](Invocation& call) -> Value {
    const Value function = call.bind({"function"}, 1)[0];
    if (function.as<Closure>() == nullptr)
      call.cx.refuse(Diag::BadCall, function.span, "'pk.jit' needs a function of Python's");
    return {Named{"pk.jit()", {function}}, call.span()};
  });
  catalogue.add({"pk.jit()"}, Where::Anywhere, [](Invocation& call) {
    const Value& function = call.callee.arguments[0];
    return call.cx.in_kernel() || call.cx.frame->arrays != nullptr
               ? frontend::call(call.cx, function, call.arguments)
               : call_jit_from_host(call.cx, *function.as<Closure>(), call.arguments);
  });
}

Value call_jit_from_host(Context& cx, const Closure& closure, const Arguments& arguments) {
  return HostCall(cx, closure, arguments.span).lower(arguments);
}

}  // namespace pk2cpp::frontend::pykokkos
