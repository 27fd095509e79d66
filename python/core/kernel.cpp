#include "python/core/kernel.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <unordered_map>

#include "driver/clang.hpp"
#include "ir/faults.hpp"
#include "python/core/waiting.hpp"

namespace pk2cpp::python {
namespace {

namespace live = frontend::live;

/// Past this many, the oldest of a family is translated again when it is next launched.
constexpr std::size_t most_kernels = 64;

constexpr std::ptrdiff_t most_settled = 3;

auto& families() {
  static auto* const table = new std::unordered_map<PyObject*, std::shared_ptr<Family>>;
  return *table;
}

bool flag(nb::handle settings, const char* name) { return nb::cast<bool>(settings.attr(name)); }

std::string float_mode(nb::handle settings) {
  return nb::cast<std::string>(settings.attr("float_mode"));
}

runtime::BuildOptions build_options(const Purpose& purpose, nb::handle settings) {
  runtime::BuildOptions options;
  options.debug = flag(settings, "debug") || purpose.checked;
  options.optimize_device = !flag(settings, "debug");
  options.strict_fp = float_mode(settings) == "strict";
  options.extra_flags = runtime::split_words(runtime::environment_variable("PK2CPP_CXXFLAGS"));
  return options;
}

TranslateOptions translate_options(const Purpose& purpose, nb::handle settings) {
  TranslateOptions options;
  enable_clang(options.lowering, prefix(), build_options(purpose, settings).extra_flags);
  options.optimize = flag(settings, "optimize");
  options.fast_math = float_mode(settings) == "fast";
  options.checked = flag(settings, "checked") || purpose.checked;
  options.line_directives = flag(settings, "debug") || purpose.checked;
  return options;
}

ir::Type policy_type(const Purpose& purpose) {
  // One kernel serves every vector length.
  if (purpose.policy == ir::TypeKind::TeamPolicy)
    return ir::TeamPolicyType{.has_vector_length = true};
  if (purpose.policy == ir::TypeKind::MDRangePolicy) return ir::MDRangePolicyType{purpose.rank};
  return ir::RangePolicyType{};
}

/// The frontend has no line to blame if the workunit itself has no source.
void require_source(Recorder& recorder) {
  ObjectId function = recorder.given(0);
  if (recorder[function].kind == live::Kind::Method)
    function = recorder.attribute(function, "__func__");
  const live::Object& object = recorder[function];
  if (object.kind == live::Kind::Unusable) raise("TranslationError", object.name);
  if (object.kind != live::Kind::Function)
    raise("TypeError", "expected a workunit, found '" + object.name + "'");
}

/// False if it would be no use to try again with every integer frozen.
bool translate_once(Kernel& kernel, const GivenPolicy& policy, std::span<PyObject* const> given,
                    live::Freezing freezing, bool settles_sizes, nb::handle settings) {
  Recorder recorder(given);
  require_source(recorder);
  const Purpose& purpose = kernel.purpose;
  live::Request request{std::nullopt, policy_type(purpose), recorder.given(0), {}};
  if (purpose.pattern != Pattern::Dataflow)
    request.pattern = static_cast<ir::Pattern>(purpose.pattern);
  for (std::size_t i = 0; i < kernel.keywords.size(); ++i)
    request.arguments.emplace_back(nb::cast<std::string>(kernel.keywords[i]),
                                   recorder.given(i + 1));
  const auto precision = nb::cast<std::string>(settings.attr("precision"));
  for (int scalar = 0; scalar <= static_cast<int>(ir::Scalar::Complex128); ++scalar) {
    if (ir::name_of(static_cast<ir::Scalar>(scalar)) == precision)
      request.precision = static_cast<ir::Scalar>(scalar);
  }
  request.freezing = freezing;

  const TranslateOptions options = translate_options(purpose, settings);
  {
    const nb::gil_scoped_release unlocked;
    on_large_stack([&] {
      const nb::gil_scoped_acquire locked;
      kernel.translation =
          translate_launch(request, recorder, purpose.space, policy, settles_sizes, options);
    });
  }
  const bool may_help = recorder.has_passed_integers();
  kernel.lookups = std::move(recorder.lookups());
  return may_help;
}

/// The same, but a fault of ours is reported as one, at the kernel.
bool attempt(Kernel& kernel, const GivenPolicy& policy, std::span<PyObject* const> given,
             live::Freezing freezing, bool settles_sizes, nb::handle settings) {
  bool may_help = false;
  try {
    ir::naming_faults("its launch", [&] {
      may_help = translate_once(kernel, policy, given, freezing, settles_sizes, settings);
    });
  } catch (const ir::Fault& fault) {
    const nb::object code = nb::handle(given[0]).attr("__code__");
    const nb::str report =
        nb::str(
            "{0.co_filename}:{0.co_firstlineno}: in the kernel '{0.co_name}': {1}\n"
            "This is a bug in pk2cpp; please report it.")
            .format(code, fault.what());
    PyErr_SetObject(PyExc_RuntimeError, report.ptr());
    throw nb::python_error();
  }
  return may_help;
}

}  // namespace

bool Family::settles_sizes() const {
  return !cache_lacks_sizes &&
         std::ranges::count_if(kernels, [](const std::shared_ptr<Kernel>& kernel) {
           return kernel->translation.premises.has_settled_sizes();
         }) < most_settled;
}

std::shared_ptr<Family> family_of(nb::handle workunit) {
  PyObject* function = workunit.ptr();
  if (PyMethod_Check(function)) function = PyMethod_GET_FUNCTION(function);
  if (!PyFunction_Check(function)) return nullptr;
  PyObject* const code = PyFunction_GET_CODE(function);
  std::shared_ptr<Family>& family = families()[code];
  if (!family) family = std::make_shared<Family>(Family{nb::borrow(code), {}});
  return family;
}

void forget_kernels() { std::exchange(families(), {}); }

std::shared_ptr<Kernel> translate(const Purpose& purpose, const GivenPolicy& policy,
                                  std::span<PyObject* const> given,
                                  std::span<PyObject* const> keywords, nb::handle settings) {
  auto kernel = std::make_shared<Kernel>();
  kernel->purpose = purpose;
  for (PyObject* const keyword : keywords) kernel->keywords.push_back(nb::borrow(keyword));
  const std::shared_ptr<Family> family = family_of(given[0]);
  const bool changing = family && family->constants_change;
  const bool settles = !family || family->settles_sizes();
  const HostedTranslation& translation = kernel->translation;
  const bool may_freeze =
      attempt(*kernel, policy, given, changing ? live::Freezing::Nothing : live::Freezing::Literals,
              settles, settings);
  if (translation.failed) {
    std::string diagnostics = translation.diagnostics;
    if (may_freeze) attempt(*kernel, policy, given, live::Freezing::Integers, settles, settings);
    if (diagnostics.ends_with('\n')) diagnostics.pop_back();
    if (translation.failed) raise("TranslationError", diagnostics);
  }
  kernel->compilation = {translation.name,
                         std::move(kernel->translation.output),
                         build_options(purpose, settings),
                         runtime::Artifact::Kernel,
                         translation.include_flags,
                         translation.dependencies,
                         translation.arguments_overlap,
                         purpose.space != ir::Space::Cuda && purpose.space != ir::Space::Serial};
  if (family && translation.premises.has_settled_sizes() && tools().cache.read_only() &&
      !runtime::is_compiled(kernel->compilation, tools().toolchain, tools().cache)) {
    family->cache_lacks_sizes = true;
    return translate(purpose, policy, given, keywords, settings);
  }
  return kernel;
}

void install(const std::shared_ptr<Kernel>& kernel, nb::handle workunit) {
  std::filesystem::path library;
  wait_for_compiler(kernel->translation.name, [&] {
    library = runtime::compile(kernel->compilation, tools().toolchain, tools().cache);
  });
  kokkos();
  kernel->entry = runtime::load_kernel(library);
  kernel->compilation = {};
  const std::shared_ptr<Family> family = family_of(workunit);
  if (family->kernels.size() == most_kernels) family->kernels.erase(family->kernels.begin());
  family->kernels.push_back(kernel);
}

}  // namespace pk2cpp::python
