// Shared memory with a slot for each key of a tile. A slot holds a record of WORDS words, the least significant first,
// and each word has a plane of its own. Before that, the first word serves as a bin's counter.
#ifndef TWINBENCH_SORT_SLOTS_CUH
#define TWINBENCH_SORT_SLOTS_CUH

#include "common/collectives.cuh"
#include "sort/passes.cuh"

namespace kernels {

// Beyond either end of a plane lie SWAP_ROUNDS more slots.
constexpr uint HALO = SWAP_ROUNDS / 4;

// Each thread owns ITEMS slots in a row: 4 times an odd number, so that its neighbours' vectors lie in other banks.
template <uint THREADS, uint ITEMS, uint WORDS>
struct Slots {
  static constexpr uint TILE = THREADS * ITEMS;
  static constexpr uint VECTORS = ITEMS / 4;
  static constexpr uint PLANE = TILE / 4 + 2 * HALO;

  Vector<uint>* staged;

  __device__ uint& slot(uint i) { return reinterpret_cast<uint*>(staged + HALO)[i]; }
  __device__ void set_slot(uint i, uint word) { slot(i) = word; }
  __device__ uint add_to_slot(uint i, uint amount) { return atomicAdd(&slot(i), amount); }

  __device__ Vector<uint> record_in(uint i) {
    Vector<uint> record = splat(0);
    record[0] = slot(i);
    if (WORDS > 1) record[1] = slot(4 * PLANE + i);
    if (WORDS > 2) record[2] = slot(8 * PLANE + i);
    return record;
  }

  __device__ void set_record(uint i, Vector<uint> record) {
    set_slot(i, record[0]);
    if (WORDS > 1) set_slot(4 * PLANE + i, record[1]);
    if (WORDS > 2) set_slot(8 * PLANE + i, record[2]);
  }

  __device__ void clear_bins() {
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) staged[HALO + v * THREADS + threadIdx.x] = splat(0);
    __syncthreads();
  }

  // Turns each bin's count into its first slot.
  __device__ void lay_out_bins(uint offset) {
    const uint own = HALO + threadIdx.x * VECTORS;
    Vector<uint> starts[VECTORS];
    uint own_sum = 0;
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
      const Vector<uint> counts = staged[own + v];
#pragma unroll
      for (uint e = 0; e < 4; ++e) {
        starts[v][e] = own_sum;
        own_sum += counts[e];
      }
    }
    const uint start = offset + workgroup_exclusive_sum<THREADS>(own_sum);
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
      for (uint e = 0; e < 4; ++e) starts[v][e] += start;
      staged[own + v] = starts[v];
    }
    __syncthreads();
  }
};

}  // namespace kernels

#endif
