// A launcher is the function that runs one workunit, for one set of argument types.
#pragma once

#include "frontend/dialects/pykokkos/bodies.hpp"

namespace pk2cpp::frontend::pykokkos {

/// How a kernel was launched, which gives the library its types.
struct Signature {
  ir::Pattern pattern = ir::Pattern::For;
  Type policy = {};
  std::vector<ir::Reducer> reducers = {};
  std::map<std::string, Type> arguments = {};
  std::string label = {};
  Type accumulator = {};   // A small array's, if the initial value is one.
  bool is_called = false;  // By an array function.
};

/// The launches that the file's host code makes, as of the last round that ran it.
using Launches = std::multimap<const syntax::Function*, Signature>;
Launches& launches_seen(Context& cx);

/// The name of the view in `parallel_for(n, lambda i: ..., view)`, and the parameter that gets it.
constexpr std::string_view output_argument = "<output>";
const syntax::Parameter& output_parameter();

/// The N of `@pk.workunit(indices=N)`.
std::optional<std::size_t> stated_indices(Context& cx, const Closure& workunit);

Leading leading_parameters(Context& cx, const Closure& workunit, const Signature& signature,
                           Span use);

/// The launcher of `workunit`. Arguments known during translation are in `settings`.
Frame& launcher_for(Context& cx, const Closure& workunit, const Signature& signature,
                    const std::map<std::string, Value>& settings, Span use);

/// What `Knowledge::wanted_axes` knows an argument by.
std::string argument_key(const Closure& workunit, const std::string& name);

/// Whether the decorator gives the view `name` the atomic trait.
bool declared_atomic(Context& cx, const Closure& workunit, const std::string& name);

}  // namespace pk2cpp::frontend::pykokkos
