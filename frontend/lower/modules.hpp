// Imports. The user's modules are read for their definitions and constants, and never run.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

void lower_import(Context& cx, const syntax::Stmt& stmt);

/// Binds a module's imports, functions, classes and constants, and runs nothing.
void declare_module(Context& cx, const syntax::Block& tree);
/// A module of pk2cpp's own, written in Python. Its `name` is in angle brackets.
Scope& own_module(Context& cx, const std::string& name, std::string_view text);

bool is_main_block(const syntax::Stmt& stmt);

}  // namespace pk2cpp::frontend
