#include "frontend/check/second_names.hpp"
#include "ir/access_path.hpp"
#include "ir/rewriter.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "frontend/state/mutability.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend {
namespace {

constexpr auto of_memory = static_cast<SymbolId>(Sharing::memory);
constexpr auto of_result = static_cast<SymbolId>(Sharing::result);

/// A variable that holds, somewhere in it, what Python has only one of.
struct Holder {
  SymbolId variable;
  Type type;  // Of that thing.
};

/// In Python these two would hold the same thing. They may be one variable, that holds it twice.
struct Copy {
  SymbolId first;
  SymbolId second;
  Type type;
  Span span;

  bool operator==(const Copy&) const = default;
};

/// What may be so at one point of the function.
struct Copies {
  std::vector<Copy> all = {};
  std::map<SymbolId, std::pair<Copy, Span>> outdated = {};  // With where the other one changed.
  std::map<Span, Expr> aliases = {};                        // By where each is bound.
  std::map<Span, Span> broken = {};  // Those whose place was given a new thing.

  std::size_t size() const { return all.size() + outdated.size() + aliases.size() + broken.size(); }

  void add(const Copy& copy) {
    if (std::ranges::count(all, copy) == 0) all.push_back(copy);
  }

  void add(const Copies& other) {
    for (const Copy& copy : other.all) add(copy);
    outdated.insert(other.outdated.begin(), other.outdated.end());
    aliases.insert(other.aliases.begin(), other.aliases.end());
    broken.insert(other.broken.begin(), other.broken.end());
  }
};

bool is_alias_mark(const ir::Stmt& stmt) {
  return stmt.as<ir::Evaluate>() != nullptr && stmt.as<ir::Evaluate>()->value.is(Builtin::Shared);
}

bool are_surely_apart(const Expr& a, const Expr& b) {
  const ir::AccessPath first(a);
  const ir::AccessPath second(b);
  const auto [one, other] = std::ranges::mismatch(
      first.steps(), second.steps(), [](const Expr* x, const Expr* y) { return ir::same(*x, *y); });
  if (one == first.steps().end() || other == second.steps().end()) return false;
  return (*one)->as<ir::Field>() != nullptr ||
         (ir::integer_value((**one)[1]) && ir::integer_value((**other)[1]));
}

class SecondNames {
 public:
  SecondNames(Context& cx, Frame& frame) : cx_(cx), frame_(frame) {}

  void check() {
    run(frame_.function.body);
    exits_.add(now_);
    std::map<SymbolId, std::size_t> outside = {{of_memory, Sharing::memory},
                                               {of_result, Sharing::result}};
    const std::vector<SymbolId>& parameters = frame_.function.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      outside[parameters[i]] = i;
      if (exits_.outdated.contains(parameters[i])) refuse(exits_.outdated.at(parameters[i]));
      if (changed_.contains(parameters[i])) frame_.sharing.changed.insert(i);
      if (refilled_.contains(parameters[i])) frame_.sharing.refilled.insert(i);
      if (always_returns(parameters[i])) frame_.sharing.returned = i;
    }
    for (const Copy& copy : exits_.all) {
      if (outside.contains(copy.first) && outside.contains(copy.second))
        frame_.sharing.pairs.push_back(
            {outside.at(copy.first), outside.at(copy.second), copy.type});
    }
  }

 private:
  bool always_returns(SymbolId parameter) const {
    const auto returns_another = [&](const ir::Stmt& stmt) {
      const auto* exit = stmt.as<ir::Return>();
      if (exit == nullptr) return false;
      return !exit->value || !returned_argument(cx_, *exit->value).is(parameter);
    };
    return cx_.module[parameter].reference &&
           frame_.function.result == cx_.module[parameter].type &&
           !ir::has_statement(frame_.function.body, returns_another);
  }

