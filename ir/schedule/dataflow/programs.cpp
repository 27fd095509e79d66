#include "ir/schedule/dataflow/programs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/schedule/comments.hpp"
#include "ir/schedule/dataflow/expansion.hpp"
#include "ir/schedule/dataflow/failures.hpp"
#include "ir/schedule/dataflow/fusion.hpp"
#include "ir/schedule/dataflow/gpu.hpp"
#include "ir/schedule/dataflow/host.hpp"
#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/dataflow/nests.hpp"
#include "ir/schedule/dataflow/placement.hpp"
#include "ir/schedule/dataflow/simplify.hpp"
#include "ir/schedule/dataflow/temporaries.hpp"
#include "ir/schedule/dataflow/variables.hpp"
#include "ir/transforms/inlining.hpp"
#include "ir/transforms/normal_form.hpp"

namespace pk2cpp::ir {
namespace schedule {
namespace {

class Scheduler {
 public:
  Scheduler(Module& module, FunctionId id, const KnownCall* known, const Sources& sources,
            Diagnostics& diagnostics, Remarks& remarks)
      : function_(module[id]),
        draft_{module, sources, remarks, function_.name,
               module.variable(function_.parameters[0], function_.span)},
        diagnostics_(diagnostics),
        known_(known),
        assumed_(module, Aliasing::Excluded) {
    draft_.float_mode = function_.float_mode;
    draft_.knows_layouts = known != nullptr;
    if (known != nullptr) draft_.layouts = known->layouts;
  }

  Function run(bool optimize) {
    split_prologue();
    if (body_.empty()) return function_;
    If choice;
    if (known_ != nullptr && !known_->disjoint) {
      append(function_.body, in_order());
      return function_;
    }
    if (known_ == nullptr) divert(unary(UnaryOp::Not, disjoint()), choice);

    // Only a plain launch opens the console.
    if (optimize && may_fail_in_loop()) {
      draft_.remark(function_.span, "did not optimise this function: one of its loops may fail");
      optimize = false;
    }
    if (optimize) open_up_maps();
    privatise_variables(body_, draft_);
    order_dependent_maps(body_, assumed_);
    if (optimize) {
      Block body = body_;
      simplify(body, draft_);
      defer_failures(body, assumed_, draft_);
      forward_arrays(body, assumed_, draft_);
      simplify(body, draft_);
      privatise_scalars(body, draft_);
      split_at_pivots(body, dependent_, assumed_, draft_);
      distribute(body, assumed_, draft_);
      order_by_layout(body, assumed_, draft_);
      const auto version_for = [&](Target target) {
        return target == Target::Host
                   ? version("on_host", " The schedule for a CPU.", schedule(body, target))
                   : version("on_gpu", " The schedule for a GPU.", schedule(body, target));
      };
      if (known_ == nullptr) {
        choice.branches.push_back(
            {intrinsic(Builtin::RunsOnHost, bool_type(), function_.span, {draft_.space}),
             version_for(Target::Host)});
      }
      choice.otherwise =
          version_for(known_ != nullptr && known_->is_on_host() ? Target::Host : Target::Gpu);
    } else {
      choice.otherwise = version("by_maps", " Each outermost map is a launch.",
                                 schedule_plainly(body_, assumed_, draft_));
    }
    append(function_.body, choice.branches.empty() ? std::move(choice.otherwise)
                                                   : Block{{std::move(choice), function_.span}});
    return function_;
  }

 private:
  Block in_order() {
    return version("in_order", " For arguments that overlap or are empty.",
                   schedule_in_order(body_, assumed_, draft_));
  }

  /// Sends the calls in which `condition` holds to a version that takes nothing for granted.
  void divert(const Expr& condition, If& choice) {
    if (function_.general.empty()) return choice.branches.push_back({condition, in_order()});
    Expr& test = *function_.general[0].values;
    test = integer_value(test) == 0 ? condition : binary(BinaryOp::Or, test, condition);
  }

  /// A loop with effects that the analysis cannot follow stays as it is in any case.
  bool may_fail_in_loop() const {
    return has_statement(body_, [&](const Stmt& stmt) {
      return stmt.as<For>() != nullptr && needs_console(stmt.as<For>()->body, draft_.module) &&
             !draft_.effects(stmt).opaque;
    });
  }

