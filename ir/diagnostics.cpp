#include "ir/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>

namespace pk2cpp {
namespace {

constexpr std::size_t max_rendered = 100;
constexpr std::size_t excerpt_reach = 120;  // Bytes shown on either side of the caret.

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

std::string excerpt(std::string_view line, std::size_t caret) {
  std::size_t begin = caret > excerpt_reach ? caret - excerpt_reach : 0;
  std::size_t end = std::min(line.size(), caret + excerpt_reach);
  while (begin > 0 && !starts_character(line[begin])) --begin;
  while (end < line.size() && !starts_character(line[end])) ++end;

  std::string shown = "  ";
  std::string marker = "  ";
  for (std::size_t i = begin; i < end; ++i) {
    const bool control = std::iscntrl(static_cast<unsigned char>(line[i])) != 0 && line[i] != '\t';
    shown += control ? '?' : line[i];
    if (i < caret && starts_character(line[i])) marker += line[i] == '\t' ? '\t' : ' ';
  }
  return shown + "\n" + marker + "^\n";
}

std::string located(const Sources& sources, Span span, std::string_view label,
                    std::string_view text) {
  const SourceFile& file = sources.file(span);
  const Span line = file.line_span(sources.line(span));
  const std::string_view before = file.text({span.file, line.begin, span.begin});
  const auto column = 1 + std::count_if(before.begin(), before.end(), starts_character);
  return fmt::format("{}:{}: {}: {}\n{}", sources.place(span), column, label, text,
                     line.begin == line.end ? "" : excerpt(file.text(line), before.size()));
}

/// Edits that turn one name into the other; a swap of neighbours is one, a change of case none.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const bool same = (a[i - 1] | 0x20) == (b[j - 1] | 0x20);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (same ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(row);
  }
  return previous.back();
}

}  // namespace

const std::vector<std::string_view>& diagnostic_names() {
  static const std::vector<std::string_view> names = {
#define PK2CPP_DIAGNOSTIC(enumerator, name) name,
#include "ir/diagnostics.def"
#undef PK2CPP_DIAGNOSTIC
  };
  return names;
}

Diagnostic& Diagnostics::add(Diagnostic diagnostic) {
  if (diagnostic.severity == Severity::Error) ++error_count_;
  return all_.emplace_back(std::move(diagnostic));
}

Diagnostic& Diagnostics::error(Diag kind, Span span, std::string text) {
  return add({kind, span, std::move(text), Severity::Error});
}

Diagnostic& Diagnostics::warning(Diag kind, Span span, std::string text) {
  return add({kind, span, std::move(text), Severity::Warning});
}

void Diagnostics::append(const Diagnostics& others) {
  for (const Diagnostic& diagnostic : others.all_) add(diagnostic);
}

std::string Diagnostics::render(const Sources& sources) const {
  // A function is checked once for each set of argument types, so its faults can repeat.
  const auto key = [](const Diagnostic* d) { return std::tie(d->span, d->kind, d->text); };
  std::vector<const Diagnostic*> sorted;
  sorted.reserve(all_.size());
  for (const Diagnostic& diagnostic : all_) sorted.push_back(&diagnostic);
  std::stable_sort(sorted.begin(), sorted.end(), [&](auto* a, auto* b) { return key(a) < key(b); });
  sorted.erase(
      std::unique(sorted.begin(), sorted.end(), [&](auto* a, auto* b) { return key(a) == key(b); }),
      sorted.end());
  const std::size_t hidden = sorted.size() - std::min(sorted.size(), max_rendered);
  if (hidden > 0) {
    std::stable_partition(sorted.begin(), sorted.end(),
                          [](auto* d) { return d->severity == Severity::Error; });
    sorted.resize(max_rendered);
  }

  std::string text;
  for (const Diagnostic* diagnostic : sorted) {
    const std::string_view name = diagnostic_names()[static_cast<std::size_t>(diagnostic->kind)];
    text += located(sources, diagnostic->span,
                    diagnostic->severity == Severity::Error ? "error" : "warning",
                    fmt::format("{} [{}]", diagnostic->text, name));
    for (const auto& note : diagnostic->notes)
      text += located(sources, note.span, "note", note.text);
  }
  if (hidden > 0) text += fmt::format("{} more not shown\n", hidden);
  return text;
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 64;
  if (name.size() > longest_compared) return "";
  std::pair<std::size_t, std::string_view> best{name.size() / 3 + 1, ""};
  for (const std::string& candidate : candidates) {
    if (candidate == name || candidate.size() > 2 * name.size()) continue;
    best = std::min(best, {distance(name, candidate), candidate});
  }
  return best.second.empty() ? "" : fmt::format("; did you mean '{}'?", best.second);
}

}  // namespace pk2cpp
