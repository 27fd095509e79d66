// Fourier-Motzkin elimination, which rounds each constraint to the integers as it goes. Dropping a
// constraint can only admit more solutions, so that is what it does with any that is too large.
#include "ir/analysis/constraints.hpp"

#include <algorithm>
#include <utility>

namespace pk2cpp::ir {
namespace {

constexpr std::size_t most_constraints = 400;

Integer magnitude(Integer value) { return value < 0 ? -value : value; }

/// Divides by the coefficients' common divisor, rounding the constant down. Says if that was exact.
bool reduce(Affine& form) {
  Integer divisor = 0;
  for (const auto& [unknown, coefficient] : form.terms) {
    for (Integer rest = magnitude(coefficient); rest != 0;) {
      divisor = std::exchange(rest, divisor % rest);
    }
  }
  if (divisor == 0) return form.constant == 0;
  for (auto& [unknown, coefficient] : form.terms) coefficient /= divisor;
  const Integer remainder = form.constant % divisor;
  form.constant = form.constant / divisor - (remainder < 0 ? 1 : 0);
  return remainder == 0;
}

Integer coefficient_of(const Affine& form, int unknown) {
  const auto term = form.terms.find(unknown);
  return term == form.terms.end() ? 0 : term->second;
}

/// Substitutes the equations into the inequalities. False if one has no solution.
bool eliminate_equations(std::vector<Affine> equations, std::vector<Affine>& inequalities) {
  while (!equations.empty()) {
    Affine equation = std::move(equations.back());
    equations.pop_back();
    if (!equation.is_modest()) continue;
    if (!reduce(equation)) return false;
    if (equation.terms.empty()) continue;
    const auto [unknown, pivot] = *std::min_element(
        equation.terms.begin(), equation.terms.end(),
        [](const auto& a, const auto& b) { return magnitude(a.second) < magnitude(b.second); });
    for (std::vector<Affine>* forms : {&equations, &inequalities}) {
      std::erase_if(*forms, [](const Affine& form) { return !form.is_modest(); });
      for (Affine& form : *forms) {
        const Integer factor = coefficient_of(form, unknown);
        if (factor != 0) form = form * magnitude(pivot) - equation * (pivot < 0 ? -factor : factor);
      }
    }
  }
  return true;
}

/// Keeps the tightest of parallel inequalities. False if one is a contradiction.
bool tighten(std::vector<Affine>& inequalities) {
  std::map<std::map<int, Integer>, Integer> tightest;
  for (Affine& form : inequalities) {
    reduce(form);
    if (form.terms.empty() && form.constant < 0) return false;
    if (form.terms.empty() || !form.is_modest() || tightest.size() == most_constraints) continue;
    Integer& constant = tightest.try_emplace(std::move(form.terms), form.constant).first->second;
    constant = std::min(constant, form.constant);
  }
  inequalities.clear();
  for (const auto& [terms, constant] : tightest) inequalities.push_back({constant, terms});
  return true;
}

/// The unknown whose elimination makes the fewest new inequalities.
int cheapest_unknown(const std::vector<Affine>& inequalities) {
  std::map<int, std::pair<int, int>> bounds;
  for (const Affine& form : inequalities) {
    for (const auto& [unknown, coefficient] : form.terms) {
      ++(coefficient > 0 ? bounds[unknown].first : bounds[unknown].second);
    }
  }
  const auto cheaper = [](const auto& a, const auto& b) {
    return a.second.first * a.second.second < b.second.first * b.second.second;
  };
  return std::min_element(bounds.begin(), bounds.end(), cheaper)->first;
}

}  // namespace

Affine Affine::operator+(const Affine& other) const {
  Affine sum = *this;
  sum.constant += other.constant;
  for (const auto& [unknown, coefficient] : other.terms) {
    if ((sum.terms[unknown] += coefficient) == 0) sum.terms.erase(unknown);
  }
  return sum;
}

Affine Affine::operator*(Integer factor) const {
  if (factor == 0) return {};
  Affine product = *this;
  product.constant *= factor;
  for (auto& [unknown, coefficient] : product.terms) coefficient *= factor;
  return product;
}

bool Affine::is_modest() const {
  constexpr Integer limit = Integer{1} << 60;
  return magnitude(constant) < limit && std::all_of(terms.begin(), terms.end(), [&](auto& term) {
           return magnitude(term.second) < limit;
         });
}

bool Constraints::may_hold() const {
  std::vector<Affine> inequalities = non_negative_;
  if (!eliminate_equations(zero_, inequalities)) return false;
  while (tighten(inequalities)) {
    if (inequalities.empty()) return true;
    const int unknown = cheapest_unknown(inequalities);
    std::vector<Affine> lower;
    std::vector<Affine> upper;
    std::vector<Affine> rest;
    for (Affine& form : inequalities) {
      const Integer coefficient = coefficient_of(form, unknown);
      (coefficient > 0 ? lower : coefficient < 0 ? upper : rest).push_back(std::move(form));
    }
    for (const Affine& low : lower) {
      for (const Affine& high : upper) {
        rest.push_back(low * -coefficient_of(high, unknown) + high * coefficient_of(low, unknown));
      }
    }
    inequalities = std::move(rest);
  }
  return false;
}

}  // namespace pk2cpp::ir
