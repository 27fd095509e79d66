#include "codegen/names.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <array>

#include "codegen/literals.hpp"
#include "codegen/reserved.hpp"

namespace pk2cpp::codegen {
namespace {

bool is_upper(int c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(int c) { return c >= 'a' && c <= 'z'; }
bool is_digit(int c) { return c >= '0' && c <= '9'; }
char to_upper(char c) { return is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c; }

std::string spell(std::int32_t code) {
  constexpr std::array greek = {"alpha",   "beta", "gamma", "delta",  "epsilon", "zeta", "eta",
                                "theta",   "iota", "kappa", "lambda", "mu",      "nu",   "xi",
                                "omicron", "pi",   "rho",   "sigma",  "sigma",   "tau",  "upsilon",
                                "phi",     "chi",  "psi",   "omega"};
  if (is_upper(code) || is_lower(code) || is_digit(code)) return {static_cast<char>(code)};
  if (code < 0x80) return "_";
  const auto lower = static_cast<char32_t>(utf8proc_tolower(code));
  std::string name;
  switch (lower) {
    case U'ß': name = "ss"; break;
    case U'æ': name = "ae"; break;
    case U'œ': name = "oe"; break;
    case U'ø': name = "o"; break;
    case U'ł': name = "l"; break;
    case U'ħ': name = "hbar"; break;
    default:
      if (lower < U'α' || lower > U'ω') return fmt::format("u{:04x}", code);
      name = greek[lower - U'α'];
  }
  if (utf8proc_tolower(code) != code) name[0] = to_upper(name[0]);
  return name;
}

/// Drops accents and names Greek letters. Leaves no two underscores together.
std::string transliterate(std::string_view name) {
  std::string ascii;
  const auto add = [&](std::int32_t code) {
    const std::string spelling = spell(code);
    if (spelling != "_" || !ascii.ends_with('_')) ascii += spelling;
  };
  while (!name.empty()) {
    const std::int32_t code = take_character(name).code;
    if (code < 0x80) {
      add(code);
      continue;
    }
    constexpr int longest = 18;  // Of Unicode's decompositions.
    std::array<utf8proc_int32_t, longest> parts{};
    const auto options =
        static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK);
    const auto count = utf8proc_decompose_char(code, parts.data(), longest, options, nullptr);
    for (int i = 0; i < count && i < longest; ++i) add(parts[i]);
  }
  return ascii;
}

}  // namespace

std::string safe_name(std::string_view name) {
  std::string safe = transliterate(name);
  if (safe.empty() || is_digit(safe[0]) || has_reserved_prefix(safe)) return "py_" + safe;
  if (safe.size() > 1 && safe[0] == '_' && is_upper(safe[1])) return "py" + safe;
  if (!is_reserved(safe)) return safe;
  return is_reserved(safe + "_") ? "py_" + safe : safe + "_";
}

std::string safe_namespace(std::string_view name) {
  std::string safe = safe_name(name);
  if (!is_global(safe)) return safe;
  return safe.starts_with('_') ? "py" + safe : safe + "_";
}

std::string camel_case(std::string_view name) {
  std::string camel;
  bool starts_word = true;
  for (const char c : transliterate(name)) {
    if (c != '_') camel += starts_word ? to_upper(c) : c;
    starts_word = c == '_';
  }
  return camel;
}

bool NamePool::is_forbidden(const std::string& name) const {
  return forbidden_.contains(name) || (inherited_ != nullptr && inherited_->contains(name));
}

std::string NamePool::take(std::string_view name, bool temporary) {
  const std::string base = safe_name(name);
  if (!is_forbidden(base) && !(temporary && expected_.contains(base)) &&
      in_use_.insert(base).second) {
    return live_.emplace_back(Taken{base, nullptr}).name;
  }
  Variants& variants = variants_[base];
  while (variants.names.size() == variants.in_use) {
    std::string numbered = safe_name(fmt::format("{}_{}", base, variants.next_number++));
    if (is_forbidden(numbered) || expected_.contains(numbered) || in_use_.contains(numbered)) {
      continue;
    }
    forbidden_.insert(numbered);
    variants.names.push_back(std::move(numbered));
  }
  return live_.emplace_back(Taken{variants.names[variants.in_use++], &variants}).name;
}

void NamePool::close_block() {
  for (; live_.size() > block_starts_.back(); live_.pop_back()) {
    if (live_.back().variants != nullptr) --live_.back().variants->in_use;
    in_use_.erase(live_.back().name);
  }
  block_starts_.pop_back();
}

}  // namespace pk2cpp::codegen
