// The state that lasts while one function is lowered.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "frontend/names/value.hpp"

namespace pk2cpp::frontend {

struct ArrayFunction;

/// Where in the hierarchy of parallelism code runs.
enum class Nest { Host, Flat, Team, Thread, Vector, Single };

struct Loop {
  std::uint64_t entered_at;
  std::optional<SymbolId> completed;  // For its `else`.
  const syntax::Stmt* statement;
};

struct Capture {
  HostPath source;  // With no fields, just a variable of an enclosing function.
  SymbolId parameter;
};

/// What a function does to the lists, arrays and objects of its caller. Each is known by the
/// position of its parameter.
struct Sharing {
  static constexpr std::size_t result = UINT32_MAX;
  static constexpr std::size_t memory = UINT32_MAX - 1;  // That of any view.
  struct Pair {
    std::size_t first;
    std::size_t second;
    Type type;
  };

  std::vector<Pair> pairs =
      {};  // Afterwards, Python would have the first hold a thing of the second.
  std::set<std::size_t> changed = {};
  std::set<std::size_t> refilled = {};       // A part of these is replaced by another thing.
  std::optional<std::size_t> returned = {};  // The parameter that is its result on every path.
};

/// An IR function under construction. Nested parallel bodies are part of their kernel's.
struct Frame {
  ir::FunctionId id;
  ir::Function function;
  Nest nest = Nest::Host;
  std::size_t region = 0;  // Of the statements that surely run, if the function itself surely does.
  bool converts = false;   // Annotations convert.
  bool uses_vectors = false;
  bool finished = false;
  bool recursive = false;
  bool incomplete = false;  // Some of its statements were refused.
  bool failed_result = false;
  ir::Effect effect = ir::Effect::Writes;
  std::vector<Capture> captures = {};
  std::unordered_map<std::string, std::size_t> capture_positions = {};
  std::vector<Loop> loops = {};
  std::optional<Scalar> precision = std::nullopt;           // If an argument overrides the default.
  std::unordered_set<SymbolId> inferred_accumulators = {};  // Those with no annotation.
  const syntax::Stmt* statement = nullptr;                  // The innermost that is being lowered.

  Scope* kernel_scope = nullptr;  // Of the workunit that this is, or that calls it.

  std::optional<Value> returned_record = std::nullopt;  // Its result is the parts of one like this.
  Sharing sharing = {};
  std::map<Span, Span> alias_reads = {};  // To where the alias is bound.
  ArrayFunction* arrays = nullptr;        // Null unless it is one.

  /// Lowers `return`, given its value or None.
  std::function<void(const Value&)> on_return = nullptr;

  /// Lowers the statements that mean something else in a dialect, and says whether this was one.
  std::function<bool(const syntax::Stmt&)> intercept = nullptr;
};

}  // namespace pk2cpp::frontend
