#include "frontend/lower/array_stores.hpp"
#include "ir/analysis/affine.hpp"

#include <algorithm>

#include "frontend/lower/assignments.hpp"
#include "frontend/lower/atomics.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/short_axes.hpp"
#include "frontend/lower/whole/stores.hpp"

namespace pk2cpp::frontend {
namespace {

bool reads_memory(const Expr& expr) {
  return ir::contains(expr, [](const Expr& part) { return part.type().is(TypeKind::View); });
}

/// Whether storing some of the target's elements could change what the source gives for others.
bool may_interfere(const Context& cx, const Expr& target, const Elements& source,
                   const Value& given) {
  const auto* read = given.as<Expr>();
  if (source.shape.empty()) return false;
  if (read == nullptr) return true;
  const auto is_changed = [&](const Expr& part) {
    const auto* variable = part.as<ir::Variable>();
    if (variable == nullptr || part.type().is(TypeKind::Number)) return false;
    const auto is_reference = [&](const Expr& other) {
      return other.as<ir::Variable>() != nullptr &&
             cx.module[other.as<ir::Variable>()->symbol].reference;
    };
    return ir::mentions(target, variable->symbol) ||
           (is_reference(part) && ir::contains(target, is_reference));
  };
  return (reads_memory(target) && reads_memory(*read)) || ir::contains(*read, is_changed);
}

/// Whether two parts of a view are the same elements, or have none in common.
bool are_parallel(const Expr& first, const Expr& second) {
  if (ir::same(first, second)) return true;
  const auto is_alike = [](const Expr& a, const Expr& b) {
    return a.is(Builtin::Slice) ? ir::same(a, b) : !b.is(Builtin::Slice);
  };
  return first.is(Builtin::Subview) && second.is(Builtin::Subview) &&
         ir::same(first[0], second[0]) &&
         std::ranges::equal(ir::subscripts_of(first), ir::subscripts_of(second), is_alike);
}

class ElementStore {
 public:
  ElementStore(Context& cx, std::optional<Operator> op, Span span)
      : cx_(cx), op_(op), span_(span) {}

  void store(const Expr& whole, const Value& given) {
    if (is_array_like(cx_, given)) want_shape(cx_, whole);
    std::vector<Elements> sides = {shaped_elements_of(cx_, given), elements_of(cx_, whole)};
    const bool interferes = may_interfere(cx_, whole, sides[0], given);
    const Elements target = sides[1];
    drop_leading_ones(sides[0], target.shape.size());
    const std::string source_shape = describe(cx_, sides[0].shape);
    broadcast(cx_, sides, span_);
    Elements& source = sides[0];
    const auto fits = [&](const Expr& own, const Expr& common) {
      return !cx_.known(own) || ir::same(own, common);
    };
    if (!std::ranges::equal(target.shape, source.shape, fits)) {
      cx_.refuse(Diag::ShapeMismatch, span_, "an array of the shape {} does not fit into one of {}",
                 source_shape, describe(cx_, target.shape));
    }
    if (!fixed_lengths(cx_, source.shape)) return store_rows(target, source);
    if (interferes && !is_accumulator(whole))
      source = elements_of(cx_, cx_.temporary("value", small_array_of(cx_, source)));
    const auto each = [&](const Indices& indices) { store_one(target, source, indices); };
    if (!target.loose) return for_each_position(cx_, source.shape, span_, each);
    // Its places can be picked only by constants.
    written_out(cx_,
                {source.shape, target.type,
                 [&](const Indices& indices) { return each(indices), target.at(indices); }, span_});
  }

 private:
  /// The check of reductions must see each of its elements updated from itself, and allows no
  /// other.
  bool is_accumulator(const Expr& array) const {
    const std::optional<SymbolId> root = ir::root_variable(array);
    const auto cell = root ? cx_.round.cell_of.find(*root) : cx_.round.cell_of.end();
    return cell != cx_.round.cell_of.end() && cell->second != nullptr &&
           cell->second->inference == nullptr && cell->second->annotated;
  }

  void drop_leading_ones(Elements& source, std::size_t rank) const {
    while (!op_ && source.shape.size() > rank && cx_.known_integer(source.shape[0]) == 1) {
      source = reusable(cx_, source);
      source.shape.erase(source.shape.begin());
      source.at = [at = source.at, span = span_](Indices indices) {
        indices.insert(indices.begin(), ir::integer(0, span));
        return at(indices);
      };
    }
  }

  void store_one(const Elements& target, const Elements& source, const Indices& indices) {
    const Expr place = target.at(indices);
    Expr value = source.at(indices);
    if (op_ && ir::is_view_element(place) && place[0].type().is_atomic())
      return cx_.emit(ir::Evaluate{atomic_update(cx_, *op_, place, value, span_)}, span_);
    if (op_) {
      value = number_of(cx_, element_operator(cx_, *op_, place, value, span_));
      whole::require_castable(cx_, value.type(), target.type, fmt::format("'{}='", name_of(*op_)),
                              span_);
    }
    store_number(cx_, place, value, span_);
  }

  void store_rows(const Elements& target, const Elements& source) {
    if (target.sources.empty()) cx_.unsupported(span_, "storing into this array");
    const Expr& view = target.sources[0].view;
    std::vector<Expr> in_step;
    for (const auto& [read, is_in_step] : source.sources) {
      if (!is_in_step) {
        cx_.emit(ir::Evaluate{ir::intrinsic(Builtin::RequireApart, {}, span_,
                                            {cx_.place(span_), view, read})},
                 span_);
      } else if (!are_parallel(view, read)) {
        in_step.push_back(read);
      }
    }
    const auto loop = [&](bool backwards) {
      return cx_.collect([&] {
        for_each_position(cx_, source.shape, span_, [&](Indices indices) {
          if (backwards) indices[0] = ir::minus(ir::plus(source.shape[0], -1), indices[0]);
          store_one(target, source, indices);
        });
      });
    };
    if (in_step.empty()) return cx_.splice(loop(false));
    in_step.insert(in_step.begin(), {cx_.place(span_), view});
    const Expr test =
        ir::intrinsic(Builtin::MustReverse, ir::bool_type(), span_, std::move(in_step));
    cx_.emit(ir::If{{{test, source.shape.size() == 1 ? loop(true) : ir::Block{}}}, loop(false)},
             span_);
  }

  Context& cx_;
  std::optional<Operator> op_;
  Span span_;
};

}  // namespace

void store_elements(Context& cx, const Expr& target, const Value& source,
                    std::optional<Operator> op, Span span) {
  ElementStore(cx, op, span).store(target, source);
}

}  // namespace pk2cpp::frontend
