#include "frontend/lower/classes.hpp"

#include <algorithm>

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/assignments.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/enumerations.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/records.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

const Type& type_of_object(const Value& object) {
  return object.as<HostPath>() != nullptr ? object.as<HostPath>()->type : object.as<Expr>()->type();
}

const ForeignTypes* foreign_of(const Context& cx, const Value& object) {
  return object.as<Expr>() != nullptr ? cx.foreign(object.as<Expr>()->type()) : nullptr;
}

std::string mangled(const Class* owner, const std::string& name) {
  return owner != nullptr && name.starts_with("__") && !name.ends_with("__")
             ? "_" + owner->definition->text + name
             : name;
}

void declare_field(Context& cx, Class& type, const syntax::Stmt& stmt) {
  const syntax::Expr& annotation = stmt.exprs[1];
  const std::string& wrapper =
      annotation.is(ExprKind::Subscript) ? annotation.parts[0].text : annotation.text;
  // The class then has no constructor that takes its fields.
  if (wrapper == "ClassVar" || wrapper == "InitVar" || wrapper == "KW_ONLY")
    type.form = Class::Form::Plain;
  const auto changes_methods = [](const syntax::Expr& option) {
    return option.text == "init" || option.text == "kw_only" || option.text == "compare";
  };
  if (stmt.exprs[2].is(ExprKind::Call) && std::ranges::any_of(stmt.exprs[2].parts, changes_methods))
    type.form = Class::Form::Plain;
  Class::DeclaredField field{stmt.exprs[0].text, nullptr, &annotation};
  const syntax::Expr* fallback = &stmt.exprs[2];
  bool is_factory = false;
  if (fallback->is(ExprKind::Call) && lower(cx, fallback->parts[0]).is("dataclasses.field")) {
    const auto gives_default = [](const syntax::Expr& option) {
      return option.is(ExprKind::Keyword) && option.text.starts_with("default");
    };
    const auto option = std::ranges::find_if(fallback->parts, gives_default);
    is_factory = option != fallback->parts.end() && option->text == "default_factory";
    fallback = option != fallback->parts.end() ? option->parts.data() : nullptr;
  }
  if (fallback != nullptr && fallback->present()) {
    field.fallback = [&stmt, fallback, is_factory, scope = cx.scope->parent](Context& later,
                                                                             Span use) {
      const Value value = default_value(later, {nullptr, scope},
                                        {stmt.exprs[0].text, stmt.span, {}, {}, *fallback});
      return is_factory ? call(later, value, {use}) : value;
    };
  }
  const auto inherited = std::ranges::find(type.declared, field.name, &Class::DeclaredField::name);
  (inherited != type.declared.end() ? *inherited : type.declared.emplace_back()) = std::move(field);
}

Class::Form form_of(Context& cx, const Class& type, const std::optional<Value>& base) {
  if (base && base->is("typing.NamedTuple")) return Class::Form::NamedTuple;
  for (const syntax::Expr& decorator : type.definition->decorators) {
    if (role_of(cx, {decorator}, type.scope) != "dataclasses.dataclass") continue;
    const auto changes_constructor = [](const syntax::Expr& option) {
      return option.text == "init" || option.text == "kw_only" || option.text == "eq";
    };
    if (std::ranges::any_of(decorator.parts, changes_constructor)) return Class::Form::Plain;
    const std::optional<Value> frozen = decorator_option(cx, {decorator}, type.scope, "frozen");
    return frozen && ir::integer_value(truth_of(cx, *frozen)) == 1 ? Class::Form::FrozenDataclass
                                                                   : Class::Form::Dataclass;
  }
  return Class::Form::Plain;
}

