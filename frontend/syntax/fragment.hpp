// Runs tree-sitter over one clause or expression.
#pragma once

#include <tree_sitter/api.h>

#include <memory>
#include <string>
#include <vector>

#include "frontend/syntax/tokens.hpp"

namespace pk2cpp::syntax {

/// A tree-sitter parser for Python, and the file that it reads.
class Grammar {
 public:
  explicit Grammar(const SourceFile& file);

  const SourceFile& file() const { return file_; }
  TSParser* parser() const { return parser_.get(); }

  int depth = 0;  // Of the expression being converted, counted across fragments.

 private:
  const SourceFile& file_;
  std::unique_ptr<TSParser, void (*)(TSParser*)> parser_;
};

/// The concrete tree of some tokens, set between a prefix and a suffix that make them a module.
///
/// The grammar sees a masked copy: one line without comments, in which strings, numbers and
/// `annotations` are placeholders, and no name is one that Python 2 reserved. Each of those steers
/// it wrong in some valid program. Offsets are unchanged, so all text is read from the source.
class Fragment {
 public:
  Fragment(Grammar& grammar, Tokens tokens, std::string_view prefix, std::string_view suffix,
           std::vector<Tokens> annotations = {});

  Grammar& grammar() const { return grammar_; }
  TSNode statement() const;
  Span span(TSNode node) const;
  Tokens tokens(TSNode node) const;

  /// The annotation that `node` is the placeholder of.
  Tokens annotation(TSNode node) const;

 private:
  std::string mask(std::string_view prefix, std::string_view suffix) const;
  std::uint32_t source_offset(std::uint32_t offset) const;
  [[noreturn]] void reject_at(std::uint32_t offset) const;

  Grammar& grammar_;
  Tokens tokens_;
  std::vector<Tokens> annotations_;
  std::uint32_t prefix_size_;
  std::unique_ptr<TSTree, void (*)(TSTree*)> tree_;
};

inline std::string_view kind_of(TSNode node) { return ts_node_type(node); }

/// The child in the named field; a null node if there is none.
inline TSNode field(TSNode node, std::string_view name) {
  return ts_node_child_by_field_name(node, name.data(), name.size());
}

/// All children, punctuation and keywords included.
std::vector<TSNode> children(TSNode node);
std::vector<TSNode> named_children(TSNode node);
bool has_child(TSNode node, std::string_view kind);

}  // namespace pk2cpp::syntax
