#include "codegen/writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/literals.hpp"
#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {
namespace {

/// Breaks at spaces, and only where the comment is too long for the line.
void write_comment(std::string& out, std::string_view text, std::size_t indent) {
  constexpr std::size_t narrowest = 40;
  const std::size_t room = line_limit - std::min(indent + 3, line_limit - narrowest);
  do {
    std::string_view rest = text.substr(text.starts_with(' ') ? 1 : 0);
    for (std::size_t width = 0; width < room && !rest.empty(); ++width) take_character(rest);
    std::size_t end = text.size();
    if (!rest.empty()) {
      const std::size_t limit = text.size() - rest.size();
      end = text.rfind(' ', limit);
      if (end == 0 || end == std::string_view::npos) end = text.find(' ', limit);
    }
    out.append(indent, ' ').append(line_comment(text.substr(0, end))).append("\n");
    text.remove_prefix(std::min(end, text.size()));
  } while (text.find_first_not_of(' ') != std::string_view::npos);
}

}  // namespace

void Writer::line(std::string code) {
  lines_.push_back({margin(), std::move(code), std::nullopt, origin_});
}

bool Writer::fits(std::string_view code) const { return margin() + width_of(code) <= line_limit; }

void Writer::open(std::string code) {
  line(std::move(code));
  ++depth_;
}

void Writer::close(std::string code) {
  if (lines_.back().is_blank()) lines_.pop_back();
  --depth_;
  line(std::move(code));
}

void Writer::blank() {
  if (!lines_.empty() && !lines_.back().is_blank() && lines_.back().indent >= margin()) line("");
}

void Writer::comment(std::string_view text) {
  while (true) {
    const std::size_t end = text.find('\n');
    lines_.push_back({margin(), "", visible(text.substr(0, end))});
    if (end == std::string_view::npos) return;
    text.remove_prefix(end + 1);
  }
}

void Writer::comments(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) comment(text);
}

void Writer::comment_beside(std::string_view text) {
  if (lines_.empty() || lines_.back().code.empty() || lines_.back().comment) {
    comment(text);
  } else {
    lines_.back().comment = visible(text);
  }
}

std::string Writer::render() const {
  std::string out;
  for (const Line& line : lines_) {
    if (line.is_blank()) out += '\n';
    std::vector<std::string> rows;
    if (!line.code.empty()) rows = wrap(line.code, line.indent);
    if (line.comment) {
      const std::string beside = "  " + line_comment(*line.comment);
      if (rows.size() == 1 && width_of(rows[0]) + width_of(beside) <= line_limit) {
        rows[0] += beside;
      } else {
        write_comment(out, *line.comment, line.indent);
      }
    }
    for (const std::string& row : rows) out.append(row).append("\n");
  }
  return out;
}

std::string Writer::render_with_line_directives(const Sources& sources) const {
  std::string out;
  const SourceFile* file = nullptr;  // Where the compiler believes the next line to be.
  int number = 0;
  for (const Line& line : lines_) {
    if (!line.code.empty() && line.origin) {
      const SourceFile* const wanted = &sources.file(*line.origin);
      const int wanted_number = sources.line(*line.origin);
      if (wanted != file) {
        out += fmt::format("#line {} {}\n", wanted_number, in_quotes(wanted->path()));
      } else if (wanted_number != number) {
        out += fmt::format("#line {}\n", wanted_number);
      }
      file = wanted;
      number = wanted_number;
    } else if (!line.code.empty() && file != nullptr) {
      out += "#line 1 \"<pk2cpp>\"\n";
      file = nullptr;
    }
    if (!line.is_blank()) out.append(line.indent, ' ').append(flat(line.code));
    if (line.comment) out.append(line.code.empty() ? "" : "  ").append(line_comment(*line.comment));
    out += '\n';
    ++number;
  }
  return out;
}

}  // namespace pk2cpp::codegen