void define_member(Context& cx, Class& type, const syntax::Stmt& stmt) {
  if (stmt.is(StmtKind::Def)) {
    type.members.insert_or_assign(
        mangled(&type, stmt.function->name),
        Value(Closure{stmt.function.get(), type.scope, &type}, stmt.span));
    return;
  }
  const bool assigns =
      (stmt.is(StmtKind::Assign) && stmt.exprs.size() == 2) || stmt.is(StmtKind::AnnAssign);
  if (type.form != Class::Form::Plain && stmt.is(StmtKind::AnnAssign))
    return declare_field(cx, type, stmt);
  if (stmt.is(StmtKind::Pass) ||
      (stmt.is(StmtKind::Expression) && stmt.exprs[0].is(ExprKind::String)) ||
      (assigns && !stmt.exprs.back().present()))
    return;
  if (!assigns || !stmt.exprs[0].is(ExprKind::Name))
    cx.unsupported(stmt.span, "this statement in a class");
  const Value value = lower(cx, stmt.exprs.back());
  const std::optional<Literal> constant =
      value.as<Expr>() != nullptr ? cx.known(*value.as<Expr>()) : std::nullopt;
  if (value.as<Expr>() != nullptr && !constant)
    cx.unsupported(stmt.span, "a class attribute that is not a constant");
  const std::string& name = stmt.exprs[0].text;
  const Value member =
      constant ? Expr(ir::Constant{constant}, value.as<Expr>()->type(), stmt.span) : value;
  type.members.insert_or_assign(mangled(&type, name), member);
  // Later statements of the class see it, and its methods do not.
  cx.knowledge.locals[type.definition].bindings[name] = 1;
  bind_name(cx, name, member, stmt.span);
}

/// Refuses to make an object that would behave in ways that translation does not follow.
void check_class(Context& cx, const Class& type) {
  const syntax::Stmt& definition = *type.definition;
  for (const syntax::Expr& decorator : definition.decorators) {
    const Decorator kind = cx.catalogue().decorator(role_of(cx, {decorator}, type.scope));
    if (kind != Decorator::Class && kind != Decorator::TypedClass)
      cx.unsupported(decorator.span, "this class decorator");
  }
  const bool plain =
      definition.exprs.empty() || (definition.exprs.size() == 1 &&
                                   (type.base != nullptr || type.form == Class::Form::NamedTuple ||
                                    definition.exprs[0].text == "object"));
  if (!plain) cx.unsupported(definition.exprs[0].span, "this base class");
  for (const char* special :
       {"__getattr__", "__getattribute__", "__setattr__", "__new__", "__del__"}) {
    if (type.members.contains(special))
      cx.unsupported(type.members.at(special).span, fmt::format("'{}'", special));
  }
  if (type.base != nullptr) check_class(cx, *type.base);
}

/// `self` is null for a member that is read from the class `owner` itself.
Value bound(Context& cx, Value member, const Class* owner, const Value* self, Span span) {
  member.span = span;
  if (const std::optional<std::string> text = cx.known_text(member))
    return text_of(cx, *text, span);
  auto* closure = std::get_if<Closure>(&member.node);
  if (closure == nullptr) return member;
  const std::string role = role_of(cx, closure->definition->decorators, closure->scope);
  if (role == "classmethod") closure->self = std::make_shared<Value>(owner, span);
  if (self == nullptr || role == "classmethod" || role == "staticmethod") return member;
  closure->self = std::make_shared<Value>(*self);
  return role == "property" ? call(cx, member, {span}) : member;
}

void find_annotated_fields(Class& type) {
  if (type.base != nullptr) type.annotated_fields = type.base->annotated_fields;
  const auto constructor = type.members.find("__init__");
  if (constructor == type.members.end() || constructor->second.as<Closure>() == nullptr) return;
  add_annotated_fields(*constructor->second.as<Closure>(), type.annotated_fields);
}

Type field_annotation(Context& cx, const Type& object, const std::string& name) {
  const auto& fields = cx.instance(object).type->annotated_fields;
  const auto field = fields.find(name);
  return field == fields.end()
             ? Type{}
             : lower_annotation(cx, *field->second.annotation, field->second.scope);
}

