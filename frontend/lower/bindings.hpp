// Binds names, and reads their bindings.
//
// A name may be rebound to a value of another type, and then gets a second variable. If some read
// could see either, the name is recorded as merged, and the next round gives it one variable of a
// type that holds both.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

Value read_binding(Context& cx, Scope& scope, const std::string& name, Span span);

void assign_name(Context& cx, const std::string& name, const Value& value, Span span);
void annotate_name(Context& cx, const std::string& name, const Type& annotation);

/// Makes `name` stand for `value` with no variable in between.
void bind_name(Context& cx, const std::string& name, const Value& value, Span span);

/// Makes `name` stand for a symbol whose type is settled.
void bind_symbol(Context& cx, const std::string& name, SymbolId symbol, Span span);

/// Silences the readers of a name whose assignment was refused.
void mark_failed(Context& cx, const std::string& name);

/// Whether it must be one variable, whatever is assigned to it.
bool is_merged(const Context& cx, const Scope& scope, const std::string& name);
void merge(Context& cx, const Scope& scope, const std::string& name);

/// Reports that no type holds both `type` and what `inference` had been given.
[[noreturn]] void refuse_conflict(Context& cx, std::string_view subject, Inference& inference,
                                  const Type& type, Span span);

}  // namespace pk2cpp::frontend
