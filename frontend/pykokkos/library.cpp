// A library's kernels take their types from the file's own launches, else from their annotations,
// else from how they use each parameter. The launchers assert these types, so C++ that disagrees
// fails to compile.
#include "frontend/pykokkos/pykokkos.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

/// How the body of a workunit uses each name.
struct Uses {
  std::map<std::string, int> ranks;
  NameSet integers;  // In an index, a range or a bitwise operation.
  NameSet teams;
  NameSet updated;
  NameSet tested;

  explicit Uses(const syntax::Function& workunit) {
    syntax::walk_expressions(workunit.body, [&](const syntax::Expr& expr) { note(expr); });
    std::vector<const syntax::Stmt*> assignments;
    syntax::walk(workunit.body, [&](const syntax::Stmt& stmt) {
      if (stmt.is(StmtKind::Assign) || stmt.is(StmtKind::AugAssign)) {
        const syntax::Expr& target = stmt.exprs[0];
        updated.insert(target.is(ExprKind::Attribute) ? target.parts[0].text : target.text);
        assignments.push_back(&stmt);
      }
      if (stmt.is(StmtKind::If)) tested.insert(stmt.exprs[0].text);
    });
    std::reverse(assignments.begin(), assignments.end());
    for (const syntax::Stmt* stmt : assignments) {
      if (integers.contains(stmt->exprs[0].text)) note_integers(stmt->exprs.back());
    }
  }

  void note_integers(const syntax::Expr& expr) {
    if (expr.is(ExprKind::Name)) integers.insert(expr.text);
    if (expr.is(ExprKind::Call)) return;
    for (const syntax::Expr& part : expr.parts) note_integers(part);
  }

  void note(const syntax::Expr& expr) {
    if (expr.is(ExprKind::Subscript)) {
      int rank = 0;
      const syntax::Expr* base = &expr;
      for (; base->is(ExprKind::Subscript); base = base->parts.data())
        rank +=
            base->parts[1].is(ExprKind::Tuple) ? static_cast<int>(base->parts[1].parts.size()) : 1;
      if (base->is(ExprKind::Name)) ranks[base->text] = std::max(ranks[base->text], rank);
      note_integers(expr.parts[1]);
    }
    if (expr.is(ExprKind::Binary) && expr.text.find_first_of("&|^<>") != std::string::npos)
      note_integers(expr);
    if (expr.is(ExprKind::Attribute) && is_catalogued("team." + expr.text))
      teams.insert(expr.parts[0].text);
    if (!expr.is(ExprKind::Call) || expr.parts.size() < 2) return;
    const std::string& callee = expr.parts[0].text;
    if (callee.ends_with("Range") || callee == "PerTeam" || callee == "PerThread")
      teams.insert(expr.parts[1].text);
    if (callee == "range" || callee.ends_with("Range"))
      std::for_each(expr.parts.begin() + 1, expr.parts.end(),
                    [&](const syntax::Expr& bound) { note_integers(bound); });
    if (callee.starts_with("atomic_") && expr.parts.size() > 2) {
      ranks[expr.parts[1].text] = static_cast<int>(expr.parts[2].parts.size());
      note_integers(expr.parts[2]);
    }
  }
};

/// What launches that could not be translated still show about a workunit.
struct Hints {
  std::optional<ir::Pattern> pattern;
  NameSet keywords;
  const syntax::Expr* reducer = nullptr;
};

std::map<std::string, Hints> find_hints(const syntax::Block& tree) {
  std::map<std::string, Hints> hints;
  syntax::walk_expressions(tree, [&](const syntax::Expr& call) {
    if (!call.is(ExprKind::Call) || !call.parts[0].text.starts_with("parallel_")) return;
    Hints seen{
        call.parts[0].text == "parallel_for"
            ? ir::Pattern::For
            : (call.parts[0].text == "parallel_scan" ? ir::Pattern::Scan : ir::Pattern::Reduce),
        {}};
    for (const syntax::Expr& argument : call.parts) {
      if (argument.is(ExprKind::Keyword)) seen.keywords.insert(argument.text);
      if (argument.is(ExprKind::Keyword) && argument.text == "reducer") seen.reducer = &argument;
    }
    for (std::size_t i = 2; i < std::min<std::size_t>(call.parts.size(), 4); ++i) {
      if (call.parts[i].is(ExprKind::Name) || call.parts[i].is(ExprKind::Attribute))
        hints.try_emplace(call.parts[i].text, seen);
    }
  });
  return hints;
}

