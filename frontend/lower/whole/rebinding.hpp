// The variables that arrays lie in, and which of them may be one memory.
//
// A name is usually just the array that it was last given. Where that depends on the path taken,
// it is a variable, and the rounds find out what all its arrays have in common.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

/// Of an argument or of such a name.
Array of_variable(Context& cx, const Expr& view);

/// An array that has no name yet takes this one in the C++.
void name_storage(Context& cx, const Array& array, const std::string& name);
void name_storages(Context& cx, const Value& holder, const std::string& name);

/// Arrays of one kind can share a variable.
std::string kind_of(const Array& array);
void rebind(Context& cx, Cell& cell, const Array& array, Span span);
void require_assigned(Context& cx, const Cell& cell, Span span);

/// The same elements, whatever the name that they came from is rebound to.
Array apart_from_name(Context& cx, const Array& array);

/// Declares a variable for `window`, which has that shape and lies in `storage`.
Expr name_window(Context& cx, const Expr& window, const Expr& storage, const Shape& shape);

/// An array of the function `owner`, as a kernel that it launches reaches it by its name.
Value seen_by_kernel(Context& cx, Frame& owner, const Value& value, const std::string& name,
                     Span span);

bool may_share_memory(Context& cx, SymbolId first, SymbolId second);

/// Sets Symbol::memory, for the passes.
void mark_shared_memory(const ir::Block& body, ir::Module& module);

}  // namespace pk2cpp::frontend::whole
