// Launches, nested parallelism and singles, as Kokkos calls with lambdas.
#include <fmt/format.h>

#include <array>

#include "codegen/function.hpp"
#include "codegen/literals.hpp"
#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {

using namespace ir;

/// How a Parallel's accumulators are handed to Kokkos. Empty if it has none.
struct FunctionWriter::Reduction {
  std::string reducer;     // Its type.
  std::string value_type;  // Of a partial result.
  std::string result;      // The variable that Kokkos fills.
  std::string argument;    // That, or a reducer that refers to it.
  std::string partials;    // The lambda's parameter, if it holds several.
};

/// function(leading..., adapter(adapter_leading..., lambda, adapter_trailing...), result)
struct FunctionWriter::Dispatch {
  std::string function;
  std::vector<std::string> leading;
  std::string adapter = {};
  std::vector<std::string> adapter_leading = {};
  std::vector<std::string> adapter_trailing = {};
};

namespace {

std::string kokkos_function(Pattern pattern, bool recoverable = false) {
  constexpr std::array names = {"parallel_for", "parallel_reduce", "parallel_scan"};
  return std::string(recoverable ? "pk::recoverable::" : "Kokkos::") +
         names[static_cast<std::size_t>(pattern)];
}

std::string reducer_type(Reducer reducer, Scalar scalar) {
  constexpr std::array names = {"Sum",  "Prod", "Min",    "Max",    "BAnd",   "BOr",
                                "LAnd", "LOr",  "MinLoc", "MaxLoc", "MinMax", "MinMaxLoc"};
  return fmt::format("pk::{}<{}>", names[static_cast<std::size_t>(reducer)], scalar_name(scalar));
}

std::string_view range_name(Level level) {
  if (level == Level::ThreadVector) return "Kokkos::ThreadVectorRange";
  return level == Level::TeamVector ? "Kokkos::TeamVectorRange" : "Kokkos::TeamThreadRange";
}

}  // namespace

FunctionWriter::Reduction FunctionWriter::prepare_reduction(const Parallel& parallel) {
  if (parallel.accumulators.empty()) return {};
  std::vector<std::string> reducers;
  std::vector<std::string> types;
  for (const Accumulator& accumulator : parallel.accumulators) {
    const Type& type = module_[accumulator.symbol].type;
    reducers.push_back(reducer_type(accumulator.reducer, type.scalar));
    types.push_back(outline_.type_name(type));
  }
  if (reducers.size() == 1) {
    const std::string& result = variables_[parallel.accumulators[0].result].name;
    // Kokkos 3.4 sums only whole words by itself.
    const bool is_sum = parallel.accumulators[0].reducer == Reducer::Sum &&
                        ir::bit_width(module_[parallel.accumulators[0].symbol].type.scalar) >= 32;
    return {reducers[0], types[0], result, is_sum ? result : call(reducers[0], {result}), ""};
  }
  const std::string reducer = "pk::Combined<" + listed(reducers) + ">";
  const std::string type = "pk::Tuple<" + listed(types) + ">";
  const std::string results = variables_.fresh("results");
  out_.line(type + " " + results + "{};");
  return {reducer, type, results, call(reducer, {results}), variables_.fresh("partials")};
}

std::string FunctionWriter::open_lambda(const Parallel& parallel, const Reduction& reduction) {
  variables_.open_block();
  std::vector<std::string> parameters;
  for (const SymbolId index : parallel.indices) {
    std::string type = "const std::int64_t";
    if (module_[index].type.is(TypeKind::Team)) {
      const auto* policy = parallel.domain[0].as<Variable>();
      type = policy != nullptr && template_parameters_.contains(policy->symbol)
                 ? "typename " + template_parameters_[policy->symbol]
                 : outline_.type_name(parallel.domain[0].type());
      type = fmt::format("const {}::member_type&", type);
    }
    parameters.push_back(parameter(index, type));
  }
  if (!reduction.partials.empty()) {
    parameters.push_back(reduction.value_type + "& " + reduction.partials);
  } else if (!parallel.accumulators.empty()) {
    parameters.push_back(parameter(parallel.accumulators[0].symbol, reduction.value_type + "&"));
  }
  if (parallel.pattern == Pattern::Scan) {
    parameters.push_back(parallel.is_final ? parameter(*parallel.is_final, "const bool") : "bool");
  }
  return call(parallel.level == Level::Launch ? "KOKKOS_LAMBDA" : "[&]", parameters) + " {";
}

void FunctionWriter::finish_lambda(const Parallel& parallel, const Reduction& reduction) {
  for (std::size_t i = 0; !reduction.partials.empty() && i < parallel.accumulators.size(); ++i) {
    const SymbolId id = parallel.accumulators[i].symbol;
    out_.line(fmt::format(
        "{}{}& {} = pk::get<{}>({});", variables_[id].mentioned ? "" : "[[maybe_unused]] ",
        outline_.type_name(module_[id].type), variables_.declare(id), i, reduction.partials));
  }
  block(parallel.body);
  variables_.close_block();
}

