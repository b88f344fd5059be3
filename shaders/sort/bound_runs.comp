// Cuts the keys into runs of whole buckets, one for each workgroup of `finish_buckets`. A subgroup finds each cut,
// and writes it as the end of one run and the start of the next.
// Removes: all reading of another workgroup's keys from that kernel. Remains: the latency of four loads.
// Types: u32
#version 460
#include "sort/buckets.glsl"

layout(constant_id = 0) const uint THREADS = 128;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer spare, state, bounds, counter;
  BucketParams planned;
};
HAS_LIVE_COUNT(BucketParams);
BucketParams p = with_live_count(counter, planned);

void main() {
  const uint run = group_index() * (THREADS / SUBGROUP_WIDTH) + subgroup_index();
  if (run > p.runs || !has_ties_left(load_word(state, STATE_PASSES))) return;

  // 1. Move an even cut on to the end of its bucket.
  const uint even_cut = run * (p.count / p.runs) + min(run, p.count % p.runs);
  Ruler ruler = Ruler(0, 0, 0);
  if (p.floats != 0) ruler = load_ruler(state);
  const uint low_bits = load_word(state, STATE_LOW_BITS);
  const uint cut = bucket_end(spare, max(even_cut, 1u) - 1, p.count, low_bits, p.floats != 0, ruler);
  if (lane_index() == 0 && run != 0) store_word(bounds, 2 * run - 1, cut);
  if (lane_index() == 0 && run != p.runs) store_word(bounds, 2 * run, run == 0 ? 0 : cut);
}
