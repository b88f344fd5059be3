// The passes sort every zero as +0 and every NaN as the same one. This gives them their own bits again: a stable sort
// leaves each kind together and in its original order, so a run that has any copies them from the input.
// Removes: float comparisons from the passes. Remains: a read of each run that has a -0 or a NaN.
// Instances: <u32|u64, RESTORE_THREADS>
#include "common/collectives.cuh"
#include "sort/passes.cuh"

namespace kernels::sort {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    restore_floats(const T* __restrict__ given, T* __restrict__ sorted, const uint* __restrict__ surveys,
                   const uint* counter, SortParams planned) {
  const SortParams p = with_live_count(counter, planned);
  constexpr uint ITEMS = 8;

  __shared__ uint next_zero;
  __shared__ uint next_nan;

  const uint thread = threadIdx.x;
  const uint run = group_index();
  if (run >= p.runs || surveys[run * SURVEY_WORDS + SURVEY_ALTERED] == 0) return;

  // 1. Zeros follow all negative keys and the earlier runs' zeros. NaNs precede the later runs' NaNs at the very end.
  if (thread == 0) {
    next_zero = 0;
    next_nan = p.count;
  }
  __syncthreads();
  for (uint other = thread; other < p.runs; other += THREADS) {
    const uint* survey = surveys + other * SURVEY_WORDS;
    atomicAdd(&next_zero, survey[SURVEY_NEGATIVES] + (other < run ? survey[SURVEY_ZEROS] : 0));
    if (other >= run) atomicAdd(&next_nan, 0 - survey[SURVEY_NANS]);
  }

  const uint end = min(first_tile(p, run + 1) * p.tile, p.count);
  for (uint first = first_tile(p, run) * p.tile; first < end; first += THREADS * ITEMS) {
    // 2. Count a thread's zeros in the low half of a word, and its NaNs in the high half.
    T keys[ITEMS];
    uint kinds[ITEMS];
    uint count = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) keys[i] = given[min(first + thread * ITEMS + i, end - 1)];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const T magnitude = magnitude_of(keys[i]);
      kinds[i] =
          first + thread * ITEMS + i >= end ? 0 : uint(magnitude == 0) + (uint(magnitude > INFINITY_BITS<T>) << 16);
      count += kinds[i];
    }
    __syncthreads();
    const uint zeros_start = next_zero;
    const uint nans_start = next_nan;

    // 3. Write them in order.
    uint before = workgroup_exclusive_sum<THREADS>(count);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const uint place = kinds[i] == 1 ? zeros_start + before % 65536 : nans_start + (before >> 16);
      if (kinds[i] != 0) sorted[place] = keys[i];
      before += kinds[i];
    }
    if (thread == THREADS - 1) {
      next_zero = zeros_start + before % 65536;
      next_nan = nans_start + (before >> 16);
    }
  }
}

}  // namespace kernels::sort
