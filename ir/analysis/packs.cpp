#include "ir/analysis/packs.hpp"

#include <map>

namespace pk2cpp::ir {

SymbolSet views_taken_by_rows(const Function& launcher, const Module& module) {
  std::map<SymbolId, std::set<std::optional<Integer>>> columns;
  walk_expressions(launcher.body, [&](const Expr& part) {
    const bool is_access = part.as<Element>() != nullptr || part.is(Builtin::ReadOnly);
    if (is_access && part.operands().size() > 2 && part[0].as<Variable>() != nullptr)
      columns[part[0].as<Variable>()->symbol].insert(integer_value(part.operands().back()));
  });
  SymbolSet views;
  for (const SymbolId id : launcher.parameters) {
    if (columns[id].size() < 2 || columns[id].contains(std::nullopt)) continue;
    const Type& element = module[id].type.element();
    if (element.is(TypeKind::Number) && !is_complex(element.scalar()) &&
        bit_width(element.scalar()) >= 32)
      views.insert(id);
  }
  return views;
}

}  // namespace pk2cpp::ir
