#include "frontend/dialects/pykokkos/functors.hpp"

#include <algorithm>
#include <set>

#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/dialects/pykokkos/random.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

constexpr std::string_view declared_mark = "declared ";

struct Field {
  std::string name;
  Span span;
  const syntax::Expr* annotation = nullptr;  // Its own, or that of the parameter it is set to.
  Scope* scope = nullptr;
  bool from_parameter = false;
};

Field& find_or_add(std::vector<Field>& fields, const std::string& name, Span span) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found != fields.end() ? *found : fields.emplace_back(Field{name, span});
}

void add_assigned(const Class& type, std::vector<Field>& fields) {
  if (type.base != nullptr) add_assigned(*type.base, fields);
  const auto member = type.members.find("__init__");
  if (member == type.members.end() || member->second.as<Closure>() == nullptr) return;
  const syntax::Function& constructor = *member->second.as<Closure>()->definition;
  syntax::walk(constructor.body, [&](const syntax::Stmt& stmt) {
    if (!stmt.is(StmtKind::Assign) && !stmt.is(StmtKind::AnnAssign)) return;
    const syntax::Expr& target = stmt.exprs[0];
    if (!target.is(ExprKind::Attribute) || target.parts[0].text != "self") return;
    Field& field = find_or_add(fields, target.text, target.span);
    for (const syntax::Parameter& parameter : constructor.parameters) {
      if (!stmt.exprs.back().is(ExprKind::Name) || stmt.exprs.back().text != parameter.name)
        continue;
      field = {target.text, target.span, &parameter.annotation, type.scope, true};
    }
  });
}

/// In the order in which the constructor first assigns them.
std::vector<Field> fields_of(const Class& type, const Example& example) {
  std::vector<Field> fields;
  add_assigned(type, fields);
  for (const auto& [name, declared] : type.annotated_fields) {
    Field& field = find_or_add(fields, name, declared.annotation->span);
    field = {name, field.span, declared.annotation, declared.scope};
  }
  for (std::size_t i = 0; example.constructed != nullptr && i < example.constructed->fields.size();
       ++i)
    find_or_add(fields, example.constructed->fields[i].name, type.definition->span);
  return fields;
}

/// Fields that only the host uses may be annotated with anything.
Type annotation_of(Context& cx, const Field& field) {
  if (field.annotation == nullptr) return {};
  if (field.annotation->text.starts_with("Random_XorShift"))
    return pool_type(field.annotation->text);
  return annotation_if_valid(cx, *field.annotation, field.scope);
}

Type as_field(const Type& type) {
  return type.is(TypeKind::View) ? ir::ArrayType{type.element(), type.rank(), ir::Layout::Right}
                                 : type;
}

/// Of kind None if it is left to the field's uses, and nothing if even they cannot show it.
std::optional<Type> type_of(Context& cx, const Field& field, const Example& example) {
  const Type annotation = annotation_of(cx, field);
  const bool is_open = !annotation.is(TypeKind::View) && !as_kernel_argument(annotation);
  // Annotations mean nothing in host code, so what was passed to the constructor counts for more.
  const bool yields = is_open || (field.from_parameter && annotation.is(TypeKind::View) &&
                                  !mentions_real(*field.annotation));
  if (yields && example.constructed != nullptr &&
      example.constructed->positions.contains(field.name))
    return *example.constructed->fields[example.constructed->positions.at(field.name)]
                .inference.current();
  const bool is_listed =
      example.declaration != nullptr &&
      std::ranges::count(example.declaration->parameters, field.name, &syntax::Parameter::name) > 0;
  const bool is_guessable = field.from_parameter && !field.annotation->present();
  if (is_open && !is_listed && !is_guessable && !annotation.is(TypeKind::FixedList))
    return std::nullopt;
  return as_field(stated_type(cx, field.name, annotation, example.declaration));
}

bool reads(const Closure& method, const Field& field) {
  bool found = false;
  syntax::walk_expressions(method.definition->body, [&](const syntax::Expr& expr) {
    found |=
        expr.is(ExprKind::Attribute) && expr.text == field.name && expr.parts[0].text == "self";
  });
  return found;
}

}  // namespace

