// What the kernels share that follow the passes over the top 16 varying bits. The keys of a bucket agree in those bits,
// and now lie together in the spare buffer.
#include "common/subgroup.glsl"
#include "sort/ruler.glsl"

// The first index after `at` that holds a key of another bucket, or else `end`. The lanes probe at a stride, which
// narrows once they pass the bucket's end.
uint bucket_end(Pointer keys, uint at, uint end, uint low_bits, bool by_value, Ruler ruler) {
  const T bucket = position_of(by_value, ruler, load_early(keys, at)) >> low_bits;
  uint last = at;
  for (uint stride = SUBGROUP_WIDTH * SUBGROUP_WIDTH; stride != 0;) {
    const uint probe = last + (lane_index() + 1) * stride;
    const T probed = position_of(by_value, ruler, load_early(keys, min(probe, end - 1))) >> low_bits;
    const uint inside = count_lanes(subgroupBallot(probe < end && probed == bucket));
    last += inside * stride;
    if (inside != SUBGROUP_WIDTH) stride /= SUBGROUP_WIDTH;
  }
  return last + 1;
}
