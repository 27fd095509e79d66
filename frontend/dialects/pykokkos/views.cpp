#include "frontend/dialects/pykokkos/views.hpp"

#include "frontend/dialects/common/arrays.hpp"
#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

using namespace common;

Scalar stored_as(const Type& dtype) {
  return dtype.is(Scalar::Bool) ? Scalar::UInt8 : element_for(dtype);
}

constexpr Conventions view_conventions = {stored_as, ir::Layout::Default, true, true};

Value view(Invocation& call) {
  // The memory space needs no handling: an array moves to wherever it is used.
  const Values given = call.bind({"shape", "dtype", "space", "layout", "trait"}, 1);
  const Expr array = zeros(call, given[0], dtype_or_real(call, given[1], view_conventions),
                           layout_of(call, given[3], view_conventions));
  return convert(call.cx, array, array.type().with_atomic(given[4].is("pk.Atomic")));
}

Expr axis_of(Context& cx, const Value& array, const Value& given) {
  Expr axis = integer_of(cx, given, "an axis");
  const int rank = array.as<Expr>()->type().rank();
  const Integer constant = cx.known_integer(axis).value_or(0);
  if (constant < 0 || constant >= rank)
    cx.refuse(Diag::RankMismatch, given.span, "a view of rank {} has no axis {}", rank,
              ir::to_string(constant));
  return axis;
}

}  // namespace

void add_views(Catalogue& catalogue) {
  using enum Where;
  catalogue.add({"pk.View"}, Host, view);
  catalogue.add({"pk.zeros", "pk.ones"}, Host, creator(Creation::Uniform, view_conventions));
  catalogue.add({"pk.full"}, Host, creator(Creation::Full, view_conventions));
  catalogue.add({"pk.zeros_like", "pk.ones_like", "pk.full_like"}, Host,
                creator(Creation::Like, view_conventions));
  catalogue.add({"pk.array", "pk.asarray", "pk.from_numpy", "pk.from_cupy"}, Host,
                creator(Creation::FromData, view_conventions));
  catalogue.add({"array.resize"}, Host, [](Invocation& call) {
    const Values given = call.bind({"self", "dimension", "size"}, 3);
    return call.perform(Builtin::Resize,
                        {*given[0].as<Expr>(), axis_of(call.cx, given[0], given[1]),
                         integer_of(call.cx, given[2], "an extent")});
  });
  catalogue.add({"array.extent"}, Anywhere, [](Invocation& call) {
    const Values given = call.bind({"self", "dimension"}, 2);
    return call.result(Builtin::Extent, ir::int_type(),
                       {*given[0].as<Expr>(), axis_of(call.cx, given[0], given[1])});
  });
  catalogue.add({"array.rank"}, Anywhere, [](Invocation& call) {
    return attribute(call.cx, call.variadic(1, 1)[0], "ndim", call.span());
  });
  catalogue.add({"pk.set_default_precision"}, Host, [](Invocation& call) {
    if (call.cx.regions.current != call.cx.frame->region)
      call.cx.unsupported(call.span(), "a precision that is chosen at run time");
    const Type precision = dtype_or_real(call, call.bind({"precision"}, 1)[0], view_conventions);
    if (precision.is_half()) call.cx.unsupported(call.span(), "a precision of float16");
    call.cx.defaults.precision = precision.scalar();
    return none(call.span());
  });
  catalogue.add({"pk.get_default_precision"}, Host, [](Invocation& call) {
    return Value(Named{fmt::format("pk.{}", ir::name_of(call.cx.defaults.precision))}, call.span());
  });
  catalogue.add_names("pk.", {"Layout",
                              "LayoutLeft",
                              "LayoutRight",
                              "LayoutDefault",
                              "Trait",
                              "Atomic",
                              "Unmanaged",
                              "RandomAccess",
                              "Restrict",
                              "TraitDefault",
                              "MemorySpace",
                              "HostSpace",
                              "CudaSpace",
                              "CudaUVMSpace",
                              "HIPSpace",
                              "HIPManagedSpace",
                              "MemorySpaceDefault",
                              "DataType",
                              "Acc",
                              "TeamMember",
                              "cpp_auto",
                              "View0D",
                              "View1D",
                              "View2D",
                              "View3D",
                              "View4D",
                              "View5D",
                              "View6D",
                              "View7D",
                              "View8D"});
}

}  // namespace pk2cpp::frontend::pykokkos
