#include "ir/schedule/launches.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/uniformity.hpp"
#include "ir/printer.hpp"
#include "ir/schedule/comments.hpp"
#include "ir/schedule/cpu/workers.hpp"
#include "ir/schedule/gpu/auto_lanes.hpp"
#include "ir/schedule/gpu/threads.hpp"
#include "ir/schedule/independence.hpp"
#include "ir/schedule/layout_cases.hpp"
#include "ir/transforms/inlining.hpp"
#include "ir/transforms/normal_form.hpp"

namespace pk2cpp::ir {
namespace schedule {
namespace {

/// A longer body hides the waits that a launch of its own statements could remove.
constexpr int most_operations = 256;

std::string heading_of(Target target) {
  return target == Target::Host ? "on a CPU, " : "on a GPU, ";
}

bool prints(const Expr& expr) {
  return expr.is(Builtin::Printf) || expr.is(Builtin::Print) || expr.is(Builtin::PrintLine);
}

/// Updates by Add commute with each other, as far as any analysis knows.
void add_in_place_of_subtracting(Block& body) {
  rewrite_statements(body, [](Stmt& stmt) {
    auto* evaluate = stmt.as<Evaluate>();
    const auto* update = evaluate != nullptr ? evaluate->value.as<Atomic>() : nullptr;
    if (update == nullptr || update->op != AtomicOp::Sub) return;
    const Expr& value = evaluate->value[1];
    if (is_float(value.type().scalar()) || value.type().is(Scalar::Int64))
      evaluate->value = atomic(AtomicOp::Add, evaluate->value[0], {unary(UnaryOp::Negate, value)});
  });
}

class LaunchScheduler {
 public:
  LaunchScheduler(FunctionId id, const KnownCall* known, Module& module, const Sources& sources,
                  Remarks& remarks)
      : id_(id),
        function_(module[id]),
        position_(
            std::ranges::find_if(function_.body,
                                 [](const Stmt& stmt) { return stmt.as<Parallel>() != nullptr; }) -
            function_.body.begin()),
        launch_(*function_.body[position_].as<Parallel>()),
        span_(function_.body[position_].span),
        known_(known),
        draft_{module, sources, remarks, function_.name, launch_.domain[0]} {
    draft_.float_mode = function_.float_mode;
    failure_ = find([](const Expr& part) { return writes_to_console(part) || may_stop(part); });
  }

  Function run() {
    if (launch_.domain[0].type().is(TypeKind::TeamPolicy)) {
      schedule_teams();
    } else if (const std::optional<Expr> printing = find(prints)) {
      draft_.remark(printing->span(), "left this launch's schedule to Kokkos: this may print");
    } else if (failure_ && (launch_.final_call || launch_.pattern == Pattern::Scan)) {
      draft_.remark(failure_->span(),
                    "left this launch's schedule to Kokkos: this may raise an error");
    } else if (draft_.cost(launch_.body).nodes > largest_inlined) {
      remark(
          fmt::format("left this launch's schedule to Kokkos: with its helpers it has over {} "
                      "operations and operands",
                      largest_inlined));
    } else if (launch_.pattern == Pattern::Scan) {
      schedule_scan();
    } else if (known_ != nullptr) {
      schedule_known_call(nest());
    } else {
      schedule_any_call(nest());
    }
    return std::move(function_);
  }

 private:
  /// The alternatives for some cases of the layouts.
  struct Candidate {
    std::vector<Alternative> alternatives;
    std::string text;
    std::set<int> cases;
    Remarks remarks;
  };

  void remark(const std::string& text) const { draft_.remark(span_, text); }

  std::optional<Expr> find(bool (*test)(const Expr&)) const {
    std::optional<Expr> found;
    reaches(launch_.body, draft_.module, [&](const Expr& part) {
      if (!found && test(part)) found = part;
      return found.has_value();
    });
    return found;
  }

  bool accumulates_array() const {
    return !launch_.accumulators.empty() &&
           draft_.module[launch_.accumulators[0].symbol].type.is(TypeKind::FixedList);
  }

  Independence independence(const Nest& nest) const {
    if (failure_) return {Independence::Kind::Unknown, failure_->span(), "this may raise an error"};
    if (accumulates_array())
      return {Independence::Kind::Unknown, span_, "its accumulator is an array"};
    return independence_of(nest, function_.independent, draft_);
  }

  Nest nest() const {
    Nest made{{}, launch_.body, launch_.accumulators, launch_.label, span_};
    const bool has_sizes = known_ != nullptr && launch_.pattern != Pattern::Scan;
    made.rolled_body =
        normalise(made.body, draft_.float_mode, has_sizes ? known_ : nullptr, draft_.module);
    add_in_place_of_subtracting(made.body);
    for (const SymbolId index : launch_.indices) {
      const auto [start, stop] = bounds_of_policy(draft_.space, made.ranges.size());
      made.ranges.push_back({index, start, stop, integer(1, span_)});
    }
    made.keeps_order = !made.commutes();
    return made;
  }

