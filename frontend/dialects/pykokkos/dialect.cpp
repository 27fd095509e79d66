#include "frontend/dialects/pykokkos/dialect.hpp"

#include "frontend/dialects/common/casts.hpp"
#include "frontend/dialects/common/math.hpp"
#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/dialects/pykokkos/array_functions.hpp"
#include "frontend/dialects/pykokkos/atomics.hpp"
#include "frontend/dialects/pykokkos/launchers.hpp"
#include "frontend/dialects/pykokkos/launches.hpp"
#include "frontend/dialects/pykokkos/library.hpp"
#include "frontend/dialects/pykokkos/nested.hpp"
#include "frontend/dialects/pykokkos/philox.hpp"
#include "frontend/dialects/pykokkos/policies.hpp"
#include "frontend/dialects/pykokkos/random.hpp"
#include "frontend/dialects/pykokkos/sorting.hpp"
#include "frontend/dialects/pykokkos/views.hpp"
#include "frontend/dialects/pykokkos/workloads.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/record_types.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

/// Their members are also members of the package.
bool is_enumeration(std::string_view path) {
  return path == "pk.ExecutionSpace" || path == "pk.MemorySpace" || path == "pk.Layout" ||
         path == "pk.Trait" || path == "pk.DataType" || path == "pk.Iterate";
}

/// A kernel may leave out the `self.` before an annotated field.
std::optional<Value> read_bare_field(Context& cx, const std::string& name, Span span) {
  const Scope* method = cx.scope;
  while (method != nullptr && !method->self) method = method->parent;
  if (method == nullptr || !cx.frame->converts) return std::nullopt;
  if (method->owner == nullptr || !method->owner->annotated_fields.contains(name))
    return std::nullopt;
  const auto* self = method->self->as<Expr>();
  if (self != nullptr && self->type().is(TypeKind::Struct)) return std::nullopt;
  const Value object =
      self == nullptr
          ? *method->self
          : reach(cx, {cx.round.cell_of.at(self->as<ir::Variable>()->symbol), {}, self->type()},
                  span);
  return object_attribute(cx, object, name, span);
}

/// Whether the code is that of a helper, whose workunit has an argument of this name.
bool names_launch_argument(const Context& cx, const std::string& name) {
  const Scope* kernel = cx.frame->kernel_scope;
  return kernel != nullptr && cx.frame != kernel->frame && kernel->launch_arguments.contains(name);
}

/// PyKokkos makes a workunit's arguments the fields of a class, and its helpers the methods.
Value read_launch_argument(Context& cx, const std::string& name, Span span) {
  cx.round.redo |= !std::exchange(cx.knowledge.helpers_read_arguments, true);
  return read_binding(cx, *cx.frame->kernel_scope, name, span);
}

Value printf(Invocation& call) {
  const Values& values = call.variadic(1);
  return call.perform(Builtin::Printf,
                      percent_operands(call.cx, values[0], {values.begin() + 1, values.end()}));
}

void add_numbers(Catalogue& catalogue) {
  using namespace common;
  add_sized_types(catalogue, "pk");
  add_number_type(catalogue, "pk.int", ir::int_type());
  add_number_type(catalogue, "pk.float", Type::number(Scalar::Float32));
  add_number_type(catalogue, "pk.double", Type::number(Scalar::Float64));
  add_default_real(catalogue, "pk.real");
  add_math(catalogue, "pk", Numbers::AsGiven);
  catalogue.add({"pk.round"}, Where::Anywhere, common::round);
  catalogue.add({"pk.abs"}, Where::Anywhere, absolute);
  catalogue.add({"pk.conj"}, Where::Anywhere, conjugate);
}

class PyKokkosDialect final : public Dialect {
 public:
  void add_names(Catalogue& catalogue) const override {
    for (const char* module : {"pykokkos", "pk2cpp"}) catalogue.add_library(module, {"pk"});
    catalogue.add({"pk.printf"}, Where::Anywhere, printf);
    for (const auto add : {add_numbers, add_views, add_policies, add_launches, add_teams,
                           add_atomics, add_random, add_philox, add_sorting})
      add(catalogue);
  }