  /// Whether a change to a `changed` may be one to a `held`.
  bool reaches(const Type& held, const Type& changed, int depth = 0) const {
    if (held.is(TypeKind::FixedList) && changed.is(TypeKind::FixedList) &&
        held.is_small_array() == changed.is_small_array() &&
        (held.is_small_array() || ir::shape_of(held).size() == ir::shape_of(changed).size()))
      return true;
    if (ir::same_storage(held, changed) || depth > limits::rank) return true;
    std::vector<Type> parts = held.parts();
    if (held.is(TypeKind::Struct)) {
      for (Instance::Field& field : cx_.instance(held).fields) {
        if (const Type* type = field.inference.current()) parts.push_back(*type);
      }
    }
    return std::ranges::any_of(parts,
                               [&](const Type& part) { return reaches(part, changed, depth + 1); });
  }

  const Sharing& sharing_of(const Expr& call) const {
    return cx_.round.frames[static_cast<std::size_t>(call.as<ir::Call>()->function)].sharing;
  }

  struct Sources {
    std::vector<Holder> holders;
    std::vector<Expr> places;
    std::optional<Type> repeated;  // What the value itself may hold twice.
  };

  void find_sources(const Expr& value, Sources& found) const {
    if (!is_mutable(cx_, value.type())) return;
    if (const std::optional<SymbolId> root = ir::root_variable(value)) {
      for (const Expr& earlier : found.places) {
        const SymbolId other = *ir::root_variable(earlier);
        const auto joins = [&](const Copy& copy) {
          return std::minmax(copy.first, copy.second) == std::minmax(*root, other);
        };
        if ((other == *root && !are_surely_apart(earlier, value)) ||
            std::ranges::any_of(now_.all, joins))
          found.repeated = value.type();
      }
      found.places.push_back(value);
      found.holders.push_back({*root, value.type()});
    } else if (value.is(Builtin::Shared)) {
      find_places(value[0], value.type(), found);
    } else if (value.as<ir::Call>() != nullptr) {
      for (const auto& [first, second, type] : sharing_of(value).pairs) {
        if (first != Sharing::result) continue;
        if (second == Sharing::result) found.repeated = type;
        if (second == Sharing::memory) found.holders.push_back({of_memory, type});
        if (second < value.operands().size()) find_sources(value[second], found);
      }
    } else if (value.as<ir::Intrinsic>() == nullptr || value.is(Builtin::Repeat)) {
      const auto* external = value.as<ir::External>();
      if (value.is(Builtin::Repeat) && is_mutable(cx_, value[0].type()))
        found.repeated = value[0].type();
      for (const Expr& operand : value.operands()) {
        if (value.as<ir::Select>() != nullptr) found.places.clear();
        if (external == nullptr || external->form == ir::External::Form::Braces)
          find_sources(operand, found);
      }
    }
  }

  void find_places(const Expr& copy, const Type& type, Sources& found) const {
    if (ir::is_view_element(copy)) return found.holders.push_back({of_memory, type});
    if (const std::optional<SymbolId> root = ir::root_variable(copy))
      return found.holders.push_back({*root, type});
    for (const Expr& operand : copy.operands()) find_places(operand, type, found);
  }

  /// The copies that come of putting `value` into the variable.
  std::vector<Copy> copies_into(SymbolId variable, bool is_whole, const Expr& value,
                                Span span) const {
    Sources sources;
    find_sources(value, sources);
    std::vector<Copy> made;
    if (sources.repeated) made.push_back({variable, variable, *sources.repeated, span});
    for (const auto& [source, type] : sources.holders) {
      if (source != variable || !is_whole) made.push_back({variable, source, type, span});
      for (const Copy& copy : now_.all) {
        if ((copy.first != source && copy.second != source) || source == of_memory ||
            (!reaches(type, copy.type) && !reaches(copy.type, type)))
          continue;
        const SymbolId other = copy.first == source ? copy.second : copy.first;
        if (other == source) {
          if (!ir::same_storage(type, copy.type))
            made.push_back({variable, variable, copy.type, copy.span});
        } else if (other != variable || !is_whole) {
          made.push_back({variable, other, type, source == variable ? copy.span : span});
        }
      }
    }
    return made;
  }

  /// With no type, any part of the variable may have changed.
  void change(SymbolId variable, const std::optional<Type>& type, Span span) {
    changed_.insert(variable);
    for (const Copy& copy : now_.all) {
      if ((copy.first != variable && copy.second != variable) ||
          (type && !reaches(copy.type, *type)))
        continue;
      const SymbolId other = copy.first == variable ? copy.second : copy.first;
      if (other == of_memory) refuse({copy, span});
      pending_.emplace(other, std::pair(copy, span));
    }
  }

