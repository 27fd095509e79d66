#include "codegen/interface.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "codegen/literals.hpp"
#include "codegen/wrap.hpp"
#include "ir/text.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

/// "a, b and c"
std::string in_words(const std::vector<std::string>& items, std::string_view conjunction) {
  if (items.size() == 1) return items[0];
  return fmt::format("{} {} {}", separated(std::span(items).first(items.size() - 1), ", "),
                     conjunction, items.back());
}

std::string joined(const std::vector<std::string>& terms, std::string_view op) {
  return aligned(separated(terms, fmt::format(" {}{}", op, gap)));
}

std::string negated(const std::vector<std::string>& tests) {
  if (tests.size() > 1) return "!(" + joined(tests, "&&") + ")";
  return tests[0].starts_with('!') ? tests[0].substr(1) : "!" + tests[0];
}

Argument as_only_read(Argument argument) {
  argument.written = false;
  return argument;
}

std::string policy_description(const Kernel& kernel) {
  if (kernel.launch == nullptr) return "an instance of an execution space";
  const Type& policy = kernel.launch->domain[0].type();
  if (policy.is(TypeKind::MDRangePolicy))
    return fmt::format("a Kokkos::MDRangePolicy of rank {}", policy.rank());
  return policy.is(TypeKind::TeamPolicy) ? "a Kokkos::TeamPolicy"
                                         : "a count or a Kokkos::RangePolicy";
}

/// Keeps the names that the kernels' code refers to from being hidden.
void forbid_outer_names(const Module& module, const Outline& outline, const Variant& variant,
                        NamePool& pool) {
  for (const Kernel& kernel : variant.kernels) {
    pool.forbid(kernel.name);
    pool.forbid(kernel.tag);
    for (const Expr& expr : module[kernel.launcher].preamble()) {
      if (const auto* callee = expr.as<Call>()) pool.forbid(outline.name(callee->function));
    }
    walk_expressions(module[kernel.launcher].body, [&](const Expr& expr) {
      if (const auto* callee = expr.as<Call>()) pool.forbid(outline.name(callee->function));
      const auto* variable = expr.as<Variable>();
      if (variable != nullptr && is_named_constant(module[variable->symbol]))
        pool.forbid(outline.name(variable->symbol));
    });
  }
  for (const std::string_view name : functor_protocol) pool.forbid(std::string(name));
  pool.forbid("init");
}

}  // namespace

Interface::Interface(const Module& module, const Outline& outline, const Export& owner,
                     const Variant& variant)
    : module_(module), outline_(outline), owner_(owner), variant_(variant) {
  NamePool pool(&outline.type_names);
  forbid_outer_names(module, outline, variant, pool);
  for (const Argument& argument : variant.arguments) pool.expect(argument.name);
  for (const Argument& argument : variant.arguments) names.push_back(pool.take(argument.name));

  // The user's own variables keep their names.
  for (const Kernel& kernel : variant.kernels) {
    ir::walk(module[kernel.launcher].body, [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      if (declare != nullptr && !module[declare->symbol].temporary &&
          module[declare->symbol].name != "result")
        pool.expect(module[declare->symbol].name);
    });
  }
  pool.forbid(owner.name);
  pool.forbid(outline.namespace_name);
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string generic = generic_name(variant.arguments[i].name, variant.arguments[i].type);
    const bool is_checked = std::ranges::any_of(
        owner.variants, [&](const Variant& each) { return each.arguments[i].integers_only; });
    if (generic.empty() && (decides(i) || is_checked)) generic = camel_case(names[i]) + "Number";
    generics.push_back(variant.arguments[i].column ? column_type(i)
                       : generic.empty()           ? ""
                                                   : pool.take(generic, true));
  }
  const bool is_program = variant.kernels[0].launch == nullptr;
  policy = pool.take(is_program ? "space" : "policy", true);
  policy_type = pool.take(is_program ? "ExecutionSpace" : "Policy", true);
  result = pool.take("result", true);
  result_type = pool.take("Result", true);
  member_type = pool.take("Member", true);
  misfit = pool.take("misfit", true);
  range = pool.take("range", true);
  body = pool.take("body", true);
  walk = pool.take("walk", true);
  guard = pool.take("guard", true);
}

std::vector<std::string> Interface::given() const {
  const auto is_column = [](const Argument& argument) { return argument.column.has_value(); };
  return {names.begin(), names.end() - std::ranges::count_if(variant_.arguments, is_column)};
}

