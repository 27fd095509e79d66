// The arrays of an array function. An expression is worked out only where it is stored, reduced or
// given a name, so each statement becomes one nest of loops.
#pragma once

#include "frontend/lower/arrays.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/whole/proofs.hpp"

namespace pk2cpp::frontend::whole {

using Formula = std::function<Expr(const Indices&)>;

struct Array {
  enum class Kind {
    Computed,
    Gathered,  // A copy to NumPy, but `at` gives the places, so that they can be stored into.
    Window,    // `at` gives places in `storage`, whose subscripts are linear in the indices.
    Whole,     // All of `storage`, in its own order.
  };
  Shape shape;  // Of sizes, none of them negative.
  Type type;
  Formula at;
  Span span;
  Kind kind = Kind::Computed;
  std::optional<Expr> storage = std::nullopt;  // A View variable.
  /// If set, the array is the vector of those elements for which this holds.
  Formula mask = nullptr;

  std::size_t rank() const { return shape.size(); }
  bool is_in_memory() const { return kind >= Kind::Window; }
};

/// Null unless it is one. It may have a mask.
const Array* array_in(const Value& value);
bool holds_array(const Value& value);

/// Of an array, a list or a number. It has no mask.
Array array_of(Context& cx, const Value& value);

/// A number, if it has no axes.
Value as_value(Context& cx, const Array& array);

/// With the type that `at` gives.
Array computed(Context& cx, Shape shape, Formula at, Span span);
Array converted(Context& cx, const Array& array, const Type& type);

/// Other indices for the same elements. The map must be linear.
Array rearranged(const Array& array, Shape shape, std::function<Indices(const Indices&)> map);

Array all_of(Context& cx, const Expr& view, const Shape& shape);
Array from_container(Context& cx, const ArrayValue& container, Span span);

/// The variable that holds it, or a new one for a window.
Expr as_view(Context& cx, const Array& array);

/// Its elements may be anything.
Array allocate(Context& cx, const std::string& name, const Shape& shape, const Type& type,
               Span span);
Array copy_of(Context& cx, const Array& array);

/// A copy that is not packed, so that the optimiser can do without it.
Array copy_with_mask(Context& cx, const Array& array);

/// The same elements in memory, where later statements leave them alone unless they are shared.
Array in_memory(Context& cx, const Array& array);

/// In memory, unless working an element out again costs little.
Array for_rereading(Context& cx, const Array& array);

/// Indices that stand for any, to look at an element's expression.
Indices any_indices(Context& cx, const Shape& shape);
Expr element_at(Context& cx, const Formula& at, const Indices& indices);

Expr count_of(const Shape& shape, Span span);

/// For loops from for_each_index, whose iterations turn out to depend on each other.
void keep_order(ir::Stmt& nest);

}  // namespace pk2cpp::frontend::whole
