#include "ir/analysis/values.hpp"

#include <algorithm>

#include "ir/builder.hpp"
#include "ir/walk.hpp"

namespace pk2cpp::ir {
namespace {

bool is_signed_number(const Type& type) {
  return type.is(TypeKind::Number) && is_signed(type.scalar());
}

std::optional<Integer> constant_of(const Ranges::Form& form) {
  return form.terms.empty() ? std::optional(form.constant) : std::nullopt;
}

/// Whether the host may evaluate it for any operands, ahead of the kernel.
bool is_total(const Expr& operation) {
  return operation.is(BinaryOp::Multiply) || operation.is(BinaryOp::FloorDivide) ||
         operation.is(BinaryOp::Modulo) || operation.is(Builtin::Min) || operation.is(Builtin::Max);
}

}  // namespace

void Common::add(const Known& value, Ranges& ranges) {
  if (paths_++ == 0) {
    first_ = value;
    sign_.emplace();
    parts_.resize(value.parts.size());
  }
  is_same_ = is_same_ && value.number && constant_of(*value.number - *first_.number) == 0;
  const auto needs = sign_ && value.number ? ranges.prove(*value.number) : std::nullopt;
  if (needs) sign_->insert(needs->begin(), needs->end());
  if (!needs) sign_.reset();
  if (value.parts.size() != parts_.size()) parts_.clear();
  for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i].add(value.parts[i], ranges);
}

Known Common::result(Ranges& ranges) const {
  if (paths_ < 2) return first_;
  Known common;
  if (is_same_) {
    common.number = first_.number;
  } else if (sign_) {
    common.number = ranges.non_negative(*sign_);
  }
  for (const Common& part : parts_) common.parts.push_back(part.result(ranges));
  return common;
}

Known Operations::input(const Expr& value) {
  const Type& type = value.type();
  if (is_signed_number(type))
    return {ranges_.input(type.is(Scalar::Int64) ? value : ir::cast(value, int_type()))};
  Known known;
  for (int axis = 0; type.is(TypeKind::View) && axis < type.rank(); ++axis) {
    const Span span = value.span();
    if (const int length = type.extents().at(axis); length != 0) {
      known.parts.push_back({Form{length}});
      continue;
    }
    known.parts.push_back(
        input(intrinsic(Builtin::Extent, int_type(), span, {value, integer(axis, span)})));
    ranges_.define({*known.parts.back().number});
  }
  return known;
}

Ranges::Form Operations::extent(const Known& view, std::size_t axis) {
  return axis < view.parts.size() && view.parts[axis].number ? *view.parts[axis].number
                                                             : ranges_.non_negative();
}

const Operations::Derivation* Operations::derivation_of(Unknown unknown) const {
  const auto found = derivations_.find(unknown);
  return found != derivations_.end() ? &found->second : nullptr;
}

Known Operations::apply(const Expr& operation, std::vector<Known> operands) {
  const Type& type = operation.type();
  if (operation.as<Aggregate>() != nullptr) return {std::nullopt, std::move(operands)};
  if (const auto* field = operation.as<Field>())
    return field->index < operands[0].parts.size() ? operands[0].parts[field->index] : Known{};
  if (operation.as<Element>() != nullptr)
    return operation[0].type().is(TypeKind::FixedList) ? item(operands[0], operands[1]) : Known{};
  if (operation.is(Builtin::Subview)) return subview(operation, operands);
  if (operation.is(Builtin::TeamScratch) || operation.is(Builtin::ThreadScratch) ||
      allocates(operation))
    return {std::nullopt, {operands.begin() + 2, operands.end()}};
  if (operation.as<Cast>() != nullptr) return cast(operation, operands[0]);
  if (operation.as<Unary>() != nullptr && type.is(Scalar::Bool))
    return {std::nullopt, {}, operands[0].if_false, operands[0].if_true};
  if (const auto* op = operation.as<Binary>(); op != nullptr && is_comparison(op->op)) {
    return operation[0].type().is(Scalar::Int64)
               ? compare(op->op, number(operands[0]), number(operands[1]))
               : Known{};
  }
  if (!type.is(Scalar::Int64)) return {};
  if (operation.is(Builtin::Extent)) {
    const std::optional<Integer> axis = constant_of(number(operands[1]));
    return {axis >= 0 ? extent(operands[0], static_cast<std::size_t>(*axis))
                      : ranges_.non_negative()};
  }
  if (operation.is(Builtin::Size)) {
    return {operation[0].type().rank() == 1 ? extent(operands[0], 0) : ranges_.non_negative()};
  }
  std::vector<Form> numbers;
  numbers.reserve(operands.size());
  for (const Known& operand : operands) numbers.push_back(number(operand));
  const std::optional<Form> result = calculate(operation, numbers);
  return {result && result->is_modest() ? result : std::nullopt};
}

