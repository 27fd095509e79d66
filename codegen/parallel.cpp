// Launches, nested parallelism and singles, as Kokkos calls with lambdas.
#include <fmt/core.h>

#include <array>

#include "codegen/function.hpp"
#include "codegen/literals.hpp"
#include "codegen/wrap.hpp"
#include "ir/analysis/effects.hpp"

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

std::string_view range_name(Level level) {
  if (level == Level::ThreadVector) return "Kokkos::ThreadVectorRange";
  return level == Level::TeamVector ? "Kokkos::TeamVectorRange" : "Kokkos::TeamThreadRange";
}

/// Whether a support function or a functor of its own brings the reducer.
bool takes_bare_result(const Parallel& parallel) {
  return parallel.schedule == Schedule::Walk || parallel.schedule == Schedule::OnePass;
}

/// Kokkos 3.4 sums only whole words by itself.
bool is_plain_sum(const Parallel& parallel, const Module& module) {
  return parallel.accumulators.size() == 1 && parallel.accumulators[0].reducer == Reducer::Sum &&
         module[parallel.accumulators[0].symbol].type.is(TypeKind::Number) &&
         ir::bit_width(module[parallel.accumulators[0].symbol].type.scalar()) >= 32;
}

bool is_folded_scan(const Parallel& parallel) {
  return parallel.pattern == Pattern::Scan && parallel.accumulators[0].reducer != Reducer::Sum;
}

}  // namespace

FunctionWriter::Reduction FunctionWriter::prepare_reduction(const Parallel& parallel) {
  if (parallel.accumulators.empty()) return {};
  const std::string reducer = outline_.reducer(parallel);
  const std::string type = outline_.value_type(parallel);
  if (is_folded_scan(parallel)) {
    const std::string total = variables_.fresh("total");
    out_.line("pk::Folded<" + reducer + "> " + total + ";");
    return {reducer, type, total, total, ""};
  }
  if (parallel.accumulators.size() == 1) {
    const std::string& result = variables_[parallel.accumulators[0].result].name;
    const bool is_bare = takes_bare_result(parallel) || is_plain_sum(parallel, module_);
    return {reducer, type, result, is_bare ? result : call(reducer, {result}), ""};
  }
  const std::string results = variables_.fresh("results");
  out_.line(type + " " + results + "{};");
  return {reducer, type, results, takes_bare_result(parallel) ? results : call(reducer, {results}),
          variables_.fresh("partials")};
}

std::vector<std::string> FunctionWriter::body_parameters(const Parallel& parallel,
                                                         const Reduction& reduction,
                                                         const std::string& member_type) {
  variables_.open_block();
  std::vector<std::string> parameters;
  for (const SymbolId index : parallel.indices) {
    const bool is_team = module_[index].type.is(TypeKind::Team);
    parameters.push_back(
        parameter(index, is_team ? "const " + member_type + "&" : "const std::int64_t"));
  }
  if (!reduction.partials.empty() && !parallel.accumulators.empty()) {
    parameters.push_back(reduction.value_type + "& " + reduction.partials);
  } else if (!parallel.accumulators.empty()) {
    parameters.push_back(parameter(parallel.accumulators[0].symbol, reduction.value_type + "&"));
  }
  if (parallel.pattern == Pattern::Scan) {
    parameters.push_back(parallel.is_final ? parameter(*parallel.is_final, "const bool") : "bool");
  }
  return parameters;
}

