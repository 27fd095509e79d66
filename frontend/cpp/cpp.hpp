// The user's own C++, which pk.include makes known to Python.
#pragma once

#include "frontend/lowering.hpp"

namespace pk2cpp::frontend {

class Catalogue;

namespace cpp {

void add_names(Catalogue& catalogue);

/// What an interpreter's object from pk.include stands for. The arguments of `description` are
/// strings: the header, the file and line of the call, a dotted path of attributes, then flags.
Value included(Context& cx, const Named& description, Span span);

/// Whether it is a struct or an enumeration of the user's C++.
bool is_external(Context& cx, const Type& type);

/// Whether it is a number or, like a member of an IntEnum, an enumerator that acts as one.
bool is_number(Context& cx, const Value& value);

/// The integer of an enumerator. Any other value is unchanged.
Value without_enum(Context& cx, const Value& value);

/// A field or a method of an external object.
Value member_of(Context& cx, const Expr& object, const std::string& name, Span span);
void assign_field(Context& cx, const Expr& object, const std::string& name, const Value& value,
                  Span span);

/// Whether any code changes an object of this external type.
bool is_changed(Context& cx, const Type& type);

/// Refuses what C++ would not allow of its own types, or what would go wrong in it.
void check_uses(Context& cx, const ir::Function& function);

}  // namespace cpp
}  // namespace pk2cpp::frontend
