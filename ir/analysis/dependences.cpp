#include "ir/analysis/dependences.hpp"

#include <algorithm>
#include <map>

#include "ir/analysis/constraints.hpp"

namespace pk2cpp::ir {

using Form = Constraints::Form;

/// Turns expressions into constraints. Whatever is not affine becomes an unknown of its own.
class Assumptions::Problem {
 public:
  /// Where an expression is evaluated: in one of two runs of some statements, or else before both.
  struct Side {
    int number = 0;
    const Effects* own = nullptr;
    const Effects* other = nullptr;
  };

  explicit Problem(const Assumptions& assumed) : assumed_(assumed) {
    for (const Precondition& precondition : assumed.preconditions_) assume(precondition, {});
  }

  void assume(const Precondition& precondition, const Side& side) {
    std::visit([&](const auto& alternative) { assume(alternative, side); }, precondition);
  }

  Form variable(SymbolId id, const Side& side) {
    const bool is_own = side.own != nullptr && side.own->declared.contains(id);
    const auto [entry, is_new] = variables_.try_emplace({id, is_own ? side.number : 0});
    if (is_new) entry->second = constraints.unknown();
    return entry->second;
  }

  Form affine(const Expr& expr, const Side& side) {
    if (const auto form = understand(expr, side); form && form->is_modest()) return *form;
    if (!is_shared(expr, side)) {
      all_understood = false;
      return constraints.unknown();
    }
    for (const auto& [known, form] : atoms_) {
      if (same(known, expr)) return form;
    }
    return atoms_.emplace_back(expr, constraints.unknown()).second;
  }

  Constraints constraints;
  bool all_understood = true;

 private:
  bool is_steady(SymbolId id, const Side& side) const {
    if (side.own == nullptr) return assumed_.constants_.contains(id);
    return !side.own->assigned.contains(id) && !side.other->assigned.contains(id);
  }

  /// Whether it has one value on both sides.
  bool is_shared(const Expr& expr, const Side& side) const {
    return expr.effect() == Effect::Pure && !contains(expr, [&](const Expr& part) {
             const auto* name = part.as<Variable>();
             return name != nullptr &&
                    (!is_steady(name->symbol, side) ||
                     (side.own != nullptr && side.own->declared.contains(name->symbol)));
           });
  }

  std::optional<Form> understand(const Expr& expr, const Side& side) {
    if (const auto value = integer_value(expr)) return Form{*value};
    if (!expr.type().is(Scalar::Int64)) return std::nullopt;
    if (const auto* name = expr.as<Variable>()) {
      const auto& constant = (*assumed_.module_)[name->symbol].constant;
      if (constant) return Form{std::get<Integer>(*constant)};
      if (!is_steady(name->symbol, side)) return std::nullopt;
      return variable(name->symbol, side);
    }
    if (const auto* unary = expr.as<Unary>(); unary != nullptr && unary->op == UnaryOp::Negate) {
      return affine(expr[0], side) * -1;
    }
    if (expr.as<Cast>() != nullptr && expr[0].type().is(Scalar::Int64))
      return affine(expr[0], side);
    if (expr.as<Binary>() == nullptr) return std::nullopt;
    const Form a = affine(expr[0], side);
    const Form b = affine(expr[1], side);
    if (expr.is(BinaryOp::Add)) return a + b;
    if (expr.is(BinaryOp::Subtract)) return a - b;
    if (expr.is(BinaryOp::Multiply) && a.terms.empty()) return b * a.constant;
    if (!b.terms.empty()) return std::nullopt;
    if (expr.is(BinaryOp::Multiply)) return a * b.constant;
    if (b.constant <= 0 || !(expr.is(BinaryOp::FloorDivide) || expr.is(BinaryOp::Modulo))) {
      return std::nullopt;
    }
    const Form quotient = constraints.unknown();
    const Form remainder = a - quotient * b.constant;
    constraints.at_most({}, remainder);
    constraints.less(remainder, b);
    return expr.is(BinaryOp::Modulo) ? remainder : quotient;
  }

  void below(const Form& index, const Expr& stop, const Side& side) {
    if (stop.is(Builtin::Min)) {
      for (const Expr& operand : stop.operands()) below(index, operand, side);
    } else {
      constraints.less(index, affine(stop, side));
    }
  }

  void assume(const Range& range, const Side& side) {
    const Form step = affine(range.step, side);
    if (!step.terms.empty()) return;
    const Form index = variable(range.index, side);
    const Form start = affine(range.start, side);
    const Form count = constraints.unknown();
    constraints.at_most({}, count);
    constraints.equal(index, start + count * step.constant);
    if (step.constant < 0) return constraints.less(affine(range.stop, side), index);
    below(index, range.stop, side);
    if (!range.start.is(Builtin::Max)) return;
    for (const Expr& least : range.start.operands())
      constraints.at_most(affine(least, side), index);
  }

