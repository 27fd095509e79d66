#include "frontend/syntax/tokens.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "frontend/syntax/limits.hpp"

namespace pk2cpp::syntax {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_word(char c) { return !is_ascii(c) || std::isalnum(c) != 0 || c == '_'; }
bool is_quote(char c) { return c == '"' || c == '\''; }

bool is_string_prefix(std::string_view word) {
  if (word.size() > 2) return false;
  std::string lower;
  for (const char c : word) lower += static_cast<char>(c | 0x20);
  std::sort(lower.begin(), lower.end());
  return lower == "r" || lower == "u" || lower == "b" || lower == "f" || lower == "br" ||
         lower == "fr";
}

/// The grammar judges which letters a name may have, but takes some invisible marks for spaces.
bool is_invisible(utf8proc_int32_t character) {
  return utf8proc_category(character) >= UTF8PROC_CATEGORY_ZS;
}

}  // namespace

void reject(Span span, std::string message, Diag kind) {
  throw SyntaxError{{kind, span, std::move(message)}};
}

Span span_of(Tokens tokens) {
  return {tokens.front().span.file, tokens.front().span.begin, tokens.back().span.end};
}

void Tokenizer::skip_blanks() {
  while (true) {
    const char c = peek();
    if (c == ' ' || c == '\t' || c == '\f' || (c == '\n' && !open_brackets_.empty())) {
      ++at_;
    } else if (c == '\\') {
      if (peek(1) != '\n') reject(from(at_), "a backslash must end its line");
      if (peek(2) == '\0') reject(from(at_), "the file ends after a line continuation");
      at_ += 2;
    } else {
      return;
    }
  }
}

Token Tokenizer::next() {
  skip_blanks();
  const std::uint32_t begin = at_;
  const std::size_t depth_before = open_brackets_.size();
  const char c = peek();
  TokenKind kind = TokenKind::Symbol;
  if (c == '\0') {
    if (depth_before > 0) {
      const std::uint32_t open = open_brackets_.back();
      reject({file_.id(), open, open + 1}, fmt::format("'{}' was never closed", text_[open]));
    }
    kind = TokenKind::End;
  } else if (c == '\n') {
    ++at_;
    kind = TokenKind::Newline;
  } else if (c == '#') {
    at_ = text_.find('\n', at_);
    kind = TokenKind::Comment;
  } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
    read_number();
    kind = TokenKind::Number;
  } else if (is_word(c) || is_quote(c)) {
    kind = read_word();
  } else {
    read_symbol();
  }
  const auto depth = static_cast<std::uint16_t>(std::min(depth_before, open_brackets_.size()));
  return {kind, depth, from(begin), file_.text(from(begin))};
}

TokenKind Tokenizer::read_word() {
  const std::uint32_t begin = at_;
  while (is_word(peek())) {
    utf8proc_int32_t character = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text_[at_]), -1, &character);
    if (!is_ascii(peek()) && is_invisible(character)) {
      reject(from(at_), fmt::format("invalid non-printable character U+{:04X}", character));
    }
    at_ += length;
  }
  if (!is_quote(peek()) || (at_ > begin && !is_string_prefix(file_.text(from(begin)))))
    return TokenKind::Name;
  at_ = begin;
  read_string();
  return TokenKind::String;
}

void Tokenizer::read_number() {
  const std::uint32_t begin = at_;
  const auto digits = [&](std::string_view alphabet) {
    const auto allowed = [&](char c) {
      return c != '\0' && alphabet.find(c) != std::string_view::npos;
    };
    const std::uint32_t first = at_;
    while (allowed(peek()) || (peek() == '_' && allowed(peek(1)) && text_[at_ - 1] != '.')) ++at_;
    return at_ > first;
  };
  const auto take = [&](char letter) { return (peek() | 0x20) == letter ? (++at_, true) : false; };
  constexpr std::string_view decimal = "0123456789";
  const char base = peek() == '0' ? static_cast<char>(peek(1) | 0x20) : '\0';
  bool valid = true;
  if (base == 'x' || base == 'o' || base == 'b') {
    at_ += 2;
    valid = digits(base == 'x' ? "0123456789abcdefABCDEF" : decimal.substr(0, base == 'o' ? 8 : 2));
  } else {
    digits(decimal);
    const std::string_view whole = file_.text(from(begin));
    if (peek() == '.') {
      ++at_;
      digits(decimal);
    }
    const bool signed_exponent = (peek(1) == '+' || peek(1) == '-') && is_digit(peek(2));
    if ((is_digit(peek(1)) || signed_exponent) && take('e')) {
      at_ += signed_exponent ? 1 : 0;
      digits(decimal);
    }
    take('j');
    const bool integer = at_ == begin + whole.size();
    if (integer && whole[0] == '0' && whole.find_first_not_of("0_") != std::string_view::npos) {
      reject(from(begin), "a decimal integer cannot start with 0; write 0o for octal");
    }
  }
  // Python still lets these keywords follow a number without a space.
  constexpr std::array<std::string_view, 8> keywords = {"and", "else", "for", "if",
                                                        "in",  "is",   "not", "or"};
  const bool keyword_follows =
      std::any_of(keywords.begin(), keywords.end(),
                  [&](std::string_view word) { return text_.substr(at_).starts_with(word); });
  if (!valid || (is_word(peek()) && !keyword_follows)) reject(from(begin), "invalid number");
}

