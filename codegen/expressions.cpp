#include "codegen/expressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codegen/literals.hpp"
#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

std::string_view pattern_of(Builtin builtin) {
  static const std::vector<std::string_view> patterns = {
#define PK2CPP_BUILTIN(enumerator, effect, cpp) cpp,
#include "ir/operations.def"
  };
  return patterns[static_cast<std::size_t>(builtin)];
}

bool is_one_of(Builtin builtin, std::initializer_list<Builtin> set) {
  return std::find(set.begin(), set.end(), builtin) != set.end();
}

/// The member function that gives the same as an int.
std::string_view team_query(Builtin builtin) {
  switch (builtin) {
    case Builtin::LeagueRank: return "league_rank";
    case Builtin::LeagueSize: return "league_size";
    case Builtin::TeamRank: return "team_rank";
    case Builtin::TeamSize: return "team_size";
    default: return "";
  }
}

bool formats_text(Builtin builtin) {
  return is_one_of(builtin, {Builtin::Printf, Builtin::Print, Builtin::PrintLine, Builtin::Format,
                             Builtin::PercentFormat, Builtin::Raise, Builtin::Fail});
}

}  // namespace

Code Expressions::loose(const Expr& expr) {
  const auto typed = [&](std::string text) {
    return Code{std::move(text), Precedence::Postfix, held_as(expr.type())};
  };
  Code code =
      std::visit(Overloaded{[&](const Constant& op) { return constant(op.value, expr.type()); },
                            [&](const Variable& op) { return variable(op.symbol); },
                            [&](const Element&) { return typed(element(expr, false)); },
                            [&](const Field& op) { return typed(field(expr, op.index, false)); },
                            [&](const Aggregate&) { return typed(aggregate(expr)); },
                            [&](const Unary& op) { return unary(expr, op.op); },
                            [&](const Binary& op) { return binary(expr, op.op); },
                            [&](const Cast&) { return cast(expr); },
                            [&](const Select&) { return select(expr); },
                            [&](const Math& op) { return math(expr, op); },
                            [&](const Call& op) { return typed(function_call(expr, op.function)); },
                            [&](const External& op) { return typed(external_call(expr, op)); },
                            [&](const Intrinsic& op) { return intrinsic(expr, op.builtin); },
                            [&](const Atomic& op) { return typed(atomic(expr, op.op)); }},
                 expr.operation());
  if (code.facts.value) code.facts.non_negative = *code.facts.value >= 0;
  if (is_unsigned(code.held) || code.held == Scalar::Bool) code.facts.non_negative = true;
  return code;
}

Code Expressions::exact(const Expr& expr) {
  Code code = loose(expr);
  if (expr.type().is(TypeKind::Number)) return convert(std::move(code), expr.type().scalar());
  if (expr.type().is(TypeKind::String) && code.is_literal) {
    return {call("std::string", {code.whole()})};
  }
  return code;
}

std::string Expressions::place(const Expr& expr) {
  if (const auto* part = expr.as<Field>()) return field(expr, part->index, true);
  return expr.as<Element>() != nullptr ? element(expr, true) : loose(expr).whole();
}

/// What an Element or a Field is taken from. A store to a part is a store to its whole.
Code Expressions::whole_of(const Expr& step, bool store) {
  return store && is_part(step) && is_place(step[0]) ? Code{place(step[0])} : exact(step[0]);
}

Code Expressions::constant(const std::optional<Literal>& value, const Type& type) {
  if (type.is(TypeKind::Number)) return number_literal(value.value_or(Integer{0}), type.scalar());
  if (type.is(TypeKind::None)) return {"void()"};
  if (!type.is(TypeKind::Text) && !type.is(TypeKind::String)) {
    return {outline_.type_name(type) + "{}"};
  }
  const std::string text = value ? std::get<std::string>(*value) : "";
  Code code{string_literal(text)};
  code.is_literal = !is_host_ || text.find('\0') == std::string::npos;
  if (!code.is_literal) code.text = call("std::string", {code.text, std::to_string(text.size())});
  return code;
}

Code Expressions::variable(SymbolId id) {
  const Symbol& symbol = module_[id];
  if (!symbol.constant) {
    return {variables_[id].name, Precedence::Postfix, held_as(symbol.type), variables_[id].facts};
  }
  Code literal = constant(symbol.constant, symbol.type);
  if (!is_named_constant(symbol)) return literal;
  Code code{outline_.name(id), Precedence::Postfix, held_as(symbol.type), literal.facts};
  code.is_literal = symbol.type.is(TypeKind::String);
  code.names_constant = !is_host_;
  return code;
}