  void assume(const Condition& condition, const Side& side) {
    const auto& [test, holds] = condition;
    if (test.as<Unary>() != nullptr) return assume(Condition{test[0], !holds}, side);
    if (test.is(holds ? BinaryOp::And : BinaryOp::Or)) {
      for (const Expr& part : test.operands()) assume(Condition{part, holds}, side);
      return;
    }
    if (test.as<Binary>() == nullptr || !test[0].type().is(Scalar::Int64)) return;
    const Form a = affine(test[0], side);
    const Form b = affine(test[1], side);
    if (test.is(holds ? BinaryOp::Equal : BinaryOp::NotEqual)) constraints.equal(a, b);
    if (test.is(holds ? BinaryOp::Less : BinaryOp::GreaterEqual)) constraints.less(a, b);
    if (test.is(holds ? BinaryOp::LessEqual : BinaryOp::Greater)) constraints.at_most(a, b);
    if (test.is(holds ? BinaryOp::Greater : BinaryOp::LessEqual)) constraints.less(b, a);
    if (test.is(holds ? BinaryOp::GreaterEqual : BinaryOp::Less)) constraints.at_most(b, a);
  }

  const Assumptions& assumed_;
  std::map<std::pair<SymbolId, int>, Form> variables_;
  std::vector<std::pair<Expr, Form>> atoms_;
};

namespace {

/// Finds the subscripts that an iteration takes from data of its own, as in `a[order[i]]`.
class Indirection {
 public:
  explicit Indirection(const For& loop) : varying_{loop.index} {
    for (std::size_t known = 0; known != varying_.size() + indirect_.size();) {
      known = varying_.size() + indirect_.size();
      walk(loop.body, [&](const Stmt& stmt) {
        if (const auto* declare = stmt.as<Declare>(); declare != nullptr && declare->value) {
          flow(*declare->value, declare->symbol);
        } else if (const auto* inner = stmt.as<For>()) {
          flow(inner->start, inner->index);
        } else if (const auto* assign = stmt.as<Assign>()) {
          if (const auto root = root_variable(assign->target)) flow(assign->value, *root);
        }
      });
    }
  }

  bool affects(const Access& access) const {
    return std::any_of(access.subscripts.begin(), access.subscripts.end(),
                       [&](const Expr& subscript) { return affects(subscript); });
  }

 private:
  bool affects(const Expr& expr) const {
    return mentions(expr, indirect_) || contains(expr, [&](const Expr& part) {
             return is_view_element(part) && mentions(part, varying_);
           });
  }

  void flow(const Expr& from, SymbolId to) {
    if (mentions(from, varying_)) varying_.insert(to);
    if (affects(from)) indirect_.insert(to);
  }

