#include "ir/schedule/updates.hpp"

#include <algorithm>
#include <limits>

namespace pk2cpp::ir::schedule {
namespace {

struct Folding {
  AtomicOp op;
  Reducer reducer;
  const char* noun;
};

constexpr std::array<Folding, 6> foldings = {{{AtomicOp::Add, Reducer::Sum, "sum"},
                                              {AtomicOp::Mul, Reducer::Prod, "product"},
                                              {AtomicOp::Min, Reducer::Min, "least"},
                                              {AtomicOp::Max, Reducer::Max, "greatest"},
                                              {AtomicOp::And, Reducer::BAnd, "bits"},
                                              {AtomicOp::Or, Reducer::BOr, "bits"}}};

SymbolId container_of(const Expr& update) { return *AccessPath(update[0]).direct_view(); }

/// In the type that the IR's operators take.
Expr promoted(const Expr& number) {
  const Scalar scalar = number.type().scalar();
  if (scalar == Scalar::Int64 || scalar >= Scalar::UInt32) return number;
  return cast(number, Type::number(Scalar::Int64));
}

class Deferral {
 public:
  Deferral(const Stmt& loop, Partials partials, const Assumptions& assumed, const Draft& draft)
      : effects_(draft.effects(loop)),
        partials_(partials),
        assumed_(assumed),
        draft_(draft),
        reduction_{*loop.as<For>(), {}, {}, {}, {}, {}} {}

  Reduction run(const Carried& carried) {
    const For& loop = reduction_.loop;
    defer_in(reduction_.loop.body, assumed_.proves(binary(BinaryOp::Less, loop.start, loop.stop)));
    walk(loop.body, [&](const Stmt& stmt) {
      const Expr* update = update_in(stmt);
      if (update != nullptr && carried.updated.contains(container_of(*update))) {
        reduction_.colliding.insert(container_of(*update));
      }
    });
    return std::move(reduction_);
  }

 private:
  /// Whether its target is fixed, and nothing but updates of its own kind can touch that.
  bool can_wait(const Expr& update) const {
    const std::vector<Expr> subscripts(update[0].operands().begin() + 1,
                                       update[0].operands().end());
    const auto is_fixed = [&](const Expr& subscript) { return effects_.leaves_alone(subscript); };
    if (update.type().is(Scalar::Bool) || effects_.declared.contains(container_of(update)) ||
        !std::ranges::all_of(subscripts, is_fixed)) {
      return false;
    }
    Effects alone;
    alone.accesses.push_back({Access::Kind::Update,
                              container_of(update),
                              subscripts,
                              {},
                              update.span(),
                              update.as<Atomic>()->op});
    return std::ranges::all_of(assumed_.conflicts(alone, effects_), [&](const Conflict& conflict) {
      return assumed_.may_reorder(conflict, reduction_.loop.independent);
    });
  }

  void defer_in(Block& block, bool surely_runs) {
    for (Stmt& stmt : block) {
      for (Block* nested : blocks_of(stmt)) defer_in(*nested, false);
      const Expr* update = update_in(stmt);
      if (update == nullptr) continue;
      const auto* folding = std::ranges::find(foldings, update->as<Atomic>()->op, &Folding::op);
      if (folding != foldings.end() && can_wait(*update)) {
        stmt = defer(*update, *folding, surely_runs, stmt.span);
      }
    }
  }

  Stmt defer(const Expr& update, const Folding& folding, bool surely_runs, Span span) {
    const Type type = Type::number(update.type().scalar());
    const std::string name = draft_.module[container_of(update)].name + "_";
    const SymbolId result = draft_.module.add_temporary(name + folding.noun, type, span);
    const SymbolId partial = partials_ == Partials::One
                                 ? result
                                 : draft_.module.add_temporary(name + "part", type, span);
    const Expr identity = identity_of(folding.op, type.scalar(), span);
    reduction_.accumulators.push_back({partial, folding.reducer, result});
    reduction_.targets.insert(container_of(update));
    reduction_.before.push_back({Declare{result, identity}, span});

    // If no iteration made the update, its target may not exist, or may be another worker's.
    const Expr total = draft_.variable(result);
    const Stmt store{Evaluate{update.with_operands({update[0], total})}, span};
    const Expr matters = binary(BinaryOp::NotEqual, promoted(total), promoted(identity));
    reduction_.after.push_back(surely_runs ? store : only_if(matters, {store}, span));
    return fold(folding.op, draft_.variable(partial), update[1], span);
  }