std::string Expressions::element(const Expr& expr, bool store) {
  const Type& type = expr[0].type();
  const std::string container = whole_of(expr, store).at_least(Precedence::Postfix);
  std::vector<std::string> indices;
  for (std::size_t i = 1; i < expr.operands().size(); ++i) {
    Code index = loose(expr[i]);
    if (index.held == Scalar::Bool) index = convert(std::move(index), Scalar::Int64);
    // A Kokkos::View may take its indices by reference.
    indices.push_back((type.is(TypeKind::View) ? by_value(index) : index).whole());
  }
  if (type.is(TypeKind::View)) return call(container, indices);
  if (type.is(TypeKind::Array)) return call(store ? container + ".at" : container, indices);
  return container + "[" + indices[0] + "]";
}

std::string Expressions::field(const Expr& expr, std::size_t index, bool store) {
  constexpr std::array located = {".val", ".loc"};
  constexpr std::array extrema = {".min_val", ".min_loc", ".max_val", ".max_loc"};
  const Type& type = expr[0].type();
  const Code owner = whole_of(expr, store);
  if (type.is(TypeKind::Tuple)) return call(fmt::format("pk::get<{}>", index), {owner.whole()});
  const std::string text = owner.at_least(Precedence::Postfix);
  if (type.is(TypeKind::Located)) return text + located.at(index);
  if (type.is(TypeKind::Extrema)) return text + extrema.at(index);
  return text + (type.is(TypeKind::Object) ? "->" : ".") +
         outline_.field_name(type.record(), index);
}

std::string Expressions::aggregate(const Expr& expr) {
  std::vector<std::string> items;
  for (const Expr& item : expr.operands()) {
    Code code = loose(item);
    if (item.type().is(TypeKind::Number)) code = settle(std::move(code), item.type().scalar());
    items.push_back((expr.type().is(TypeKind::Tuple) ? by_value(code) : code).whole());
  }
  return outline_.type_name(expr.type()) + "{" + listed(items) + "}";
}

std::string Expressions::function_call(const Expr& expr, FunctionId id) {
  std::vector<std::string> arguments;
  bool qualify = false;  // Argument-dependent lookup could find a namesake in Kokkos or std.
  for (std::size_t i = 0; i < expr.operands().size(); ++i) {
    const Type& type = expr[i].type();
    if (!type.is(TypeKind::Number) || is_complex(type.scalar())) qualify = true;
    arguments.push_back(passes_by_reference(expr, i, module_) ? place(expr[i])
                                                              : loose(expr[i]).whole());
  }
  return call((qualify ? outline_.namespace_name + "::" : "") + outline_.name(id), arguments);
}

std::string Expressions::external_call(const Expr& expr, const External& callee) {
  std::vector<std::string> arguments;
  for (const Expr& operand : expr.operands()) {
    const bool reference = passes_by_reference(expr, arguments.size(), module_);
    const bool is_object = arguments.empty() && callee.form == External::Form::Method;
    std::string text =
        reference ? place(operand)
                  : by_value(exact(operand))
                        .at_least(is_object ? Precedence::Postfix : Precedence::Conditional);
    if (arguments.size() < callee.adapters.size() && !callee.adapters[arguments.size()].empty()) {
      text = call(callee.adapters[arguments.size()], {text});
    }
    arguments.push_back(std::move(text));
  }
  switch (callee.form) {
    case External::Form::Call: return call(callee.name, arguments);
    case External::Form::Method:
      return call(arguments[0] + "." + callee.name, {arguments.begin() + 1, arguments.end()});
    case External::Form::Braces: return callee.name + "{" + listed(arguments) + "}";
    case External::Form::Name: break;
  }
  return callee.name;
}

std::string Expressions::atomic(const Expr& expr, AtomicOp op) {
  std::vector<std::string> arguments = {"&" + place(expr[0])};
  for (std::size_t i = 1; i < expr.operands().size(); ++i) {
    arguments.push_back((op == AtomicOp::Apply ? lambda(expr[i], "[&]") : loose(expr[i])).whole());
  }
  return call(fmt::format("pk::atomic_{}{}", op < AtomicOp::Exchange ? "fetch_" : "", name_of(op)),
              arguments);
}

Code Expressions::builtin_operand(const Expr& operand, Builtin builtin) {
  const Type& type = operand.type();
  if (!type.is(TypeKind::Number) || operand.is(Builtin::Auto) || operand.is(Builtin::Omitted) ||
      operand.is(Builtin::Slice)) {
    return formats_text(builtin) || builtin == Builtin::Append ? loose(operand) : exact(operand);
  }
  Code code = loose(operand);
  // The support headers widen signed integers themselves, unless they hand the operand back.
  const bool keeps_type = is_one_of(
      builtin, {Builtin::NonZero, Builtin::CheckedDivisor, Builtin::Abs, Builtin::RoundDigits,
                Builtin::Minimum, Builtin::Maximum, Builtin::BitCount, Builtin::BitLength});
  const bool is_widened = is_signed(code.held) && type.is(Scalar::Int64) && !keeps_type;
  const bool prints_alike =
      formats_text(builtin) && is_integer(code.held) && is_integer(type.scalar());
  if (!is_widened && !prints_alike) code = convert(std::move(code), type.scalar());
  const bool takes_reference =
      formats_text(builtin) || is_one_of(builtin, {Builtin::MakeComplex, Builtin::Repeat});
  return takes_reference ? by_value(std::move(code)) : code;
}