[[noreturn]] void refuse_attribute(Context& cx, const Class& type, Instance* instance,
                                   const std::string& name, Span span) {
  std::vector<std::string> candidates;
  for (const auto& member : type.members) candidates.push_back(member.first);
  for (std::size_t i = 0; instance != nullptr && i < instance->fields.size(); ++i)
    candidates.push_back(instance->fields[i].name);
  // The assignment that would have made it may be one that was refused.
  const bool excused = name.starts_with("__") || (!cx.in_kernel() && cx.diagnostics.failed());
  cx.refuse(excused ? Diag::Unsupported : Diag::UnknownAttribute, span,
            "'{}' has no attribute '{}'{}", type.definition->text, name,
            suggestion(name, candidates));
}

}  // namespace

std::string mangled_name(const Context& cx, const std::string& name) {
  const Scope* scope = cx.scope;
  while (scope->owner == nullptr && scope->parent != nullptr) scope = scope->parent;
  return mangled(scope->owner, name);
}

void add_annotated_fields(const Closure& constructor,
                          std::map<std::string, Class::FieldAnnotation>& fields) {
  for (const syntax::Stmt& stmt : constructor.definition->body) {
    if (!stmt.is(StmtKind::AnnAssign) || !stmt.exprs[0].is(ExprKind::Attribute)) continue;
    fields[mangled(constructor.owner, stmt.exprs[0].text)] = {&stmt.exprs[1], constructor.scope};
  }
}

void define_class(Context& cx, const syntax::Stmt& definition) {
  if (cx.scope->parent != nullptr) cx.unsupported(definition.span, "a class inside a function");
  Class& type = cx.knowledge.classes[&definition];
  type = {&definition, cx.scope};
  const std::optional<Value> base =
      definition.exprs.empty() ? std::nullopt : std::optional(lower(cx, definition.exprs[0]));
  if (base && (base->is("enum.IntEnum") || base->is("enum.Enum") || base->is("enum.IntFlag")))
    return define_enumeration(cx, definition, *base);
  if (base && base->as<const Class*>() != nullptr && *base->as<const Class*>() != &type)
    type.base = *base->as<const Class*>();
  type.form = form_of(cx, type, base);
  if (type.base != nullptr && type.form != Class::Form::Plain) type.declared = type.base->declared;
  {
    Locals& locals = cx.knowledge.locals[&definition] = {};
    const Override inside(
        cx.scope, &cx.add_scope(key_of(Value(static_cast<const Class*>(&type), definition.span)),
                                locals, cx.scope));
    for (const syntax::Stmt& stmt : definition.blocks[0])
      cx.attempt([&] { define_member(cx, type, stmt); });
  }
  find_annotated_fields(type);
  bind_name(cx, definition.text, {static_cast<const Class*>(&type), definition.span},
            definition.span);
}

Class& implied_class(Context& cx, const std::string& key, const std::string& name, Class::Form form,
                     const std::vector<std::string>& fields, Span span) {
  struct Implied {
    syntax::Stmt definition;
    Locals locals = {};
    Scope scope = {0, &locals, nullptr, nullptr};
    Class type = {&definition, &scope};
  };
  auto& all = cx.knowledge.attachments.get<std::map<std::string, Implied>>();
  const auto [entry, added] =
      all.try_emplace(key, syntax::Stmt{StmtKind::Class, span, name, {}, {{}}});
  Class& type = entry->second.type;
  if (added) {
    type.form = form;
    for (const std::string& field : fields) type.declared.push_back({field});
  }
  return type;
}

Type instance_type(Context& cx, const Class& type, const std::string& variant, TypeKind kind) {
  const std::string key =
      fmt::format("{}{}{}", key_of(Value(&type, Span{})), static_cast<int>(kind), variant);
  const auto [id, added] = cx.knowledge.record_ids.try_emplace(
      key, static_cast<ir::RecordId>(cx.knowledge.instances.size()));
  if (added) cx.knowledge.instances.push_back({&type, kind == TypeKind::Object});
  const std::string& name = type.definition->text;
  return kind == TypeKind::Struct ? Type(ir::StructType{id->second, name})
                                  : ir::ObjectType{id->second, name};
}

