// Follows `split_lists`, if that succeeded. A workgroup takes a run of buckets, as many at a time as fit a tile, and
// orders them in shared memory, by way of bins. Each list of a tile has some of the threads to itself.
// If the longest list is larger than a tile, all are left to a launch with larger tiles.
// Removes: half of the read of `finish_buckets`, and its search for buckets. Remains: bank conflicts between bins.
// Types: u32
#version 460
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint ITEMS = 20;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, lists, sizes, state, sorted;
  ListSortParams p;
};

// Differs: in CUDA, these are arguments of the template of bins.
const uint VALUE_WORDS = 0, BY_VALUE = 0;

#include "sort/bins.glsl"

uint bucket;     // the first of the next tile
uint end;        // of the run's buckets
uint lane_size;  // of the bucket that lies as many on from `bucket` as this lane's index
uint taken;      // the lists of the next tile
uint own_list;   // among those
uint sharers;    // the threads that load it, four half keys at a time
int own_left;    // its keys from this thread's first on
uvec2 ahead[VECTORS];

void load_sizes(uint first) { lane_size = load_word_early(sizes, min(first + lane_index(), BUCKETS - 1)); }

// Deals the next tile's lists out to the threads, and starts loading them. One thread stays idle, which leaves the
// tile room to start within a sector.
void load_ahead() {
  const uint threads_end = subgroup_inclusive_sum((lane_size + ITEMS - 1) / ITEMS);
  taken = min(count_lanes(subgroupBallot(threads_end < THREADS)), end - bucket);
  own_list = 0;
  [[unroll]] for (uint step = SUBGROUP_WIDTH / 2; step != 0; step /= 2) {
    own_list += subgroupShuffle(threads_end, own_list + step - 1) <= thread_index() ? step : 0;
  }
  const uint size = subgroupShuffle(lane_size, own_list);
  sharers = (size + ITEMS - 1) / ITEMS;
  const uint first = thread_index() + sharers - subgroupShuffle(threads_end, own_list);
  own_left = own_list < taken && first < sharers ? int(size - 4 * first) : 0;

  const uint own_bucket = min(bucket + own_list, BUCKETS - 1);
  const Pointer list = advance(lists, (own_bucket % RADIX * RADIX + own_bucket / RADIX) * (p.room / 2));
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) ahead[v] =
      load_two_words_early(list, min(first + v * sharers, (max(size, 1u) - 1) / 4));
  load_sizes(bucket + taken);
}

void count_bins(uint low_bits) {
  clear_bins();
  const uint scale = ~0u / (taken << low_bits);
  // This is 1. Where NVIDIA's Vulkan driver knows that all lanes add the same, it branches around every atomic.
  const uint one = uint(thread_index() < p.runs * THREADS);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const uint two = i % 4 < 2 ? ahead[i / 4].x : ahead[i / 4].y;
    const uint distance = (own_list << low_bits) + (two >> i % 2 * 16) % 65536;
    const bool is_key = int(i % 4) < own_left - int(i / 4 * 4 * sharers);
    const uint bin = is_key ? high_product(distance * scale, BINS) : BINS + lane_index();
    words[i] = is_key ? distance : ~0u;
    ranks[i] = add_to_slot(bin, one) * 65536 + bin;
  }
  barrier();
}

// Those with a lower top digit, and those with the same in earlier buckets.
uint keys_before(uint first) {
  uint sum = 0;
  for (uint digit = thread_index(); digit < RADIX; digit += THREADS) {
    sum += digit < first / RADIX ? load_word(state, STATE_LIST_TOTALS + digit) : 0;
    sum += digit < first % RADIX ? load_word(sizes, first / RADIX * RADIX + digit) : 0;
  }
  return workgroup_sum(sum);
}

void main() {
  const uint run = group_index();
  if (run >= p.runs || load_word(state, STATE_LISTED) != FOR_SORT) return;
  const uint longest = load_word(state, STATE_LONGEST);
  if (longest < p.least_longest || longest > (THREADS - 1) * ITEMS) return;

  // 1. Find the run's buckets, and where their keys go. Above the buckets' bits, all keys are alike.
  const uint low_bits = load_word(state, STATE_LOW_BITS);
  const T common_bits = (load(given, 0) ^ p.inverted) & ~(~0u >> (16 - low_bits));
  bucket = run * BUCKETS / p.runs;
  end = (run + 1) * BUCKETS / p.runs;
  load_sizes(bucket);
  open_slots();
  uint begin = keys_before(bucket);
  load_ahead();
  [[dont_unroll]] while (taken != 0) {
    // 2. Deal the keys out to bins.
    const T base = common_bits | ((bucket << low_bits) ^ (low_bits == 16 ? p.sign : 0));
    count_bins(low_bits);
    lay_out_bins(begin % SECTOR_KEYS);
    const uint size = slot(BINS) - begin % SECTOR_KEYS;
    stage_words(begin % SECTOR_KEYS);

    // 3. Start loading the next tile, and order each bin.
    bucket += taken;
    load_ahead();
    order_slots(TILE);

    // 4. Write the tile.
    write_tile(sorted, sorted, begin, base, p.inverted, size);
    begin += size;
  }
}
