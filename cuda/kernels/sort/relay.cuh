// A whole radix pass in one launch. A workgroup draws a tile, posts the counts of its digits, and orders it in shared
// memory. It writes the tile only once it has counted its next, by when the earlier tiles' counts have arrived.
// On the way it totals the digits of the next pass.
// KEYS_DESCEND is for a descending sort without values, whose check differs. Those with values need only the flip.
// Removes: a launch and a read of the keys, to count them. Remains: half-written sectors.
// Instances: <u32, RELAY_THREADS, 10|12|14|16|18, 0, 0|1>
// Instances: <u32, RELAY_THREADS, 6|8|9|10|11|12|13|14, 1, 0>
// Instances: <u32, RELAY_THREADS, 6|8|9|10|11|12, 2, 0>
// Instances: <u64, RELAY_THREADS, 6|9, 0, 0|1>
// Instances: <u64, RELAY_THREADS, 5|6|7|8|9, 1|2, 0>
#include "common/collectives.cuh"
#include "sort/ledger.cuh"
#include "sort/next_totals.cuh"
#include "sort/ranks.cuh"

namespace kernels::sort {

__shared__ uint shifts[RADIX];  // from a digit's places in the staged tile to its places in the target
__shared__ uint ticket;
__shared__ uint failed_tile;  // the latest tile that failed its check

// One thread's state, which GLSL keeps in globals.
template <class T, uint THREADS, uint ITEMS, uint VALUE_WORDS, uint KEYS_DESCEND>
struct Relay : Ranks<THREADS, ITEMS>, Ledger<T>, NextTotals<T, THREADS> {
  using Ranked = Ranks<THREADS, ITEMS>;
  using Posted = Ledger<T>;
  using Next = NextTotals<T, THREADS>;
  using Next::next_shift, Next::find_next_pass, Next::clear_next_counts, Next::count_next_digit, Next::add_next_totals;
  using Posted::ledger, Posted::first_total, Posted::rows_left;
  using Posted::minds_squads, Posted::post_count, Posted::begin_gathering, Posted::end_gathering;
  using Ranked::digits, Ranked::places, Ranked::first_item, Ranked::rank_digits;

  static constexpr uint TILE = THREADS * ITEMS;
  static constexpr uint PAIRS = THREADS / SUBGROUP_WIDTH / 2;  // of subgroups
  static constexpr uint NO_TILE = ~0u;
  // A 64-bit place has room for a value's first word beside its tag.
  static constexpr bool WORD_RIDES = sizeof(T) == 8;
  static constexpr bool KEYS_STAY = WORD_RIDES || VALUE_WORDS == 0;

  const T* given;
  T *sorted, *spare;
  const uint* given_values;
  uint *sorted_values, *spare_values, *state, *counts;
  SortParams p;
  T* staged;

  uint passes;
  uint digit_shift;
  uint own_shift;  // what a thread that minds tiles has added to its digit's
  uint begin;      // of that digit's places in the ranked tile
  T ahead[ITEMS];
  T keys[ITEMS];
  uint words[ITEMS];  // of each key's value
  uint high_words[ITEMS];
  uint placed[ITEMS];  // rows that were staged before: of keys, or of high words if the keys stay
  uint placed_words[ITEMS];

  __device__ uint digit_in(T key) { return uint(key >> digit_shift) % RADIX; }
  __device__ bool starts_in_floats() { return p.floats != 0 && is_first(passes, p.pass); }
  __device__ bool ends_in_floats() { return p.floats != 0 && p.pass + 1 == sizeof(T); }
  __device__ uint place_in(uint row) { return first_item(0) + row * SUBGROUP_WIDTH; }

  // A tile is ordered by ascending digits in any sort. The bits below the digit descend in a descending one.
  __device__ T descending_bits() { return (T(KEYS_DESCEND) << digit_shift) - KEYS_DESCEND; }

  // The totals include what filled the last pass's ragged tile up.
  __device__ void find_starts() {
    uint total = 0;
    for (uint first = 0; !minds_squads() && first < p.band; first += LEDGER_BATCH) {
#pragma unroll
      for (uint i = 0; i < LEDGER_BATCH; ++i) {
        const uint row = first_band_row(p, p.pass) + min(first + i, p.band - 1);
        total += counts[row * RADIX + threadIdx.x] * uint(first + i < p.band);
      }
    }
    const uint least = least_digit<T>(p, digit_shift);
    const uint lower = workgroup_exclusive_sum<THREADS>(total);
    if (!minds_squads()) shifts[threadIdx.x] = lower;
    __syncthreads();
    const uint lesser = lower - shifts[least] + (threadIdx.x < least ? p.count : 0);
    // The first tile takes this away.
    own_shift = lower - digit_start(p, lesser, min(total, p.count - lower));
  }

