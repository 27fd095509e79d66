// Live functions and classes. Python has already evaluated their decorators, annotations and
// defaults, in scopes that may be gone, so those are replaced by names that lead to the results.
#include <algorithm>

#include "frontend/live/world.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/records.hpp"

namespace pk2cpp::frontend::live {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

// No Python name starts so.
constexpr std::string_view role_name = "<role>";
constexpr std::string_view annotation_prefix = "<annotation>";
constexpr std::string_view default_prefix = "<default>";

syntax::Expr name_for(std::string_view prefix, const std::string& rest, Span span) {
  return {ExprKind::Name, span, std::string(prefix) + rest};
}

}  // namespace

ObjectId World::default_of(ObjectId function, const syntax::Function& definition,
                           std::size_t parameter) {
  const auto& parameters = definition.parameters;
  if (parameters[parameter].kind == syntax::ParameterKind::KeywordOnly) {
    return interpreter_.entry(interpreter_.attribute(function, "__kwdefaults__"),
                              parameters[parameter].name);
  }
  const auto later = std::count_if(parameters.begin() + static_cast<std::ptrdiff_t>(parameter),
                                   parameters.end(), [](const syntax::Parameter& other) {
                                     return other.fallback.present() &&
                                            other.kind != syntax::ParameterKind::KeywordOnly;
                                   });
  const ObjectId defaults = interpreter_.attribute(function, "__defaults__");
  return interpreter_.item(defaults, interpreter_[defaults].line - later);
}

void World::use_live_annotations(ObjectId function, syntax::Function& copy) {
  if (interpreter_[function].borrows_annotations) return;
  // A notation's decorator may list the types, which it has added to the annotations.
  const bool listed = cx_.catalogue().decorator(roles_[function]) == Decorator::Notation;
  const auto replace = [&](const std::string& name, syntax::Expr& annotation, Span owner) {
    if (!annotation.present() && !listed) return;
    const ObjectId annotations = interpreter_.attribute(function, "__annotations__");
    const Kind kind = interpreter_[interpreter_.entry(annotations, name)].kind;
    if (kind == Kind::Missing || kind == Kind::Text) return;  // Python has not evaluated it.
    syntax::Expr live =
        name_for(annotation_prefix, name, annotation.present() ? annotation.span : owner);
    if (!listed) live.parts.push_back(std::move(annotation));  // For Dialect::sets_precision.
    annotation = std::move(live);
  };
  if (!listed) replace("return", copy.returns, copy.span);
  for (syntax::Parameter& parameter : copy.parameters)
    replace(parameter.name, parameter.annotation, parameter.span);
}

void World::use_live_defaults(ObjectId function, syntax::Function& copy) {
  auto& parameters = copy.parameters;
  const auto positional_end = std::ranges::find_if(parameters, [](const syntax::Parameter& one) {
    return one.kind == syntax::ParameterKind::Variadic ||
           one.kind == syntax::ParameterKind::KeywordOnly ||
           one.kind == syntax::ParameterKind::Keywords;
  });
  const auto has_default = [](const syntax::Parameter& one) { return one.fallback.present(); };
  // `__defaults__` may have been given another length. It belongs to the last parameters.
  std::ptrdiff_t count = 0;
  if (std::any_of(parameters.begin(), positional_end, has_default)) {
    const Object& defaults = interpreter_[interpreter_.attribute(function, "__defaults__")];
    count = defaults.kind == Kind::Sequence ? defaults.line : 0;
  }
  for (auto one = parameters.begin(); one != parameters.end(); ++one) {
    const bool has_one = one < positional_end ? positional_end - one <= count : has_default(*one);
    const Span span = has_default(*one) ? one->fallback.span : one->span;
    one->fallback = has_one
                        ? name_for(default_prefix, std::to_string(one - parameters.begin()), span)
                        : syntax::Expr{};
  }
}

