#include "frontend/types/inference.hpp"

#include "frontend/types/constants.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend {
namespace {

bool is_empty_list(const Expr& value) {
  return value.type().is(TypeKind::List) && value.as<ir::Aggregate>() != nullptr &&
         value.operands().empty();
}

}  // namespace

bool Inference::Evidence::add(const Type& type, const Expr* value) {
  const bool literal =
      value != nullptr &&
      ((type.is_weak() && value->as<ir::Constant>() != nullptr) || is_empty_list(*value));
  std::optional<Type>& sum = literal ? literals : values;
  std::optional<Type> joined = sum ? join(*sum, type) : type;
  if (literal && type.is_weak()) {
    for (int scalar = 0; scalar <= static_cast<int>(Scalar::Complex128); ++scalar) {
      if (!holds_exactly(static_cast<Scalar>(scalar), *known(*value))) holds_literals.reset(scalar);
    }
    if (!joined && sum->is_weak() && holds_literals[static_cast<int>(Scalar::UInt64)])
      joined = Type::number(Scalar::UInt64, true);
  }
  sum = joined;
  return sum && resolve();
}

std::optional<Type> Inference::Evidence::resolve() const {
  if (!values || !literals) return values ? values : literals;
  if (values->is(TypeKind::List) && literals->is(TypeKind::List))
    return ir::ListType{values->element()};
  const bool numbers = values->is(TypeKind::Number) && literals->is(TypeKind::Number);
  const bool gives_way = numbers && holds_literals[static_cast<int>(values->scalar())] &&
                         !(keeps_python_ints && ir::is_signed(values->scalar()));
  return gives_way ? values : join(*values, *literals);
}

bool Inference::add(const Type& type, Span span, const Expr* value) {
  Evidence extended = evidence_;
  extended.keeps_python_ints = keeps_python_ints;
  if (!extended.add(type, value)) return false;
  if (!evidence_.values && !evidence_.literals) first_ = span;
  evidence_ = std::move(extended);

  Evidence with_assumption{current_, std::nullopt};
  with_assumption.keeps_python_ints = keeps_python_ints;
  const bool assumption_stands = assumed_ && with_assumption.add(type, value);
  const std::optional<Type> next =
      assumption_stands ? with_assumption.resolve() : evidence_.resolve();
  changed_ |= current_ && current_ != next;
  current_ = next;
  return true;
}

const Type* Inference::current() {
  missed_ |= !current_;
  return current_ ? &*current_ : nullptr;
}

bool Inference::settle() {
  const std::optional<Type> resolved = evidence_.resolve();
  const bool final = !resolved || (!changed_ && !missed_ && resolved == current_);
  if (resolved) current_ = resolved;
  assumed_ = current_.has_value();
  evidence_ = {};
  missed_ = changed_ = false;
  return final;
}

}  // namespace pk2cpp::frontend
