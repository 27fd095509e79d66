#include "frontend/dialects/pykokkos/sorting.hpp"

#include "frontend/lower/conversions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/sequences.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

Expr keys_of(Context& cx, const Value& keys, int dimensions) {
  const int rank = dimensions == 1 ? 1 : 2;
  if (!keys.is(TypeKind::Array) || keys.as<Expr>()->type().element().is_half() ||
      keys.as<Expr>()->type().rank() != rank || ir::is_complex(keys.as<Expr>()->type().scalar())) {
    cx.refuse(Diag::BadCall, keys.span, "expected real keys of rank {}, found {}", rank,
              describe(keys));
  }
  return *keys.as<Expr>();
}

Value bin_operator(Invocation& call) {
  Context& cx = call.cx;
  const int dimensions = call.name() == "BinOp1D" ? 1 : 3;
  const Values given = call.bind({"keys", "max_bins", "min_value", "max_value"}, 4);
  std::vector<Expr> operands = {keys_of(cx, given[0], dimensions)};
  const Scalar key = operands[0].type().scalar();
  for (std::size_t i = 1; i < given.size(); ++i) {
    Values parts = dimensions == 1 ? Values{given[i]} : items_of(cx, given[i]).value_or(Values{});
    if (std::ssize(parts) != dimensions)
      cx.refuse(Diag::BadCall, given[i].span, "expected a list of three numbers");
    for (Value& part : parts)
      part = convert(cx, number_of(cx, part), i == 1 ? ir::int_type() : Type::number(key));
    operands.push_back(
        expr_of(cx, dimensions == 1 ? parts[0] : tuple_of(cx, parts, given[i].span)));
  }
  return call.result(Builtin::MakeBinOp, ir::BinOpType{key, dimensions}, std::move(operands));
}

Value bin_sort(Invocation& call) {
  Context& cx = call.cx;
  const Values given = call.bind({"keys", "bin_op", "sort_within_bins"}, 2);
  if (!given[1].is(TypeKind::BinOp))
    cx.refuse(Diag::BadCall, given[1].span, "expected a pk.BinOp1D or pk.BinOp3D, found {}",
              describe(given[1]));
  const Expr op = *given[1].as<Expr>();
  const auto& bins = op.type().get<ir::BinOpType>();
  const Expr keys = keys_of(cx, given[0], bins.dimensions);
  if (keys.type().scalar() != bins.key)
    cx.refuse(Diag::BadCall, keys.span(),
              "these keys are not of the type that the operator was made for");
  return call.result(Builtin::MakeBinSort, ir::BinSortType{bins},
                     {keys, op, truth_of(cx, given[2])});
}

}  // namespace

void add_sorting(Catalogue& catalogue) {
  using enum Where;
  catalogue.add_members({TypeKind::BinSort}, {"sorter"});
  catalogue.add({"pk.BinOp1D", "pk.BinOp3D"}, Host, bin_operator);
  catalogue.add({"pk.BinSort"}, Host, bin_sort);
  catalogue.add({"sorter.create_permute_vector"}, Host, [](Invocation& call) {
    return call.perform(Builtin::CreatePermutation, {*call.variadic(1, 1)[0].as<Expr>()});
  });
  catalogue.add({"sorter.sort"}, Host, [](Invocation& call) {
    const Values& given = call.variadic(2, 2);
    if (!given[1].is(TypeKind::Array) || given[1].as<Expr>()->type().rank() == 0)
      call.cx.refuse(Diag::BadCall, given[1].span, "expected a view, found {}", describe(given[1]));
    return call.perform(Builtin::SortByBins, {*given[0].as<Expr>(), *given[1].as<Expr>()});
  });
  for (const auto& [name, builtin] : {std::pair{"sorter.get_permute_vector", Builtin::Permutation},
                                      {"sorter.get_bin_count", Builtin::BinCounts},
                                      {"sorter.get_bin_offsets", Builtin::BinOffsets}}) {
    catalogue.add({name}, Host, [getter = builtin](Invocation& call) {
      return call.result(getter, Type::array(Scalar::Int32, 1, ir::Layout::Right),
                         {*call.variadic(1, 1)[0].as<Expr>()});
    });
  }
}

}  // namespace pk2cpp::frontend::pykokkos
