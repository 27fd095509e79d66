#include "frontend/dialects/pykokkos/uses.hpp"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

/// What a helper returns counts as assigned to this name.
constexpr const char* result_name = "<result>";

/// Of a variable or a field of `self`; else nothing.
std::string used_name(const syntax::Expr& expr) {
  const bool is_field = expr.is(ExprKind::Attribute) && expr.parts[0].text == "self";
  return expr.is(ExprKind::Name) || is_field ? expr.text : "";
}

const syntax::Expr& without_subscripts(const syntax::Expr& expr) {
  return expr.is(ExprKind::Subscript) ? without_subscripts(expr.parts[0]) : expr;
}

bool is_atomic_call(const syntax::Expr& expr) {
  return expr.is(ExprKind::Call) && expr.parts.size() > 2 &&
         expr.parts[0].text.starts_with("atomic_");
}

/// The parts of `expr` that can only be integers.
std::span<const syntax::Expr> integer_parts(const syntax::Expr& expr) {
  const std::span parts(expr.parts);
  if (expr.is(ExprKind::Subscript)) return parts.subspan(1);
  if (expr.is(ExprKind::Binary) && expr.op >= Operator::ShiftLeft && expr.op <= Operator::BitXor)
    return parts;
  if (is_atomic_call(expr)) return parts.subspan(2, 1);
  const bool is_range =
      expr.is(ExprKind::Call) && (parts[0].text == "range" || parts[0].text.ends_with("Range"));
  return parts.subspan(is_range ? 1 : parts.size());
}

/// Headers of format 1 took exactly these names for integers, and their callers must still compile.
void mark_near_indices(const syntax::Block& body, Uses& uses) {
  const std::function<void(const syntax::Expr&)> mark = [&](const syntax::Expr& expr) {
    if (const std::string name = used_name(expr); !name.empty())
      uses.names[name].is_near_index = true;
    if (!expr.is(ExprKind::Call) && !expr.is(ExprKind::Attribute))
      std::ranges::for_each(expr.parts, mark);
  };
  syntax::walk_expressions(
      body, [&](const syntax::Expr& expr) { std::ranges::for_each(integer_parts(expr), mark); });
  std::vector<const syntax::Stmt*> assignments;
  syntax::walk(body, [&](const syntax::Stmt& stmt) {
    if (stmt.is(StmtKind::Assign) || stmt.is(StmtKind::AugAssign)) assignments.push_back(&stmt);
  });
  std::ranges::reverse(assignments);
  for (const syntax::Stmt* stmt : assignments) {
    if (uses.of(stmt->exprs[0].text).is_near_index) mark(stmt->exprs.back());
  }
}

Leaning leaning_of(const Type& type) {
  if (type.is(TypeKind::FixedList) || type.is(TypeKind::View)) return leaning_of(type.element());
  if (!type.is(TypeKind::Number)) return Leaning::None;
  return ir::is_integer(type.scalar()) ? Leaning::Integer
         : ir::is_float(type.scalar()) ? Leaning::Float
                                       : Leaning::None;
}

/// What a value is computed from.
struct Inputs {
  std::vector<std::string> open = {};  // The names among them whose types are unknown.
  Leaning known = Leaning::None;       // The rest.
  bool has_elements = false;           // Of a view in `open`.

  void add(const Inputs& other) {
    open.insert(open.end(), other.open.begin(), other.open.end());
    known = std::max(known, other.known);
    has_elements |= other.has_elements;
  }
};

/// By helper. One that is being read has no uses yet, which ends a recursion.
using Summaries = std::map<const syntax::Function*, Uses>;

class UseFinder {
 public:
  UseFinder(Context& cx, Summaries& summaries, std::map<std::string, Type> known, int depth)
      : cx_(cx), summaries_(summaries), types_(std::move(known)), depth_(depth) {
    std::erase_if(types_, [](const auto& entry) { return entry.second.is(TypeKind::None); });
  }

  Uses find(const std::vector<Closure>& functions) {
    for (const Closure& function : functions) collect(function);
    do {
      changed_ = false;
      spread_needs();
    } while (changed_);
    find_families();
    for (auto& [name, use] : uses_.names) use.family = family_of(name);
    return std::move(uses_);
  }

 private:
  struct Assignment {
    std::string name;
    bool is_element;
    const syntax::Expr* value;
  };

  struct Passed {
    const syntax::Expr* value;
    const syntax::Parameter* parameter;
  };