  // The ragged tile is filled up with the key that comes last in it. These loads are like those of `sort/loads`, with
  // which NVIDIA's Vulkan driver makes a relay of keys 5% slower.
  __device__ void load_ahead(uint tile) {
    const uint own = first_item(p.scramble);
    const uint valid = p.count - min(tile * TILE, p.count);
    const T* source = pass_source(passes, p.pass, given, sorted, spare) + (tile * TILE + own);
    if (valid >= TILE) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) ahead[i] = source[i * SUBGROUP_WIDTH];
      return;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      ahead[i] = ~descending_bits();
      if (own + i * SUBGROUP_WIDTH < valid) ahead[i] = source[i * SUBGROUP_WIDTH];
    }
  }

  __device__ void fetch_value(const uint* values, uint i) {
    if (VALUE_WORDS == 1) words[i] = values[i * SUBGROUP_WIDTH];
    if (VALUE_WORDS != 2) return;
    const uint2 both = load_two_words(values, i * SUBGROUP_WIDTH);
    words[i] = both.x;
    high_words[i] = both.y;
  }

  __device__ void load_values(uint tile) {
    const uint own = first_item(p.scramble);
    const uint valid = p.count - tile * TILE;
    const uint* values_from = pass_source(passes, p.pass, given_values, sorted_values, spare_values);
    const uint* values = values_from + uint64_t(tile * TILE + own) * VALUE_WORDS;
    if (valid >= TILE) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) fetch_value(values, i);
      return;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      words[i] = high_words[i] = 0;
      if (own + i * SUBGROUP_WIDTH < valid) fetch_value(values, i);
    }
  }

  __device__ void take_keys() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) keys[i] = ahead[i];
      // A loop of one turn or none is a branch that the compiler will not turn into a choice for every key.
#pragma unroll 1
    for (uint turn = 0; turn < uint(starts_in_floats()) * p.floats; ++turn) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) keys[i] = ordered_float(keys[i]);
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) digits[i] = digit_in(keys[i]);
  }

  // Posts the tile's counts, and turns each subgroup's into its first places in the tile.
  __device__ void lay_out(uint tile) {
    __syncthreads();
    uint pairs[PAIRS];
    uint both = 0;
#pragma unroll
    for (uint s = 0; s < PAIRS; ++s) {
      pairs[s] = minds_squads() ? 0 : counters<THREADS>[s][threadIdx.x];
      both += pairs[s];
    }
    const uint count = both % 65536 + (both >> 16);
    if (!minds_squads()) post_count(p.pass, tile, count);
    begin = workgroup_exclusive_sum<THREADS>(count);
    if (minds_squads()) return;
    uint place = begin;
#pragma unroll
    for (uint s = 0; s < PAIRS; ++s) {
      counters<THREADS>[s][threadIdx.x] = place + ((place + pairs[s]) << 16);
      place += pairs[s] % 65536 + (pairs[s] >> 16);
    }
  }

  // Records any fall from one place to the next, in these bits. An odd stretch to each thread keeps the banks apart.
  __device__ void check_order(uint tile, T bits, T inverted) {
    const uint STRETCH = ITEMS | 1;
    const uint first = min(threadIdx.x * STRETCH, TILE - 1 - STRETCH);
    T numbers[STRETCH + 1];
#pragma unroll
    for (uint i = 0; i <= STRETCH; ++i) numbers[i] = (staged[first + i] ^ inverted) & bits;
    uint falls = 0;
#pragma unroll
    for (uint i = 0; i < STRETCH; ++i) falls |= uint(numbers[i + 1] < numbers[i]);
    if (falls != 0) atomicExch(&failed_tile, tile);
  }

  // Keys alone need only keep the order of the earlier passes, and come before those that fill the ragged tile up.
  __device__ void stage_keys(uint tile) {
    const uint valid = p.count - tile * TILE;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = keys[i];
    if (valid < TILE) {
      uint first_filler = TILE;
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) {
        first_filler = min(first_filler, first_item(p.scramble) + i * SUBGROUP_WIDTH < valid ? TILE : places[i]);
      }
      if (first_filler < valid) atomicExch(&failed_tile, tile);
    }
    __syncthreads();
    const T least_sorted = T(1) << (8 * lowest_bit_of(passes) + digit_shift - 8 * p.pass);
    if (is_first(passes, p.pass)) return;
    check_order(tile, (T(RADIX) << digit_shift) - least_sorted, descending_bits());
  }

  __device__ void take_placed_words() {
#pragma unroll
    for (uint row = 0; row < ITEMS; ++row) placed_words[row] = uint(staged[place_in(row)]);
  }

  // Values tell equal keys apart. So tags of digit and origin come first, and must ascend. What comes last stays
  // staged.
  __device__ void stage_pairs(uint tile) {
    const uint own = first_item(p.scramble);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const uint tag = digit_in(keys[i]) * TILE + own + i * SUBGROUP_WIDTH;
      staged[places[i]] = T(WORD_RIDES ? uint64_t(tag) << 32 | words[i] : tag);
    }
    __syncthreads();
    check_order(tile, T(WORD_RIDES ? uint64_t(~0u) << 32 : ~0u), 0);
    if (WORD_RIDES) take_placed_words();
    __syncthreads();
    if (VALUE_WORDS > uint(WORD_RIDES)) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = KEYS_STAY ? T(high_words[i]) : keys[i];
      __syncthreads();

