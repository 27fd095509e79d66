#include "driver/premises.hpp"

#include <algorithm>

#include "ir/analysis/launches.hpp"

namespace pk2cpp {
namespace {

constexpr std::int64_t largest_small_size = 32;
constexpr std::uint64_t least_large_array = 1 << 15;

Overlap overlap_in(const GivenCall& call) {
  Overlap worst = Overlap::Nothing;
  for (const GivenArgument& one : call.arguments) {
    if (!one.written) continue;
    if (one.memory.repeats) return Overlap::Written;
    for (const GivenArgument& other : call.arguments) {
      if (&one != &other && one.memory.may_meet(other.memory))
        worst = std::max(worst, other.written ? Overlap::Written : Overlap::Read);
    }
  }
  return worst;
}

std::uint64_t longest_reach(const GivenCall& call) {
  std::uint64_t longest = 0;
  for (const GivenArgument& argument : call.arguments)
    longest = std::max(longest, argument.memory.reach);
  return longest;
}

bool are_small(const std::vector<Input>& sizes, const GivenCall& call) {
  return longest_reach(call) >= least_large_array &&
         std::ranges::all_of(sizes, [&](const Input& size) {
           return size.in(call) >= -largest_small_size && size.in(call) <= largest_small_size;
         });
}

bool is_moderate(const Input& input, const GivenCall& call) {
  const std::int64_t value = input.in(call);
  return value <= ir::largest_moderate &&
         value >= (input.kind == Input::Kind::Start ? 0 : -ir::largest_moderate);
}

bool is_met(const Premises::NotNegative& condition, const GivenCall& call) {
  const auto input = [&](const ir::Expr& expr) -> std::optional<ir::Integer> {
    for (const auto& [part, given] : condition.parts) {
      if (part.is_copy_of(expr)) return given.in(call);
    }
    return std::nullopt;
  };
  return ir::evaluate(condition.value, input) >= 0 || call.policy.is_empty();
}

}  // namespace

bool GivenPolicy::is_empty() const { return !std::ranges::equal(starts, stops, std::less()); }

std::int64_t Input::in(const GivenCall& call) const {
  switch (kind) {
    case Kind::Value: return call.arguments[argument].whole;
    case Kind::Extent: return call.arguments[argument].memory.extents.at(axis);
    case Kind::Start: return call.policy.starts[axis];
    case Kind::Stop: break;
  }
  return call.policy.stops[axis];
}

Overlap Premises::ask_of_overlap(const GivenCall& call) { return *(overlap_ = overlap_in(call)); }

bool Premises::ask_if_narrow(const GivenCall& call) {
  return is_narrow_ = longest_reach(call) <= INT32_MAX;
}

bool Premises::Packs::divide_rows(const GivenCall& call) const {
  const frontend::live::Memory& memory = call.arguments[row_length.argument].memory;
  const auto bytes = static_cast<std::uint64_t>(size) * element_bytes;
  return memory.begin % bytes == 0 && memory.period % bytes == 0 && row_length.in(call) % size == 0;
}

int Premises::ask_of_packs(std::size_t argument, int rank, int element_bytes,
                           const GivenCall& call) {
  const auto last = static_cast<std::size_t>(rank - 1);
  if (call.arguments[argument].memory.unit_axis != rank - 1) return 1;
  for (int size = 16 / element_bytes; size > 1; size /= 2) {
    const Packs packs{{Input::Kind::Extent, argument, last}, element_bytes, size};
    if (packs.divide_rows(call)) return packs_.emplace_back(packs).size;
  }
  return 1;
}

bool Premises::ask_if_moderate(const Input& input, const GivenCall& call) {
  if (!is_moderate(input, call)) return false;
  if (std::ranges::count(moderate_, input) == 0) moderate_.push_back(input);
  return true;
}

bool Premises::ask_if_small(std::vector<Input> sizes, const GivenCall& call) {
  if (!are_small(sizes, call)) {
    if (std::ranges::count(unsettled_, sizes) == 0) unsettled_.push_back(std::move(sizes));
    return false;
  }
  for (const Input& size : sizes) settled_.emplace_back(size, size.in(call));
  return true;
}

void Premises::assume(NotNegative condition) {
  const ir::Affine<ir::Expr> form = ir::affine_of(condition.value);
  Sum sum{form.constant};
  for (const auto& entry : form.terms) {
    const auto is_term = [&](const auto& part) { return ir::same(part.first, entry.first); };
    const auto input = std::ranges::find_if(condition.parts, is_term);
    if (input == condition.parts.end() || ir::magnitude(entry.second) > INT32_MAX)
      return conditions_.push_back(std::move(condition));
    sum.terms.emplace_back(input->second, entry.second);
  }
  sums_.push_back(std::move(sum));
}

bool Premises::Sum::is_met(const GivenCall& call) const {
  ir::Integer total = constant;
  for (const auto& [input, factor] : terms) total += factor * input.in(call);
  return (total >= 0 && total <= INT64_MAX) || call.policy.is_empty();
}

bool Premises::hold(const GivenCall& call) const {
  return (!overlap_ || *overlap_ == overlap_in(call)) &&
         (!is_narrow_ || longest_reach(call) <= INT32_MAX) &&
         std::ranges::all_of(packs_, [&](const Packs& each) { return each.divide_rows(call); }) &&
         std::ranges::all_of(moderate_,
                             [&](const Input& each) { return is_moderate(each, call); }) &&
         std::ranges::all_of(
             settled_, [&](const auto& entry) { return entry.first.in(call) == entry.second; }) &&
         std::ranges::all_of(sums_, [&](const Sum& each) { return each.is_met(call); }) &&
         std::ranges::all_of(conditions_, [&](const auto& each) { return is_met(each, call); });
}

bool Premises::could_settle_more(const GivenCall& call) const {
  return std::ranges::any_of(
      unsettled_, [&](const std::vector<Input>& sizes) { return are_small(sizes, call); });
}

}  // namespace pk2cpp