  /// Writes out the helpers and rows that hide a map's accesses.
  void open_up_maps() {
    rewrite_statements(body_, [&](Stmt& stmt) {
      auto* loop = stmt.as<For>();
      if (loop != nullptr && loop->independent && draft_.effects(stmt).opaque &&
          draft_.cost(loop->body).nodes <= largest_inlined)
        normalise(loop->body, draft_.float_mode, nullptr, draft_.module);
    });
  }

  /// Leaves the function the statements that solve its symbols and check its shapes.
  void split_prologue() {
    Block& all = function_.body;
    const SymbolSet assigned = effects_of(all, draft_.module).assigned;
    auto end = std::ranges::find_if(all, [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      return depth_of({&stmt, 1}) > 0 ||
             (declare != nullptr && draft_.module[declare->symbol].type.is(TypeKind::View)) ||
             contains({&stmt, 1}, [](const Expr& part) {
               return part.as<Element>() != nullptr || allocates(part) || part.type().is_policy();
             });
    });
    // What a tasklet declares goes with its stores.
    const auto is_tasklets = [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      return stmt.as<Comment>() != nullptr || stmt.as<Assign>() != nullptr ||
             (declare != nullptr && (assigned.contains(declare->symbol) ||
                                     !draft_.module[declare->symbol].type.is(Scalar::Int64)));
    };
    while (end != all.begin() && is_tasklets(end[-1])) --end;
    body_.assign(end, all.end());
    all.erase(end, all.end());

    inputs_ = function_.parameters;
    for (const Stmt& stmt : all) {
      if (const auto* declare = stmt.as<Declare>()) inputs_.push_back(declare->symbol);
    }
    for (const SymbolId id : inputs_) {
      if (!assigned.contains(id)) assumed_ = assumed_.with_constant(id);
    }
    std::vector<std::pair<Expr, Expr>> measures;
    for (const Stmt& stmt : all) {
      const auto* declare = stmt.as<Declare>();
      if (declare == nullptr || !declare->value || !declare->value->is(Builtin::Extent)) continue;
      // disjoint() sends empty arrays elsewhere.
      const auto* view = (*declare->value)[0].as<Variable>();
      measures.emplace_back(*declare->value, draft_.variable(declare->symbol));
      if (view == nullptr || !mentions(body_, view->symbol)) continue;
      if (known_ != nullptr) {
        if (known_->site.value_of(*declare->value) == 0) continue;
        known_->assume_not_negative(plus(*declare->value, -1));
      }
      assumed_ = assumed_.given(
          {binary(BinaryOp::Greater, draft_.variable(declare->symbol), integer(0, stmt.span))});
    }
    assume_premises(measures);
    std::erase_if(inputs_, [&](SymbolId id) {
      return id != function_.parameters[0] && !mentions(body_, id);
    });
  }

  /// `measures` are the extents that have variables, with those.
  void assume_premises(const std::vector<std::pair<Expr, Expr>>& measures) {
    for (const Expr& given : function_.premises) {
      const Expr premise = rewritten(given, [&](const Expr& part) -> std::optional<Expr> {
        const auto found =
            std::ranges::find_if(measures, [&](const auto& one) { return same(one.first, part); });
        return found != measures.end() ? std::optional(found->second) : std::nullopt;
      });
      const auto is_unused = [&](const Expr& part) {
        return part.as<Variable>() != nullptr && !mentions(body_, part.as<Variable>()->symbol);
      };
      if (!contains(premise, is_unused))
        assumed_ =
            assumed_.given({binary(BinaryOp::GreaterEqual, premise, integer(0, premise.span()))});
    }
  }

  Expr disjoint() const {
    const Effects effects = effects_of(body_, draft_.module);
    std::vector<Expr> written;
    std::vector<Expr> read;
    for (const SymbolId id : inputs_) {
      const Symbol& symbol = draft_.module[id];
      if (!symbol.type.is(TypeKind::View)) continue;
      const bool writes = effects.writes(id) || (effects.opaque && symbol.written);
      (writes ? written : read).push_back(draft_.variable(id));
    }
    return are_disjoint(std::move(written), std::move(read), function_.span);
  }

