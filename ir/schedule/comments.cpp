#include "ir/schedule/comments.hpp"

#include <algorithm>
#include <set>

#include "ir/walk.hpp"

namespace pk2cpp::ir::schedule {
namespace {

struct Passage {
  Block comments;
  std::set<std::string> places = {};  // Of the statements that they are about.
};

void find_passages(const Block& block, const Sources& sources, std::vector<Passage>& passages) {
  std::optional<std::size_t> open;
  for (const Stmt& stmt : block) {
    const auto* comment = stmt.as<Comment>();
    if (comment == nullptr) {
      if (open) passages[*open].places.insert(sources.place(stmt.span));
      for (const Block* nested : blocks_of(stmt)) find_passages(*nested, sources, passages);
    } else if (comment->text.empty() || sources.place(stmt.span).starts_with('<')) {
      continue;
    } else if (comment->beside) {
      passages.push_back({{{Comment{comment->text}, stmt.span}}, {sources.place(stmt.span)}});
    } else if (open && passages[*open].places.empty()) {
      passages[*open].comments.push_back(stmt);
    } else {
      open = passages.size();
      passages.push_back({{stmt}});
    }
  }
}

bool insert_passage(Block& block, const Passage& passage, const Sources& sources) {
  const auto is_meant = [&](Span span) { return passage.places.contains(sources.place(span)); };
  const auto has_part = [&](const Expr* expr) {
    return contains(*expr, [&](const Expr& part) {
      return !part.operands().empty() && part.type().is(TypeKind::Number) &&
             !part.type().is(Scalar::Int64) && is_meant(part.span());
    });
  };
  for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
    if (stmt->as<Comment>() != nullptr) continue;
    if (is_meant(stmt->span) || std::ranges::any_of(expressions_of(*stmt), has_part)) {
      block.insert(stmt, passage.comments.begin(), passage.comments.end());
      return true;
    }
    for (Block* nested : blocks_of(*stmt)) {
      if (insert_passage(*nested, passage, sources)) return true;
    }
  }
  return false;
}

}  // namespace

void restore_comments(Block& block, const Block& original, const Sources& sources) {
  std::vector<Passage> passages;
  find_passages(original, sources, passages);
  // A helper that was written out several times has its comments once.
  std::set<Span> seen;
  for (const Passage& passage : passages) {
    if (seen.insert(passage.comments[0].span).second) insert_passage(block, passage, sources);
  }
}

}  // namespace pk2cpp::ir::schedule
