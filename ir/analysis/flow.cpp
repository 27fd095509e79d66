#include "ir/analysis/flow.hpp"

#include <algorithm>
#include <unordered_map>

#include "ir/access_path.hpp"
#include "ir/analysis/launches.hpp"

namespace pk2cpp::ir {
namespace {

/// Past this many operations, each helper is followed once more, knowing nothing of its arguments.
constexpr int most_followed = 200000;

class Flow {
 public:
  using Form = Ranges::Form;

  Flow(const Module& module, Ranges& ranges, Operations& operations, FlowObserver& observer)
      : module_(module), ranges_(ranges), operations_(operations), observer_(observer) {}

  void run(const Function& launcher) {
    for (const SymbolId id : launcher.parameters)
      values_[id] = operations_.input(module_.variable(id, module_[id].span));
    run_to_returns(launcher.body);
    ranges_.forget_since(0);
    is_sure_ = false;
    // NOLINTNEXTLINE(modernize-loop-convert): it grows.
    for (std::size_t i = 0; i < put_off_.size(); ++i) {
      const Function& helper = module_[put_off_[i]];
      for (const SymbolId id : helper.parameters) set(id, {});
      run_to_returns(helper.body);
    }
  }

 private:
  using Signs = std::map<SymbolId, std::optional<Ranges::Needs>>;

  /// That a variable which a loop assigns is never negative at the start of an iteration.
  struct Guess {
    SymbolId variable;
    Ranges::Need promise;
  };

  // ---- Expressions ----

  Known value_of(const Expr& expr) {
    ++followed_;
    if (const std::optional<Integer> value = integer_value(expr))
      return known_integer(*value, expr);
    if (const auto* variable = expr.as<Variable>()) {
      const std::optional<Literal>& constant = module_[variable->symbol].constant;
      const auto* whole = constant ? std::get_if<Integer>(&*constant) : nullptr;
      return whole != nullptr ? known_integer(*whole, expr) : values_[variable->symbol];
    }
    if (is_lazy(expr)) return choose(expr);
    std::vector<Known> operands;
    for (const Expr& operand : expr.operands()) operands.push_back(value_of(operand));
    if (!subscripts_of(expr).empty() || expr.is(Builtin::WrapIndex))
      observer_.meet(expr, operands, is_sure_ ? &sweeps_ : nullptr);
    if (expr.as<Call>() != nullptr || expr.as<External>() != nullptr)
      return call(expr, std::move(operands));
    if (expr.is(Builtin::RequireExtent)) {
      const Form excess = operations_.number(operands[0]) - operations_.number(operands[1]);
      ranges_.assume({{excess}, {excess * -1}});
    }
    const auto* intrinsic = expr.as<Intrinsic>();
    if (intrinsic != nullptr && team_.contains(intrinsic->builtin))
      return {team_.at(intrinsic->builtin)};
    return operations_.apply(expr, std::move(operands));
  }

  static Known known_integer(Integer value, const Expr& expr) {
    const Form form{value};
    return {is_signed(expr.type().scalar()) && form.is_modest() ? std::optional(form)
                                                                : std::nullopt};
  }

  Form number_of(const Expr& expr) { return operations_.number(value_of(expr)); }

  Known choose(const Expr& expr) {
    Known test = value_of(expr[0]);
    const bool was_sure = std::exchange(is_sure_, false);
    const std::size_t mark = ranges_.mark();
    Known result;
    if (expr.as<Select>() != nullptr) {
      Common common;
      for (const std::size_t side : {1, 2}) {
        ranges_.assume(side == 1 ? test.if_true : test.if_false);
        common.add(value_of(expr[side]), ranges_);
        ranges_.forget_since(mark);
      }
      result = common.result(ranges_);
    } else {
      const auto both = expr.is(BinaryOp::And) ? &Known::if_true : &Known::if_false;
      ranges_.assume(test.*both);
      const Known second = value_of(expr[1]);
      ranges_.forget_since(mark);
      result.*both = std::move(test.*both);
      (result.*both).insert((result.*both).end(), (second.*both).begin(), (second.*both).end());
    }
    is_sure_ = was_sure;
    return result;
  }

