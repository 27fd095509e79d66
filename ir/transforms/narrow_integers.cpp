#include "ir/transforms/narrow_integers.hpp"

#include <algorithm>

#include "ir/access_path.hpp"
#include "ir/analysis/intervals.hpp"
#include "ir/builder.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::ir {
namespace {

bool is_widened(const Expr& expr) {
  return expr.as<Cast>() != nullptr && expr.type().is(Scalar::Int64) &&
         is_integer(expr[0].type().scalar()) && bit_width(expr[0].type().scalar()) <= 32;
}

Expr narrowed(const Expr& value, Scalar scalar) {
  const Type type = Type::number(scalar);
  if (const std::optional<Integer> known = integer_value(value))
    return constant(*known, type, value.span());
  const Expr& inner = is_widened(value) ? value[0] : value;
  return inner.type().is(scalar) ? inner : cast(inner, type);
}

Expr widened(const Expr& value) { return cast(value, int_type()); }

bool is_only_a_subscript(const For& loop) {
  int uses = 0;
  int subscripts = 0;
  walk_expressions(loop.body, [&](const Expr& expr) {
    uses += expr.is(loop.index) ? 1 : 0;
    if (expr.as<Element>() == nullptr) return;
    for (const Expr& subscript : subscripts_of(expr))
      subscripts += subscript.is(loop.index) ? 1 : 0;
  });
  return uses == subscripts;
}

class Narrower {
 public:
  Narrower(Module& module, const KnownCall* on_gpu, Remarks& remarks)
      : module_(module),
        intervals_(module, on_gpu),
        is_known_gpu_call_(on_gpu != nullptr),
        remarks_(remarks) {}

  void run(Block& body) {
    const SymbolSet assigned = assigned_in(body, module_);
    SymbolSet wide;  // One symbol may count several loops.
    walk(body, [&](const Stmt& stmt) {
      if (const auto* loop = stmt.as<For>(); loop != nullptr && !choose_counter(*loop, stmt.span))
        wide.insert(loop->index);
      const auto* declare = stmt.as<Declare>();
      if (declare == nullptr || !module_[declare->symbol].type.is(Scalar::Int64)) return;
      if (is_known_gpu_call_) choose(declare->symbol);
      if (declare->value && is_widened(*declare->value) && module_[declare->symbol].temporary &&
          !assigned.contains(declare->symbol))
        loaded_bounds_.insert(declare->symbol);
    });
    for (const SymbolId index : wide) chosen_.erase(index);
    rewrite_expressions(body, [&](const Expr& part) { return with_narrow_operands(part); });
    rewrite_statements(body, [&](Stmt& stmt) { fit_values(stmt); });
  }

 private:
  static std::optional<Scalar> narrow_type(const Interval& values) {
    for (const Scalar scalar : {Scalar::Int32, Scalar::UInt32}) {
      if (values.lies_in(Interval::of(scalar))) return scalar;
    }
    return std::nullopt;
  }

  void choose(SymbolId variable) {
    if (const auto scalar = narrow_type(intervals_.of(variable)))
      chosen_.emplace(variable, *scalar);
  }

  bool choose_counter(const For& loop, Span span) {
    const std::optional<Integer> step = integer_value(loop.step);
    if (!step || !module_[loop.index].type.is(Scalar::Int64)) return false;
    const Interval all = Interval::of(Scalar::Int32);
    const Integer overshoot = magnitude(*step) - 1;
    // Compilers narrow a loop between constants by themselves.
    if (!intervals_.of(loop.index).lies_in(all) || !intervals_.of(loop.start).lies_in(all) ||
        !intervals_.of(loop.stop).lies_in({all.low + overshoot, all.high - overshoot}) ||
        (integer_value(loop.start) && integer_value(loop.stop))) {
      return false;
    }
    if (!is_known_gpu_call_) {
      const auto is_loaded = [&](const Expr& bound) {
        return bound.as<Variable>() != nullptr &&
               loaded_bounds_.contains(bound.as<Variable>()->symbol);
      };
      const auto needs_no_cast = [&](const Expr& bound) {
        return integer_value(bound) || is_widened(bound) || is_loaded(bound);
      };
      if (step != 1 || !is_only_a_subscript(loop) || !needs_no_cast(loop.start) ||
          !needs_no_cast(loop.stop))
        return false;
      for (const Expr& bound : {loop.start, loop.stop}) {
        if (is_loaded(bound)) choose(bound.as<Variable>()->symbol);
      }
    }
    choose(loop.index);
    if (!module_[loop.index].temporary) {
      remarks_.add(span,
                   "counted '" + module_[loop.index].name + "' in 32 bits, which hold its bounds");
    }
    return true;
  }