  /// Nothing if the body has loops, or is long.
  std::optional<int> operations_of(const Block& body) const {
    const Cost cost = draft_.cost(body);
    return cost.loops || cost.operations > most_operations
               ? std::nullopt
               : std::optional(std::max(cost.operations, 1));
  }

  void schedule_teams() {
    remark("kept the teams, threads and lanes of this launch as they are written");
    if (known_ == nullptr || known_->is_on_host() || !function_.has_lanes ||
        draft_.cost(launch_.body).nodes > largest_inlined)
      return;
    Block body = launch_.body;
    normalise(body, draft_.float_mode, nullptr, draft_.module);
    draft_.layouts = known_->layouts;
    function_.automatic_lanes = choose_lanes(body, draft_);
    remark(
        fmt::format("chose a vector length of {}, for a policy that leaves both sizes to pk.AUTO",
                    function_.automatic_lanes));
  }

  void schedule_scan() {
    const Block body = nest().body;
    if (const std::optional<Span> effect = effects_of(body, draft_.module).opaque) {
      draft_.remark(*effect, "left this scan to Kokkos: this has an effect other than a store");
    } else if (launch_.accumulators[0].reducer != Reducer::Sum) {
      remark("left this scan to Kokkos: it is not a sum");
    } else if (!operations_of(body)) {
      remark("left this scan to Kokkos: its body is long or has a loop");
    } else {
      launch_.schedule = Schedule::OnePass;
      remark("scanned in one pass over memory, a block at a time");
    }
  }

  /// Says what kept the iterations apart, if anything.
  bool may_mix(const Independence& found, Target target, bool is_serial) const {
    using enum Independence::Kind;
    const Independence::Kind most = target == Target::Gpu ? Doubted : is_serial ? Proved : Believed;
    if (found.kind > most)
      draft_.remark(found.span, heading_of(target) +
                                    "ran each iteration whole and as written: " + found.reason);
    return found.kind <= most;
  }

  void schedule_known_call(Nest nest) {
    const Target target = known_->is_on_host() ? Target::Host : Target::Gpu;
    const bool is_serial = known_->site.space == Space::Serial;
    draft_.layouts = known_->layouts;
    draft_.knows_layouts = true;
    if (!known_->disjoint)
      remark(
          heading_of(target) +
          "ran each iteration whole and as written: an argument that it writes overlaps another");
    nest.independent = known_->disjoint && may_mix(independence(nest), target, is_serial);
    nest.keeps_order = nest.keeps_order || (is_serial && !nest.independent) ||
                       (function_.races && target == Target::Host);
    draft_.heading = heading_of(target);
    if (launch_.final_call)
      return keep_body(nest, LayoutCases(nest, known_->layouts, draft_.module), std::nullopt);

    Block body =
        target == Target::Host
            ? share_among_workers(std::move(nest), draft_).body
            : first_that_applies(give_to_threads(std::move(nest), draft_).alternatives, span_);
    restore_comments(body, launch_.body, draft_.sources);
    function_.body = with_launch(std::move(body));
    function_.internal = true;
  }

  void schedule_any_call(const Nest& nest) {
    const Independence found = independence(nest);
    std::map<Target, LayoutCases> cases;
    for (const Target target : {Target::Host, Target::Gpu}) {
      cases.try_emplace(target, nest, layouts_at_calls(function_, id_, target, draft_.module),
                        draft_.module);
      if (launch_.final_call || !may_mix(found, target, false)) continue;
      std::vector<Expr> types = {trait(Builtin::RunsOnHost, {draft_.space})};
      if (target == Target::Gpu) types[0] = unary(UnaryOp::Not, types[0]);
      if (target == Target::Host && found.kind != Independence::Kind::Proved)
        types.push_back(unary(UnaryOp::Not, trait(Builtin::RunsInOrder, {draft_.space})));
      for (Candidate& candidate : find_candidates(nest, target, cases.at(target)))
        add_versions(std::move(candidate), target, types, cases.at(target), nest);
    }
    keep_body(nest, cases.at(Target::Host), cases.at(Target::Gpu));
  }

  std::vector<Candidate> find_candidates(const Nest& nest, Target target,
                                         const LayoutCases& cases) const {
    std::vector<Candidate> candidates;
    for (int number = 0; number < cases.count(); ++number) {
      Candidate next{{}, {}, {number}, {}};
      const Draft draft{draft_.module,         draft_.sources,   next.remarks,
                        draft_.name,           draft_.space,     "",
                        cases.layouts(number), draft_.float_mode};
      if (target == Target::Host) {
        Shared shared = share_among_workers(nest, draft);
        if (shared.is_special) next.alternatives.push_back({std::nullopt, std::move(shared.body)});
      } else {
        Threads threads = give_to_threads(nest, draft);
        if (threads.ends_plainly) threads.alternatives.pop_back();
        next.alternatives = std::move(threads.alternatives);
      }
      for (const Alternative& each : next.alternatives) next.text += print(each.body, draft.module);
      const auto alike = std::ranges::find(candidates, next.text, &Candidate::text);
      if (alike != candidates.end()) {
        alike->cases.insert(number);
      } else if (!next.alternatives.empty()) {
        candidates.push_back(std::move(next));
      }
    }
    return candidates;
  }

