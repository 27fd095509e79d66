#include "ir/schedule/dataflow/placement.hpp"

#include <algorithm>

#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/dataflow/variables.hpp"
#include "ir/schedule/updates.hpp"

namespace pk2cpp::ir::schedule {
namespace {

bool is_for_host(const Expr& expr, const Module& module) {
  if (const auto* call = expr.as<Call>())
    return module[call->function].kind != FunctionKind::Device;
  if (expr.type().is_policy()) return expr.as<Variable>() == nullptr;
  return expr.is(Builtin::LibraryCholesky) || expr.is(Builtin::LibrarySolve) ||
         expr.is(Builtin::Raise) || expr.is(Builtin::RequireExtent) || expr.is(Builtin::NonZero) ||
         expr.type().is(TypeKind::String) || expr.is(Builtin::Window) ||
         expr.is(Builtin::DenseWindow);
}

class Plain : public Placer {
 public:
  Plain(const Draft& draft, bool launches_maps) : Placer(draft), launches_maps_(launches_maps) {}

 private:
  bool is_wide(const Stmt& loop, const Assumptions& /*assumed*/) const override {
    return launches_maps_ && loop.as<For>()->independent && fits_kernel({&loop, 1});
  }

  std::optional<Block> launch(const Stmt& stmt, const Assumptions& assumed) override {
    if (stmt.as<For>() == nullptr || !is_wide(stmt, assumed)) return std::nullopt;
    For loop = *stmt.as<For>();
    Block block = fetch_bounds(loop);
    count_by_one(loop, draft_);
    const Effects effects = draft_.effects(stmt);
    SymbolSet shared;
    for (const Access& access : effects.accesses) shared.insert(access.container);
    make_updates_plain(loop.body, shared);
    append(block, launch_range(std::move(loop), stmt.span));
    return block;
  }

  bool launches_maps_;
};

}  // namespace

Block Placer::place_program(Block block, const Assumptions& assumed) {
  const auto stays_on_host = [&](const Stmt& stmt) {
    return holds_wide_loop(stmt, assumed) || needs_host({&stmt, 1});
  };
  const auto is_launch = [&](const Stmt& stmt) {
    return stmt.as<For>() != nullptr && is_wide(stmt, assumed);
  };
  variables_to_device(block, {stays_on_host, is_launch}, draft_);
  walk(block, [&](const Stmt& stmt) {
    if (declares_scalar(stmt)) scalars_.insert(stmt.as<Declare>()->symbol);
  });
  return place(std::move(block), assumed);
}

Block Placer::place(Block block, const Assumptions& assumed) {
  std::vector<std::optional<Alternative>> spread_out;
  spread_out.reserve(block.size());
  for (const Stmt& stmt : block) {
    const bool is_lone =
        stmt.as<For>() != nullptr && !holds_wide_loop(stmt, assumed) && fits_kernel({&stmt, 1});
    spread_out.push_back(is_lone ? spread(stmt, assumed) : std::nullopt);
  }
  Block result;
  for (std::size_t begin = 0; begin < block.size();) {
    const auto rest = std::span(block).subspan(begin);
    if (spread_out[begin]) {
      const Alternative alone{std::nullopt, in_one_worker({rest[0]})};
      append(result, first_that_applies({std::move(*spread_out[begin++]), alone}, rest[0].span));
      continue;
    }
    if (holds_wide_loop(rest[0], assumed)) {
      std::optional<Block> launched =
          rest[0].as<If>() == nullptr ? launch(rest[0], assumed) : std::nullopt;
      append(result, launched ? std::move(*launched) : Block{on_host(rest[0], assumed)});
      ++begin;
      continue;
    }
    // The longest run that can be a kernel, short of any comment on what follows it.
    std::size_t length = 1;
    while (length < rest.size() && !spread_out[begin + length] &&
           !holds_wide_loop(rest[length], assumed))
      ++length;
    while (length > 0 && ((length < rest.size() && rest[length - 1].as<Comment>() != nullptr) ||
                          uses_declarations(rest.subspan(length), rest.first(length)) ||
                          !fits_kernel(rest.first(length)))) {
      --length;
    }
    const auto run = rest.first(length);
    if (contains(run, [](const Expr& part) { return is_view_element(part); })) {
      append(result, in_one_worker({run.begin(), run.end()}));
      begin += length;
    } else {
      result.push_back(on_host(rest[0], assumed));
      ++begin;
    }
  }
  return result;
}

bool Placer::holds_wide_loop(const Stmt& stmt, const Assumptions& assumed) const {
  const auto* loop = stmt.as<For>();
  if (loop != nullptr && is_wide(stmt, assumed)) return true;
  bool found = false;
  Stmt copy = stmt;
  for_each_block(copy, assumed, [&](const Block& nested, const Assumptions& inside) {
    found = found || std::ranges::any_of(
                         nested, [&](const Stmt& one) { return holds_wide_loop(one, inside); });
  });
  return found;
}

bool Placer::fits_kernel(std::span<const Stmt> statements) const {
  const Effects effects = effects_of(statements, draft_.module);
  return !effects.jumps && std::ranges::includes(effects.declared, effects.assigned) &&
         can_hoist_arrays(statements, draft_) && !needs_host(statements);
}

bool Placer::needs_host(std::span<const Stmt> statements) const {
  return contains(statements, [&](const Expr& part) { return is_for_host(part, draft_.module); });
}

Expr Placer::fetched(const Expr& expr) const {
  return rewritten(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (!is_view_element(part)) return std::nullopt;
    std::vector<Expr> operands = {draft_.space};
    for (const Expr& operand : part.operands()) operands.push_back(operand);
    return intrinsic(Builtin::Fetch, part.type(), part.span(), std::move(operands));
  });
}

