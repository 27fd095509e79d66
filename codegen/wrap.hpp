// Line wrapping. Code is built as strings that hold marks for where a line may break. The marks are
// control characters, which literals and comments never contain unescaped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pk2cpp::codegen {

constexpr std::size_t line_limit = 100;

/// A space, or the end of a line, between two items of a group.
constexpr std::string_view gap = "\x01";

/// Items that continue under the first of them.
std::string aligned(std::string_view items);

/// Comma-separated items, which all move to a new line if one is too wide to stay aligned.
std::string listed(const std::vector<std::string>& items);

/// "callee(arguments)"
std::string call(std::string_view callee, const std::vector<std::string>& arguments);

/// "left op right", where `right` moves to a new line if it fits there whole.
std::string assignment(std::string_view left, std::string_view op, std::string_view right);

/// On one line.
std::string flat(std::string_view code);

/// The columns that the text takes on one line.
std::size_t width_of(std::string_view code);

/// Indented lines of at most `line_limit` columns, as far as the marks allow.
std::vector<std::string> wrap(std::string_view code, std::size_t indent);

}  // namespace pk2cpp::codegen
