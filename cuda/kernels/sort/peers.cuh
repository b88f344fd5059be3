// Finds the lanes of a subgroup that hold the same digit, with a ballot for each bit.
#ifndef TWINBENCH_SORT_PEERS_CUH
#define TWINBENCH_SORT_PEERS_CUH

#include "common/subgroup.cuh"

namespace kernels {

__device__ inline LaneMask lanes_with(uint digit, uint bits) {
  LaneMask peers = __ballot_sync(ALL_LANES, true);
#pragma unroll
  for (uint bit = 0; bit < bits; ++bit) {
    const bool is_set = (digit & (1u << bit)) != 0;
    const LaneMask with_bit = __ballot_sync(ALL_LANES, is_set);
    peers &= is_set ? with_bit : ~with_bit;
  }
  return peers;
}

}  // namespace kernels

#endif
