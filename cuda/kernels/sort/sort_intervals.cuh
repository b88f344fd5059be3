// The last launch of the sample sort. A workgroup gathers one interval's pieces from all the tiles, sorts them in
// shared memory by way of bins, and writes the keys and their values. An interval that is too long for that is sorted a
// batch at a time, and each key then adds up its places in all the batches.
// Removes: two launches for each byte of a key. Remains: the wait for the longest interval.
// Instances: <u32, INTERVAL_THREADS, 4|12|20, 0>
// Instances: <u64, INTERVAL_WIDE_THREADS, 4|12, 0>
// Instances: <u32, INTERVAL_WIDE_THREADS, 4|12, 1>
// Instances: <u64, INTERVAL_WIDE_PAIR_THREADS, 4|12, 1>
#include "sort/codes.cuh"
#include "sort/order.cuh"
#include "sort/pieces.cuh"

namespace kernels::sort {

// One thread's state, which GLSL keeps in globals. A record is a code, above its origin if that is TAGGED on.
template <class T, uint THREADS, uint ITEMS, uint TAGGED>
struct Interval : Order<THREADS, ITEMS, sizeof(T) / 4 + TAGGED>, Pieces<THREADS, ITEMS> {
  using Base = Order<THREADS, ITEMS, sizeof(T) / 4 + TAGGED>;
  using Base::open_slots, Base::is_less, Base::order_slots, Base::TILE;
  using Base::slot, Base::add_to_slot, Base::record_in, Base::set_record, Base::clear_bins, Base::lay_out_bins;
  using Source = Pieces<THREADS, ITEMS>;
  using Source::begin, Source::size, Source::find_pieces, Source::mark_rows, Source::locate;

  const T* given;
  const T* drawn;
  T* dealt;
  uint* dealt_origins;
  const uint* pieces;
  T* sorted;
  const uint* given_values;
  uint* sorted_values;
  SmallSortParams p;

  uint held;  // keys in the batch
  T codes[ITEMS];
  uint origins[ITEMS];
  uint places[ITEMS];  // first positions, which ascend with the records, then slots, and then places in the output

  T least;
  T range;
  uint last_position;

  __device__ uint slot_of(uint i) { return i * THREADS + threadIdx.x; }

  // Whether the batch has ended before an item. It is asked of four at a time, so that their loads overlap.
  __device__ bool is_past(uint i) { return i % 4 == 0 && i * THREADS >= held; }

  __device__ Vector<uint> record_of(uint i) {
    Vector<uint> record = splat(origins[i]);
    record[TAGGED] = uint(codes[i]);
    record[TAGGED + 1] = uint(uint64_t(codes[i]) >> 32);
    return record;
  }

  // Items past the end would otherwise keep their old keys in registers.
  __device__ void forget_keys() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      codes[i] = 0;
      origins[i] = 0;
    }
  }

  // Past the end, the last key repeats.
  __device__ void load_batch(uint first) {
    held = min(size - first, TILE);
    mark_rows(first);
    forget_keys();

#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;
      const uint at = locate(first, min(slot_of(i), held - 1));
      codes[i] = dealt[at];
      if (TAGGED != 0) origins[i] = dealt_origins[at];
    }
  }

  __device__ void find_range() {
    T low = ~T(0);
    T high = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;
      low = min(low, codes[i]);
      high = max(high, codes[i]);
    }
    least = workgroup_reduce<OP_MIN, THREADS>(low);
    range = workgroup_reduce<OP_MAX, THREADS>(high) - least;
  }

  // The top 32 bits of the distance from the least code.
  __device__ void position_evenly() {
    const uint top = uint(uint64_t(range) >> 32);
    const uint unused_bits = 8 * sizeof(T) - 1 - (top != 0 ? 32 + 31 - __clz(top) : 31 - __clz(uint(range) | 1));
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) places[i] = uint((codes[i] - least) << unused_bits >> (8 * sizeof(T) - 32));
    last_position = uint(range << unused_bits >> (8 * sizeof(T) - 32));
  }

  // Floats that span many powers of two crowd at the ends of their range, where their magnitudes are greatest. So the
  // positions halve with each power of two from the nearer end.
  __device__ void position_by_magnitude() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      const T above = codes[i] - least;
      const uint inward = uint(min(min(above, range - above) >> (FRACTION_BITS<T> - 23), T(31 << 23)));
      const uint magnitude = ((~inward << 9 >> 2) + (1u << 30)) >> (inward >> 23);
      places[i] = above < range - above ? (1u << 31) - magnitude : (1u << 31) + magnitude;
    }
    last_position = ~0u;
  }

  // Few different codes leave room below them for the origins.
  __device__ void position_with_origins() {
    uint earliest = ~0u;
    uint latest = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;
      earliest = min(earliest, origins[i]);
      latest = max(latest, origins[i]);
    }
    earliest = uint(workgroup_reduce<OP_MIN, THREADS>(T(earliest)));
    latest = uint(workgroup_reduce<OP_MAX, THREADS>(T(latest)));
    const uint step = ~0u / (uint(range) + 1);
    const uint scale = step / (latest - earliest + 1);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) places[i] = uint(codes[i] - least) * step + (origins[i] - earliest) * scale;
    last_position = ~0u;
  }

  // Leaves each key a few slots from its own, if the positions are spread evenly.
  __device__ void place_by_bin() {
    const uint scale = (TILE << 16) / ((last_position >> 16) + 1);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;
      const uint bin = slot_of(i) < held ? high_product(places[i], scale) : threadIdx.x;
      places[i] = add_to_slot(bin, uint(slot_of(i) < held)) << 16 | bin;
    }
    __syncthreads();
    lay_out_bins(0);
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;
      places[i] = slot(places[i] % 65536) + (places[i] >> 16);
    }
    __syncthreads();
  }

  // Each thread then holds the keys of its own slots.
  __device__ void sort_batch() {
    clear_bins();
    find_range();

    if (TAGGED != 0 && range < 1024) {
      position_with_origins();
    } else if (p.floats != 0 && range >> FRACTION_BITS<T> >= 4) {
      position_by_magnitude();
    } else {
      position_evenly();
    }
    place_by_bin();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;
      if (slot_of(i) < held) set_record(places[i], record_of(i));
    }
    const uint end = (held + ITEMS - 1) / ITEMS * ITEMS;
    if (held + threadIdx.x < end + SWAP_ROUNDS) set_record(held + threadIdx.x, splat(~0u));
    __syncthreads();
    order_slots(end);
    forget_keys();
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;

      const Vector<uint> record = record_in(min(slot_of(i), held - 1));
      codes[i] = T(uint64_t(record[TAGGED + 1]) << 32 | record[TAGGED]);
      origins[i] = TAGGED * record[0];
    }
  }

  __device__ void store_batch(uint first) {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) >= held) break;
      const uint at = locate(first, slot_of(i));
      dealt[at] = codes[i];
      if (TAGGED != 0) dealt_origins[at] = origins[i];
    }
    __threadfence_block();
    __syncthreads();
  }

  // Adds the keys of the `other` batch that come before each of the `own` batch. An earlier batch wins ties.
  __device__ void count_rivals(uint own, uint other) {
    __syncthreads();
    load_batch(other);
    const uint rivals = held;
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (slot_of(i) < held) set_record(slot_of(i), record_of(i));
    }
    __syncthreads();
    load_batch(own);
    uint before[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) before[i] = 0;
