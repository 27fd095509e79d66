#include "frontend/dialects/pykokkos/annotations.hpp"

#include <algorithm>
#include <span>

#include "frontend/lower/annotations.hpp"
#include "frontend/lower/record_types.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

/// The N of "pk.ViewND" or "pk.ScratchViewND".
std::optional<int> view_rank(std::string_view path) {
  for (const std::string_view prefix : {"pk.View", "pk.ScratchView"}) {
    if (path.size() != prefix.size() + 2 || !path.starts_with(prefix) ||
        (path.back() | 0x20) != 'd')
      continue;
    const int rank = path[prefix.size()] - '0';
    if (rank >= 0 && rank <= limits::rank) return rank;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Type> type_of_annotation(const std::string& path, const std::vector<Type>& items) {
  if (path == "pk.TeamMember") return ir::TeamType{};
  const bool of_numbers = items.size() == 1 && items[0].is(TypeKind::Number);
  if (path == "pk.Acc" && of_numbers) return items[0];
  // With no stated lengths, the initial value gives them.
  if (path == "pk.Acc" && items.size() == 1) return as_small_array(items[0]).value_or(Type{});
  const std::optional<int> rank = view_rank(path);
  if (rank && of_numbers) {
    return items[0].is_half() ? ir::ViewType{ir::half_bits_type(), *rank}
                              : Type::view(element_for(items[0]), *rank);
  }
  const bool open = path == "pk.View" || path == "pk.cpp_auto" || path == "pk.Acc" ||
                    path.starts_with("pk.Random_") || (rank && items.empty());
  return open ? std::optional(Type{}) : std::nullopt;
}

std::optional<Type> view_of_records(Context& cx, const syntax::Expr& annotation, Scope* scope) {
  if (!annotation.present() || annotation.is(syntax::ExprKind::Binary)) return std::nullopt;
  const Value value = annotation_value(cx, annotation, scope);
  const auto* named = value.as<Named>();
  const std::optional<int> rank =
      named != nullptr && named->arguments.size() == 1 ? view_rank(named->path) : std::nullopt;
  const auto dtype = rank ? record_type_in(named->arguments[0]) : nullptr;
  if (!dtype) return std::nullopt;
  return ir::ViewType{struct_of(cx, dtype, annotation.span), *rank};
}

Scalar element_for(const Type& number) {
  return number == ir::int_type() ? Scalar::Int32 : number.scalar();
}

bool is_accumulator(Context& cx, const syntax::Expr& annotation, Scope* scope) {
  return annotation.present() && annotation_value(cx, annotation, scope).is("pk.Acc");
}

bool mentions_real(const syntax::Expr& annotation) {
  return annotation.text == "real" ||
         std::any_of(annotation.parts.begin(), annotation.parts.end(), mentions_real);
}

std::optional<Type> with_stated_extents(const std::optional<Type>& view, const Values& subscripts) {
  if (!view || !view->is(TypeKind::View) || std::ssize(subscripts) - 1 > view->rank())
    return std::nullopt;
  ir::ShortExtents extents = {};
  std::size_t axis = view->rank() + 1 - subscripts.size();
  for (const Value& length : std::span(subscripts).subspan(1)) {
    const std::optional<Integer> value =
        length.as<Expr>() != nullptr ? ir::integer_value(*length.as<Expr>()) : std::nullopt;
    if (!value || *value < 1 || *value > ir::longest_short_axis) return std::nullopt;
    extents.at(axis++) = static_cast<std::uint8_t>(*value);
  }
  return view->with_extents(extents);
}

}  // namespace pk2cpp::frontend::pykokkos
