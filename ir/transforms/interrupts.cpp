#include "ir/transforms/interrupts.hpp"

#include "ir/analysis/costs.hpp"
#include "ir/builder.hpp"
#include "ir/walk.hpp"

namespace pk2cpp::ir {
namespace {

/// A shorter body would feel the test, or might have run in vector lanes.
constexpr int fewest_operations = 8;

void add_tests(Block& block, bool is_in_loop, const Module& module) {
  for (Stmt& stmt : block) {
    if (stmt.as<Parallel>() != nullptr) continue;
    const bool is_loop = stmt.as<For>() != nullptr || stmt.as<While>() != nullptr;
    for (Block* nested : blocks_of(stmt)) {
      const Cost cost = is_loop ? Costs(module, FloatMode::Default).of(*nested) : Cost{};
      add_tests(*nested, is_in_loop || is_loop, module);
      if (stmt.as<While>() != nullptr ||
          (is_loop && !is_in_loop && (cost.loops || cost.operations >= fewest_operations)))
        nested->insert(nested->begin(),
                       {Evaluate{intrinsic(Builtin::HeedInterrupt, {}, stmt.span, {})}, stmt.span});
    }
  }
}

}  // namespace

void heed_interrupts(Module& module) {
  for (Function& function : module.functions) {
    if (function.dataflow) add_tests(function.body, false, module);
  }
}

}  // namespace pk2cpp::ir
