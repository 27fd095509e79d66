#include "frontend/syntax/strings.hpp"

#include <utf8proc.h>

#include <array>
#include <charconv>

namespace pk2cpp::syntax {
namespace {

void append_character(std::string& value, std::uint32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data());
  value.append(bytes.begin(), bytes.begin() + length);
}

class StringBuilder {
 public:
  StringBuilder(const SourceFile& file, const ParseExpression& parse_field)
      : file_(file), parse_field_(parse_field) {}

  bool has_named_escape = false;

  void append(Expr& joined, const StringLiteral& literal, const std::vector<StringPiece>& pieces) {
    for (const StringPiece& piece : pieces) {
      const bool is_field = !piece.value.empty();
      const std::string_view source = file_.text(piece.text);
      const std::string text =
          literal.raw || literal.bytes || is_field ? std::string(source) : unescape(piece.text);
      if (!text.empty()) {
        if (joined.parts.empty() || !joined.parts.back().is(ExprKind::String)) {
          joined.parts.push_back({ExprKind::String, piece.text});
        }
        joined.parts.back().text += text;
      }
      if (is_field) joined.parts.push_back(field(literal, piece));
    }
  }

 private:
  Expr field(const StringLiteral& literal, const StringPiece& piece) {
    Expr result{ExprKind::Field, span_of(piece.value)};
    const bool echoes = piece.text.end > piece.text.begin;
    if (piece.conversion != 0 || (echoes && !piece.format))
      result.text = piece.conversion != 0 ? piece.conversion : 'r';
    result.parts.push_back(parse_field_(piece.value));
    Expr format{piece.format ? ExprKind::FString : ExprKind::Absent, result.span};
    if (piece.format) append(format, literal, *piece.format);
    result.parts.push_back(std::move(format));
    return result;
  }

  std::string unescape(Span span) {
    constexpr std::string_view letters = "\\'\"abfnrtv";
    constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";
    const std::string_view source = file_.text(span);
    std::string value;
    for (std::size_t i = 0; i < source.size(); ++i) {
      if (source[i] != '\\' || i + 1 == source.size()) {
        value += source[i];
        continue;
      }
      const char letter = source[++i];
      if (const std::size_t simple = letters.find(letter); simple != std::string_view::npos) {
        value += meanings[simple];
      } else if (letter >= '0' && letter <= '7') {
        const auto [character, length] = number(source.substr(i, 3), 8);
        append_character(value, character);
        i += length - 1;
      } else if (letter == 'x' || letter == 'u' || letter == 'U') {
        const std::size_t expected = letter == 'x' ? 2 : (letter == 'u' ? 4 : 8);
        const auto [character, length] = number(source.substr(i + 1, expected), 16);
        if (length != expected || character > 0x10FFFF)
          reject(span, "invalid escape in this string");
        append_character(value, character);
        i += length;
      } else if (letter != '\n') {
        has_named_escape |= letter == 'N';
        value += {'\\', letter};
      }
    }
    return value;
  }

  static std::pair<std::uint32_t, std::size_t> number(std::string_view digits, int base) {
    std::uint32_t value = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), value, base);
    return {value, parsed.ptr - digits.begin()};
  }

  const SourceFile& file_;
  const ParseExpression& parse_field_;
};

}  // namespace

Expr parse_strings(const SourceFile& file, Tokens tokens, const ParseExpression& parse_field) {
  StringBuilder builder(file, parse_field);
  Expr joined{ExprKind::FString, span_of(tokens)};
  std::size_t bytes = 0;
  bool formatted = false;
  for (const Token& token : tokens) {
    if (token.kind != TokenKind::String) reject(token.span, "invalid string prefix");
    const StringLiteral literal = Tokenizer(file, token.span.begin).read_string();
    bytes += literal.bytes ? 1 : 0;
    formatted |= literal.formatted;
    builder.append(joined, literal, literal.pieces);
  }
  if (bytes > 0 && bytes < tokens.size()) reject(joined.span, "bytes and text cannot be joined");
  if (bytes > 0) return {ExprKind::OpaqueString, joined.span, "a bytes literal"};
  if (builder.has_named_escape) return {ExprKind::OpaqueString, joined.span, "a \\N{...} escape"};
  if (formatted) return joined;
  return {ExprKind::String, joined.span, joined.parts.empty() ? "" : joined.parts[0].text};
}

}  // namespace pk2cpp::syntax
