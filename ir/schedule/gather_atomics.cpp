#include "ir/schedule/gather_atomics.hpp"

#include <algorithm>

#include "ir/schedule/updates.hpp"

namespace pk2cpp::ir {

void gather_atomics(Module& module, const KnownCall* known, const Sources& sources,
                    Remarks& remarks) {
  Aliasing aliasing = Aliasing::AsInCpp;
  const bool is_of_all = std::ranges::none_of(module.functions, &Function::is_called);
  if (known != nullptr)
    aliasing = known->disjoint && is_of_all ? Aliasing::Excluded : Aliasing::Possible;
  for (Function& function : module.functions) {
    const auto is_atomic = [](const Expr& part) { return part.as<Atomic>() != nullptr; };
    if (function.kind == FunctionKind::Host || function.dataflow ||
        !contains(function.body, is_atomic)) {
      continue;
    }
    const schedule::Draft draft{module, sources, remarks, function.name, zero({}, function.span)};
    schedule::use_registers(function.body, Assumptions(module, aliasing), draft);
  }
}

}  // namespace pk2cpp::ir
