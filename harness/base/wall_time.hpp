// Timing on the host's clock.
#pragma once

#include <chrono>

namespace twinbench {

/// The wall time of `work()`, in microseconds.
template <class F>
double wall_us(F&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace twinbench