  /// The variable, or a part of it, now holds another thing than it did.
  void refill(SymbolId variable, bool is_whole, Span span) {
    refilled_.insert(variable);
    for (const auto& [bound_at, place] : now_.aliases) {
      if (ir::mentions(place, variable) && (is_whole || !place.is(variable)))
        now_.broken.emplace(bound_at, span);
    }
  }

  void read(const Expr& expr, Span statement) {
    for (const Expr& operand : expr.operands()) read(operand, statement);
    if (const auto* variable = expr.as<ir::Variable>()) {
      if (now_.outdated.contains(variable->symbol)) refuse(now_.outdated.at(variable->symbol));
      const auto alias = frame_.alias_reads.find(expr.span());
      if (alias != frame_.alias_reads.end() && now_.broken.contains(alias->second))
        refuse({{variable->symbol, variable->symbol, expr.type(), alias->second},
                now_.broken.at(alias->second)});
    }
    if (expr.as<ir::Atomic>() != nullptr) change(of_memory, std::nullopt, statement);
    const bool calls = expr.as<ir::Call>() != nullptr;
    for (std::size_t i = 0; i < expr.operands().size(); ++i) {
      if (calls && expr[i].type().is(TypeKind::View) && expr.effect() == ir::Effect::Writes)
        change(of_memory, std::nullopt, statement);
      const std::optional<SymbolId> root = ir::root_variable(expr[i]);
      if (!root || !ir::passes_by_reference(expr, i, cx_.module) ||
          (calls && !sharing_of(expr).changed.contains(i)))
        continue;
      change(*root, std::nullopt, expr.span());
      if (calls && sharing_of(expr).refilled.contains(i))
        refill(*root, cx_.knowledge.habits.rebound_from_afar.contains(cx_.module[*root].name),
               expr.span());
    }
    if (calls) join_arguments(expr);
  }

  void join_arguments(const Expr& call) {
    for (const Expr& operand : call.operands()) {
      const std::optional<SymbolId> root = ir::root_variable(operand);
      if (root && pending_.contains(*root)) refuse(pending_.at(*root));
    }
    for (const auto& [first, second, type] : sharing_of(call).pairs) {
      const std::optional<SymbolId> holder =
          first < call.operands().size() ? ir::root_variable(call[first]) : std::nullopt;
      if (!holder || second == Sharing::result) continue;
      if (second == Sharing::memory) {
        now_.add({*holder, of_memory, type, call.span()});
      } else {
        for (const Copy& copy : copies_into(*holder, false, call[second], call.span()))
          now_.add(copy);
      }
    }
  }

  void set(SymbolId variable, const Expr& value, Span span) {
    const std::vector<Copy> made = copies_into(variable, true, value, span);
    std::erase_if(now_.all, [&](const Copy& copy) {
      return copy.first == variable || copy.second == variable;
    });
    now_.outdated.erase(variable);
    pending_.erase(variable);
    for (const Copy& copy : made) now_.add(copy);
  }

  void assign(const ir::Assign& store, Span span) {
    const Expr& target = store.target;
    read(store.value, span);
    const std::optional<SymbolId> root = ir::root_variable(target);
    if (root && target.is(*root)) {
      if (cx_.module[*root].reference) changed_.insert(*root);
      set(*root, store.value, span);
      return refill(*root, true, span);
    }
    read(target, span);
    if (!root) return change(of_memory, std::nullopt, span);
    change(*root, target[0].type(), span);
    if (target[0].type().is_small_array() || !is_mutable(cx_, target.type())) return;
    for (const Copy& copy : copies_into(*root, false, store.value, span)) now_.add(copy);
    refill(*root, false, span);
  }

  void run(const ir::Block& block) {
    for (const ir::Stmt& stmt : block) {
      // The stores of one statement of Python's count as one.
      if (stmt.span != last_) flush();
      last_ = stmt.span;
      run(stmt);
    }
    flush();
  }

  void flush() { now_.outdated.merge(std::exchange(pending_, {})); }

