#include "ir/transforms/shared_elements.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/flattened.hpp"
#include "ir/analysis/races.hpp"
#include "ir/rewriter.hpp"
#include "ir/transforms/atomic_updates.hpp"
#include "ir/transforms/flat_launch.hpp"

namespace pk2cpp::ir {
namespace {

constexpr std::size_t most_updates_compared = 48;

/// The launcher and the helpers that it reaches.
std::set<FunctionId> functions_of(FunctionId launcher, const Module& module) {
  std::set<FunctionId> all = {launcher};
  reaches(module[launcher].body, module, [&](const Expr& part) {
    if (const auto* call = part.as<Call>()) all.insert(call->function);
    return false;
  });
  return all;
}

/// In a file, as in C++, views of different element types are apart.
MayOverlap overlap_in(const Function& function, const KnownCall* known) {
  const bool are_apart =
      known != nullptr && known->disjoint && function.kind == FunctionKind::Launcher;
  return [parameters = function.parameters, are_apart, known](const Expr& a, const Expr& b) {
    const auto is_argument = [&](const Expr& view) {
      return std::ranges::any_of(parameters, [&](SymbolId id) { return view.is(id); });
    };
    const bool differ_in_type = a.type().is(TypeKind::View) && b.type().is(TypeKind::View) &&
                                !same_storage(a.type().element(), b.type().element());
    if (differ_in_type && (known == nullptr || known->disjoint)) return false;
    return same(a, b) || !are_apart || !is_argument(a) || !is_argument(b);
  };
}

/// A statement is known by the span of its target, which every transform keeps.
class SharingFinder {
 public:
  SharingFinder(FunctionId id, Module& module, LaunchConditions& conditions, const KnownCall* known)
      : id_(id), module_(module), conditions_(conditions), known_(known) {
    for (const FunctionId function : functions_of(id, module))
      note_updates(module[function].body, overlap_in(module[function], known));
    const auto is_written = [&](SymbolId parameter) { return module[parameter].written; };
    if (updates_.empty() && !module[id].team &&
        std::ranges::none_of(module[id].parameters, is_written))
      return;
    flat_ = flatten_launch(module[id], module);
    if (!flat_) return;
    effects_ = effects_of(flat_->loops, module);
    for (Access access : effects_.accesses) {
      const bool reads = access.kind == Access::Kind::Read;
      if (!module[access.container].type.is(TypeKind::View) ||
          (reads && own_reads_.contains(access.span)))
        continue;
      if (!reads && updates_.contains(access.span)) access.kind = Access::Kind::Update;
      views_[access.container].push_back(std::move(access));
    }
  }

  std::set<Span> find_shared_updates(Remarks& remarks, Diagnostics& diagnostics) {
    if (updates_.empty() || module_[id_].independent || runs_in_order()) return {};
    if (!flat_ || hides_an_update() || (known_ != nullptr && known_->stores_overlap)) {
      remarks.add(*updates_.begin(),
                  "made this kernel's updates atomic: the elements that they reach cannot be told");
      return updates_;
    }
    std::set<Span> shared;
    for (const auto& [view, accesses] : views_) {
      std::vector<Access> updates;
      std::ranges::copy_if(accesses, std::back_inserter(updates),
                           [](const Access& each) { return each.kind == Access::Kind::Update; });
      const auto is_plain = [&](const Access& each) { return updates_.contains(each.span); };
      if (std::ranges::none_of(updates, is_plain) || are_private(updates)) continue;
      for (const Access& update : updates) {
        if (!is_plain(update)) continue;
        shared.insert(update.span);
        remarks.add(update.span,
                    fmt::format("made this update of '{}' atomic, as iterations may share its "
                                "element; independent=True says that they do not",
                                module_[view].name));
        warn_if_read_as_ticket(update, accesses, diagnostics);
      }
    }
    return shared;
  }

