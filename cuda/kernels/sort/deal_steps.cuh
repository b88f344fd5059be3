// Takes the place of the radix passes, if the keys in each step of a ruler are few enough for one workgroup to sort.
// A workgroup groups a tile by step in shared memory, and reserves each group's places with one global atomic.
// Removes: all passes but one. Remains: groups of a few keys, which half-write their sectors.
// Instances: <u32, STEP_THREADS, STEP_KEYS, 0|1>
#include "sort/slots.cuh"
#include "sort/steps.cuh"

namespace kernels::sort {

template <uint THREADS, uint KEYS>
__shared__ uint by_step[THREADS * KEYS];

// One thread's state, which GLSL keeps in globals. Each thread minds four steps, and each step has a slot.
template <class T, uint THREADS, uint KEYS, uint FLOATS>
struct StepDeal : Slots<THREADS, 4, 1> {
  using Base = Slots<THREADS, 4, 1>;
  using Base::staged, Base::slot, Base::add_to_slot, Base::clear_bins, Base::lay_out_bins;

  const T* given;
  T* dealt;
  uint* state;
  StepParams s;
  SortParams p;

  Ruler ruler;
  Vector<uint> starts;  // of the thread's steps among the dealt keys
  uint valid;           // keys in this tile
  T ahead[KEYS];
  T codes[KEYS];
  uint steps[KEYS];
  uint places[KEYS];

  __device__ uint item_of(uint i) { return (i / 4 * THREADS + threadIdx.x) * 4 + i % 4; }

  // Past the end, the first keys repeat.
  __device__ void load_ahead(uint first) {
#pragma unroll
    for (uint i = 0; i < KEYS; i += 4) {
      // Differs: a shader cannot give this hint.
      const Vector<T> four = load_vector_once(given, first + item_of(i + 3) < p.count ? first + item_of(i) : 0);
#pragma unroll
      for (uint e = 0; e < 4; ++e) ahead[i + e] = four[e];
    }
  }

  // Items past the end go to slots after the steps'. The array may end in part of a vector.
  __device__ void take_keys(uint first) {
    valid = min(p.count - first, THREADS * KEYS);
    if (valid % 4 != 0) {
#pragma unroll
      for (uint i = 0; i < KEYS; ++i) {
        if (item_of(i) / 4 == valid / 4) ahead[i] = given[first + min(item_of(i), valid - 1)];
      }
    }
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
      codes[i] = code_of(FLOATS != 0, s, ahead[i]);
      steps[i] = step_of(FLOATS != 0, ruler, codes[i]);
    }
    // A loop of one turn or none is a branch that the compiler will not turn into a choice for every key.
#pragma unroll 1
    for (uint turn = valid; turn < THREADS * KEYS; turn += THREADS * KEYS) {
#pragma unroll
      for (uint i = 0; i < KEYS; ++i) steps[i] = item_of(i) < turn ? steps[i] : s.steps + threadIdx.x % STEP_COLUMNS;
    }
  }

  __device__ void find_starts() {
    const Vector<uint> totals = load_four_words(state, STATE_STEP_TOTALS + min(4 * threadIdx.x, s.steps - 4));
    uint start = workgroup_exclusive_sum<THREADS>(totals[0] + totals[1] + totals[2] + totals[3]);
    // The workgroups share out the table in which `sort_steps` looks up where its tiles may end.
    const bool notes = 4 * threadIdx.x < s.steps && threadIdx.x % group_count() == group_index();
#pragma unroll
    for (uint e = 0; e < 4; ++e) {
      starts[e] = start;
      start += totals[e];
      for (uint cell = (starts[e] + STEP_CELL - 1) / STEP_CELL; notes && cell * STEP_CELL < start; ++cell) {
        state[STATE_STEP_BOUNDS + cell] = starts[e];
      }
    }
  }

