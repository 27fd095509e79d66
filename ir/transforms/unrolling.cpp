#include "ir/transforms/unrolling.hpp"

#include <algorithm>
#include <map>

#include "ir/analysis/affine.hpp"
#include "ir/rewriter.hpp"
#include "ir/transforms/inlining.hpp"

namespace pk2cpp::ir {
namespace {

/// How far to unroll a loop, and one that must go if a list is to become registers.
struct Allowance {
  Integer trips;
  Integer nodes;
};
constexpr Allowance for_any_loop = {16, 1200};
constexpr Allowance for_lists = {32, 4000};
constexpr int longest_list = 64;

bool is_short(const For& loop) {
  const std::optional<Integer> trips = trip_count(loop);
  if (!trips || loop.start.effect() != Effect::Pure || breaks_out(loop.body)) return false;
  const bool indexes_list = contains(loop.body, [&](const Expr& part) {
    return part.as<Element>() != nullptr && is_part(part) && mentions(part[1], loop.index);
  });
  const Allowance& most = indexes_list ? for_lists : for_any_loop;
  // A nest may be triangular, so that its inner loops are short once this one has gone.
  const bool may_flatten = !has_statement(loop.body, [&](const Stmt& stmt) {
    const auto* inner = stmt.as<For>();
    if (inner == nullptr) return stmt.as<While>() != nullptr;
    return !mentions(inner->start, loop.index) && !mentions(inner->stop, loop.index);
  });
  return *trips <= most.trips && *trips * node_count(loop.body) <= most.nodes &&
         (indexes_list || may_flatten);
}

/// Says whether it changed the block. `room` is how many nodes the kernel may still gain.
bool unroll_in(Block& block, Integer& room, Module& module) {
  Block result;
  bool changed = false;
  for (Stmt& stmt : block) {
    bool changed_inside = false;
    for (Block* nested : blocks_of(stmt)) changed_inside |= unroll_in(*nested, room, module);
    changed |= changed_inside;
    const auto* loop = stmt.as<For>();
    if (loop == nullptr || changed_inside || room <= 0 || !is_short(*loop)) {
      result.push_back(std::move(stmt));
      continue;
    }
    const Integer trips = *trip_count(*loop);
    const Expr start = Builder(module, &result).temporary("start", loop->start);
    for (Integer trip = 0; trip < trips; ++trip) {
      Block step = cloned(loop->body, module);
      substitute(step, loop->index, plus(start, trip * *integer_value(loop->step)));
      room -= node_count(step);
      append(result, std::move(step));
    }
    changed = true;
  }
  block = std::move(result);
  return changed;
}

std::size_t item_count(const Type& type, const Module& module) {
  if (type.is(TypeKind::Struct))
    return module[type.record()].external ? 0 : module[type.record()].fields.size();
  if (type.is(TypeKind::Tuple)) return type.items().size();
  const auto* list = type.as<FixedListType>();
  return list != nullptr && list->length <= longest_list ? list->length : 0;
}

/// Whether taking each of its items in turn does no work twice.
bool has_free_items(const Expr& value) {
  return value.effect() != Effect::Writes &&
         (value.as<Aggregate>() != nullptr || value.as<Constant>() != nullptr ||
          value.is(Builtin::Repeat) || is_place(value));
}

class AggregateSplitter {
 public:
  explicit AggregateSplitter(Module& module) : module_(module) {}

  bool run(Block& body) {
    for (const SymbolId whole : find_candidates(body)) {
      const Symbol symbol = module_[whole];
      for (std::size_t i = 0; i < item_count(symbol.type, module_); ++i) {
        const Type type = item_of(module_.variable(whole, symbol.span), i).type();
        const std::string part = symbol.type.is(TypeKind::Struct)
                                     ? module_[symbol.type.record()].fields[i].name
                                     : std::to_string(i);
        items_[whole].push_back(module_.variable(
            module_.add_temporary(symbol.name + "_" + part, type, symbol.span), symbol.span));
      }
    }
    if (items_.empty()) return false;
    rewrite_blocks(body, [&](Block& block) { split_stores(block); });
    rewrite_expressions(
        body, [&](const Expr& part) { return with_items(part); }, Direction::TopDown);
    return true;
  }

