#include "ir/transforms/range_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/rewriter.hpp"
#include "ir/transforms/launch_conditions.hpp"

namespace pk2cpp::ir {
namespace {

/// `a - b`, if that is a constant.
std::optional<Integer> gap_between(const Affine<Expr>& a, const Affine<Expr>& b) {
  const Affine<Expr> gap = a - b;
  return gap.terms.empty() ? std::optional(gap.constant) : std::nullopt;
}

struct RangeCheck {
  const Subscript* subscript;
  std::optional<Affine<Expr>> least;  // With both, every index between them is reached.
  std::optional<Affine<Expr>> greatest;
  bool from_zero = false;

  bool covers(const RangeCheck& other) const {
    return same(*subscript->extent, *other.subscript->extent) && from_zero == other.from_zero &&
           (!other.least || (least && gap_between(*other.least, *least) >= 0)) &&
           (!other.greatest || (greatest && gap_between(*greatest, *other.greatest) >= 0));
  }
};

class CheckWriter {
 public:
  CheckWriter(Module& module, const Sources& sources) : module_(module), sources_(sources) {}

  void add(const Subscript& subscript) {
    const auto& [least, greatest] = std::tie(subscript.least, subscript.greatest);
    const auto is_same_room = [](const Affine<Expr>& a, const Affine<Expr>& b) {
      return gap_between(a, b) == 0;
    };
    // In a triangle, an inner loop may be empty at one extreme alone.
    if (least && greatest && subscript.has_no_gap &&
        std::ranges::equal(least->rooms, greatest->rooms, is_same_room))
      return add({&subscript, least->value, greatest->value}, least->rooms);
    if (least) add({&subscript, least->value, std::nullopt}, least->rooms);
    if (greatest) add({&subscript, std::nullopt, greatest->value}, greatest->rooms);
  }

  void add(const RangeCheck& check, const std::vector<Affine<Expr>>& rooms) {
    std::vector<Expr> tests;
    for (const Affine<Expr>& room : rooms) {
      const Expr test = is_positive(room, check.subscript->span);
      if (std::ranges::none_of(tests, [&](const Expr& other) { return same(other, test); }))
        tests.push_back(test);
    }
    auto group = std::ranges::find_if(
        groups_, [&](const Group& other) { return std::ranges::equal(other.tests, tests, same); });
    if (group == groups_.end()) group = groups_.insert(group, {tests});
    for (RangeCheck& earlier : group->checks) {
      if (earlier.covers(check) || widen(earlier, check)) return;
    }
    group->checks.push_back(check);
  }

  /// Takes out the commonest checks, which have a short form: of a view whose leading subscripts
  /// are the launch's own indices.
  std::vector<Expr> take_covers(const Parallel& launch) {
    std::vector<RangeCheck> axes;
    std::vector<Expr> tests;
    for (std::size_t axis = 0; axis < launch.indices.size(); ++axis) {
      const auto [start, stop] = bounds_of_policy(launch.domain[0], axis);
      axes.push_back({nullptr, affine_of(start), affine_of(stop) - Affine<Expr>{1}});
      tests.push_back(is_positive(affine_of(stop) - affine_of(start), {}));
    }
    const auto group = std::ranges::find_if(
        groups_, [&](const Group& each) { return std::ranges::equal(each.tests, tests, same); });
    if (group == groups_.end()) return {};

    std::vector<Expr> covers;
    for (const RangeCheck& candidate : std::vector(group->checks)) {
      const Subscript& first = *candidate.subscript;
      if (!first.extent || !first.extent->is(Builtin::Extent)) continue;
      const Expr& view = (*first.extent)[0];
      const auto is_of_view = [&](const RangeCheck& check, std::size_t axis) {
        const Expr& extent = *check.subscript->extent;
        return !check.from_zero && extent.is(Builtin::Extent) && same(extent[0], view) &&
               integer_value(extent[1]) == axis && check.subscript->id.operand == axis + 1 &&
               check.greatest && gap_between(*check.greatest, *axes[axis].greatest) == 0;
      };
      const auto is_from_zero = [](const RangeCheck& check, std::size_t /*axis*/) {
        return check.from_zero;
      };
      if (!is_of_view(candidate, 0) || !take_for_all(axes, is_of_view, group->checks)) continue;
      const bool from_zero = take_for_all(axes, is_from_zero, group->checks);
      covers.push_back(intrinsic(
          from_zero ? Builtin::RequireCoversFromZero : Builtin::RequireCovers, {}, first.span,
          {view, launch.domain[0], text(first.container, first.span),
           module_.place(first.span, sources_)}));
    }
    if (group->checks.empty()) groups_.erase(group);
    return covers;
  }

  Block statements() {
    Block block;
    for (const Group& group : groups_) {
      Block calls;
      for (const RangeCheck& check : group.checks) calls.push_back(call_for(check));
      if (const std::optional<Expr> runs = all_of(group.tests))
        calls = {only_if(*runs, calls, calls[0].span)};
      append(block, std::move(calls));
    }
    return block;
  }

 private:
  struct Group {
    std::vector<Expr> tests;  // Whether its loops have any iteration.
    std::vector<RangeCheck> checks = {};
  };

  /// Removes a check that starts where each axis does and that `fits` it, or else none.
  static bool take_for_all(const std::vector<RangeCheck>& axes,
                           const std::function<bool(const RangeCheck&, std::size_t)>& fits,
                           std::vector<RangeCheck>& checks) {
    std::vector<RangeCheck> rest = checks;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const auto found = std::ranges::find_if(rest, [&](const RangeCheck& check) {
        return check.least && gap_between(*check.least, *axes[axis].least) == 0 &&
               fits(check, axis);
      });
      if (found == rest.end()) return false;
      rest.erase(found);
    }
    checks = std::move(rest);
    return true;
  }