  Known call(const Expr& expr, std::vector<Known> arguments) {
    const auto* own = expr.as<Call>();
    std::vector<SymbolId> changed;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto root =
          passes_by_reference(expr, i, module_) ? root_variable(expr[i]) : std::nullopt;
      if (root && expr.effect() == Effect::Writes) changed.push_back(*root);
    }
    Known result;
    // A launcher answers for its own subscripts.
    if (own != nullptr && module_[own->function].kind != FunctionKind::Launcher &&
        matters(own->function))
      result = enter(own->function, arguments, changed);
    for (const SymbolId id : changed) set(id, {});
    return result;
  }

  Known enter(FunctionId id, std::vector<Known>& arguments, const std::vector<SymbolId>& changed) {
    if (followed_ > most_followed) {
      if (std::ranges::count(put_off_, id) == 0) put_off_.push_back(id);
      return {};
    }
    const Function& helper = module_[id];
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      // One list may come in twice, and change under its other name.
      const SymbolId parameter = helper.parameters[i];
      if (module_[parameter].reference && changed.size() > 1) arguments[i].parts.clear();
      set(parameter, std::move(arguments[i]));
    }
    return run_to_returns(helper.body);
  }

  /// Whether it has subscripts, or may give one.
  bool matters(FunctionId id) {
    if (const auto known = matters_.find(id); known != matters_.end()) return known->second;
    const Type& result = module_[id].result;
    const bool is_plain = result.is(TypeKind::None) ||
                          (result.is(TypeKind::Number) && result.scalar() >= Scalar::Float32);
    const bool answer = !is_plain || contains(module_[id].body, [&](const Expr& part) {
      return !subscripts_of(part).empty() ||
             (part.as<Call>() != nullptr && matters(part.as<Call>()->function));
    });
    return matters_[id] = answer;
  }

  void set(SymbolId id, Known value) {
    const Type& type = module_[id].type;
    if (!value.number && type.is(TypeKind::Number) && is_signed(type.scalar()))
      value.number = ranges_.unknown();
    values_[id] = std::move(value);
  }

  // ---- Statements. Each says whether it may be left by its end. ----

  bool run(const Block& block) {
    return std::ranges::all_of(block, [&](const Stmt& stmt) { return run(stmt); });
  }

