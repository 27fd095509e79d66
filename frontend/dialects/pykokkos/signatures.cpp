#include "frontend/dialects/pykokkos/signatures.hpp"

#include <algorithm>

#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/syntax/parser.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

using syntax::ExprKind;

const syntax::Parameter* find_parameter(const syntax::Function* function, const std::string& name) {
  if (function == nullptr) return nullptr;
  const auto found = std::ranges::find(function->parameters, name, &syntax::Parameter::name);
  return found == function->parameters.end() ? nullptr : &*found;
}

/// Lists reach a kernel as views.
Type as_view(Type type) {
  int rank = 0;
  for (; type.is(TypeKind::FixedList); ++rank) type = Type(type.element());
  return rank > 0 && type.is(TypeKind::Number) ? Type::view(type.scalar(), rank) : type;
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

using Parameters = std::vector<const syntax::Parameter*>;

/// The position of the first accumulator, or the number of parameters if there is none. One that
/// has no annotation lies between the positions `first` and `last`.
std::size_t find_accumulator(Context& cx, const Closure& workunit, const Parameters& parameters,
                             std::size_t first, std::size_t last, const Hints& hints,
                             const Uses& uses) {
  for (std::size_t i = 1; i < parameters.size(); ++i) {
    if (is_accumulator(cx, parameters[i]->annotation, workunit.scope)) return i;
  }
  if (hints.pattern == ir::Pattern::For) return parameters.size();
  for (std::size_t i = first; i <= last && i < parameters.size(); ++i) {
    const std::string& name = parameters[i]->name;
    if (parameters[i]->annotation.present() || !uses.updated.contains(name) ||
        uses.of(name).rank > 0 || hints.keywords.contains(name))
      continue;
    if (!hints.pattern && hints.declaration == nullptr && !workunit.self) {
      cx.diagnostics.warning(Diag::GuessedSignature, parameters[i]->span,
                             fmt::format("'{}' is updated, so it is taken for an accumulator; "
                                         "annotate it, with pk.Acc if it is one",
                                         name));
    }
    return i;
  }
  if (!hints.pattern) return parameters.size();
  return std::max(first, hints.pattern == ir::Pattern::Scan ? last - 1 : last);
}

/// Nothing tells `fluxes(i: int, j: int, ...)` from `shift(i: int, by: int, ...)`.
void warn_of_second_index(Context& cx, const Closure& workunit, const syntax::Parameter& second,
                          const Uses& uses) {
  const Type type = lower_annotation(cx, second.annotation, workunit.scope);
  const Use use = uses.of(second.name);
  const bool is_integer = type.is(TypeKind::None)
                              ? use.is_integer || use.leaning == Leaning::Integer
                              : type.is(TypeKind::Number) && ir::is_integer(type.scalar());
  if (!is_integer) return;
  cx.diagnostics.warning(
      Diag::GuessedSignature, second.span,
      fmt::format("'{}' is taken for an argument, but could be an index; say how many '{}' has, "
                  "as in @pk.workunit(indices=2) or (indices=1)",
                  second.name, workunit.definition->name));
}

/// A signature lists what a launch would pass.
void check_declaration(Context& cx, const syntax::Function& declaration, const Closure& workunit,
                       const Leading& leading) {
  const std::string& name = workunit.definition->name;
  std::vector<std::string> names;
  names.reserve(leading.rest.size());
  for (const syntax::Parameter* parameter : leading.rest) names.push_back(parameter->name);
  for (const syntax::Parameter& given : declaration.parameters) {
    const bool is_argument = std::ranges::count(names, given.name) > 0;
    if (is_argument && !is_accumulator(cx, given.annotation, cx.scope)) continue;
    if (find_parameter(workunit.definition, given.name) != nullptr)
      cx.refuse(Diag::BadLaunch, given.span,
                "the policy supplies '{}'; a signature lists only the arguments after it",
                given.name);
    cx.refuse(Diag::BadLaunch, given.span, "'{}' takes no argument '{}'{}", name, given.name,
              suggestion(given.name, names));
  }
}

}  // namespace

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

Hints hints_of(const syntax::Function& declaration) {
  Hints hints;
  hints.declaration = &declaration;
  for (const syntax::Parameter& parameter : declaration.parameters)
    hints.keywords.insert(parameter.name);
  if (declaration.returns.present()) {
    hints.pattern = ir::Pattern::Reduce;
    hints.reducer = &declaration.returns;
  }
  return hints;
}

Declarations read_declarations(Context& cx) {
  Declarations declarations;
  for (const std::string& signature : cx.knowledge.options.signatures) {
    const std::size_t opening = std::min(signature.find('('), signature.size());
    std::string name = signature.substr(0, opening);
    std::erase(name, ' ');
    std::string text = "def " + name + signature.substr(opening) + ": ...\n";
    std::replace(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(name.size()) + 4, '.',
                 '_');
    const std::optional<syntax::Block> tree =
        syntax::parse(cx.knowledge.sources.add("<signature>", text), cx.diagnostics);
    if (tree) declarations.emplace(name, tree->front().function);
  }
  return declarations;
}

Type stated_type(Context& cx, const std::string& name, const Type& annotation,
                 const syntax::Function* declaration) {
  Type own = as_view(annotation);
  if (const syntax::Parameter* given = find_parameter(declaration, name)) {
    const Type type = as_view(lower_annotation(cx, given->annotation, cx.scope));
    if (!type.is(TypeKind::None) && !own.is(TypeKind::None) && !ir::same_storage(type, own))
      cx.refuse(Diag::TypeMismatch, given->span, "'{}' is annotated {}, but this says {}", name,
                ir::to_string(own), ir::to_string(type));
    if (!type.is(TypeKind::None)) return type;
  }
  return own;
}

