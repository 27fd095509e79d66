// Classes and their objects. Fields take their types from what is assigned to them.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

void define_class(Context& cx, const syntax::Stmt& definition);
Value construct(Context& cx, const Class& type, Arguments arguments);

/// A class that no statement defines. `key` stands for it in every round.
Class& implied_class(Context& cx, const std::string& key, const std::string& name, Class::Form form,
                     const std::vector<std::string>& fields, Span span);

Type instance_type(Context& cx, const Class& type, const std::string& variant, TypeKind kind);
std::optional<std::size_t> find_field(Context& cx, const Type& object, const std::string& name);
Value object_attribute(Context& cx, const Value& object, const std::string& name, Span span);
void assign_attribute(Context& cx, const Value& object, const std::string& name, const Value& value,
                      Span span);

/// Python gives `__name` a different meaning in each class.
std::string mangled_name(const Context& cx, const std::string& name);
void add_annotated_fields(const Closure& constructor,
                          std::map<std::string, Class::FieldAnnotation>& fields);

/// The type that kernels see a field as.
Type kernel_field_type(Context& cx, const Type& object, std::size_t field);

}  // namespace pk2cpp::frontend
