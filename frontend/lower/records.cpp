#include "frontend/lower/records.hpp"

#include <algorithm>

#include "frontend/lower/annotations.hpp"
#include "frontend/lower/assignments.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/methods.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend {
namespace {

/// Rows and small arrays share a record, since a variable can hold either.
std::string variant_of(const Value& field) {
  if (field.is(TypeKind::Number)) return "n";
  if (!is_kernel_array(field)) return key_of(field);
  const Type& type = field.as<Expr>()->type();
  return fmt::format("a{}", type.is(TypeKind::View) ? type.rank() : ir::shape_of(type).size());
}

Values match_fields(Context& cx, const Class& type, const Arguments& arguments, const Values& old) {
  const std::string& name = type.definition->text;
  if (arguments.positional.size() > type.declared.size())
    cx.refuse(Diag::BadCall, arguments.positional[type.declared.size()].span,
              "'{}' has only {} fields", name, type.declared.size());
  std::vector<std::optional<Value>> given(arguments.positional.begin(), arguments.positional.end());
  given.resize(type.declared.size());
  std::vector<std::string> names;
  for (const Class::DeclaredField& field : type.declared) names.push_back(field.name);
  for (const auto& [keyword, value] : arguments.keywords) {
    const auto position =
        static_cast<std::size_t>(std::ranges::find(names, keyword) - names.begin());
    if (position == names.size())
      cx.refuse(Diag::BadCall, value.span, "'{}' has no field '{}'{}", name, keyword,
                suggestion(keyword, names));
    if (given[position]) cx.refuse(Diag::BadCall, value.span, "'{}' is given twice", keyword);
    given[position] = value;
  }
  Values values;
  for (const Class::DeclaredField& field : type.declared) {
    std::optional<Value>& value = given[values.size()];
    if (!value && !old.empty()) value = old[values.size()];
    if (!value && !field.fallback)
      cx.refuse(Diag::BadCall, arguments.span, "'{}' needs its field '{}'", name, field.name);
    values.emplace_back(expr_of(cx, value ? *value : field.fallback(cx, arguments.span)));
  }
  return values;
}

Value make_object(Context& cx, const Class& type, const Values& values, Span span) {
  const Expr made = object_of_fields(cx, type, values, span);
  if (!has_method(cx, made, "__post_init__")) return made;
  const Expr held = cx.in_kernel() ? cx.temporary("made", made) : made;
  call_method(cx, held, "__post_init__", {}, span);
  return held;
}

Type field_type(Context& cx, const Class::DeclaredField& field, Scope* scope) {
  Type type = lower_annotation(cx, *field.annotation, scope);
  if (const std::optional<Type> array = as_small_array(type)) return *array;
  if (type.is(TypeKind::Number) ||
      (type.is(TypeKind::Tuple) && ir::is_plain_value(type) && as_kernel_argument(type) == type)) {
    return type;
  }
  cx.refuse(Diag::BadAnnotation, field.annotation->span,
            "a field that C++ passes is a number, an IntEnum, a tuple of numbers, another such "
            "class, or an array as in pk.View1D[float, 3]");
}

std::vector<std::string> undeclared_attributes(Context& cx, const Value& object,
                                               const Class& type) {
  std::vector<std::string> names;
  if (const auto* path = object.as<HostPath>()) {
    for (const Instance::Field& field : cx.instance(path->type).fields) names.push_back(field.name);
  }
  for (const Class* owner = &type; object.entity() != nullptr && owner != nullptr;
       owner = owner->base) {
    for (const auto& member : owner->members) {
      if (object.entity()->has_own_attribute(member.first)) names.push_back(member.first);
    }
  }
  for (const Class::DeclaredField& field : type.declared) std::erase(names, field.name);
  return names;
}

}  // namespace

const Class* class_of(Context& cx, const Value& object) {
  const auto* path = object.as<HostPath>();
  if (path == nullptr && !object.is(TypeKind::Struct) && !object.is(TypeKind::Object))
    return nullptr;
  const Instance& instance = cx.instance(path != nullptr ? path->type : object.as<Expr>()->type());
  return instance.foreign == nullptr ? instance.type : nullptr;
}

bool is_named_tuple(Context& cx, const Value& value) {
  if (const Entity* entity = value.entity())
    return !entity->record_rank() && !entity->field_names().empty();
  const Class* type = class_of(cx, value);
  return type != nullptr && type->form == Class::Form::NamedTuple;
}

Values fields_of(Context& cx, const Value& value) {
  if (is_record(cx, value)) return fields_of_records(cx, value);
  Values fields;
  if (const Class* type = class_of(cx, value)) {
    const Value held = hold(cx, value);
    for (const Class::DeclaredField& field : type->declared)
      fields.push_back(attribute(cx, held, field.name, value.span));
    return fields;
  }
  for (const std::string& name : value.entity()->field_names())
    fields.push_back(attribute(cx, value, name, value.span));
  return fields;
}