  void run(const ir::Stmt& stmt) {
    if (const auto* store = stmt.as<ir::Assign>()) return assign(*store, stmt.span);
    for (const Expr* expr : ir::expressions_of(stmt)) read(*expr, stmt.span);
    if (is_alias_mark(stmt)) {
      now_.aliases.insert_or_assign(stmt.span, stmt.as<ir::Evaluate>()->value[0]);
      now_.broken.erase(stmt.span);
    } else if (const auto* declare = stmt.as<ir::Declare>(); declare != nullptr && declare->value) {
      set(declare->symbol, *declare->value, stmt.span);
    } else if (const auto* exit = stmt.as<ir::Return>()) {
      if (exit->value) set(of_result, *exit->value, stmt.span);
      leave(exits_);
    } else if (stmt.as<ir::Break>() != nullptr || stmt.as<ir::Continue>() != nullptr) {
      leave(jumps_);
    } else if (stmt.as<ir::If>() != nullptr) {
      run_branches(stmt);
    } else if (!ir::blocks_of(stmt).empty()) {
      run_loop(stmt);
    }
  }

  void leave(Copies& destination) {
    flush();
    destination.add(std::exchange(now_, {}));
  }

  void run_branches(const ir::Stmt& choice) {
    flush();
    const Copies before = now_;
    Copies after;
    for (const ir::Block* branch : ir::blocks_of(choice)) {
      now_ = before;
      run(*branch);
      after.add(now_);
    }
    now_ = std::move(after);
  }

  void run_loop(const ir::Stmt& loop) {
    flush();
    const Copies outer_jumps = std::exchange(jumps_, {});
    Copies head = now_;
    for (std::size_t known = SIZE_MAX; known != head.size();) {
      known = head.size();
      now_ = head;
      if (const auto* repeated = loop.as<ir::While>()) read(repeated->condition, loop.span);
      run(*ir::blocks_of(loop)[0]);
      head.add(now_);
      head.add(jumps_);
      if (loop.as<ir::Parallel>() != nullptr || loop.as<ir::Single>() != nullptr) head.add(exits_);
    }
    now_ = std::move(head);
    jumps_ = outer_jumps;
  }

  void refuse(const std::pair<Copy, Span>& cause) {
    const auto& [copy, changed_at] = cause;
    if (!refused_.insert(copy.span).second) return;
    cx_.round.redo |= cx_.knowledge.aliases.insert(copy.span).second;
    const char* thing = copy.type.is_small_array()          ? "array"
                        : copy.type.is(TypeKind::FixedList) ? "list"
                                                            : "object";
    cx_.diagnostics
        .error(Diag::Aliasing, copy.span,
               fmt::format("Python would share this {}, but a kernel must copy it here, and then "
                           "misses a change; "
                           "use one name for it, or make the copy yourself",
                           thing))
        .note(changed_at, "this is the change");
  }

  Context& cx_;
  Frame& frame_;
  Copies now_;
  Copies jumps_;
  Copies exits_;
  std::map<SymbolId, std::pair<Copy, Span>> pending_;
  Span last_;
  ir::SymbolSet changed_;
  ir::SymbolSet refilled_;
  std::set<Span> refused_;
};

}  // namespace

Expr returned_argument(const Context& cx, const Expr& value) {
  const auto* call = value.as<ir::Call>();
  if (call == nullptr) return value;
  const auto position = cx.round.frames[static_cast<std::size_t>(call->function)].sharing.returned;
  return position && value[*position].as<ir::Variable>() != nullptr ? value[*position] : value;
}

void check_second_names(Context& cx, Frame& frame) {
  ir::Block& body = frame.function.body;
  const auto has_identity = [&](const Expr& part) {
    return !part.type().is(TypeKind::Number) && is_mutable(cx, part.type());
  };
  if (!ir::contains(body, has_identity)) return;
  SecondNames(cx, frame).check();
  ir::rewrite_blocks(body, [](ir::Block& block) { std::erase_if(block, is_alias_mark); });
  ir::rewrite_expressions(body, [](const Expr& part) {
    return part.is(Builtin::Shared) ? std::optional(part[0]) : std::nullopt;
  });
}

}  // namespace pk2cpp::frontend