syntax::Function World::with_live_header(ObjectId function, const syntax::Function& written) {
  syntax::Function copy = written;
  copy.decorators.clear();
  if (!roles_[function].empty()) copy.decorators.push_back(name_for(role_name, "", written.span));
  for (const std::string& name : interpreter_[function].switches) {
    copy.decorators.at(0).parts.push_back(
        {ExprKind::Keyword, written.span, name, {{ExprKind::Singleton, written.span, "True"}}});
  }
  use_live_annotations(function, copy);
  use_live_defaults(function, copy);
  return copy;
}

Closure World::closure(ObjectId function, const std::string& role, Span span) {
  const Object& object = interpreter_[function];
  const Definition definition = definitions_.find(cx_, object, span);
  roles_.try_emplace(function, role.empty() ? object.role : role);
  auto copy = definitions_.functions.find(function);
  if (copy == definitions_.functions.end()) {
    copy =
        definitions_.functions.emplace(function, with_live_header(function, *definition.function))
            .first;
  }
  const Class* owner = nullptr;
  if (const syntax::Stmt* type = definition.enclosing_class)
    owner = &method_owners_.try_emplace(type, Class{type}).first->second;
  return {&copy->second, &scope_of(function, definition.file), owner};
}

Scope& World::scope_of(ObjectId function, const File* file) {
  Scope*& scope = scopes_[function];
  if (scope != nullptr) return *scope;
  static const Locals no_locals;
  scope = &cx_.add_scope(fmt::format("live{}", static_cast<int>(function)), no_locals, nullptr);
  scope->frame = &host_;
  scope->find_live = [this, function, file](const std::string& name, Span span) {
    return look_up(function, file, name, span);
  };
  return *scope;
}

std::optional<Value> World::look_up(ObjectId function, const File* file, const std::string& name,
                                    Span span) {
  if (name == role_name) return Value(Named{roles_.at(function)}, span);
  if (file == nullptr) return std::nullopt;
  if (name.starts_with(annotation_prefix)) {
    const ObjectId annotations = interpreter_.attribute(function, "__annotations__");
    return value_of(interpreter_.entry(annotations, name.substr(annotation_prefix.size())),
                    {"", span, true});
  }
  if (name.starts_with(default_prefix)) {
    const std::size_t parameter = std::stoul(name.substr(default_prefix.size()));
    return value_of(default_of(function, definitions_.functions.at(function), parameter),
                    {"", span, true});
  }
  const std::vector<std::string>& free = interpreter_[function].names;
  if (const auto position = std::ranges::find(free, name); position != free.end()) {
    const ObjectId cell =
        interpreter_.item(interpreter_.attribute(function, "__closure__"), position - free.begin());
    return value_of(interpreter_.attribute(cell, "cell_contents"), {name, span});
  }
  if (std::optional<Value> field = bare_field(name, span)) return field;
  const ObjectId global = interpreter_.entry(interpreter_.attribute(function, "__globals__"), name);
  if (interpreter_[global].kind == Kind::Missing) return std::nullopt;
  return value_of(
      global, {name, span, freezing_ != Freezing::Nothing && file->literal_names.contains(name)});
}

/// As in PyKokkos, a kernel may leave out the `self.` before an annotated field.
std::optional<Value> World::bare_field(const std::string& name, Span span) {
  const Scope* method = cx_.scope;
  while (method != nullptr && !method->self) method = method->parent;
  const auto* self =
      method != nullptr ? dynamic_cast<const Namespace*>(method->self->entity()) : nullptr;
  if (self == nullptr || !fields_of(self->id(), span).contains(name)) return std::nullopt;
  return attribute(self->id(), name, span);
}

const World::Fields& World::fields_of(ObjectId instance, Span span) {
  const auto [fields, added] = fields_.try_emplace(instance);
  if (!added || interpreter_[instance].kind != Kind::Instance) return fields->second;
  // A constructor may have no source, as that of a dataclass.
  const Override quiet(cx_.diagnostics, Diagnostics{});
  for (const ObjectId constructor : interpreter_[instance].parts) {
    if (interpreter_[constructor].kind != Kind::Function) continue;
    cx_.attempt([&, &found = fields->second] {
      const Definition definition = definitions_.find(cx_, interpreter_[constructor], span);
      const Class owner{definition.enclosing_class};
      add_annotated_fields({definition.function, &scope_of(constructor, definition.file),
                            owner.definition != nullptr ? &owner : nullptr},
                           found);
    });
  }
  return fields->second;
}

