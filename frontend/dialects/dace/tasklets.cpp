// A tasklet loads its inputs, runs its code and stores its outputs.
#include <algorithm>

#include "frontend/dialects/dace/dataflow.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/statements.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::frontend::dace {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

struct Memlet {
  std::string connector;
  Span span;
  bool is_output = false;
  std::optional<ArrayValue> container = std::nullopt;
  std::optional<Expr> number = std::nullopt;  // Instead, of an input that is in no array.
  std::optional<Value> combine = std::nullopt;
  bool dynamic = false;
  std::optional<SymbolId> handle = std::nullopt;  // Of a window.
};

/// How many indices the code gives each name that it subscripts.
std::map<std::string, std::size_t> subscripted_ranks(const syntax::Block& body) {
  std::map<std::string, std::size_t> ranks;
  const auto note = [&](const syntax::Expr& expr) {
    std::size_t rank = 0;
    const syntax::Expr* base = &expr;
    for (; base->is(ExprKind::Subscript); base = base->parts.data())
      rank += base->parts[1].is(ExprKind::Tuple) ? base->parts[1].parts.size() : 1;
    if (base->is(ExprKind::Name)) ranks[base->text] = std::max(ranks[base->text], rank);
  };
  for (const syntax::Stmt& stmt : body) {
    if (!is_memlet(stmt)) syntax::walk_expressions({stmt}, note);
  }
  return ranks;
}

/// Reads the `(volume, function, identity)` after an array's name. DaCe ignores the identity.
void read_options(Dataflow& flow, const syntax::Expr& call, Memlet& memlet) {
  Context& cx = flow.cx;
  const auto is_keyword = [](const syntax::Expr& part) { return part.is(ExprKind::Keyword); };
  if (call.parts.size() < 2 || call.parts.size() > 4 ||
      std::any_of(call.parts.begin(), call.parts.end(), is_keyword))
    flow.refuse(call.span, "a memlet takes a volume, and then perhaps a function and an identity");
  cx.collect([&] {
    const Expr volume = convert(cx, number_of(cx, lower(cx, call.parts[1])), ir::int_type());
    memlet.dynamic = cx.known_integer(volume) == -1;
  });
  if (call.parts.size() == 2) return;
  const Value combine = lower(cx, call.parts[2]);
  if (combine.is("None")) return;
  if (!memlet.is_output)
    flow.refuse(combine.span, "only an output can resolve write conflicts, but '{}' is an input",
                memlet.connector);
  memlet.combine = combine;
}

Memlet read_memlet(Dataflow& flow, const syntax::Expr& expr, std::size_t rank_in_code) {
  Context& cx = flow.cx;
  Memlet memlet{expr.parts[0].text, expr.parts[0].span, expr.op == Operator::ShiftRight};
  const syntax::Expr& data = expr.parts[1];
  const bool subscripted = data.is(ExprKind::Subscript);
  const syntax::Expr& head = subscripted ? data.parts[0] : data;
  const syntax::Expr& name = head.is(ExprKind::Call) ? head.parts[0] : head;
  if (head.is(ExprKind::Call)) read_options(flow, head, memlet);
  if (const std::optional<ArrayValue> container = container_of(flow, name)) {
    memlet.container =
        (subscripted ? select(flow, *container, data) : *container).with_rank(cx, rank_in_code);
    memlet.container->name = memlet.connector;
    return memlet;
  }
  if (!name.is(ExprKind::Name))
    flow.refuse(data.span, "a memlet names an array, as in 'A[i]' or 'A(1, f)[i]'");
  const Value value = lower(cx, name);
  if (memlet.is_output || subscripted || program_binding(cx, name.text) == nullptr) {
    flow.refuse(name.span, "'{}' is not an array or a local, so a memlet cannot {}", name.text,
                memlet.is_output ? "store into it; see dace.define_local_scalar"
                                 : "load from it; a tasklet reads symbols and constants directly");
  }
  memlet.number = number_of(cx, value);
  return memlet;
}

bool assigns(const ir::Stmt& stmt, SymbolId symbol) {
  return stmt.as<ir::Assign>() != nullptr && stmt.as<ir::Assign>()->target.is(symbol);
}

bool surely_assigns(const ir::Block& block, SymbolId symbol) {
  return std::any_of(block.begin(), block.end(), [&](const ir::Stmt& stmt) {
    if (stmt.as<ir::If>() == nullptr) return assigns(stmt, symbol);
    const std::vector<const ir::Block*> branches = ir::blocks_of(stmt);
    return std::all_of(branches.begin(), branches.end(),
                       [&](const ir::Block* branch) { return surely_assigns(*branch, symbol); });
  });
}