  std::optional<Value> overriding_name(Context& cx, const std::string& name,
                                       Span span) const override {
    return read_bare_field(cx, name, span);
  }

  /// A workunit called `sin` can use the function of that name.
  std::optional<Value> replaced_global(Context& cx, const std::string& name,
                                       const Value& global) const override {
    if (global.as<Expr>() != nullptr && names_launch_argument(cx, name)) {
      cx.diagnostics.warning(Diag::ScopeDifference, global.span,
                             fmt::format("'{}' is the module's, as in Python; under PyKokkos it is "
                                         "the workunit's argument of that name",
                                         name));
    }
    const auto* closure = cx.in_kernel() ? global.as<Closure>() : nullptr;
    const bool yields =
        closure != nullptr && cx.catalogue().contains("math." + name) &&
        role_of(cx, closure->definition->decorators, closure->scope) == "pk.workunit";
    return yields ? unimported_name(cx, name, global.span) : std::nullopt;
  }

  /// What C++ has without a prefix needs no import.
  std::optional<Value> unimported_name(Context& cx, const std::string& name,
                                       Span span) const override {
    const Catalogue& catalogue = cx.catalogue();
    if (catalogue.contains(name)) return Value(Named{name}, span);
    if (names_launch_argument(cx, name)) return read_launch_argument(cx, name, span);
    if (name == "List" && cx.in_kernel()) return Value(Named{"typing.List"}, span);
    const Catalogue::Entry* math = catalogue.find("math." + name);
    if (name != "printf" && name != "double" && (math == nullptr || !math->handler))
      return std::nullopt;
    return library_member(cx, Named{catalogue.contains("pk." + name) ? "pk" : "math"}, name, span);
  }

  std::optional<Value> attribute(Context& cx, const Named& owner, const std::string& name,
                                 Span span) const override {
    if (is_enumeration(owner.path)) return library_member(cx, Named{"pk"}, name, span);
    return scratch_attribute(owner, name, span);
  }

  std::optional<Type> annotation_type(const Named& annotation,
                                      const std::vector<Type>& items) const override {
    if (annotation.path == "pk.Philox") return ir::PhiloxType{};
    // A running Python shows a structured dtype as typing.Any.
    if (items.size() == 1 &&
        (record_type_in(annotation.arguments[0]) || annotation.arguments[0].is("typing.Any")))
      return type_of_annotation(annotation.path, {});
    if (items.size() < 2) return type_of_annotation(annotation.path, items);
    return with_stated_extents(type_of_annotation(annotation.path, {items[0]}),
                               annotation.arguments);
  }

  bool sets_precision(const syntax::Expr& annotation) const override {
    return mentions_real(annotation);
  }

  std::optional<Value> call_from_host(Context& cx, const Closure& function,
                                      const Arguments& arguments) const override {
    if (role_of(cx, function.definition->decorators, function.scope) != "pk.jit")
      return std::nullopt;
    return call_jit_from_host(cx, function, arguments);
  }

  void check_parameter(Context& cx, const syntax::Parameter& parameter,
                       Scope* scope) const override {
    bool accumulates = false;
    {
      const Override quiet(cx.diagnostics, Diagnostics{});
      cx.attempt([&] { accumulates = is_accumulator(cx, parameter.annotation, scope); });
    }
    if (!accumulates) return;
    cx.refuse(Diag::Unsupported, parameter.span,
              "a helper cannot take an accumulator; return the value, and add it in the workunit");
  }

  std::optional<Value> stored_in_field(Context& cx, const Value& value) const override {
    return as_workload_result(cx, value);
  }

  bool is_atomic_field(Context& cx, const Class& type, const std::string& field) const override {
    const std::optional<Value> trait =
        decorator_option(cx, type.definition->decorators, type.scope, field);
    return trait && trait->is("pk.Atomic");
  }

  void begin_round(Context& cx) const override {
    if (!cx.round.library) launches_seen(cx).clear();
  }

  void add_to_library(Context& cx, const syntax::Block& module) const override {
    lower_library(cx, module);
  }
};

}  // namespace

const Dialect& dialect() {
  static const PyKokkosDialect instance;
  return instance;
}

}  // namespace pk2cpp::frontend::pykokkos
