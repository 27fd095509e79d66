// Enumerations. An IntEnum's members are its integers. Those of a plain Enum exist only during
// translation, until a kernel has to choose between them.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

void define_enumeration(Context& cx, const syntax::Stmt& definition, const Value& base);

/// Whether it is a member of a plain Enum, be it known or chosen at run time.
bool is_enumerator(Context& cx, const Value& value);

/// A known member, as a variable holds it.
Expr enumerator_as_value(Context& cx, const Value& member);

Expr are_same_enumerator(Context& cx, const Value& left, const Value& right, Span span);
Value enumerator_attribute(Context& cx, const Expr& member, const std::string& name, Span span);

/// What calling the enumeration `name` gives: the one of its members that has the value.
Value enumerator_with_value(Context& cx, const std::string& name, const Values& members,
                            const Arguments& arguments);

}  // namespace pk2cpp::frontend