  void add_versions(Candidate candidate, Target target, std::vector<Expr> types,
                    const LayoutCases& cases, const Nest& nest) {
    const std::string heading = heading_of(target) + cases.in_words(candidate.cases);
    draft_.remarks.add(candidate.remarks, heading);
    std::vector<Expr> plain = {draft_.space};
    std::vector<Expr> written;
    std::vector<Expr> read;
    const SymbolSet stored = stored_views(nest.body);
    for (const SymbolId id : function_.parameters) {
      if (!draft_.module[id].type.is(TypeKind::View) || !mentions(nest.body, id)) continue;
      (stored.contains(id) ? written : read).push_back(draft_.variable(id));
      plain.push_back(draft_.variable(id));
    }
    if (!draft_.module.entry) types.push_back(trait(Builtin::CanReschedule, std::move(plain)));
    if (const std::optional<Expr> layouts = cases.condition(candidate.cases))
      types.push_back(*layouts);
    for (Alternative& alternative : candidate.alternatives) {
      const Expr apart = are_disjoint(written, read, span_);
      Function version{function_.name + (target == Target::Host ? "_on_host" : "_on_gpu"),
                       FunctionKind::Launcher, function_.span};
      version.result = function_.result;
      version.body = with_launch(std::move(alternative.body));
      version.float_mode = function_.float_mode;
      version.comments = {fmt::format(
          " The schedule of {} {}for views that do not overlap:", function_.name, heading)};
      if (&alternative == candidate.alternatives.data()) {
        for (const std::string& text : candidate.remarks.texts())
          version.comments.push_back(" - " + text);
      } else {
        version.comments.emplace_back(
            " - ran a thread for each iteration, where the schedule above does not apply");
      }
      function_.versions.push_back(
          {all_of(types),
           alternative.guard ? binary(BinaryOp::And, *alternative.guard, apart) : apart,
           add_internal(std::move(version), function_.parameters, draft_.module)});
    }
  }

  /// The launcher's own statements, in a better order or grouping.
  void keep_body(const Nest& nest, const LayoutCases& on_host,
                 const std::optional<LayoutCases>& on_gpu) {
    launch_.operations =
        nest.commutes() && !accumulates_array() ? operations_of(nest.body).value_or(0) : 0;
    const bool has_partials = launch_.pattern == Pattern::Reduce && launch_.operations > 0;
    if (nest.ranges.size() == 1 && !has_partials) {
      if (launch_.operations > 0) launch_.schedule = Schedule::Brief;
      if (function_.versions.empty())
        remark("launched this kernel's own statements, with no other schedule");
      return;
    }
    launch_.schedule = Schedule::Walk;
    for (const auto part : {&Order::fastest, &Order::across}) {
      const Expr first = choose(part, nest, on_host);
      const Expr second = on_gpu ? choose(part, nest, *on_gpu) : first;
      launch_.domain.push_back(
          same(first, second) ? first
                              : select(trait(Builtin::RunsOnHost, {draft_.space}), first, second));
    }
    if (nest.ranges.size() > 1) {
      remark(nest.keeps_order
                 ? "kept the order of the launch's indices, on which its result depends"
                 : "ordered and tiled the launch's indices by the layouts of its views");
    }
    if (has_partials) remark("gave each worker several iterations of this reduction at a time");
  }

  Expr choose(std::size_t Order::*part, const Nest& nest, const LayoutCases& cases) const {
    std::vector<std::size_t> values;
    for (int number = 0; number < cases.count(); ++number) {
      Draft draft = draft_;
      draft.layouts = cases.layouts(number);
      values.push_back(order_by_memory(nest, draft).*part);
    }
    return cases.choose(values, span_);
  }

  Expr trait(Builtin builtin, std::vector<Expr> operands) const {
    return intrinsic(builtin, bool_type(), span_, std::move(operands));
  }

  Block with_launch(Block launch) const {
    Block body(function_.body.begin(), function_.body.begin() + position_);
    append(body, std::move(launch));
    body.insert(body.end(), function_.body.begin() + position_ + 1, function_.body.end());
    return body;
  }

  FunctionId id_;
  Function function_;  // A copy, since the module's functions move as it grows.
  std::ptrdiff_t position_;
  Parallel& launch_;
  Span span_;
  const KnownCall* known_;
  Draft draft_;
  std::optional<Expr> failure_;
};

}  // namespace
}  // namespace schedule

void schedule_launches(Module& module, const KnownCall* known, const Sources& sources,
                       Remarks& remarks) {
  const std::size_t count = module.functions.size();
  for (std::size_t i = 0; i < count; ++i) {
    const auto id = static_cast<FunctionId>(i);
    if (module[id].kind != FunctionKind::Launcher || module[id].dataflow || module[id].internal)
      continue;
    Function scheduled =
        schedule::LaunchScheduler(id, known_to(module[id], known), module, sources, remarks).run();
    module[id] = std::move(scheduled);
  }
}

}  // namespace pk2cpp::ir
