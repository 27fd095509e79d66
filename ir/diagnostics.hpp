// What the compiler tells users about their Python.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/source.hpp"

namespace pk2cpp {

enum class Diag {
#define PK2CPP_DIAGNOSTIC(enumerator, name) enumerator,
#include "ir/diagnostics.def"
#undef PK2CPP_DIAGNOSTIC
};

/// The stable names, in the order of `Diag`.
const std::vector<std::string_view>& diagnostic_names();

enum class Severity { Error, Warning };

struct Diagnostic {
  struct Note {
    Span span;
    std::string text;
  };

  Diag kind = Diag::Unsupported;
  Span span;
  std::string text;
  Severity severity = Severity::Error;
  std::vector<Note> notes = {};

  Diagnostic& note(Span where, std::string what) {
    notes.push_back({where, std::move(what)});
    return *this;
  }
};

class Diagnostics {
 public:
  Diagnostic& add(Diagnostic diagnostic);
  Diagnostic& error(Diag kind, Span span, std::string text);
  Diagnostic& warning(Diag kind, Span span, std::string text);
  void append(const Diagnostics& others);

  bool failed() const { return error_count_ > 0; }
  std::size_t error_count() const { return error_count_; }
  const std::vector<Diagnostic>& all() const { return all_; }

  /// In source order, each once, with its line and a caret.
  std::string render(const Sources& sources) const;

 private:
  std::vector<Diagnostic> all_;
  std::size_t error_count_ = 0;
};

/// "; did you mean 'x'?" for the candidate nearest to `name`, or nothing if none is near.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace pk2cpp