Known Operations::compare(BinaryOp op, const Form& left, const Form& right) {
  const Form one{1};
  const Form excess = left - right;
  Known test;
  if (op == BinaryOp::Equal || op == BinaryOp::NotEqual) {
    test.if_true = {{excess}, {excess * -1}};
    // A number that differs from its bound lies beyond it.
    const bool rises = !excess.terms.empty() && std::ranges::max(excess.terms).second > 0;
    for (const Form& gap : {excess * (rises ? 1 : -1), excess * (rises ? -1 : 1)}) {
      if (const auto needs = ranges_.prove(gap)) test.if_false.push_back({gap - one, *needs});
    }
    std::ranges::reverse(test.if_false);  // The last is tried first.
  } else if (op == BinaryOp::Less || op == BinaryOp::GreaterEqual) {
    test.if_true = {{excess * -1 - one}};
    test.if_false = {{excess}};
  } else {
    test.if_true = {{excess * -1}};
    test.if_false = {{excess - one}};
  }
  if (op == BinaryOp::NotEqual || op >= BinaryOp::Greater) std::swap(test.if_true, test.if_false);
  return test;
}

Known Operations::item(const Known& list, const Known& position) {
  const Integer at = position.number ? constant_of(*position.number).value_or(-1) : -1;
  if (at >= 0 && at < std::ssize(list.parts)) return list.parts[static_cast<std::size_t>(at)];
  if (list.parts.empty()) return {};
  Known any;
  for (std::size_t i = 0; i < list.parts[0].parts.size(); ++i) {
    Known column;
    for (const Known& row : list.parts)
      column.parts.push_back(i < row.parts.size() ? row.parts[i] : Known{});
    any.parts.push_back(item(column, {}));
  }
  std::vector<Form> forms;
  std::vector<Integer> offsets;  // From the first, as in a table of neighbours.
  for (const Known& each : list.parts) {
    if (!each.number) return any;
    forms.push_back(*each.number);
    if (const auto offset = constant_of(forms.back() - forms[0])) offsets.push_back(*offset);
  }
  any.number = ranges_.unknown();
  if (offsets.size() == forms.size()) {
    ranges_.define({*any.number - forms[0] - Form{std::ranges::min(offsets)}});
    ranges_.define({forms[0] + Form{std::ranges::max(offsets)} - *any.number});
  } else if (const auto needs = prove_all(forms)) {
    ranges_.define({*any.number, *needs});
  }
  return any;
}

Known Operations::subview(const Expr& operation, const std::vector<Known>& operands) {
  Known part;
  for (std::size_t axis = 0; axis + 1 < operands.size(); ++axis) {
    const Expr& subscript = operation[axis + 1];
    if (!subscript.is(Builtin::Slice)) continue;
    part.parts.push_back(
        {subscript.operands().empty() ? extent(operands[0], axis) : ranges_.non_negative()});
  }
  return part;
}

Known Operations::cast(const Expr& operation, const Known& operand) {
  const Type& from = operation[0].type();
  if (!is_signed_number(operation.type()) || bit_width(operation.type().scalar()) < 32) return {};
  if (is_signed(from.scalar())) {
    // A counter is taken to fit 32 bits, but a product may be a hash that is meant to wrap.
    const auto is_added = [&](const auto& term) {
      return magnitude(term.second) == 1 && !products_.contains(term.first);
    };
    const bool narrows = bit_width(from.scalar()) > bit_width(operation.type().scalar());
    return !narrows || (operand.number && std::ranges::all_of(operand.number->terms, is_added))
               ? operand
               : Known{};
  }
  const bool fits = from.scalar() < Scalar::Float32 &&
                    bit_width(from.scalar()) < bit_width(operation.type().scalar());
  return fits ? Known{ranges_.non_negative()} : Known{};
}