void FunctionWriter::dispatch(const Parallel& parallel, const Reduction& reduction,
                              const Dispatch& form) {
  const std::string lambda = open_lambda(parallel, reduction);
  std::vector<std::string> arguments = form.leading;
  arguments.push_back(lambda);
  const std::string one_line = form.function + "(" + listed(arguments);
  if (reduction.argument.empty() && form.adapter.empty() && out_.fits(one_line)) {
    out_.open(one_line);
    finish_lambda(parallel, reduction);
    out_.close("});");
    return;
  }

  constexpr int continuation = 2;
  out_.line(form.function + "(");
  out_.indent(continuation);
  out_.line(listed(form.leading) + ",");
  std::string closing = "}";
  if (!form.adapter.empty()) {
    out_.line(form.adapter + "(");
    out_.indent(continuation);
    if (!form.adapter_leading.empty()) out_.line(listed(form.adapter_leading) + ",");
    if (!form.adapter_trailing.empty()) closing += ", " + listed(form.adapter_trailing);
    closing += ")";
  }
  out_.open(lambda);
  finish_lambda(parallel, reduction);
  out_.close(closing + (reduction.argument.empty() ? ");" : ","));
  if (!form.adapter.empty()) out_.indent(-continuation);
  if (!reduction.argument.empty()) out_.line(reduction.argument + ");");
  out_.indent(-continuation);
}

FunctionWriter::Dispatch FunctionWriter::nested_dispatch(const Parallel& parallel,
                                                         const Reduction& reduction) {
  // Kokkos deduces the index type from the bounds, and may take them by reference.
  const auto bound = [](Code code) { return by_value(convert(std::move(code), Scalar::Int64)); };
  const std::string team = expressions_.loose(parallel.domain[0]).whole();
  const std::string_view range = range_name(parallel.level);
  Dispatch form{
      parallel.pattern == Pattern::Scan ? "pk::parallel_scan" : kokkos_function(parallel.pattern),
      {}};

  if (parallel.level == Level::TeamThreadMD) {
    std::optional<Code> count;
    for (std::size_t axis = 1; axis < parallel.domain.size(); ++axis) {
      const Code extent = bound(evaluate_once(parallel.domain[axis], "extent"));
      form.adapter_trailing.push_back(extent.whole());
      count = count ? infix(*count, "*", extent, Precedence::Product, Scalar::Int64) : extent;
      variables_[parallel.indices[axis - 1]].facts.non_negative = true;
    }
    form.leading = {call(range, {team, count->whole()})};
    form.adapter = "pk::unflatten";
    return form;
  }

  const bool from_zero = integer_value(parallel.domain[1]) == 0;
  const Code start = evaluate_once(parallel.domain[1], "start");
  Code stop = expressions_.loose(parallel.domain[2]);
  variables_[parallel.indices[0]].facts.non_negative = start.facts.non_negative;
  if (parallel.split) {
    form.leading = {call(range, {team, call("pk::lanes", {team})})};
    form.adapter = "pk::split<" + reduction.reducer + ">";
    form.adapter_leading = {team, start.whole(), stop.whole()};
  } else if (from_zero) {  // Kokkos makes nothing of a negative count.
    form.leading = {call(range, {team, bound(stop).whole()})};
  } else {
    const bool is_ordered = start.facts.value && stop.facts.value >= start.facts.value;
    const std::string first = bound(start).whole();
    const std::string end = bound(stop).whole();
    form.leading = {call(range, {team, first, is_ordered ? end : call("pk::max", {first, end})})};
  }
  return form;
}

void FunctionWriter::launch(const Parallel& parallel, const Reduction& reduction) {
  const std::string policy = expressions_.loose(parallel.domain[0]).whole();
  const std::string label = string_literal(parallel.label);
  const bool console = outline_.needs_console(id_);
  const std::string function = kokkos_function(parallel.pattern, console && module_.hosted);
  if (!parallel.domain[0].type().is(TypeKind::TeamPolicy)) {
    if (console) out_.line(call("pk::open_console", {policy}) + ";");
    dispatch(parallel, reduction, {function, {label, policy}});
  } else {
    // The limits on a team depend on the kernel, so the kernel needs a name.
    const std::string body = variables_.fresh("body");
    out_.open("const auto " + body + " = " + open_lambda(parallel, reduction));
    finish_lambda(parallel, reduction);
    out_.close("};");
    std::vector<std::string> fit = {policy, body, "Kokkos::ParallelForTag()"};
    std::vector<std::string> arguments = {label, policy, body};
    if (!reduction.argument.empty()) {
      fit.back() = "Kokkos::ParallelReduceTag()";
      if (reduction.argument != reduction.result) fit.push_back(reduction.argument);
      arguments.push_back(reduction.argument);
    }
    out_.line(call("pk::require_fit", fit) + ";");
    if (console) out_.line(call("pk::open_console", {policy}) + ";");
    out_.line(call(function, arguments) + ";");
  }
  if (console) out_.line(call("pk::flush_console", {policy}) + ";");
}