Value construct(Context& cx, const Class& type, Arguments arguments) {
  check_class(cx, type);
  if (type.form != Class::Form::Plain && !type.members.contains("__init__"))
    return construct_declared(cx, type, arguments);
  // Objects built from different types get records of their own. In kernels numbers share one,
  // since annotations convert them; on the host integers do, and so do floats.
  std::string variant;
  for (Value& value : arguments.positional) value = settled(cx, value);
  const auto distinguish = [&](const Value& value) {
    if (!value.is(TypeKind::Number)) {
      variant += key_of(value);
    } else if (!cx.in_kernel()) {
      variant += value.as<Expr>()->type().scalar() < Scalar::Float32 ? "i" : "f";
    }
  };
  std::for_each(arguments.positional.begin(), arguments.positional.end(), distinguish);
  for (const auto& keyword : arguments.keywords) distinguish(keyword.second);
  const Type object =
      instance_type(cx, type, variant, cx.in_kernel() ? TypeKind::Struct : TypeKind::Object);

  const std::optional<Value> constructor = find_member(&type, "__init__");
  const bool bare = arguments.positional.empty() && arguments.keywords.empty();
  if (constructor && constructor->as<Closure>() != nullptr)
    return call_function(cx, *constructor->as<Closure>(), std::move(arguments), &object);
  for (const Class* base = type.base; base != nullptr; base = base->base) {
    if (base->form != Class::Form::Plain)
      cx.unsupported(arguments.span,
                     "a plain class that derives from a dataclass or a named tuple");
  }
  if (!bare)
    cx.refuse(Diag::BadCall, arguments.span, "'{}' takes no arguments", type.definition->text);
  return cx.in_kernel() ? ir::zero(object, arguments.span)
                        : ir::intrinsic(Builtin::MakeObject, object, arguments.span);
}

