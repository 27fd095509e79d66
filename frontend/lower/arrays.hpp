// Views, NumPy's arrays and DaCe's containers, as one kind of value.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

/// Whether it is a View or an Array.
bool is_array(const Type& type);

/// An array, a window on one, or one element: evenly spaced points along each axis of its storage.
/// Every dialect indexes arrays through this.
struct ArrayValue {
  struct Axis {
    Expr start;
    Expr step;
    std::optional<Expr> extent;  // None if an index has removed the axis.
    bool is_window = false;      // Its end need not be that of the storage.

    /// Where the point at `index` lies in the storage.
    Expr position(Context& cx, const Expr& index) const;
  };
  Expr storage;  // A View or an Array.
  std::vector<Axis> axes = {};
  std::string name = {};  // For messages, if the source gave it one.

  /// All of `storage`, with its own extents or with ones that are known to equal them.
  static ArrayValue whole(const Expr& storage);
  static ArrayValue whole(const Expr& storage, const std::vector<Expr>& shape);

  /// The same elements as `array`, but a row is seen as a window on what it was taken from.
  static ArrayValue behind(const Expr& array);

  ArrayValue named(std::string given) const { return {storage, axes, std::move(given)}; }

  const Type& element_type() const { return storage.type().element(); }
  std::vector<Expr> shape() const;
  std::size_t rank() const { return shape().size(); }

  /// The same elements, with axes of length 1 added or removed to come nearest to the rank.
  ArrayValue with_rank(Context& cx, std::size_t wanted) const;

  /// With its storage evaluated now, so that it can be both measured and indexed.
  ArrayValue held(Context& cx, const std::string& temporary) const;

  /// What indexing its first axes gives. An axis may be sliced, or left out, only if it is whole.
  Expr part(Context& cx, const std::vector<Expr>& subscripts, Span span) const;

  /// The same for an index on every axis, with the array itself mentioned at `span`.
  Expr element(Context& cx, const std::vector<Expr>& indices, Span span) const;
};

/// Emits a nest of independent loops over all indices of `shape`.
void for_each_index(Context& cx, const std::vector<Expr>& shape, Span span,
                    const std::function<void(const std::vector<Expr>&)>& body);

/// Stores `value` into every element.
void fill(Context& cx, const ArrayValue& array, const Expr& value, Span span);

/// An Array with the elements of a list or of another Array.
Expr to_array(Context& cx, const Expr& source, const std::optional<Type>& element);

}  // namespace pk2cpp::frontend
