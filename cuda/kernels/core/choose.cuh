// Lets the launches run whose gates are open for a count on the device.
// Instances: <u32>
#include "common/pointers.cuh"
#include "params/core.h"

#ifdef __CUDACC_RTC__
// Differs: the driver supplies this function, and NVRTC has no header for it.
extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned int value);
#endif

namespace kernels::core {

template <class T>
__global__ void choose(const uint* counter, const uint* gates, ChooseParams p) {
  // 1. Each thread holds the count against one gate.
  const uint index = group_index() * CHOOSE_THREADS + threadIdx.x;
  const uint* gate = gates + min(index, p.gates - 1) * GATE_WORDS;
  const uint count = counter[0];
  const bool open = gate[GATE_LEAST] <= count && count <= gate[GATE_MOST];

  // 2. Tell the launches.
  // Differs: a switch node of the graph runs the branch with this number, or none if it is too great.
  const uint first_open = __ffs(int(__ballot_sync(~0U, open))) - 1;
  if (index == 0) cudaGraphSetConditional(p.handle, first_open);
}

}  // namespace kernels::core
