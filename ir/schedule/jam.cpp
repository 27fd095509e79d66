#include "ir/schedule/jam.hpp"

#include <algorithm>

#include "ir/analysis/uniformity.hpp"

namespace pk2cpp::ir::schedule {
namespace {

Expr is_set(const Expr& mask) { return binary(BinaryOp::NotEqual, mask, integer(0, mask.span())); }

/// A list of numbers that starts with one value in every item.
bool is_filled_list(const Declare& declare, const Module& module) {
  const Type& type = module[declare.symbol].type;
  return type.is(TypeKind::FixedList) && type.element().is(TypeKind::Number) &&
         (!declare.value || declare.value->is(Builtin::Repeat));
}

}  // namespace

Divergence::Divergence(SymbolSet sources, const Block& body, const Module& module) {
  sources.merge(stored_views(body));
  varying_ = varying_with(sources, body, module);
  // What no lane reaches may not be there to load.
  walk(body, [&](const Stmt& stmt) {
    if (blocks_of(stmt).empty() || is_shared(stmt, false)) return;
    walk({&stmt, 1}, [&](const Stmt& inner) {
      const auto* declare = inner.as<Declare>();
      if (declare != nullptr && declare->value && declare->value->effect() != Effect::Pure)
        sources.insert(declare->symbol);
    });
  });
  varying_ = varying_with(std::move(sources), body, module);
}

bool Divergence::is_shared(const Stmt& stmt, bool masked) const {
  const auto* loop = stmt.as<For>();
  return (loop != nullptr ? !breaks_out(loop->body) : stmt.as<If>() != nullptr) &&
         std::ranges::all_of(expressions_of(stmt), [&](const Expr* expr) {
           return !varies(*expr) && expr->effect() <= (masked ? Effect::Pure : Effect::Reads);
         });
}

std::vector<std::pair<const Stmt*, bool>> Divergence::reachable_loops(const Block& body,
                                                                      bool masked) const {
  std::vector<std::pair<const Stmt*, bool>> found;
  for (const Stmt& stmt : body) {
    const bool is_choice = stmt.as<If>() != nullptr;
    const bool shared = is_shared(stmt, masked);
    if (!is_choice && depth_of({&stmt, 1}) == 1) {
      found.emplace_back(&stmt, masked);
    } else if (is_choice || shared) {
      for (const Block* nested : blocks_of(stmt)) {
        for (const auto& loop : reachable_loops(*nested, masked || !shared)) found.push_back(loop);
      }
    }
  }
  return found;
}

Jam::Jam(Strip strip, const Draft& draft)
    : lane(draft.new_index("lane", strip.first.span())), strip_(std::move(strip)), draft_(draft) {}

Block Jam::run(Block body, LoopSet entered) {
  divergence_.emplace(SymbolSet{strip_.index, lane}, body, draft_.module);
  entered_ = std::move(entered);
  return sink(std::move(body), std::nullopt);
}

Block Jam::in_turn(std::vector<Block> parts) {
  Block result;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    for (Block& later : std::span(parts).subspan(at + 1)) widen(parts[at], later);
    append(result, across(std::move(parts[at])));
  }
  return result;
}

void Jam::widen(Block& part, std::span<Stmt> later) {
  for (Stmt& stmt : part) {
    const auto* declare = stmt.as<Declare>();
    if (declare == nullptr || homes_.contains(declare->symbol) || !mentions(later, declare->symbol))
      continue;
    const SymbolId id = declare->symbol;
    const Symbol symbol = draft_.module[id];
    const auto* list = symbol.type.as<FixedListType>();
    if (list == nullptr) {
      homes_.emplace(id, allot(symbol.name, symbol.type, std::nullopt));
      continue;
    }
    const Expr rows = allot(symbol.name, list->element, list->length);
    const SymbolId n = draft_.new_index("n", stmt.span);
    const Expr item = declare->value ? (*declare->value)[0] : zero(list->element, stmt.span);
    const Stmt fill{Assign{element(draft_.variable(id), {draft_.variable(n)}), item}, stmt.span};
    stmt = loop_over(n, integer(0, stmt.span), integer(list->length, stmt.span), {fill}, stmt.span);
    const Replacement own_item = [&](const Expr& access) -> std::optional<Expr> {
      if (access.as<Element>() == nullptr || !access[0].is(id)) return std::nullopt;
      return element(rows, {access[1], draft_.variable(lane)});
    };
    rewrite_expressions(part, own_item);
    rewrite_expressions(later, own_item);
  }
}

