#include "codegen/outline.hpp"

#include <fmt/core.h>

#include <array>

#include "codegen/wrap.hpp"
#include "ir/analysis/effects.hpp"
#include "ir/text.hpp"

namespace pk2cpp::codegen {

using namespace ir;

std::string_view scalar_name(Scalar scalar) {
  constexpr std::array names = {"bool",
                                "std::int8_t",
                                "std::int16_t",
                                "std::int32_t",
                                "std::int64_t",
                                "std::uint8_t",
                                "std::uint16_t",
                                "std::uint32_t",
                                "std::uint64_t",
                                "float",
                                "double",
                                "Kokkos::complex<float>",
                                "Kokkos::complex<double>"};
  return names[static_cast<std::size_t>(scalar)];
}

std::string_view layout_name(Layout layout) {
  constexpr std::array names = {"Kokkos::LayoutRight", "Kokkos::LayoutLeft", "Kokkos::LayoutStride",
                                "Space::array_layout"};
  return names[static_cast<std::size_t>(layout)];
}

std::string space_name(Space space) {
  if (space == Space::Chosen) return "Space";
  if (space == Space::Default) return "Kokkos::DefaultExecutionSpace";
  return fmt::format("pk::{}", space_names[static_cast<std::size_t>(space)]);
}

std::string reducer_name(Reducer reducer, Scalar scalar) {
  return fmt::format("pk::{}<{}>", name_of(reducer), scalar_name(scalar));
}

std::string generic_name(const std::string& name, const Type& type) {
  if (type.is_policy()) return "Policy";
  if (type.is(TypeKind::Team)) return "Member";
  if (type.is(TypeKind::RandomPool)) return "Pool";
  if (!type.is(TypeKind::View)) return "";
  const std::string camel = camel_case(name);
  return camel.ends_with("View") ? camel : camel + "View";
}

bool is_named_constant(const Symbol& symbol) {
  if (!symbol.constant) return false;
  if (symbol.external) return true;
  if (symbol.type.is(TypeKind::String)) {
    return std::get<std::string>(*symbol.constant).find('\0') == std::string::npos;
  }
  return symbol.type.is(TypeKind::Number) && !is_complex(symbol.type.scalar());
}

Outline::Outline(const Module& module) : exports(find_exports(module)), module_(module) {
  if (module.entry) add(*module.entry);
  for (Export& owner : exports) add(owner);
  for (std::size_t i = 0; !module.entry && module.hosted && i < module.functions.size(); ++i) {
    if (module.functions[i].kind == FunctionKind::Launcher) add(static_cast<FunctionId>(i));
  }
  while (!records_wanted_.empty()) place(records_wanted_.extract(records_wanted_.begin()).value());
  choose_names();
}

void Outline::add(FunctionId id) {
  if (const auto [entry, is_new] = function_placed_.emplace(id, false); !is_new) {
    if (!entry->second) functions_declared_ahead.insert(id);
    return;
  }
  const Function& function = module_[id];
  add(function.result);
  for (const SymbolId parameter : function.parameters) add(module_[parameter].type);
  walk(function.body, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) add(module_[declare->symbol].type);
  });
  std::vector<FunctionId> callees;
  const auto note = [&](const Expr& expr) {
    add(expr.type());
    // The console makes a launch wait, which a C++ caller does not expect.
    if (writes_to_console(expr) || (exports.empty() && may_stop(expr))) console_users_.insert(id);
    if (const auto* call = expr.as<Call>()) callees.push_back(call->function);
    const auto* variable = expr.as<Variable>();
    if (variable != nullptr && is_named_constant(module_[variable->symbol])) {
      constants.insert(variable->symbol);
    }
  };
  walk_expressions(function.body, note);
  for (const Expr& expr : function.preamble()) walk(expr, note);
  for (const FunctionId callee : callees) {
    if (callee != id) add(callee);
    if (needs_console(callee)) console_users_.insert(id);
    if (raisers_.contains(callee)) raisers_.insert(id);
  }
  if (function.raises) raisers_.insert(id);
  function_placed_[id] = true;
  functions.push_back(id);
}

