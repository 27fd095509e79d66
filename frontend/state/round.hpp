// The state that lasts for one round. The whole source is lowered again, in a new round, until
// no type changes.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "frontend/names/scope.hpp"
#include "frontend/state/attachments.hpp"
#include "frontend/state/frame.hpp"

namespace pk2cpp::frontend {

struct LiveCall;

struct Round {
  bool library = false;
  bool redo = false;     // Something was learnt that code lowered before did not know.
  bool restart = false;  // It changes types, so what has been inferred is void too.

  ir::Module module = {};
  Diagnostics diagnostics = {};
  Diagnostics import_errors = {};  // Apart, because reading a module silences the others.

  std::deque<Frame> frames = {};
  std::deque<Scope> scopes = {};
  std::deque<Cell> cells = {};
  std::unordered_map<SymbolId, Cell*> cell_of = {};
  std::map<std::filesystem::path, Scope*> modules = {};
  std::unordered_map<std::string, Frame*> specialisations = {};
  std::unordered_map<const syntax::Function*, std::size_t> specialisation_counts = {};
  std::size_t unrolled = 0;  // Loops that were written out.
  std::uint64_t clock = 0;   // Orders the reads and bindings of names.
  const LiveCall* live_call = nullptr;
  // For the lengths of short axes.
  std::unordered_multimap<SymbolId, Expr> origins = {};  // What variables and parameters are given.
  std::unordered_set<SymbolId> set_once = {};
  std::unordered_map<SymbolId, std::string> arguments = {};  // To their keys in `wanted_axes`.
  std::vector<std::pair<Expr, std::size_t>> measured = {};   // Axes of the host's arrays.

  Attachments attachments = {};

  Cell& add_cell(Cell cell) {
    Cell& added = cells.emplace_back(std::move(cell));
    cell_of[added.symbol] = &added;
    return added;
  }
};

}  // namespace pk2cpp::frontend