#pragma unroll 1
    for (uint left = rivals; left != 0; left /= 2) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) {
        if (is_past(i)) break;
        const Vector<uint> rival = record_in(before[i] + left / 2);
        const bool precedes = other < own ? !is_less(record_of(i), rival) : is_less(rival, record_of(i));
        before[i] += precedes ? (left + 1) / 2 : 0;
      }
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) places[i] += before[i];
  }

  __device__ void write_batch() {
#pragma unroll
    for (uint i = 0; i < ITEMS; ++i) {
      if (is_past(i)) break;
      if (slot_of(i) < held) sorted[places[i]] = decode(p, given, codes[i], origins[i]);
    }
    for (uint word = 0; word < TAGGED * p.value_words; ++word) {
      uint values[ITEMS];
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) values[i] = given_values[origins[i] * p.value_words + word];
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) {
        if (slot_of(i) < held) sorted_values[places[i] * p.value_words + word] = values[i];
      }
    }
  }

  __device__ void sort_interval() {
    if (group_index() >= p.intervals || p.count == 0) return;

    // 1. Find the pieces. Keys that are all the same need not be fetched.
    const T first_key = splitter_key(p, drawn, group_index());
    const bool is_one_key = TAGGED == 0 && is_pure(p, drawn, group_index());
    open_slots();
    find_pieces(p, pieces);
    if (is_one_key) {
      for (uint at = threadIdx.x; at < size; at += THREADS) sorted[begin + at] = first_key;
      return;
    }

    // 2. Sort each batch.

#pragma unroll 1
    for (uint first = 0; first < size; first += TILE) {
      load_batch(first);
      sort_batch();
      if (size > TILE) store_batch(first);
    }

    // 3. Place the keys of each batch among those of the others, and write them.
#pragma unroll 1
    for (uint own = 0; own < size; own += TILE) {
#pragma unroll
      for (uint i = 0; i < ITEMS; ++i) places[i] = begin + slot_of(i);
#pragma unroll 1
      for (uint other = 0; other < size; other += TILE) {
        if (other != own) count_rivals(own, other);
      }
      write_batch();
    }
  }
};

// Differs: the arguments and the shared memory reach the phases through a struct.
template <class T, uint THREADS, uint ITEMS, uint TAGGED>
__global__ void __launch_bounds__(THREADS, 1)
    sort_intervals(const T* given, const T* drawn, T* dealt, uint* dealt_origins, const uint* pieces, T* sorted,
                   const uint* given_values, uint* sorted_values, const uint* counter, SmallSortParams planned) {
  using Thread = Interval<T, THREADS, ITEMS, TAGGED>;
  __shared__ Vector<uint> staged[(sizeof(T) / 4 + TAGGED) * Thread::PLANE];
  Thread{{{staged}},
         {},
         given,
         drawn,
         dealt,
         dealt_origins,
         pieces,
         sorted,
         given_values,
         sorted_values,
         with_live_count(counter, planned)}
      .sort_interval();
}

}  // namespace kernels::sort
