#include "codegen/function.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

/// Whether a C++ compiler can see that the end of the block is never reached.
bool always_returns(const Block& block) {
  return std::any_of(block.begin(), block.end(), [](const Stmt& stmt) {
    if (const auto* loop = stmt.as<While>()) {
      return integer_value(loop->condition) == 1 && !breaks_out(loop->body);
    }
    if (const auto* call = stmt.as<Evaluate>()) {
      return call->value.is(Builtin::Fail) || call->value.is(Builtin::Raise) ||
             call->value.is(Builtin::Exit);
    }
    if (stmt.as<If>() == nullptr) return stmt.as<Return>() != nullptr;
    const std::vector<const Block*> blocks = blocks_of(stmt);
    return std::all_of(blocks.begin(), blocks.end(),
                       [](auto* body) { return always_returns(*body); });
  });
}

}  // namespace

FunctionWriter::FunctionWriter(const Module& module, const Outline& outline, FunctionId id,
                               Writer& out)
    : module_(module),
      outline_(outline),
      id_(id),
      function_(module[id]),
      out_(out),
      variables_(module, outline, function_),
      expressions_(module, outline, variables_, function_) {}

void FunctionWriter::write_declaration() { signature(";"); }

void FunctionWriter::write_definition() {
  out_.comments(function_.comments);
  signature(" {");
  out_.indent(1);
  const auto holds_policy = [&](const Stmt& stmt) {
    return stmt.as<Declare>() != nullptr && module_[stmt.as<Declare>()->symbol].type.is_policy();
  };
  if (function_.dataflow && has_statement(function_.body, holds_policy))
    out_.line("using Space [[maybe_unused]] = pk::SpaceOf<" +
              variables_[function_.parameters[0]].generic + ">;");
  write_check();
  write_general("");
  write_versions("", "");
  block(function_.body);
  if (!function_.result.is(TypeKind::None) && !always_returns(function_.body)) {
    out_.line("return {};");
  }
  out_.close("}");
}

std::string FunctionWriter::parameter(SymbolId id, const std::string& type) {
  const std::string& name = variables_.declare(id);
  const Variables::Use& use = variables_[id];
  if (!use.mentioned) return fmt::format("{} /*{}*/", type, name);
  const bool is_used = use.read || type.ends_with('&');
  return fmt::format("{}{} {}", is_used ? "" : "[[maybe_unused]] ", type, name);
}

void FunctionWriter::signature(std::string_view ending) {
  std::vector<std::string> generics;
  std::vector<std::string> parameters;
  const bool changes_nothing = function_.kind == FunctionKind::Device &&
                               std::ranges::none_of(function_.parameters, [&](SymbolId id) {
                                 return module_[id].reference;
                               });
  for (const SymbolId id : function_.parameters) {
    const Symbol& symbol = module_[id];
    if (changes_nothing && !variables_[id].assigned &&
        (symbol.type.is(TypeKind::FixedList) || symbol.type.is(TypeKind::Struct))) {
      parameters.push_back(parameter(id, "const " + outline_.type_name(symbol.type) + "&"));
      continue;
    }
    const std::string generic = generic_name(symbol.name, symbol.type);
    if (generic.empty() || function_.kind == FunctionKind::Host || symbol.reference ||
        variables_[id].assigned) {
      // Host handles are copied, since the function may replace the one that it was given.
      parameters.push_back(
          parameter(id, outline_.type_name(symbol.type) + (symbol.reference ? "&" : "")));
      continue;
    }
    // No template parameter may share the name of its template.
    std::string type = variables_.fresh(generic);
    if (type == outline_.name(id_) || type == outline_.namespace_name) {
      type = variables_.fresh(generic);
    }
    generics.push_back("class " + type);
    parameters.push_back(parameter(id, "const " + type + "&"));
    variables_[id].generic = std::move(type);
  }
  out_.at(function_.span);
  if (!generics.empty()) out_.line("template <" + listed(generics) + ">");
  std::string head = outline_.type_name(function_.result) + " " + outline_.name(id_);
  if (function_.kind == FunctionKind::Device) {
    head.insert(0, function_.outlined ? "[[gnu::noinline]] KOKKOS_INLINE_FUNCTION "
                                      : "KOKKOS_INLINE_FUNCTION ");
  } else if (!module_.entry && generics.empty()) {
    head.insert(0, "inline ");
  }
  out_.line(call(head, parameters).append(ending));
}

}  // namespace pk2cpp::codegen