void Tokenizer::read_symbol() {
  constexpr std::string_view opening = "([{";
  constexpr std::string_view closing = ")]}";
  const std::uint32_t begin = at_;
  const char c = text_[at_++];
  if (opening.find(c) != std::string_view::npos) {
    open_brackets_.push_back(begin);
    if (enclosing_ + open_brackets_.size() > limits::brackets) {
      reject(from(begin),
             fmt::format("brackets nest deeper than the limit of {}", limits::brackets),
             Diag::Limit);
    }
  } else if (const std::size_t pair = closing.find(c); pair != std::string_view::npos) {
    if (open_brackets_.empty() || text_[open_brackets_.back()] != opening[pair]) {
      reject(from(begin), fmt::format("unmatched '{}'", c));
    }
    open_brackets_.pop_back();
  } else if (std::string_view("+-*/%@&|^<>=!:").find(c) != std::string_view::npos) {
    if (c == '<' && peek() == '>') reject(from(begin), "write != for 'not equal'");
    if (peek() == c && std::string_view("*/<>").find(c) != std::string_view::npos) ++at_;
    if (peek() == '=' || (c == '-' && peek() == '>')) ++at_;
  } else if (std::string_view(".,;~").find(c) == std::string_view::npos) {
    reject(from(begin), "invalid character");
  }
}

StringLiteral Tokenizer::read_string() {
  StringLiteral literal;
  for (; !is_quote(peek()); ++at_) {
    const int letter = peek() | 0x20;
    literal.raw |= letter == 'r';
    literal.bytes |= letter == 'b';
    literal.formatted |= letter == 'f';
  }
  const std::uint32_t begin = at_;
  at_ += peek(1) == peek() && peek(2) == peek() ? 3 : 1;
  const Span quote = from(begin);
  literal.pieces = read_pieces(literal, quote, 0);
  at_ += quote.end - quote.begin;
  return literal;
}

/// Stops at the closing quote or, inside a format, at the brace that ends its field.
std::vector<StringPiece> Tokenizer::read_pieces(const StringLiteral& literal, Span quote,
                                                int format_depth) {
  const std::string_view delimiter = file_.text(quote);
  std::vector<StringPiece> pieces;
  std::uint32_t begin = at_;
  while (!text_.substr(at_).starts_with(delimiter) && (format_depth == 0 || peek() != '}')) {
    const char c = peek();
    if (c == '\0' || (c == '\n' && delimiter.size() == 1))
      reject(quote, "this string is never closed");
    if (literal.bytes && !is_ascii(c)) reject(from(at_), "bytes can hold only ASCII characters");
    const bool brace = literal.formatted && (c == '{' || c == '}');
    ++at_;
    if (c == '\\') {
      if (literal.formatted && !literal.raw && peek() == 'N' && peek(1) == '{') {
        while (peek() != '}' && peek() != '\n') ++at_;
        ++at_;
      } else if (!literal.formatted || (peek() != '{' && peek() != '}')) {
        ++at_;
      }
    } else if (brace && peek() == c && format_depth == 0) {
      pieces.push_back({from(begin)});
      begin = ++at_;
    } else if (brace) {
      if (c == '}') reject(from(at_ - 1), "a single '}' is not allowed in an f-string");
      pieces.push_back({{file_.id(), begin, --at_}});
      pieces.push_back(read_field(literal, quote, format_depth));
      begin = at_;
    }
  }
  pieces.push_back({from(begin)});
  return pieces;
}

StringPiece Tokenizer::read_field(const StringLiteral& literal, Span quote, int format_depth) {
  const std::uint32_t open = at_;
  if (format_depth > 2) reject(from(open), "formats are nested too deeply");
  Tokenizer inner(file_, open, enclosing_ + open_brackets_.size());
  inner.next();
  StringPiece field{from(open)};
  Token token = inner.next();
  for (; token.depth > 0 && !token.is("!", 1) && !token.is(":", 1) && !token.is(":=", 1);
       token = inner.next()) {
    if (token.kind != TokenKind::Comment) field.value.push_back(token);
  }
  at_ = token.span.begin;
  if (!field.value.empty() && field.value.back().is("=", 1)) {
    field.value.pop_back();
    field.text = from(open + 1);
  }
  if (field.value.empty()) reject(from(open), "this f-string field is empty");
  if (peek() == '!') {
    field.conversion = peek(1);
    if (peek(1) != 'r' && peek(1) != 's' && peek(1) != 'a')
      reject(from(at_), "expected !r, !s or !a");
    at_ += 2;
  }
  if (peek() == ':') {
    ++at_;
    field.format = read_pieces(literal, quote, format_depth + 1);
  }
  if (peek() != '}') reject(from(open), "this f-string field is never closed");
  ++at_;
  return field;
}

Line read_line(Tokenizer& tokenizer, const SourceFile& file) {
  Line line;
  bool commented = false;
  std::uint32_t start = 0;
  for (Token token = tokenizer.next(); token.kind != TokenKind::End; token = tokenizer.next()) {
    if (token.kind == TokenKind::Newline) {
      if (!line.tokens.empty()) break;
      if (!commented) line.comments_before.push_back(token);
      commented = false;
    } else if (token.kind == TokenKind::Comment) {
      (line.tokens.empty() ? line.comments_before : line.comments_within).push_back(token);
      commented = true;
    } else {
      if (line.tokens.empty()) start = file.line_span(file.line_of(token.span.begin)).begin;
      line.tokens.push_back(token);
    }
  }
  if (!line.tokens.empty()) line.indent = file.text({file.id(), start, line.tokens[0].span.begin});
  // A form feed restarts the count.
  line.indent.remove_prefix(line.indent.rfind('\f') + 1);
  return line;
}

}  // namespace pk2cpp::syntax
