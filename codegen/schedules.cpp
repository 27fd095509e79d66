// What a schedule adds around a body: the tests for versions, a walk, or a leaf of the support
// headers.
#include <fmt/core.h>

#include <algorithm>

#include "codegen/function.hpp"
#include "codegen/literals.hpp"
#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

std::string leaf_name(Schedule schedule) {
  switch (schedule) {
    case Schedule::OneKernel: return "pk::as_one_kernel";
    case Schedule::Crew: return "pk::in_crew";
    case Schedule::Product: return "pk::in_tiles";
    case Schedule::Shares: return "pk::in_shares";
    case Schedule::Turns: return "pk::in_turns";
    default: return "pk::in_lanes";
  }
}

bool is_within_worker(const Parallel& parallel) {
  return parallel.schedule == Schedule::Lanes || parallel.schedule == Schedule::Crew;
}

/// A worker that has copies of the variables around it can keep them in registers.
bool can_copy_variables(const Parallel& parallel, const Module& module) {
  SymbolSet outer = assigned_in(parallel.body, module);
  walk(parallel.body, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) outer.erase(declare->symbol);
    if (const auto* inner = stmt.as<Parallel>()) {
      for (const Accumulator& partial : inner->accumulators) outer.erase(partial.symbol);
    }
  });
  for (const Accumulator& partial : parallel.accumulators) outer.erase(partial.symbol);
  return !is_within_worker(parallel) && outer.empty();
}

}  // namespace

void FunctionWriter::write_check() {
  for (const Expr& check : function_.checks) out_.line(expressions_.loose(check).whole() + ";");
}

void FunctionWriter::write_general(const std::string& result) {
  for (const Function::Version& version : function_.general) {
    const std::string code = expressions_.loose(version.call).whole();
    out_.open("if (" + expressions_.loose(*version.values).whole() + ") {");
    out_.line("return " + (result.empty() ? code : call("pk::deliver", {result, code})) + ";");
    out_.close("}");
  }
}

void FunctionWriter::write_versions(const std::string& result, const std::string& result_type) {
  for (const auto& [types, values, version] : function_.versions) {
    Code test = expressions_.loose(*types);
    std::string code = expressions_.loose(version).whole();
    if (!result.empty()) {
      const Code waits{fmt::format("pk::may_wait<{}, {}>",
                                   variables_[function_.parameters[0]].generic, result_type)};
      test = infix(std::move(test), "&&", waits, Precedence::And, Scalar::Bool);
      code = call("pk::deliver", {result, code});
    }
    out_.open("if constexpr (" + test.whole() + ") {");
    out_.open("if (" + expressions_.loose(*values).whole() + ") {");
    out_.line("return " + code + ";");
    out_.close("}");
    out_.close("}");
  }
}

void FunctionWriter::write_launch(const Parallel& parallel, Launch launch,
                                  const std::string& walk) {
  const std::vector<std::string> result(launch.result.empty() ? 0 : 1, launch.result);
  const std::string operations = fmt::format("pk::Operations<{}>", parallel.operations);
  std::string in_place = call("pk::ran_in_place<" + operations + ">", {launch.policy, launch.body});
  if (parallel.schedule == Schedule::Walk) {
    std::vector<std::string> order = {expressions_.loose(parallel.domain[1]).whole()};
    if (!same(parallel.domain[1], parallel.domain[2]))
      order.push_back(expressions_.loose(parallel.domain[2]).whole());
    std::vector<std::string> traits = {"pk::Along<" + listed(order) + ">"};
    if (parallel.operations > 0 || !result.empty()) traits.push_back(operations);
    if (!result.empty()) traits.push_back(outline_.reducer(parallel));
    out_.line(assignment("const auto " + walk, "=",
                         call("pk::walk<" + listed(traits) + ">", {launch.policy, launch.body})) +
              ";");
    in_place = call(walk + ".ran_in_place", result);
    launch.policy = call(walk + ".range", {launch.policy});
    launch.body = walk;
  }
  std::vector<std::string> arguments = {launch.label, launch.policy, launch.body};
  arguments.insert(arguments.end(), result.begin(), result.end());
  const bool may_be_brief = parallel.operations > 0 && !function_.internal;
  if (may_be_brief) out_.open("if (!" + in_place + ") {");
  out_.line(call(launch.function, arguments) + ";");
  if (may_be_brief) out_.close("}");
}

void FunctionWriter::call_leaf(const Parallel& parallel) {
  std::vector<std::string> leading;
  if (!is_within_worker(parallel)) leading.push_back(string_literal(parallel.label));
  for (const Expr& operand : parallel.domain)
    leading.push_back(expressions_.loose(operand).whole());
  variables_.open_block();
  std::vector<std::string> parameters;
  for (const SymbolId index : parallel.indices) {
    const Type& type = module_[index].type;
    parameters.push_back(parameter(
        index, type.is(TypeKind::Team)
                   ? "const pk::CrewOf<" + variables_[function_.parameters[0]].generic + ">&"
                   : "const " + outline_.type_name(type)));
  }
  std::vector<std::string> reducers;
  for (const Accumulator& accumulator : parallel.accumulators) {
    const Type& type = module_[accumulator.symbol].type;
    parameters.push_back(parameter(accumulator.symbol, outline_.type_name(type) + "&"));
    reducers.push_back(call(outline_.reducer_for(accumulator.reducer, type),
                            {variables_[accumulator.result].name}));
  }
  const char* capture = parallel.level == Level::Launch         ? "KOKKOS_LAMBDA"
                        : can_copy_variables(parallel, module_) ? "[=]"
                                                                : "[&]";
  const std::string lambda = call(capture, parameters) + " {";
  // A crew's loop counts its operations only if it is short enough to be taken in batches.
  const bool has_batches = parallel.schedule == Schedule::Crew && parallel.operations > 0;
  const std::string name = leaf_name(parallel.schedule) + (has_batches ? "</*Batch=*/4>" : "");
  const std::string one_line = name + "(" + listed(leading) + ", " + lambda;
  const int continuation = out_.fits(one_line) ? 0 : 2;
  if (continuation > 0) {
    out_.line(name + "(");
    out_.indent(continuation);
    out_.line(listed(leading) + ",");
  }
  out_.open(continuation > 0 ? lambda : one_line);
  block(parallel.body);
  out_.close(reducers.empty() ? "});" : "}, " + listed(reducers) + ");");
  out_.indent(-continuation);
  variables_.close_block();
}

}  // namespace pk2cpp::codegen