Block Jam::sink(Block block, const std::optional<Expr>& mask) {
  Block result;
  Block part;
  for (std::size_t at = 0; at < block.size(); ++at) {
    Stmt& stmt = block[at];
    const auto* declare = stmt.as<Declare>();
    if (declare != nullptr && declare->value && !divergence_->varies(declare->symbol)) {
      result.push_back(std::move(stmt));
    } else if (!entered_.is_in(stmt)) {
      part.push_back(std::move(stmt));
    } else {
      widen(part, std::span(block).subspan(at));
      append(result, across(std::exchange(part, {}), mask));
      if (stmt.as<If>() != nullptr) {
        append(result, sink_choice(std::move(stmt), mask));
      } else if (depth_of({&stmt, 1}) == 1) {
        entered_.erase(stmt);
        append(result, enter(std::move(stmt), mask));
      } else {
        stmt.as<For>()->body = sink(std::move(stmt.as<For>()->body), mask);
        result.push_back(std::move(stmt));
      }
    }
  }
  append(result, across(std::move(part), mask));
  return result;
}

Block Jam::sink_choice(Stmt stmt, const std::optional<Expr>& mask) {
  If& choice = *stmt.as<If>();
  Block result;
  if (divergence_->is_shared(stmt, mask.has_value())) {
    for (Block* branch : blocks_of(stmt)) *branch = sink(std::move(*branch), mask);
    result.push_back(std::move(stmt));
    return result;
  }
  std::optional<Expr> rest = mask;
  for (If::Branch& branch : choice.branches) {
    const Expr taken = add_variable("is_taken", cast(branch.condition, int_type()), rest, result);
    if (&branch != &choice.branches.back() || !choice.otherwise.empty())
      rest = add_variable("is_left", minus(integer(1, stmt.span), taken), rest, result);
    append(result, sink(std::move(branch.body), taken));
  }
  append(result, sink(std::move(choice.otherwise), rest));
  return result;
}

Expr Jam::add_variable(const std::string& name, const Expr& value, const std::optional<Expr>& mask,
                       Block& block) {
  const SymbolId id = draft_.module.add_temporary(name, value.type(), value.span());
  homes_.emplace(id, allot(name, value.type(), std::nullopt));
  append(block, across({{Declare{id, value}, value.span()}}, mask));
  return draft_.variable(id);
}

Block Jam::enter(Stmt loop, const std::optional<Expr>& mask) {
  loop.as<For>()->advice = For::Advice::None;
  loop.as<For>()->body = sink(Block(loop.as<For>()->body), mask);
  return {std::move(loop)};
}

Block Jam::fetch(std::span<const Stmt> statements, const Expr& of) const {
  Block loads;
  const Span span = of.span();
  if (mentions(statements, strip_.index)) {
    loads.push_back(
        {Declare{strip_.index, plus(strip_.first, times(integer(strip_.gap, span), of))}, span});
  }
  SymbolSet declared;
  walk(statements, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) declared.insert(declare->symbol);
  });
  for (const auto& [id, home] : homes_) {
    if (!declared.contains(id) && mentions(statements, id))
      loads.push_back({Declare{id, element(home, {of})}, span});
  }
  return loads;
}

void Jam::use_homes_directly(Block& part) const {
  for (const auto& [id, home] : homes_) {
    const auto names_it = [&, symbol = id](const Stmt& stmt) {
      return mentions({&stmt, 1}, symbol) ||
             (stmt.as<Declare>() != nullptr && stmt.as<Declare>()->symbol == symbol);
    };
    const auto stmt = std::ranges::find_if(part, names_it);
    if (std::ranges::count_if(part, names_it) != 1 || !blocks_of(*stmt).empty()) continue;
    const Expr place = element(home, {draft_.variable(lane)});
    substitute({&*stmt, 1}, id, place);
    if (const auto* declare = stmt->as<Declare>(); declare != nullptr && declare->symbol == id)
      stmt->node = Assign{place, declare->value.value_or(zero(place.type(), stmt->span))};
  }
}