std::optional<Ranges::Form> Operations::calculate(const Expr& operation,
                                                  const std::vector<Form>& operands) {
  if (const auto* op = operation.as<Unary>())
    return operands[0] * -1 - Form{op->op == UnaryOp::Invert ? 1 : 0};
  if (operation.is(BinaryOp::Add)) return operands[0] + operands[1];
  if (operation.is(BinaryOp::Subtract)) return operands[0] - operands[1];
  if (operation.as<Binary>() != nullptr) {
    constexpr Integer longest_shift = 40;
    const Integer constant = constant_of(operands[1]).value_or(-1);
    const bool shifts = constant >= 0 && constant <= longest_shift;
    if (operation.is(BinaryOp::Multiply)) {
      if (operands[0].terms.empty()) return operands[1] * operands[0].constant;
      if (operands[1].terms.empty()) return operands[0] * operands[1].constant;
    } else if (operation.is(BinaryOp::FloorDivide) && constant > 0) {
      return quotient(operands[0], constant);
    } else if (operation.is(BinaryOp::ShiftRight) && shifts) {
      return quotient(operands[0], Integer{1} << constant);
    }
  } else if (operation.as<Intrinsic>() == nullptr) {
    return std::nullopt;
  }
  Form result = derive(operation, operands);
  if (operation.is(BinaryOp::Multiply) || operation.is(BinaryOp::ShiftLeft) ||
      operation.is(BinaryOp::Power)) {
    for (const auto& term : result.terms) products_.insert(term.first);
  }
  bound(operation, result, operands);
  return result;
}

Ranges::Form Operations::quotient(const Form& dividend, Integer divisor) {
  if (dividend.terms.empty() && dividend.constant >= 0) return {dividend.constant / divisor};
  if (divisor == 1) return dividend;
  const Expr any = integer(divisor, {});
  Form result = derive(binary(BinaryOp::FloorDivide, any, any), {dividend, Form{divisor}});
  const Form remainder = dividend - result * divisor;
  ranges_.define({remainder});
  ranges_.define({Form{divisor - 1} - remainder});
  return result;
}

Ranges::Form Operations::derive(const Expr& operation, const std::vector<Form>& operands) {
  constexpr int largest_input = 32;
  std::vector<Expr> inputs;
  for (const Form& operand : operands) {
    if (const std::optional<Expr> input = ranges_.on_host(operand)) inputs.push_back(*input);
  }
  if (is_total(operation) && inputs.size() == operands.size()) {
    const Expr input = operation.with_operands(std::move(inputs));
    if (node_count(input) <= largest_input) return ranges_.input(input);
  }
  Form result = ranges_.unknown();
  if (operation.is(BinaryOp::Multiply) || operation.is(BinaryOp::FloorDivide)) {
    derivations_.emplace(result.terms[0].first,
                         Derivation{operation.as<Binary>()->op, operands[0], operands[1]});
  }
  return result;
}

std::optional<Ranges::Needs> Operations::prove_all(const std::vector<Form>& forms) {
  Ranges::Needs all;
  for (const Form& form : forms) {
    std::optional<Ranges::Needs> needs = ranges_.prove(form);
    if (!needs) return std::nullopt;
    all.merge(*needs);
  }
  return all;
}

void Operations::bound(const Expr& operation, const Form& result,
                       const std::vector<Form>& operands) {
  const auto given = [&](const std::vector<Form>& signs, const std::vector<Form>& facts) {
    const std::optional<Ranges::Needs> needs = prove_all(signs);
    for (std::size_t i = 0; needs && i < facts.size(); ++i) ranges_.define({facts[i], *needs});
  };
  if (operation.is(Builtin::Max)) {
    for (const Form& operand : operands) ranges_.define({result - operand});
  } else if (operation.is(Builtin::Min)) {
    for (const Form& operand : operands) ranges_.define({operand - result});
    given(operands, {result});
  } else if (operation.is(BinaryOp::Modulo)) {
    given({operands[1]}, {result});
    given({operands[1] - Form{1}}, {operands[1] - Form{1} - result});
  } else if (operation.is(BinaryOp::BitAnd)) {
    for (const Form& operand : operands) given({operand}, {result, operand - result});
  } else if (operation.is(BinaryOp::FloorDivide)) {
    given(operands, {result, operands[0] - result});
  } else if (operation.is(BinaryOp::ShiftRight) || operation.is(BinaryOp::ShiftLeft) ||
             operation.is(BinaryOp::Power)) {
    given({operands[0]}, {result});
  } else if (operation.as<Binary>() != nullptr) {
    given(operands, {result});
  } else if (operation.is(Builtin::Abs) || operation.is(Builtin::RangeLength) ||
             operation.is(Builtin::LowerBound) || operation.is(Builtin::UpperBound) ||
             operation.is(Builtin::Gcd) || operation.is(Builtin::IntegerRoot) ||
             operation.is(Builtin::WrapIndex)) {
    ranges_.define({result});
  }
}

}  // namespace pk2cpp::ir