  /// The neighbours that one line reads share a check.
  bool widen(RangeCheck& earlier, const RangeCheck& check) const {
    if (!earlier.least || !earlier.greatest || !check.least || !check.greatest ||
        !same(*earlier.subscript->extent, *check.subscript->extent) ||
        sources_.place(earlier.subscript->span) != sources_.place(check.subscript->span))
      return false;
    const std::optional<Integer> below = gap_between(*earlier.least, *check.least);
    const std::optional<Integer> above = gap_between(*check.greatest, *earlier.greatest);
    if (!below || !above) return false;
    if (below > 0) earlier.least = check.least;
    if (above > 0) earlier.greatest = check.greatest;
    return true;
  }

  Stmt call_for(const RangeCheck& check) {
    const Subscript& subscript = *check.subscript;
    const Span span = subscript.span;
    std::vector<Expr> operands;
    for (const auto& extreme : {check.least, check.greatest}) {
      if (extreme) operands.push_back(to_expr(*extreme, span));
    }
    if (operands.size() == 2 && same(operands[0], operands[1])) operands.pop_back();
    Builtin builtin = operands.size() == 2 ? Builtin::RequireIndices : Builtin::RequireIndex;
    if (check.from_zero) builtin = Builtin::RequireStart;
    if (!check.from_zero) {
      operands.insert(operands.end(), {*subscript.extent, text(subscript.container, span),
                                       integer(subscript.id.operand - 1, span)});
    }
    operands.push_back(module_.place(span, sources_));
    return {Evaluate{intrinsic(builtin, {}, span, std::move(operands))}, span};
  }

  Module& module_;
  const Sources& sources_;
  std::vector<Group> groups_;
};

/// Gives each bound of the policy a variable, named after its index.
void name_bounds(Block& checks, const Parallel& parallel, Module& module) {
  Block declarations;
  for (std::size_t axis = 0; axis < parallel.indices.size(); ++axis) {
    const auto [start, stop] = bounds_of_policy(parallel.domain[0], axis);
    for (const auto& [bound, suffix] : {std::pair(start, "_start"), {stop, "_stop"}}) {
      const auto is_bound = [&sought = bound](const Expr& part) { return same(part, sought); };
      if (integer_value(bound) || !contains(checks, is_bound)) continue;
      const Expr variable = Builder(module, &declarations)
                                .temporary(module[parallel.indices[axis]].name + suffix, bound);
      rewrite_expressions(checks, [&](const Expr& part) {
        return is_bound(part) ? std::optional(variable) : std::nullopt;
      });
    }
  }
  checks.insert(checks.begin(), declarations.begin(), declarations.end());
}

std::vector<Expr> check_short_extents(const Function& launcher, const Module& module) {
  std::vector<Expr> checks;
  for (const SymbolId id : launcher.parameters) {
    const Symbol& view = module[id];
    const ShortExtents extents = view.type.extents();
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis] == 0 || view.column || view.has_static_extents) continue;
      const Span span = view.span;
      const Expr actual = intrinsic(Builtin::Extent, int_type(), span,
                                    {module.variable(id, span), integer(axis, span)});
      checks.push_back(intrinsic(Builtin::RequireExtent, {}, span,
                                 {actual, integer(extents[axis], span),
                                  text(fmt::format("axis {} of '{}'", axis, view.name), span),
                                  text(launcher.name + " needs", span)}));
    }
  }
  return checks;
}

}  // namespace

void add_range_checks(FunctionId launcher, const std::vector<Subscript>& subscripts,
                      const std::vector<const Subscript*>& from_zero, Module& module,
                      const Sources& sources) {
  CheckWriter writer(module, sources);
  for (const Subscript* each : from_zero)
    writer.add({each, each->least->value, std::nullopt, true}, each->least->rooms);
  for (const Subscript& subscript : subscripts) writer.add(subscript);

  Function& function = module[launcher];
  if (function.dataflow) {  // A wrong shape is the better message, so that is checked first.
    const Block checks = writer.statements();
    const auto works = std::ranges::find_if(function.body, [](const Stmt& stmt) {
      return contains({&stmt, 1}, [](const Expr& part) { return part.as<Element>() != nullptr; });
    });
    const auto last =
        std::find_if(std::make_reverse_iterator(works), function.body.rend(), [](const Stmt& stmt) {
          return contains({&stmt, 1}, [](const Expr& part) {
            return part.is(Builtin::RequireExtent) || part.is(Builtin::Raise);
          });
        });
    function.body.insert(last.base(), checks.begin(), checks.end());
    return;
  }
  const auto is_launch = [](const Stmt& stmt) { return stmt.as<Parallel>() != nullptr; };
  const Parallel& launch = *std::ranges::find_if(function.body, is_launch)->as<Parallel>();
  function.checks = check_short_extents(function, module);
  for (Expr& covers : writer.take_covers(launch)) function.checks.push_back(std::move(covers));
  Block checks = writer.statements();
  if (checks.empty()) return;
  name_bounds(checks, launch, module);
  Function check{"check_" + function.name, FunctionKind::Launcher, function.span};
  check.comments = {fmt::format(" Throws if {} is sure to reach outside a view.", function.name)};
  check.body = std::move(checks);
  const Expr call = add_internal(std::move(check), function.parameters, module);
  module[launcher].checks.push_back(call);
}

}  // namespace pk2cpp::ir