  void warn(Diagnostics& diagnostics) {
    if (module_[id_].internal || runs_in_order()) return;
    LaunchSite site;
    for (const LaunchSite& each : conditions_.sites_of(id_)) {
      if (each.space != Space::Serial && (known_ == nullptr || !known_->is_empty)) site = each;
    }
    for (auto [view, accesses] : views_) {
      // Iterations may have an item each of one element, which an Access does not show.
      if (module_[view].type.element().is(TypeKind::FixedList)) continue;
      // An atomic operation that the user wrote is meant to be shared.
      std::erase_if(accesses, [&](const Access& each) {
        return each.kind == Access::Kind::Update && !updates_.contains(each.span);
      });
      for (Access& each : accesses) {
        if (each.kind == Access::Kind::Update && module_[id_].independent)
          each.kind = Access::Kind::Write;
      }
      if (!accesses.empty())
        module_[id_].races |= warn_of_races(*flat_, accesses, effects_, site, module_, diagnostics);
    }
  }

 private:
  void note_updates(const Block& block, const MayOverlap& may_overlap) {
    for (const PlainUpdate& update : find_updates(block, may_overlap, module_)) {
      updates_.insert(update.target.span());
      own_reads_.insert(update.reads.begin(), update.reads.end());
    }
    for (const Stmt& stmt : block) {
      for (const Expr* root : expressions_of(stmt)) {
        walk(*root, [&](const Expr& part) {
          if (part.as<Atomic>() != nullptr) own_reads_.insert(part[0].span());
        });
      }
      for (const Block* nested : blocks_of(stmt)) note_updates(*nested, may_overlap);
    }
  }

  bool runs_in_order() {
    const std::vector<LaunchSite>& sites = conditions_.sites_of(id_);
    const auto is_serial = [](const LaunchSite& site) { return site.space == Space::Serial; };
    return !sites.empty() && std::ranges::all_of(sites, is_serial);
  }

  /// Whether one is made through a view that is no argument and no scratch memory.
  bool hides_an_update() const {
    return has_statement(flat_->loops, [&](const Stmt& stmt) {
      if (!is_store(stmt) || !updates_.contains(stmt.as<Assign>()->target.span())) return false;
      const std::optional<SymbolId> view = AccessPath(stmt.as<Assign>()->target).direct_view();
      return !view || effects_.declared.contains(*view) || effects_.assigned.contains(*view);
    });
  }

  bool are_private(std::vector<Access> updates) {
    if (updates.size() <= most_updates_compared && !may_collide(updates)) return true;
    const std::vector<SymbolId>& parameters = module_[id_].parameters;
    const auto is_input = [&](const Expr& expr) {
      return effects_.leaves_alone(expr) && !contains(expr, [&](const Expr& part) {
               const auto* variable = part.as<Variable>();
               return part.as<Call>() != nullptr || may_stop(part) ||
                      (variable != nullptr &&
                       std::ranges::count(parameters, variable->symbol) == 0);
             });
    };
    const std::vector<Expr> needed = unflatten(updates, effects_, is_input, [&](const Expr& each) {
      return conditions_.may_assume(id_, each);
    });
    drop_repeats(updates);
    if (updates.size() > most_updates_compared || may_collide(updates)) return false;
    conditions_.assume(id_, conditions_.still_open(id_, needed), [&] { return module_[id_]; });
    return true;
  }

  /// For many updates: forgets their conditions and inner loops, and keeps one of those then alike.
  void drop_repeats(std::vector<Access>& updates) const {
    if (updates.size() <= most_updates_compared) return;
    std::vector<Access> kept;
    for (Access& update : updates) {
      std::erase_if(update.preconditions, [&](const Precondition& each) {
        return std::holds_alternative<Condition>(each);
      });
      const auto loops = [](const Access& access) {
        return std::get<Range>(access.preconditions.back()).index;
      };
      const auto is_alike = [&](const Access& other) {
        return loops(other) == loops(update) &&
               std::ranges::equal(other.subscripts, update.subscripts, same);
      };
      if (std::ranges::none_of(kept, is_alike)) kept.push_back(update);
    }
    updates = std::move(kept);
  }