  struct Call {
    std::optional<Closure> helper = std::nullopt;
    std::vector<Passed> arguments = {};
    std::string library = {};  // The last part of its name, if it is not the user's.
    Type result = {};
  };

  // ---- Reading the syntax ----

  void collect(const Closure& function) {
    const syntax::Block& body = function.definition->body;
    mark_near_indices(body, uses_);
    add_parameters(*function.definition, function.scope);
    syntax::walk(body, [&](const syntax::Stmt& stmt) { collect(stmt, function.scope); });
    syntax::walk_expressions(body, [&](const syntax::Expr& expr) {
      if (expr.function) add_parameters(*expr.function, function.scope);
    });
    syntax::walk_expressions(body, [&](const syntax::Expr& expr) { collect(expr, function); });
  }

  void add_parameters(const syntax::Function& function, Scope* scope) {
    for (const syntax::Parameter& parameter : function.parameters) {
      bindings_[parameter.name] += 2;  // Never a mere second name for a row.
      annotate(parameter.name, annotation_if_valid(cx_, parameter.annotation, scope));
    }
  }

  void annotate(const std::string& name, const Type& type) {
    if (leaning_of(type) != Leaning::None || type.is(TypeKind::Number) || type.is(TypeKind::View))
      types_.try_emplace(name, type);
  }

  void collect(const syntax::Stmt& stmt, Scope* scope) {
    for_each_bound_name(stmt, [&](const std::string& name) { ++bindings_[name]; });
    if (stmt.function) {
      nested_[stmt.function->name] = stmt.function.get();
      add_parameters(*stmt.function, scope);
    }
    if (stmt.is(StmtKind::If)) uses_.tested.insert(stmt.exprs[0].text);
    if (stmt.is(StmtKind::For) && stmt.exprs[1].is(ExprKind::Call) &&
        stmt.exprs[1].parts[0].text == "range")
      uses_.names[stmt.exprs[0].text].is_integer = true;
    if (stmt.is(StmtKind::Return)) assignments_.push_back({result_name, false, stmt.exprs.data()});
    if (!stmt.is_assignment()) return;
    const syntax::Expr& target = stmt.exprs[0];
    if (stmt.is(StmtKind::AnnAssign)) {
      annotate(used_name(target), annotation_if_valid(cx_, stmt.exprs[1], scope));
    } else {
      uses_.updated.insert(target.is(ExprKind::Attribute) ? target.parts[0].text : target.text);
    }
    add_assignment(target, stmt.exprs.back());
  }

  void add_assignment(const syntax::Expr& target, const syntax::Expr& value) {
    if (target.is_sequence() && value.is_sequence() && target.parts.size() == value.parts.size()) {
      for (std::size_t i = 0; i < target.parts.size(); ++i)
        add_assignment(target.parts[i], value.parts[i]);
    } else if (const std::string name = used_name(without_subscripts(target)); !name.empty()) {
      assignments_.push_back({name, target.is(ExprKind::Subscript), &value});
    }
  }

  void collect(const syntax::Expr& expr, const Closure& function) {
    expressions_.push_back(&expr);
    if (expr.is(ExprKind::Attribute) && cx_.catalogue().contains("team." + expr.text))
      uses_.teams.insert(expr.parts[0].text);
    if (!expr.is(ExprKind::Call)) return;
    calls_[&expr] = resolve(expr, function);
    const std::string& callee = expr.parts[0].text;
    if (expr.parts.size() > 1 &&
        (callee.ends_with("Range") || callee == "PerTeam" || callee == "PerThread"))
      uses_.teams.insert(expr.parts[1].text);
    if (is_atomic_call(expr) && expr.parts.size() > 3)
      assignments_.push_back({used_name(expr.parts[1]), true, &expr.parts.back()});
  }

  std::optional<Value> callee_of(const syntax::Expr& callee, const Closure& caller) {
    const syntax::Expr* root = &callee;
    while (root->is(ExprKind::Attribute)) root = root->parts.data();
    if (!root->is(ExprKind::Name)) return std::nullopt;
    if (root == &callee && nested_.contains(callee.text))
      return Value(Closure{nested_.at(callee.text), caller.scope}, callee.span);
    if (root != &callee && !used_name(callee).empty())
      return find_member(caller.owner, callee.text);
    if (bindings_.contains(root->text)) return std::nullopt;
    const Override inside(cx_.scope, caller.scope);
    const Override quiet(cx_.diagnostics, Diagnostics{});
    std::optional<Value> value;
    cx_.attempt([&] { cx_.collect([&] { value = lower(cx_, callee); }); });
    return value;
  }

