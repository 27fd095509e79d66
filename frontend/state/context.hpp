// The point that lowering has reached, with the way to all state that lasts longer.
#pragma once

#include <fmt/core.h>

#include "frontend/names/entity.hpp"
#include "frontend/state/knowledge.hpp"
#include "frontend/state/override.hpp"
#include "frontend/state/round.hpp"
#include "frontend/types/constants.hpp"

namespace pk2cpp::frontend {

/// Abandons the statement being lowered. Its cause has been reported, here or at an earlier line.
struct Refusal {};

/// A region is code that may be skipped or repeated. A binding made in an open one is certain.
class Regions {
 public:
  std::size_t current = 0;

  bool is_open(std::size_t region) const { return open_[region]; }
  std::size_t next() const { return open_.size(); }

  /// Runs `action` in a new region, which then closes.
  void within_new(const std::function<void()>& action);

 private:
  std::vector<bool> open_ = {true};
};

/// What applies where the source names nothing.
struct Defaults {
  ir::Space space = ir::Space::Chosen;
  Scalar precision = Scalar::Float64;
};

/// How deeply the present point is nested, which limits.hpp bounds.
struct Depths {
  int constructs = 0;
  int calls = 0;  // And imports.
  int comprehensions = 0;
};

class Context : public ir::Builder {
 public:
  Context(Knowledge& known, Round& current)
      : Builder(current.module),
        knowledge(known),
        round(current),
        module(current.module),
        diagnostics(current.diagnostics) {}

  Knowledge& knowledge;
  Round& round;
  ir::Module& module;        // The round's.
  Diagnostics& diagnostics;  // Likewise.

  Frame* frame = nullptr;
  Scope* scope = nullptr;
  bool declaring = false;  // Reading a module's definitions without running it.
  Regions regions;
  Defaults defaults;
  Depths depths;
  std::optional<Span> blamed;  // In our own Python code, the call in the user's that led there.

  const Language& language() const { return knowledge.language; }
  const Catalogue& catalogue() const { return language().catalogue(); }
  bool in_kernel() const { return frame->nest != Nest::Host; }
  /// Whether NumPy's operations on arrays become loops of an array function here.
  bool takes_arrays_whole() const;
  Scalar precision() const { return frame->precision.value_or(defaults.precision); }

  Instance& instance(const Type& type) const {
    return knowledge.instances.at(static_cast<std::size_t>(type.record()));
  }

  /// Null unless another language defines the type.
  const ForeignTypes* foreign(const Type& type) const;

  std::optional<Literal> known(const Expr& expr) const { return frontend::known(expr, &module); }
  std::optional<Integer> known_integer(const Expr& expr) const;
  std::optional<std::string> known_text(const Value& value) const;

  /// In host code, faults that may be valid Python count as leaving the host subset.
  Diagnostic& report(Diag kind, Span span, std::string text);

  template <class... Args>
  [[noreturn]] void refuse(Diag kind, Span span, fmt::format_string<Args...> text, Args&&... args) {
    report(kind, span, fmt::format(text, std::forward<Args>(args)...));
    throw Refusal{};
  }
  [[noreturn]] void unsupported(Span span, std::string_view construct);

  /// Runs `action`, and says whether it ended without a refusal.
  template <class Action>
  bool attempt(Action action) {
    try {
      action();
      return true;
    } catch (const Refusal&) {
      return false;
    }
  }

  /// The Text that a kernel's message starts with, and one at which it raises an exception.
  Expr place(Span span) { return module.place(blamed.value_or(span), knowledge.sources); }
  Expr raising(const ir::Module::Exception& exception, Span span);

  /// As a Builder's, but it remembers what a view or a container is made from.
  using Builder::temporary;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): nothing calls it as a Builder.
  Expr temporary(std::string name, const Expr& value);

  Override<int> descend(Span span, int levels = 1);
  Frame& add_frame(std::string name, ir::FunctionKind kind, Span span);
  Scope& add_scope(const std::string& key, const Locals& locals, Scope* parent);

  /// The statements that `action` emits, as code that may be skipped or repeated.
  ir::Block collect_region(const std::function<void()>& action);
};

}  // namespace pk2cpp::frontend
