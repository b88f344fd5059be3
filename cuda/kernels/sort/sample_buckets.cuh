// Comes before the passes over 32-bit keys. A bucket is the keys that agree in their top 16 varying bits. If keys are
// spread evenly enough that each bucket fits a workgroup, two passes and `finish_buckets` do the work of four passes.
// One workgroup draws keys at random, and looks for crowding. It decides how long the sort takes, never its result.
// BY_VALUE is for floats, whose buckets are steps of a ruler that reaches a little beyond the draws.
// Removes: the passes over the low digits. Remains: the latency of this launch, on any keys.
// Instances: <u32, SPREAD_THREADS, 0|1>
#include "common/subgroup.cuh"
#include "sort/ruler.cuh"

namespace kernels::sort {

template <class T, uint THREADS, uint BY_VALUE>
__global__ void __launch_bounds__(THREADS)
    sample_buckets(const T* __restrict__ given, uint* __restrict__ state, const uint* counter, BitmapParams bitmap,
                   SpreadParams planned) {
  const SpreadParams p = with_live_count(counter, planned);
  constexpr uint ITEMS = SPREAD_DRAWS / THREADS;
  constexpr uint PART_BITS = 4;
  constexpr uint DETAIL_BITS = 10;

  // The draws are counted three times: by their top 4 varying bits, by the top 15, and by the 10 bits below those.
  __shared__ uint parts[1 << PART_BITS];
  __shared__ uint cells[(1 << CELL_BITS) / 8];  // four bits a counter
  __shared__ uint details[1 << DETAIL_BITS];
  __shared__ uint varying_bits;
  __shared__ uint least;
  __shared__ uint greatest;
  __shared__ uint cell_ties;  // pairs of draws that share a cell
  __shared__ uint detail_ties;
  __shared__ uint crowded;

  const uint thread = threadIdx.x;

  // 1. Draw keys, and find the bits in which they vary, or the ends of the ruler.
  T keys[ITEMS];
  const T model = given[0];
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    keys[i] = given[random_index(p.seed + min(i * THREADS + thread, p.draws), p.count)];
  }
  for (uint i = thread; i < (1 << CELL_BITS) / 8; i += THREADS) cells[i] = 0;
  for (uint i = thread; i < 1 << DETAIL_BITS; i += THREADS) details[i] = 0;
  if (thread < 1 << PART_BITS) parts[thread] = 0;
  if (thread == 0) varying_bits = cell_ties = detail_ties = crowded = greatest = 0;
  if (thread == 0) least = ~0u;
  __syncthreads();
  T differences = 0;
  T own_least = ~0u;
  T own_greatest = 0;
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    differences |= keys[i] ^ model;
    keys[i] = sort_order(BY_VALUE != 0, keys[i]);
    own_least = min(own_least, keys[i]);
    own_greatest = max(own_greatest, keys[i]);
  }
  if (BY_VALUE == 0) atomicOr(&varying_bits, differences);
  if (BY_VALUE != 0) atomicMin(&least, own_least);
  if (BY_VALUE != 0) atomicMax(&greatest, own_greatest);
  __syncthreads();
  uint span = 31 - __clz(varying_bits | 1) + 1;
  Ruler ruler = Ruler{0, 0, 0};
  // Ends that are neither huge nor close together keep all the arithmetic finite.
  if (BY_VALUE != 0 && least > RULER_LIMIT && greatest < ~RULER_LIMIT) {
    const float margin = (value_of(greatest) - value_of(least)) / 256;
    ruler.least = ordered_float(__float_as_uint(value_of(least) - margin));
    ruler.greatest = ordered_float(__float_as_uint(value_of(greatest) + margin));
    ruler.scale = 65534 / max(value_of(ruler.greatest) - value_of(ruler.least), 1e-20f);
    span = 32;
  }

  // 2. Count them. Atomics that return a count would queue up in a crowded part, so cells are counted only without any.
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    keys[i] = position_of(BY_VALUE != 0, ruler, keys[i]) << (32 - span);
    if (i * THREADS + thread < p.draws && span >= LEAST_LISTED_SPAN) {
      atomicAdd(&parts[keys[i] >> (32 - PART_BITS)], 1u);
      atomicAdd(&details[keys[i] << CELL_BITS >> (32 - DETAIL_BITS)], 1u);
    }
  }
  __syncthreads();
  uint fullest_part = 0;
#pragma unroll
  for (uint i = 0; i < 1 << PART_BITS; ++i) fullest_part = max(fullest_part, parts[i]);
  uint own_detail_ties = 0;
  for (uint i = thread; i < 1 << DETAIL_BITS; i += THREADS) own_detail_ties += details[i] * (details[i] - 1) / 2;
  uint own_cell_ties = 0;
#pragma unroll
  for (uint i = 0; i < ITEMS; ++i) {
    if (i * THREADS + thread < p.draws && span >= LEAST_LISTED_SPAN && fullest_part <= p.most_in_part) {
      const uint cell = keys[i] >> (32 - CELL_BITS);
      const uint in_cell = (atomicAdd(&cells[cell / 8], 1u << cell % 8 * 4) >> cell % 8 * 4) % 16;
      // This comes long before the cell's counter overflows.
      if (in_cell >= p.most_in_cell) atomicOr(&crowded, 1u);
      own_cell_ties += in_cell;
    }
  }
  own_cell_ties = subgroup_sum(own_cell_ties);
  own_detail_ties = subgroup_sum(own_detail_ties);
  if (lane_index() == 0) atomicAdd(&cell_ties, own_cell_ties);
  if (lane_index() == 0) atomicAdd(&detail_ties, own_detail_ties);
  __syncthreads();

  // 3. Decide. Keys that fit unique's bitmap are left to it. If all keys do, the first count is of the digit that it
  // needs.
  const uint widest = bitmap_span(bitmap, p.count);
  // Keys with a narrow span vary in fewer of the bits of a detail.
  const uint detail_limit = p.most_detail_ties << (max(span, CELL_BITS + DETAIL_BITS) - span);
  const bool even = p.count >= p.least_count && fullest_part <= p.most_in_part && crowded == 0 &&
                    cell_ties <= p.most_cell_ties && detail_ties <= detail_limit;
  const bool may_list = p.count >= p.least_listed && cell_ties <= p.most_listed_ties;
  const bool by_bucket = even && span >= max(may_list ? LEAST_LISTED_SPAN : LEAST_SPAN, widest + 1);
  const uint low_bits = widest == 32 ? BUCKET_BITS : by_bucket ? span - 16 : 0;
  // A bucket of integers is the digits of the first two passes, which leaves two for bits that the draws missed.
  const uint offset = by_bucket && BY_VALUE == 0 ? low_bits : 0;
  if (thread < RADIX) state[STATE_LIST_TOTALS + thread] = 0;
  if (thread != 0) return;
  state[STATE_LOW_BITS] = low_bits;
  state[STATE_OFFSET] = offset;
  state[STATE_CUT] = (low_bits - offset) / 8;
  state[STATE_LIST_USE] = by_bucket && may_list ? FOR_SORT : 0;
  state[STATE_LONGEST] = 0;
  store_ruler(state, ruler);
}

}  // namespace kernels::sort
