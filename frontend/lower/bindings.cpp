#include "frontend/lower/bindings.hpp"

#include <algorithm>

#include "frontend/check/second_names.hpp"
#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/array_stores.hpp"
#include "frontend/lower/block_scopes.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "frontend/types/promotion.hpp"
#include "ir/text.hpp"

namespace pk2cpp::frontend {
namespace {

std::string name_key(const Scope& scope, const std::string& name) {
  return fmt::format("{}:{}", scope.id, name);
}

[[noreturn]] void refuse_ambiguous(Context& cx, const Binding& binding, const std::string& name,
                                   Span span) {
  std::vector<std::string> types;
  for (const auto& [kind, cell] : binding.variants) {
    if (const Type* type = cell->inference->current()) types.push_back(ir::to_string(*type));
  }
  cx.report(
        Diag::TypeConflict, span,
        fmt::format("what '{}' stands for depends on the path taken, and no one type holds both{}",
                    name, types.size() == 2 ? " " + separated(types, " and ") : ""))
      .note(binding.earlier_span, fmt::format("'{}' is bound here", name))
      .note(binding.span, "and here");
  throw Refusal{};
}

/// Called where a read might see more than one of the name's bindings.
void resolve_ambiguity(Context& cx, Scope& scope, const std::string& name, Span span) {
  if (is_merged(cx, scope, name) && !cx.round.redo)
    refuse_ambiguous(cx, scope.bindings[name], name, span);
  merge(cx, scope, name);
}

/// Updates the bookkeeping for a binding of `name`; `differs` if it stood for something else.
void record_binding(Context& cx, Scope& scope, const std::string& name, bool differs, Span span) {
  Binding& binding = scope.bindings[name];
  const bool first = binding.cell == nullptr && !binding.value;
  binding.failed = binding.unavailable = binding.is_alias = false;
  if (!first && !differs && cx.regions.is_open(binding.region)) return;
  const bool replaces = !first && differs;
  const bool read_in_loop =
      std::any_of(cx.frame->loops.begin(), cx.frame->loops.end(), [&](const Loop& loop) {
        return binding.bound_at < loop.entered_at && loop.entered_at < binding.read_at;
      });
  if (replaces) binding.earlier_span = binding.span;
  binding.rebound |= replaces;
  binding.span = span;
  binding.region = cx.regions.current;
  if (first || differs) binding.bound_at = ++cx.round.clock;
  if (replaces && (read_in_loop || binding.captured || scope.frame != cx.frame))
    resolve_ambiguity(cx, scope, name, span);
}

Cell& variant(Context& cx, Scope& scope, const std::string& name, const std::string& kind,
              Span span) {
  Cell*& cell = scope.bindings[name].variants[kind];
  if (cell == nullptr) {
    std::string key = name_key(scope, name) + ":" + kind;
    Inference& inference = cx.knowledge.inferences[key];
    cell = &cx.round.add_cell(
        {std::move(key), cx.module.add({name, {}, span}), scope.frame, &inference});
  }
  return *cell;
}

/// Types with the same kind share a variable.
std::string kind_of(const Type& type) {
  if (type.is(TypeKind::Number))
    return ir::is_signed(type.scalar()) ? "int" : std::string(ir::name_of(type.scalar()));
  if (type.is(TypeKind::List)) return "list";
  return key_of(type);
}

/// A constant that was lowered for the host, in the types of the code being lowered.
Expr localised(Context& cx, const Expr& constant, Span span) {
  if (constant.as<ir::Aggregate>() == nullptr || constant.type().is_small_array()) {
    const std::optional<std::string> text = cx.in_kernel() ? cx.known_text(constant) : std::nullopt;
    return text ? text_of(cx, *text, span)
                : Expr(constant.operation(), constant.type(), span, constant.operands());
  }
  Values items;
  for (const Expr& item : constant.operands()) items.emplace_back(localised(cx, item, span));
  return constant.type().is(TypeKind::Tuple) ? *tuple_of(cx, items, span).as<Expr>()
                                             : list_of(cx, items, span);
}

bool mentions_run_time(const Context& cx, const Value& value) {
  bool found = false;
  for_each_expr(value, [&](const Expr& expr) { found |= !cx.known(expr); });
  return found;
}

Value read_unbound(Context& cx, Scope& scope, const std::string& name, Span span) {
  if (scope.bindings[name].unavailable ||
      (scope.parent == nullptr && (cx.round.library || scope.name != "__main__"))) {
    const std::optional<Diagnostic>& obstacle = scope.bindings[name].obstacle;
    Diagnostic& error =
        cx.report(Diag::NotConstant, span,
                  fmt::format("the value of '{}' is known only by running its module; make it a "
                              "constant, or pass it as an argument",
                              name));
    if (obstacle) error.note(obstacle->span, obstacle->text);
    throw Refusal{};
  }
  // The assignment may come later in a loop, or later in the function that called this one.
  if (!cx.frame->loops.empty() || scope.frame != cx.frame) {
    merge(cx, scope, name);
    Cell& cell = variant(cx, scope, name, "", span);
    if (const Type* type = cell.inference->current()) {
      cx.module[cell.symbol].type = *type;
      return reach(cx, {&cell, {}, *type}, span);
    }
  }
  cx.refuse(Diag::Unassigned, span, "'{}' is read before it is assigned", name);
}

/// `value` as a module-level constant, if it is one.
std::optional<Expr> as_constant(Context& cx, const std::string& name, const Expr& value) {
  if (const std::optional<Literal> literal = cx.known(value))
    return Expr(ir::Constant{literal}, value.type(), value.span());
  const Habits& habits = cx.knowledge.habits;
  const bool changeable =
      value.type().is_small_array()
          ? habits.filled_names.contains(name)
          : value.type().is(TypeKind::List) &&
                (habits.escaping_names.contains(name) || value.operands().empty());
  if (value.as<ir::Aggregate>() == nullptr || changeable) return std::nullopt;
  std::vector<Expr> items;
  for (const Expr& item : value.operands()) {
    // Whoever reads an inner list may change it.
    const std::optional<Expr> constant = item.type().is(TypeKind::List) && !cx.round.library
                                             ? std::nullopt
                                             : as_constant(cx, name, item);
    if (!constant) return std::nullopt;
    items.push_back(*constant);
  }
  return value.with_operands(std::move(items));
}

bool is_bound_once(const Context& cx, const Scope& scope, const std::string& name) {
  const auto count = scope.locals->bindings.find(name);
  return count != scope.locals->bindings.end() && count->second == 1 &&
         !cx.knowledge.habits.rebound_from_afar.contains(name);
}

bool bind_constant(Context& cx, Scope& scope, const std::string& name, const Expr& value,
                   Span span) {
  std::optional<Expr> constant =
      scope.parent == nullptr && cx.regions.current == 0 && is_bound_once(cx, scope, name)
          ? as_constant(cx, name, value)
          : std::nullopt;
  if (!constant) return false;
  const std::optional<Integer> whole = ir::integer_value(*constant);
  if (constant->type().is(TypeKind::Number) &&
      (!whole || in_range(constant->type().scalar(), *whole))) {
    ir::Symbol symbol{name, constant->type(), span};
    symbol.constant = known(*constant);
    constant = cx.module.variable(cx.module.add(std::move(symbol)), span);
  }
  bind_name(cx, name, *constant, span);
  return true;
}

/// A name that goes through several records of one array has a variable for each of their parts.
void assign_record(Context& cx, Scope& home, const std::string& name, const Value& given,
                   Span span) {
  const Value record = pinned_record(cx, given);
  if (home.frame != cx.frame ||
      (is_bound_once(cx, home, name) && !home.locals->parameters.contains(name)))
    return bind_name(cx, name, record, span);
  Values parts;
  for_each_expr(record, [&](const Expr& part) {
    Cell& cell = variant(cx, home, name, fmt::format("{} {}", key_of(record), parts.size()), span);
    cell.inference->add(part.type(), span);
    cx.module[cell.symbol].type = part.type();
    parts.emplace_back(cx.module.variable(cell.symbol, span));
    cx.emit(ir::Assign{*parts.back().as<Expr>(), part}, span);
  });
  Binding& binding = home.bindings[name];
  record_binding(cx, home, name, !binding.value || key_of(*binding.value) != key_of(record), span);
  binding.cell = nullptr;
  binding.value = record_from_parts(record, parts);
}

void assign_array(Context& cx, Scope& home, const std::string& name, const Value& value,
                  Span span) {
  const whole::Array& array = *whole::array_in(value);
  if (!is_merged(cx, home, name)) {
    whole::name_storage(cx, array, name);
    return bind_name(cx, name, value, span);
  }
  Cell& cell = variant(cx, home, name, whole::kind_of(array), span);
  whole::rebind(cx, cell, array, span);
  Binding& binding = home.bindings[name];
  record_binding(cx, home, name, binding.cell != &cell, span);
  binding.cell = &cell;
  binding.value.reset();
}

/// In kernels a name keeps to one sort of thing, even where every read is sure of its type.
void require_compatible(Context& cx, const Binding& binding, const std::string& name,
                        const Type& type, Span span) {
  if (binding.cell == nullptr || binding.cell->inference == nullptr || binding.annotation ||
      !cx.in_kernel())
    return;
  const Type& earlier = cx.module[binding.cell->symbol].type;
  if (earlier.kind() != type.kind() && !join(earlier, type))
    refuse_conflict(cx, fmt::format("'{}'", name), *binding.cell->inference, type, span);
}

}  // namespace

bool is_merged(const Context& cx, const Scope& scope, const std::string& name) {
  return !cx.knowledge.merged.empty() && cx.knowledge.merged.contains(name_key(scope, name));
}

void merge(Context& cx, const Scope& scope, const std::string& name) {
  cx.round.redo |= cx.knowledge.merged.insert(name_key(scope, name)).second;
}

void refuse_conflict(Context& cx, std::string_view subject, Inference& inference, const Type& type,
                     Span span) {
  const std::string earlier = ir::to_string(*inference.current());
  cx.report(Diag::TypeConflict, span,
            fmt::format("{} is given {} here, but also {}, and no one type holds both", subject,
                        ir::to_string(type), earlier))
      .note(inference.first_assignment(), fmt::format("it is given {} here", earlier));
  throw Refusal{};
}

Value read_binding(Context& cx, Scope& scope, const std::string& name, Span span) {
  Binding& binding = scope.bindings[name];
  if (binding.failed) throw Refusal{};
  if (binding.unavailable || (binding.cell == nullptr && !binding.value))
    return read_unbound(cx, scope, name, span);
  warn_if_scopes_differ(cx, binding, name, span);
  const bool foreign = scope.frame != cx.frame;
  binding.read_at = ++cx.round.clock;
  binding.captured |= foreign;
  if (binding.rebound && !cx.regions.is_open(binding.region))
    resolve_ambiguity(cx, scope, name, span);
  if (cx.frame->arrays != nullptr && !cx.regions.is_open(binding.region)) {
    if (binding.cell != nullptr) whole::require_assigned(cx, *binding.cell, span);
    if (binding.cell == nullptr && whole::array_in(*binding.value) != nullptr) {
      resolve_ambiguity(cx, scope, name, span);
    } else if (binding.cell == nullptr && whole::holds_array(*binding.value)) {
      cx.unsupported(span, "using a tuple of arrays outside the block that names it");
    }
  }
  if (binding.cell != nullptr)
    return reach(cx, {binding.cell, {}, cx.module[binding.cell->symbol].type}, span);
  if (binding.is_alias) return read_alias(cx, binding, name, span);
  if (const auto* constant = binding.value->as<Expr>()) return localised(cx, *constant, span);
  if (foreign && whole::holds_array(*binding.value))
    return whole::seen_by_kernel(cx, *scope.frame, *binding.value, name, span);
  if (foreign && mentions_run_time(cx, *binding.value))
    cx.unsupported(span, fmt::format("using {} from another function", describe(*binding.value)));
  const bool has_variables = binding.value->is("record") && !binding.variants.empty();
  if (!cx.regions.is_open(binding.region) && !has_variables &&
      mentions_run_time(cx, *binding.value))
    cx.unsupported(
        span, fmt::format("using {} outside the block that names it", describe(*binding.value)));
  Value value = *binding.value;
  value.span = span;
  return value.entity() != nullptr ? value.entity()->read(cx, span).value_or(value) : value;
}

void bind_name(Context& cx, const std::string& name, const Value& value, Span span) {
  Scope& home = home_of(*cx.scope, name);
  Binding& binding = home.bindings[name];
  const bool same = binding.value && value.as<Expr>() == nullptr && !mentions_run_time(cx, value) &&
                    key_of(*binding.value) == key_of(value) &&
                    (value.as<Named>() == nullptr || value.arguments().empty());
  // No variable can stand in for this, so a read that came earlier in a loop would miss it.
  if (is_merged(cx, home, name) && binding.variants.contains("") && binding.cell == nullptr) {
    cx.refuse(Diag::TypeConflict, span,
              "'{}' is given {} here, but is read before that in the loop", name, describe(value));
  }
  record_binding(cx, home, name, !same, span);
  binding.cell = nullptr;
  binding.value = value;
}

void bind_symbol(Context& cx, const std::string& name, SymbolId symbol, Span span) {
  Binding& binding = cx.scope->bindings[name];
  record_binding(cx, *cx.scope, name, true, span);
  binding.cell = &cx.round.add_cell({name_key(*cx.scope, name), symbol, cx.frame});
}

void annotate_name(Context& cx, const std::string& name, const Type& annotation) {
  Binding& binding = home_of(*cx.scope, name).bindings[name];
  binding.annotation = annotation;
  if (binding.cell != nullptr && binding.cell->inference == nullptr) binding.cell->annotated = true;
}

void mark_failed(Context& cx, const std::string& name) {
  Binding& binding = home_of(*cx.scope, name).bindings[name];
  binding.failed = binding.cell == nullptr && !binding.value;
}

void assign_name(Context& cx, const std::string& name, const Value& assigned, Span span) {
  Scope& home = home_of(*cx.scope, name);
  if (home.parent == nullptr && !home.find_live && cx.scope->locals->nonlocals.contains(name)) {
    cx.refuse(Diag::UndefinedName, span, "no enclosing function has a variable '{}'", name);
  }
  if (cx.in_kernel() && home.frame->nest == Nest::Host) {
    cx.refuse(
        Diag::SharedWrite, span,
        "a kernel cannot assign to the host's variable '{}'; store into a view, or use a reduction",
        name);
  }
  Binding& binding = home.bindings[name];
  if (cx.takes_arrays_whole() && assigned.is(TypeKind::View) && is_kernel_array(assigned))
    return assign_name(cx, name, whole::as_value(cx, whole::array_of(cx, assigned)), span);
  if (const auto* call = assigned.as<Expr>(); call != nullptr && call->as<ir::Call>() != nullptr) {
    const Expr argument = returned_argument(cx, *call);
    const bool keeps_name = binding.cell != nullptr && argument.is(binding.cell->symbol);
    if (keeps_name || (!argument.is_copy_of(*call) && cx.knowledge.aliases.contains(span))) {
      cx.emit(ir::Evaluate{*call}, span);
      return keeps_name ? void() : assign_name(cx, name, argument, span);
    }
  }
  note_assignment(cx, home, name, span);
  if (const whole::Array* selection = whole::array_in(assigned);
      selection != nullptr && selection->mask && home.locals->only_added_up.contains(name) &&
      !is_merged(cx, home, name))
    return bind_name(cx, name, whole::as_value(cx, whole::copy_with_mask(cx, *selection)), span);
  Value value = binding.annotation && whole::array_in(assigned) == nullptr
                    ? apply_annotation(cx, *binding.annotation, assigned)
                    : settled(cx, assigned);
  if (const auto copy = is_merged(cx, home, name) ? as_run_time_value(cx, value) : std::nullopt)
    value = *copy;
  if (value.as<Generator>() != nullptr || cx.catalogue().entry_of(value).iterate != nullptr)
    cx.unsupported(value.span, "keeping an iterator in a variable");
  if (whole::array_in(value) != nullptr) return assign_array(cx, home, name, value, span);
  if (value.is("record")) return assign_record(cx, home, name, value, span);
  if (whole::holds_array(value)) whole::name_storages(cx, value, name);
  if (value.as<Expr>() == nullptr) return bind_name(cx, name, snapshot(cx, value), span);
  const Expr& expr = *value.as<Expr>();
  if (&home == cx.scope && bind_constant(cx, home, name, expr, span)) return;
  if (cx.declaring) throw Refusal{};
  if (home.parent == nullptr && home.name != "__main__")
    cx.unsupported(span, "changing a variable of an imported module");

  if (!is_merged(cx, home, name) && bind_as_alias(cx, name, expr, span)) return;
  // An accumulator stays the symbol that it is.
  if (binding.cell != nullptr && binding.cell->inference == nullptr && binding.annotation &&
      binding.annotation->is_small_array())
    return store_elements(cx, cx.module.variable(binding.cell->symbol, span), expr, std::nullopt,
                          span);
  const bool fixed = binding.cell != nullptr && binding.cell->inference == nullptr &&
                     binding.annotation && expr.type().is(TypeKind::Number);
  Cell& cell =
      fixed ? *binding.cell
            : variant(cx, home, name, is_merged(cx, home, name) ? "" : kind_of(expr.type()), span);
  if (!fixed) {
    require_compatible(cx, binding, name, expr.type(), span);
    cell.inference->keeps_python_ints = cx.takes_arrays_whole();
    if (!cell.inference->add(
            expr.type(), span,
            binding.annotation && !binding.annotation->is(TypeKind::None) ? nullptr : &expr)) {
      refuse_conflict(cx, fmt::format("'{}'", name), *cell.inference, expr.type(), span);
    }
    cx.module[cell.symbol].type = *cell.inference->current();
    cell.annotated = binding.annotation && !binding.annotation->is(TypeKind::None);
  }
  record_binding(cx, home, name, binding.cell != &cell, span);
  binding.cell = &cell;
  binding.value.reset();

  const Expr target = *reach(cx, {&cell, {}, cx.module[cell.symbol].type}, span).as<Expr>();
  if (cell.frame != cx.frame) cx.module[target.as<ir::Variable>()->symbol].reference = true;
  cx.round.origins.emplace(cell.symbol, expr);
  if (is_bound_once(cx, home, name) && !home.locals->parameters.contains(name))
    cx.round.set_once.insert(cell.symbol);
  const Expr stored = convert(cx, expr, target.type());
  if (cx.frame->arrays != nullptr) whole::note_value(cx, cell.symbol, stored);
  cx.emit(ir::Assign{target, stored}, span);
}

}  // namespace pk2cpp::frontend
