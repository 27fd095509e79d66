#include "ir/analysis/launches.hpp"

#include <algorithm>
#include <cstdint>

namespace pk2cpp::ir {
namespace {

/// Follows the variables of one function that are assigned only where they are declared.
class SiteFinder {
 public:
  SiteFinder(const Module& module, const Function& function, LaunchSites& sites)
      : module_(module), reassigned_(assigned_in(function.body, module)) {
    walk(function.body, [&](const Stmt& stmt) {
      for (const Expr* root : expressions_of(stmt)) {
        walk(*root, [&](const Expr& expr) {
          const auto* call = expr.as<Call>();
          if (call != nullptr && module[call->function].kind == FunctionKind::Launcher)
            sites[call->function].push_back(describe(expr));
        });
      }
      if (const auto* declare = stmt.as<Declare>()) remember(*declare);
    });
  }

 private:
  void remember(const Declare& declare) {
    if (!declare.value || reassigned_.contains(declare.symbol)) return;
    if (declare.value->type().is_policy()) {
      policies_.insert_or_assign(declare.symbol, maker_of(*declare.value));
    } else if (const auto value = value_of(*declare.value)) {
      integers_[declare.symbol] = *value;
    }
  }

  std::optional<Integer> value_of(const Expr& expr) const {
    return evaluate(expr, [&](const Expr& part) -> std::optional<Integer> {
      const auto* variable = part.as<Variable>();
      if (variable == nullptr) return std::nullopt;
      if (const auto& constant = module_[variable->symbol].constant)
        return std::get<Integer>(*constant);
      const auto found = integers_.find(variable->symbol);
      return found != integers_.end() ? std::optional(found->second) : std::nullopt;
    });
  }

  Expr maker_of(const Expr& policy) const {
    if (policy.is(Builtin::WithTeamScratch) || policy.is(Builtin::WithThreadScratch) ||
        policy.is(Builtin::WithLeastTeamScratch))
      return maker_of(policy[0]);
    const auto* variable = policy.as<Variable>();
    return variable != nullptr && policies_.contains(variable->symbol)
               ? policies_.at(variable->symbol)
               : policy;
  }

  LaunchSite describe(const Expr& call) const {
    const std::vector<SymbolId>& parameters = module_[call.as<Call>()->function].parameters;
    const Space space = call[0].type().space();
    LaunchSite site{space == Space::Chosen ? module_.space : space};
    const auto add = [&](const Expr& input, const Expr& given) {
      if (const std::optional<Integer> value = value_of(given))
        site.inputs.emplace_back(input, *value);
    };
    for (std::size_t i = 1; i < parameters.size(); ++i)
      add(module_.variable(parameters[i], {}), call[i]);

    const Expr policy = maker_of(call[0]);
    const auto bounds = [&](std::size_t axis) {
      return bounds_of_policy(module_.variable(parameters[0], {}), axis);
    };
    if (policy.is(Builtin::MakeTeams)) {
      add(bounds(0).second, policy[0]);
      site.team_size = value_of(policy[1]);
    } else if (policy.is(Builtin::MakeRange)) {
      add(bounds(0).first, policy[0]);
      add(bounds(0).second, policy[1]);
    } else if (policy.is(Builtin::MakeMDRange)) {
      for (std::size_t axis = 0; axis < static_cast<std::size_t>(policy.type().rank()); ++axis) {
        if (policy[0].as<Aggregate>() != nullptr) add(bounds(axis).first, policy[0][axis]);
        if (policy[1].as<Aggregate>() != nullptr) add(bounds(axis).second, policy[1][axis]);
      }
    }
    return site;
  }

  const Module& module_;
  SymbolSet reassigned_;
  std::unordered_map<SymbolId, Integer> integers_;
  std::unordered_map<SymbolId, Expr> policies_;
};

std::optional<Integer> evaluate_operation(const Expr& expr, const KnownValue& known) {
  std::optional<Integer> first = evaluate(expr[0], known);
  if (!first) return std::nullopt;
  if (expr.as<Cast>() != nullptr) return expr.type().is(Scalar::Bool) ? Integer{first != 0} : first;
  if (expr.as<Select>() != nullptr) return evaluate(expr[first == 1 ? 1 : 2], known);
  if (const auto* op = expr.as<Unary>()) return compute(op->op, *first);
  if (expr.is(Builtin::Abs)) return magnitude(*first);
  if (expr.is(first == 0 ? BinaryOp::And : BinaryOp::Or)) return first;
  for (std::size_t i = 1; first && i < expr.operands().size(); ++i) {
    const std::optional<Integer> next = evaluate(expr[i], known);
    if (!next) return std::nullopt;
    if (expr.is(Builtin::WrapIndex)) return first < 0 ? *first + *next : *first;
    if (const auto* op = expr.as<Binary>()) return compute(op->op, *first, *next);
    first = expr.is(Builtin::Min) ? std::min(first, next) : std::max(first, next);
  }
  return first;
}

}  // namespace

std::pair<Expr, Expr> bounds_of_policy(const Expr& policy, std::size_t axis) {
  const Span span = policy.span();
  const auto bound = [&](Builtin which) {
    return intrinsic(which, int_type(), span, {policy, integer(axis, span)});
  };
  return {policy.type().is(TypeKind::TeamPolicy) ? integer(0, span) : bound(Builtin::PolicyStart),
          bound(Builtin::PolicyStop)};
}

std::optional<Integer> LaunchSite::value_of(const Expr& expr) const {
  return evaluate(expr, [&](const Expr& part) -> std::optional<Integer> {
    for (const auto& [input, value] : inputs) {
      if (same(input, part)) return value;
    }
    return std::nullopt;
  });
}

LaunchSites find_launch_sites(const Module& module, const KnownCall* known) {
  LaunchSites sites;
  for (std::size_t i = 0; i < module.functions.size(); ++i) {
    const Function& function = module.functions[i];
    if (known != nullptr && function.kind == FunctionKind::Launcher) {
      sites[static_cast<FunctionId>(i)] = {function.is_called ? LaunchSite{known->site.space}
                                                              : known->site};
    } else if (module.entry && function.kind == FunctionKind::Host) {
      const SiteFinder finder(module, function, sites);
    }
  }
  return sites;
}

std::optional<Integer> evaluate(const Expr& expr, const KnownValue& known) {
  const Type& type = expr.type();
  if (!type.is(TypeKind::Number) || !(type.is(Scalar::Bool) || is_signed(type.scalar())))
    return std::nullopt;
  if (const std::optional<Integer> value = integer_value(expr)) return value;
  const bool is_operation = expr.as<Binary>() != nullptr || expr.as<Unary>() != nullptr ||
                            expr.as<Select>() != nullptr || expr.as<Cast>() != nullptr ||
                            expr.is(Builtin::Min) || expr.is(Builtin::Max) ||
                            expr.is(Builtin::Abs) || expr.is(Builtin::WrapIndex);
  const std::optional<Integer> value = is_operation ? evaluate_operation(expr, known) : known(expr);
  const Integer limit = Integer{1} << std::max(bit_width(type.scalar()) - 1, 1);
  return value && *value >= -limit && *value < limit ? value : std::nullopt;
}

}  // namespace pk2cpp::ir
