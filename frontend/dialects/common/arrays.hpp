// Creating arrays on the host, which NumPy and PyKokkos spell alike.
#pragma once

#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::common {

/// Where one library's arrays differ from another's.
struct Conventions {
  Scalar (*element)(const Type& dtype);
  ir::Layout layout;           // If none is asked for.
  bool has_default_precision;  // It decides the elements of an array that has no dtype.
  bool shares;                 // An array that is made from another of its dtype is no copy.
};

enum class Creation {
  Uniform,   // zeros, empty, ones
  Full,      // full
  Like,      // zeros_like and so on
  FromData,  // array, asarray, astype
};

Catalogue::Handler creator(Creation creation, const Conventions& conventions);

/// The type of the elements as they are stored.
std::optional<Type> dtype_of(Invocation& call, const Value& dtype, const Conventions& conventions);
/// Nothing for None.
std::optional<Type> named_dtype(Context& cx, const Value& dtype);
ir::ShortExtents short_extents_of(const Context& cx, const std::vector<Expr>& extents);
Named dtype_name(const Type& number);
Type dtype_or_real(Invocation& call, const Value& dtype, const Conventions& conventions);
ir::Layout layout_of(Invocation& call, const Value& layout, const Conventions& conventions);
std::vector<Expr> extents_of(Context& cx, const Value& shape);
Expr zeros(Invocation& call, const Value& shape, const Type& element, ir::Layout layout);

/// Refuses what is no Array, or one of float16, with which the host does no arithmetic.
Expr array_of(Context& cx, const Value& value);

}  // namespace pk2cpp::frontend::common
