// Comes before the passes. Keys tie if they are equal but for their low digits, and `break_ties` puts short ties in
// order sooner than passes over those digits would. Its work is the number of pairs that tie, so this estimates that
// number for every cut: each workgroup draws keys at random, and counts those that meet their like in a hash table.
// Removes: passes over digits that decide almost nothing. Remains: the latency of this launch, on any keys.
// Instances: <u64, SAMPLE_THREADS>
#include "common/subgroup.cuh"
#include "sort/passes.cuh"

namespace kernels::sort {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    sample_ties(const T* __restrict__ given, uint* state, const uint* counter, SampleParams planned) {
  const SampleParams p = with_live_count(counter, planned);
  constexpr uint ITEMS = MOST_DRAWS / THREADS;

  __shared__ uint table[SAMPLE_SLOTS];

  const uint thread = threadIdx.x;
  if (group_index() >= p.groups) return;
  // The pairs of draws go as the number of keys.
  const uint draws = is_counted(counter) ? uint(float(p.draws) * sqrt(float(p.count) / float(planned.count))) : p.draws;

  // 1. Draw keys. A key that is drawn twice ties with itself, as it does in `break_ties`.
  T keys[ITEMS];
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    const uint draw = group_index() * MOST_DRAWS + min(i * THREADS + thread, draws);
    keys[i] = given[random_index(p.seed + draw, p.count)];
  }
  for (uint slot = thread; slot < SAMPLE_SLOTS; slot += THREADS) table[slot] = 0;
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) keys[i] = sort_order(p.floats != 0, keys[i]);

    // 2. For each cut, leave a tag of the digits above it in the table, and see whether the same tag lay there.
#pragma unroll 1
  for (uint cut = 1; cut <= sizeof(T) - LEAST_KEPT; ++cut) {
    __syncthreads();
    uint ties = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const uint64_t hash = stir(uint64_t(keys[i] >> (8 * cut)) + p.seed * cut);
      const uint tag = uint(hash >> 32);
      if (i * THREADS + thread < draws) ties += uint(atomicExch(&table[uint(hash) % SAMPLE_SLOTS], tag) == tag);
    }
    ties = subgroup_sum(ties);
    if (lane_index() == 0 && ties != 0) atomicAdd(&state[STATE_TIES + cut], ties);
  }
}

}  // namespace kernels::sort