/// Lets `emit` write what replaces each statement of `block`, at any depth.
void replace_statements(Context& cx, ir::Block& block, const std::function<void(ir::Stmt&)>& emit) {
  ir::rewrite_blocks(block, [&](ir::Block& inner) {
    inner = cx.collect([&] { std::ranges::for_each(inner, emit); });
  });
}

class Tasklet {
 public:
  Tasklet(Dataflow& flow, const syntax::Block& body) : flow_(flow), cx_(flow.cx), body_(body) {}

  void lower(Span span) {
    Locals locals = survey_locals(body_);
    read_memlets(locals);
    check_code(locals);
    const Override inside(cx_.scope, &open_inner_scope(cx_, &body_, std::move(locals), span));
    const Override in_tasklet(flow_.in_tasklet, true);
    const Override as_kernel(flow_.arrays.takes_arrays_whole, false);
    const Override loops(flow_.outer_loops, cx_.frame->loops.size());
    const std::size_t errors_before = cx_.diagnostics.error_count();
    ir::Block block = cx_.collect([&] {
      for (Memlet& memlet : memlets_) connect(memlet);
      for (const syntax::Stmt& stmt : body_) {
        if (!is_memlet(stmt)) lower_statement(cx_, stmt);
      }
    });
    warn_of_integer_division(block);
    // A refused statement may have been the one to assign an output.
    if (cx_.diagnostics.error_count() > errors_before) return;
    for (const Memlet& memlet : memlets_) {
      cx_.attempt([&] {
        if (memlet.handle) return finish_window(memlet, block);
        if (memlet.is_output) finish_output(memlet, block);
      });
    }
    close_scope(flow_, *cx_.scope, block);
    cx_.splice(std::move(block));
  }

 private:
  void read_memlets(Locals& locals) {
    std::map<std::string, std::size_t> ranks = subscripted_ranks(body_);
    bool failed = false;
    for (const syntax::Stmt& stmt : body_) {
      if (!is_memlet(stmt)) continue;
      failed |= !cx_.attempt([&] {
        const syntax::Expr& connector = stmt.exprs[0].parts[0];
        if (!connector.is(ExprKind::Name))
          flow_.refuse(connector.span, "a memlet starts with the name of its connector");
        if (!locals.parameters.insert(connector.text).second)
          flow_.refuse(connector.span, "'{}' is already the connector of another memlet",
                       connector.text);
        const Memlet& memlet =
            memlets_.emplace_back(read_memlet(flow_, stmt.exprs[0], ranks[connector.text]));
        if (memlet.container && memlet.container->rank() > 0 &&
            locals.bindings.contains(connector.text)) {
          flow_.refuse(connector.span,
                       "the code assigns to '{}', which is a window of rank {}; give the memlet "
                       "or the connector its indices",
                       connector.text, memlet.container->rank());
        }
      });
    }
    if (failed) throw Refusal{};
  }

  void check_code(const Locals& locals) {
    const auto is_text = [](const syntax::Stmt& stmt) {
      return stmt.is(StmtKind::Expression) && stmt.exprs[0].is(ExprKind::String);
    };
    const auto text = std::find_if(body_.begin(), body_.end(), is_text);
    if (text != body_.end() && std::all_of(body_.begin(), body_.end(), [&](const auto& stmt) {
          return is_text(stmt) || is_memlet(stmt);
        })) {
      cx_.refuse(Diag::Unsupported, text->span,
                 "a tasklet written as a string of C++ is not supported; write it in Python");
    }
    syntax::walk(body_, [&](const syntax::Stmt& stmt) {
      for_each_bound_name(stmt, [&](const std::string& name) {
        if (flow_.symbols->values.contains(name) && !locals.parameters.contains(name))
          flow_.refuse(stmt.span, "a tasklet cannot assign to the symbol '{}'", name);
      });
    });
  }

  void connect(Memlet& memlet) {
    if (memlet.number) return assign_name(cx_, memlet.connector, *memlet.number, memlet.span);
    const ArrayValue& container = *memlet.container;
    if (container.rank() > 0) {
      memlet.handle = bind_container(flow_, container, memlet.span);
    } else if (memlet.is_output) {
      annotate_name(cx_, memlet.connector, container.element_type());
    } else {
      assign_name(cx_, memlet.connector, container.element(cx_, {}, memlet.span), memlet.span);
    }
  }

  void store(const Memlet& memlet, const Expr& element, const Expr& value, Span span) {
    if (memlet.combine) return resolve_conflict(flow_, element, *memlet.combine, value, span);
    cx_.emit(ir::Assign{element, convert(cx_, value, element.type())}, span);
  }

