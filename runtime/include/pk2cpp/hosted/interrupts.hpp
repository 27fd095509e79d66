// Ends a launch at Ctrl-C. Part of the runtime.
//
// A test in each loop would slow the kernels down. So a worker is sent signals until one finds it
// in the kernel's own code, where it holds no lock, and it then jumps out of its task.
#pragma once

#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <ucontext.h>

#include <atomic>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include <pk2cpp/hosted/kernel.hpp>

namespace pk2cpp::hosted::interrupts {

constexpr int nudge = SIGURG;  // One that comes late is ignored.

class Worker;

struct State {
  std::atomic<pk2cpp_kernel> kernel{nullptr};  // That of a launch which may be interrupted.
  std::atomic<std::uintptr_t> code_begin{0};
  std::atomic<std::uintptr_t> code_end{0};
  bool may_hold_locks = false;
  sem_t requests = {};
  std::once_flag started;
  std::mutex mutex;
  std::set<Worker*> workers;
};

inline State& state = *new State;  // Never destroyed, as threads may outlive the interpreter.

/// A thread that has run a task.
class Worker {
 public:
  Worker() {
    const std::lock_guard lock(state.mutex);
    state.workers.insert(this);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    const std::lock_guard lock(state.mutex);
    state.workers.erase(this);
  }

  static Worker& current() {
    thread_local Worker worker;
    return worker;
  }

  const pthread_t thread = pthread_self();
  std::atomic<sigjmp_buf*> way_out{nullptr};
};

inline std::uintptr_t instruction_of([[maybe_unused]] const mcontext_t& registers) {
#if defined(__x86_64__)
  return static_cast<std::uintptr_t>(registers.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return registers.pc;
#else
  return 0;
#endif
}

inline void leave_if_safe(int /*signal*/, siginfo_t* origin, void* context) {
  if (origin->si_code != SI_QUEUE || origin->si_pid != getpid()) return;
  sigjmp_buf* const way_out = static_cast<Worker*>(origin->si_value.sival_ptr)->way_out;
  const std::uintptr_t at = instruction_of(static_cast<ucontext_t*>(context)->uc_mcontext);
  if (way_out != nullptr && detail::is_interrupted != 0 && state.code_begin <= at &&
      at < state.code_end)
    siglongjmp(*way_out, 1);
}

inline int note_code_of_kernel(dl_phdr_info* library, std::size_t /*size*/, void* /*unused*/) {
  const auto entry = reinterpret_cast<std::uintptr_t>(state.kernel.load());
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    const auto& segment = library->dlpi_phdr[i];
    const std::uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_LOAD || entry < begin || entry >= begin + segment.p_memsz) continue;
    state.code_begin = begin;
    state.code_end = begin + segment.p_memsz;
  }
  return 0;
}

inline void nudge_workers() {
  dl_iterate_phdr(note_code_of_kernel, nullptr);
  struct sigaction own = {};
  struct sigaction before = {};
  own.sa_sigaction = leave_if_safe;
  own.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
  sigaction(nudge, &own, &before);
  while (detail::is_interrupted != 0) {
    {
      const std::lock_guard lock(state.mutex);
      for (Worker* worker : state.workers) {
        sigval value = {};
        value.sival_ptr = worker;
        if (worker->way_out != nullptr) pthread_sigqueue(worker->thread, nudge, value);
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  sigaction(nudge, &before, nullptr);
}

/// For a signal handler.
inline void request() {
  if (state.kernel == nullptr) return;
  detail::is_interrupted = 1;
  if (state.kernel == nullptr) detail::is_interrupted = 0;  // The launch has ended meanwhile.
  sem_post(&state.requests);
}

/// While this lives, a request ends the launch of the kernel.
class Allowed {
 public:
  Allowed(pk2cpp_kernel kernel, bool may_hold_locks) {
    std::call_once(state.started, [] {
      sem_init(&state.requests, 0, 0);
      std::thread([] {
        while (true) {
          if (sem_wait(&state.requests) == 0) nudge_workers();
        }
      }).detach();
    });
    state.may_hold_locks = may_hold_locks;
    state.kernel.store(kernel, std::memory_order_release);
  }
  Allowed(const Allowed&) = delete;
  Allowed& operator=(const Allowed&) = delete;
  ~Allowed() {
    state.kernel.store(nullptr, std::memory_order_release);
    detail::is_interrupted = 0;
  }
};

}  // namespace pk2cpp::hosted::interrupts

volatile std::sig_atomic_t pk2cpp::detail::is_interrupted = 0;

void pk2cpp::detail::throw_interrupt() { raise("KeyboardInterrupt", "the launch was cut short"); }

void pk2cpp::detail::run_task(Task task, Index worker) {
  namespace interrupts = hosted::interrupts;
  heed_interrupt();
  if (interrupts::state.kernel == nullptr || interrupts::state.may_hold_locks) return task(worker);
  struct Restore {
    std::atomic<sigjmp_buf*>& way_out;
    sigjmp_buf* outer = way_out;
    ~Restore() { way_out.store(outer, std::memory_order_release); }
  };
  const Restore restore{interrupts::Worker::current().way_out};
  sigjmp_buf here;
  if (sigsetjmp(here, 0) != 0) throw_interrupt();
  restore.way_out.store(&here, std::memory_order_release);
  task(worker);
}
