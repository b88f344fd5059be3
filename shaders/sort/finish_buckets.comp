// Follows the two passes over the top 16 varying bits. A workgroup takes a run of buckets, as many at a time as fit a
// tile, and orders them in shared memory, by way of bins.
// At a bucket that is larger than a tile, the workgroup leaves the rest of its run to a launch with larger tiles. The
// last launch sorts such a bucket the slow way.
// Removes: two reads and a write of the keys for each of two passes. Remains: bank conflicts between random bins.
// Types: u32
#version 460
#include "sort/buckets.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 20;  // 4 times an odd number, so that threads' vectors lie in other banks
layout(constant_id = 2) const uint VALUE_WORDS = 0;
layout(constant_id = 3) const uint BY_VALUE = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer sorted, spare, sorted_values, spare_values, state, bounds;
  BucketParams p;
};

#include "sort/bins.glsl"
#include "sort/stretch.glsl"

uint begin;  // of the keys in the run that are not yet sorted
uint end;
Ruler ruler;
T ahead[ITEMS];  // a window that holds the next tile
T first_key;     // of the next tile
T fence_key;     // the first that cannot fit it, or else the run's last

T position(T key) { return position_of(BY_VALUE != 0, ruler, key) ^ p.inverted; }

// A window lies wholly within the run, so the last one starts before its tile.
uint window_of(uint first) { return min(first, end - TILE); }

void load_ahead(uint first) {
  const Pointer window = advance(spare, window_of(first) + thread_index());
  first_key = load_early(spare, min(first, end - 1));
  fence_key = load_early(spare, min(first + ROOM, end - 1));
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) ahead[i] = load_early(window, i * THREADS);
}

// The positions of the tile's keys lie from `base` to `span` above it. Signed ones do too, as unsigned numbers wrap.
void count_bins(T base, T span) {
  clear_bins();
  const uint scale = ~0u / span;
  // The bins of floats reach a little beyond the buckets, whose edges are rounded.
  const float direction = p.inverted != 0 ? -1.0f : 1.0f;
  const float edge = value_of(ruler.least) + (float((base ^ p.inverted) >> 16) - 0.52f * direction) / ruler.scale;
  const float bins_per_unit = direction * float(BINS) * ruler.scale / (float(span >> 16) + 1.04f);
  // This is 1. Where NVIDIA's Vulkan driver knows that all lanes add the same, it branches around every atomic.
  const uint one = uint(thread_index() < p.count);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const uint distance = position(ahead[i]) - base;
    const uint index = VALUE_WORDS != 0 ? i * THREADS + thread_index() : 0;
    const float steps = min(max((value_on(ruler, ahead[i]) - edge) * bins_per_unit, 0.0f), float(BINS - 1));
    const uint own_bin = BY_VALUE != 0 ? uint(steps) : high_product(distance * scale, BINS);
    const uint bin = distance <= span ? own_bin : BINS + lane_index();
    words[i] = distance > span ? ~0u : BY_VALUE != 0 ? ahead[i] ^ p.inverted : (distance << INDEX_BITS) + index;
    ranks[i] = add_to_slot(bin, one) * 65536 + bin;
  }
  barrier();
}

// Sorts tile after tile from `begin` on, up to the end or to a bucket that is too large.
void sort_tiles(uint low_bits) {
  const T low_mask = (1u << low_bits) - 1;
  load_ahead(begin);
  [[dont_unroll]] while (begin < end) {
    // 1. The tile takes the buckets before that of the fence, unless all that are left fit.
    const T base = position(first_key) & ~low_mask;
    const T fence = position(fence_key) & ~low_mask;
    const T last_fitting = end - begin <= ROOM ? fence | low_mask : fence - 1;
    if (end - begin > ROOM && fence == base) return;

    // 2. Deal the keys out to bins.
    const uint offset = begin % SECTOR_KEYS;
    count_bins(base, min(last_fitting - base, ~0u >> INDEX_BITS));
    lay_out_bins(offset);
    const uint size = slot(BINS) - offset;
    stage_words(offset);

    // 3. Start loading the values and the next tile, and order each bin.
    const Pointer window = advance_words(spare_values, window_of(begin) + thread_index());
    [[unroll]] for (uint i = 0; i != ITEMS * VALUE_WORDS; ++i) values[i] = load_word_early(window, i * THREADS);
    load_ahead(begin + size);
    order_slots(TILE);

    // 4. Write the tile.
    write_tile(sorted, sorted_values, begin, base, p.inverted, size);
    begin += size;
  }
}

void main() {
  const uint run = group_index();
  if (run >= p.runs || !has_ties_left(load_word(state, STATE_PASSES))) return;
  const uint low_bits = load_word(state, STATE_LOW_BITS);
  begin = load_word_early(bounds, 2 * run);
  end = load_word_early(bounds, 2 * run + 1);
  ruler = Ruler(0, 0, 1);
  if (BY_VALUE != 0) ruler = load_ruler(state);
  open_slots();
  barrier();
  const bool holds_a_window = end - begin >= TILE;
  [[dont_unroll]] while (begin < end) {
    if (holds_a_window) sort_tiles(low_bits);
    // Not an early `break`: lavapipe would still make the loads that follow it, through a null pointer.
    if (p.last != 0 && begin != end) {
      const uint stop = holds_a_window ? bucket_end(spare, begin, end, low_bits, BY_VALUE != 0, ruler) : end;
      sort_stretch(begin, stop, BY_VALUE != 0 ? ~0u : (1u << low_bits) - 1, p.inverted);
      begin = stop;
    }
    if (p.last == 0) break;
  }
  if (p.last == 0 && thread_index() == 0) store_word(bounds, 2 * run, begin);
}