Expr object_of_fields(Context& cx, const Class& type, const Values& values, Span span) {
  std::string variant;
  for (const Value& value : values) {
    const Type& own = value.as<Expr>()->type();
    variant += type.is_of_records() ? key_of(own.is(TypeKind::Array) ? own.with_extents({}) : own)
               : cx.in_kernel() || value.is(TypeKind::Number) ? variant_of(value)
                                                              : key_of(value);
  }
  const Type object =
      instance_type(cx, type, variant, cx.in_kernel() ? TypeKind::Struct : TypeKind::Object);
  const Expr blank = cx.in_kernel()
                         ? ir::zero(object, span)
                         : cx.temporary("made", ir::intrinsic(Builtin::MakeObject, object, span));
  std::vector<Expr> fields;
  for (const Value& value : values) {
    const Expr& given = *value.as<Expr>();
    const ir::Field field{cx.instance(object).add_field(type.declared[fields.size()].name)};
    const Type held = widen(cx, {field, {}, given.span(), {blank}}, given.type(), &given);
    fields.push_back(convert(cx, given, held));
    if (!cx.in_kernel()) cx.emit(ir::Assign{{field, held, span, {blank}}, fields.back()}, span);
  }
  // Its methods may give it further fields.
  for (std::size_t i = fields.size(); i < cx.instance(object).fields.size(); ++i)
    fields.push_back(ir::zero(*cx.instance(object).fields[i].inference.current(), span));
  return cx.in_kernel() ? ir::aggregate(object, std::move(fields), span) : blank;
}

Value construct_declared(Context& cx, const Class& type, const Arguments& arguments) {
  return make_object(cx, type, match_fields(cx, type, arguments, {}), arguments.span);
}

Value with_fields_replaced(Context& cx, const Value& object, const Arguments& arguments) {
  const Class* type = class_of(cx, object);
  if (type == nullptr || type->form == Class::Form::Plain || type->is_of_records() ||
      !arguments.positional.empty())
    cx.unsupported(arguments.span, fmt::format("replacing the fields of {}", describe(object)));
  return make_object(cx, *type, match_fields(cx, *type, arguments, fields_of(cx, object)),
                     arguments.span);
}

std::optional<Type> declared_struct(Context& cx, const Value& value) {
  const auto* const type = value.as<const Class*>();
  if (type == nullptr || (*type)->form == Class::Form::Plain ||
      std::ranges::count((*type)->declared, nullptr, &Class::DeclaredField::annotation) > 0)
    return std::nullopt;
  const Override depth = cx.descend(value.span, limits::hidden_block_depth);
  Type object = instance_type(cx, **type, "declared", TypeKind::Struct);
  for (const Class::DeclaredField& field : (*type)->declared) {
    const Span span = field.annotation->span;
    const Value annotation = annotation_value(cx, *field.annotation, (*type)->scope);
    const std::optional<Type> nested = declared_struct(cx, annotation);
    const Type held = nested ? *nested : field_type(cx, field, (*type)->scope);
    const std::size_t position = cx.instance(object).add_field(field.name);
    Instance::Field& member = cx.instance(object).fields[position];
    member.inference.add(held, span);
    const Value fallback = field.fallback ? field.fallback(cx, span) : none(span);
    if (fallback.is(TypeKind::Number))
      member.initial = cx.known(convert(cx, *fallback.as<Expr>(), *member.inference.current()));
    if (field.fallback && !member.initial)
      cx.unsupported(span, "a default that is no number, in a struct that C++ passes,");
  }
  return object;
}

std::optional<Expr> copy_of_host_object(Context& cx, const Value& object) {
  const Entity* entity = object.entity();
  const Class* type =
      entity != nullptr ? entity->declared_class(object.span) : class_of(cx, object);
  if (type == nullptr || type->form == Class::Form::Plain || type->is_of_records())
    return std::nullopt;
  for (const std::string& name : undeclared_attributes(cx, object, *type)) {
    if (find_member(type, name))
      cx.refuse(Diag::Aliasing, object.span,
                "a kernel needs a copy of this '{}', which would lose its own '{}'; declare that "
                "as a field",
                type->definition->text, name);
  }
  Values fields;
  for (const Class::DeclaredField& field : type->declared) {
    if (type->form == Class::Form::Dataclass &&
        cx.knowledge.habits.mutated_fields.contains(field.name)) {
      cx.refuse(Diag::Aliasing, object.span,
                "a kernel needs a copy of this '{}', but its field '{}' is changed somewhere; "
                "freeze the class",
                type->definition->text, field.name);
    }
    fields.emplace_back(expr_of(cx, attribute(cx, object, field.name, object.span)));
  }
  return object_of_fields(cx, *type, fields, object.span);
}

}  // namespace pk2cpp::frontend
