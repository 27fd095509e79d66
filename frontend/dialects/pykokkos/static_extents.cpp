#include "frontend/dialects/pykokkos/static_extents.hpp"

#include <algorithm>

#include "frontend/dialects/pykokkos/open_types.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

constexpr std::array<std::uint8_t, 4> offered_lengths = {2, 3, 4, 5};

struct NeedLengths {
  std::set<std::string> keys;
};

/// The arguments that have an open axis whose length the kernel wants, with that length.
TypeSet with_length(const Context& cx, const Closure& workunit, const Signature& signature,
                    std::uint8_t length) {
  TypeSet set;
  for (const auto& [name, type] : signature.arguments) {
    const auto wanted = cx.knowledge.wanted_axes.find(argument_key(workunit, name));
    if (wanted == cx.knowledge.wanted_axes.end() || !type.is(TypeKind::View)) continue;
    ir::ShortExtents extents = type.extents();
    for (const int from_end : wanted->second) {
      if (from_end < type.rank() && extents.at(type.rank() - 1 - from_end) == 0)
        extents.at(type.rank() - 1 - from_end) = length;
    }
    if (extents != type.extents()) set.types[name] = type.with_extents(extents);
  }
  return set;
}

}  // namespace

void for_each_length(Context& cx, const Closure& workunit, const Signature& signature,
                     const std::function<const Frame*(const Signature&)>& lower) {
  std::string key = argument_key(workunit, "");
  for (const auto& [name, type] : signature.arguments) key += name + key_of(type);
  std::set<std::string>& needing = cx.knowledge.attachments.get<NeedLengths>().keys;
  if (!needing.contains(key)) {
    Diagnostics found;
    std::swap(found, cx.diagnostics);
    cx.attempt([&] { lower(signature); });
    std::swap(found, cx.diagnostics);
    const bool lacks_length =
        std::ranges::count(found.all(), Diag::NotConstant, &Diagnostic::kind) > 0 &&
        !with_length(cx, workunit, signature, 1).types.empty();
    if (!lacks_length) return cx.diagnostics.append(found);
    needing.insert(key);
    cx.round.redo = true;
    return;
  }
  std::vector<TypeSet> sets(1);  // If no length suits, the errors are those of having none.
  for (const std::uint8_t length : offered_lengths)
    sets.push_back(with_length(cx, workunit, signature, length));
  for_each_suitable(cx, key, sets, [&](const TypeSet& set) {
    Signature sized = signature;
    for (const auto& [name, type] : set.types) sized.arguments[name] = type;
    for (const SymbolId parameter : cx.module[lower(sized)->id].parameters)
      cx.module[parameter].has_static_extents = set.types.contains(cx.module[parameter].name);
  });
}

}  // namespace pk2cpp::frontend::pykokkos