std::string Interface::column_type(std::size_t argument) const {
  const Argument& column = variant_.arguments[argument];
  const Type* member = &variant_.arguments[column.column->records].type.element();
  for (const std::size_t field : column.column->fields)
    member = &module_[innermost_of(*member).record()].fields[field].type;
  const int rank = column.type.rank();
  return fmt::format("pk::Subview<{}, {}{}>", outline_.type_name(column.type.element()), rank,
                     member->is(TypeKind::FixedList) ? fmt::format(", {}", rank - 1) : "");
}

void Interface::write_columns(Writer& out) const {
  for (std::size_t i = given().size(); i < names.size(); ++i) {
    const Argument::Column& column = *variant_.arguments[i].column;
    std::vector<std::string> operands = {names[column.records]};
    const Type* member = &variant_.arguments[column.records].type.element();
    for (const std::size_t field : column.fields) {
      const RecordId owner = innermost_of(*member).record();
      operands.push_back("&" + outline_.name(owner) + "::" + outline_.field_name(owner, field));
      member = &module_[owner].fields[field].type;
    }
    out.line(assignment("const auto " + names[i], "=", call("pk::field", operands)) + ";");
  }
}

bool Interface::decides(std::size_t argument) const {
  return std::ranges::count(owner_.deciding, argument) > 0;
}

std::vector<std::string> Interface::generic_names(bool of_numbers) const {
  std::vector<std::string> chosen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!generics[i].empty() && !variant_.arguments[i].column &&
        (of_numbers || !variant_.arguments[i].type.is(TypeKind::Number)))
      chosen.push_back(generics[i]);
  }
  return chosen;
}

std::vector<std::string> Interface::parameters() const {
  std::vector<std::string> all;
  for (std::size_t i = 0; i < given().size(); ++i) {
    const std::string type = generics[i].empty() ? outline_.type_name(variant_.arguments[i].type)
                                                 : "const " + generics[i] + "&";
    all.push_back(type + " " + names[i]);
  }
  return all;
}

std::string Interface::stored_type(std::size_t argument) const {
  const Argument& stored = variant_.arguments[argument];
  if (stored.column) return generics[argument];
  if (stored.type.is(TypeKind::View)) {
    return fmt::format("pk::{}<{}, {}, {}>", stored.written ? "Output" : "Input",
                       generics[argument], outline_.type_name(stored.type.element()),
                       stored.type.rank());
  }
  return stored.type.is(TypeKind::RandomPool) ? generics[argument]
                                              : outline_.type_name(stored.type);
}

std::string Interface::type_test(const Argument& argument, const std::string& generic) const {
  if (argument.type.is(TypeKind::Number))
    return fmt::format("pk::is_number<{}, {}>", generic, outline_.type_name(argument.type));
  std::string test =
      fmt::format("pk::is_{}view<{}, {}, {}>", argument.written ? "writable_" : "", generic,
                  outline_.type_name(argument.type.element()), argument.type.rank());
  if (!argument.has_static_extents) return test;
  std::vector<std::string> operands = {generic};
  for (int axis = 0; axis < argument.type.rank(); ++axis)
    operands.push_back(std::to_string(argument.type.extents().at(axis)));
  return "(" + joined({test, "pk::has_static_extents<" + listed(operands) + ">"}, "&&") + ")";
}

std::string Interface::description(const Argument& argument) const {
  const Type& type = argument.type;
  if (type.is(TypeKind::RandomPool))
    return fmt::format("a Kokkos::Random_XorShift{}_Pool", type.get<RandomPoolType>().state_bits);
  if (argument.integers_only) return "an integer";
  if (!type.is(TypeKind::View)) return outline_.type_name(type);
  std::string element = (argument.written ? "non-const " : "") + outline_.type_name(type.element());
  if (type.element().is_half()) element += " (the bits of float16)";
  if (!argument.has_static_extents)
    return fmt::format("a rank-{} view of {}", type.rank(), element);
  for (int axis = 0; axis < type.rank(); ++axis) {
    const int length = type.extents().at(axis);
    element += length != 0 ? fmt::format("[{}]", length) : "*";
  }
  return "a view of " + element;
}

std::vector<std::string> Interface::choice_of(const Variant& variant) const {
  std::vector<std::string> tests;
  tests.reserve(owner_.deciding.size());
  for (const std::size_t i : owner_.deciding)
    tests.push_back(type_test(as_only_read(variant.arguments[i]), generics[i]));
  for (const Variant& twin : owner_.variants) {
    if (!are_twins(variant, twin)) continue;
    std::vector<std::string> refused;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (variant.arguments[i].integers_only)
        tests.push_back(type_test(variant.arguments[i], generics[i]));
      if (twin.arguments[i].integers_only)
        refused.push_back(type_test(twin.arguments[i], generics[i]));
    }
    if (!refused.empty()) tests.push_back(negated(refused));
  }
  return tests;
}