std::optional<Scalar> World::precision_of(ObjectId instance, Span span) {
  for (const auto& [name, declared] : fields_of(instance, span)) {
    if (!cx_.language().ask(&Dialect::sets_precision, *declared.annotation)) continue;
    const Type& type = interpreter_[interpreter_.attribute(instance, name)].type;
    if (type.is(TypeKind::Array)) return type.scalar();
  }
  return std::nullopt;
}

void World::declare_fields(ObjectId id, Class& type) {
  const Object& object = interpreter_[id];
  const auto is = [&](const char* sort) { return std::ranges::count(object.switches, sort) > 0; };
  if (is("dataclass"))
    type.form = is("frozen") ? Class::Form::FrozenDataclass : Class::Form::Dataclass;
  if (is("named_tuple")) type.form = Class::Form::NamedTuple;
  for (const std::string& name : object.parameters) {
    type.declared.push_back({name});
    if (std::ranges::count(object.defaulted, name) == 0) continue;
    type.declared.back().fallback = [this, id, name, form = type.form](Context& cx, Span span) {
      const auto read = [&](ObjectId value) { return value_of(value, {"", span, true}); };
      if (form == Class::Form::NamedTuple)
        return read(interpreter_.entry(interpreter_.attribute(id, "_field_defaults"), name));
      const ObjectId field =
          interpreter_.entry(interpreter_.attribute(id, "__dataclass_fields__"), name);
      const ObjectId factory = interpreter_.attribute(field, "default_factory");
      // In place of a factory that it lacks, a field has an object of a marker class.
      return interpreter_[factory].kind == Kind::Instance &&
                     interpreter_[factory].name == "_MISSING_TYPE"
                 ? read(interpreter_.attribute(field, "default"))
                 : call(cx, read(factory), {span});
    };
  }
}

const Class& World::class_of(ObjectId id, Span span) {
  if (const auto known = classes_.find(id); known != classes_.end()) return *known->second;
  const Object& object = interpreter_[id];
  if (object.opaque) cx_.unsupported(span, fmt::format("making a '{}'", object.name));
  const bool plain = object.parts.empty() || (object.parts.size() == 1 &&
                                              interpreter_[object.parts[0]].kind == Kind::Class);
  if (!plain) cx_.unsupported(span, fmt::format("making a '{}', given its bases,", object.name));

  syntax::Stmt& definition = definitions_.classes[id];
  definition = {StmtKind::Class, span, object.name, {}, {{}}};
  roles_.try_emplace(id, object.role);
  if (!object.role.empty()) definition.decorators.push_back(name_for(role_name, "", span));
  Class& type = cx_.knowledge.classes[&definition] = {&definition, &scope_of(id, nullptr)};
  if (!object.parts.empty()) {
    type.base = &class_of(object.parts[0], span);
    type.annotated_fields = type.base->annotated_fields;
  }
  declare_fields(id, type);
  const ObjectId members = interpreter_.attribute(id, "__dict__");
  // A member that a kernel cannot use still hides that of a base class.
  const auto add_unusable = [&](const std::string& name) {
    const Named unknown{fmt::format("{}{}.{}", foreign_prefix, object.name, name)};
    type.members.insert_or_assign(name, Value(unknown, span));
  };
  for (const std::string& name : object.hiding) add_unusable(name);
  for (const std::string& name : object.names) {
    const ObjectId member = interpreter_.entry(members, name);
    if (interpreter_[member].kind == Kind::Unusable && name != "__init__") {
      // Python itself writes some special methods, which a kernel has no need of.
      if (!name.starts_with("__")) add_unusable(name);
      continue;
    }
    Value value = value_of(member, {name, span, true});
    if (auto* method = std::get_if<Closure>(&value.node)) {
      method->owner = &type;
      if (name == "__init__") add_annotated_fields(*method, type.annotated_fields);
    }
    type.members.insert_or_assign(name, std::move(value));
  }
  classes_[id] = &type;
  return type;
}

}  // namespace pk2cpp::frontend::live
