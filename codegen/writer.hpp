// Collects lines of C++, then indents and wraps them, or ties them to the Python's lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/source.hpp"

namespace pk2cpp::codegen {

class Writer {
 public:
  /// The lines that follow come from `origin`, or from no Python at all.
  void at(std::optional<Span> origin) { origin_ = origin; }
  std::optional<Span> origin() const { return origin_; }

  void line(std::string code);
  void indent(int levels) { depth_ += levels; }
  bool fits(std::string_view code) const;

  /// A line, with those after it one level deeper; and the reverse.
  void open(std::string code);
  void close(std::string code);

  /// Has no effect at the start or end of a block, or after another.
  void blank();

  /// Lines of commentary. Empty text is an empty // line.
  void comment(std::string_view text);
  void comments(const std::vector<std::string>& texts);

  /// Ends the last line, or goes above it if there is no room.
  void comment_beside(std::string_view text);

  std::string render() const;
  std::string render_with_line_directives(const Sources& sources) const;

 private:
  struct Line {
    std::size_t indent;
    std::string code;
    std::optional<std::string> comment = std::nullopt;
    std::optional<Span> origin = std::nullopt;

    bool is_blank() const { return code.empty() && !comment; }
  };

  std::size_t margin() const { return 2 * static_cast<std::size_t>(depth_); }

  std::vector<Line> lines_;
  std::optional<Span> origin_;
  int depth_ = 0;
};

}  // namespace pk2cpp::codegen