Stmt Placer::on_host(Stmt stmt, const Assumptions& assumed) {
  for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
    nested = place(std::move(nested), inside);
  });
  for (Expr* expr : expressions_of(stmt)) *expr = fetched(*expr);
  return stmt;
}

Block Placer::fetch_bounds(For& loop) const {
  Block declarations;
  Builder out(draft_.module, &declarations);
  for (const auto& [bound, name] :
       {std::pair(&loop.start, "start"), {&loop.stop, "stop"}, {&loop.step, "step"}}) {
    if (bound->effect() == Effect::Pure) continue;
    *bound = out.temporary(name, int_type(), fetched(*bound), bound->span());
  }
  return declarations;
}

Block Placer::launch_range(For loop, Span span) const {
  const std::string label = draft_.label(loop.body);
  scalars_to_variables(loop.body, draft_);
  std::vector<Range> axes;
  if (integer_value(minus(loop.stop, loop.start)) != 1) {
    axes.push_back({loop.index, loop.start, loop.stop, loop.step});
  }
  Block block = hoist_arrays(loop.body, axes, draft_);
  const Expr policy =
      intrinsic(Builtin::RangeIn, RangePolicyType{}, span, {draft_.space, loop.start, loop.stop});
  block.push_back(run_by(Schedule::AsWritten, Level::Launch, {policy}, {loop.index},
                         std::move(loop.body), span, {}, label));
  return block;
}

Block Placer::in_one_worker(Block body) const {
  const Span span = body[0].span;
  make_updates_plain(body);
  const SymbolId index = draft_.module.add_temporary("once", int_type(), span);
  return launch_range(
      {index, integer(0, span), integer(1, span), integer(1, span), std::move(body)}, span);
}

Block schedule_plainly(Block block, const Assumptions& assumed, const Draft& draft) {
  return Plain(draft, true).place(std::move(block), assumed);
}

Block schedule_in_order(Block block, const Assumptions& assumed, const Draft& draft) {
  return Plain(draft, false).place(std::move(block), assumed);
}

}  // namespace pk2cpp::ir::schedule