/// The host has the results by now, so they go back to one worker in a launch of their own.
void FunctionWriter::launch_final(const Parallel& parallel) {
  const Expr& final_call = *parallel.final_call;
  const bool replaces = !final_call.type().is(TypeKind::None);
  const bool console = outline_.needs_console(id_);
  const std::string once = variables_.fresh("once");
  out_.line(assignment("const auto " + once, "=",
                       call("pk::once", {expressions_.loose(parallel.domain[0]).whole()})) +
            ";");
  if (console) out_.line(call("pk::open_console", {once}) + ";");
  const std::string opening =
      kokkos_function(replaces ? Pattern::Reduce : Pattern::For, console && module_.hosted) + "(" +
      string_literal(parallel.label + "_final") + ", " + once;
  const std::string code = expressions_.loose(final_call).whole();
  if (replaces) {
    const std::string value = variables_.fresh("value");
    out_.open(fmt::format("{}, KOKKOS_LAMBDA(std::int64_t, {}& {}) {{", opening,
                          outline_.type_name(final_call.type()), value));
    out_.line(assignment(value, "=", code) + ";");
    out_.close(fmt::format("}}, {}({}));", reducer_type(Reducer::Sum, final_call.type().scalar),
                           variables_[parallel.accumulators[0].result].name));
  } else {
    out_.open(opening + ", KOKKOS_LAMBDA(std::int64_t) {");
    out_.line(code + ";");
    out_.close("});");
  }
  if (console) out_.line(call("pk::flush_console", {once}) + ";");
}

void FunctionWriter::run_by_runner(const Parallel& parallel) {
  std::vector<std::string> leading;
  for (const Expr& operand : parallel.domain)
    leading.push_back(expressions_.loose(operand).whole());
  variables_.open_block();
  std::vector<std::string> parameters;
  for (const SymbolId index : parallel.indices) {
    const Type& type = module_[index].type;
    parameters.push_back(parameter(
        index, type.is(TypeKind::Team)
                   ? "const pk::MemberIn<" + template_parameters_[function_.parameters[0]] + ">&"
                   : "const " + outline_.type_name(type)));
  }
  std::vector<std::string> reducers;
  for (const Accumulator& accumulator : parallel.accumulators) {
    const Type& type = module_[accumulator.symbol].type;
    parameters.push_back(parameter(accumulator.symbol, outline_.type_name(type) + "&"));
    reducers.push_back(call(reducer_type(accumulator.reducer, type.scalar),
                            {variables_[accumulator.result].name}));
  }
  const std::string lambda =
      call(parallel.level == Level::Launch ? "KOKKOS_LAMBDA" : "[&]", parameters) + " {";
  const std::string one_line = parallel.runner + "(" + listed(leading) + ", " + lambda;
  const int continuation = out_.fits(one_line) ? 0 : 2;
  if (continuation > 0) {
    out_.line(parallel.runner + "(");
    out_.indent(continuation);
    out_.line(listed(leading) + ",");
  }
  out_.open(continuation > 0 ? lambda : one_line);
  block(parallel.body);
  out_.close(reducers.empty() ? "});" : "}, " + listed(reducers) + ");");
  out_.indent(-continuation);
  variables_.close_block();
}

void FunctionWriter::write(const Parallel& parallel) {
  if (!parallel.runner.empty()) return run_by_runner(parallel);
  const Reduction reduction = prepare_reduction(parallel);
  if (parallel.level == Level::Launch) {
    launch(parallel, reduction);
  } else {
    dispatch(parallel, reduction, nested_dispatch(parallel, reduction));
  }
  for (std::size_t i = 0; !reduction.partials.empty() && i < parallel.accumulators.size(); ++i) {
    out_.line(fmt::format("{} = pk::get<{}>({});", variables_[parallel.accumulators[i].result].name,
                          i, reduction.result));
  }
  if (parallel.final_call) launch_final(parallel);
}

void FunctionWriter::write(const Single& single) {
  const std::string scope = call(single.per_team ? "Kokkos::PerTeam" : "Kokkos::PerThread",
                                 {expressions_.loose(single.team).whole()});
  out_.open("Kokkos::single(" + listed({scope, "[&] {"}));
  block(single.body);
  out_.close("});");
  for (const SymbolId id : single.broadcast) {
    out_.line(call("pk::broadcast", {scope, variables_[id].name}) + ";");
  }
}

}  // namespace pk2cpp::codegen
