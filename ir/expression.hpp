// The IR's expressions. The comment on each operation names its operands.
//
// Expressions are immutable and shared. No result depends on the order in which the operands of
// one are evaluated, apart from And, Or and Select: where it would, the frontend has already
// moved operands into variables.
#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/one_of.hpp"
#include "ir/operations.hpp"
#include "ir/source.hpp"
#include "ir/type.hpp"

namespace pk2cpp::ir {

enum class SymbolId : std::uint32_t {};
enum class FunctionId : std::uint32_t {};

/// Wide enough for every int64 and uint64. Booleans are 0 and 1.
__extension__ using Integer = __int128;
using Literal = std::variant<Integer, double, std::complex<double>, std::string>;

/// A Number, Text or String; with no value, the zero of any type.
struct Constant {
  std::optional<Literal> value;
};

/// A local, a parameter or a module-level constant.
struct Variable {
  SymbolId symbol;
};

/// A container, then an int64 for each axis, which counts from the end if negative. An Array or
/// List raises an IndexError if it is out of range. That of a View or FixedList must be in range,
/// and once `resolve_subscripts` has run it is never negative.
struct Element {};

/// A Tuple, Struct, Object, Located or Extrema.
struct Field {
  std::size_t index;
};

/// The items of a Tuple, FixedList or List, or the fields of a Struct.
struct Aggregate {};

/// One operand of the result's type, which is never an integer of fewer than 32 bits.
struct Unary {
  UnaryOp op;
};

/// Two operands of one type: bool, int64, uint32, uint64, a float or a complex number.
/// `narrow_integers` also compares and divides int32.
struct Binary {
  BinaryOp op;
};

/// One operand. Between numbers as in C++, except that a float becomes an integer by way of int64
/// unless that integer is a uint64. Also from an Array to the same one with layout Stride.
struct Cast {};

/// A boolean and two values of the result's type, of which only the chosen one is evaluated.
struct Select {};

struct Math {
  MathFunction function;
  bool in_vectors = false;  // It may be a version for vector lanes, as under FloatMode::Fast.
};

/// One operand for each parameter, of its type. That of a reference parameter is a place.
struct Call {
  FunctionId function;
  Effect effect;
};

/// A call of the user's C++, by its qualified name. Each operand has exactly the type that the
/// chosen overload takes; those at the positions in `references` are places that it may change.
struct External {
  std::string name;
  Effect effect;
  std::vector<std::size_t> references = {};

  enum class Form { Call, Method, Braces, Name };  // name(a, b), a.name(b), name{a, b}, name
  Form form = Form::Call;
  std::vector<std::size_t> written = {};  // The positions of views that it may store through.

  /// Empty, or for each operand nothing or the support function that it passes through, spelled as
  /// it was when Clang chose the overload. It may stop the program.
  std::vector<std::string> adapters = {};
};

struct Intrinsic {
  Builtin builtin;
};

/// An update that other iterations may make to the same element at the same time. A number in
/// a View, then a value of its type, or an expected and a new one. Gives the old value. Div and
/// Mod of integers round down, as FloorDivide and Modulo. Apply takes a Lambda of the old value.
struct Atomic {
  AtomicOp op;
};

using Operation = OneOf<Constant, Variable, Element, Field, Aggregate, Unary, Binary, Cast, Select,
                        Math, Call, External, Intrinsic, Atomic>;

class Expr {
 public:
  Expr(Operation operation, Type type, Span span, std::vector<Expr> operands = {});

  // Out of line, since counting references at every use takes long to compile.
  Expr(const Expr& other);
  Expr(Expr&& other) noexcept = default;
  Expr& operator=(const Expr& other);
  Expr& operator=(Expr&& other) noexcept;
  ~Expr();

  const Operation& operation() const { return node_->operation; }
  const Type& type() const { return node_->type; }
  Span span() const { return node_->span; }
  const std::vector<Expr>& operands() const { return node_->operands; }
  const Expr& operator[](std::size_t index) const { return node_->operands[index]; }

  /// The strongest effect of this and its operands. Reading a variable is Pure.
  Effect effect() const { return node_->effect; }

  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&node_->operation);
  }
  bool is(Builtin builtin) const {
    return as<Intrinsic>() != nullptr && as<Intrinsic>()->builtin == builtin;
  }
  bool is(BinaryOp op) const { return as<Binary>() != nullptr && as<Binary>()->op == op; }
  bool is(SymbolId symbol) const {
    return as<Variable>() != nullptr && as<Variable>()->symbol == symbol;
  }

  Expr with_operands(std::vector<Expr> operands) const;

  /// Whether one is a copy of the other. `same` compares what they compute.
  bool is_copy_of(const Expr& other) const { return node_ == other.node_; }

 private:
  struct Node {
    Operation operation;
    Type type;
    Span span;
    std::vector<Expr> operands;
    Effect effect;
  };
  std::shared_ptr<const Node> node_;
};

/// The value of an integer or boolean Constant.
std::optional<Integer> integer_value(const Expr& expr);
std::string to_string(Integer value);

/// Whether it makes a local array of an array function.
inline bool allocates(const Expr& expr) {
  return expr.is(Builtin::LocalArray) || expr.is(Builtin::EmptyArray);
}

/// Python's result for operands of at most 64 bits, where it is simple to find. Booleans are 0
/// and 1.
Integer compute(UnaryOp op, Integer a);
std::optional<Integer> compute(BinaryOp op, Integer a, Integer b);

/// Whether the two are the same computation, spans aside.
bool same(const Expr& a, const Expr& b);

}  // namespace pk2cpp::ir