  Call resolve(const syntax::Expr& expr, const Closure& caller) {
    const std::optional<Value> callee = callee_of(expr.parts[0], caller);
    if (!callee) {
      const std::string& method = expr.parts[0].text;
      const bool counts = method == "extent" || cx_.catalogue().contains("team." + method);
      return {.result = counts ? ir::int_type() : Type{}};
    }
    if (const auto* named = callee->as<Named>()) {
      return {.library = named->path.substr(named->path.rfind('.') + 1),
              .result = named->path == "len" ? ir::int_type()
                                             : number_type(cx_, *callee).value_or(Type{})};
    }
    const auto* helper = callee->as<Closure>();
    if (helper == nullptr || depth_ >= limits::call_depth) return {};
    const syntax::Function& definition = *helper->definition;
    if (summaries_.try_emplace(&definition).second)
      summaries_[&definition] = UseFinder(cx_, summaries_, {}, depth_ + 1).find({*helper});

    Call call{.helper = *helper,
              .result = annotation_if_valid(cx_, definition.returns, helper->scope)};
    const auto& parameters = definition.parameters;
    std::size_t position = !parameters.empty() && parameters[0].name == "self" ? 1 : 0;
    for (const syntax::Expr& argument : std::span(expr.parts).subspan(1)) {
      if (argument.is(ExprKind::Starred)) break;
      if (argument.is(ExprKind::Keyword)) {
        const auto named = std::ranges::find(parameters, argument.text, &syntax::Parameter::name);
        if (named != parameters.end()) call.arguments.push_back({argument.parts.data(), &*named});
      } else if (position < parameters.size()) {
        call.arguments.push_back({&argument, &parameters[position++]});
      }
    }
    for (const Passed& passed : call.arguments) {
      if (summaries_.at(&definition).teams.contains(passed.parameter->name) ||
          annotation_of(call, passed).is(TypeKind::Team))
        uses_.teams.insert(passed.value->text);
    }
    return call;
  }

  Type annotation_of(const Call& call, const Passed& passed) {
    return annotation_if_valid(cx_, passed.parameter->annotation, call.helper->scope);
  }

  /// What the helper's annotation and its body show about a parameter.
  Use use_of(const Call& call, const Passed& passed) {
    Use use = summaries_.at(call.helper->definition).of(passed.parameter->name);
    const Type type = annotation_of(call, passed);
    if (type.is(TypeKind::None) || type == any_object()) return use;
    const bool is_real = mentions_real(passed.parameter->annotation);
    Use annotated{.leaning = leaning_of(type)};
    for (const Type* item = &type; item->is(TypeKind::FixedList); item = &item->element())
      annotated.rank = std::max(annotated.rank + 1, use.rank);
    if (type.is(TypeKind::View)) annotated.rank = type.rank();
    annotated.gets_floats = is_real && annotated.rank > 0;
    // An integer or a float is converted at the call, and a list stands for any view.
    const bool is_exact = type.is(TypeKind::View)
                              ? !is_real
                              : annotated.rank == 0 && annotated.leaning == Leaning::None;
    if (is_exact) annotated.declared = type;
    return annotated;
  }

  /// The operands whose type the value of `expr` has, if they agree.
  std::vector<const syntax::Expr*> operands_of(const syntax::Expr& expr) const {
    std::vector<const syntax::Expr*> operands;
    const auto add_from = [&](std::size_t first) {
      for (const syntax::Expr& part : std::span(expr.parts).subspan(first))
        operands.push_back(&part);
    };
    if (expr.is(ExprKind::Subscript)) return {expr.parts.data()};
    if (expr.is(ExprKind::Conditional)) return {expr.parts.data(), &expr.parts[2]};
    if (expr.is(ExprKind::Walrus)) return {&expr.parts[1]};
    if (expr.is(ExprKind::Binary) || expr.is_sequence() || expr.is(ExprKind::Slice) ||
        (expr.is(ExprKind::Unary) && expr.op != Operator::Not))
      add_from(0);
    const auto found = calls_.find(&expr);
    if (found == calls_.end() || !found->second.result.is(TypeKind::None)) return operands;
    const Call& call = found->second;
    if (call.library == "min" || call.library == "max" || call.library == "abs" ||
        gives_float(expr))
      add_from(1);
    for (const Passed& passed : call.arguments) {
      const Uses& helper = summaries_.at(call.helper->definition);
      if (helper.of(passed.parameter->name).family == helper.of(result_name).family)
        operands.push_back(passed.value);
    }
    return operands;
  }

