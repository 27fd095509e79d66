#include "ir/builder.hpp"

#include <iterator>
#include <limits>
#include <utility>

#include "ir/walk.hpp"

namespace pk2cpp::ir {

Expr constant(Literal value, const Type& type, Span span) {
  return {Constant{std::move(value)}, type, span};
}

Expr integer(Integer value, Span span) { return constant(value, int_type(), span); }
Expr boolean(bool value, Span span) { return constant(Integer{value ? 1 : 0}, bool_type(), span); }
Expr text(std::string value, Span span) { return constant(std::move(value), TextType{}, span); }
Expr zero(const Type& type, Span span) { return {Constant{}, type, span}; }

Expr unary(UnaryOp op, const Expr& operand, std::optional<Span> span) {
  return {Unary{op}, operand.type(), span.value_or(operand.span()), {operand}};
}

Expr binary(BinaryOp op, const Expr& left, const Expr& right, std::optional<Span> span) {
  return {Binary{op},
          is_comparison(op) ? bool_type() : left.type(),
          span.value_or(left.span()),
          {left, right}};
}

Expr smaller(const Expr& left, const Expr& right) {
  return intrinsic(Builtin::Min, left.type(), left.span(), {left, right});
}

Expr larger(const Expr& left, const Expr& right) {
  return intrinsic(Builtin::Max, left.type(), left.span(), {left, right});
}

std::optional<Expr> all_of(const std::vector<Expr>& conditions) {
  std::optional<Expr> all;
  for (const Expr& each : conditions) all = all ? binary(BinaryOp::And, *all, each) : each;
  return all;
}

Expr cast(const Expr& operand, const Type& type, std::optional<Span> span) {
  return {Cast{}, type, span.value_or(operand.span()), {operand}};
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false,
            std::optional<Span> span) {
  return {
      Select{}, if_true.type(), span.value_or(condition.span()), {condition, if_true, if_false}};
}

Expr math(MathFunction function, std::vector<Expr> operands, std::optional<Span> span) {
  const Expr first = operands.at(0);
  const bool tests = info_of(function).domain == MathInfo::Domain::Test;
  return {Math{function}, tests ? bool_type() : first.type(), span.value_or(first.span()),
          std::move(operands)};
}

Expr element(const Expr& container, std::vector<Expr> subscripts, std::optional<Span> span) {
  subscripts.insert(subscripts.begin(), container);
  return {Element{}, container.type().element(), span.value_or(container.span()),
          std::move(subscripts)};
}

Expr field(const Module& module, const Expr& owner, std::size_t index, std::optional<Span> span) {
  return {Field{index},
          module.field_type(owner.type(), index).value(),
          span.value_or(owner.span()),
          {owner}};
}

Expr aggregate(const Type& type, std::vector<Expr> items, Span span) {
  return {Aggregate{}, type, span, std::move(items)};
}

Expr atomic(AtomicOp op, const Expr& target, std::vector<Expr> values, std::optional<Span> span) {
  values.insert(values.begin(), target);
  return {Atomic{op}, target.type(), span.value_or(target.span()), std::move(values)};
}

Expr intrinsic(Builtin builtin, Type type, Span span, std::vector<Expr> operands) {
  return {Intrinsic{builtin}, std::move(type), span, std::move(operands)};
}

Stmt loop_over(SymbolId index, const Expr& start, const Expr& stop, Block body, Span span) {
  return {For{index, start, stop, integer(1, span), std::move(body)}, span};
}

Stmt only_if(const Expr& condition, Block body, Span span) {
  return {If{{{condition, std::move(body)}}, {}}, span};
}

void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
}

Expr identity_of(AtomicOp op, Scalar scalar, Span span) {
  const Type type = Type::number(scalar);
  if (op == AtomicOp::Add || op == AtomicOp::Or || op == AtomicOp::Xor) return zero(type, span);
  if (op == AtomicOp::Mul) return constant(Integer{1}, type, span);
  if (is_float(scalar)) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return constant(op == AtomicOp::Min ? infinity : -infinity, type, span);
  }
  const int bits = scalar == Scalar::Bool ? 1 : bit_width(scalar);
  const Integer lowest = is_signed(scalar) ? -(Integer{1} << (bits - 1)) : 0;
  const Integer highest = lowest + (Integer{1} << bits) - 1;
  if (op == AtomicOp::And && is_signed(scalar)) return constant(Integer{-1}, type, span);
  return constant(op == AtomicOp::Max ? lowest : highest, type, span);
}

Expr add_internal(Function function, std::vector<SymbolId> inputs, Module& module) {
  const SymbolId policy = inputs[0];
  std::erase_if(inputs, [&](SymbolId id) { return id != policy && !mentions(function.body, id); });
  std::vector<Expr> arguments;
  for (const SymbolId input : inputs) arguments.push_back(module.variable(input, function.span));
  Expr call(Call{static_cast<FunctionId>(module.functions.size()), Effect::Writes}, function.result,
            function.span, std::move(arguments));
  function.parameters = std::move(inputs);
  function.internal = true;
  module.functions.push_back(std::move(function));
  return call;
}

void Builder::emit(StmtNode node, Span span) { block->push_back({std::move(node), span}); }
void Builder::emit(Stmt stmt) { block->push_back(std::move(stmt)); }
void Builder::splice(Block statements) { append(*block, std::move(statements)); }

Block Builder::collect(const std::function<void()>& action) {
  struct Diversion {
    Block*& target;
    Block* before;
    ~Diversion() { target = before; }
  };
  Block statements;
  const Diversion diversion{block, std::exchange(block, &statements)};
  action();
  return statements;
}

SymbolId Builder::add_temporary(std::string name, const Type& type, Span span) {
  return module_->add_temporary(std::move(name), type, span);
}

Expr Builder::temporary(std::string name, const Expr& value) {
  return temporary(std::move(name), value.type(), value, value.span());
}

Expr Builder::temporary(std::string name, const Type& type, const Expr& value, Span span) {
  const SymbolId symbol = add_temporary(std::move(name), type, span);
  emit(Declare{symbol, value}, span);
  return module_->variable(symbol, span);
}

}  // namespace pk2cpp::ir