std::vector<Closure> methods_of(Context& cx, const Class& type, std::string_view role) {
  std::vector<Closure> methods =
      type.base != nullptr ? methods_of(cx, *type.base, role) : std::vector<Closure>{};
  for (const syntax::Stmt& stmt : type.definition->blocks[0]) {
    if (!stmt.function) continue;
    std::erase_if(methods, [&](const Closure& method) {
      return method.definition->name == stmt.function->name;
    });
    if (role_of(cx, stmt.function->decorators, type.scope) == role)
      methods.push_back({stmt.function.get(), type.scope, &type});
  }
  return methods;
}

std::vector<Example> examples_of(Context& cx, const Class& type, const Declarations& declarations) {
  std::set<ir::RecordId> constructed;
  for (const auto& [key, id] : cx.knowledge.record_ids) {
    if (key.find(declared_mark) == std::string::npos) constructed.insert(id);
  }
  std::vector<Example> examples;
  for (const ir::RecordId id : constructed) {
    Instance& instance = cx.knowledge.instances[static_cast<std::size_t>(id)];
    if (instance.type == &type) examples.push_back({&instance});
  }
  const auto [first, last] = declarations.equal_range(type.definition->text);
  for (auto entry = first; entry != last; ++entry)
    examples.push_back({nullptr, entry->second.get()});
  if (examples.empty()) examples.emplace_back();
  return examples;
}

bool has_real_field(const Class& type, const Example& example) {
  return has_real_view(example.declaration) ||
         std::ranges::any_of(fields_of(type, example), [](const Field& field) {
           return field.annotation != nullptr && is_real_view(*field.annotation);
         });
}

std::vector<TypeSet> field_types(Context& cx, const Class& type, const Example& example,
                                 const std::vector<Closure>& workunits) {
  const std::vector<Field> fields = fields_of(type, example);
  for (std::size_t i = 0;
       example.declaration != nullptr && i < example.declaration->parameters.size(); ++i) {
    const syntax::Parameter& given = example.declaration->parameters[i];
    if (std::ranges::count(fields, given.name, &Field::name) == 0)
      cx.refuse(Diag::UnknownAttribute, given.span, "'{}' has no field '{}'", type.definition->text,
                given.name);
  }
  std::vector<Closure> methods = methods_of(cx, type, "pk.workunit");
  for (const Closure& method : methods_of(cx, type, "pk.function")) methods.push_back(method);

  std::map<std::string, Type> known;
  std::vector<OpenName> open;
  for (const Field& field : fields) {
    const auto is_reader = [&](const Closure& method) { return reads(method, field); };
    const std::optional<Type> stated = type_of(cx, field, example);
    if (!stated && std::ranges::any_of(workunits, is_reader)) {
      if (field.annotation != nullptr && view_of_records(cx, *field.annotation, field.scope))
        cx.refuse(Diag::BadAnnotation, field.span,
                  "a library's functor cannot hold records; pass '{}' to its workunits",
                  field.name);
      cx.refuse(Diag::BadAnnotation, field.span,
                "a library needs the type of the field '{}'; annotate it, construct the class in "
                "this file, or use --signature",
                field.name);
    }
    if (stated && !stated->is(TypeKind::None)) {
      known[field.name] = as_kernel_argument(*stated).value_or(*stated);
    } else if (stated) {
      open.push_back(open_name(field.name, field.span, annotation_of(cx, field)));
      open.back().is_used = std::ranges::any_of(methods, is_reader);
    }
  }
  // A checked number would add a parameter to the struct's template, which callers may spell out.
  const Offer offer{
      .varies = example.declaration == nullptr && example.constructed == nullptr,
      .checks_numbers = false,
      .precision = has_real_field(type, example) ? std::optional(cx.precision()) : std::nullopt};
  return sets_of_types(cx, open, find_uses(cx, methods, known), offer);
}

Type declared_object(Context& cx, const Class& type, const Example& example, const TypeSet& set) {
  const std::vector<Field> fields = fields_of(type, example);
  std::vector<Type> types;
  std::string variant(declared_mark);
  for (const Field& field : fields) {
    const auto chosen = set.types.find(field.name);
    variant += key_of(types.emplace_back(chosen != set.types.end()
                                             ? as_field(chosen->second)
                                             : type_of(cx, field, example).value_or(Type{})));
  }
  Type object = instance_type(cx, type, variant, TypeKind::Object);
  Instance& instance = cx.instance(object);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!types[i].is(TypeKind::None))
      instance.fields[instance.add_field(fields[i].name)].inference.add(types[i], fields[i].span);
  }
  return object;
}

}  // namespace pk2cpp::frontend::pykokkos
