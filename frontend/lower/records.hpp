// Classes whose fields are declared: dataclasses and named tuples.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

/// Null unless it is an object of a class that lowering knows.
const Class* class_of(Context& cx, const Value& object);
bool is_named_tuple(Context& cx, const Value& value);
/// Of a named tuple, a dataclass or a record, in order.
Values fields_of(Context& cx, const Value& value);

/// What the constructor that Python writes does.
Value construct_declared(Context& cx, const Class& type, const Arguments& arguments);
/// `_replace` and `dataclasses.replace`.
Value with_fields_replaced(Context& cx, const Value& object, const Arguments& arguments);

/// The struct that C++ passes for such a class, with the types of its annotations. Nothing for
/// any other value.
std::optional<Type> declared_struct(Context& cx, const Value& type);

/// An object with these values in its declared fields. None of the class's own code runs.
Expr object_of_fields(Context& cx, const Class& type, const Values& values, Span span);

/// Nothing unless it is a dataclass or a named tuple of the host.
std::optional<Expr> copy_of_host_object(Context& cx, const Value& object);

}  // namespace pk2cpp::frontend
