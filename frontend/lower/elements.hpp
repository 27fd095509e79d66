// NumPy's arrays inside a kernel, an element at a time. Views, small arrays, lists and numbers all
// become a shape and a function of the indices, so one piece of code serves each operation.
#pragma once

#include <functional>
#include "frontend/names/entity.hpp"
#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

using Shape = std::vector<Expr>;
using Indices = std::vector<Expr>;

struct Elements {
  Shape shape;
  Type type;
  /// It may emit statements. That of a view or a variable gives a place.
  std::function<Expr(const Indices&)> at;
  Span span;

  /// A view that `at` reads. If it is in step, only at the very indices that `at` is given.
  struct Source {
    Expr view;
    bool is_in_step = true;
  };
  std::vector<Source> sources = {};
  /// An array that is written out, whose items each use would work out again.
  std::optional<Expr> loose = std::nullopt;

  /// Takes on the sources of an operand that it reads at other indices than its own.
  void reads_freely(const Elements& operand);
};

/// Whether NumPy's operators apply to it: a small array, a view in a kernel, or arithmetic on such.
bool is_kernel_array(const Value& value);
/// Whether NumPy's functions take it for an array, as they do a list or a tuple too.
bool is_array_like(Context& cx, const Value& value);
/// Whether it is worked out only where it is used: arithmetic on long rows, or a whole array.
bool is_deferred(const Value& value);

/// A number has no axes. The lengths of a view are constants only if they were wanted.
Elements elements_of(Context& cx, const Value& value);
/// The same, with the lengths of short axes known.
Elements shaped_elements_of(Context& cx, const Value& value);
/// With the type that `at` gives.
Elements make_elements(Context& cx, Shape shape, std::function<Expr(const Indices&)> at, Span span);
/// The same elements, for reading in a loop or more than once.
Elements reusable(Context& cx, const Elements& elements);

/// A number, a small array, or else deferred arithmetic.
Value value_of(Context& cx, const Elements& elements);
/// Refuses a shape that is not known or is too large.
Expr small_array_of(Context& cx, Elements elements);
/// An Aggregate, however many items it has.
Expr written_out(Context& cx, const Elements& elements);
/// Deferred arithmetic as a small array, or a whole array in memory. Any other value is unchanged.
Value settled(Context& cx, const Value& value);
/// The same for a view, which Python would have shared, or for an array of another element type.
Expr convert_array(Context& cx, const Expr& array, const Type& type);
/// Marks a copy of the places in `copy`, if it names any, as one that Python would not have made.
Expr as_shared(const Expr& copy);

/// Nothing unless they are all constants, and a small array can be so large.
std::optional<std::vector<int>> fixed_lengths(const Context& cx, const Shape& shape);
/// Whether each element gets code of its own, in place of a loop.
bool is_written_out(const Context& cx, const Shape& shape);
Shape shape_from(const std::vector<int>& lengths, Span span);
std::string describe(const Context& cx, const Shape& shape);
void for_each_position(Context& cx, const Shape& shape, Span span,
                       const std::function<void(const Indices&)>& body);

/// The length of two axes that must be as long, or nothing if they are known to differ.
std::optional<Expr> matched_extent(Context& cx, const Expr& first, const Expr& second, Span span);
/// Gives them all one shape, by NumPy's rules.
void broadcast(Context& cx, std::vector<Elements>& operands, Span span);
/// Applies a function of numbers to the operands' like elements.
Value map_elements(Context& cx, const Values& operands, Span span,
                   const std::function<Value(const Values&)>& function);

/// The type of an array's elements, given that of a number in it.
Type as_element(const Type& number);

}  // namespace pk2cpp::frontend
