// Tuples and lists: building them, taking them apart, joining and repeating them.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

bool is_sequence(const Type& type);

/// The items of a tuple, or of a list whose length is known.
std::optional<Values> items_of(Context& cx, const Value& value);
Value tuple_of(Context& cx, const Values& items, Span span);
Value list_of_arrays(Values items, Span span);
Expr list_of(Context& cx, const Values& items, Span span);

/// Refuses a kernel's list of `count` items that would take too much of a thread's stack.
void check_list_length(Context& cx, Integer count, const Type& item, Span span);

/// A homogeneous tuple as a list, so that it can be indexed at run time; anything else unchanged.
Expr as_indexable(Context& cx, const Expr& container);

/// The sequence as one of the same kind with other items, if that copies nothing that is shared.
std::optional<Expr> convert_items(Context& cx, const Expr& expr, const Type& type);

// These two take strings too.
Expr repeat(Context& cx, const Expr& sequence, const Value& times, Span span);
Value concatenate(Context& cx, const Expr& left, const Expr& right, Span span);

}  // namespace pk2cpp::frontend
