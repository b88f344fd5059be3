// Each workgroup folds a fixed share of the tiles in registers; a second launch of one workgroup folds their totals.
// With GATHERS, the first workgroup collects the totals instead, a slot to a thread, and there is no second launch.
// Either way the order is fixed, so floats give the same bits on every run.
// Removes: nearly all shared memory and barriers. Remains: memory bandwidth.
// Instances: <u32|u64|f32|f64, OP_SUM, REDUCE_THREADS, REDUCE_VECTORS, 0|1>
// Instances: <i32|u32|i64|u64|f32|f64, OP_MIN|OP_MAX, REDUCE_THREADS, REDUCE_VECTORS, 0|1>
#include "common/collectives.cuh"
#include "common/fold.cuh"
#include "common/mailbox.cuh"
#include "params/reduce.h"

namespace kernels::reduce {

template <class T, uint OP>
struct Numbers {
  using Total = T;
  static constexpr uint WIDTH = 1;
  static __device__ T neutral() { return identity<T, OP>(); }
  static __device__ T merge(T a, T b) { return combine<OP>(a, b); }
  static __device__ T total_of(const T (&numbers)[WIDTH]) { return numbers[0]; }
};

template <class T, uint OP, uint THREADS, uint VECTORS, uint GATHERS>
__global__ void __launch_bounds__(THREADS)
    tuned(const T* __restrict__ source, T* __restrict__ totals, uint64_t* slots, const uint* counter, ReduceParams p) {
  __shared__ uint missing;

  const auto share_of = [&](uint group) -> T {
    return workgroup_reduce<OP, THREADS>(
        fold_share<Numbers<T, OP>, THREADS, VECTORS>(source, live_count(counter, p.count), group, p.groups));
  };

  const uint thread = threadIdx.x;
  const uint group = group_index();
  if (group >= p.groups) return;

  // 1. No launch has cleared the slots, so each reader empties its own. What it finds there later is of this launch.
  if (GATHERS != 0 && group == 0) {
    if (thread < p.groups) publish(slots, thread, EMPTY_SLOT, T(0));
    if (thread == 0) missing = 0;
  }

  // 2. Fold this workgroup's share, and hand it on.
  const T own = share_of(group);
  if (GATHERS == 0) {
    if (thread == 0) totals[group] = own;
    return;
  }
  if (group != 0) {
    if (thread == 0 && (p.mute_every == 0 || group % p.mute_every != 0)) publish(slots, group, FULL_SLOT, own);
    return;
  }

  // 3. Gather. A total may have come before its slot was emptied, or its workgroup may not run while this one waits,
  // so when patience runs out, this one works the total out itself.
  T x = thread == 0 ? own : identity<T, OP>();
  bool ready = thread == 0 || thread >= p.groups;
  for (uint patience = p.patience;; patience = 1) {
    for (uint spin = 0; !ready && spin < patience; ++spin) ready = try_read(slots, thread, FULL_SLOT, x);
    if (!ready) atomicMax(&missing, thread);
    const T total = workgroup_reduce<OP, THREADS>(x);
    const uint gap = missing;
    if (gap == 0) {
      if (thread == 0) totals[0] = total;
      return;
    }
    __syncthreads();
    if (thread == 0) missing = 0;
    const T share = share_of(gap);
    if (thread == gap) {
      x = share;
      ready = true;
    }
  }
}

}  // namespace kernels::reduce
