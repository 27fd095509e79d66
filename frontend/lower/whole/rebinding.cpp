#include "frontend/lower/whole/rebinding.hpp"

#include <algorithm>
#include <utility>

#include "frontend/lower/captures.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/sequences.hpp"

namespace pk2cpp::frontend::whole {
namespace {

SymbolId symbol_of(const Expr& variable) { return variable.as<ir::Variable>()->symbol; }

bool is_known(const Context& cx, SymbolId name, std::string_view fact) {
  const auto key = cx.frame->arrays->rebound.find(name);
  return key != cx.frame->arrays->rebound.end() &&
         cx.knowledge.array_facts.contains(fmt::format("{} {}", key->second, fact));
}

void learn(Context& cx, const Cell& cell, std::string_view fact) {
  cx.round.redo |= cx.knowledge.array_facts.insert(fmt::format("{} {}", cell.key, fact)).second;
}

std::string varies(std::size_t axis) { return fmt::format("varies along {}", axis); }

Expr extent_of(const Expr& view, std::size_t axis) {
  return ir::intrinsic(Builtin::Extent, ir::int_type(), view.span(),
                       {view, ir::integer(axis, view.span())});
}

void note_shape(Context& cx, SymbolId name, const Shape& shape, Span span) {
  note_value(cx, name, *tuple_of(cx, {shape.begin(), shape.end()}, span).as<Expr>());
}

Shape present_shape(Context& cx, const Expr& name) {
  if (const std::optional<Expr> known = present_value(cx, symbol_of(name)))
    return known->operands();
  ArrayFunction& arrays = *cx.frame->arrays;
  Shape shape = arrays.shapes.at(symbol_of(name));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_known(cx, symbol_of(name), varies(axis))) continue;
    shape[axis] = cx.temporary("extent", extent_of(name, axis));
    arrays.bounds[symbol_of(shape[axis])] = {{ir::integer(0, name.span())}};
  }
  note_shape(cx, symbol_of(name), shape, name.span());
  return shape;
}

SymbolId owner_of(const Context& cx, SymbolId view) {
  const auto owner = cx.frame->arrays->owners.find(view);
  return owner != cx.frame->arrays->owners.end() ? owner->second : view;
}

bool is_new(const Context& cx, const Array& array) {
  return array.kind == Array::Kind::Whole && cx.module[symbol_of(*array.storage)].temporary &&
         !cx.frame->arrays->owners.contains(symbol_of(*array.storage));
}

}  // namespace

Array of_variable(Context& cx, const Expr& view) {
  ArrayFunction& arrays = *cx.frame->arrays;
  if (view.as<ir::Variable>() == nullptr) cx.unsupported(view.span(), "an array in a container");
  if (arrays.rebound.contains(symbol_of(view))) return all_of(cx, view, present_shape(cx, view));
  if (!arrays.shapes.contains(symbol_of(view))) {
    if (!is_invariant(cx, view)) cx.unsupported(view.span(), "an array in a container");
    Shape& shape = arrays.shapes[symbol_of(view)];
    const std::string name = cx.module[symbol_of(view)].name;
    for (std::size_t axis = 0; std::cmp_less(axis, view.type().rank()); ++axis)
      shape.push_back(add_invariant(cx, fmt::format("{}_{}", name, axis), extent_of(view, axis)));
  }
  return all_of(cx, view, arrays.shapes.at(symbol_of(view)));
}

void name_storage(Context& cx, const Array& array, const std::string& name) {
  ir::Symbol& storage = cx.module[symbol_of(*array.storage)];
  if (std::exchange(storage.temporary, false)) storage.name = name;
}

void name_storages(Context& cx, const Value& holder, const std::string& name) {
  if (const Array* array = array_in(holder)) return name_storage(cx, *array, name);
  if (!holds_array(holder)) return;
  for (const Value& item : holder.arguments()) name_storages(cx, item, name);
}

std::string kind_of(const Array& array) {
  return fmt::format("rank {} of {}", array.rank(), ir::to_string(array.type));
}