  void finish_output(const Memlet& memlet, ir::Block& block) {
    const Span span = memlet.span;
    const Cell* variable = cx_.scope->bindings[memlet.connector].cell;
    if (variable == nullptr) {
      // The assignment may be in a branch that a constant condition has left out.
      if (cx_.scope->locals->bindings.contains(memlet.connector)) return;
      flow_.refuse(span, "the output connector '{}' is never assigned", memlet.connector);
    }
    const auto emit_store = [&] {
      store(memlet, memlet.container->element(cx_, {}, span),
            cx_.module.variable(variable->symbol, span), span);
    };
    const auto after_each_assignment = [&](const std::function<void()>& action) {
      replace_statements(cx_, block, [&](ir::Stmt& stmt) {
        cx_.block->push_back(std::move(stmt));
        if (assigns(cx_.block->back(), variable->symbol)) action();
      });
    };
    if (memlet.dynamic) return after_each_assignment(emit_store);
    const Override at_end(cx_.block, &block);
    if (surely_assigns(block, variable->symbol)) return emit_store();

    // DaCe would store an uninitialised value where the code assigns none.
    const SymbolId flag = cx_.add_temporary(memlet.connector + "_assigned", ir::bool_type(), span);
    const Expr assigned = cx_.module.variable(flag, span);
    after_each_assignment([&] { cx_.emit(ir::Assign{assigned, ir::boolean(true, span)}, span); });
    block.insert(block.begin(), {ir::Declare{flag, ir::boolean(false, span)}, span});
    cx_.emit(ir::If{{{assigned, cx_.collect(emit_store)}}, {}}, span);
  }

  void finish_window(const Memlet& memlet, ir::Block& block) {
    const auto is_element = [&](const Expr& expr) {
      return expr.as<ir::Element>() != nullptr && expr[0].is(*memlet.handle);
    };
    bool stored = false;
    replace_statements(cx_, block, [&](ir::Stmt& stmt) {
      const auto* assign = stmt.as<ir::Assign>();
      const bool stores = assign != nullptr && is_element(assign->target);
      stored |= stores;
      if (stores && !memlet.is_output)
        flow_.refuse(stmt.span, "'{}' is an input, so the code cannot store into it",
                     memlet.connector);
      if (!stores || !memlet.combine) return cx_.block->push_back(stmt);
      ir::walk(assign->value, [&](const Expr& part) {
        if (is_element(part))
          flow_.refuse(part.span(), "'{}' resolves write conflicts, so its update cannot read it",
                       memlet.connector);
      });
      store(memlet, hold_place(cx_, assign->target), assign->value, stmt.span);
    });
    if (memlet.is_output && !stored)
      flow_.refuse(memlet.span, "the output connector '{}' is never assigned", memlet.connector);
  }

  void warn_of_integer_division(const ir::Block& block) {
    std::map<Span, const Expr*> divisions;
    ir::walk_expressions(block, [&](const Expr& expr) {
      if (expr.is(BinaryOp::Divide) || expr.is(Builtin::TrueDivide))
        divisions.emplace(expr.span(), &expr);
    });
    syntax::walk_expressions(body_, [&](const syntax::Expr& written) {
      if (!written.is(ExprKind::Binary) || written.op != Operator::Divide) return;
      const auto found = divisions.find(written.span);
      const auto is_whole = [&](std::size_t side) {
        const syntax::Expr& operand = written.parts[side];
        if (found == divisions.end() || operand.is(ExprKind::Integer))
          return operand.is(ExprKind::Integer);
        // A cast that the user wrote has the span of its operand, and not that of the call.
        const Expr& value = (*found->second)[side];
        return found->second->is(Builtin::TrueDivide) ||
               (value.as<ir::Cast>() != nullptr && ir::is_integer(value[0].type().scalar()) &&
                (value.span() == operand.span || !operand.is(ExprKind::Call)));
      };
      if (!is_whole(0) || !is_whole(1)) return;
      cx_.diagnostics.warning(Diag::IntegerDivision, written.span,
                              "this divides two integers, which gives a float here as in Python, "
                              "but an integer in DaCe; use '//', or cast one side");
    });
  }

  Dataflow& flow_;
  Context& cx_;
  const syntax::Block& body_;
  std::vector<Memlet> memlets_;
};

}  // namespace

bool is_memlet(const syntax::Stmt& stmt) {
  return stmt.is(StmtKind::Expression) && stmt.exprs[0].is(ExprKind::Binary) &&
         (stmt.exprs[0].op == Operator::ShiftLeft || stmt.exprs[0].op == Operator::ShiftRight);
}

void lower_tasklet(Dataflow& flow, const syntax::Block& body, Span span) {
  Tasklet(flow, body).lower(span);
}

}  // namespace pk2cpp::frontend::dace
