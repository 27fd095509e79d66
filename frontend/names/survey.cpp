#include "frontend/names/survey.hpp"

#include <algorithm>
#include <unordered_set>

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

void for_each_leaf(const syntax::Expr& target,
                   const std::function<void(const syntax::Expr&)>& visit) {
  if (!target.is_sequence() && !target.is(ExprKind::Starred)) return visit(target);
  for (const syntax::Expr& item : target.parts) for_each_leaf(item, visit);
}

void for_each_target(const syntax::Stmt& stmt,
                     const std::function<void(const syntax::Expr&)>& visit) {
  if (stmt.is(StmtKind::Assign) || stmt.is(StmtKind::Delete)) {
    const std::size_t count = stmt.exprs.size() - (stmt.is(StmtKind::Assign) ? 1 : 0);
    for (std::size_t i = 0; i < count; ++i) for_each_leaf(stmt.exprs[i], visit);
  } else if (stmt.is(StmtKind::AugAssign) || stmt.is(StmtKind::AnnAssign) ||
             stmt.is(StmtKind::For)) {
    for_each_leaf(stmt.exprs[0], visit);
  } else if (stmt.is(StmtKind::With) || stmt.is(StmtKind::Try)) {
    for (const syntax::Expr& alias : stmt.exprs) for_each_leaf(alias.parts[1], visit);
  }
}

bool updates(const syntax::Stmt& stmt, const std::string& name) {
  if (!stmt.is(StmtKind::Assign)) return stmt.is(StmtKind::AugAssign);
  const std::function<bool(const syntax::Expr&)> surely_reads = [&](const syntax::Expr& expr) {
    if (expr.is(ExprKind::Name)) return expr.text == name;
    if (expr.is(ExprKind::Conditional)) return surely_reads(expr.parts[1]);
    if (expr.is(ExprKind::Logical)) return surely_reads(expr.parts[0]);
    return !expr.is(ExprKind::Comprehension) && std::ranges::any_of(expr.parts, surely_reads);
  };
  return surely_reads(stmt.exprs.back());
}

void survey_block(const syntax::Block& block, Locals& locals) {
  for (const syntax::Stmt& stmt : block) {
    for_each_bound_name(stmt, [&](const std::string& name) {
      if (++locals.bindings[name] == 1) locals.only_updated.insert(name);
      if (!updates(stmt, name)) locals.only_updated.erase(name);
    });
    if (stmt.is(StmtKind::Global) || stmt.is(StmtKind::Nonlocal)) {
      for (const syntax::Expr& name : stmt.exprs)
        (stmt.is(StmtKind::Global) ? locals.globals : locals.nonlocals).insert(name.text);
    }
    locals.returns_value |=
        stmt.is(StmtKind::Return) && stmt.exprs[0].present() && stmt.exprs[0].text != "None";
    if (stmt.is(StmtKind::Class)) continue;
    for (const syntax::Block& nested : stmt.blocks) survey_block(nested, locals);
  }
}

/// The name in `name.sum()` or `np.sum(name)`, or likewise for a mean.
const syntax::Expr* added_up_in(const syntax::Expr& call) {
  if (!call.is(ExprKind::Call) || !call.parts[0].is(ExprKind::Attribute) ||
      (call.parts[0].text != "sum" && call.parts[0].text != "mean"))
    return nullptr;
  const syntax::Expr& owner = call.parts[0].parts[0];
  const bool is_numpys = call.parts.size() == 2 && (owner.text == "np" || owner.text == "numpy");
  const syntax::Expr* operand = is_numpys                ? &call.parts[1]
                                : call.parts.size() == 1 ? &owner
                                                         : nullptr;
  return operand != nullptr && operand->is(ExprKind::Name) ? operand : nullptr;
}

void survey_sums(const syntax::Block& body, Locals& locals) {
  std::unordered_map<std::string, int> other_uses;
  syntax::walk_expressions(body, [&](const syntax::Expr& expr) {
    if (expr.is(ExprKind::Name)) ++other_uses[expr.text];
    if (expr.is(ExprKind::Walrus)) ++other_uses[expr.parts[0].text];  // It reads the name too.
    if (const syntax::Expr* name = added_up_in(expr)) --other_uses[name->text];
  });
  // The one other use is the assignment.
  for (const auto& [name, count] : locals.bindings) {
    if (count == 1 && other_uses[name] == 1 && !locals.parameters.contains(name))
      locals.only_added_up.insert(name);
  }
}

/// The variable, or the attribute, whose items a store to `target` changes.
const syntax::Expr& container_of(const syntax::Expr& target) {
  return target.is(ExprKind::Subscript) ? container_of(target.parts[0]) : target;
}

/// The argument of a call of NumPy that may be a list of fields, which it only reads.
const syntax::Expr* dtype_argument(const syntax::Expr& call, const NameSet& numpy) {
  if (!call.is(ExprKind::Call) || !call.parts[0].is(ExprKind::Attribute) ||
      !numpy.contains(call.parts[0].parts[0].text))
    return nullptr;
  for (const syntax::Expr& argument : call.parts) {
    if (argument.is(ExprKind::Keyword) && argument.text == "dtype") return argument.parts.data();
  }
  const std::string& name = call.parts[0].text;
  const std::size_t position = name == "dtype" ? 1 : name == "zeros" || name == "empty" ? 2 : 0;
  return position > 0 && position < call.parts.size() ? &call.parts[position] : nullptr;
}

