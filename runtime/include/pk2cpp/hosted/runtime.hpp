// The library that holds Kokkos for an interpreter. It is compiled once for each toolchain, and
// every kernel links to it.
#pragma once

#define PK2CPP_HOSTED_RUNTIME

#include <mutex>
#include <optional>
#include <set>

#include <pk2cpp/hosted/device.hpp>
#include <pk2cpp/hosted/interrupts.hpp>
#include <pk2cpp/hosted/policies.hpp>
#include <pk2cpp/hosted/profile.hpp>

#ifdef KOKKOS_ENABLE_THREADS
#include <pk2cpp/hosted/master.hpp>
#endif

#if defined(KOKKOS_ENABLE_CUDA) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define PK2CPP_HAS_NVTX
#endif

namespace pk2cpp::hosted {
namespace {

/// Kokkos serves one caller at a time.
struct Shared {
  std::mutex turn;
  bool running = false;
  bool forked = false;

  std::mutex printing;
  std::string output;

  std::set<pk2cpp_state*> states;  // Kokkos's objects must go before it does.

#ifdef KOKKOS_ENABLE_THREADS
  Master master;
#endif
};

Shared* shared = new Shared;  // Never destroyed, as other threads may outlive the interpreter.

/// Kokkos 3 knows only the thread that started it.
void adopt_thread() {
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION < 30700
  static auto* const first = Kokkos::Impl::t_openmp_instance;
  if (Kokkos::Impl::t_openmp_instance != nullptr) return;
  Kokkos::Impl::t_openmp_instance = first;
#pragma omp parallel num_threads(Kokkos::OpenMP::concurrency())
  Kokkos::Impl::t_openmp_hardware_id = omp_get_thread_num();
#endif
}

/// Every use of Kokkos goes through here, with the turn held.
template <class Function>
void with_kokkos(const Function& function) {
#ifdef KOKKOS_ENABLE_THREADS
  if (!shared->forked) return shared->master.run(function);
#endif
  const detail::WholePool pool;
  if (shared->running) adopt_thread();
  function();
}

std::string current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error.what();
  } catch (const IndexError& error) {
    return std::string("KernelIndexError: ") + error.what();
  } catch (const std::bad_alloc&) {
    return "MemoryError: Kokkos has run out of memory";
  } catch (const std::exception& error) {
    return std::string("RuntimeError: ") + error.what();
  }
}

template <auto function, class... Arguments>
pk2cpp_error reporting(Arguments... arguments) {
  try {
    function(arguments...);
    return nullptr;
  } catch (...) {
    thread_local std::string error;
    error = current_error();
    return error.c_str();
  }
}

std::unique_lock<std::mutex> take_turn() {
  std::unique_lock lock(shared->turn);
  if (!shared->running) raise("RuntimeError", "Kokkos has ended with the interpreter");
  return lock;
}

void start(int device) {
  const std::lock_guard lock(shared->turn);
  if (shared->running) return;
#ifdef KOKKOS_ENABLE_CUDA
  device::require_present(device);
#endif
#if KOKKOS_VERSION < 30700
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  settings.device_id = device;
#else
  auto settings = Kokkos::InitializationSettings().set_disable_warnings(true);
  if (device >= 0) settings.set_device_id(device);
#endif
  with_kokkos([&] {
    Kokkos::initialize(settings);
    adopt_thread();
  });
  shared->running = true;
}

void destroy(pk2cpp_state& state) {
  if (state.object != nullptr) state.destroy(std::exchange(state.object, nullptr));
}

void stop() {
  const auto turn = take_turn();
  shared->running = false;
  if (shared->forked) return;
  with_kokkos([] {
    adopt_thread();
#ifdef KOKKOS_ENABLE_CUDA
    detail::require_success(cudaDeviceSynchronize());  // After a fault, Kokkos would abort.
#endif
    for (pk2cpp_state* state : shared->states) destroy(*state);
    Kokkos::finalize();
  });
}

void fence() {
  const auto turn = take_turn();
  if (shared->forked) return;
#ifdef KOKKOS_ENABLE_CUDA
  detail::require_success(cudaDeviceSynchronize());
#endif
  with_kokkos([] { Kokkos::fence(); });
}

