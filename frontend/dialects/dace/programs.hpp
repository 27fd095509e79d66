// Programs as functions of the IR, and their calls of one another.
#pragma once

#include "frontend/dialects/dace/dataflow.hpp"

namespace pk2cpp::frontend::dace {

/// The types of one call from a running interpreter.
struct CallTypes {
  Type policy;
  std::map<std::string, Type> arguments = {};    // The parameters, and symbols given by keyword.
  std::map<std::string, SymbolId> sources = {};  // The host's variable for each.
};

/// It takes a carrier of the execution space, then the program's parameters, then the symbols that
/// were given, then its captures.
Frame& program_for(Context& cx, const Closure& program, const CallTypes& signature, Span use);

/// Makes a function of each program in the module. Symbols that no shape gives become parameters.
void lower_programs(Context& cx, const syntax::Block& tree);

bool is_program(Context& cx, const Value& value);
Value call_program(Dataflow& flow, const Closure& program, const syntax::Expr& call);

}  // namespace pk2cpp::frontend::dace