/// `new_object` is what the constructor that has this block calls its object.
void survey_stores(const syntax::Block& block, std::optional<std::string_view> new_object,
                   Habits& habits) {
  for (const syntax::Stmt& stmt : block) {
    for_each_target(stmt, [&](const syntax::Expr& target) {
      const syntax::Expr& container = container_of(target);
      if (target.is(ExprKind::Subscript)) habits.escaping_names.insert(container.text);
      if (target.is(ExprKind::Subscript)) habits.filled_names.insert(container.text);
      if (container.is(ExprKind::Attribute) &&
          !(container.parts[0].is(ExprKind::Name) && container.parts[0].text == new_object)) {
        habits.mutated_fields.insert(container.text);
      }
    });
    if (stmt.is(StmtKind::Global) || stmt.is(StmtKind::Nonlocal)) {
      for (const syntax::Expr& name : stmt.exprs) habits.rebound_from_afar.insert(name.text);
    }
    for (const syntax::Block& nested : stmt.blocks) survey_stores(nested, new_object, habits);
    if (!stmt.function) continue;
    const syntax::Function& function = *stmt.function;
    const bool constructs = function.name == "__init__" && !function.parameters.empty();
    survey_stores(
        function.body,
        constructs ? std::optional<std::string_view>(function.parameters[0].name) : std::nullopt,
        habits);
  }
}

}  // namespace

void for_each_target_name(const syntax::Expr& target,
                          const std::function<void(const std::string&)>& visit) {
  for_each_leaf(target, [&](const syntax::Expr& leaf) {
    if (leaf.is(ExprKind::Name)) visit(leaf.text);
  });
}

void for_each_bound_name(const syntax::Stmt& stmt,
                         const std::function<void(const std::string&)>& visit) {
  for_each_target(stmt, [&](const syntax::Expr& target) { for_each_target_name(target, visit); });
  if (stmt.is(StmtKind::Def)) visit(stmt.function->name);
  if (stmt.is(StmtKind::Class)) visit(stmt.text);
  for (std::size_t i = 1; stmt.is(StmtKind::Match) && i < stmt.exprs.size(); ++i) {
    for_each_target_name(stmt.exprs[i].parts[0], [&](const std::string& name) {
      if (name != "_") visit(name);
    });
  }
  for (const syntax::Expr& expr : stmt.exprs) {
    if (stmt.is(StmtKind::Import) || stmt.is(StmtKind::ImportFrom)) {
      const std::string& name = expr.parts[expr.parts[1].present() ? 1 : 0].text;
      visit(name.substr(0, name.find('.')));
    }
    syntax::walk(expr, [&](const syntax::Expr& part) {
      if (part.is(ExprKind::Walrus)) visit(part.parts[0].text);
    });
  }
}

Locals survey_locals(const syntax::Block& body) {
  Locals locals;
  survey_block(body, locals);
  return locals;
}

Locals survey_locals(const syntax::Function& function) {
  Locals locals = survey_locals(function.body);
  for (const std::string& name : locals.globals) locals.bindings.erase(name);
  for (const std::string& name : locals.nonlocals) locals.bindings.erase(name);
  for (const syntax::Parameter& parameter : function.parameters)
    locals.parameters.insert(parameter.name);
  survey_sums(function.body, locals);
  return locals;
}

void Habits::survey(const syntax::Block& module) {
  survey_stores(module, std::nullopt, *this);
  for (const syntax::Stmt& stmt : module) {
    if (stmt.is(StmtKind::Expression))
      syntax::walk(stmt.exprs[0],
                   [&](const syntax::Expr& part) { filled_names.insert(part.text); });
  }
  std::unordered_set<const syntax::Expr*> harmless;
  NameSet numpy;
  syntax::walk(module, [&](const syntax::Stmt& stmt) {
    for (const syntax::Expr& alias : stmt.exprs) {
      if (stmt.is(StmtKind::Import) && alias.parts[0].text == "numpy")
        numpy.insert(alias.parts[alias.parts[1].present() ? 1 : 0].text);
    }
    if (stmt.is(StmtKind::ImportFrom)) {
      for (const syntax::Expr& alias : stmt.exprs)
        harmless.insert({alias.parts.data(), &alias.parts[1]});
    }
    if (stmt.is(StmtKind::For)) harmless.insert(&stmt.exprs[1]);
    if (stmt.is(StmtKind::Assign) || stmt.is(StmtKind::AnnAssign))
      harmless.insert(stmt.exprs.data());
  });
  syntax::walk_expressions(module, [&](const syntax::Expr& expr) {
    if (expr.is(ExprKind::Subscript)) harmless.insert(expr.parts.data());
    if (expr.is(ExprKind::Call) &&
        (expr.parts[0].text == "len" || expr.parts[0].text == "enumerate"))
      harmless.insert(&expr.parts.back());
    if (const syntax::Expr* dtype = dtype_argument(expr, numpy))
      for_each_leaf(*dtype, [&](const syntax::Expr& leaf) { harmless.insert(&leaf); });
    const bool only_read = harmless.erase(&expr) > 0;
    if ((expr.is(ExprKind::Name) || expr.is(ExprKind::Attribute)) && !only_read)
      escaping_names.insert(expr.text);
    if (expr.is(ExprKind::Walrus)) rebound_from_afar.insert(expr.parts[0].text);
    // A constructor that runs again, or for a base class, changes an object that already exists.
    reinitialises |= expr.is(ExprKind::Attribute) && expr.text == "__init__";
    grows_lists |= expr.is(ExprKind::Attribute) && expr.text == "append";
  });
}

}  // namespace pk2cpp::frontend
