#include "ir/transforms/interrupts.hpp"

#include <algorithm>

#include "ir/analysis/costs.hpp"
#include "ir/analysis/effects.hpp"
#include "ir/builder.hpp"
#include "ir/walk.hpp"

namespace pk2cpp::ir {
namespace {

/// A shorter body would feel the test, or might have run in vector lanes.
constexpr int fewest_operations = 8;

void add_test(Block& body, Span span) {
  body.insert(body.begin(), {Evaluate{intrinsic(Builtin::HeedInterrupt, {}, span, {})}, span});
}

void add_tests(Block& block, bool is_in_loop, bool enters_kernels, const Module& module) {
  for (Stmt& stmt : block) {
    if (auto* launch = stmt.as<Parallel>()) {
      if (!enters_kernels || launch->level != Level::Launch ||
          launch->schedule != Schedule::AsWritten)
        continue;
      add_tests(launch->body, false, false, module);
      add_test(launch->body, stmt.span);
      continue;
    }
    const bool is_loop = stmt.as<For>() != nullptr || stmt.as<While>() != nullptr;
    for (Block* nested : blocks_of(stmt)) {
      const Cost cost = is_loop ? Costs(module, FloatMode::Default).of(*nested) : Cost{};
      add_tests(*nested, is_in_loop || is_loop, enters_kernels, module);
      if (stmt.as<While>() != nullptr ||
          (is_loop && !is_in_loop && (cost.loops || cost.operations >= fewest_operations)))
        add_test(*nested, stmt.span);
    }
  }
}

}  // namespace

void heed_interrupts(Module& module, bool is_on_host) {
  for (Function& function : module.functions) {
    if (function.kind != FunctionKind::Launcher) continue;
    // Such a launch stays as it was written, and already catches what its iterations throw.
    const bool enters_kernels = is_on_host && needs_console(function.body, module);
    if (function.dataflow || enters_kernels)
      add_tests(function.body, false, enters_kernels, module);
  }
}

bool may_hold_locks(const Module& module) {
  const auto may_lock = [](const Expr& part) {
    return part.as<External>() != nullptr ||
           (part.as<Atomic>() != nullptr && part[0].type().is(Scalar::Complex128));
  };
  return std::ranges::any_of(module.functions, [&](const Function& function) {
    return contains(function.body, may_lock);
  });
}

}  // namespace pk2cpp::ir