 private:
  SymbolSet find_candidates(const Block& body) const {
    SymbolSet found;
    const auto rule_out = [&](const Expr& whole) {
      if (const auto* variable = whole.as<Variable>()) found.erase(variable->symbol);
    };
    walk(body, [&](const Stmt& stmt) {
      if (const auto* declare = stmt.as<Declare>()) {
        if (item_count(module_[declare->symbol].type, module_) > 0 &&
            (!declare->value || has_free_items(*declare->value))) {
          found.insert(declare->symbol);
        }
      } else if (const auto* assign = stmt.as<Assign>()) {
        if (!has_free_items(assign->value)) rule_out(assign->target);
      }
    });
    walk_expressions(body, [&](const Expr& part) {
      if (part.as<Element>() != nullptr && is_part(part) && !position_of(part)) rule_out(part[0]);
      for (std::size_t i = 0; i < part.operands().size(); ++i) {
        if (passes_by_reference(part, i, module_)) rule_out(part[i]);
      }
    });
    return found;
  }

  static std::optional<std::size_t> position_of(const Expr& step) {
    if (const auto* field = step.as<Field>()) return field->index;
    const Integer position = integer_value(step[1]).value_or(-1);
    if (position < 0 || position >= step[0].type().get<FixedListType>().length) return std::nullopt;
    return static_cast<std::size_t>(position);
  }

  Expr item_of(const Expr& whole, std::size_t position) const {
    if (whole.as<Aggregate>() != nullptr) return whole[position];
    if (!whole.type().is(TypeKind::FixedList)) return field(module_, whole, position);
    return element(whole, {integer(position, whole.span())});
  }

  const std::vector<Expr>* items_of(const Expr& whole) const {
    const auto* variable = whole.as<Variable>();
    return variable != nullptr && items_.contains(variable->symbol) ? &items_.at(variable->symbol)
                                                                    : nullptr;
  }

  std::optional<Expr> with_items(const Expr& part) const {
    if (const std::vector<Expr>* items = items_of(part))
      return aggregate(part.type(), *items, part.span());
    if (!is_part(part) || items_of(part[0]) == nullptr) return std::nullopt;
    return items_of(part[0])->at(*position_of(part));
  }

  void split_stores(Block& block) const {
    Block result;
    Builder out(module_, &result);
    for (Stmt& stmt : block) {
      const auto* declare = stmt.as<Declare>();
      const auto* assign = stmt.as<Assign>();
      if (declare != nullptr && items_.contains(declare->symbol)) {
        const Expr value = declare->value.value_or(zero(module_[declare->symbol].type, stmt.span));
        std::size_t position = 0;
        for (const Expr& item : items_.at(declare->symbol))
          out.emit(Declare{item.as<Variable>()->symbol, item_of(value, position++)}, stmt.span);
      } else if (assign != nullptr && items_of(assign->target) != nullptr) {
        const std::vector<Expr>& items = *items_of(assign->target);
        const bool swaps = mentions(assign->value, assign->target.as<Variable>()->symbol);
        std::vector<Expr> values;
        for (std::size_t i = 0; i < items.size(); ++i) {
          const Expr value = item_of(assign->value, i);
          values.push_back(swaps ? out.temporary("item", value) : value);
        }
        for (std::size_t i = 0; i < items.size(); ++i)
          out.emit(Assign{items[i], values[i]}, stmt.span);
      } else {
        out.emit(std::move(stmt));
      }
    }
    block = std::move(result);
  }

  Module& module_;
  std::map<SymbolId, std::vector<Expr>> items_;
};

}  // namespace

bool unroll_short_loops(Block& body, Module& module) {
  Integer room = 2 * largest_inlined - node_count(body);
  return unroll_in(body, room, module);
}

bool split_aggregates(Block& body, Module& module) { return AggregateSplitter(module).run(body); }

}  // namespace pk2cpp::ir
