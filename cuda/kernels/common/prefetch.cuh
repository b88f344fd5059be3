// Starts to bring a tile into L2 for a later workgroup, which then holds its registers only while L2 answers.
// Differs: SPIR-V has no prefetch, so a shader loads words that it does not need.
#ifndef TWINBENCH_COMMON_PREFETCH_CUH
#define TWINBENCH_COMMON_PREFETCH_CUH

#include "common/types.cuh"

namespace kernels {

template <uint THREADS, uint TILE, class T>
__device__ void prefetch(const T* first) {
  constexpr uint LINE = 128;
  constexpr uint BYTES = TILE * sizeof(T);
#pragma unroll
  for (uint row = 0; row < BYTES; row += THREADS * LINE) {
    const char* own = reinterpret_cast<const char*>(first) + min(row + threadIdx.x * LINE, BYTES - LINE);
    asm volatile("prefetch.global.L2 [%0];" ::"l"(own));
  }
}

}  // namespace kernels

#endif
