#include "ir/transforms/overlapping_scans.hpp"

#include <algorithm>

#include "ir/exits.hpp"
#include "ir/rewriter.hpp"
#include "ir/transforms/flat_launch.hpp"
#include "ir/transforms/folding.hpp"
#include "ir/transforms/launch_conditions.hpp"

namespace pk2cpp::ir {
namespace {

Block::iterator find_scan(Function& function) {
  return std::ranges::find_if(function.body, [](const Stmt& stmt) {
    return stmt.as<Parallel>() != nullptr && stmt.as<Parallel>()->pattern == Pattern::Scan;
  });
}

/// Whether each iteration reads its own elements, and only then stores into them.
bool works_in_place(const Function& launcher, Module& module) {
  const std::optional<FlatLaunch> flat = flatten_launch(launcher, module);
  if (!flat) return false;
  const Effects effects = effects_of(flat->loops, module);
  bool has_stored = false;
  for (const Access& access : effects.accesses) {
    if (!module[access.container].type.is(TypeKind::View)) continue;
    const bool reads = access.kind == Access::Kind::Read;
    if ((reads && has_stored) || access.subscripts.size() != 1 ||
        !access.subscripts[0].is(flat->indices[0]))
      return false;
    has_stored = has_stored || !reads;
  }
  return !effects.opaque && depth_of(flat->loops) == 1;
}

std::optional<Expr> test_for_overlap(const Function& launcher, Module& module) {
  const Builtin test = works_in_place(launcher, module) ? Builtin::OverlapPartly : Builtin::Overlap;
  const Span span = launcher.span;
  std::vector<SymbolId> views = launcher.parameters;
  std::erase_if(views, [&](SymbolId id) { return !module[id].type.is(TypeKind::View); });
  std::optional<Expr> any;
  for (std::size_t i = 0; i < views.size(); ++i) {
    for (const SymbolId other : std::span(views).first(i)) {
      if (!module[other].written && !module[views[i]].written) continue;
      const Expr pair = intrinsic(test, bool_type(), span,
                                  {module.variable(other, span), module.variable(views[i], span)});
      any = any ? binary(BinaryOp::Or, *any, pair) : pair;
    }
  }
  return any;
}

/// A reduction of one iteration, which loops over all of the scan's.
Function in_one_pass(Function function, Module& module) {
  const auto position = find_scan(function);
  const Span span = position->span;
  Parallel& scan = *position->as<Parallel>();
  Block bounds;
  Builder out(module, &bounds);
  const auto [start, stop] = bounds_of_policy(scan.domain[0], 0);
  const Expr first = out.temporary("start", start);
  const Expr last = out.temporary("stop", stop);
  remove_returns(scan.body, std::nullopt, module);
  substitute(scan.body, *scan.is_final, boolean(true, span));
  fold_constants(scan.body, module);
  scan.body = {loop_over(scan.indices[0], first, last, std::move(scan.body), span)};
  scan.indices = {out.add_temporary("once", int_type(), span)};
  scan.is_final.reset();
  scan.pattern = Pattern::Reduce;
  scan.domain = {intrinsic(Builtin::RangeIn, scan.domain[0].type(), span,
                           {scan.domain[0], integer(0, span), integer(1, span)})};
  function.body.insert(position, bounds.begin(), bounds.end());
  return function;
}

}  // namespace

void guard_overlapping_scans(Module& module, const KnownCall* known) {
  const std::size_t count = module.functions.size();
  for (std::size_t i = 0; i < count; ++i) {
    const auto id = static_cast<FunctionId>(i);
    if (known_to(module[id], known) != nullptr && known->disjoint) continue;
    if (module[id].kind != FunctionKind::Launcher || module[id].internal ||
        find_scan(module[id]) == module[id].body.end())
      continue;
    const Function launcher = module[id];
    const std::optional<Expr> overlap = test_for_overlap(launcher, module);
    if (!overlap) continue;
    Function copy = in_one_pass(
        launcher.general.empty() ? launcher : module[launcher.general[0].call.as<Call>()->function],
        module);
    copy.name = launcher.name + "_in_order";
    copy.comments = {" " + launcher.name + ", in one pass by one worker, for views that overlap."};
    const Expr call = add_general_version(std::move(copy), id, module);
    module[id].general.insert(module[id].general.begin(), {std::nullopt, overlap, call});
  }
}

}  // namespace pk2cpp::ir