OpenName open_name(const std::string& name, Span span, const Type& annotation) {
  OpenName open{name, span};
  for (const Type* item = &annotation; item->is(TypeKind::FixedList); item = &item->element())
    ++open.list_depth;
  return open;
}

Draft draft_signature(Context& cx, const Closure& workunit, const Hints& hints,
                      const Offer& offer) {
  const syntax::Function& definition = *workunit.definition;
  const Uses uses = find_uses(cx, {workunit});
  const Parameters parameters = parameters_of(cx, workunit, workunit.self != nullptr);
  if (parameters.empty())
    cx.refuse(Diag::BadLaunch, definition.span, "'{}' has no parameter for an index",
              definition.name);
  const auto annotation = [&](const syntax::Parameter* parameter) {
    return lower_annotation(cx, parameter->annotation, workunit.scope);
  };

  // The parameters that no launch names come from the policy.
  const bool named =
      hints.declaration != nullptr || (hints.pattern && !hints.keywords.contains("args_0"));
  const auto may_be_supplied = [&](const syntax::Parameter* parameter) {
    const Type type = annotation(parameter);
    return !hints.keywords.contains(parameter->name) && !parameter->fallback.present() &&
           uses.of(parameter->name).rank == 0 &&
           (type.is(TypeKind::None) || type.is(TypeKind::Number));
  };
  const std::optional<std::size_t> stated = stated_indices(cx, workunit);
  std::size_t supplied = stated.value_or(1);
  while (!stated && (named || workunit.self) && supplied < parameters.size() &&
         may_be_supplied(parameters[supplied]))
    ++supplied;
  const std::size_t accumulator =
      find_accumulator(cx, workunit, parameters, stated.value_or(1),
                       stated.value_or(std::max<std::size_t>(supplied, 2) - 1), hints, uses);

  Signature signature;
  if (accumulator < parameters.size()) {
    const bool scans = !hints.pattern && accumulator + 1 < parameters.size() &&
                       !hints.keywords.contains(parameters[accumulator + 1]->name) &&
                       is_final_flag(cx, workunit, *parameters[accumulator + 1], uses);
    signature.pattern = hints.pattern.value_or(scans ? ir::Pattern::Scan : ir::Pattern::Reduce);
  }
  const std::size_t rank =
      stated.value_or(accumulator < parameters.size() ? accumulator : supplied);
  const bool teams =
      annotation(parameters[0]).is(TypeKind::Team) || uses.teams.contains(parameters[0]->name);
  signature.policy = ir::RangePolicyType{};
  if (rank > 1) signature.policy = ir::MDRangePolicyType{static_cast<int>(rank)};
  if (teams) signature.policy = ir::TeamPolicyType{.has_vector_length = true};
  if (hints.reducer != nullptr) signature.reducers = reducers_of(cx, lower(cx, *hints.reducer));
  const Leading leading = split_parameters(cx, workunit, signature.pattern, teams ? 1 : rank,
                                           signature.reducers.size(), definition.span);
  if (hints.declaration != nullptr) check_declaration(cx, *hints.declaration, workunit, leading);
  if (!stated && !named && !teams && signature.pattern == ir::Pattern::For &&
      !leading.rest.empty() && may_be_supplied(leading.rest[0]))
    warn_of_second_index(cx, workunit, *leading.rest[0], uses);

  std::map<std::string, Type> known;
  for (const syntax::Parameter* index : leading.indices) known[index->name] = ir::int_type();
  for (const syntax::Parameter* each : leading.accumulators)
    known[each->name] = each->annotation.present() ? annotation(each) : ir::float_type();
  std::vector<OpenName> open;
  for (const syntax::Parameter* parameter : leading.rest) {
    const bool may_name_class =
        parameter->annotation.is(ExprKind::Name) || parameter->annotation.is(ExprKind::Attribute);
    std::optional<Type> declared = view_of_records(cx, parameter->annotation, workunit.scope);
    if (const syntax::Parameter* given = find_parameter(hints.declaration, parameter->name);
        given != nullptr && !declared)
      declared = view_of_records(cx, given->annotation, cx.scope);
    if (may_name_class && !declared)
      declared = declared_struct(cx, annotation_value(cx, parameter->annotation, workunit.scope));
    const Type type =
        declared ? *declared
                 : stated_type(cx, parameter->name, annotation(parameter), hints.declaration);
    if (type == any_object()) {
      cx.refuse(Diag::BadAnnotation, parameter->annotation.span,
                "a launcher cannot take an object of a Python class; pass its fields, a dataclass "
                "or a C++ struct");
    }
    if (type.is(TypeKind::None))
      open.push_back(open_name(parameter->name, parameter->span, annotation(parameter)));
    signature.arguments[parameter->name] = known[parameter->name] = type;
  }
  return {signature, sets_of_types(cx, open, find_uses(cx, {workunit}, known), offer)};
}

bool is_real_view(const syntax::Expr& annotation) {
  return mentions_real(annotation) && annotation.is(ExprKind::Subscript) &&
         annotation.parts[0].text.starts_with("View");
}

bool has_real_view(const syntax::Function* function) {
  return function != nullptr &&
         std::ranges::any_of(function->parameters, is_real_view, &syntax::Parameter::annotation);
}

}  // namespace pk2cpp::frontend::pykokkos