  /// Clears `independent` wherever the user's word for it cannot be taken.
  void order_dependent_maps(Block& block, const Assumptions& assumed) {
    for (Stmt& stmt : block) {
      auto* loop = stmt.as<For>();
      const Carried carried =
          loop != nullptr && loop->independent ? assumed.carried(stmt) : Carried{};
      if (carried.is_sequential()) {
        loop->independent = false;
        dependent_.insert(loop->index);
        explain_order(stmt, carried);
      }
      for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
        order_dependent_maps(nested, inside);
      });
    }
  }

  void explain_order(const Stmt& stmt, const Carried& carried) {
    const std::string index = draft_.quoted(stmt.as<For>()->index);
    const auto proved = std::ranges::find_if(carried.ordered, [](const Conflict& conflict) {
      return conflict.affine && conflict.first.kind != Access::Kind::Indivisible &&
             conflict.second.kind != Access::Kind::Indivisible;
    });
    if (proved == carried.ordered.end() || draft_.module[stmt.as<For>()->index].temporary) {
      draft_.remark(stmt.span,
                    carried.opaque
                        ? fmt::format("ran {} in order: its body has side effects", index)
                        : fmt::format("ran {} in order: its accesses to {} may not commute", index,
                                      draft_.quoted(carried.ordered[0].first.container)));
      return;
    }
    const auto verb = [](const Access& access) {
      return access.kind == Access::Kind::Read ? "reads" : "writes";
    };
    diagnostics_
        .warning(Diag::DependentMap, stmt.span,
                 fmt::format("the iterations over {} depend on each other through {}, so they run "
                             "in order",
                             index, draft_.quoted(proved->first.container)))
        .note(proved->first.span,
              fmt::format("one iteration {} an element here", verb(proved->first)))
        .note(proved->second.span, fmt::format("a later one {} it here", verb(proved->second)));
  }

  Block schedule(Block body, Target target) const {
    Draft draft = draft_;
    draft.heading = target == Target::Host ? "on a CPU, " : "on a GPU, ";
    expand_arrays(body, target, assumed_, draft);
    fuse(body, target, assumed_, draft);
    body = target == Target::Host ? schedule_for_host(std::move(body), assumed_, draft)
                                  : schedule_for_gpu(std::move(body), assumed_, draft);
    restore_comments(body, body_, draft.sources);
    return body;
  }

  /// Adds a function to the module, and gives its call.
  Block version(const std::string& suffix, const std::string& comment, Block body) {
    Function function{function_.name + "_" + suffix, FunctionKind::Launcher, function_.span};
    release_arrays(body, draft_);
    function.body = std::move(body);
    function.result = function_.result;
    function.comments = {comment};
    function.dataflow = true;
    function.float_mode = function_.float_mode;
    const Expr call = add_internal(std::move(function), inputs_, draft_.module);
    if (function_.result.is(TypeKind::None)) return {{Evaluate{call}, function_.span}};
    return {{Return{call}, function_.span}};
  }

  Function function_;  // A copy, since the module's functions move as it grows.
  Draft draft_;
  Diagnostics& diagnostics_;
  const KnownCall* known_;
  Assumptions assumed_;
  Block body_;
  std::vector<SymbolId> inputs_;  // The parameters of each schedule.
  SymbolSet dependent_;           // The indices of the maps that turned out to be sequential.
};

}  // namespace
}  // namespace schedule

void schedule_programs(Module& module, bool optimize, const KnownCall* known,
                       const Sources& sources, Diagnostics& diagnostics, Remarks& remarks) {
  const std::size_t count = module.functions.size();
  for (std::size_t i = 0; i < count; ++i) {
    const auto id = static_cast<FunctionId>(i);
    if (!module[id].dataflow) continue;
    // A general version is seldom run, and has the same things to report as its launcher.
    const bool is_general = module[id].internal;
    Diagnostics unheard;
    Remarks unseen;
    Function scheduled =
        schedule::Scheduler(module, id, known, sources, is_general ? unheard : diagnostics,
                            is_general ? unseen : remarks)
            .run(optimize && !is_general);
    module[id] = std::move(scheduled);
  }
}

}  // namespace pk2cpp::ir
