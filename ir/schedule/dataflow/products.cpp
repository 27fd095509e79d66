#include "ir/schedule/dataflow/products.hpp"

#include <algorithm>

#include "ir/access_path.hpp"
#include "ir/analysis/affine.hpp"
#include "ir/schedule/products.hpp"
#include "ir/schedule/updates.hpp"

namespace pk2cpp::ir::schedule {
namespace {

/// One summand of the update: scale * (left * right).
struct Term {
  Expr left;
  Expr right;
  std::vector<Expr> scale;
  bool negated;
};

struct Triple {
  const For* rows;
  const For* columns;
  const For* depth;
  Expr update;
  std::vector<Term> terms = {};
};

/// Splits `value` into terms without regrouping the factors that vary with the summed index.
bool add_terms(Triple& product, const Expr& value, std::vector<Expr> scale, bool negated) {
  if (value.as<Unary>() != nullptr) return add_terms(product, value[0], scale, !negated);
  if (value.is(BinaryOp::Add) || value.is(BinaryOp::Subtract)) {
    return add_terms(product, value[0], scale, negated) &&
           add_terms(product, value[1], scale, negated != value.is(BinaryOp::Subtract));
  }
  if (!value.is(BinaryOp::Multiply)) return false;
  for (const auto& [a, b] : {std::pair(value[0], value[1]), {value[1], value[0]}}) {
    if (!mentions(a, product.depth->index)) {
      scale.push_back(a);
      return add_terms(product, b, std::move(scale), negated);
    }
    if (mentions(b, product.depth->index) && mentions(a, product.rows->index) &&
        !mentions(a, product.columns->index) && mentions(b, product.columns->index) &&
        !mentions(b, product.rows->index)) {
      product.terms.push_back({a, b, std::move(scale), negated});
      return true;
    }
  }
  return false;
}

bool has_product_ranges(const Triple& product, const Effects& effects) {
  const auto is_fixed = [&](const For* loop) {
    return effects.leaves_alone(loop->start) && effects.leaves_alone(loop->stop);
  };
  // With one end fixed, the columns of any row include those of every shorter one.
  const For& columns = *product.columns;
  return is_fixed(product.rows) && is_fixed(product.depth) &&
         (effects.leaves_alone(columns.start) || effects.leaves_alone(columns.stop)) &&
         !mentions(columns.start, product.depth->index) &&
         !mentions(columns.stop, product.depth->index);
}

std::optional<Triple> find_triple(const Stmt& loop, const Assumptions& assumed,
                                  const Draft& draft) {
  const std::vector<const Stmt*> band = band_of(loop, draft);
  if (band.size() != 3 || band[2]->as<For>()->body.size() != 1) return std::nullopt;
  const Expr* update = update_in(band[2]->as<For>()->body[0]);
  if (update == nullptr || update->as<Atomic>()->op != AtomicOp::Add ||
      update->type().scalar() < Scalar::Float32 ||
      mentions((*update)[1], (*update)[0][0].as<Variable>()->symbol)) {
    return std::nullopt;
  }
  const Expr& target = (*update)[0];
  const Effects effects = draft.effects(loop);
  const auto has_own_targets = [&](const For* one) {
    return assumed.conflicts(effects, effects, {Distance::later(one->index, one->index)}).empty();
  };

  std::optional<Triple> found;
  std::array<std::size_t, 3> roles = {0, 1, 2};
  do {
    Triple product{band[roles[0]]->as<For>(), band[roles[1]]->as<For>(), band[roles[2]]->as<For>(),
                   *update};
    if (product.depth->independent && !mentions(target, product.depth->index) &&
        has_product_ranges(product, effects) && add_terms(product, (*update)[1], {}, false) &&
        has_own_targets(product.rows) && has_own_targets(product.columns) &&
        (!found || mentions(target.operands().back(), product.columns->index))) {
      found = std::move(product);
    }
  } while (std::next_permutation(roles.begin(), roles.end()));
  return found;
}

/// The matrix that an element runs through with two of the loops, if it steps evenly with each.
std::optional<Expr> matrix_of(const Expr& element, const For& rows, const For& columns,
                              const Effects& effects) {
  if (!is_view_element(element) || element[0].as<Variable>() == nullptr) return std::nullopt;
  const Span span = element.span();
  const std::array loops = {&rows, &columns};
  Expr offset = integer(0, span);
  std::array steps = {offset, offset};
  for (std::size_t axis = 0; axis + 1 < element.operands().size(); ++axis) {
    const Expr stride =
        intrinsic(Builtin::Stride, int_type(), span, {element[0], integer(axis, span)});
    Affine<Expr> first = affine_of(element[axis + 1]);
    for (std::size_t side = 0; side < loops.size(); ++side) {
      const Expr index(Variable{loops[side]->index}, int_type(), span);
      const Integer factor = first.coefficient_of(index);
      first = first + (affine_of(loops[side]->start) - affine_of(index)) * factor;
      if (factor != 0) steps[side] = plus(steps[side], times(integer(factor, span), stride));
    }
    offset = plus(offset, times(to_expr(first, span), stride));
  }
  const Type type =
      ViewType{.element = element.type(), .rank = 2, .holding = ViewType::Holding::Strided};
  const Expr window = intrinsic(Builtin::Window, type, span,
                                {element[0], offset, minus(rows.stop, rows.start), steps[0],
                                 minus(columns.stop, columns.start), steps[1]});
  return effects.leaves_alone(window) ? std::optional(window) : std::nullopt;
}

}  // namespace

bool is_product(const Stmt& loop, const Assumptions& assumed, const Draft& draft) {
  return find_triple(loop, assumed, draft).has_value();
}

std::optional<Expr> has_large_products(const Stmt& loop, Integer steps, const Assumptions& assumed,
                                       const Draft& draft) {
  const Effects effects = draft.effects(loop);
  std::optional<Expr> any;
  const std::function<void(const For&, const Assumptions&)> search =
      [&](const For& outer, const Assumptions& around) {
        const Assumptions inside = around.inside(outer);
        for (const Stmt& stmt : outer.body) {
          if (stmt.as<For>() == nullptr) continue;
          if (!is_product(stmt, inside, draft)) {
            search(*stmt.as<For>(), inside);
            continue;
          }
          Expr count = integer(1, loop.span);
          for (const Stmt* inner : band_of(stmt, draft))
            count = times(count, minus(inner->as<For>()->stop, inner->as<For>()->start));
          if (!effects.leaves_alone(count)) continue;
          const Expr is_large = binary(BinaryOp::GreaterEqual, count, integer(steps, loop.span));
          if (!any || !same(*any, is_large))
            any = any ? binary(BinaryOp::Or, *any, is_large) : is_large;
        }
      };
  search(*loop.as<For>(), assumed);
  return any;
}

Block unless_by_library(const Stmt& loop, Block otherwise, const Assumptions& assumed,
                        const Draft& draft) {
  const std::optional<Triple> product = find_triple(loop, assumed, draft);
  if (!product || product->terms.size() != 1 || draft.float_mode == FloatMode::Strict)
    return otherwise;
  Term term = product->terms[0];
  const Effects effects = draft.effects(loop);
  for (Expr* factor : {&term.left, &term.right}) {
    if (!factor->is(BinaryOp::Multiply)) continue;
    const std::size_t fixed = effects.leaves_alone((*factor)[0]) ? 0 : 1;
    term.scale.push_back((*factor)[fixed]);
    *factor = Expr((*factor)[1 - fixed]);
  }
  const Type type = Type::number(product->update.type().scalar());
  Expr scale = term.scale.empty() ? cast(integer(1, loop.span), type) : term.scale[0];
  for (std::size_t i = 1; i < term.scale.size(); ++i)
    scale = binary(BinaryOp::Multiply, scale, term.scale[i]);
  if (term.negated) scale = unary(UnaryOp::Negate, scale);
  const auto a = matrix_of(term.left, *product->rows, *product->depth, effects);
  const auto b = matrix_of(term.right, *product->depth, *product->columns, effects);
  const auto c = matrix_of(product->update[0], *product->rows, *product->columns, effects);
  if (!a || !b || !c || !effects.leaves_alone(scale)) return otherwise;
  draft.remark(loop.span, "left this product to BLAS, if it is large and there is one");
  const Expr is_done =
      intrinsic(Builtin::LibraryProduct, bool_type(), loop.span, {draft.space, scale, *a, *b, *c});
  return {only_if(unary(UnaryOp::Not, is_done), std::move(otherwise), loop.span)};
}

std::optional<Block> tile_product(const Stmt& loop, const Assumptions& assumed,
                                  const Draft& draft) {
  const std::optional<Triple> product = find_triple(loop, assumed, draft);
  if (!product || is_complex(product->update.type().scalar())) return std::nullopt;
  const Span span = loop.span;
  const auto range_of = [](const For* each) {
    return Range{each->index, each->start, each->stop, each->step};
  };
  const Type type = Type::number(product->update.type().scalar());
  const auto temporary = [&](const char* name) {
    return draft.module.add_temporary(name, type, span);
  };
  Block calls;
  for (const Term& term : product->terms) {
    const SymbolId sum = temporary("sum");
    const SymbolId left = temporary("left");
    const SymbolId right = temporary("right");
    Expr value = draft.variable(sum);
    std::for_each(term.scale.rbegin(), term.scale.rend(), [&](const Expr& factor) {
      value = binary(BinaryOp::Multiply, factor, value, span);
    });
    if (term.negated) value = unary(UnaryOp::Negate, value, span);
    Block body = {{Evaluate{product->update.with_operands({product->update[0], value})}, span}};
    make_updates_plain(body);
    const Expr step =
        binary(BinaryOp::Add, draft.variable(sum),
               binary(BinaryOp::Multiply, draft.variable(left), draft.variable(right)));
    calls.push_back(
        tile({range_of(product->rows), range_of(product->columns), range_of(product->depth),
              term.left, term.right, zero(type, span), step, sum, left, right, body},
             draft.label(body), span, draft));
  }
  const Expr runs = binary(BinaryOp::Less, product->depth->start, product->depth->stop);
  return assumed.proves(runs) ? calls : Block{only_if(runs, std::move(calls), span)};
}

}  // namespace pk2cpp::ir::schedule
