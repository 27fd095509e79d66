#include "ir/transforms/launch_conditions.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace pk2cpp::ir {
namespace {

Expr compare_with_zero(const Affine<Expr>& sum, BinaryOp op, BinaryOp mirrored, Span span) {
  Affine<Expr> left;
  Affine<Expr> right{-sum.constant};
  for (const auto& [term, coefficient] : sum.terms)
    (coefficient > 0 ? left : right).add(term, magnitude(coefficient));
  if (!left.terms.empty()) return binary(op, to_expr(left, span), to_expr(right, span), span);
  return binary(mirrored, to_expr({0, right.terms}, span), integer(sum.constant, span), span);
}

}  // namespace

Expr is_positive(const Affine<Expr>& sum, Span span) {
  return compare_with_zero(sum, BinaryOp::Greater, BinaryOp::Less, span);
}

Expr is_negative(const Affine<Expr>& sum, Span span) {
  return compare_with_zero(sum, BinaryOp::Less, BinaryOp::Greater, span);
}

bool LaunchConditions::may_assume(FunctionId launcher, const Expr& condition) {
  if (module_[launcher].internal) return false;
  if (known_to(module_[launcher], known_) != nullptr) {
    const std::optional<Integer> value = known_->site.value_of(condition);
    return value && (value >= 0 || known_->is_empty);
  }
  return std::ranges::none_of(sites_of(launcher), [&](const LaunchSite& site) {
    return site.value_of(condition).value_or(0) < 0;
  });
}

std::vector<Affine<Expr>> LaunchConditions::still_open(FunctionId launcher,
                                                       const std::vector<Expr>& conditions) {
  std::vector<Affine<Expr>> open;
  const std::vector<LaunchSite>& sites = sites_of(launcher);
  for (const Expr& condition : conditions) {
    const auto meets = [&](const LaunchSite& site) { return site.value_of(condition) >= 0; };
    if (known_to(module_[launcher], known_) == nullptr && !sites.empty() &&
        std::ranges::all_of(sites, meets))
      continue;
    const Affine<Expr> sum = affine_of(condition);
    const auto like = std::ranges::find_if(
        open, [&](const Affine<Expr>& other) { return (other - sum).terms.empty(); });
    if (like == open.end()) {
      open.push_back(sum);
    } else {
      like->constant = std::min(like->constant, sum.constant);
    }
  }
  return open;
}

void LaunchConditions::assume(FunctionId launcher, const std::vector<Affine<Expr>>& conditions,
                              const std::function<Function()>& general) {
  const Span span = module_[launcher].span;
  for (const Affine<Expr>& condition : conditions) {
    if (known_to(module_[launcher], known_) != nullptr) {
      known_->assume_not_negative(to_expr(condition, span));
      continue;
    }
    const Expr fails = is_negative(condition, span);
    if (!module_[launcher].general.empty()) {
      Expr& test = *module_[launcher].general[0].values;
      if (!contains(test, [&](const Expr& part) { return same(part, fails); }))
        test = binary(BinaryOp::Or, test, fails);
      continue;
    }
    Function copy = general();
    copy.comments = {" " + copy.name +
                     ", for the rare launch that its own statements do not suit."};
    copy.name += "_in_general";
    const Expr call = add_general_version(std::move(copy), launcher, module_);
    module_[launcher].general.push_back({std::nullopt, fails, call});
  }
}

Expr add_general_version(Function version, FunctionId launcher, Module& module) {
  std::vector<Expr> arguments;
  for (const SymbolId id : module[launcher].parameters)
    arguments.push_back(module.variable(id, version.span));
  Expr call(Call{static_cast<FunctionId>(module.functions.size()), Effect::Writes}, version.result,
            version.span, std::move(arguments));
  version.internal = true;
  version.checks.clear();
  version.premises.clear();
  version.general.clear();
  module.functions.push_back(cloned(std::move(version), module));
  return call;
}

}  // namespace pk2cpp::ir