  SymbolSet varying_;
  SymbolSet indirect_;
};

/// As C++ compilers assume: integers and floats are apart, unless one is a byte.
bool may_share_memory(const Type& first_element, const Type& second_element) {
  if (!first_element.is(TypeKind::Number) || !second_element.is(TypeKind::Number)) return true;
  const Scalar a = first_element.scalar();
  const Scalar b = second_element.scalar();
  return bit_width(a) <= 8 || bit_width(b) <= 8 || is_integer(a) == is_integer(b);
}

/// Whether both are one element, at which the index is scaled by a variable: `a[i * n + j]`.
bool is_flattened(const Conflict& conflict, const For& loop, const Effects& effects) {
  const std::vector<Expr>& subscripts = conflict.first.subscripts;
  const auto scales_index = [&](const Expr& part) {
    if (!part.is(BinaryOp::Multiply)) return false;
    const std::size_t side = mentions(part[0], loop.index) ? 0 : 1;
    return mentions(part[side], loop.index) && effects.leaves_alone(part[1 - side]) &&
           !integer_value(part[1 - side]);
  };
  const auto folds = [](const Expr& part) {
    return !part.operands().empty() && !part.is(BinaryOp::Add) && !part.is(BinaryOp::Subtract) &&
           !part.is(BinaryOp::Multiply);
  };
  return !conflict.affine && conflict.first.container == conflict.second.container &&
         std::equal(subscripts.begin(), subscripts.end(), conflict.second.subscripts.begin(),
                    same) &&
         std::any_of(subscripts.begin(), subscripts.end(), [&](const Expr& subscript) {
           return contains(subscript, scales_index) && !contains(subscript, folds);
         });
}

}  // namespace

Assumptions Assumptions::with_constant(SymbolId variable) const {
  Assumptions assumed = *this;
  assumed.constants_.insert(variable);
  return assumed;
}

Assumptions Assumptions::given(Condition condition) const {
  Assumptions assumed = *this;
  assumed.preconditions_.emplace_back(std::move(condition));
  return assumed;
}

Assumptions Assumptions::inside(const For& loop) const {
  Assumptions assumed = with_constant(loop.index);
  assumed.preconditions_.emplace_back(Range{loop.index, loop.start, loop.stop, loop.step});
  return assumed;
}

bool Assumptions::proves(const Expr& condition) const {
  if (condition.is(BinaryOp::Equal)) {
    const auto at_most = [&](const Expr& a, const Expr& b) {
      return proves(binary(BinaryOp::LessEqual, a, b));
    };
    return at_most(condition[0], condition[1]) && at_most(condition[1], condition[0]);
  }
  const Effects none;
  Problem problem(*this);
  problem.assume(Precondition{Condition{condition, false}}, {0, &none, &none});
  return !problem.constraints.may_hold();
}

std::vector<Conflict> Assumptions::conflicts(const Effects& first, const Effects& second,
                                             const std::vector<Distance>& distances) const {
  const Problem::Side one{1, &first, &second};
  const Problem::Side two{2, &second, &first};
  Problem common(*this);
  for (const Distance& distance : distances) {
    Form sum;
    for (const Distance::Term& term : distance.terms) {
      sum = sum +
            (common.variable(term.second, two) - common.variable(term.first, one)) * term.weight;
    }
    common.constraints.at_most({distance.least}, sum);
    if (distance.exactly) common.constraints.equal({distance.least}, sum);
  }

  std::vector<Conflict> found;
  for (const Access& a : first.accesses) {
    for (const Access& b : second.accesses) {
      if (a.kind == Access::Kind::Read && b.kind == Access::Kind::Read) continue;
      if (a.container != b.container) {
        const Type& one = (*module_)[a.container].type;
        const Type& other = (*module_)[b.container].type;
        if (may_be_one(a.container, b.container, *module_) ||
            (one.is(TypeKind::View) && other.is(TypeKind::View) &&
             aliasing_ != Aliasing::Excluded &&
             (aliasing_ == Aliasing::Possible || may_share_memory(one.element(), other.element()))))
          found.push_back({a, b, false});
        continue;
      }
      Problem problem = common;
      for (const Precondition& precondition : a.preconditions) problem.assume(precondition, one);
      for (const Precondition& precondition : b.preconditions) problem.assume(precondition, two);
      problem.all_understood = true;
      for (std::size_t i = 0; i < std::min(a.subscripts.size(), b.subscripts.size()); ++i) {
        const Form subscript = problem.affine(a.subscripts[i], one);
        problem.constraints.equal(subscript, problem.affine(b.subscripts[i], two));
      }
      if (problem.constraints.may_hold()) found.push_back({a, b, problem.all_understood});
    }
  }
  return found;
}

bool Assumptions::may_reorder(const Conflict& conflict, bool in_map) const {
  return conflict.commutes() &&
         (in_map || (*module_)[conflict.first.container].type.scalar() < Scalar::Float32);
}

Carried Assumptions::carried(const Stmt& loop) const {
  const For& header = *loop.as<For>();
  const Effects effects = effects_of(loop, *module_);
  Carried carried;
  carried.opaque = effects.opaque.has_value() || effects_of(header.body, *module_).jumps;
  if (carried.opaque) return carried;

  const Indirection indirection(header);
  for (Conflict& conflict :
       conflicts(effects, effects, {Distance::later(header.index, header.index)})) {
    const bool is_believed =
        header.independent && conflict.first.kind != Access::Kind::Indivisible &&
        conflict.second.kind != Access::Kind::Indivisible &&
        (conflict.first.kind != Access::Kind::Update ||
         conflict.second.kind != Access::Kind::Update) &&
        (indirection.affects(conflict.first) || indirection.affects(conflict.second) ||
         is_flattened(conflict, header, effects) ||
         (aliasing_ == Aliasing::Excluded &&
          conflict.first.container != conflict.second.container));
    if (may_reorder(conflict, header.independent)) {
      carried.updated.insert(conflict.first.container);
    } else if (!is_believed) {
      carried.ordered.push_back(std::move(conflict));
    }
  }
  // Even if only one iteration does so, a worker can assign only to its copy of a variable.
  carried.opaque =
      carried.ordered.empty() && !std::ranges::includes(effects.declared, effects.assigned);
  return carried;
}

}  // namespace pk2cpp::ir
