// The middle of a radix pass: a workgroup for each digit scans its counts down the runs, and ends with their total.
// In the first launch, one more workgroup reads the surveys and decides which passes are needed.
// Removes: a general scan's reset and second launch. Remains: the latency of a launch.
// Instances: <u32, OFFSETS_THREADS>
#include "common/collectives.cuh"
#include "common/pointers.cuh"
#include "params/sort.h"

namespace kernels::sort {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    offsets(uint* state, const uint* __restrict__ counts, const uint* __restrict__ surveys, uint* __restrict__ starts,
            SortParams p) {
  constexpr uint BATCH = 4;

  __shared__ uint survey[2];  // the bits that vary

  const auto decide_passes = [&]() {
    const uint thread = threadIdx.x;
    if (thread < 2) survey[thread] = 0;
    __syncthreads();
    for (uint i = thread; i < 2 * p.runs; i += THREADS) {
      atomicOr(&survey[i % 2], surveys[i / 2 * SURVEY_WORDS + SURVEY_VARYING + i % 2]);
    }
    __syncthreads();
    if (thread != 0) return;

    uint passes = p.required;
#pragma unroll
    for (uint pass = 0; pass < 8; ++pass) {
      passes |= uint((survey[pass / 4] >> (pass % 4 * 8)) % RADIX != 0) << pass;
    }
    const uint span = survey[1] != 0 ? 33 + 31 - __clz(survey[1]) : 1 + 31 - __clz(survey[0]);
    const bool dense = p.bitmap_bits != 0 && span <= p.bitmap_bits;
    if (dense) {
      passes &= ~0u << (BUCKET_BITS / 8);
      if (survey[0] >> (BUCKET_BITS + 8) < WINDOW_BUCKETS) passes &= 1u << (BUCKET_BITS / 8);
      if (survey[0] >> BUCKET_BITS < WINDOW_BUCKETS) passes = 0;
    }
    // A sort needs one pass even for equal keys, to copy them.
    state[STATE_PASSES] = dense ? passes : max(passes, 1u);
    state[STATE_SPAN] = dense ? max(span, BUCKET_BITS) : 0;
  };

  const uint digit = group_index();
  if (digit == RADIX && p.survey != 0) decide_passes();
  if (digit >= RADIX) return;
  if (p.survey == 0 && (state[STATE_PASSES] >> p.pass) % 2 == 0) return;

  // 1. Each thread sums a stretch of the runs.
  const uint stretch = (p.runs + THREADS - 1) / THREADS;
  const uint own = threadIdx.x * stretch;
  const uint end = min(own + stretch, p.runs);
  uint sum = 0;
  for (uint run = own; run < end; run += BATCH) {
#pragma unroll
    for (uint b = 0; b < BATCH; ++b) sum += run + b < end ? counts[(run + b) * RADIX + digit] : 0;
  }

  // 2. Scan the sums, then the stretch.
  uint start = workgroup_exclusive_sum<THREADS>(sum);
  for (uint run = own; run < end; ++run) {
    starts[run * RADIX + digit] = start;
    start += counts[run * RADIX + digit];
  }
  if (threadIdx.x == THREADS - 1) starts[p.runs * RADIX + digit] = start;
}

}  // namespace kernels::sort
