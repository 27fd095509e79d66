// What the files of the PyKokkos dialect share.
#pragma once

#include "frontend/catalogue.hpp"

namespace pk2cpp::frontend {

// ---- policies.cpp ----

/// The space that `value` names, if it names one, noting the request.
std::optional<ir::Space> space_of(Context& cx, const Value& value);

/// A policy, or a count that stands for a range.
Expr policy_of(Context& cx, const Value& value);

/// Adds the scratch memory that the workunit's decorator asks for.
Expr with_declared_scratch(Context& cx, const Closure& workunit, const Expr& policy,
                           const Arguments& arguments);

// ---- bodies.cpp ----

ir::Pattern pattern_of(const Invocation& call);
std::vector<ir::Reducer> reducers_of(Context& cx, const Value& option);

/// The parameters that a policy fills in, which come first.
struct Leading {
  std::vector<const syntax::Parameter*> indices = {};
  std::vector<const syntax::Parameter*> accumulators = {};
  const syntax::Parameter* final_flag = nullptr;
  std::vector<const syntax::Parameter*> rest = {};
};

Leading split_parameters(Context& cx, const Closure& body, ir::Pattern pattern, std::size_t rank,
                         std::size_t reducers, Span use);

struct Body {
  const Closure& closure;
  Leading parameters;
  Type index_type;
  std::vector<ir::Reducer> reducers;
  Nest nest;

  /// Binds the other parameters, inside the body.
  std::function<void()> prologue = nullptr;

  /// Receives the value of a lambda that is no reduction, and the first index.
  std::function<void(const Value&, const Expr&)> store = nullptr;
};

/// Fills in and emits `parallel`, in the current scope, and gives its result or None.
Value emit_parallel(Context& cx, ir::Parallel parallel, const Body& body, Span span);

/// Folds an `initial_value` into the result of a reduction.
Value with_initial_value(Context& cx, const Value& result, const Value& initial,
                         const std::vector<ir::Reducer>& reducers);

// ---- launches.cpp ----

/// The launcher of `workunit`. Arguments known during translation are in `settings`.
Frame& launcher_for(Context& cx, const Closure& workunit, const Signature& signature,
                    const std::map<std::string, Value>& settings, Span use);

/// Whether the decorator gives the view `name` the atomic trait.
bool declared_atomic(Context& cx, const Closure& workunit, const std::string& name);

// ---- nested.cpp ----

Value nested_parallel(Invocation& call);

/// The type of the random pool that PyKokkos calls `name`.
Type pool_type(std::string_view name);

/// `element op= operand`, atomically. Gives the old value.
Expr atomic_update(Context& cx, std::string_view symbol, const Expr& element, const Value& operand,
                   Span span);

// ---- library.cpp ----

/// Makes a launcher for each workunit of the module.
void lower_library(Context& cx, const syntax::Block& tree);

}  // namespace pk2cpp::frontend
