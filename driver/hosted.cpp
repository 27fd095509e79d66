#include "driver/hosted.hpp"

#include <algorithm>
#include <utility>

#include "codegen/codegen.hpp"
#include "codegen/entry.hpp"
#include "frontend/hosted.hpp"
#include "ir/analysis/launches.hpp"
#include "ir/analysis/packs.hpp"
#include "ir/remarks.hpp"
#include "ir/transforms/interrupts.hpp"
#include "ir/transforms/traffic.hpp"
#include "runtime/cache.hpp"

namespace pk2cpp {
namespace {

std::optional<std::int64_t> whole_of(const frontend::live::Object& object) {
  const auto* whole = object.value ? std::get_if<ir::Integer>(&*object.value) : nullptr;
  return whole != nullptr ? std::optional(static_cast<std::int64_t>(*whole)) : std::nullopt;
}

/// Puts what the interpreter sees of a call in the passes' terms, and their assumptions in its own.
class CallReader {
 public:
  CallReader(const frontend::live::Kernel& kernel, frontend::live::Interpreter& interpreter,
             const GivenPolicy& policy, ir::Space space)
      : known{{space, {}, policy.team_size}, {}, policy.is_empty()}, policy_(policy) {
    const ir::Module& module = kernel.module;
    const std::vector<ir::SymbolId>& parameters = module[kernel.launcher].parameters;
    for (std::size_t axis = 0; axis < policy.stops.size(); ++axis) {
      const auto [start, stop] = ir::bounds_of_policy(module.variable(parameters[0], {}), axis);
      inputs_.push_back({start, {Input::Kind::Start, 0, axis}});
      inputs_.push_back({stop, {Input::Kind::Stop, 0, axis}});
    }
    for (std::size_t i = 0; i < kernel.arguments.size(); ++i)
      add(interpreter[kernel.arguments[i]], parameters[i + 1], module);
    for (const auto& [expr, input] : inputs_)
      known.site.inputs.emplace_back(expr, input.in(call()));
  }

  GivenCall call() const { return {policy_, arguments_}; }

  /// Those parts of the expression that are inputs.
  std::vector<std::pair<ir::Expr, Input>> inputs_in(const ir::Expr& expr) const {
    std::vector<std::pair<ir::Expr, Input>> parts;
    ir::walk(expr, [&](const ir::Expr& part) {
      for (const auto& [known_part, input] : inputs_) {
        if (!ir::integer_value(part) && ir::same(part, known_part)) parts.emplace_back(part, input);
      }
    });
    return parts;
  }

  ir::KnownCall known;

 private:
  void add(const frontend::live::Object& object, ir::SymbolId parameter, const ir::Module& module) {
    const std::size_t position = arguments_.size();
    const ir::Expr variable = module.variable(parameter, {});
    arguments_.push_back({object.memory, whole_of(object).value_or(0), module[parameter].written});
    if (whole_of(object)) inputs_.push_back({variable, {Input::Kind::Value, position}});
    if (!variable.type().is(ir::TypeKind::View)) return;
    known.layouts[parameter] = object.memory.unit_axis;
    for (std::size_t axis = 0; std::cmp_less(axis, variable.type().rank()); ++axis) {
      const ir::Expr extent =
          ir::intrinsic(ir::Builtin::Extent, ir::int_type(), {}, {variable, ir::integer(axis, {})});
      inputs_.push_back({extent, {Input::Kind::Extent, position, axis}});
    }
  }

