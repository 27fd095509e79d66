#include "ir/exits.hpp"

#include <algorithm>

namespace pk2cpp::ir {
namespace {

/// Whether the statement is or holds a Jump that leaves it.
template <class Jump>
bool may_jump(const Stmt& stmt) {
  if (stmt.as<Jump>() != nullptr) return true;
  const bool is_loop = stmt.as<For>() != nullptr || stmt.as<While>() != nullptr;
  if (stmt.as<If>() == nullptr && !(is_loop && std::is_same_v<Jump, Return>)) return false;
  return std::ranges::any_of(blocks_of(stmt), [](const Block* block) {
    return std::ranges::any_of(*block, may_jump<Jump>);
  });
}

template <class Jump>
bool always_jumps(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) {
    if (stmt.as<If>() == nullptr) return stmt.as<Jump>() != nullptr;
    return std::ranges::all_of(blocks_of(stmt),
                               [](const Block* branch) { return always_jumps<Jump>(*branch); });
  });
}

template <class Jump>
class JumpRemover {
 public:
  JumpRemover(std::optional<Expr> result, Module& module)
      : result_(std::move(result)), module_(module) {}

  void run(Block& body) {
    convert(body, Place::Last);
    if (!flag_) return;
    const Span span = module_[*flag_].span;
    body.insert(body.begin(), {Declare{*flag_, boolean(false, span)}, span});
  }

 private:
  enum class Place { Last, Earlier, InLoop };  // Of a block, within the one that is being left.

  Expr flag(Span span) {
    if (!flag_) flag_ = module_.add_temporary("is_done", bool_type(), span);
    return module_.variable(*flag_, span);
  }

  void convert(Block& block, Place place) {
    const auto first = std::ranges::find_if(block, may_jump<Jump>);
    if (first == block.end()) return;
    Stmt stmt = std::move(*first);
    Block rest(std::make_move_iterator(first + 1), std::make_move_iterator(block.end()));
    block.erase(first, block.end());
    const Span span = stmt.span;
    if (stmt.as<Jump>() != nullptr) return leave(stmt, place, block);

    const bool is_loop = stmt.as<If>() == nullptr;
    std::vector<Block*> open = blocks_of(stmt);
    std::erase_if(open, [](const Block* branch) { return always_jumps<Jump>(*branch); });
    if (!is_loop && open.size() <= 1) {
      if (!open.empty()) append(*open[0], std::move(rest));
      rest.clear();
    }
    const Place inner = is_loop                                 ? Place::InLoop
                        : place == Place::Last && !rest.empty() ? Place::Earlier
                                                                : place;
    for (Block* nested : blocks_of(stmt)) convert(*nested, inner);
    block.push_back(std::move(stmt));
    convert(rest, place);
    if (place == Place::InLoop) {
      if (is_loop) block.push_back(only_if(flag(span), {{Break{}, span}}, span));
      append(block, std::move(rest));
    } else if (!rest.empty()) {
      block.push_back(only_if(unary(UnaryOp::Not, flag(span)), std::move(rest), span));
    }
  }

  void leave(const Stmt& jump, Place place, Block& block) {
    const Span span = jump.span;
    if (const auto* exit = jump.as<Return>(); exit != nullptr && exit->value) {
      block.push_back(result_ ? Stmt{Assign{*result_, *exit->value}, span}
                              : Stmt{Evaluate{*exit->value}, span});
    }
    if (place != Place::Last) block.push_back({Assign{flag(span), boolean(true, span)}, span});
    if (place == Place::InLoop) block.push_back({Break{}, span});
  }

  std::optional<Expr> result_;
  Module& module_;
  std::optional<SymbolId> flag_;
};

}  // namespace

void remove_returns(Block& body, const std::optional<Expr>& result, Module& module) {
  JumpRemover<Return>(result, module).run(body);
}

void remove_continues(Block& body, Module& module) {
  JumpRemover<Continue>(std::nullopt, module).run(body);
}

}  // namespace pk2cpp::ir
