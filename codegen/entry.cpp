#include "codegen/entry.hpp"

#include <fmt/core.h>

#include "codegen/outline.hpp"
#include "codegen/wrap.hpp"
#include "codegen/writer.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

std::string policy(const Type& type, const ir::Function& launcher) {
  if (type.is(TypeKind::TeamPolicy))
    return fmt::format("hosted::teams<Space>(call->policy, {}, {})", launcher.has_lanes,
                       launcher.automatic_lanes);
  if (type.is(TypeKind::MDRangePolicy))
    return fmt::format("hosted::md_range<Space, {}>(call->policy)", type.rank());
  return "hosted::range<Space>(call->policy)";
}

std::string reader(SymbolId id, const Type& type, const Addressing& known, const Outline& outline) {
  if (type.is(TypeKind::View)) {
    const int pack = known.packs.contains(id) ? known.packs.at(id) : 1;
    return fmt::format("{}view<{}, {}, {}{}>", known.is_narrow ? "narrow_" : "",
                       outline.type_name(type.element()), type.rank(),
                       known.unit_axes.contains(id) ? known.unit_axes.at(id) : -1,
                       pack > 1 ? fmt::format(", {}", pack) : "");
  }
  if (type.is(TypeKind::RandomPool))
    return fmt::format("pool<pk2cpp::RandomPool<Space, {}>>",
                       type.get<RandomPoolType>().state_bits);
  return fmt::format("number<{}>", scalar_name(type.scalar()));
}

void give(const Type& type, const std::string& value, Writer& out) {
  if (const auto* list = type.as<FixedListType>()) {
    for (int i = 0; i < list->length; ++i)
      give(list->element, fmt::format("{}[{}]", value, i), out);
    return;
  }
  if (!type.is(TypeKind::Tuple)) return out.line("hosted::give(*call, " + value + ");");
  for (std::size_t i = 0; i < type.items().size(); ++i)
    give(type.items()[i], fmt::format("pk2cpp::get<{}>({})", i, value), out);
}

}  // namespace

std::string emit_entry(const Module& module, FunctionId launcher, Space space,
                       const Addressing& addressing) {
  const Outline outline(module);
  const Function& function = module[launcher];
  std::vector<std::string> arguments = {policy(module[function.parameters[0]].type, function)};
  bool names_own_types = false;
  for (std::size_t i = 0; i + 1 < function.parameters.size(); ++i) {
    const SymbolId id = function.parameters[i + 1];
    const Type& type = module[id].type;
    if (type.is(TypeKind::View) && !type.element().is(TypeKind::Number)) names_own_types = true;
    arguments.push_back(
        fmt::format("hosted::{}(call->arguments[{}])", reader(id, type, addressing, outline), i));
  }
  const std::string launch =
      call(outline.namespace_name + "::" + outline.name(launcher), arguments);

  Writer out;
  out.open("extern \"C\" void pk2cpp_kernel_v1(pk2cpp_call* call) {");
  out.line("namespace hosted = pk2cpp::hosted;");
  if (names_own_types) out.line("using namespace " + outline.namespace_name + ";");
  out.line(
      fmt::format("using Space = Kokkos::{};", space_names.at(static_cast<std::size_t>(space))));
  if (function.result.is(TypeKind::None)) {
    out.line(launch + ";");
  } else {
    out.line(assignment("const auto result", "=", launch) + ";");
    give(function.result, "result", out);
  }
  out.close("}");
  return "\n" + out.render();
}

}  // namespace pk2cpp::codegen
