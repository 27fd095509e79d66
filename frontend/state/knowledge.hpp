// The state that lasts for a whole translation: what was read, and what the rounds have learnt.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <unordered_map>

#include "frontend/names/instances.hpp"
#include "frontend/names/survey.hpp"
#include "frontend/state/attachments.hpp"
#include "frontend/state/dialect.hpp"
#include "frontend/state/options.hpp"
#include "ir/diagnostics.hpp"

namespace pk2cpp::frontend {

struct Knowledge {
  const Language& language;
  Sources& sources;
  const Options& options;
  std::filesystem::path folder;
  Habits habits = {};

  struct ParsedFile {
    std::optional<syntax::Block> tree;
    Diagnostics diagnostics;
  };
  std::map<std::filesystem::path, ParsedFile> imported = {};
  std::unordered_map<const void*, Locals> locals = {};
  Locals choice_locals = {};  // Of the scopes that whole::Choice makes.
  std::unordered_map<std::string, int> scope_ids = {};
  std::unordered_map<std::string, Inference> inferences = {};
  NameSet merged = {};          // Names that must be one variable, whatever is assigned to them.
  std::set<Span> aliases = {};  // Where a name is bound that cannot be a copy.
  NameSet array_facts = {};  // What the arrays that a name is rebound to do not all have in common.
  /// For arguments of kernels, the axes whose lengths they need, counted from the last.
  std::map<std::string, std::set<int>> wanted_axes = {};
  bool has_integer_enumerations = false;
  bool helpers_read_arguments = false;  // Those of their workunit, so no two share a helper.
  std::map<const syntax::Stmt*, Class> classes = {};
  std::map<std::string, ir::RecordId> record_ids = {};
  std::deque<Instance> instances = {};
  Attachments attachments = {};
};

}  // namespace pk2cpp::frontend