void Outline::add(Export& owner) {
  for (const Variant& variant : owner.variants) {
    for (const Kernel& kernel : variant.kernels) {
      add(kernel.launcher);
      if (kernel.launch != nullptr) functions.pop_back();
    }
  }
  owner.functions_before = functions.size();
}

void Outline::add(const Type& type) {
  if (type.is(TypeKind::RandomPool)) uses_random = true;
  if (type.is(TypeKind::BinOp) || type.is(TypeKind::BinSort)) uses_sort = true;
  if ((type.is(TypeKind::Struct) || type.is(TypeKind::Object)) &&
      !record_placed_.contains(type.record())) {
    records_wanted_.insert(type.record());
  }
  for (const Type& item : type.parts()) add(item);
}

void Outline::place(RecordId id) {
  if (!record_placed_.emplace(id, false).second) return;
  for (const Record::Member& field : module_[id].fields) {
    add(field.type);
    place_parts(field.type, true);
  }
  record_placed_[id] = true;
  records.push_back(id);
}

void Outline::place_parts(const Type& type, bool by_value) {
  if (type.is(TypeKind::Struct) && (by_value || module_[type.record()].external)) {
    place(type.record());
  } else if (type.is(TypeKind::Struct) || type.is(TypeKind::Object)) {
    const auto placed = record_placed_.find(type.record());
    if (placed == record_placed_.end() || !placed->second) {
      records_declared_ahead.insert(type.record());
    }
  }
  for (const Type& item : type.parts()) place_parts(item, by_value && !type.is(TypeKind::List));
}

void Outline::choose_names() {
  namespace_name = module_.entry ? "program" : safe_namespace(module_.library_name);
  NamePool pool;
  for (const FunctionId id : functions) pool.expect(module_[id].name);
  for (const RecordId id : records) pool.expect(module_[id].name);
  for (const SymbolId id : constants) pool.expect(module_[id].name);

  name_exports(pool);
  const std::set<FunctionId> in_source_order(functions.begin(), functions.end());
  for (const bool launchers : {true, false}) {
    for (const FunctionId id : in_source_order) {
      if ((module_[id].kind == FunctionKind::Launcher) != launchers || function_names_.contains(id))
        continue;
      function_names_[id] = pool.take(module_[id].name);
    }
  }
  for (const SymbolId id : constants) {
    constant_names_[id] = module_[id].external ? module_[id].name : pool.take(module_[id].name);
  }
  pool.forbid(namespace_name);  // A type of that name would capture qualified calls.
  for (const RecordId id : records) {
    const Record& record = module_[id];
    type_names.insert(record_names_[id] = record.external ? record.name : pool.take(record.name));
  }
  for (const RecordId id : records) {
    NamePool fields(&type_names);
    for (const Record::Member& field : module_[id].fields) fields.expect(field.name);
    for (const Record::Member& field : module_[id].fields) {
      field_names_[id].push_back(module_[id].external ? field.name : fields.take(field.name));
    }
  }
}

/// They choose first, as C++ callers know them by name.
void Outline::name_exports(NamePool& pool) {
  for (const Export& owner : exports) pool.expect(owner.name);
  for (Export& owner : exports) {
    // A type with the namespace's name would capture qualified calls.
    const bool captures = owner.is_functor && safe_name(owner.name) == namespace_name;
    owner.name = pool.take(captures ? owner.name + "_" : owner.name);
    if (owner.is_functor) type_names.insert(owner.name);
  }
  for (Export& owner : exports) {
    for (Variant& variant : owner.variants) {
      if (variant.kernels[0].launch == nullptr) {
        function_names_[variant.kernels[0].launcher] = variant.body_name =
            pool.take("run_" + owner.name, true);
      } else if (!owner.is_functor) {
        type_names.insert(variant.body_name = pool.take(camel_case(owner.name) + "Kernel", true));
      }
      NamePool members(&type_names);
      for (const std::string_view name : functor_protocol) members.forbid(std::string(name));
      for (Kernel& kernel : variant.kernels) {
        if (!owner.is_functor) continue;
        if (kernel.name == "init" && kernel.launch->pattern == Pattern::Reduce)
          members.forbid("init");
        pool.forbid(kernel.name = members.take(kernel.name));
      }
      for (Kernel& kernel : variant.kernels) {
        if (variant.kernels.size() > 1)
          pool.forbid(kernel.tag = members.take(kernel.name + "_tag"));
      }
    }
  }
}