std::optional<std::size_t> find_field(Context& cx, const Type& object, const std::string& name) {
  const auto& positions = cx.instance(object).positions;
  const auto found = positions.find(name);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

Type kernel_field_type(Context& cx, const Type& object, std::size_t index) {
  Instance& instance = cx.instance(object);
  Instance::Field& field = instance.fields[index];
  Type type = *field.inference.current();
  if (type.is(TypeKind::Number)) {
    Type annotation = field_annotation(cx, object, field.name);
    if (annotation.is(TypeKind::Number)) return annotation;
  }
  const bool atomic = cx.language().ask(&Dialect::is_atomic_field, cx, *instance.type, field.name);
  return atomic && type.is(TypeKind::Array) ? type.with_atomic(true) : type;
}

Value object_attribute(Context& cx, const Value& object, const std::string& written, Span span) {
  if (const ForeignTypes* foreign = foreign_of(cx, object))
    return foreign->attribute(cx, *object.as<Expr>(), written, span);
  const std::string name = mangled_name(cx, written);
  if (object.is("super")) {
    const std::optional<Value> member =
        find_member((*object.arguments()[0].as<const Class*>())->base, name);
    const Value& self = object.arguments()[1];
    const auto* const own = self.as<const Class*>();
    if (member)
      return bound(cx, *member, own != nullptr ? *own : class_of(cx, self),
                   own != nullptr ? nullptr : &self, span);
    return {Named{"object." + name}, span};
  }
  if (const auto* type = object.as<const Class*>()) {
    if (const std::optional<Value> member = find_member(*type, name))
      return bound(cx, *member, *type, nullptr, span);
    refuse_attribute(cx, **type, nullptr, name, span);
  }
  if (object.as<Expr>() == nullptr && object.as<HostPath>() == nullptr)
    cx.unsupported(span, fmt::format("an attribute of {}", describe(object)));

  const Type& type = type_of_object(object);
  Instance& instance = cx.instance(type);
  if (instance.type->scope == nullptr)
    cx.unsupported(span, "an object whose class is defined later");
  if (instance.type->form == Class::Form::Enumeration)
    return enumerator_attribute(cx, *object.as<Expr>(), name, span);
  if (const auto setting = instance.settings.find(name); setting != instance.settings.end())
    return {std::get<Named>(setting->second.node), span};
  const std::optional<std::size_t> index = find_field(cx, type, name);
  if (!index) {
    if (const std::optional<Value> member = find_member(instance.type, name))
      return bound(cx, *member, instance.type, &object, span);
    if (name == "_replace" && is_named_tuple(cx, object) && object.as<Expr>() != nullptr)
      return {Named{"dataclasses.replace", {object}}, span};
    refuse_attribute(cx, *instance.type, &instance, name, span);
  }
  if (const auto* expr = object.as<Expr>();
      expr != nullptr && expr->as<ir::Aggregate>() != nullptr && !has_side_effects(*expr) &&
      *index < expr->operands().size())
    return (*expr)[*index];
  if (const auto* expr = object.as<Expr>())
    return Expr(ir::Field{*index}, *instance.fields[*index].inference.current(), span, {*expr});
  HostPath path = *object.as<HostPath>();
  if (path.fields.empty()) path.origin = type;
  path.fields.push_back(*index);
  path.type = kernel_field_type(cx, type, *index);
  return reach(cx, path, span);
}

void assign_attribute(Context& cx, const Value& object, const std::string& written,
                      const Value& given, Span span) {
  if (const ForeignTypes* foreign = foreign_of(cx, object))
    return foreign->assign_attribute(cx, *object.as<Expr>(), written, given, span);
  const std::string name = mangled_name(cx, written);
  if (object.entity() != nullptr && object.entity()->assign_attribute(cx, name, given, span))
    return;
  if (object.as<HostPath>() != nullptr || (object.entity() != nullptr && cx.module.hosted)) {
    cx.refuse(Diag::SharedWrite, span,
              "a kernel cannot assign to the field '{}'; store into a view, or use a reduction",
              name);
  }
  if (!object.is(TypeKind::Object) && !object.is(TypeKind::Struct))
    cx.unsupported(span, fmt::format("assigning to an attribute of {}", describe(object)));
  const Expr& holder = *object.as<Expr>();
  Instance& instance = cx.instance(holder.type());
  if (instance.type->form >= Class::Form::FrozenDataclass)
    cx.refuse(Diag::TypeMismatch, span, "the fields of a '{}' cannot be assigned to",
              instance.type->definition->text);
  if (find_member(instance.type, name)) cx.unsupported(span, "assigning over a class attribute");
  const auto setting = instance.settings.find(name);
  if (given.as<Named>() != nullptr && given.arguments().empty() &&
      !find_field(cx, holder.type(), name) &&
      (setting == instance.settings.end() || key_of(setting->second) == key_of(given))) {
    instance.settings.insert_or_assign(name, given);
    return;
  }
  if (setting != instance.settings.end())
    cx.unsupported(span, fmt::format("an attribute that is {} at one time and {} at another",
                                     describe(setting->second), describe(given)));

  const Type annotation =
      object.is(TypeKind::Struct) ? field_annotation(cx, holder.type(), name) : Type{};
  const Expr value = expr_of(cx, apply_annotation(cx, annotation, given));
  if (object.is(TypeKind::Struct) && !ir::root_variable(holder))
    cx.unsupported(span, "assigning to a field of a temporary object");
  std::optional<std::size_t> index = find_field(cx, holder.type(), name);
  if (!index) {
    index = instance.add_field(name);
    // Code that was lowered earlier may have missed it.
    cx.round.redo |= cx.diagnostics.failed() || instance.type->form != Class::Form::Plain;
  }
  if (const std::optional<SymbolId> root = ir::root_variable(holder))
    cx.round.origins.emplace(*root, value);
  const Expr untyped(ir::Field{*index}, {}, span, {holder});
  const Type type =
      widen(cx, untyped, value.type(), annotation.is(TypeKind::None) ? &value : nullptr);
  cx.emit(ir::Assign{{ir::Field{*index}, type, span, {holder}}, convert(cx, value, type)}, span);
}

}  // namespace pk2cpp::frontend
