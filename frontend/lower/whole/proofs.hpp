// What can be taken for granted of sizes.
//
// A proof may rest on premises: conditions on the arguments that the call at hand meets, or that a
// library's usual call does. They are checked at each call, and another version serves the rest.
#pragma once

#include "frontend/lower/formats.hpp"
#include "frontend/lower/whole/sizes.hpp"

namespace pk2cpp::frontend::whole {

enum class Verdict { Proved, Refuted, Open };  // Refuted: the call at hand does not meet a premise.

Verdict prove_not_negative(Context& cx, const Expr& size);
bool is_at_most(Context& cx, const Expr& left, const Expr& right);
bool are_equal(Context& cx, const Expr& left, const Expr& right);

/// For an axis or the like. The function is specialised for an argument that decides it.
std::optional<Integer> constant_of(Context& cx, const Expr& integer);

/// Whether the arguments may lie in one memory.
bool may_overlap(Context& cx, SymbolId first, SymbolId second);

/// Emits a test, and an exception that the host raises.
void raise_if(Context& cx, const Expr& condition, const ir::Module::Exception& exception, Span span,
              const std::function<void(FormatBuilder&)>& message);

void add_shape(FormatBuilder& text, const std::vector<Expr>& shape);

}  // namespace pk2cpp::frontend::whole