Type parameter_type(Context& cx, const Closure& workunit, const syntax::Parameter& parameter,
                    const Uses& uses) {
  Type type = lower_annotation(cx, parameter.annotation, workunit.scope);
  int rank = 0;
  for (; type.is(TypeKind::FixedList); ++rank) type = Type(type.items[0]);
  if (type.is(TypeKind::None)) {
    const auto used = uses.ranks.find(parameter.name);
    rank = used == uses.ranks.end() ? rank : used->second;
    type = uses.integers.contains(parameter.name) ? ir::int_type() : ir::float_type();
  }
  if (rank > 0) type = Type::view(type.scalar, rank);
  type.atomic = type.is(TypeKind::View) && declared_atomic(cx, workunit, parameter.name);
  return type;
}

/// Whether the parameter after the accumulator makes a workunit that is never launched a scan.
bool is_final_flag(Context& cx, const Closure& workunit, const syntax::Parameter& parameter,
                   const Uses& uses) {
  const std::string& name = parameter.name;
  const Type annotation = lower_annotation(cx, parameter.annotation, workunit.scope);
  const bool tested = uses.tested.contains(name);
  if (!annotation.is(Scalar::Bool) && !(annotation.is(TypeKind::None) && tested)) return false;
  if (workunit.self || name.find("final") != std::string::npos ||
      name.find("last") != std::string::npos)
    return true;
  cx.refuse(Diag::BadLaunch, parameter.span,
            "'{}' could be a scan's final flag or a reduction's argument; launch '{}' in this "
            "file, or call a flag 'final'",
            name, workunit.definition->name);
}

Signature declared_signature(Context& cx, const Closure& workunit, const Hints& hints) {
  const syntax::Function& definition = *workunit.definition;
  const Uses uses(definition);
  const std::vector<const syntax::Parameter*> parameters =
      parameters_of(cx, workunit, workunit.self != nullptr);
  if (parameters.empty())
    cx.refuse(Diag::BadLaunch, definition.span, "'{}' has no parameter for an index",
              definition.name);
  const auto annotation = [&](std::size_t i) {
    return lower_annotation(cx, parameters[i]->annotation, workunit.scope);
  };

  // The parameters that no launch names come from the policy.
  std::size_t supplied = workunit.self ? parameters.size() : 1;
  const bool named_by_launch = hints.pattern && !hints.keywords.contains("args_0");
  while (named_by_launch && supplied < parameters.size() &&
         !hints.keywords.contains(parameters[supplied]->name) &&
         !parameters[supplied]->fallback.present())
    ++supplied;
  std::size_t accumulator = 1;
  while (accumulator < parameters.size() &&
         !is_accumulator(cx, parameters[accumulator]->annotation, workunit.scope))
    ++accumulator;
  if (accumulator == parameters.size() && hints.pattern && *hints.pattern != ir::Pattern::For) {
    accumulator = std::max<std::size_t>(
        1, supplied - std::min<std::size_t>(supplied, *hints.pattern == ir::Pattern::Scan ? 2 : 1));
  } else if (accumulator == parameters.size() && !hints.pattern && parameters.size() > 1 &&
             !parameters[1]->annotation.present() && uses.updated.contains(parameters[1]->name) &&
             !uses.ranks.contains(parameters[1]->name)) {
    accumulator = 1;
  }

  Signature signature;
  if (accumulator < parameters.size()) {
    const bool scans = !hints.pattern && accumulator + 1 < parameters.size() &&
                       is_final_flag(cx, workunit, *parameters[accumulator + 1], uses);
    signature.pattern = hints.pattern.value_or(scans ? ir::Pattern::Scan : ir::Pattern::Reduce);
  }
  const std::size_t rank = accumulator < parameters.size() ? accumulator : supplied;
  const bool teams = annotation(0).is(TypeKind::Team) || uses.teams.contains(parameters[0]->name);
  signature.policy.kind =
      teams ? TypeKind::TeamPolicy : (rank > 1 ? TypeKind::MDRangePolicy : TypeKind::RangePolicy);
  signature.policy.rank = teams ? 1 : (rank > 1 ? static_cast<int>(rank) : 0);
  if (hints.reducer != nullptr) signature.reducers = reducers_of(cx, lower(cx, *hints.reducer));
  for (const syntax::Parameter* parameter :
       split_parameters(cx, workunit, signature.pattern, teams ? 1 : rank,
                        signature.reducers.size(), definition.span)
           .rest) {
    signature.arguments[parameter->name] = parameter_type(cx, workunit, *parameter, uses);
  }
  return signature;
}

