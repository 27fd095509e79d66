// Launches whose failed checks become an exception of the caller. No exception may leave a worker
// thread, so each iteration catches its own, and the first is thrown again after the launch.
#pragma once

#include <atomic>
#include <memory>

#include <pk2cpp/common/console.hpp>
#include <pk2cpp/common/threads.hpp>

namespace pk2cpp::recoverable {
namespace detail {

class Outcome {
 public:
  /// `teams` is how many teams have several threads.
  explicit Outcome(std::size_t teams) : teams_(teams > 0 ? new Team[teams] : nullptr) {}

  template <class Body, class First, class... Rest>
  void run(const Body& body, const First& first, Rest&&... rest) {
    error_.attempt(body, first, static_cast<Rest&&>(rest)...);
    if constexpr (!std::is_arithmetic_v<First>) {
      if (teams_ != nullptr) wait_for_team(first);
    }
  }

  void raise_any() const { error_.raise_any(); }

 private:
  struct Team {
    std::atomic<int> ended{0};
    std::atomic<bool> dismissed{false};
  };

  /// A thread that has failed would leave the others at their next barrier for ever. So each that
  /// has ended goes on meeting them there: every collective of a CPU's team is made of such
  /// meetings, and the same thread leads them all.
  template <class Member>
  void wait_for_team(const Member& member) {
    Team& team = teams_[member.league_rank()];
    ++team.ended;
    while (!team.dismissed)
      meet(member, [&] { team.dismissed = team.ended == member.team_size(); });
  }

  /// The leader calls `decide` while all the others wait.
  template <class Member, class Decide>
  static void meet(const Member& member, const Decide& decide) {
#ifdef KOKKOS_ENABLE_THREADS
    // Its broadcast is two meetings, before which every thread would decide.
    if constexpr (std::is_same_v<Member, Kokkos::TeamPolicy<Kokkos::Threads>::member_type>) {
      if (member.team_fan_in()) decide();
      return member.team_fan_out();
    }
#endif
    int unused = 0;
    member.team_broadcast([&](int&) { decide(); }, unused, 0);
  }

  pk2cpp::detail::FirstError error_;
  std::unique_ptr<Team[]> teams_;
};

template <class Body>
struct Guarded {
  Body body;
  Outcome* outcome;

  template <class... Arguments>
  KOKKOS_FUNCTION void operator()([[maybe_unused]] Arguments&&... arguments) const {
#ifndef PK2CPP_ON_DEVICE
    outcome->run(body, static_cast<Arguments&&>(arguments)...);
#endif
  }
};

template <class Body, class Value>
struct GuardedWithValue : Guarded<Body> {
  using value_type = Value;
};

/// A library's kernel, with its own init, join and final.
template <class Kernel>
struct GuardedKernel : Kernel {
  Outcome* pk2cpp_outcome;

  template <class... Arguments>
  KOKKOS_FUNCTION void operator()([[maybe_unused]] Arguments&&... arguments) const {
#ifndef PK2CPP_ON_DEVICE
    pk2cpp_outcome->run(static_cast<const Kernel&>(*this), static_cast<Arguments&&>(arguments)...);
#endif
  }
};

template <class Result, class = void>
struct ValueOf {
  using type = Result;
};
template <class Result>
struct ValueOf<Result, std::enable_if_t<Kokkos::is_reducer<Result>::value>> {
  using type = typename Result::value_type;
};

template <class Policy>
std::size_t shared_teams(const Policy& /*policy*/) {
  return 0;
}
template <class... Properties>
std::size_t shared_teams(const Kokkos::TeamPolicy<Properties...>& policy) {
  return policy.team_size() == 1 ? 0 : policy.league_size();
}

/// A GPU's threads report through the console instead.
template <class Functor, class Policy, class Body, class Launch>
void guard(const Policy& policy, const Body& body, const Launch& launch) {
  if constexpr (pk2cpp::detail::is_host_space<typename Policy::execution_space>) {
    Outcome outcome(shared_teams(policy));
    if constexpr (std::is_same_v<Functor, Guarded<Body>>) {
      launch(Functor{body, &outcome});
    } else {
      launch(Functor{{body, &outcome}});
    }
    outcome.raise_any();
  } else {
    launch(body);
  }
}

template <class Body, class Result>
using WithResult = GuardedWithValue<Body, typename ValueOf<std::decay_t<Result>>::type>;

}  // namespace detail

/// While a library's launcher holds one, a failure is thrown, and does not end the program.
template <class Policy>
class Guard {
 public:
  explicit Guard(const Policy& policy) : outcome_(detail::shared_teams(policy)) {
    ++pk2cpp::detail::guards_held;
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() { --pk2cpp::detail::guards_held; }

  template <class Kernel>
  auto around(const Kernel& kernel) {
    if constexpr (pk2cpp::detail::is_host_space<typename Policy::execution_space>) {
      return detail::GuardedKernel<Kernel>{kernel, &outcome_};
    } else {
      return kernel;
    }
  }

  void raise_any() const { outcome_.raise_any(); }

 private:
  detail::Outcome outcome_;
};

template <class Policy, class Body>
void parallel_for(const char* label, const Policy& policy, const Body& body) {
  detail::guard<detail::Guarded<Body>>(
      policy, body, [&](const auto& functor) { Kokkos::parallel_for(label, policy, functor); });
}

template <class Policy, class Body, class Result>
void parallel_reduce(const char* label, const Policy& policy, const Body& body, Result&& result) {
  detail::guard<detail::WithResult<Body, Result>>(policy, body, [&](const auto& functor) {
    Kokkos::parallel_reduce(label, policy, functor, static_cast<Result&&>(result));
  });
}

template <class Policy, class Body, class Total>
void parallel_scan(const char* label, const Policy& policy, const Body& body, Total& total) {
  detail::guard<detail::WithResult<Body, Total>>(policy, body, [&](const auto& functor) {
    Kokkos::parallel_scan(label, policy, functor, total);
  });
}

}  // namespace pk2cpp::recoverable
