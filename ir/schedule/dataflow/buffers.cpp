#include "ir/schedule/dataflow/buffers.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/builder.hpp"
#include "ir/schedule/dataflow/locals.hpp"

namespace pk2cpp::ir::schedule {
namespace {

struct Binding {
  SymbolId name;
  SymbolId source;
};

std::optional<Binding> binding_in(const Stmt& stmt, const Module& module) {
  const auto* declare = stmt.as<Declare>();
  const auto* assign = stmt.as<Assign>();
  const Expr* value = assign != nullptr                      ? &assign->value
                      : declare != nullptr && declare->value ? &*declare->value
                                                             : nullptr;
  if (value == nullptr || value->as<Variable>() == nullptr || !value->type().is(TypeKind::View) ||
      (assign != nullptr && assign->target.as<Variable>() == nullptr))
    return std::nullopt;
  const Binding binding{assign != nullptr ? assign->target.as<Variable>()->symbol : declare->symbol,
                        value->as<Variable>()->symbol};
  using enum ViewType::Holding;
  const auto from = module[binding.source].type.get<ViewType>().holding;
  const auto to = module[binding.name].type.get<ViewType>().holding;
  // Any other conversion is for the host alone.
  return from == Dense || (from == Strided && to == Strided) ? std::optional(binding)
                                                             : std::nullopt;
}

/// Beside each name goes an integer, its tag, which says what array it holds.
class Buffering {
 public:
  Buffering(Stmt loop, const Draft& draft)
      : draft_(draft),
        span_(loop.span),
        effects_(draft.effects(loop)),
        result_{{}, std::move(loop), {}} {}

  std::optional<Buffered> run() {
    SymbolSet names;
    walk({&result_.loop, 1}, [&](const Stmt& stmt) {
      if (const auto binding = binding_in(stmt, draft_.module))
        names.insert({binding->name, binding->source});
    });
    std::vector<SymbolId> holders;
    for (const SymbolId name : names) {
      tags_.emplace(name, draft_.new_index(draft_.module[name].name + "_tag", span_));
      if (effects_.declared.contains(name)) continue;
      const bool changes = effects_.assigned.contains(name);
      const Expr first = changes ? keep_on_host(name, "_first", draft_.variable(name))
                                 : arrays_.emplace_back(draft_.variable(name));
      result_.before.push_back({Declare{tags_.at(name), tag_of(first)}, span_});
      if (changes) holders.push_back(name);
    }
    for (Block* body : blocks_of(result_.loop)) convert(*body, holders);
    for (const SymbolId name : holders) result_.after.push_back(recover(name));
    return suits_ ? std::optional(std::move(result_)) : std::nullopt;
  }

 private:
  Expr keep_on_host(SymbolId like, const char* suffix, const Expr& value) {
    Symbol symbol = draft_.module[like];
    symbol.name += suffix;
    const SymbolId id = draft_.module.add(std::move(symbol));
    result_.before.push_back({Declare{id, value}, span_});
    return arrays_.emplace_back(draft_.variable(id));
  }

  Expr tag_of(const Expr& array) const {
    const auto is_it = [&](const Expr& known) { return same(known, array); };
    return integer(std::ranges::find_if(arrays_, is_it) - arrays_.begin(), span_);
  }

  Expr holds(SymbolId name, const Expr& array) const {
    return binary(BinaryOp::Equal, draft_.variable(tags_.at(name)), tag_of(array));
  }

  /// `holders` are the names in scope that may keep an array from an earlier iteration.
  void convert(Block& block, std::vector<SymbolId> holders) {
    for (Stmt& stmt : std::exchange(block, {})) {
      for (Block* nested : blocks_of(stmt)) convert(*nested, holders);
      const auto* declare = stmt.as<Declare>();
      const std::optional<Binding> binding = binding_in(stmt, draft_.module);
      const Span span = stmt.span;
      if (declare != nullptr && tags_.contains(declare->symbol)) {
        const SymbolId name = declare->symbol;
        const Expr tag = binding ? draft_.variable(tags_.at(binding->source)) : integer(-1, span);
        append(block, declares_array(stmt) ? take_buffer(stmt, holders)
                                           : Block{stmt, {Declare{tags_.at(name), tag}, span}});
        if (!declares_array(stmt) || effects_.assigned.contains(name)) holders.push_back(name);
        continue;
      }
      block.push_back(std::move(stmt));
      if (!binding) continue;
      block.push_back({Assign{draft_.variable(tags_.at(binding->name)),
                              draft_.variable(tags_.at(binding->source))},
                       span});
    }
  }

  Block take_buffer(const Stmt& declaration, std::vector<SymbolId> holders) {
    const Span span = declaration.span;
    const auto& [name, allocation] = *declaration.as<Declare>();
    suits_ = suits_ && std::ranges::all_of(allocation->operands(), [&](const Expr& operand) {
               return effects_.leaves_alone(operand);
             });
    std::erase_if(holders, [&, array = name](SymbolId holder) {
      return !may_be_one(holder, array, draft_.module);
    });
    const Expr tag = draft_.variable(tags_.at(name));
    Block block;
    Block* choice = &block;
    for (std::size_t count = 0; count <= holders.size(); ++count) {
      const Expr buffer = keep_on_host(
          name, "_buffer",
          intrinsic(Builtin::EmptyArray, allocation->type(), span, allocation->operands()));
      *choice = count == 0 ? Block{{Declare{name, buffer}, span},
                                   {Declare{tags_.at(name), tag_of(buffer)}, span}}
                           : Block{{Assign{draft_.variable(name), buffer}, span},
                                   {Assign{tag, tag_of(buffer)}, span}};
      if (count == holders.size()) break;
      Expr is_held = holds(holders[0], buffer);
      for (const SymbolId holder : std::span(holders).subspan(1))
        is_held = binary(BinaryOp::Or, is_held, holds(holder, buffer));
      choice = &choice->emplace_back(only_if(is_held, {}, span)).as<If>()->branches[0].body;
    }
    if (allocation->is(Builtin::LocalArray)) block.push_back(clearing(declaration, draft_));
    return block;
  }

  Stmt recover(SymbolId name) const {
    If choice;
    for (const Expr& array : arrays_) {
      const Stmt assignment{Assign{draft_.variable(name), array}, span_};
      if (may_be_one(name, array.as<Variable>()->symbol, draft_.module) &&
          rebinds(assignment, draft_.module))
        choice.branches.push_back({holds(name, array), {assignment}});
    }
    return {std::move(choice), span_};
  }

  const Draft& draft_;
  Span span_;
  const Effects effects_;
  Buffered result_;
  std::map<SymbolId, SymbolId> tags_;
  std::vector<Expr> arrays_;  // The host's. A tag is a position in this.
  bool suits_ = true;
};

}  // namespace

bool rebinds(const Stmt& stmt, const Module& module) {
  return binding_in(stmt, module).has_value();
}

std::optional<Buffered> with_buffers(Stmt loop, const Draft& draft) {
  return Buffering(std::move(loop), draft).run();
}

}  // namespace pk2cpp::ir::schedule