std::string Interface::condition() const {
  if (&variant_ != owner_.variants.data()) return joined(choice_of(variant_), "&&");
  std::vector<std::string> others;
  for (std::size_t i = 1; i < owner_.variants.size(); ++i)
    others.push_back(negated(choice_of(owner_.variants[i])));
  return others.empty() ? "" : joined(others, "&&");
}

std::vector<Requirement> Interface::of_arguments() const {
  std::vector<std::string> deciding;
  deciding.reserve(owner_.deciding.size());
  for (const std::size_t i : owner_.deciding) deciding.push_back(names[i]);
  std::vector<Requirement> requirements;
  const auto add = [&](std::size_t i) {
    const Argument& argument = variant_.arguments[i];
    std::vector<std::string> kinds = {description(argument)};
    for (const Variant& other : owner_.variants) {
      const std::string kind = description(other.arguments[i]);
      if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
    }
    std::string message = names[i] + " must be " + (decides(i) ? in_words(kinds, "or") : kinds[0]);
    if (kinds.size() > 1 && (!decides(i) || deciding.size() > 1)) {
      std::vector<std::string> others = deciding;
      std::erase(others, names[i]);
      message += ", to go with " + in_words(others, "and");
    }
    requirements.push_back({type_test(argument, generics[i]), std::move(message)});
  };
  std::ranges::for_each(owner_.deciding, add);
  for (std::size_t i = 0; i < given().size(); ++i) {
    const Argument& argument = variant_.arguments[i];
    if (!decides(i) && (argument.type.is(TypeKind::View) || argument.integers_only)) add(i);
  }
  return requirements;
}

Requirement Interface::of_policy(const Kernel& kernel) const {
  const std::string message = policy + " must be " + policy_description(kernel);
  if (kernel.launch == nullptr) return {"pk::has_space<" + policy_type + ">", message};
  const Type& type = kernel.launch->domain[0].type();
  const std::string test =
      type.is(TypeKind::MDRangePolicy)
          ? fmt::format("pk::is_md_range<{}, {}>", policy_type, type.rank())
          : fmt::format("pk::is_{}<{}>", type.is(TypeKind::TeamPolicy) ? "teams" : "range",
                        policy_type);
  return {test, message + ", untagged"};
}

std::string Interface::space_type() const { return "pk::SpaceFor<" + policy_type + ", Space>"; }

std::vector<Requirement> Interface::of_spaces(const Kernel& kernel) const {
  std::vector<std::string> types = {space_type()};
  std::vector<std::string> views;
  for (const std::size_t i : kernel.arguments) {
    if (!variant_.arguments[i].type.is(TypeKind::View) || variant_.arguments[i].column) continue;
    types.push_back(generics[i]);
    views.push_back(names[i]);
  }
  if (views.empty()) return {};
  return {{"pk::can_access<" + listed(types) + ">",
           "the execution space cannot access the memory of " + in_words(views, "or")}};
}

Requirement Interface::of_result(const Kernel& kernel) const {
  const std::string type = outline_.value_type(*kernel.launch);
  return {"pk::is_result<" + listed({space_type(), result_type, type}) + ">",
          fmt::format("{} must be a {} or an accessible rank-0 view of one", result, flat(type))};
}

void Interface::write_checks(const std::string& subject,
                             const std::vector<Requirement>& requirements, Writer& out) const {
  if (requirements.empty()) return;
  std::vector<std::string> tests;
  tests.reserve(requirements.size());
  for (const Requirement& requirement : requirements) tests.push_back(requirement.test);
  out.line("constexpr int " + misfit + " = " + call("pk::first_false", tests) + ";");
  for (std::size_t i = 0; i < requirements.size(); ++i) {
    out.line(call("static_assert", {fmt::format("{} != {}", misfit, i + 1),
                                    string_literal(subject + ": " + requirements[i].message)}) +
             ";");
  }
}

void Interface::write_table(const Kernel* kernel, bool with_arguments, Writer& out) const {
  std::vector<std::pair<std::string, std::string>> rows;
  if (kernel != nullptr) rows.emplace_back(policy, policy_description(*kernel));
  for (std::size_t i = 0; with_arguments && i < given().size(); ++i) {
    const Argument& argument = variant_.arguments[i];
    const char* use = !argument.type.is(TypeKind::View) ? ""
                      : argument.written                ? ", written"
                                                        : ", only read";
    rows.emplace_back(names[i], description(as_only_read(argument)) + use);
  }
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  for (const auto& [name, text] : rows) out.comment(fmt::format("   {:{}}  {}", name, width, text));
}

}  // namespace pk2cpp::codegen