  std::optional<Expr> with_narrow_operands(const Expr& expr) const {
    if (const auto* variable = expr.as<Variable>()) {
      const auto found = chosen_.find(variable->symbol);
      if (found == chosen_.end()) return std::nullopt;
      return widened(Expr(*variable, Type::number(found->second), expr.span()));
    }
    // An index that does not lie within the extent has no meaning.
    if (is_known_gpu_call_ && expr.is(Builtin::WrapIndex) &&
        intervals_.of(expr[1]).high <= INT32_MAX) {
      const Expr index = widened(narrowed(expr[0], Scalar::Int32));
      return widened(narrowed(expr.with_operands({index, expr[1]}), Scalar::Int32));
    }
    const auto is_wide = [](const Expr& operand) { return operand.type().is(Scalar::Int64); };
    const auto* op = expr.as<Binary>();
    const bool converts = expr.as<Cast>() != nullptr && expr.type().is(TypeKind::Number) &&
                          is_float(expr.type().scalar());
    const bool compares = op != nullptr && is_comparison(op->op);
    // A compiler itself narrows the sums and products below these.
    const bool gains = converts || compares || expr.is(BinaryOp::FloorDivide) ||
                       expr.is(BinaryOp::Modulo) || expr.is(Builtin::Min) ||
                       expr.is(Builtin::Max) || expr.is(Builtin::TrueDivide);
    if (!is_known_gpu_call_ || !gains || !std::ranges::all_of(expr.operands(), is_wide))
      return std::nullopt;

    Interval all = intervals_.of(expr[0]);
    for (const Expr& operand : expr.operands()) all = hull(all, intervals_.of(operand));
    if (expr.is(Builtin::TrueDivide)) return exact_quotient(expr, all);
    if (expr.is(BinaryOp::FloorDivide) && all.low == INT32_MIN) return std::nullopt;
    std::optional<Scalar> scalar = narrow_type(all);
    if (!scalar) return std::nullopt;
    if (op != nullptr && !compares && all.low >= 0) scalar = Scalar::UInt32;
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands()) operands.push_back(narrowed(operand, *scalar));
    if (converts || compares) return expr.with_operands(std::move(operands));
    return widened(Expr(expr.operation(), Type::number(*scalar), expr.span(), std::move(operands)));
  }

  std::optional<Expr> exact_quotient(const Expr& quotient, const Interval& operands) const {
    constexpr Integer largest_exact = Integer{1} << 53;
    if (!operands.lies_in({-largest_exact, largest_exact})) return std::nullopt;
    const auto real = [&](const Expr& operand) {
      const Expr wide = cast(operand, quotient.type());
      return with_narrow_operands(wide).value_or(wide);
    };
    return binary(BinaryOp::Divide, real(quotient[0]), real(quotient[1]), quotient.span());
  }

  void fit_values(Stmt& stmt) {
    if (auto* declare = stmt.as<Declare>();
        declare != nullptr && chosen_.contains(declare->symbol)) {
      const Scalar scalar = chosen_.at(declare->symbol);
      module_[declare->symbol].type = Type::number(scalar);
      if (declare->value) declare->value = narrowed(*declare->value, scalar);
    } else if (auto* assign = stmt.as<Assign>(); assign != nullptr && is_widened(assign->target)) {
      assign->target = Expr(assign->target[0]);
      assign->value = narrowed(assign->value, assign->target.type().scalar());
    } else if (auto* loop = stmt.as<For>(); loop != nullptr && chosen_.contains(loop->index)) {
      module_[loop->index].type = Type::number(Scalar::Int32);
      for (Expr* bound : {&loop->start, &loop->stop}) {
        if (!integer_value(*bound)) *bound = widened(narrowed(*bound, Scalar::Int32));
      }
    }
  }

  Module& module_;
  Intervals intervals_;
  bool is_known_gpu_call_;
  Remarks& remarks_;
  std::map<SymbolId, Scalar> chosen_;
  SymbolSet loaded_bounds_;  // The temporaries that only hold a narrow value.
};

}  // namespace

void narrow_integers(Module& module, const KnownCall* known, Remarks& remarks) {
  Narrower narrower(module, known != nullptr && !known->is_on_host() ? known : nullptr, remarks);
  for (Function& function : module.functions) {
    if (function.kind != FunctionKind::Host && !function.dataflow) narrower.run(function.body);
  }
}

}  // namespace pk2cpp::ir
