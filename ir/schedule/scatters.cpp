#include "ir/schedule/scatters.hpp"

#include <algorithm>

#include "ir/schedule/updates.hpp"

namespace pk2cpp::ir::schedule {
namespace {

bool may_be_copied(const Type& element, AtomicOp op) {
  if (!element.is(TypeKind::Number) || op == AtomicOp::Mul) return false;
  return is_float(element.scalar())
             ? op == AtomicOp::Add || op == AtomicOp::Min || op == AtomicOp::Max
             : is_integer(element.scalar()) && bit_width(element.scalar()) >= 32;
}

Expr widened(const Expr& number) {
  return number.type().is(Scalar::Int32) ? cast(number, int_type()) : number;
}

}  // namespace

Scatters::Scatters(const Nest& nest, const Draft& draft)
    : draft_(draft), span_(nest.span), updates_(integer(0, nest.span)) {
  const Effects effects = effects_of(nest.body, draft.module);
  if (effects.opaque || !nest.independent) return;
  int count = 0;
  bool in_loops = false;
  for (const Access& access : effects.accesses) {
    const auto is_alike = [&](const Access& other) {
      return other.container != access.container ||
             (other.kind == access.kind && other.op == access.op);
    };
    if (access.kind != Access::Kind::Update || !std::ranges::all_of(effects.accesses, is_alike) ||
        !may_be_copied(draft.module[access.container].type.element(), access.op) ||
        access.subscripts.empty()) {
      continue;
    }
    operations_.emplace(access.container, access.op);
    ++count;
    in_loops = in_loops || std::ranges::any_of(access.preconditions, [](const auto& each) {
                 return std::holds_alternative<Range>(each);
               });
  }
  updates_ = times(integer(count, span_), in_loops ? steps_of(nest, draft) : integer(1, span_));
}

SymbolSet Scatters::views() const {
  SymbolSet all;
  for (const auto& [view, op] : operations_) all.insert(view);
  return all;
}

Expr Scatters::elements() const {
  Expr sum = integer(0, span_);
  for (const SymbolId view : views())
    sum = plus(sum, intrinsic(Builtin::Size, int_type(), span_, {draft_.variable(view)}));
  return sum;
}

Expr Scatters::bytes() const {
  int widest = 0;
  for (const SymbolId view : views())
    widest = std::max(widest, bit_width(draft_.module[view].type.scalar()) / 8);
  return times(integer(widest, span_), elements());
}

Scatters::Copies Scatters::in_copies(Block body, const Allocate& allocate,
                                     const ForEach& for_each) const {
  Copies copies;
  Builder out(draft_.module, &copies.start);
  for (const auto& [view, op] : operations_) {
    const Expr target = draft_.variable(view);
    std::vector<Expr> extents;
    std::vector<SymbolId> indices;
    std::vector<Expr> subscripts;
    for (int axis = 0; axis < target.type().rank(); ++axis) {
      extents.push_back(extent_of(target, axis));
      indices.push_back(draft_.new_index("n", span_));
      subscripts.push_back(draft_.variable(indices.back()));
    }
    const Expr copy =
        out.temporary(draft_.module[view].name + "_copy", allocate(target.type(), extents));
    const Expr part = element(copy, subscripts);
    const Expr identity = identity_of(op, target.type().scalar(), span_);
    out.emit(for_each(indices, extents, {Assign{part, identity}, span_}));
    const Stmt update{Evaluate{atomic(op, element(target, subscripts), {part})}, span_};
    copies.merge.push_back(for_each(
        indices, extents,
        only_if(binary(BinaryOp::NotEqual, widened(part), widened(identity)), {update}, span_)));
    copies.views.insert(copy.as<Variable>()->symbol);
    rewrite_expressions(body, [&](const Expr& access) -> std::optional<Expr> {
      if (!is_view_element(access) || !same(access[0], target)) return std::nullopt;
      return element(copy, {access.operands().begin() + 1, access.operands().end()});
    });
  }
  copies.body = std::move(body);
  return copies;
}

}  // namespace pk2cpp::ir::schedule
