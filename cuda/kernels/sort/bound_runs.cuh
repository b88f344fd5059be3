// Cuts the keys into runs of whole buckets, one for each workgroup of `finish_buckets`. A subgroup finds each cut,
// and writes it as the end of one run and the start of the next.
// Removes: all reading of another workgroup's keys from that kernel. Remains: the latency of four loads.
// Instances: <u32, BOUND_THREADS>
#include "sort/buckets.cuh"

namespace kernels::sort {

template <class T, uint THREADS>
__global__ void __launch_bounds__(THREADS)
    bound_runs(const T* __restrict__ spare, const uint* __restrict__ state, uint* __restrict__ bounds,
               const uint* counter, BucketParams planned) {
  const BucketParams p = with_live_count(counter, planned);
  const uint run = group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  if (run > p.runs || !has_ties_left<T>(state[STATE_PASSES])) return;

  // 1. Move an even cut on to the end of its bucket.
  const uint even_cut = run * (p.count / p.runs) + min(run, p.count % p.runs);
  Ruler ruler = Ruler{0, 0, 0};
  if (p.floats != 0) ruler = load_ruler(state);
  const uint low_bits = state[STATE_LOW_BITS];
  const uint cut = bucket_end(spare, max(even_cut, 1u) - 1, p.count, low_bits, p.floats != 0, ruler);
  if (lane_index() == 0 && run != 0) bounds[2 * run - 1] = cut;
  if (lane_index() == 0 && run != p.runs) bounds[2 * run] = run == 0 ? 0 : cut;
}

}  // namespace kernels::sort
