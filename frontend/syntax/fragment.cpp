#include "frontend/syntax/fragment.hpp"

#include <algorithm>
#include <stdexcept>

extern "C" const TSLanguage* tree_sitter_python();

namespace pk2cpp::syntax {
namespace {

/// Error recovery can take quadratic time, so a long fragment is given up at its first error.
constexpr std::size_t longest_recovered = 2000;

bool is_soft_keyword(std::string_view name) {
  return name == "print" || name == "exec" || name == "type" || name == "match" ||
         name == "__future__";
}

/// Whether a star between these tokens unpacks a value, and cannot be part of a target.
bool opens_value(const Token& before, const Token& after) {
  const bool literal =
      after.kind == TokenKind::Number || after.kind == TokenKind::String || after.text == "{";
  return before.text == "return" || before.text == "yield" || before.text == "in" ||
         (before.text == "[" && literal);
}

std::uint32_t first_error(TSNode node) {
  while (true) {
    const std::vector<TSNode> parts = children(node);
    const auto bad = std::find_if(parts.begin(), parts.end(), ts_node_has_error);
    if (bad == parts.end()) {
      // An error node that starts the clause holds all that made sense before the fault.
      const bool leading = ts_node_is_error(node) && ts_node_start_byte(node) == 0;
      return ts_node_start_byte(leading && !parts.empty() ? parts.back() : node);
    }
    node = *bad;
  }
}

}  // namespace

Grammar::Grammar(const SourceFile& file) : file_(file), parser_(ts_parser_new(), ts_parser_delete) {
  if (!ts_parser_set_language(parser(), tree_sitter_python())) {
    throw std::runtime_error("the tree-sitter library is too old for the Python grammar");
  }
}

Fragment::Fragment(Grammar& grammar, Tokens tokens, std::string_view prefix,
                   std::string_view suffix, std::vector<Tokens> annotations)
    : grammar_(grammar),
      tokens_(tokens),
      annotations_(std::move(annotations)),
      prefix_size_(prefix.size()),
      tree_(nullptr, ts_tree_delete) {
  struct Job {
    std::string text;
    std::uint32_t reached = 0;
  } job{mask(prefix, suffix)};

  const auto read = [](void* payload, std::uint32_t offset, TSPoint, std::uint32_t* length) {
    const std::string& text = static_cast<Job*>(payload)->text;
    const std::size_t begin = std::min<std::size_t>(offset, text.size());
    *length = text.size() - begin;
    return text.data() + begin;
  };
  const auto give_up = [](TSParseState* state) {
    Job& running = *static_cast<Job*>(state->payload);
    running.reached = state->current_byte_offset;
    return state->has_error && running.text.size() > longest_recovered;
  };
  tree_.reset(ts_parser_parse_with_options(
      grammar.parser(), nullptr, {&job, read, TSInputEncodingUTF8, nullptr}, {&job, give_up}));
  if (!tree_) {
    ts_parser_reset(grammar.parser());
    reject_at(job.reached);
  }
  const TSNode root = ts_tree_root_node(tree_.get());
  if (ts_node_has_error(root)) reject_at(first_error(root));
  if (ts_node_named_child_count(root) != 1) reject_at(prefix_size_);
}

std::string Fragment::mask(std::string_view prefix, std::string_view suffix) const {
  const Span whole = span_of(tokens_);
  std::string text(whole.end - whole.begin, ' ');
  const auto at = [&](Span span) { return text.begin() + (span.begin - whole.begin); };
  for (const Token& token : tokens_) {
    const auto out = at(token.span);
    const std::size_t size = token.text.size();
    if (token.kind == TokenKind::String) {
      const std::size_t quote = token.text.find_first_of("\"'");
      std::fill_n(&out[0] + quote, size - quote, '_');
      (&out[0])[quote] = (&out[0])[size - 1] = token.text[quote];
    } else if (token.kind == TokenKind::Number) {
      // The point keeps "1.5.real" an attribute; the grammar's own numbers are not Python's.
      std::fill_n(out, size, '1');
      if (size > 1) out[1] = '.';
    } else {
      std::copy(token.text.begin(), token.text.end(), out);
      if (is_soft_keyword(token.text)) *out = 'q';
    }
  }
  // The grammar takes a value that opens with a star for a target, so it is shown a sign instead.
  const auto value = std::find_if(tokens_.rbegin(), tokens_.rend(), [](const Token& token) {
                       return token.is("=");
                     }).base();
  for (auto star = tokens_.begin(); star + 1 < tokens_.end(); ++star) {
    if (star->text == "*" &&
        (star == value || (star != tokens_.begin() && opens_value(star[-1], star[1]))))
      *at(star->span) = '~';
  }
  for (const Tokens annotation : annotations_) {
    const Span span = span_of(annotation);
    std::fill_n(at(span), span.end - span.begin, '_');
  }
  return std::string(prefix).append(text).append(suffix).append("\n");
}

std::uint32_t Fragment::source_offset(std::uint32_t offset) const {
  const Span whole = span_of(tokens_);
  return std::min(whole.begin + std::max(offset, prefix_size_) - prefix_size_, whole.end);
}

void Fragment::reject_at(std::uint32_t offset) const {
  reject({grammar_.file().id(), source_offset(offset), source_offset(offset)}, "invalid syntax");
}

TSNode Fragment::statement() const {
  return ts_node_named_child(ts_tree_root_node(tree_.get()), 0);
}

Span Fragment::span(TSNode node) const {
  return {grammar_.file().id(), source_offset(ts_node_start_byte(node)),
          source_offset(ts_node_end_byte(node))};
}

Tokens Fragment::tokens(TSNode node) const {
  const Span range = span(node);
  const auto first = std::partition_point(
      tokens_.begin(), tokens_.end(), [&](const Token& t) { return t.span.end <= range.begin; });
  const auto last = std::partition_point(first, tokens_.end(),
                                         [&](const Token& t) { return t.span.begin < range.end; });
  if (first == last) reject(range, "invalid syntax");
  return {first, last};
}

Tokens Fragment::annotation(TSNode node) const {
  const Span range = span(node);
  const auto found = std::partition_point(annotations_.begin(), annotations_.end(),
                                          [&](Tokens t) { return span_of(t) < range; });
  if (found == annotations_.end() || span_of(*found) != range) reject(range, "invalid syntax");
  return *found;
}

std::vector<TSNode> children(TSNode node) {
  std::vector<TSNode> found;
  TSTreeCursor cursor = ts_tree_cursor_new(node);
  for (bool more = ts_tree_cursor_goto_first_child(&cursor); more;
       more = ts_tree_cursor_goto_next_sibling(&cursor)) {
    found.push_back(ts_tree_cursor_current_node(&cursor));
  }
  ts_tree_cursor_delete(&cursor);
  return found;
}

std::vector<TSNode> named_children(TSNode node) {
  std::vector<TSNode> found = children(node);
  std::erase_if(found, [](TSNode child) { return !ts_node_is_named(child); });
  return found;
}

bool has_child(TSNode node, std::string_view kind) {
  const std::vector<TSNode> parts = children(node);
  return std::any_of(parts.begin(), parts.end(),
                     [&](TSNode child) { return kind_of(child) == kind; });
}

}  // namespace pk2cpp::syntax