  bool may_collide(const std::vector<Access>& updates) const {
    const bool has_lanes = known_ == nullptr || !known_->is_on_host();
    for (std::size_t i = 0; i < updates.size(); ++i) {
      for (const Access& other : std::span(updates).first(i + 1)) {
        for (const Concurrent& way : ways_to_overlap(*flat_, updates[i], other, false)) {
          if ((has_lanes || way.among != Concurrent::Among::Lanes) &&
              may_meet(updates[i], other, way, effects_, module_))
            return true;
        }
      }
    }
    return false;
  }

  /// `slot = count[cell]`, then `count[cell] += 1`: two iterations may get one slot.
  void warn_if_read_as_ticket(const Access& update, const std::vector<Access>& accesses,
                              Diagnostics& diagnostics) const {
    const Symbol& view = module_[update.container];
    const auto read = std::ranges::find_if(accesses, [&](const Access& each) {
      return each.kind == Access::Kind::Read &&
             std::ranges::equal(each.subscripts, update.subscripts, same);
    });
    const auto is_fixed = [&](const Expr& subscript) { return effects_.leaves_alone(subscript); };
    if (read == accesses.end() || !is_integer(view.type.scalar()) || module_[id_].internal ||
        std::ranges::all_of(update.subscripts, is_fixed))
      return;
    diagnostics
        .warning(Diag::Race, read->span,
                 fmt::format(
                     "iterations that share this element of '{}' may all read one value; "
                     "take it from pk.atomic_fetch_add, or say independent=True if none share it",
                     view.name))
        .note(update.span, "it is updated here");
  }

  FunctionId id_;
  Module& module_;
  LaunchConditions& conditions_;
  const KnownCall* known_;
  std::set<Span> updates_;
  std::set<Span> own_reads_;
  std::optional<FlatLaunch> flat_;
  Effects effects_;
  std::map<SymbolId, std::vector<Access>> views_;
};

void make_shared_atomic(Function& function, const std::set<Span>& shared, const KnownCall* known,
                        Module& module, Diagnostics& diagnostics) {
  const MayOverlap may_overlap = overlap_in(function, known);
  rewrite_blocks(function.body, [&](Block& block) {
    std::vector<PlainUpdate> updates;
    for (const PlainUpdate& update : find_updates(block, may_overlap, module)) {
      if (!shared.contains(update.target.span())) continue;
      if (!update.is_interrupted) {
        updates.push_back(update);
      } else if (!function.internal) {
        diagnostics.warning(
            Diag::Race, update.target.span(),
            "iterations that share this element may lose updates: what it reads may change "
            "before the store, so it cannot be atomic; work out the change first, then use +=");
      }
    }
    make_atomic(block, updates, function.float_mode, module);
  });
}

}  // namespace

void protect_shared_elements(Module& module, LaunchConditions& conditions, const KnownCall* known,
                             Diagnostics& diagnostics, Remarks& remarks) {
  std::map<FunctionId, std::set<Span>> shared;
  // A general version that is added on the way has its turn too.
  for (std::size_t i = 0; i < module.functions.size(); ++i) {
    const auto id = static_cast<FunctionId>(i);
    const auto is_launch = [](const Stmt& stmt) { return stmt.as<Parallel>() != nullptr; };
    if (module[id].kind != FunctionKind::Launcher ||
        std::ranges::none_of(module[id].body, is_launch))
      continue;
    SharingFinder finder(id, module, conditions, known_to(module[id], known));
    Remarks unseen;
    const std::set<Span> updates =
        finder.find_shared_updates(module[id].internal ? unseen : remarks, diagnostics);
    finder.warn(diagnostics);
    for (const FunctionId function : functions_of(id, module))
      shared[function].insert(updates.begin(), updates.end());
  }
  for (const auto& [id, spans] : shared)
    make_shared_atomic(module[id], spans, known_to(module[id], known), module, diagnostics);
}

}  // namespace pk2cpp::ir
