// Follows `deal_steps`, if that ran. A workgroup takes a run of steps, as many at a time as fit a tile, and orders them
// in shared memory, by way of bins. Those are the steps of a finer ruler, between the tile's least and greatest keys.
// Removes: the passes over the low digits. Remains: bank conflicts between bins.
// Instances: <u32, STEP_THREADS, FINISH_ITEMS, 0|1>
#include "sort/bins.cuh"
#include "sort/steps.cuh"

namespace kernels::sort {

__shared__ uint least_code;
__shared__ uint greatest_code;

// One thread's state, which GLSL keeps in globals.
template <class T, uint THREADS, uint ITEMS, uint BY_VALUE>
struct StepSort : Bins<T, THREADS, ITEMS, 0, BY_VALUE> {
  using Base = Bins<T, THREADS, ITEMS, 0, BY_VALUE>;
  using Base::add_to_slot, Base::open_slots, Base::order_slots, Base::words, Base::ranks;
  using Base::clear_bins, Base::lay_out_bins, Base::stage_words, Base::write_tile, Base::TILE, Base::ROOM, Base::BINS;

  const T* dealt;
  const uint* state;
  T* sorted;
  StepParams s;
  SortParams p;

  T ahead[ITEMS];

  // The start of a step: the last before this place, or before one up to STEP_CELL earlier.
  __device__ uint bound_before(uint place) {
    const uint bound = state[STATE_STEP_BOUNDS + min(place, p.count - 1) / STEP_CELL];
    return place < p.count ? bound : p.count;
  }

  // Past the end, the last key repeats.
  __device__ void load_ahead(uint begin, uint end) {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) ahead[i] = dealt[min(begin + i * THREADS + threadIdx.x, end - 1)];
  }

  // Keys beyond the ends of the `whole` ruler share the first and the last bin, so that they do not stretch this one.
  __device__ Ruler fit_ruler(Ruler whole) {
    T low = ahead[0];
    T high = ahead[0];
#pragma unroll
    for (uint i = 1; i < ITEMS; ++i) {
      low = min(low, ahead[i]);
      high = max(high, ahead[i]);
    }
    low = subgroup_reduce<OP_MIN>(low);
    high = subgroup_reduce<OP_MAX>(high);
    if (lane_index() == 0) atomicMin(&least_code, low);
    if (lane_index() == 0) atomicMax(&greatest_code, high);
    clear_bins();
    return ruler_between(BY_VALUE != 0, min(max(least_code, whole.least), whole.greatest),
                         min(max(greatest_code, whole.least), whole.greatest), BINS);
  }

  __device__ void count_bins(Ruler ruler, uint size) {
    // This is 1. Where NVIDIA's Vulkan driver knows that all lanes add the same, it branches around every atomic.
    const uint one = uint(threadIdx.x < p.runs * THREADS);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const bool is_key = i * THREADS + threadIdx.x < size;
      const uint bin = is_key ? step_of(BY_VALUE != 0, ruler, ahead[i]) : BINS + lane_index();
      words[i] = is_key ? ahead[i] : ~0u;
      ranks[i] = add_to_slot(bin, one) * 65536 + bin;
    }
    __syncthreads();
    if (threadIdx.x == 0) least_code = ~0u;
  }

  __device__ void sort_run() {
    if (state[STATE_BY_STEPS] == 0) return;

    // 1. Find the run, and its first tile.
    const Ruler whole = load_ruler(state);
    const uint share = p.count / group_count() + 1;
    const uint run_end = bound_before((group_index() + 1) * share);
    uint begin = bound_before(group_index() * share);
    if (begin == run_end) return;
    uint end = run_end - begin <= ROOM ? run_end : bound_before(begin + ROOM);
    load_ahead(begin, end);
    open_slots();
    if (threadIdx.x == 0) least_code = ~0u;
    if (threadIdx.x == 0) greatest_code = 0;
    __syncthreads();
#pragma unroll 1
    while (begin != run_end) {
      // 2. Deal the keys out to bins.
      const uint next_end = min(bound_before(end + ROOM), run_end);
      count_bins(fit_ruler(whole), end - begin);
      lay_out_bins(begin % SECTOR_KEYS);
      stage_words(begin % SECTOR_KEYS);

      // 3. Start loading the next tile, and order each bin.
      const uint upcoming = run_end - end <= ROOM ? run_end : next_end;
      load_ahead(end, upcoming);
      order_slots(TILE);

      // 4. Write the tile.
      write_tile(sorted, sorted, begin, s.flip ^ inversion(s.flip), inversion(s.flip), end - begin);
      begin = end;
      end = upcoming;
    }
  }
};

// Differs: the arguments and the shared memory reach the phases through a struct.
template <class T, uint THREADS, uint ITEMS, uint BY_VALUE>
__global__ void __launch_bounds__(THREADS)
    sort_steps(const T* dealt, const uint* state, T* sorted, const uint* counter, StepParams s, SortParams planned) {
  // Differs: Vulkan cannot start a dispatch early.
  await_last_launch(true);
  __shared__ Vector<uint> staged[THREADS * ITEMS / 4 + 2 * HALO];
  StepSort<T, THREADS, ITEMS, BY_VALUE>{{{{staged}}}, dealt, state, sorted, s, with_live_count(counter, planned)}
      .sort_run();
}

}  // namespace kernels::sort
