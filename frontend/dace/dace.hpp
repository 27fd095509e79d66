// DaCe's explicit-dataflow dialect, as the rest of the frontend sees it.
#pragma once

#include "frontend/catalogue.hpp"

namespace pk2cpp::frontend::dace {

void add_names(Catalogue& catalogue);

/// The function of a program that is called with `signature.arguments`: its parameters, and any
/// symbols that are given by keyword. It takes a carrier of the execution space, then the program's
/// parameters, then those symbols, then its captures.
Frame& program_for(Context& cx, const Closure& program, const Signature& signature, Span use);

/// Makes a function of each program in the module. Symbols that no shape gives become parameters.
void lower_programs(Context& cx, const syntax::Block& tree);

}  // namespace pk2cpp::frontend::dace
