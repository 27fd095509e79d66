// A record of what Kokkos Tools see, for pk.profile. Part of the runtime.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <pk2cpp/common/base.hpp>
#include <pk2cpp/hosted/interface.hpp>

namespace pk2cpp::hosted::profile {

namespace tools = Kokkos::Tools::Experimental;

struct Record {
  std::mutex mutex;
  std::optional<tools::EventSet> other_tool;  // Its callbacks, while ours replace them.
  std::set<std::string> names;
  std::vector<pk2cpp_event> events;
};

inline Record& record() {
  static auto* const only = new Record;
  return *only;
}

inline void note(std::int32_t kind, const char* name = "", std::uint64_t bytes = 0) {
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  const std::lock_guard lock(record().mutex);
  record().events.push_back({kind, record().names.insert(name).first->c_str(), now.count(), bytes});
}

inline bool is_on() { return record().other_tool.has_value(); }

inline void start() {
  record().other_tool = tools::get_callbacks();
  record().events.clear();
  const auto begin = [](const char* name, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
    note(pk2cpp_launch, name);
  };
  const auto end = [](std::uint64_t /*id*/) { note(pk2cpp_end); };
  tools::set_begin_parallel_for_callback(begin);
  tools::set_begin_parallel_reduce_callback(begin);
  tools::set_begin_parallel_scan_callback(begin);
  tools::set_end_parallel_for_callback(end);
  tools::set_end_parallel_reduce_callback(end);
  tools::set_end_parallel_scan_callback(end);
  tools::set_begin_deep_copy_callback([](Kokkos::Tools::SpaceHandle to, const char*, const void*,
                                         Kokkos::Tools::SpaceHandle from, const char*, const void*,
                                         std::uint64_t bytes) {
    const bool crosses = (std::string(to.name) == "Host") != (std::string(from.name) == "Host");
    note(crosses ? pk2cpp_copy : pk2cpp_launch, "copy", crosses ? bytes : 0);
  });
  tools::set_end_deep_copy_callback([] { note(pk2cpp_end); });
}

inline void stop(const pk2cpp_event** events, std::size_t* count) {
  tools::set_callbacks(*record().other_tool);
  record().other_tool.reset();
  *events = record().events.data();
  *count = record().events.size();
}

}  // namespace pk2cpp::hosted::profile
