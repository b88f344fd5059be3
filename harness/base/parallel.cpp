#include "harness/base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>

namespace twinbench {

unsigned host_threads() {
  static const unsigned threads = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return unsigned(CPU_COUNT(&allowed));
    return std::max(1U, std::thread::hardware_concurrency());
  }();
  return threads;
}

void parallel_tasks(uint64_t count, const std::function<void(uint64_t)>& task) {
  thread_local bool nested = false;
  const uint64_t threads = nested ? 1 : std::min<uint64_t>(count, host_threads());
  if (threads <= 1) {
    for (uint64_t i = 0; i < count; ++i) task(i);
    return;
  }

  std::atomic<uint64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    nested = true;
    try {
      for (uint64_t i = next++; i < count; i = next++) task(i);
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
      next = count;
    }
    nested = false;
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < threads) others.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(uint64_t count, const std::function<void(uint64_t, uint64_t)>& body, uint64_t grain) {
  // A thread takes a run of chunks at a time, so that threads seldom fault in the same huge page.
  const uint64_t chunks = ceil_div(count, grain);
  const uint64_t run = std::clamp<uint64_t>(chunks / (uint64_t{8} * host_threads()), 1, 32);
  parallel_tasks(ceil_div(chunks, run), [&](uint64_t task) {
    const uint64_t end = std::min(count, (task + 1) * run * grain);
    for (uint64_t begin = task * run * grain; begin < end; begin += grain) body(begin, std::min(end, begin + grain));
  });
}

}  // namespace twinbench