  bool run(const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) {
      set(declare->symbol, declare->value ? value_of(*declare->value) : Known{Form{}});
    } else if (const auto* assign = stmt.as<Assign>()) {
      Known value = value_of(assign->value);
      value_of(assign->target);
      if (const auto root = root_variable(assign->target))
        set(*root, assign->target.is(*root) ? std::move(value) : Known{});
    } else if (const auto* choice = stmt.as<If>()) {
      return run_branches(*choice, stmt);
    } else if (const auto* loop = stmt.as<For>()) {
      const Form start = number_of(loop->start);
      const Form stop = number_of(loop->stop);
      const Form step = number_of(loop->step);
      // These outlast the loop, so they must not rest on its having an iteration.
      const Signs signs = signs_of_assigned(stmt);
      count_through(loop->index, start, stop, step, [&] { repeat(signs, nullptr, loop->body); });
    } else if (const auto* repeated = stmt.as<While>()) {
      repeat(signs_of_assigned(stmt), &repeated->condition, repeated->body);
    } else if (const auto* parallel = stmt.as<Parallel>()) {
      run_parallel(*parallel, stmt);
    } else if (const auto* single = stmt.as<Single>()) {
      run_to_returns(single->body);
      for (const SymbolId id : assigned_in(single->body, module_)) set(id, {});
    } else if (const auto* exit = stmt.as<Return>()) {
      results_->add(exit->value ? value_of(*exit->value) : Known{}, ranges_);
      ++returns_;
      return false;
    } else if (stmt.as<Break>() != nullptr || stmt.as<Continue>() != nullptr) {
      check_guesses();
      ++jumps_;
      return false;
    } else {
      for (const Expr* expr : expressions_of(stmt)) value_of(*expr);
      if (stmt.as<Assert>() != nullptr) is_sure_ = false;
    }
    return true;
  }

  Known run_to_returns(const Block& body) {
    Common results;
    Common* const outer = std::exchange(results_, &results);
    const auto before = std::tuple(is_sure_, returns_, jumps_);
    const std::size_t mark = ranges_.mark();
    run(body);
    ranges_.forget_since(mark);
    std::tie(is_sure_, returns_, jumps_) = before;
    results_ = outer;
    return results.result(ranges_);
  }

  bool run_branches(const If& choice, const Stmt& stmt) {
    const SymbolSet assigned = assigned_in({&stmt, 1}, module_);
    const std::size_t start = ranges_.mark();
    const int exits = returns_ + jumps_;
    const bool was_sure = is_sure_;
    std::map<SymbolId, Common> merged;
    std::vector<Ranges::Fact> first_facts;
    int open = 0;
    const auto run_branch = [&](const Block& body, const Known& test) {
      std::vector<std::pair<SymbolId, Known>> before;
      for (const SymbolId id : assigned) before.emplace_back(id, values_[id]);
      const std::size_t mark = ranges_.mark();
      ranges_.assume(test.if_true);
      is_sure_ = is_sure_ && test.is_final_flag;
      if (run(body)) {
        for (const SymbolId id : assigned) merged[id].add(values_[id], ranges_);
        if (open++ == 0) first_facts = ranges_.assumed_since(start);
      }
      ranges_.forget_since(mark);
      ranges_.assume(test.if_false);
      is_sure_ = false;
      for (auto& [id, value] : before) values_[id] = std::move(value);
    };
    for (const If::Branch& branch : choice.branches)
      run_branch(branch.body, value_of(branch.condition));
    run_branch(choice.otherwise, {});
    ranges_.forget_since(start);
    if (open == 1) ranges_.assume(first_facts);
    for (const auto& [id, common] : merged) set(id, common.result(ranges_));
    is_sure_ = was_sure && exits == returns_ + jumps_;
    return open > 0;
  }

  /// Runs `body` with the index in Python's range.
  void count_through(SymbolId index, const Form& start, const Form& stop, const Form& step,
                     const std::function<void()>& body) {
    const bool is_fixed = step.terms.empty() && step.constant != 0;
    const Integer direction = is_fixed && step.constant < 0 ? -1 : 1;
    const Form room = (stop - start) * direction;
    const Integer stride = magnitude(step.constant);
    const Form last =
        is_fixed ? start + operations_.quotient(room - Form{1}, stride) * step.constant : start;
    const Form value = ranges_.unknown();
    const std::size_t mark = ranges_.mark();
    if (const auto needs = ranges_.prove(step * direction)) {
      ranges_.assume({{room - Form{1}, *needs}});
      ranges_.define({(value - start) * direction, *needs});
      ranges_.define({(stop - value) * direction - Form{1}, *needs});
    }
    values_[index] = {value};
    sweeps_.push_back({value.terms[0].first, direction > 0 ? start : last,
                       direction > 0 ? last : start, room, stride == 1});
    const int returns = returns_;
    const bool was_sure = std::exchange(is_sure_, is_sure_ && is_fixed);
    body();
    is_sure_ = was_sure && returns == returns_;
    sweeps_.pop_back();
    ranges_.forget_since(mark);
  }

  Signs signs_of_assigned(const Stmt& loop) {
    Signs signs;
    for (const SymbolId id : assigned_in({&loop, 1}, module_))
      signs[id] = values_[id].number ? ranges_.prove(*values_[id].number) : std::nullopt;
    return signs;
  }

  void repeat(const Signs& signs, const Expr* condition, const Block& body) {
    const auto is_return = [](const Stmt& stmt) { return stmt.as<Return>() != nullptr; };
    const bool returns = has_statement(body, is_return);
    const bool was_sure = is_sure_;
    const int jumps = jumps_;
    const std::size_t mark = ranges_.mark();
    const std::size_t met = observer_.count();
    const Common results = *results_;
    std::vector<Guess> outer = std::move(guesses_);
    std::map<SymbolId, Known> heads;
    Known test;
    // A variable that has once gone negative is not guessed at again, so nests do not multiply.
    for (std::size_t refuted = refuted_.size() + 1; refuted != refuted_.size();) {
      refuted = refuted_.size();
      observer_.drop_after(met);
      *results_ = results;
      guesses_.clear();
      for (const auto& [id, sign] : signs) heads[id] = guess_at(id, sign);
      is_sure_ = was_sure && condition == nullptr && !returns && !breaks_out(body);
      if (condition != nullptr) test = value_of(*condition);
      check_guesses();
      ranges_.assume(test.if_true);
      if (run(body)) check_guesses();
      ranges_.forget_since(mark);
    }
    guesses_ = std::move(outer);
    for (auto& [id, head] : heads) values_[id] = std::move(head);
    if (condition != nullptr && condition->effect() != Effect::Writes && !breaks_out(body))
      ranges_.assume(test.if_false);
    jumps_ = jumps;
    is_sure_ = was_sure && !returns;
  }

  Known guess_at(SymbolId id, const std::optional<Ranges::Needs>& sign) {
    set(id, {});
    if (sign && values_[id].number && !refuted_.contains(id)) {
      guesses_.push_back({id, ranges_.promise()});
      ranges_.add_to_promise(guesses_.back().promise, *sign);
      ranges_.define({*values_[id].number, {guesses_.back().promise}});
    }
    return values_[id];
  }

  void check_guesses() {
    for (const auto& [id, promise] : guesses_) {
      const auto needs = ranges_.prove(*values_[id].number);
      if (needs) ranges_.add_to_promise(promise, *needs);
      if (!needs) refuted_.insert(id);
    }
  }

  void run_parallel(const Parallel& parallel, const Stmt& stmt) {
    const std::vector<std::pair<Form, Form>> bounds = bounds_of(parallel);
    const auto forget_assigned = [&] {
      for (const SymbolId id : assigned_in({&stmt, 1}, module_)) set(id, {});
    };
    const std::function<void(std::size_t)> run_from = [&](std::size_t axis) {
      if (axis < bounds.size()) {
        return count_through(parallel.indices[axis], bounds[axis].first, bounds[axis].second,
                             Form{1}, [&] { run_from(axis + 1); });
      }
      if (module_[parallel.indices[0]].type.is(TypeKind::Team))
        start_team(*values_[parallel.indices[0]].number, bounds[0].second);
      for (const Accumulator& partial : parallel.accumulators) set(partial.symbol, {});
      if (parallel.is_final) values_[*parallel.is_final] = {.is_final_flag = true};
      run_to_returns(parallel.body);
    };
    forget_assigned();
    run_from(0);
    forget_assigned();
    if (parallel.final_call) value_of(*parallel.final_call);
  }

  std::vector<std::pair<Form, Form>> bounds_of(const Parallel& parallel) {
    const std::vector<Expr>& domain = parallel.domain;
    std::vector<std::pair<Form, Form>> bounds;
    for (std::size_t axis = 0; axis < parallel.indices.size(); ++axis) {
      if (parallel.level == Level::Launch) {
        const auto [start, stop] = bounds_of_policy(domain[0], axis);
        const Form first = integer_value(start) ? Form{} : ranges_.input(start);
        bounds.emplace_back(first, ranges_.input(stop));
      } else if (parallel.level == Level::TeamThreadMD) {
        bounds.emplace_back(Form{}, number_of(domain[axis + 1]));
      } else {
        const Form start = number_of(domain[1]);
        bounds.emplace_back(start, number_of(domain[2]));
      }
    }
    return bounds;
  }

  void start_team(const Form& league_rank, const Form& league_size) {
    const Form size = ranges_.non_negative() + Form{1};
    const Form rank = ranges_.non_negative();
    ranges_.define({size - Form{1} - rank});
    team_ = {{Builtin::LeagueRank, league_rank},
             {Builtin::LeagueSize, league_size},
             {Builtin::TeamRank, rank},
             {Builtin::TeamSize, size}};
  }

  const Module& module_;
  Ranges& ranges_;
  Operations& operations_;
  FlowObserver& observer_;

  std::unordered_map<SymbolId, Known> values_;
  std::map<Builtin, Form> team_;
  std::vector<Sweep> sweeps_;
  bool is_sure_ = true;
  int returns_ = 0;  // How many have been met.
  int jumps_ = 0;
  Common* results_ = nullptr;
  std::vector<Guess> guesses_;  // Of the innermost loop.
  SymbolSet refuted_;

  int followed_ = 0;
  std::vector<FunctionId> put_off_;
  std::map<FunctionId, bool> matters_;
};

}  // namespace

void follow_flow(const Function& launcher, const Module& module, Ranges& ranges,
                 Operations& operations, FlowObserver& observer) {
  Flow(module, ranges, operations, observer).run(launcher);
}

}  // namespace pk2cpp::ir