void drop(pk2cpp_state* state) {
  const std::lock_guard lock(shared->turn);
  shared->states.erase(state);
  if (shared->running && !shared->forked) with_kokkos([&] { destroy(*state); });
}

/// Shows Nsight the kernel's name and Kokkos Tools the user's label, and hands over what was
/// printed, however the launch ends.
class Launching {
 public:
  explicit Launching(pk2cpp_call& call) : call_(call) {
#ifdef PK2CPP_HAS_NVTX
    nvtxRangePushA(call_.name);
#endif
    if (call_.label != nullptr && Kokkos::Profiling::profileLibraryLoaded()) {
      Kokkos::Profiling::pushRegion(call_.label);
      in_region_ = true;
    }
  }
  Launching(const Launching&) = delete;
  Launching& operator=(const Launching&) = delete;
  ~Launching() {
    if (in_region_) Kokkos::Profiling::popRegion();
#ifdef PK2CPP_HAS_NVTX
    nvtxRangePop();
#endif
    if (shared->output.empty()) return;
    thread_local std::string output;
    output = std::exchange(shared->output, {});
    call_.output = output.data();
    call_.output_size = output.size();
  }

 private:
  pk2cpp_call& call_;
  bool in_region_ = false;
};

void launch(pk2cpp_kernel kernel, pk2cpp_call* call) {
  const auto turn = take_turn();
  const Launching launching(*call);
  std::optional<interrupts::Allowed> allowed;
  if (call->may_be_interrupted && !shared->forked) allowed.emplace(kernel, call->may_hold_locks);
  with_kokkos([&] {
#ifdef KOKKOS_ENABLE_CUDA
    std::optional<detail::OnDevice> current;
    if (const auto* space = static_cast<const Kokkos::Cuda*>(call->policy.instance))
      current.emplace(space->cuda_device());
#endif
    kernel(call);
  });
}

void start_profile() {
  const auto turn = take_turn();
  with_kokkos(profile::start);
}

void stop_profile(const pk2cpp_event** events, std::size_t* count) {
  const auto turn = take_turn();
  with_kokkos([&] { profile::stop(events, count); });
}

/// Another thread may have held the locks, and that thread is gone.
void note_fork() {
  const bool running = shared->running;
  shared = new Shared;
  shared->running = running;
  shared->forked = running;
}

#ifdef KOKKOS_ENABLE_CUDA
void make_instance(int device, void* stream, pk2cpp_state* instance) {
  const auto turn = take_turn();
  with_kokkos([&] { device::make_instance(device, stream, instance); });
  keep(*instance);
}
#endif

}  // namespace

void keep(pk2cpp_state& state) { shared->states.insert(&state); }

}  // namespace pk2cpp::hosted

void pk2cpp::detail::write_output(std::string_view text) {
  const std::lock_guard lock(hosted::shared->printing);
  hosted::shared->output += text;
}

extern "C" const pk2cpp_runtime* pk2cpp_runtime_v1() {
  using namespace pk2cpp::hosted;
  static const pk2cpp_runtime functions = [] {
    pk2cpp_runtime all = {};
    all.start = reporting<start>;
    all.stop = reporting<stop>;
    all.fence = reporting<fence>;
    all.launch = reporting<launch>;
    all.drop = reporting<drop>;
    all.note_fork = note_fork;
    all.interrupt = interrupts::request;
    all.start_profile = reporting<start_profile>;
    all.note = profile::note;
    all.stop_profile = reporting<stop_profile>;
    all.scratch_limit = reporting<scratch_limit>;
#ifdef KOKKOS_ENABLE_CUDA
    all.resolve_device = reporting<device::resolve>;
    all.make_instance = reporting<make_instance>;
    all.order = reporting<device::order>;
    all.synchronize = reporting<device::synchronize>;
    all.allocate = reporting<device::allocate>;
    all.release = reporting<device::release>;
    all.copy = reporting<device::copy>;
#endif
    return all;
  }();
  return &functions;
}