std::string Outline::value_type(const Parallel& parallel) const {
  std::vector<std::string> types;
  types.reserve(parallel.accumulators.size());
  for (const Accumulator& each : parallel.accumulators)
    types.push_back(type_name(module_[each.symbol].type));
  return types.size() == 1 ? types[0] : "pk::Tuple<" + listed(types) + ">";
}

std::string Outline::reducer_for(Reducer reducer, const Type& type) const {
  const auto* list = type.as<FixedListType>();
  if (list == nullptr) return reducer_name(reducer, type.scalar());
  return fmt::format("pk::Itemwise<{}, {}>", reducer_for(reducer, list->element), list->length);
}

std::string Outline::reducer(const Parallel& parallel) const {
  std::vector<std::string> reducers;
  reducers.reserve(parallel.accumulators.size());
  for (const Accumulator& each : parallel.accumulators)
    reducers.push_back(reducer_for(each.reducer, module_[each.symbol].type));
  return reducers.size() == 1 ? reducers[0] : "pk::Combined<" + listed(reducers) + ">";
}

std::string Outline::type_name(const Type& type) const {
  const std::string parts =
      separated(type.parts(), ", ", [&](const Type& part) { return type_name(part); });
  const auto binning = [](std::string_view name, const BinOpType& bins) {
    return fmt::format("pk::{}<Space, {}, {}>", name, scalar_name(bins.key), bins.dimensions);
  };
  switch (type.kind()) {
    case TypeKind::None: return "void";
    case TypeKind::Number: return std::string(scalar_name(type.scalar()));
    case TypeKind::Text: return "const char*";
    case TypeKind::String: return "std::string";
    case TypeKind::Tuple: return fmt::format("pk::Tuple<{}>", parts);
    case TypeKind::FixedList:
      return fmt::format("pk::FixedList<{}, {}>", parts, type.get<FixedListType>().length);
    case TypeKind::List: return fmt::format("pk::List<{}>", parts);
    case TypeKind::View: {
      const ViewType::Holding holding = type.get<ViewType>().holding;
      return fmt::format("pk::{}<{}, {}{}>",
                         holding == ViewType::Holding::None ? "Subview" : "SharedView", parts,
                         type.rank(), holding == ViewType::Holding::Strided ? ", -1" : "");
    }
    case TypeKind::Array: {
      const Layout layout = type.get<ArrayType>().layout;
      if (layout == Layout::Right) return fmt::format("pk::Array<{}, {}>", parts, type.rank());
      return fmt::format("pk::Array<{}, {}, {}>", parts, type.rank(), layout_name(layout));
    }
    case TypeKind::Struct: return name(type.record());
    case TypeKind::Object: return fmt::format("pk::Ref<{}>", name(type.record()));
    case TypeKind::Located: return fmt::format("pk::Located<{}>", scalar_name(type.scalar()));
    case TypeKind::Extrema: return fmt::format("pk::Extrema<{}>", scalar_name(type.scalar()));
    case TypeKind::Team: return "const auto&";  // Only its policy knows the type.
    case TypeKind::RangePolicy: return fmt::format("pk::RangePolicy<{}>", space_name(type.space()));
    case TypeKind::MDRangePolicy:
      return fmt::format("pk::MDRangePolicy<{}, {}>", space_name(type.space()), type.rank());
    case TypeKind::TeamPolicy: return fmt::format("pk::TeamPolicy<{}>", space_name(type.space()));
    case TypeKind::Timer: return "pk::Timer";
    case TypeKind::RandomPool:
      return fmt::format("pk::RandomPool<Space, {}>", type.get<RandomPoolType>().state_bits);
    case TypeKind::Philox: return "pk::Philox";
    case TypeKind::BinOp: return binning("BinOp", type.get<BinOpType>());
    case TypeKind::BinSort: return binning("BinSort", type.get<BinSortType>().bins);
  }
  return "";
}

}  // namespace pk2cpp::codegen
