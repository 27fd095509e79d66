#include "driver/pipeline.hpp"

#include <pthread.h>

#include <future>
#include <system_error>

#include "codegen/codegen.hpp"
#include "codegen/standalone.hpp"
#include "frontend/frontend.hpp"
#include "frontend/syntax/decode.hpp"
#include "frontend/syntax/parser.hpp"
#include "ir/faults.hpp"
#include "ir/printer.hpp"
#include "ir/schedule/dataflow/programs.hpp"
#include "ir/schedule/gather_atomics.hpp"
#include "ir/schedule/gpu/single_reads.hpp"
#include "ir/schedule/launches.hpp"
#include "ir/schedule/split_reductions.hpp"
#include "ir/transforms/checks.hpp"
#include "ir/transforms/float_modes.hpp"
#include "ir/transforms/inlining.hpp"
#include "ir/transforms/lanes.hpp"
#include "ir/transforms/narrow_integers.hpp"
#include "ir/transforms/negative_indices.hpp"
#include "ir/transforms/overlapping_scans.hpp"
#include "ir/transforms/row_checks.hpp"
#include "ir/transforms/shared_elements.hpp"
#include "ir/verifier.hpp"

namespace pk2cpp {
namespace {

using Reader = std::function<const SourceFile*(Sources&, Diagnostics&)>;

frontend::Goal goal_for(Product product, const syntax::Block& tree) {
  if (product == Product::Program) return frontend::Goal::Program;
  return product == Product::Automatic && frontend::has_main_block(tree)
             ? frontend::Goal::ProgramOrLibrary
             : frontend::Goal::Library;
}

/// The passes and codegen take all kernels at once, so a fault there names them all.
std::string kernels_of(const ir::Module& module) {
  std::string names;
  for (const ir::Function& function : module.functions) {
    if (function.kind == ir::FunctionKind::Launcher)
      names += (names.empty() ? "'" : " or '") + function.name + "'";
  }
  return names.empty() ? "the host code" : names;
}

/// Leaves the output empty if it reports an error.
void run_pipeline(const SourceFile& file, const TranslateOptions& options, Sources& sources,
                  Diagnostics& diagnostics, Translation& result) {
  const std::optional<syntax::Block> tree = syntax::parse(file, diagnostics);
  if (!tree) return;
  if (options.emit == Emit::Syntax) {
    result.output = syntax::dump(*tree);
    return;
  }
  std::optional<ir::Module> lowered = frontend::lower(file, *tree, goal_for(options.product, *tree),
                                                      options.lowering, sources, diagnostics);
  if (!lowered) return;

  ir::Module& module = *lowered;
  ir::Remarks remarks;
  const std::string kernels = kernels_of(module);
  ir::naming_faults(kernels, [&] { run_passes(module, options, sources, diagnostics, remarks); });
  if (options.inspect) options.inspect(module, sources, diagnostics);
  if (diagnostics.failed()) return;

  ir::naming_faults(kernels, [&] {
    result.output = options.emit == Emit::Ir
                        ? ir::print(module)
                        : codegen::emit_cpp(module, sources, {options.line_directives});
  });
  if (options.emit == Emit::Cpp && options.inline_support_from)
    result.output = codegen::inline_support(result.output, *options.inline_support_from);
  result.remarks = remarks.render(sources);
  result.dependencies = result.headers = module.headers_read;
  result.header_flags = module.header_flags;
  for (const SourceFile& source : sources.files()) {
    if (!source.path().starts_with('<')) result.dependencies.push_back(source.path());
  }
  for (const ir::SpaceRequest& request : module.requests) {
    result.spaces.push_back(request.space);
    if (request.debug) result.debug_spaces.push_back(request.space);
  }
}

Translation translate(const Reader& read, const TranslateOptions& options) {
  Translation result;
  on_large_stack([&] {
    Sources sources;
    Diagnostics diagnostics;
    if (const SourceFile* file = read(sources, diagnostics))
      run_pipeline(*file, options, sources, diagnostics, result);
    result.failed = diagnostics.failed();
    result.diagnostics = diagnostics.render(sources);
  });
  return result;
}

}  // namespace

void run_passes(ir::Module& module, const TranslateOptions& options, const Sources& sources,
                Diagnostics& diagnostics, ir::Remarks& remarks, const ir::KnownCall* known) {
  const auto pass = [&](const std::function<void()>& change) {
    change();
    if (options.verify) ir::verify(module);
  };
  pass([&] { ir::spread_float_modes(module, options.fast_math); });
  if (!options.checked) pass([&] { ir::drop_asserts(module); });
  if (known != nullptr) pass([&] { ir::drop_decided_row_checks(module, *known); });
  ir::LaunchConditions conditions(module, known);
  pass([&] { ir::resolve_subscripts(module, conditions, options.checked, sources, remarks); });
  pass([&] { ir::protect_shared_elements(module, conditions, known, diagnostics, remarks); });
  pass([&] { ir::guard_overlapping_scans(module, known); });
  // Checks would hide subscripts from the analysis, and only a plain launch can report one.
  const bool reschedule = options.optimize && !options.checked;
  pass([&] { ir::schedule_programs(module, reschedule, known, sources, diagnostics, remarks); });
  if (reschedule) pass([&] { ir::gather_atomics(module, known, sources, remarks); });
  if (options.checked) pass([&] { ir::insert_checks(module, sources); });
  pass([&] { ir::guard_lanes(module); });
  if (options.optimize) pass([&] { ir::split_reductions(module, remarks); });
  if (reschedule) pass([&] { ir::mark_single_reads(module, remarks); });
  if (reschedule) pass([&] { ir::schedule_launches(module, known, sources, remarks); });
  if (reschedule) pass([&] { ir::narrow_integers(module, known, remarks); });
  pass([&] { ir::outline_large_helpers(module); });
}

void on_large_stack(const std::function<void()>& task) {
  constexpr std::size_t stack_bytes = std::size_t{256} << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  std::packaged_task<void()> job(task);
  const auto run = [](void* started) -> void* {
    (*static_cast<decltype(job)*>(started))();
    return nullptr;
  };
  std::future<void> outcome = job.get_future();
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, &job);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  pthread_join(thread, nullptr);
  outcome.get();
}

Translation translate_file(const std::string& path, const TranslateOptions& options) {
  return translate(
      [&](Sources& sources, Diagnostics& diagnostics) {
        return syntax::load(path, sources, diagnostics);
      },
      options);
}

Translation translate_source(const std::string& path, std::string_view bytes,
                             const TranslateOptions& options) {
  return translate(
      [&](Sources& sources, Diagnostics& diagnostics) {
        return syntax::decode(path, bytes, sources, diagnostics);
      },
      options);
}

}  // namespace pk2cpp
