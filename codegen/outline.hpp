// What a generated file holds, in which order, and under which names.
#pragma once

#include <array>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "codegen/exports.hpp"
#include "codegen/names.hpp"
#include "ir/ir.hpp"

namespace pk2cpp::codegen {

std::string_view scalar_name(ir::Scalar scalar);
std::string_view layout_name(ir::Layout layout);
std::string space_name(ir::Space space);
std::string reducer_name(ir::Reducer reducer, ir::Scalar scalar);

/// What to call the template parameter that stands for the type of `name`, if one does.
std::string generic_name(const std::string& name, const ir::Type& type);

/// Members that Kokkos looks for in a functor. It tells a launcher called init from its own.
inline constexpr std::array functor_protocol = {
    "final",           "join",        "value_type", "value_count",
    "execution_space", "device_type", "shmem_size", "team_shmem_size"};

/// Whether a module-level constant is defined once. The others are spelt out at each use, since
/// device code cannot refer to them.
bool is_named_constant(const ir::Symbol& symbol);

class Outline {
 public:
  explicit Outline(const ir::Module& module);

  /// Each comes after those it needs, apart from the ones that are declared ahead.
  std::vector<ir::FunctionId> functions;
  std::set<ir::FunctionId> functions_declared_ahead;
  std::vector<ir::RecordId> records;
  std::set<ir::RecordId> records_declared_ahead;
  std::set<ir::SymbolId> constants;
  std::vector<Export> exports;  // The launchers that become structs are not among the functions.

  std::string namespace_name;
  std::unordered_set<std::string> type_names;  // Which nothing may hide.
  bool uses_random = false;
  bool uses_sort = false;

  const std::string& name(ir::FunctionId id) const { return function_names_.at(id); }
  const std::string& name(ir::RecordId id) const { return record_names_.at(id); }
  const std::string& name(ir::SymbolId constant) const { return constant_names_.at(constant); }
  const std::string& field_name(ir::RecordId id, std::size_t index) const {
    return field_names_.at(id)[index];
  }
  std::string type_name(const ir::Type& type) const;

  /// Of all the accumulators together.
  std::string value_type(const ir::Parallel& parallel) const;
  std::string reducer(const ir::Parallel& parallel) const;
  std::string reducer_for(ir::Reducer reducer, const ir::Type& type) const;

  /// Whether the function, or one that it calls, may print or report a failure.
  bool needs_console(ir::FunctionId id) const { return console_users_.contains(id); }

  /// Whether a failure in its kernel becomes an exception of its caller.
  bool throws(ir::FunctionId id) const {
    return needs_console(id) && (module_.hosted || (!module_.entry && raisers_.contains(id)));
  }

 private:
  void add(ir::FunctionId id);
  void add(const ir::Type& type);
  void place(ir::RecordId id);
  void place_parts(const ir::Type& type, bool by_value);
  void add(Export& owner);
  void choose_names();
  void name_exports(NamePool& pool);

  const ir::Module& module_;
  std::unordered_map<ir::FunctionId, bool> function_placed_;
  std::unordered_map<ir::RecordId, bool> record_placed_;
  std::set<ir::RecordId> records_wanted_;
  std::unordered_set<ir::FunctionId> console_users_;
  std::unordered_set<ir::FunctionId> raisers_;
  std::unordered_map<ir::FunctionId, std::string> function_names_;
  std::unordered_map<ir::RecordId, std::string> record_names_;
  std::unordered_map<ir::SymbolId, std::string> constant_names_;
  std::unordered_map<ir::RecordId, std::vector<std::string>> field_names_;
};

}  // namespace pk2cpp::codegen