  GivenPolicy policy_;
  std::vector<GivenArgument> arguments_;
  std::vector<std::pair<ir::Expr, Input>> inputs_;
};

codegen::Addressing find_addressing(const frontend::live::Kernel& kernel, const CallReader& reader,
                                    Premises& premises) {
  codegen::Addressing addressing{reader.known.layouts, premises.has_narrow_offsets()};
  if (!addressing.is_narrow) return addressing;
  const ir::Function& launcher = kernel.module[kernel.launcher];
  for (const ir::SymbolId id : ir::views_taken_by_rows(launcher, kernel.module)) {
    const ir::Type& type = kernel.module[id].type;
    const auto argument =
        std::ranges::find(launcher.parameters, id) - launcher.parameters.begin() - 1;
    addressing.packs[id] = premises.ask_of_packs(argument, type.rank(),
                                                 ir::bit_width(type.scalar()) / 8, reader.call());
  }
  return addressing;
}

std::string emit(frontend::live::Kernel& kernel, ir::Space space,
                 const codegen::Addressing& addressing, const Sources& sources,
                 const TranslateOptions& options) {
  const auto text = [&] {
    return codegen::emit_cpp(kernel.module, sources, {options.line_directives}) +
           codegen::emit_entry(kernel.module, kernel.launcher, space, addressing);
  };
  // Kokkos keeps facts about each kernel in variables that the loader merges by name.
  kernel.module.library_name += "_" + runtime::Key().add(text()).digest().substr(0, 16);
  return text();
}

}  // namespace

HostedTranslation translate_launch(const frontend::live::Request& request,
                                   frontend::live::Interpreter& interpreter, ir::Space space,
                                   const GivenPolicy& policy, bool settles_sizes,
                                   const TranslateOptions& options) {
  Sources sources;
  Diagnostics diagnostics;
  HostedTranslation result;
  if (auto kernel = frontend::live::lower_kernel(request, interpreter, options.lowering, sources,
                                                 diagnostics)) {
    ir::Module& module = kernel->module;
    CallReader reader(*kernel, interpreter, policy, space);
    ir::KnownCall& known = reader.known;
    Premises& premises = result.premises;
    const Overlap overlap = premises.ask_of_overlap(reader.call());
    known.disjoint = overlap == Overlap::Nothing;
    result.arguments_overlap = !known.disjoint;
    known.stores_overlap = overlap == Overlap::Written;
    if (options.optimize && !options.checked && !known.is_on_host())
      premises.ask_if_narrow(reader.call());
    known.settle = [&](const std::vector<ir::Expr>& group) {
      std::vector<Input> sizes;
      for (const ir::Expr& size : group) sizes.push_back(reader.inputs_in(size).at(0).second);
      return settles_sizes && premises.ask_if_small(std::move(sizes), reader.call());
    };
    known.assume_not_negative = [&](const ir::Expr& value) {
      premises.assume({value, reader.inputs_in(value)});
    };
    known.is_moderate = [&](const ir::Expr& input) {
      return known.site.value_of(input) &&
             premises.ask_if_moderate(reader.inputs_in(input).at(0).second, reader.call());
    };
    result.bytes_per_iteration = ir::bytes_per_iteration(module[kernel->launcher], module);
    ir::Remarks remarks;
    for (const ir::Expr& premise : module[kernel->launcher].premises)
      known.assume_not_negative(premise);
    run_passes(module, options, sources, diagnostics, remarks, &known);
    ir::heed_interrupts(module, known.is_on_host());
    result.may_hold_locks = ir::may_hold_locks(module);
    result.output =
        emit(*kernel, space, find_addressing(*kernel, reader, premises), sources, options);
    result.remarks = remarks.render(sources);
    result.exceptions = module.exceptions;
    result.dependencies = module.headers_read;
    result.include_flags = module.header_flags;
    for (const Span span : module.places) result.places.push_back(sources.place(span));

    const ir::Function& launcher = module[kernel->launcher];
    result.name = launcher.name;
    result.result = launcher.result;
    for (std::size_t i = 0; i < kernel->arguments.size(); ++i)
      result.parameters.push_back({kernel->arguments[i], module[launcher.parameters[i + 1]]});
  }
  result.failed = diagnostics.failed();
  result.diagnostics = diagnostics.render(sources);
  return result;
}

}  // namespace pk2cpp
