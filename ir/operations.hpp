// The operations that operations.def lists, and what it says of each.
#pragma once

#include <span>
#include <string_view>

namespace pk2cpp::ir {

enum class Effect { Pure, Reads, Writes };

enum class UnaryOp {
#define PK2CPP_UNARY(enumerator, python) enumerator,
#include "ir/operations.def"
};

enum class BinaryOp {
#define PK2CPP_BINARY(enumerator, python) enumerator,
#include "ir/operations.def"
};

enum class MathFunction {
#define PK2CPP_MATH(enumerator, name, arity, domain) enumerator,
#include "ir/operations.def"
};

enum class AtomicOp {
#define PK2CPP_ATOMIC(enumerator, name) enumerator,
#include "ir/operations.def"
};

enum class Reducer {
#define PK2CPP_REDUCER(enumerator) enumerator,
#include "ir/operations.def"
};

enum class Builtin {
#define PK2CPP_BUILTIN(enumerator, effect, cpp) enumerator,
#include "ir/operations.def"
};

std::string_view name_of(UnaryOp op);
std::string_view name_of(BinaryOp op);
std::string_view name_of(MathFunction function);
std::string_view name_of(AtomicOp op);
std::string_view name_of(Reducer reducer);
std::string_view name_of(Builtin builtin);

constexpr bool is_comparison(BinaryOp op) {
  return op >= BinaryOp::Equal && op <= BinaryOp::GreaterEqual;
}

constexpr bool is_check(Builtin builtin) {
  return builtin >= Builtin::CheckedIndex && builtin <= Builtin::CheckedRead;
}

constexpr bool changes_first_operand(Builtin builtin) {
  return builtin == Builtin::AddExactly ||
         (builtin >= Builtin::DrawUniform && builtin <= Builtin::DrawInteger);
}

Effect effect_of(Builtin builtin);

/// Its operands have one type.
struct MathInfo {
  enum class Domain {
    Float,           // From floats to one of their type.
    FloatOrComplex,  // Likewise, and from complex numbers too.
    Test,            // From a float to a boolean.
  };
  MathFunction function;
  std::string_view name;
  std::size_t arity;
  Domain domain;
};

/// Whether it has one under FloatMode::Fast, which may be off by 4 units in the last place.
bool has_vector_version(MathFunction function);

std::span<const MathInfo> math_functions();
const MathInfo& info_of(MathFunction function);

}  // namespace pk2cpp::ir
