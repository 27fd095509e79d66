#include "python/core/background.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "python/core/session.hpp"

namespace pk2cpp::python {
namespace {

struct Builds {
  std::mutex mutex;
  std::condition_variable idle;
  std::deque<runtime::Compilation> waiting;
  int workers = 0;
};

Builds* builds = new Builds;

void work(Builds& own) {
  std::unique_lock lock(own.mutex);
  while (!own.waiting.empty()) {
    const runtime::Compilation compilation = std::move(own.waiting.front());
    own.waiting.pop_front();
    lock.unlock();
    try {
      runtime::compile(compilation, tools().toolchain, tools().cache);
    } catch (const std::exception&) {
      // The launch, if it comes, meets the same fault and reports it.
    }
    lock.lock();
  }
  --own.workers;
  own.idle.notify_all();
}

}  // namespace

void build_later(runtime::Compilation compilation, int workers) {
  compilation.name.clear();
  const std::lock_guard lock(builds->mutex);
  builds->waiting.push_back(std::move(compilation));
  if (builds->workers >= workers) return;
  std::thread(work, std::ref(*builds)).detach();
  ++builds->workers;
}

void finish_builds() {
  std::unique_lock lock(builds->mutex);
  builds->waiting.clear();
  builds->idle.wait(lock, [] { return builds->workers == 0; });
}

void abandon_builds() { builds = new Builds; }

}  // namespace pk2cpp::python
