// What only an NVIDIA GPU can tell: the times, the peaks, the machine code, and two experiments on the runtime.
#pragma once

#include "harness/machine/machine.hpp"
#include "harness/measure/timer.hpp"
#include "harness/results/explanation.hpp"

namespace twinbench::explain {

/// A side that has been checked, and is ready to be timed.
struct TimedSide {
  Timed timed;
  const Plan* plan = nullptr;
  const Memory* memory = nullptr;
};

struct Experiments {
  const Machine* machine = nullptr;
  Timer* timer = nullptr;
  std::vector<TimedSide> sides;  ///< Those of the explanation, in its order.
  /// A CUDA kernel's cubin. Throws an `Error` that says why there is none.
  std::function<KernelCode(const Kernel&)> cubin_of;
  std::string why_not_imported;  ///< Empty unless the caller knows that CUDA's binaries cannot run under Vulkan.

  void run(Explanation& explanation) const;
};

}  // namespace twinbench::explain