  /// Whatever its operands are.
  bool gives_float(const syntax::Expr& expr) const {
    if (expr.is(ExprKind::Float) || (expr.is(ExprKind::Binary) && expr.op == Operator::Divide))
      return true;
    const auto found = calls_.find(&expr);
    if (found == calls_.end()) return false;
    const std::string& name = found->second.library;
    static const NameSet others = {"ceil", "floor", "gcd", "trunc"};
    return cx_.catalogue().contains("math." + name) && !name.starts_with("is") &&
           !others.contains(name);
  }

  // ---- What a name must be: ranks, integers and helpers' annotations ----

  void spread_needs() {
    for (const syntax::Expr* expr : expressions_) {
      for (const syntax::Expr& part : integer_parts(*expr)) need_integers(part);
      if (expr->is(ExprKind::Subscript)) need_view(*expr, {});
      if (is_atomic_call(*expr))
        need_view(expr->parts[1], {static_cast<int>(expr->parts[2].parts.size())});
      const auto call = calls_.find(expr);
      if (call == calls_.end()) continue;
      for (const Passed& passed : call->second.arguments)
        need(*passed.value, use_of(call->second, passed));
    }
    for (const auto& assignment : assignments_ | std::views::reverse) {
      if (assignment.is_element || types_.contains(assignment.name)) continue;  // These convert.
      Use use = uses_.of(assignment.name);
      if (bindings_[assignment.name] != 1) use = {.is_integer = use.is_integer};
      need(*assignment.value, use);
    }
  }

  void need(const syntax::Expr& value, const Use& use) {
    if (use.is_integer) need_integers(value);
    need_view(value, use);
  }

  /// `expr` has the rank and the declared type of `wanted`.
  void need_view(const syntax::Expr& expr, Use wanted) {
    if (expr.is(ExprKind::Subscript)) {
      const syntax::Expr& index = expr.parts[1];
      const auto subscripts =
          index.is(ExprKind::Tuple) ? std::span(index.parts) : std::span(&index, 1);
      const auto slices = std::ranges::count(subscripts, ExprKind::Slice, &syntax::Expr::kind);
      wanted.rank =
          static_cast<int>(subscripts.size()) + std::max(wanted.rank - static_cast<int>(slices), 0);
      if (!wanted.declared.is(TypeKind::View)) wanted.declared = {};
      return need_view(expr.parts[0], wanted);
    }
    if (used_name(expr).empty()) return;
    Use& use = uses_.names[used_name(expr)];
    const int rank = std::clamp(wanted.rank, use.rank, limits::rank);
    const bool declares = use.declared.is(TypeKind::None) && !wanted.declared.is(TypeKind::None);
    changed_ |= declares || rank != use.rank;
    use.rank = rank;
    if (declares) use.declared = wanted.declared;
  }

  void need_integers(const syntax::Expr& expr) {
    if (const std::string name = used_name(expr); !name.empty())
      changed_ |= !std::exchange(uses_.names[name].is_integer, true);
    if (gives_float(expr)) return;
    for (const syntax::Expr* operand : operands_of(expr)) need_integers(*operand);
  }

  // ---- What a name is likely to be: families and leanings ----

  Inputs inputs_of(const std::string& name) const {
    const Use use = uses_.of(name);
    if (const auto type = types_.find(name); type != types_.end())
      return {.known = leaning_of(type->second)};
    if (!use.declared.is(TypeKind::None)) return {.known = leaning_of(use.declared)};
    if (use.is_integer) return {.known = Leaning::Integer};
    return {{name}, Leaning::None, use.rank > 0};
  }

  Inputs inputs_of(const syntax::Expr& expr) const {
    if (const std::string name = used_name(expr); !name.empty())
      return expr.is(ExprKind::Attribute) || bindings_.contains(name) ? inputs_of(name) : Inputs{};
    Inputs inputs{.known = gives_float(expr) ? Leaning::Float : Leaning::None};
    if (const auto found = calls_.find(&expr); found != calls_.end()) {
      const Call& call = found->second;
      if (!call.result.is(TypeKind::None)) return {.known = leaning_of(call.result)};
      if (call.helper && returns_floats(summaries_.at(call.helper->definition)))
        inputs.known = Leaning::Float;
    }
    for (const syntax::Expr* operand : operands_of(expr)) inputs.add(inputs_of(*operand));
    return inputs;
  }

