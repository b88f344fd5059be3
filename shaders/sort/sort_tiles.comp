// The start of the merge sort for small arrays. A workgroup sorts a tile in shared memory, by merging runs of 1, 2, 4
// and so on. A key's place in a merged run is its place in its own, plus the other run's keys that come before it.
// Removes: two launches for each byte of a key. Remains: the latency of the bisections.
// Types: u32 u64
#version 460
#include "sort/codes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer source, target, values_from, values_to, counter;
  MergeParams planned;
};
HAS_LIVE_COUNT(MergeParams);
MergeParams p = with_live_count(counter, planned);

shared T codes[THREADS];
shared uint origins[THREADS];

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint at = group_index() * THREADS + thread;
  if (at - thread >= p.count) return;

  // 1. Load the tile. Past the end come the greatest codes, which a stable sort leaves there.
  const T key = load(source, min(at, p.count - 1));
  T code = at < p.count ? encode(p, key) : ~T(0);
  uint origin = at;
  codes[thread] = code;
  barrier();

  [[dont_unroll]] for (uint run = 1; run < THREADS; run *= 2) {
    // 2. Bisect the other run. Equal keys come first only if theirs is the earlier run.
    const bool is_later = (thread & run) != 0;
    const T limit = is_later ? greatest_equal(p, code) : least_equal(p, code) - 1;
    uint end = (thread ^ run) & ~(run - 1);
    [[dont_unroll]] for (uint stride = run / 2; stride != 0; stride /= 2) end +=
        codes[end + stride - 1] <= limit ? stride : 0;
    const uint before = (end & (run - 1)) + uint(codes[end] <= limit);
    const uint place = (thread & ~run) + (is_later || least_equal(p, code) != 0 ? before : 0);
    barrier();

    // 3. Move the key, and take the one that arrives at the thread's own place.
    codes[place] = code;
    origins[place] = origin;
    barrier();
    code = codes[thread];
    origin = origins[thread];
  }

  // 4. Write the code, and its value.
  if (at >= p.count) return;
  store(target, at, code);
  for (uint word = 0; word < p.value_words; ++word) {
    store_word(values_to, at * p.value_words + word, load_word(values_from, origin * p.value_words + word));
  }
}