Block Jam::across(Block part, const std::optional<Expr>& mask) {
  if (part.empty()) return {};
  const Span span = part[0].span;
  if (!mask) use_homes_directly(part);
  SymbolSet changed = assigned_in(part, draft_.module);
  Block body;
  for (Stmt& stmt : part) {
    const auto* declare = stmt.as<Declare>();
    if (declare == nullptr || !homes_.contains(declare->symbol)) continue;
    const Expr variable = draft_.variable(declare->symbol);
    changed.insert(declare->symbol);
    if (!mask) continue;
    body.push_back({Declare{declare->symbol, zero(variable.type(), span)}, span});
    stmt.node = Assign{variable, declare->value.value_or(zero(variable.type(), span))};
  }
  append(body, mask ? Block{only_if(is_set(*mask), std::move(part), span)} : std::move(part));
  Block whole = fetch(body, draft_.variable(lane));
  append(whole, std::move(body));
  for (const SymbolId id : changed) {
    if (homes_.contains(id))
      whole.push_back(
          {Assign{element(homes_.at(id), {draft_.variable(lane)}), draft_.variable(id)}, span});
  }
  return for_each_lane(std::move(whole));
}

Expr ListJam::allot(const std::string& name, const Type& type, std::optional<int> rows) {
  const Span span = strip_.first.span();
  Builder out(draft_.module, &storage);
  if (rows) {
    return out.temporary(name + "_lanes",
                         intrinsic(Builtin::PrivateArray, ViewType{type, 2}, span,
                                   {integer(*rows, span), integer(strip_.widest, span)}));
  }
  const SymbolId list =
      out.add_temporary(name + "_lanes", FixedListType{type, strip_.widest}, span);
  out.emit(Declare{list, std::nullopt}, span);
  return draft_.variable(list);
}

Block ListJam::for_each_lane(Block body) {
  const Span span = body.back().span;
  // The places are lists too, but not ones that the lanes share.
  const bool declares_list = has_statement(body, [&](const Stmt& stmt) {
    return stmt.as<Declare>() != nullptr &&
           !draft_.module[stmt.as<Declare>()->symbol].type.is(TypeKind::Number);
  });
  const bool is_flat = depth_of(body) == 0 && !declares_list;
  Stmt loop = loop_over(lane, integer(0, span), strip_.count, std::move(body), span);
  if (is_flat) loop.as<For>()->advice = advice_;
  return {std::move(loop)};
}

bool can_widen(const Block& body, bool rows, const Module& module) {
  const auto needs_more = [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (declare == nullptr || module[declare->symbol].type.is(TypeKind::Number)) return false;
    const auto takes_whole = [&](const Expr& part) {
      return part.as<Element>() == nullptr &&
             std::ranges::any_of(part.operands(),
                                 [&](const Expr& one) { return one.is(declare->symbol); });
    };
    const auto copies = [&](const Stmt& other) {
      return std::ranges::any_of(expressions_of(other),
                                 [&](const Expr* one) { return one->is(declare->symbol); });
    };
    return !rows || !is_filled_list(*declare, module) || contains(body, takes_whole) ||
           has_statement(body, copies);
  };
  const auto jumps = [](const Stmt& stmt) {
    return stmt.as<Continue>() != nullptr || stmt.as<Return>() != nullptr;
  };
  return !has_statement(body, needs_more) && !has_statement(body, jumps);
}

bool suits_lanes(const Block& body, const Draft& draft) {
  const Cost cost = draft.cost(body);
  return !cost.loops && !cost.lists && !effects_of(body, draft.module).opaque &&
         !contains(body, [](const Expr& part) {
           // One of one element becomes a variable.
           const auto is_one = [](const Expr& extent) {
             return !extent.type().is(TypeKind::Number) || integer_value(extent) == 1;
           };
           return part.is(Builtin::PrivateArray) ||
                  (allocates(part) && !std::ranges::all_of(part.operands(), is_one));
         });
}

}  // namespace pk2cpp::ir::schedule
