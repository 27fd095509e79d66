#include "frontend/syntax/decode.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "frontend/syntax/limits.hpp"

namespace pk2cpp::syntax {
namespace {

std::string with_line_feeds(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size() + 1);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == '\r' && i + 1 < bytes.size() && bytes[i + 1] == '\n') continue;
    text += bytes[i] == '\r' ? '\n' : bytes[i];
  }
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

/// The encoding that a comment on one of the first two lines names (PEP 263), as part of `text`.
std::string_view declared_encoding(std::string_view text) {
  for (int number = 0; number < 2 && !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n') + 1);
    text.remove_prefix(line.size());
    line.remove_prefix(line.find_first_not_of(" \t\f"));
    if (line[0] != '#' && line[0] != '\n') break;
    const std::size_t found = std::min(line.find("coding:"), line.find("coding="));
    if (found == std::string_view::npos) continue;
    line.remove_prefix(line.find_first_not_of(" \t", found + std::strlen("coding:")));
    const auto* const end = std::find_if_not(line.begin(), line.end(), [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
    });
    if (end != line.begin()) return {line.begin(), end};
  }
  return {};
}

/// Python's name for an encoding, as iconv spells it.
std::string iconv_name(std::string_view declared) {
  std::string name;
  for (const unsigned char c : declared)
    name += c == '_' ? '-' : static_cast<char>(std::tolower(c));
  if (name.empty() || name.starts_with("utf-8") || name == "utf8") return "utf-8";
  if (name.starts_with("latin-")) name.erase(std::strlen("latin"), 1);
  return name == "mac-roman" ? "macintosh" : name;
}

/// Converts as much as is valid. Returns false if iconv lacks the encoding.
bool convert(const std::string& encoding, std::string& text) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return false;
  std::string converted(4 * text.size(), '\0');
  char* input = text.data();
  char* output = converted.data();
  std::size_t input_left = text.size();
  std::size_t output_left = converted.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  converted.resize(converted.size() - output_left);
  if (input_left > 0) converted += "\xFF\n";  // Invalid UTF-8, so that the caller stops here.
  text = std::move(converted);
  return true;
}

std::size_t first_invalid(std::string_view text) {
  for (std::size_t i = 0; i < text.size();) {
    utf8proc_int32_t character = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[i]),
                         static_cast<utf8proc_ssize_t>(text.size() - i), &character);
    if (length <= 0 || character == 0) return i;
    i += length;
  }
  return std::string_view::npos;
}

}  // namespace

const SourceFile* decode(const std::string& path, std::string_view bytes, Sources& sources,
                         Diagnostics& diagnostics) {
  const auto refuse = [&](Diag kind, std::string text, std::size_t offset, std::string message) {
    const auto at = static_cast<std::uint32_t>(offset);
    diagnostics.error(kind, {sources.add(path, std::move(text)).id(), at, at}, std::move(message));
    return nullptr;
  };
  if (bytes.size() > limits::source_bytes) {
    return refuse(
        Diag::Limit, "", 0,
        fmt::format("the file is larger than the limit of {} MB", limits::source_bytes >> 20));
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return refuse(Diag::Encoding, "", 0,
                  "the file is UTF-16, which Python does not read; save it as UTF-8");
  }
  const bool marked = bytes.starts_with("\xEF\xBB\xBF");
  std::string text = with_line_feeds(bytes.substr(marked ? 3 : 0));

  const std::string_view declared = declared_encoding(text);
  const std::string encoding = iconv_name(declared);
  // After a byte-order mark, CPython takes no other spelling than utf-8.
  if ((marked && declared.size() == std::strlen("utf8")) ||
      (encoding != "utf-8" && (marked || !convert(encoding, text)))) {
    return refuse(Diag::Encoding, text, declared.data() - text.data(),
                  marked ? "after a byte-order mark, the encoding must be 'utf-8'"
                         : fmt::format("unknown encoding '{}'", declared));
  }
  if (const std::size_t bad = first_invalid(text); bad != std::string_view::npos) {
    return refuse(Diag::Encoding, text.substr(0, bad) + "?\n", bad,
                  text[bad] == '\0' ? "source cannot contain null bytes"
                                    : fmt::format("this is not valid {}; save the file as UTF-8, "
                                                  "or name its encoding in a '# coding:' line",
                                                  encoding));
  }
  return &sources.add(path, std::move(text));
}

const SourceFile* load(const std::string& path, Sources& sources, Diagnostics& diagnostics) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (file && bytes.size() <= limits::source_bytes) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (count == 0) break;
    bytes.append(chunk.data(), count);
  }
  if (file && std::ferror(file.get()) == 0) return decode(path, bytes, sources, diagnostics);
  std::string message = fmt::format("cannot read this file: {}", std::strerror(errno));
  diagnostics.error(Diag::UnreadableFile, {sources.add(path, "").id(), 0, 0}, std::move(message));
  return nullptr;
}

}  // namespace pk2cpp::syntax
