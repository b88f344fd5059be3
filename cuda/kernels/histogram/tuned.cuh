// Histogram, privatised: each workgroup counts in shared memory, with up to 32 copies of every counter so that each
// lane has a bank to itself, and adds its totals to global memory once.
// Removes: global atomics for each value, and conflicts between equal values. Remains: memory bandwidth.
// Instances: <u32|u64, HISTOGRAM_THREADS, HISTOGRAM_VECTORS, HISTOGRAM_SLOTS>
#include "common/pointers.cuh"
#include "params/histogram.h"

namespace kernels::histogram {

template <class T>
__device__ void tally(T value, uint* tallies, const HistogramParams& p) {
  const T bin = value - p.first_bin;
  if (bin < p.bins) atomicAdd(&tallies[uint(bin) * p.copies + (threadIdx.x & (p.copies - 1))], 1);
}

template <class T, uint THREADS, uint VECTORS, uint SLOTS>
__global__ void __launch_bounds__(THREADS)
    tuned(const T* __restrict__ values, uint* __restrict__ counts, HistogramParams p) {
  __shared__ uint tallies[SLOTS];
  constexpr uint ROW = THREADS * VECTOR_SIZE<T>;
  constexpr uint TILE = ROW * VECTORS;
  const uint thread = threadIdx.x;

  // 1. Clear the private counters.
  for (uint i = thread; i < p.bins * p.copies; i += THREADS) tallies[i] = 0;
  __syncthreads();

  // 2. Count whole tiles, starting every load before using any.
  uint64_t first = uint64_t(group_index()) * TILE;
  for (; first + TILE <= p.count; first += uint64_t(group_count()) * TILE) {
    Vector<T> x[VECTORS];
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) x[v] = load_vector(values + first + thread * VECTOR_SIZE<T>, v * ROW);
#pragma unroll
    for (uint v = 0; v < VECTORS; ++v) {
#pragma unroll
      for (uint e = 0; e < VECTOR_SIZE<T>; ++e) tally(x[v][e], tallies, p);
    }
  }

  // 3. One workgroup meets the ragged tile.
  const uint valid = valid_in_tile(p.count, first, TILE);
  for (uint i = thread; i < valid; i += THREADS) tally(values[first + i], tallies, p);
  __syncthreads();

  // 4. Total each bin's copies, each thread starting at another bank, and publish.
  for (uint bin = thread; bin < p.bins; bin += THREADS) {
    uint total = 0;
    for (uint copy = 0; copy < p.copies; ++copy) total += tallies[bin * p.copies + ((bin + copy) & (p.copies - 1))];
    if (total != 0) atomicAdd(&counts[p.first_bin + bin], total);
  }
}

}  // namespace kernels::histogram
