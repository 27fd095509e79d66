#include "ir/schedule/dataflow/temporaries.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/dataflow/products.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr int most_repeated_arithmetic = 3;
constexpr int most_copied_operations = 32;

/// A nest that gives each element of an array a value.
struct Definition {
  std::vector<SymbolId> indices;
  Block preparation;
  Expr value;
};

std::optional<Definition> definition_in(const Stmt& nest, const Declare& array) {
  const std::span<const Expr> extents = std::span(array.value->operands()).subspan(2);
  std::vector<SymbolId> indices;
  std::span<const Stmt> body(&nest, 1);
  for (const Expr& extent : extents) {
    const auto* loop = body.size() == 1 ? body[0].as<For>() : nullptr;
    if (loop == nullptr || integer_value(loop->start) != 0 || integer_value(loop->step) != 1 ||
        !same(loop->stop, extent))
      return std::nullopt;
    indices.push_back(loop->index);
    body = loop->body;
  }
  const auto* store = body.empty() ? nullptr : body.back().as<Assign>();
  if (store == nullptr || !is_view_element(store->target, array.symbol)) return std::nullopt;
  const Block preparation(body.begin(), body.end() - 1);
  const auto is_number = [](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    return declare != nullptr && declare->value && declare->value->type().is(TypeKind::Number);
  };
  const auto is_index = [](const Expr& subscript, SymbolId index) { return subscript.is(index); };
  if (!std::ranges::equal(subscripts_of(store->target), indices, is_index) ||
      !std::ranges::all_of(preparation, is_number) || mentions(preparation, array.symbol) ||
      mentions(store->value, array.symbol))
    return std::nullopt;
  return Definition{indices, preparation, store->value};
}

/// Puts the definition in place of the reads, and counts what that costs.
class Forwarder {
 public:
  Forwarder(SymbolId array, const Definition& definition, const Draft& draft)
      : array_(array), definition_(definition), draft_(draft) {}

  void rewrite(Block& block) {
    Block result;
    for (Stmt& stmt : block) {
      if (mentions({&stmt, 1}, array_)) rewrite(stmt, result);
      result.push_back(std::move(stmt));
    }
    block = std::move(result);
  }

  bool has_failed = false;
  bool repeats = false;  // Some read is of one element in several iterations.
  int copies = 0;

 private:
  void rewrite(Stmt& stmt, Block& before) {
    std::vector<Expr*> roots = expressions_of(stmt);
    const auto* assign = stmt.as<Assign>();
    const Expr* update = update_in(stmt);
    has_failed |= (assign != nullptr && AccessPath(assign->target).root().is(array_)) ||
                  (update != nullptr && (*update)[0][0].is(array_));
    // Only the first condition of an If is sure to be evaluated, and just once.
    const std::size_t sure = stmt.as<While>() != nullptr ? 0
                             : stmt.as<If>() != nullptr  ? 1
                                                         : roots.size();
    std::vector<Expr> eager;
    for (const Expr* root : std::span(roots).first(sure)) {
      walk_eager(*root, [&](const Expr& part) {
        if (is_view_element(part, array_)) eager.push_back(part);
      });
    }
    std::vector<std::pair<Expr, Expr>> done;
    for (Expr* root : roots) {
      *root = rewritten(*root, [&](const Expr& part) -> std::optional<Expr> {
        if (!is_view_element(part, array_)) return std::nullopt;
        const auto is_it = [&](const Expr& other) { return same(other, part); };
        const auto known = std::ranges::find_if(done, is_it, &std::pair<Expr, Expr>::first);
        if (known != done.end()) return known->second;
        if (std::ranges::none_of(eager, is_it)) {
          has_failed |= !definition_.preparation.empty();
          return value_at(part, before);
        }
        const Expr value = value_at(part, before);
        return done
            .emplace_back(
                part, Builder(draft_.module, &before).temporary(draft_.module[array_].name, value))
            .second;
      });
      has_failed |= mentions(*root, array_);
    }
    const auto* loop = stmt.as<For>();
    const bool is_loop = loop != nullptr || stmt.as<While>() != nullptr;
    if (is_loop) loops_.push_back(loop != nullptr ? loop->index : array_);
    for (Block* nested : blocks_of(stmt)) rewrite(*nested);
    if (is_loop) loops_.pop_back();
  }

