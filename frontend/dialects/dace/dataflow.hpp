// What the files of the DaCe dialect share.
//
// A program becomes one function. A map is a nest of loops marked `independent`, and tasklets and
// nested programs are written out in place, so the function, run in order, is the program's
// meaning.
#pragma once

#include <unordered_set>

#include "frontend/lower/arrays.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::dace {

/// The symbols of one call of a program.
struct SymbolValues {
  std::map<std::string, Expr> values = {};

  /// Gives the value of a symbol that is not among `values`.
  std::function<Expr(const std::string& name, const Type& type, Span use)> missing = nullptr;

  const Expr& value(const std::string& name, const Type& type, Span use);
};

/// The state of lowering one program, with those that it calls.
struct Dataflow {
  Context& cx;
  Frame& frame;
  ArrayFunction& arrays;
  SymbolValues* symbols = nullptr;
  std::vector<const syntax::Function*> callers = {};

  /// A tasklet sees an array as a View variable that is never declared, and `close_scope`
  /// turns its elements into those of the storage.
  std::unordered_map<SymbolId, ArrayValue> handles = {};

  bool in_map = false;
  bool in_tasklet = false;
  std::size_t outer_loops = 0;    // Those that `break` and `continue` cannot reach.
  std::size_t loops_at_call = 0;  // Those around the present program.

  template <class... Args>
  [[noreturn]] void refuse(Span span, fmt::format_string<Args...> text, Args&&... args) const {
    cx.refuse(Diag::BadDataflow, span, text, std::forward<Args>(args)...);
  }
};

// ---- names.cpp ----

/// The element type that `value` names: `dace.float64`, `np.uint8`, `dace.int32[N]`.
std::optional<Scalar> scalar_of(Context& cx, const Value& value);

/// The scope between a program and its module, in which symbols stand for their values.
Scope& open_surroundings(Dataflow& flow, const Closure& program, SymbolValues& symbols,
                         const std::string& key);

/// Makes `name` stand for an expression whose value does not change while the name lasts.
void bind_expression(Dataflow& flow, const std::string& name, const Expr& value, Span span);

/// What a dotted name from outside the program stands for. None for any other expression.
Value outside_value(Context& cx, const syntax::Expr& expr);

/// The binding of `name` that the program has made so far, if there is one.
const Binding* program_binding(Context& cx, const std::string& name);

// ---- shapes.cpp ----

/// An axis of an argument, whose extent must be what its annotation declares.
struct Equation {
  std::string array;
  std::size_t axis;
  Expr declared;
  Expr actual;
};

/// Raises an exception at the start of the program if the invariant `condition` holds.
void raise_if(Dataflow& flow, const Expr& condition, const std::string& exception,
              const std::function<void(FormatBuilder&)>& message);

/// Refuses, or checks at run time, that the equation holds. `because` leads up to the declared
/// side.
void require_extent(Dataflow& flow, const Equation& equation, std::string_view because, Span span);
void require_shape(Dataflow& flow, const ArrayValue& container, const std::vector<Expr>& shape,
                   std::string_view because, Span span);

// ---- containers.cpp ----

/// Binds the container's name, and gives the variable that stands for it if it is an array.
std::optional<SymbolId> bind_container(Dataflow& flow, const ArrayValue& container, Span span);

/// The container that the name stands for here.
std::optional<ArrayValue> find_container(Context& cx, const std::string& name);

/// The same elements, in memory.
ArrayValue as_container(Context& cx, const Value& array);

/// The part of a container that `expr` names, if it is a container's name with any subscripts.
std::optional<ArrayValue> container_of(Dataflow& flow, const syntax::Expr& expr);
ArrayValue select(Dataflow& flow, ArrayValue container, const syntax::Expr& subscript);

/// Allocates zeros. With no shape, it is a scalar.
ArrayValue allocate(Dataflow& flow, const std::string& name, Scalar scalar,
                    const std::vector<Expr>& shape, Span span);

/// Resolves the handles in `block`, and declares the variables of `scope` within it.
void close_scope(Dataflow& flow, const Scope& scope, ir::Block& block);

// ---- updates.cpp ----

/// Emits `element = combine(element, value)`, as one indivisible step.
void resolve_conflict(Dataflow& flow, const Expr& element, const Value& combine, const Expr& value,
                      Span span);

/// The same for `element op= value`.
void update(Dataflow& flow, const Expr& element, Operator op, const Expr& value, Span span);

/// Emits a call of `dace.reduce`, and gives its result, named `name`, unless it has an output.
std::optional<ArrayValue> reduce(Dataflow& flow, const syntax::Expr& call, const std::string& name);

// ---- tasklets.cpp ----

bool is_memlet(const syntax::Stmt& stmt);
void lower_tasklet(Dataflow& flow, const syntax::Block& body, Span span);

// ---- statements.cpp ----

/// For Frame::intercept.
bool lower_dataflow(Dataflow& flow, const syntax::Stmt& stmt);

/// Whether it is a container's name with subscripts that a memlet could have.
bool is_window(Context& cx, const syntax::Expr& expr);

/// The names that `body` binds, apart from those within its maps and tasklets.
Locals survey_scope(Dataflow& flow, const syntax::Block& body);

/// A scope inside the current one. `owner` is the syntax that it belongs to.
Scope& open_inner_scope(Context& cx, const void* owner, Locals locals, Span span);

}  // namespace pk2cpp::frontend::dace
