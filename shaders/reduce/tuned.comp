// Each workgroup folds a fixed share of the tiles in registers; a second launch of one workgroup folds their totals.
// With GATHERS, the first workgroup collects the totals instead, a slot to a thread, and there is no second launch.
// Either way the order is fixed, so floats give the same bits on every run.
// Removes: nearly all shared memory and barriers. Remains: memory bandwidth.
// Types: i32 u32 i64 u64 f32 f64
#version 460
#include "common/mailbox.glsl"
#include "params/reduce.h"

layout(constant_id = 0) const uint OP = OP_SUM;
layout(constant_id = 1) const uint THREADS = 256;
layout(constant_id = 2) const uint VECTORS = 4;
layout(constant_id = 3) const uint GATHERS = 0;
layout(local_size_x_id = 1) in;
layout(push_constant) uniform Arguments {
  Pointer source, totals, slots, counter;
  ReduceParams p;
};

#include "common/collectives.glsl"

#define Total T
const uint WIDTH = 1;
T neutral() { return identity(OP); }
T merge(T a, T b) { return combine(OP, a, b); }
T total_of(T numbers[WIDTH]) { return numbers[0]; }

#include "common/fold.glsl"

shared uint missing;

T share_of(uint group) {
  return workgroup_reduce(OP, fold_share(source, live_count(counter, p.count), group, p.groups));
}

void main() {
  const uint thread = thread_index();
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
    if (thread == 0) store(totals, group, own);
    return;
  }
  if (group != 0) {
    if (thread == 0 && (p.mute_every == 0 || group % p.mute_every != 0)) publish(slots, group, FULL_SLOT, own);
    return;
  }

  // 3. Gather. A total may have come before its slot was emptied, or its workgroup may not run while this one waits,
  // so when patience runs out, this one works the total out itself.
  T x = thread == 0 ? own : identity(OP);
  bool ready = thread == 0 || thread >= p.groups;
  for (uint patience = p.patience;; patience = 1) {
    for (uint spin = 0; !ready && spin < patience; ++spin) ready = try_read(slots, thread, FULL_SLOT, x);
    if (!ready) atomicMax(missing, thread);
    const T total = workgroup_reduce(OP, x);
    const uint gap = missing;
    if (gap == 0) {
      if (thread == 0) store(totals, 0, total);
      return;
    }
    barrier();
    if (thread == 0) missing = 0;
    const T share = share_of(gap);
    if (thread == gap) {
      x = share;
      ready = true;
    }
  }
}