void rebind(Context& cx, Cell& cell, const Array& array, Span span) {
  using enum ir::ViewType::Holding;
  ArrayFunction& arrays = *cx.frame->arrays;
  arrays.rebound.emplace(cell.symbol, cell.key);
  if (!is_new(cx, array)) learn(cx, cell, "is shared");
  name_storage(cx, array, cx.module[cell.symbol].name + "_new");
  const Expr view = as_view(cx, array);
  if (view.type().get<ir::ViewType>().holding != Dense) learn(cx, cell, "is strided");
  const Shape& first = arrays.shapes.try_emplace(cell.symbol, array.shape).first->second;
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    if (is_known(cx, cell.symbol, varies(axis))) continue;
    if (!is_invariant(cx, first[axis]) || !are_equal(cx, first[axis], array.shape[axis]))
      learn(cx, cell, varies(axis));
  }
  const auto rank = static_cast<int>(array.rank());
  cell.inference->add(ir::ViewType{array.type, rank}, span);
  cx.module[cell.symbol].type =
      ir::ViewType{.element = array.type,
                   .rank = rank,
                   .holding = is_known(cx, cell.symbol, "is strided") ? Strided : Dense};
  cx.emit(ir::Assign{cx.module.variable(cell.symbol, span), view}, span);
  note_shape(cx, cell.symbol, array.shape, span);
}

void require_assigned(Context& cx, const Cell& cell, Span span) {
  if (!cx.frame->arrays->rebound.contains(cell.symbol)) return;
  const Expr is_assigned = ir::intrinsic(Builtin::IsAssigned, ir::bool_type(), span,
                                         {cx.module.variable(cell.symbol, span)});
  raise_if(cx, negation(is_assigned), {"UnboundLocalError"}, span, [&](FormatBuilder& text) {
    text.add_text(fmt::format("'{}' is read before it is assigned", cx.module[cell.symbol].name));
  });
}

Array apart_from_name(Context& cx, const Array& array) {
  const SymbolId name = symbol_of(*array.storage);
  if (!cx.frame->arrays->rebound.contains(name)) return array;
  Array kept = array;
  kept.storage = name_window(cx, *array.storage, *array.storage, present_shape(cx, *array.storage));
  kept.at = [at = array.at, name, storage = *kept.storage](const Indices& indices) {
    return ir::substituted(at(indices), {{name, storage}});
  };
  return kept;
}

Expr name_window(Context& cx, const Expr& window, const Expr& storage, const Shape& shape) {
  Expr variable = cx.temporary(cx.module[symbol_of(storage)].name + "_view", window);
  cx.frame->arrays->owners.emplace(symbol_of(variable), owner_of(cx, symbol_of(storage)));
  cx.frame->arrays->shapes.emplace(symbol_of(variable), shape);
  return variable;
}

Value seen_by_kernel(Context& cx, Frame& owner, const Value& value, const std::string& name,
                     Span span) {
  const Array* array = array_in(value);
  if (array == nullptr || array->kind != Array::Kind::Whole)
    cx.refuse(Diag::Unsupported, span,
              "'{}' is not one whole array; pass it to this kernel as an argument", name);
  const SymbolId symbol = symbol_of(*array->storage);
  const auto known = cx.round.cell_of.find(symbol);
  Cell& cell = known != cx.round.cell_of.end()
                   ? *known->second
                   : cx.round.add_cell(
                         {fmt::format("{}:{}:{}", cx.scope->id, name, span.begin), symbol, &owner});
  return reach(cx, {&cell, {}, cx.module[symbol].type}, span);
}

bool may_share_memory(Context& cx, SymbolId first, SymbolId second) {
  const SymbolId one = owner_of(cx, first);
  const SymbolId other = owner_of(cx, second);
  const auto is_argument = [&](SymbolId view) {
    return is_invariant(cx, cx.module.variable(view, {}));
  };
  if (one == other || is_known(cx, one, "is shared") || is_known(cx, other, "is shared"))
    return true;
  return is_argument(one) && is_argument(other) && may_overlap(cx, one, other);
}

void mark_shared_memory(const ir::Block& body, ir::Module& module) {
  const auto unite = [&](SymbolId name, const Expr& value) {
    const Expr& source =
        value.is(Builtin::Window) || value.is(Builtin::DenseWindow) ? value[0] : value;
    if (!value.type().is(TypeKind::View) || source.as<ir::Variable>() == nullptr) return;
    const SymbolId kept = module[symbol_of(source)].memory.value_or(symbol_of(source));
    const SymbolId dropped = module[name].memory.value_or(name);
    module[symbol_of(source)].memory = module[name].memory = kept;
    for (ir::Symbol& symbol : module.symbols) {
      if (symbol.memory == dropped) symbol.memory = kept;
    }
  };
  ir::walk(body, [&](const ir::Stmt& stmt) {
    if (const auto* declare = stmt.as<ir::Declare>(); declare != nullptr && declare->value)
      unite(declare->symbol, *declare->value);
    if (const auto* assign = stmt.as<ir::Assign>();
        assign != nullptr && assign->target.as<ir::Variable>() != nullptr)
      unite(symbol_of(assign->target), assign->value);
  });
}

}  // namespace pk2cpp::frontend::whole
