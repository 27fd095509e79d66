// The state of lowering an array function: one under pk.jit, or a DaCe program.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "frontend/names/value.hpp"
#include "ir/analysis/affine.hpp"
#include "ir/rewriter.hpp"
#include "ir/walk.hpp"

namespace pk2cpp::frontend {

/// The call from an interpreter that a translation is made for. It takes the host's variables.
struct LiveCall {
  std::function<std::optional<Integer>(SymbolId number)> value;
  std::function<Integer(SymbolId array, std::size_t axis)> extent;
  std::function<bool(SymbolId, SymbolId)> may_overlap;
};

struct ArrayFunction {
  Expr space;
  bool speculates = true;  // It may rest on premises, and on its arguments lying apart.

  // ---- At the present point ----

  bool takes_arrays_whole = true;  // Not in a tasklet or a workunit, which are a kernel's code.
  bool trusts_slices = false;      // DaCe's stay within their arrays.
  bool checks_indices = false;     // Single ones too, as CPython would in a main method.
  std::vector<const syntax::Function*> callers = {};

  /// Lowers the calls that mean something else in a dialect.
  std::function<std::optional<Value>(const syntax::Expr&)> intercept_call = nullptr;

  /// If set, emits `element op= value`, which other iterations may do too.
  std::function<void(const Expr& element, Operator, const Expr& value, Span)> update = nullptr;

  // ---- Integers that are the same all through a call ----

  ir::Block prologue = {};  // Runs before any element is touched.
  ir::SymbolSet invariants = {};
  ir::SymbolSet extents = {};         // Those of them that measure an argument.
  ir::Substitution definitions = {};  // Of the prologue's variables, in terms of parameters.
  ir::Substitution equals = {};       // For the extents that premises tie to others.
  std::vector<ir::Affine<Expr>> premises = {};
  std::map<SymbolId, SymbolId> sources = {};  // The host's variable behind a parameter.

  // ---- Other integers ----

  /// Of a variable that is never assigned, in terms of older ones.
  struct Bounds {
    std::vector<Expr> lower = {};
    std::vector<Expr> upper = {};
    std::vector<Expr> choices = {};  // If there are any, it equals one of them.
  };
  std::map<SymbolId, Bounds> bounds = {};

  struct Known {
    Expr value;
    std::size_t region;
    std::uint64_t since;
  };
  std::unordered_map<SymbolId, Known> values = {};  // Of variables. Of an array, its shape.
  std::vector<std::pair<Expr, Known>> pins = {};    // The variables that hold these formulas.

  // ---- Arrays ----

  std::map<SymbolId, std::vector<Expr>> shapes = {};  // Of arguments and of rebound names.
  std::map<SymbolId, SymbolId> owners = {};           // Of the memory of a window's variable.
  std::map<SymbolId, std::string> rebound = {};       // To the keys of what is learnt of them.
  bool assumes_apart = false;
};

}  // namespace pk2cpp::frontend