std::string Expressions::placeholder(char letter, const Expr& expr) const {
  const Type& type = expr.type();
  if (letter == 'G') {
    std::vector<std::string> types;
    for (const Expr& operand : expr.operands())
      types.push_back(variables_[operand.as<Variable>()->symbol].generic);
    return listed(types);
  }
  if (letter == 'T') return outline_.type_name(type);
  if (letter == 'L') return std::string(layout_name(type.get<ArrayType>().layout));
  if (letter == 'S') return space_name(type.space());
  if (type.is(TypeKind::Object)) return outline_.name(type.record());
  return outline_.type_name(type.element());
}

Code Expressions::math(const Expr& expr, const Math& op) {
  std::vector<std::string> operands;
  for (const Expr& operand : expr.operands()) operands.push_back(exact(operand).whole());
  const bool is_fast =
      (float_mode_ == FloatMode::Fast || (op.in_vectors && float_mode_ != FloatMode::Strict)) &&
      has_vector_version(op.function) && is_float(expr.type().scalar());
  const bool may_multiply = is_fast && op.in_vectors && op.function == MathFunction::Pow;
  return {call(fmt::format("pk::{}{}", is_fast ? "fast::" : "",
                           may_multiply ? "power" : name_of(op.function)),
               operands),
          Precedence::Postfix, held_as(expr.type())};
}

Code Expressions::lambda(const Expr& expr, std::string_view capture) {
  variables_.open_block();
  std::vector<std::string> parameters;
  for (std::size_t i = 1; i < expr.operands().size(); ++i) {
    const SymbolId id = expr[i].as<Variable>()->symbol;
    const std::string& name = variables_.declare(id);
    parameters.push_back(outline_.type_name(expr[i].type()) + " " +
                         (mentions(expr[0], id) ? name : "/*" + name + "*/"));
  }
  const std::string result = exact(expr[0]).whole();
  variables_.close_block();
  return {assignment(call(capture, parameters), "{", "return " + result + "; }")};
}

Code Expressions::intrinsic(const Expr& expr, Builtin builtin) {
  if (builtin == Builtin::Lambda) return lambda(expr, "KOKKOS_LAMBDA");
  const std::string_view pattern = pattern_of(builtin);
  std::vector<std::string> operands;
  Scalar widest = Scalar::Bool;
  for (const Expr& operand : expr.operands()) {
    const Code code = builtin_operand(operand, builtin);
    widest = std::max(widest, code.held);
    const bool is_object = operands.empty() && pattern.find("$0.") != std::string_view::npos;
    operands.push_back(is_object ? code.at_least(Precedence::Postfix) : code.whole());
  }

  // The text so far, then the arguments so far of each call that is still open.
  std::vector<std::vector<std::string>> open = {{""}};
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    std::vector<std::string>& items = open.back();
    if (pattern[at] == '(') {
      open.push_back({""});
    } else if (pattern[at] == ')') {
      if (items.back().empty()) items.pop_back();
      const std::string arguments = call("", items);
      open.pop_back();
      open.back().back() += arguments;
    } else if (pattern[at] == ',' && open.size() > 1) {
      items.emplace_back();
      ++at;
    } else if (pattern[at] != '$') {
      items.back() += pattern[at];
    } else if (const char letter = pattern[++at]; letter > '9') {
      items.back() += placeholder(letter, expr);
    } else if (pattern.substr(at + 1).starts_with('*')) {
      items.pop_back();
      items.insert(items.end(), operands.begin() + (letter - '0'), operands.end());
      items.emplace_back();
      ++at;
    } else {
      items.back() += operands.at(letter - '0');
    }
  }

  Code code{std::move(open[0][0]), Precedence::Postfix, held_as(expr.type())};
  code.facts.non_negative = is_one_of(builtin, {Builtin::Extent, Builtin::Size, Builtin::Length,
                                                Builtin::RangeLength, Builtin::CheckedIndex});
  if (builtin == Builtin::Min || builtin == Builtin::Max) code.held = widest;
  if (const std::string_view query = team_query(builtin); !query.empty()) {
    code.as_int64 = std::move(code.text);
    code.text = fmt::format("{}.{}()", operands[0], query);
    code.held = Scalar::Int32;
    code.facts.non_negative = true;
  }
  return code;
}

}  // namespace pk2cpp::codegen