/// A functor as its annotations describe it.
Value declared_object(Context& cx, const Class& type) {
  const Type object = instance_type(cx, type, "declared", TypeKind::Object);
  Instance& instance = cx.instance(object);
  std::map<Span, std::string> in_source_order;
  for (const auto& [name, declared] : type.annotated_fields)
    in_source_order[declared.annotation->span] = name;
  // Fields that only the host uses may be annotated with anything.
  const Override quiet(cx.diagnostics, Diagnostics{});
  for (const auto& [span, name] : in_source_order) {
    const Class::FieldAnnotation& declared = type.annotated_fields.at(name);
    Type field;
    cx.attempt([&] { field = lower_annotation(cx, *declared.annotation, declared.scope); });
    if (field.is(TypeKind::View)) field = Type::array(field.scalar, field.rank, ir::Layout::Right);
    const std::string& spelling = declared.annotation->text;
    if (spelling.starts_with("Random_XorShift")) field = pool_type(spelling);
    if (as_kernel_argument(field))
      instance.fields[instance.add_field(name)].inference.add(field, span);
  }
  return {HostPath{nullptr, {}, object}, type.definition->span};
}

void add_launchers(Context& cx, const Closure& workunit,
                   const std::map<std::string, Hints>& hints) {
  const syntax::Function& definition = *workunit.definition;
  const auto [first, last] = cx.program.launches.equal_range(&definition);
  for (auto launch = first; launch != last; ++launch) {
    Signature signature = launch->second;
    signature.label.clear();
    signature.policy.space = ir::Space::Program;
    if (signature.policy.is(TypeKind::TeamPolicy)) signature.policy.rank = 1;
    launcher_for(cx, workunit, signature, {}, definition.span);
  }
  const auto found = hints.find(definition.name);
  if (first == last)
    launcher_for(cx, workunit,
                 declared_signature(cx, workunit, found != hints.end() ? found->second : Hints{}),
                 {}, definition.span);
}

}  // namespace

void lower_library(Context& cx, const syntax::Block& tree) {
  const std::map<std::string, Hints> hints = find_hints(tree);
  const Override as_kernel(cx.frame->nest, Nest::Flat);
  const auto is_workunit = [&](const syntax::Stmt& stmt) {
    return stmt.function && role_of(cx, stmt.function->decorators, cx.scope) == "pk.workunit";
  };
  for (const syntax::Stmt& stmt : tree) {
    if (is_workunit(stmt))
      cx.attempt([&] { add_launchers(cx, {stmt.function.get(), cx.scope}, hints); });
    const auto type = cx.program.classes.find(&stmt);
    if (type == cx.program.classes.end() || type->second.scope == nullptr) continue;
    for (const syntax::Stmt& method : stmt.blocks[0]) {
      if (!is_workunit(method)) continue;
      cx.attempt([&] {
        add_launchers(cx,
                      {method.function.get(), cx.scope, &type->second,
                       std::make_shared<Value>(declared_object(cx, type->second))},
                      hints);
      });
    }
  }
}

}  // namespace pk2cpp::frontend