#pragma unroll
      for (uint row = 0; row < ITEMS; ++row) placed[row] = uint(staged[place_in(row)]);
      __syncthreads();
    }
    if (VALUE_WORDS == 2 && !WORD_RIDES) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) staged[places[i]] = T(words[i]);
      __syncthreads();
      take_placed_words();
      __syncthreads();
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i)
      staged[places[i]] = KEYS_STAY ? keys[i] : T(VALUE_WORDS == 2 ? high_words[i] : words[i]);
  }

  // The arguments are constants, but for a workgroup's last tile.
  __device__ void write_rows(uint valid, bool to_floats) {
    T* target = pass_target(passes, p.pass, sorted, spare);
    uint* values_to = pass_target(passes, p.pass, sorted_values, spare_values);
#pragma unroll
    for (uint row = 0; row < ITEMS; ++row) {
      const T last = staged[place_in(row)];
      const T key = KEYS_STAY ? last : T(placed[row]);
      const uint destination = place_in(row) + shifts[digit_in(key)];
      if (valid != TILE && place_in(row) >= valid) continue;
      target[destination] = to_floats ? from_sort_order(key) : key;
      if (VALUE_WORDS == 1) values_to[destination] = WORD_RIDES ? placed_words[row] : uint(last);
      if (VALUE_WORDS == 2)
        store_two_words(values_to, destination, placed_words[row], KEYS_STAY ? placed[row] : uint(last));
    }
  }

  __device__ T key_at(uint at) {
    return sort_order(starts_in_floats(), pass_source(passes, p.pass, given, sorted, spare)[at]);
  }

  // For a tile that failed its check. A thread goes through all of the keys, and moves those with its digit.
  __device__ void write_carefully(uint tile, uint first_place) {
    T* target = pass_target(passes, p.pass, sorted, spare);
    const uint* values_from = pass_source(passes, p.pass, given_values, sorted_values, spare_values);
    uint* values_to = pass_target(passes, p.pass, sorted_values, spare_values);
    uint destination = first_place + shifts[threadIdx.x % RADIX];
#pragma unroll 1
    for (uint at = tile * TILE; at < min(tile * TILE + TILE, p.count); ++at) {
      const T key = key_at(at);
      if (digit_in(key) != threadIdx.x) continue;
      target[destination] = ends_in_floats() ? from_sort_order(key) : key;
#pragma unroll
      for (uint word = 0; word != VALUE_WORDS; ++word) {
        values_to[destination * VALUE_WORDS + word] = values_from[at * VALUE_WORDS + word];
      }
      ++destination;
    }
  }

  // Vulkan does not promise that other workgroups run meanwhile, so rows that do not come are counted here.
  __device__ void move_shifts(uint tile, uint first_place) {
    uint sum = end_gathering(p.relays);
    const uint end = minds_squads() ? tile / SQUAD * SQUAD : tile;
#pragma unroll 1
    for (uint at = (end - rows_left * (minds_squads() ? SQUAD : 1)) * TILE; at < end * TILE; ++at) {
      sum += uint(digit_in(key_at(at)) == threadIdx.x % RADIX);
    }
    atomicAdd(&shifts[threadIdx.x % RADIX], minds_squads() ? sum : sum - first_place - own_shift);
    own_shift = sum - first_place;
  }

  __device__ void count_next_digits() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) count_next_digit(keys[i]);
  }

  // The first launch has counted this pass's digit. If that never varies, the next pass still needs its totals.
  __device__ void count_only(uint tiles) {
    load_ahead(group_index());
#pragma unroll 1
    for (uint tile = group_index(); tile < tiles; tile += group_count()) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) keys[i] = ahead[i];
      load_ahead(tile + group_count());
      count_next_digits();
    }
    __syncthreads();
    add_next_totals(p, counts);
  }

  // Only the first thread draws. A compiler that saw that would share the result between the lanes, and so wait for it.
  __device__ uint draw_ticket(uint latest) {
    if (threadIdx.x >= min(p.band, 1u)) return latest;
    return atomicAdd(&state[STATE_TICKETS + p.pass + threadIdx.x / 2], threadIdx.x + 1);
  }

  __device__ void relay() {
    // 1. Draw a tile, and find where each digit starts.
    uint drawn = draw_ticket(0);
    passes = state[STATE_PASSES];
    const uint offset = sizeof(T) == 4 ? state[STATE_OFFSET] : 0;
    const uint cut = state[STATE_CUT];
    const bool is_left_out = (passes >> p.pass) % 2 == 0;
    const uint relayed = state[STATE_RELAYED];
    if ((relayed >> p.pass) % 2 == 0 || (is_left_out && p.pass != cut)) return;
    const uint tiles = (p.count + TILE - 1) / TILE;
    digit_shift = 8 * p.pass + offset;
    find_next_pass(p, passes, relayed, offset);
    ledger = ledger_after(p, counts) + threadIdx.x % RADIX;
    first_total = min(tiles, LEDGER_RING) + p.pass * (tiles / SQUAD + 1);
    if (threadIdx.x == 0) ticket = drawn;
    if (threadIdx.x == 0) failed_tile = NO_TILE;
    clear_next_counts();
    clear_counters<THREADS>();
    __syncthreads();
    if (is_left_out) count_only(tiles);
    uint tile = uniformly(ticket);
    if (is_left_out || tile >= tiles) return;
    load_ahead(tile);
    find_starts();

    begin = 0;
    uint written = 0;
    uint waiting = NO_TILE;
#pragma unroll 1
    while (true) {
      // 2. Rank the keys and post their counts, while those before the staged tile arrive.
      const uint first_place = begin;
      if (tile < tiles) {
        drawn = draw_ticket(drawn);
        take_keys();
        rank_digits(p.crowd);
      }
      begin_gathering(p.pass, written, waiting != NO_TILE ? waiting : 0);
      if (tile < tiles) lay_out(tile);
      if (waiting != NO_TILE) move_shifts(waiting, first_place);
      if (threadIdx.x == 0) ticket = drawn;
      __syncthreads();

      // The workgroup's last tile, which alone may be ragged, has no other to load beside it.
      if (tile >= tiles) {
        if (uniformly(failed_tile) == waiting) {
          write_carefully(waiting, first_place);
        } else {
          write_rows(min(p.count - waiting * TILE, TILE), ends_in_floats());
        }
        break;
      }

      // 3. Start loading the next tile, and write the staged one.
      const uint upcoming = uniformly(ticket);
      if (VALUE_WORDS != 0) load_values(tile);
      load_ahead(upcoming);
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i)
        places[i] = own_half(places[i] + counters<THREADS>[subgroup_index() / 2][digits[i]]);
      if (waiting != NO_TILE) {
        if (uniformly(failed_tile) == waiting) {
          write_carefully(waiting, first_place);
        } else if (ends_in_floats()) {
          write_rows(TILE, true);
        } else {
          write_rows(TILE, false);
        }
        written = waiting;
      }

      // 4. Count the next pass's digits, and stage the ranked tile.
      if (next_shift != 0) count_next_digits();
      __syncthreads();
      clear_counters<THREADS>();
      if (VALUE_WORDS == 0) stage_keys(tile);
      if (VALUE_WORDS != 0) stage_pairs(tile);
      waiting = tile;
      tile = upcoming;
    }
    add_next_totals(p, counts);
  }
};

// Differs: the arguments and the shared memory reach the phases through a struct.
template <class T, uint THREADS, uint ITEMS, uint VALUE_WORDS, uint KEYS_DESCEND>
__global__ void __launch_bounds__(THREADS)
    relay(const T* given, T* sorted, T* spare, const uint* given_values, uint* sorted_values, uint* spare_values,
          uint* state, uint* counts, const uint* counter, SortParams planned) {
  // Differs: Vulkan cannot start a dispatch early.
  await_last_launch(false);
  const SortParams p = with_live_count(counter, planned);
  using Thread = Relay<T, THREADS, ITEMS, VALUE_WORDS, KEYS_DESCEND>;
  __shared__ T staged[Thread::TILE];
  Thread{{}, {}, {}, given, sorted, spare, given_values, sorted_values, spare_values, state, counts, p, staged}.relay();
}

}  // namespace kernels::sort