  Expr value_at(const Expr& read, Block& before) {
    ++copies;
    has_failed |= std::ranges::any_of(
        subscripts_of(read), [&](const Expr& subscript) { return mentions(subscript, array_); });
    repeats |= loops_.size() > definition_.indices.size() ||
               std::ranges::any_of(loops_, [&](SymbolId index) {
                 return index == array_ || !mentions(read, index);
               });
    Block steps = definition_.preparation;
    steps.push_back({Evaluate{definition_.value}, read.span()});
    steps = cloned(std::move(steps), draft_.module);
    Substitution indices;
    for (const SymbolId index : definition_.indices)
      indices.emplace(index, read[indices.size() + 1]);
    rewrite_expressions(steps, [&](const Expr& part) {
      return part.as<Variable>() != nullptr ? std::optional(substituted(part, indices))
                                            : std::nullopt;
    });
    Expr value = steps.back().as<Evaluate>()->value;
    steps.pop_back();
    append(before, std::move(steps));
    return value;
  }

  SymbolId array_;
  const Definition& definition_;
  const Draft& draft_;
  std::vector<SymbolId> loops_;
};

/// Whether the statement is a nest whose one store changes each element only after its last read.
bool works_in_step(const Stmt& stmt, const Draft& draft) {
  const Effects effects = draft.effects(stmt);
  const auto is_store = [](const Access& access) { return access.kind != Access::Kind::Read; };
  const auto store = std::ranges::find_if(effects.accesses, is_store);
  const std::vector<const Stmt*> band = band_of(stmt, draft);
  if (std::ranges::count_if(effects.accesses, is_store) != 1 ||
      store->kind != Access::Kind::Write || band.empty() ||
      !is_innermost(*band.back()->as<For>()) || &*store != &effects.accesses.back())
    return false;
  const auto tells_apart = [&](const Stmt* loop) {
    return std::ranges::any_of(store->subscripts, [&](const Expr& subscript) {
      const Affine<Expr> rest =
          affine_of(subscript) - affine_of(draft.variable(loop->as<For>()->index));
      return effects.leaves_alone(to_expr(rest, stmt.span));
    });
  };
  return std::ranges::all_of(band, tells_apart) &&
         std::ranges::all_of(effects.accesses, [&](const Access& access) {
           return !may_be_one(access.container, store->container, draft.module) ||
                  (access.container == store->container &&
                   std::ranges::equal(access.subscripts, store->subscripts, same));
         });
}

bool pays(const Forwarder& forwarder, const Stmt& nest, const Draft& draft) {
  const Cost cost = draft.cost({&nest, 1});
  const bool is_trivial = cost.loads <= 2 && cost.arithmetic <= most_repeated_arithmetic;
  if (!forwarder.repeats && forwarder.copies <= 1) return true;
  return !cost.scalar && (is_trivial || (!forwarder.repeats && forwarder.copies * cost.operations <=
                                                                   most_copied_operations));
}

