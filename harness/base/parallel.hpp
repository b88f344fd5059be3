// Loops over all of the host's cores. Each returns when its work is done, and rethrows the first exception.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "twinbench/types.hpp"

namespace twinbench {

/// Elements to a chunk: enough to hide the cost of handing one out, and few enough to stay in a core's cache.
inline constexpr uint64_t default_grain = uint64_t{1} << 16;

/// The cores that this process may use.
unsigned host_threads();

/// Calls `task(i)` for each i in [0, count). Called from inside another task, it stays on that thread.
void parallel_tasks(uint64_t count, const std::function<void(uint64_t)>& task);

/// Calls `body(begin, end)` for each chunk of `grain` indices. The chunks do not depend on the number of cores.
void parallel_for(uint64_t count, const std::function<void(uint64_t, uint64_t)>& body, uint64_t grain = default_grain);

/// Calls `body(i)` for each index, a chunk of them to a core.
template <class F>
void parallel_each(uint64_t count, const F& body, uint64_t grain = default_grain) {
  const auto chunk = [&](uint64_t begin, uint64_t end) {
    const F local = body;  // which the body's stores cannot alias
    for (uint64_t i = begin; i < end; ++i) local(i);
  };
  parallel_for(count, chunk, grain);
}

/// What `body(begin, end)` returns for each chunk, in order.
template <class F>
auto parallel_map(uint64_t count, const F& body, uint64_t grain = default_grain) {
  using Answer = decltype(body(count, count));
  static_assert(!std::is_same_v<Answer, bool>, "the elements of a vector<bool> share words");
  std::vector<Answer> results(ceil_div(count, grain));
  parallel_for(
      count, [&](uint64_t begin, uint64_t end) { results[begin / grain] = body(begin, end); }, grain);
  return results;
}

}  // namespace twinbench
