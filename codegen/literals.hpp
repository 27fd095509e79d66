// The user's text and numbers, spelt so that a C++ compiler reads back the same.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pk2cpp::codegen {

struct Character {
  std::int32_t code;  // Negative for a byte that is not UTF-8.
  std::string_view bytes;
};

/// Removes the first character of `text`, which is not empty.
Character take_character(std::string_view& text);

/// One string literal.
std::string in_quotes(std::string_view text);

/// Adjacent string literals, where one would be too long for a line.
std::string string_literal(std::string_view text);

/// The shortest literal that reads back as the finite `value`.
std::string float_literal(double value);
std::string float_literal(float value);

/// `text` with the characters that could hide code or end the line spelt out.
std::string visible(std::string_view text);

/// A // comment that cannot continue on the next line. `text` is already visible.
std::string line_comment(std::string_view text);

}  // namespace pk2cpp::codegen