  const Effects effects_;
  Partials partials_;
  const Assumptions& assumed_;
  const Draft& draft_;
  Reduction reduction_;
};

}  // namespace

Stmt fold(AtomicOp op, const Expr& place, const Expr& value, Span span) {
  if (op == AtomicOp::Min || op == AtomicOp::Max) {
    const Builtin choose = op == AtomicOp::Min ? Builtin::Min : Builtin::Max;
    return {Assign{place, intrinsic(choose, place.type(), span, {place, value})}, span};
  }
  const BinaryOp folding = op == AtomicOp::Add   ? BinaryOp::Add
                           : op == AtomicOp::Mul ? BinaryOp::Multiply
                           : op == AtomicOp::And ? BinaryOp::BitAnd
                           : op == AtomicOp::Or  ? BinaryOp::BitOr
                                                 : BinaryOp::BitXor;
  const Expr result = binary(folding, promoted(place), promoted(value), span);
  if (same_storage(result.type(), place.type())) return {Assign{place, result}, span};
  return {Assign{place, cast(result, place.type())}, span};
}

std::optional<Reduction> as_reduction(const Stmt& loop, Partials partials,
                                      const Assumptions& assumed, const Draft& draft) {
  if (!is_regular(loop, draft)) return std::nullopt;
  const Carried carried = assumed.carried(loop);
  if (carried.is_sequential() || carried.updated.empty()) return std::nullopt;
  Reduction reduction = Deferral(loop, partials, assumed, draft).run(carried);
  if (reduction.accumulators.empty()) return std::nullopt;
  return reduction;
}

void use_registers(Block& block, const Assumptions& assumed, const Draft& draft) {
  Block result;
  for (Stmt& stmt : block) {
    if (auto reduction = as_reduction(stmt, Partials::One, assumed, draft)) {
      draft.remark(stmt.span, "gathered the updates of " + draft.quoted(reduction->targets) +
                                  " in a register");
      append(result, std::move(reduction->before));
      result.push_back({std::move(reduction->loop), stmt.span});
      append(result, std::move(reduction->after));
      continue;
    }
    for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
      use_registers(nested, inside, draft);
    });
    result.push_back(std::move(stmt));
  }
  block = std::move(result);
}

std::optional<std::vector<Accumulator>> regroup_sums(Stmt& loop, const Draft& draft) {
  if (loop.as<For>() == nullptr || integer_value(loop.as<For>()->step) != 1) return std::nullopt;
  Block& body = loop.as<For>()->body;
  const Carried carried = Assumptions(draft.module, Aliasing::Excluded).carried(loop);
  if (carried.opaque || !carried.updated.empty() || depth_of(body) > 0) return std::nullopt;
  SymbolSet sums;
  for (const Conflict& conflict : carried.ordered) sums.insert(conflict.first.container);
  const auto may_regroup = [&](SymbolId sum) {
    const Type& type = draft.module[sum].type;
    return type.is(TypeKind::Number) && only_adds_to(body, sum) &&
           (is_integer(type.scalar()) ||
            (is_float(type.scalar()) &&
             (draft.float_mode == FloatMode::Fast || loop.as<For>()->independent)));
  };
  if (sums.empty() || !std::ranges::all_of(sums, may_regroup)) return std::nullopt;
  std::vector<Accumulator> accumulators;
  for (const SymbolId sum : sums) {
    const Symbol symbol = draft.module[sum];
    const SymbolId part = draft.module.add_temporary(symbol.name + "_part", symbol.type, loop.span);
    substitute(body, sum, draft.variable(part));
    accumulators.push_back({part, Reducer::Sum, sum});
  }
  return accumulators;
}

void make_updates_plain(std::span<Stmt> statements, const SymbolSet& atomic) {
  rewrite_statements(statements, [&](Stmt& stmt) {
    const Expr* update = update_in(stmt);
    if (update == nullptr || atomic.contains(container_of(*update))) return;
    if ((*update)[0].effect() == Effect::Writes) return;  // It would be evaluated twice.
    stmt = fold(update->as<Atomic>()->op, (*update)[0], (*update)[1], stmt.span);
  });
}

}  // namespace pk2cpp::ir::schedule
