// Finds the strings, comments, brackets and logical lines of a file.
//
// The grammar accepts bad indentation and stumbles over some good line breaks, so it is only ever
// shown one clause at a time, and these tokens say where clauses begin and end.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "frontend/syntax/tree.hpp"
#include "ir/diagnostics.hpp"

namespace pk2cpp::syntax {

struct SyntaxError {
  Diagnostic diagnostic;
};

[[noreturn]] void reject(Span span, std::string message, Diag kind = Diag::Syntax);

enum class TokenKind : std::uint8_t { Name, Number, String, Symbol, Comment, Newline, End };

struct Token {
  TokenKind kind = TokenKind::End;
  std::uint16_t depth = 0;  // Brackets around it. A bracket is outside its own pair.
  Span span;
  std::string_view text;

  /// Whether this is `word`, outside all brackets but `level` of them.
  bool is(std::string_view word, int level = 0) const { return depth == level && text == word; }
};

using Tokens = std::span<const Token>;

Span span_of(Tokens tokens);

/// A run of literal text in a string, or a replacement field of an f-string.
struct StringPiece {
  Span text;  // For a field, what it echoes: "x = " in f"{x = }".
  std::vector<Token> value = {};
  char conversion = 0;
  std::optional<std::vector<StringPiece>> format = std::nullopt;
};

struct StringLiteral {
  bool raw = false;
  bool bytes = false;
  bool formatted = false;
  std::vector<StringPiece> pieces;
};

class Tokenizer {
 public:
  explicit Tokenizer(const SourceFile& file, std::uint32_t offset = 0, std::size_t enclosing = 0)
      : file_(file), text_(file.text()), at_(offset), enclosing_(enclosing) {}

  /// Line breaks inside brackets or after a backslash give no token.
  Token next();

  /// Reads the string that starts here, prefix and all.
  StringLiteral read_string();

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  Span from(std::uint32_t begin) const { return {file_.id(), begin, at_}; }
  void skip_blanks();
  TokenKind read_word();
  void read_number();
  void read_symbol();
  std::vector<StringPiece> read_pieces(const StringLiteral& literal, Span quote, int format_depth);
  StringPiece read_field(const StringLiteral& literal, Span quote, int format_depth);

  const SourceFile& file_;
  std::string_view text_;
  std::uint32_t at_;
  std::size_t enclosing_;  // Brackets and f-strings around the text that this tokenizer reads.
  std::vector<std::uint32_t> open_brackets_;
};

/// One logical line, with the comments that precede and follow it.
struct Line {
  std::vector<Token> tokens;  // None at the end of the file.
  std::string_view indent;
  std::vector<Token> comments_before;  // Newline tokens stand for blank lines.
  std::vector<Token> comments_within;
};

Line read_line(Tokenizer& tokenizer, const SourceFile& file);

}  // namespace pk2cpp::syntax
