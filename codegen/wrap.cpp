#include "codegen/wrap.hpp"

#include <algorithm>

namespace pk2cpp::codegen {
namespace {

constexpr char gap_mark = gap[0];
constexpr char open_aligned = '\x02';
constexpr char open_list = '\x03';
constexpr char open_value = '\x04';
constexpr char close_group = '\x05';

constexpr std::size_t continuation = 4;
constexpr std::size_t deepest_alignment = 72;  // Keeps deep nests from drifting ever rightwards.

bool opens(char c) { return c >= open_aligned && c <= open_value; }
bool is_invisible(char c) { return opens(c) || c == close_group; }
bool takes_column(char c) { return !is_invisible(c) && (c & 0xC0) != 0x80; }

std::string group(char opening, std::string_view items) {
  return (opening + std::string(items)) + close_group;
}

class Wrapper {
 public:
  Wrapper(std::string_view code, std::size_t indent)
      : code_(code), columns_(code.size() + 1), closing_(code.size()) {
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < code.size(); ++at) {
      columns_[at + 1] = columns_[at] + (takes_column(code[at]) ? 1 : 0);
      if (opens(code[at])) open.push_back(at);
      if (code[at] == close_group) {
        closing_[open.back()] = at;
        open.pop_back();
      }
    }
    start_line(indent);
  }

  std::vector<std::string> run() {
    place_item({0, code_.size()}, 0);
    return std::move(lines_);
  }

 private:
  struct Range {
    std::size_t begin;
    std::size_t end;
  };

  std::size_t width(Range range) const { return columns_[range.end] - columns_[range.begin]; }

  void start_line(std::size_t indent) {
    if (!lines_.empty() && lines_.back().ends_with(' ')) lines_.back().pop_back();
    lines_.emplace_back(indent, ' ');
    indent_ = column_ = indent;
  }

  void put(char c) {
    if (!is_invisible(c)) lines_.back() += c == gap_mark ? ' ' : c;
    if (takes_column(c)) ++column_;
  }

  std::vector<Range> items_of(Range range) const {
    std::vector<Range> items = {range};
    for (std::size_t at = range.begin; at < range.end; ++at) {
      if (opens(code_[at])) {
        at = closing_[at];
      } else if (code_[at] == gap_mark) {
        items.back().end = at;
        items.push_back({at + 1, range.end});
      }
    }
    return items;
  }

  /// `trailing` columns follow the item before the line can break again.
  void place_item(Range item, std::size_t trailing) {
    for (std::size_t at = item.begin; at < item.end; ++at) {
      if (!opens(code_[at])) {
        put(code_[at]);
        continue;
      }
      const std::size_t end = closing_[at];
      std::size_t next = end;
      while (next < item.end && !opens(code_[next])) ++next;
      place_group(code_[at], {at + 1, end}, width({end, next}) + (next == item.end ? trailing : 0));
      at = end;
    }
  }

  void place_group(char kind, Range range, std::size_t trailing) {
    const std::vector<Range> items = items_of(range);
    const auto after = [&](const Range& item) { return &item == &items.back() ? trailing : 0; };
    const auto fits = [&](const Range& item) {
      return column_ + width(item) + after(item) <= line_limit;
    };
    const std::size_t hanging = std::min(indent_ + continuation, deepest_alignment);
    if (width(range) > 0 && hanging < column_ && !std::all_of(items.begin(), items.end(), fits)) {
      const bool fits_whole = hanging + width(range) + trailing <= line_limit;
      if (kind == open_list || (kind == open_value && fits_whole)) start_line(hanging);
    }
    const std::size_t margin = column_ <= deepest_alignment ? column_ : hanging;
    bool previous_wrapped = false;
    for (const Range& item : items) {
      if (&item != &items.front()) {
        put(' ');
        if (previous_wrapped || !fits(item)) start_line(margin);
      }
      const std::size_t lines_before = lines_.size();
      place_item(item, after(item));
      previous_wrapped = lines_.size() > lines_before;
    }
  }

  std::string_view code_;
  std::vector<std::size_t> columns_;  // The width of each prefix.
  std::vector<std::size_t> closing_;  // Where the group that opens at an offset ends.
  std::vector<std::string> lines_;
  std::size_t indent_ = 0;
  std::size_t column_ = 0;
};

}  // namespace

std::string aligned(std::string_view items) { return group(open_aligned, items); }

std::string listed(const std::vector<std::string>& items) {
  std::string joined;
  for (const std::string& item : items) {
    if (&item != &items.front()) joined.append(",").append(gap);
    joined += item;
  }
  return group(open_list, joined);
}

std::string call(std::string_view callee, const std::vector<std::string>& arguments) {
  return std::string(callee) + "(" + listed(arguments) + ")";
}

std::string assignment(std::string_view left, std::string_view op, std::string_view right) {
  return std::string(left).append(" ").append(op).append(" ") + group(open_value, right);
}

std::string flat(std::string_view code) {
  std::string line;
  for (const char c : code) {
    if (!is_invisible(c)) line += c == gap_mark ? ' ' : c;
  }
  return line;
}

std::size_t width_of(std::string_view code) {
  return std::count_if(code.begin(), code.end(), takes_column);
}

std::vector<std::string> wrap(std::string_view code, std::size_t indent) {
  if (indent + width_of(code) <= line_limit) return {std::string(indent, ' ') + flat(code)};
  return Wrapper(code, indent).run();
}

}  // namespace pk2cpp::codegen