  // Atomics on one slot queue up. So where keys come in order, the first lane adds for all that share its step.
  __device__ void rank_keys() {
    const LaneMask paired = __ballot_sync(ALL_LANES, steps[0] == __shfl_xor_sync(ALL_LANES, steps[0], 1));
    if (count_lanes(paired) <= SUBGROUP_WIDTH / 2) {
      // This is 1. Where NVIDIA's Vulkan driver knows that all lanes add the same, it branches around every atomic.
      const uint one = uint(threadIdx.x < p.runs * THREADS);
#pragma unroll
      for (uint i = 0; i < KEYS; ++i) places[i] = add_to_slot(steps[i], one);
      return;
    }
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
      const bool in_crowd = steps[i] == __shfl_sync(ALL_LANES, steps[i], 0);
      const LaneMask crowd = __ballot_sync(ALL_LANES, in_crowd);
      const uint amount = lane_index() == 0 ? count_lanes(crowd) : uint(!in_crowd);
      const uint taken = add_to_slot(amount != 0 ? steps[i] : threadIdx.x, amount);
      const uint for_crowd = __shfl_sync(ALL_LANES, taken, 0) + count_lower_lanes(crowd);
      places[i] = in_crowd ? for_crowd : taken;
    }
  }

  // Leaves in each step's slot what turns a place in the tile into one among the dealt keys.
  __device__ void group_keys() {
    const Vector<uint> sizes = staged[HALO + threadIdx.x];
    Vector<uint> taken = splat(0);
    if (4 * threadIdx.x < s.steps) {
#pragma unroll
      for (uint e = 0; e < 4; ++e) {
        taken[e] = atomicAdd(&state[STATE_STEP_TAKEN + e * (s.steps / 4) + threadIdx.x], sizes[e]);
      }
    }
    lay_out_bins(0);
    Vector<uint> shifts = staged[HALO + threadIdx.x];
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) places[i] += slot(steps[i]);
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) by_step<THREADS, KEYS>[places[i]] = codes[i];
    __syncthreads();
#pragma unroll
    for (uint e = 0; e < 4; ++e) shifts[e] = starts[e] + taken[e] - shifts[e];
    staged[HALO + threadIdx.x] = shifts;
    __syncthreads();
  }

  __device__ void write_keys() {
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) codes[i] = by_step<THREADS, KEYS>[i * THREADS + threadIdx.x];
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) places[i] = slot(step_of(FLOATS != 0, ruler, codes[i])) + i * THREADS + threadIdx.x;
    __syncthreads();
    if (valid == THREADS * KEYS) {
#pragma unroll
      for (uint i = 0; i < KEYS; ++i) dealt[places[i]] = codes[i];
      return;
    }
#pragma unroll
    for (uint i = 0; i < KEYS; ++i) {
      if (i * THREADS + threadIdx.x < valid) dealt[places[i]] = codes[i];
    }
  }

  __device__ void deal_tiles() {
    if (state[STATE_BY_STEPS] == 0) return;

    // 1. Find where the steps start.
    const uint stride = group_count() * THREADS * KEYS;
    load_ahead(group_index() * THREADS * KEYS);
    ruler = load_ruler(state);
    find_starts();
#pragma unroll 1
    for (uint first = group_index() * THREADS * KEYS; first < p.count; first += stride) {
      // 2. Rank the keys within their steps.
      take_keys(first);
      load_ahead(first + stride);
      clear_bins();
      rank_keys();
      __syncthreads();

      // 3. Group them, and write them.
      group_keys();
      write_keys();
    }
  }
};

// Differs: the arguments and the shared memory reach the phases through a struct.
template <class T, uint THREADS, uint KEYS, uint FLOATS>
__global__ void __launch_bounds__(THREADS)
    deal_steps(const T* given, T* dealt, uint* state, const uint* counter, StepParams s, SortParams planned) {
  // Differs: Vulkan cannot start a dispatch early.
  await_last_launch(true);
  using Thread = StepDeal<T, THREADS, KEYS, FLOATS>;
  __shared__ Vector<uint> staged[Thread::PLANE];
  Thread{{staged}, given, dealt, state, s, with_live_count(counter, planned)}.deal_tiles();
}

}  // namespace kernels::sort
