#include "python/core/interrupts.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>

#include "python/core/session.hpp"

namespace pk2cpp::python {
namespace {

void (*pythons_handler)(int) = nullptr;
void (*interrupt_launch)() = nullptr;

void handle_interrupt(int signal) {
  pythons_handler(signal);
  interrupt_launch();
}

/// `signal.signal` undoes this, as a notebook has it do around each cell.
void install_handler() {
  struct sigaction action = {};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == handle_interrupt || action.sa_handler == SIG_IGN ||
      action.sa_handler == SIG_DFL || (action.sa_flags & SA_SIGINFO) != 0 ||
      (pythons_handler != nullptr && action.sa_handler != pythons_handler))
    return;
  // A handler of the user's own may mean the program to go on.
  const nb::object signal = nb::module_::import_("signal");
  if (!signal.attr("getsignal")(SIGINT).is(signal.attr("default_int_handler"))) return;
  pythons_handler = std::exchange(action.sa_handler, handle_interrupt);
  interrupt_launch = kokkos().interrupt;
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

bool listen_for_interrupts() {
  thread_local const bool is_main_thread = gettid() == getpid();
  if (!is_main_thread) return false;
  // Asking at each of many short launches would slow them down.
  static std::chrono::steady_clock::time_point next_check;
  if (const auto now = std::chrono::steady_clock::now(); now >= next_check) {
    next_check = now + std::chrono::milliseconds(1);
    install_handler();
  }
  return true;
}

}  // namespace pk2cpp::python