bool forward_array(Block& block, std::size_t at, const Assumptions& assumed, const Draft& draft) {
  const Declare array = *block[at].as<Declare>();
  const auto uses_it = [&](const Stmt& stmt) { return mentions({&stmt, 1}, array.symbol); };
  const auto nest =
      std::find_if(block.begin() + static_cast<std::ptrdiff_t>(at) + 1, block.end(), uses_it);
  if (nest == block.end()) return true;
  const std::optional<Definition> definition = definition_in(*nest, array);
  if (!definition || draft.module[array.symbol].memory) return false;
  Effects sources = draft.effects(*nest);
  if (sources.opaque) return false;
  std::erase_if(sources.accesses,
                [&](const Access& access) { return access.container == array.symbol; });

  const auto end = std::find_if(block.rbegin(), block.rend(), uses_it).base();
  Block later(nest + 1, end);
  rewrite_expressions(later, [&](const Expr& part) -> std::optional<Expr> {
    if (!part.is(Builtin::Extent) || !part[0].is(array.symbol) || !integer_value(part[1]))
      return std::nullopt;
    return (*array.value)[2 + static_cast<std::size_t>(*integer_value(part[1]))];
  });
  // A product reads each element many times, and BLAS takes only arrays.
  const auto multiplies_it = [&](const Stmt& stmt) {
    return uses_it(stmt) && is_product(stmt, assumed, draft);
  };
  if (draft.cost({&*nest, 1}).loads > 2 && has_statement(later, multiplies_it)) return false;
  Forwarder forwarder(array.symbol, *definition, draft);
  forwarder.rewrite(later);
  if (forwarder.has_failed || !pays(forwarder, *nest, draft)) return false;
  const auto hides_stores = [](const Expr& part) {
    return part.effect() == Effect::Writes &&
           (part.as<Call>() != nullptr || part.as<External>() != nullptr ||
            part.as<Atomic>() != nullptr || part.is(Builtin::LibraryCholesky) ||
            part.is(Builtin::LibrarySolve));
  };
  for (const Stmt& stmt : later) {
    const Effects effects = draft.effects(stmt);
    if (effects.opaque && contains({&stmt, 1}, hides_stores)) return false;
    if (!assumed.conflicts(sources, effects).empty() &&
        !(&stmt == &later.back() && works_in_step(stmt, draft)))
      return false;
  }
  if (!draft.module[array.symbol].temporary)
    draft.remark(nest->span, fmt::format("worked {} out where it is used, with no array",
                                         draft.quoted(array.symbol)));
  block.insert(block.erase(nest, end), later.begin(), later.end());
  return true;
}

/// Whether it declares a variable that keeps an allocation alive.
bool takes_share(const Stmt& stmt, const Module& module) {
  const auto* declare = stmt.as<Declare>();
  if (declare == nullptr || !declare->value || declares_array(stmt)) return declares_array(stmt);
  const auto is_held = [](const Type& type) {
    return type.is(TypeKind::View) && type.get<ViewType>().holding != ViewType::Holding::None;
  };
  return is_held(module[declare->symbol].type) && is_held(declare->value->type());
}

}  // namespace

void forward_arrays(Block& block, const Assumptions& assumed, const Draft& draft) {
  for (Stmt& stmt : block) {
    for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
      forward_arrays(nested, inside, draft);
    });
  }
  // From the last, so that an array's readers are those that remain.
  for (std::size_t at = block.size(); at-- > 0;) {
    if (declares_array(block[at]) && block[at].as<Declare>()->value->is(Builtin::EmptyArray) &&
        forward_array(block, at, assumed, draft))
      block.erase(block.begin() + static_cast<std::ptrdiff_t>(at));
  }
}

void release_arrays(Block& block, const Draft& draft) {
  for (std::size_t at = block.size(); at-- > 0;) {
    if (block[at].as<Parallel>() != nullptr) continue;
    for (Block* nested : blocks_of(block[at])) release_arrays(*nested, draft);
    if (!takes_share(block[at], draft.module) || declares_scalar(block[at])) continue;
    const SymbolId array = block[at].as<Declare>()->symbol;
    const auto end = std::find_if(block.rbegin(), block.rend(), [&](const Stmt& stmt) {
                       return mentions({&stmt, 1}, array) || &stmt == &block[at];
                     }).base();
    const auto needs_room = [](const Stmt& stmt) {
      return declares_array(stmt) && !declares_scalar(stmt);
    };
    if (!has_statement({end, block.end()}, needs_room)) continue;
    const Span span = end[-1].span;
    block.insert(end,
                 {Evaluate{intrinsic(Builtin::Release, {}, span, {draft.variable(array)})}, span});
  }
}

}  // namespace pk2cpp::ir::schedule