std::string FunctionWriter::open_lambda(const Parallel& parallel, const Reduction& reduction) {
  const std::string policy =
      parallel.level == Level::Launch ? variables_[function_.parameters[0]].generic : "";
  const std::string member_type =
      function_.internal ? "pk::TeamOf<" + policy + ">" : "typename " + policy + "::member_type";
  return call(parallel.level == Level::Launch ? "KOKKOS_LAMBDA" : "[&]",
              body_parameters(parallel, reduction, member_type)) +
         " {";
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

void FunctionWriter::dispatch(const Parallel& parallel, const Reduction& reduction, Dispatch form) {
  if (is_folded_scan(parallel)) form.adapter = "pk::folding<" + reduction.reducer + ">";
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
  if (parallel.schedule == Schedule::Split) {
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
  // An array function has many launches, and the console makes each one that opens it wait.
  const bool may_report = !function_.dataflow || needs_console(parallel.body, module_);
  const bool console = may_report && outline_.needs_console(id_);
  const std::string function =
      kokkos_function(parallel.pattern, may_report && outline_.throws(id_));
  if (parallel.schedule == Schedule::OnePass) {
    dispatch(parallel, reduction, {"pk::scan_in_one_pass", {label, policy}});
  } else if (parallel.schedule == Schedule::Brief || parallel.schedule == Schedule::Walk) {
    const std::string body = variables_.fresh("body");
    out_.open("const auto " + body + " = " + open_lambda(parallel, reduction));
    finish_lambda(parallel, reduction);
    out_.close("};");
    Launch launch{function, label, policy, body, reduction.argument};
    if (parallel.domain[0].as<Variable>() == nullptr)
      out_.line(
          assignment("const auto " + (launch.policy = variables_.fresh("points")), "=", policy) +
          ";");
    if (console) out_.line(call("pk::open_console", {launch.policy}) + ";");
    write_launch(parallel, std::move(launch), variables_.fresh("walk"));
  } else if (parallel.schedule == Schedule::Teams ||
             !parallel.domain[0].type().is(TypeKind::TeamPolicy)) {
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
  std::vector<std::string> arguments = {string_literal(parallel.label + "_final"), once,
                                        variables_.fresh("finish")};
  std::string parameters = "std::int64_t";
  std::string code = expressions_.loose(final_call).whole();
  if (replaces) {
    const std::string value = variables_.fresh("value");
    parameters += ", " + outline_.type_name(final_call.type()) + "& " + value;
    code = assignment(value, "=", code);
    arguments.push_back(call(reducer_name(Reducer::Sum, final_call.type().scalar()),
                             {variables_[parallel.accumulators[0].result].name}));
  }
  out_.open("const auto " + arguments[2] + " = KOKKOS_LAMBDA(" + parameters + ") {");
  out_.line(code + ";");
  out_.close("};");
  out_.line(call(kokkos_function(replaces ? Pattern::Reduce : Pattern::For, outline_.throws(id_)),
                 arguments) +
            ";");
  if (console) out_.line(call("pk::flush_console", {once}) + ";");
}

void FunctionWriter::move_in(const Home& home) {
  for (const std::string& name : home.taken) variables_.forbid(name);
  variables_.forbid(home.member_type);
  for (std::size_t i = 0; i < home.arguments.size(); ++i) {
    variables_[function_.parameters[i + 1]].name = home.arguments[i];
    variables_[function_.parameters[i + 1]].generic = home.generics[i];
  }
  variables_[function_.parameters[0]].name = home.policy;
  variables_[function_.parameters[0]].generic = home.policy_type;
}

void FunctionWriter::write_members(const Parallel& launch, const Home& home) {
  move_in(home);
  const std::vector<std::string> tag(home.tag.empty() ? 0 : 1, home.tag);
  const auto open = [&](const std::string& name, std::vector<std::string> parameters) {
    parameters.insert(parameters.begin(), tag.begin(), tag.end());
    out_.open(call("KOKKOS_FUNCTION void " + name, parameters) + " const {");
  };
  const auto close = [&] {
    out_.close("}");
    out_.blank();
  };

  Reduction reduction;
  if (launch.pattern != Pattern::For)
    reduction = {outline_.reducer(launch), outline_.value_type(launch), "", "", ""};
  if (launch.accumulators.size() > 1) reduction.partials = variables_.fresh("partials");
  if (launch.domain[0].type().is(TypeKind::TeamPolicy))
    out_.line("template <class " + home.member_type + ">");
  open("operator()", body_parameters(launch, reduction, home.member_type));
  finish_lambda(launch, reduction);
  close();

  if (launch.pattern != Pattern::For && !is_plain_sum(launch, module_)) {
    const std::string into = variables_.fresh("into");
    const std::string other = variables_.fresh("other");
    const std::string partial = "pk::Partial<" + reduction.value_type + ">& ";
    open("init", {reduction.value_type + "& " + into});
    out_.line(assignment(into, "=", reduction.reducer + "::identity()") + ";");
    out_.close("}");
    open("join", {partial + into, "const " + partial + other});
    out_.line(call("pk::fold<" + reduction.reducer + ">", {into, other}) + ";");
    close();
  }
  if (!launch.final_call) return;

  const std::string result = variables_.fresh("result");
  for (std::size_t i = 0; i < launch.accumulators.size(); ++i) {
    variables_[launch.accumulators[i].result].name =
        reduction.partials.empty() ? result : fmt::format("pk::get<{}>({})", i, result);
  }
  const std::string code = expressions_.loose(*launch.final_call).whole();
  open("final", {reduction.value_type + "& " + result});
  out_.line((launch.final_call->type().is(TypeKind::None) ? code : assignment(result, "=", code)) +
            ";");
  close();
}

void FunctionWriter::write(const Parallel& parallel) {
  if (parallel.level == Level::Host || parallel.schedule == Schedule::OneKernel ||
      parallel.schedule == Schedule::Crew || parallel.schedule == Schedule::Product)
    return call_leaf(parallel);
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
  if (is_folded_scan(parallel))
    out_.line(variables_[parallel.accumulators[0].result].name + " = " + reduction.result +
              ".value;");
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
