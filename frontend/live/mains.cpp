#include "frontend/live/mains.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/calls.hpp"
#include "frontend/state/array_function.hpp"
#include "ir/access_path.hpp"
#include "ir/analysis/uniformity.hpp"

namespace pk2cpp::frontend::live {
namespace {

bool is_small_constant(const Expr& expr) {
  const std::optional<Integer> value = ir::integer_value(expr);
  return value && *value >= INT32_MIN && *value <= INT32_MAX;
}

/// Whether Python could give it a value of over 64 bits or of another type, or raise.
bool may_differ(const Expr& part, const ir::SymbolSet& changing) {
  if (part.as<ir::Binary>() == nullptr) return false;
  const bool is_whole = part.type().is(Scalar::Int64);
  if (part.is(BinaryOp::Power) || part.is(BinaryOp::ShiftLeft)) {
    const auto* exponent = part[1].as<ir::Constant>();
    return is_whole || exponent == nullptr || exponent->value != ir::Literal{2.0};
  }
  if (!is_whole) return false;
  if (part.is(BinaryOp::FloorDivide) || part.is(BinaryOp::Modulo))
    return ir::integer_value(part[1]).value_or(0) == 0;
  const auto is_unbounded = [&](const Expr& operand) {
    return ir::mentions(operand, changing) || operand.effect() != ir::Effect::Pure ||
           (ir::integer_value(operand) && !is_small_constant(operand));
  };
  if (part.is(BinaryOp::Multiply)) {
    return std::ranges::any_of(part.operands(), [&](const Expr& factor) {
      return is_unbounded(factor) || factor.is(BinaryOp::Multiply);
    });
  }
  return (part.is(BinaryOp::Add) || part.is(BinaryOp::Subtract)) &&
         std::ranges::all_of(part.operands(), is_unbounded);
}

/// The loops of launches and of operations on arrays were compiled code in any case.
void require_same_arithmetic(Context& cx, const ir::Block& block, const ir::SymbolSet& changing) {
  for (const ir::Stmt& stmt : block) {
    if (stmt.as<ir::For>() != nullptr && stmt.as<ir::For>()->independent) continue;
    const auto differs = [&](const Expr* expr) {
      return ir::contains(*expr, [&](const Expr& part) { return may_differ(part, changing); });
    };
    if (stmt.as<ir::Assert>() != nullptr || std::ranges::any_of(ir::expressions_of(stmt), differs))
      cx.unsupported(stmt.span, "in a main method that stores into arrays, this statement");
    for (const ir::Block* nested : ir::blocks_of(stmt))
      require_same_arithmetic(cx, *nested, changing);
  }
}

/// Those that a loop may assign again and again.
ir::SymbolSet assigned_in_loops(const ir::Block& body, const ir::Module& module) {
  ir::SymbolSet variables;
  ir::walk(body, [&](const ir::Stmt& stmt) {
    if (stmt.as<ir::For>() != nullptr || stmt.as<ir::While>() != nullptr)
      variables.merge(ir::assigned_in({&stmt, 1}, module));
  });
  return ir::varying_with(std::move(variables), body, module);
}

}  // namespace

Value lower_main(Context& cx, World& world, ObjectId workload, const Closure& main,
                 const std::string& plan) {
  const Span span = main.definition->span;
  std::istringstream words(plan);
  std::string mode;
  words >> mode;
  const std::vector<std::string> names(std::istream_iterator<std::string>{words}, {});
  cx.frame->arrays->checks_indices = true;
  world.open_fields(workload, names, span);
  ir::Block body = cx.collect([&] {
    const Value result = whole::call_inline(cx, main, {span});
    if (!result.is("None")) cx.unsupported(result.span, "a main method that gives a value");
  });
  const auto acts = [](const Expr& part) {
    return (part.as<ir::Call>() != nullptr || part.as<ir::External>() != nullptr) &&
           part.effect() == ir::Effect::Writes;
  };
  if (ir::contains(body, [](const Expr& part) {
        return part.is(Builtin::Print) || part.is(Builtin::PrintLine) || part.is(Builtin::Printf);
      }))
    cx.unsupported(span, "a main method that prints, which would show only at its end,");
  if (mode != "restartable") {
    require_same_arithmetic(cx, body, assigned_in_loops(body, cx.module));
  } else if (!ir::stored_views(body).empty() || ir::contains(body, acts)) {
    cx.unsupported(span, "starting this main method again");
  }
  cx.splice(std::move(body));
  Values results;
  for (const std::string& name : names) results.push_back(world.close_field(name, span));
  return results.empty() ? none(span) : tuple_of(cx, results, span);
}

}  // namespace pk2cpp::frontend::live