  static bool returns_floats(const Uses& helper) {
    const std::string family = helper.of(result_name).family;
    return std::ranges::any_of(helper.names, [&](const auto& entry) {
      return entry.second.gets_floats && entry.second.family == family;
    });
  }

  std::string family_of(std::string name) const {
    for (auto up = elders_.find(name); up != elders_.end(); up = elders_.find(name))
      name = up->second;
    return name;
  }

  void unite(const Inputs& inputs) {
    for (const std::string& name : inputs.open) {
      uses_.names.try_emplace(name);
      const std::string own = family_of(name);
      const std::string first = family_of(inputs.open[0]);
      if (own != first) elders_[std::max(own, first)] = std::min(own, first);
    }
  }

  void lean(const Inputs& inputs, Leaning leaning) {
    for (const std::string& name : inputs.open)
      uses_.names[name].leaning = std::max(uses_.names[name].leaning, leaning);
  }

  /// `value` is converted to a known type.
  void convert(const syntax::Expr& value, Leaning to) {
    const Inputs inputs = inputs_of(value);
    unite(inputs);
    // As in `cell: int = x[i] * scale`, arithmetic on elements is often cut to an integer.
    const bool may_be_cut =
        inputs.known == Leaning::Float || (inputs.has_elements && !value.is(ExprKind::Subscript));
    if (to != Leaning::Integer || !may_be_cut) lean(inputs, to);
  }

  void assign(const Assignment& assignment) {
    const Inputs target = inputs_of(assignment.name);
    if (target.open.empty()) return convert(*assignment.value, target.known);
    Inputs both = inputs_of(*assignment.value);
    const auto is_target = [&](const std::string& name) { return name == assignment.name; };
    if (both.known == Leaning::Float) uses_.names[assignment.name].gets_floats = true;
    if (assignment.value->op == Operator::Negate &&
        assignment.value->parts[0].is(ExprKind::Integer))
      uses_.names[assignment.name].gets_sentinel = true;
    if (std::ranges::all_of(both.open, is_target)) lean(target, both.known);
    both.add(target);
    unite(both);
  }

  void pass(const Call& call) {
    std::map<std::string, Inputs> by_family;
    for (const Passed& passed : call.arguments) {
      const Use use = use_of(call, passed);
      convert(*passed.value, use.leaning);
      const Inputs inputs = inputs_of(*passed.value);
      for (const std::string& name : inputs.open)
        uses_.names[name].gets_floats |= use.gets_floats && use.rank > 0;
      if (!use.family.empty()) by_family[use.family].add(inputs);
    }
    for (const auto& entry : by_family) unite(entry.second);
  }

  void find_families() {
    for (const Assignment& assignment : assignments_) assign(assignment);
    for (const syntax::Expr* expr : expressions_) {
      if (const auto call = calls_.find(expr); call != calls_.end()) pass(call->second);
      if (!expr->is(ExprKind::Compare)) continue;
      Inputs inputs;
      for (const syntax::Expr& part : expr->parts) inputs.add(inputs_of(part));
      unite(inputs);
      if (inputs.known == Leaning::Float || !inputs.has_elements) lean(inputs, inputs.known);
    }
  }

  Context& cx_;
  Summaries& summaries_;
  std::map<std::string, Type> types_;
  int depth_;
  Uses uses_;
  bool changed_ = false;
  std::map<std::string, int> bindings_;  // How often each local name is bound.
  std::map<std::string, const syntax::Function*> nested_;
  std::vector<const syntax::Expr*> expressions_;
  std::vector<Assignment> assignments_;
  std::map<const syntax::Expr*, Call> calls_;
  std::map<std::string, std::string> elders_;  // Each leads towards the name of its family.
};

}  // namespace

Use Uses::of(const std::string& name) const {
  const auto found = names.find(name);
  return found != names.end() ? found->second : Use{.family = name};
}

Uses find_uses(Context& cx, const std::vector<Closure>& functions,
               const std::map<std::string, Type>& known) {
  Summaries summaries;
  return UseFinder(cx, summaries, known, 0).find(functions);
}

Type annotation_if_valid(Context& cx, const syntax::Expr& annotation, Scope* scope) {
  const Override quiet(cx.diagnostics, Diagnostics{});
  Type type;
  cx.attempt([&] { type = lower_annotation(cx, annotation, scope); });
  return type;
}

}  // namespace pk2cpp::frontend::pykokkos
