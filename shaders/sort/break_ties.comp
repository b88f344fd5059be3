// Follows passes that left the low digits out. Keys that tie in the other digits now lie together, so each key moves
// back by one for every greater key before it, and on by one for every lesser key after it. That is stable.
// A thread ranks one vector of keys against its neighbours, outwards until the tie ends, however far that is.
// Differs: GLSL's helpers are functions over globals; CUDA's are lambdas, which see the template arguments.
// Removes: two reads and a write of the keys for each digit left out. Remains: comparing all pairs within a tie.
// Types: u32 u64
#version 460
#include "common/subgroup.glsl"
#include "sort/passes.glsl"

layout(constant_id = 0) const uint THREADS = 256;
layout(constant_id = 1) const uint VALUE_WORDS = 0;
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  Pointer given, sorted, spare, given_values, sorted_values, spare_values, state, counter;
  TieParams planned;
};
HAS_LIVE_COUNT(TieParams);
TieParams p = with_live_count(counter, planned);

const uint RANKERS = THREADS - 2 * TIE_HALO;  // the other threads only stage the halo
const uint TILE = RANKERS * VECTOR_SIZE;
const uint NONE = ~0u;

shared Vector staged[THREADS];
shared uint origins[TILE];  // of the key for each place, in `staged`; NONE if it comes from another tile

Pointer source;
Pointer source_values;
T low_digits;
uint tile_vector;
uint own_vector;
Vector own;
uint places[VECTOR_SIZE];

uint last_vector() { return (p.count - 1) / VECTOR_SIZE; }

// Outside the array, this repeats the last key.
Vector fetch(uint vector) {
  if (vector < p.count / VECTOR_SIZE) return load_vector_early(source, vector * VECTOR_SIZE);
  Vector keys;
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) keys[e] = load(source, min(vector * VECTOR_SIZE + e, p.count - 1));
  return keys;
}

// Past the end, keys are the highest there is, and so stay where they are.
Vector in_order(Vector keys, uint vector) {
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
    const T key = sort_order(p.floats != 0, keys[e]) ^ T(p.flip);
    keys[e] = vector * VECTOR_SIZE + e < p.count ? key : ~T(0);
  }
  return keys;
}

// Moves this thread's keys past the others.
void overtake(bool onwards, Vector others) {
  [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
    [[unroll]] for (uint o = 0; o < VECTOR_SIZE; ++o) {
      if (onwards && others[o] < own[e]) ++places[e];
      if (!onwards && others[o] > own[e]) --places[e];
    }
  }
}

bool tie_goes_on(bool onwards, Vector others) {
  const uint edge = onwards ? VECTOR_SIZE - 1 : 0;
  return (others[edge] ^ own[edge]) <= low_digits;
}

// Every lane must call it. Keys past the end of a tie move nothing, so looking too far does no harm.
void rank_one_way(bool onwards, bool ranks) {
  const uint room = !ranks ? 0 : onwards ? last_vector() - own_vector : own_vector;
  const uint stride = onwards ? 1 : ~0u;
  bool tied = true;
  [[dont_unroll]] for (uint away = 1; tied && away <= min(room, TIE_HALO); ++away) {
    const Vector others = staged[TIE_HALO + thread_index() + away * stride];
    overtake(onwards, others);
    tied = tie_goes_on(onwards, others);
  }

  // Beyond the halo, the subgroup loads a vector to a lane, and all lanes look at each. Distances count from the
  // lane that is rearmost in this direction.
  const uint lead = onwards ? lane_index() : SUBGROUP_WIDTH - 1 - lane_index();
  const uint rearmost = tile_vector + subgroup_index() * SUBGROUP_WIDTH + (onwards ? 0 : SUBGROUP_WIDTH - 1);
  tied = tied && room > TIE_HALO;
  [[dont_unroll]] for (uint row = TIE_HALO + 1; subgroupAny(tied); row += SUBGROUP_WIDTH) {
    const uint vector = rearmost + (row + lane_index()) * stride;
    const Vector loaded = in_order(fetch(vector), vector);
    Vector others;
    for (uint lane = 0; lane < SUBGROUP_WIDTH; ++lane) {
      // Differs: GLSL shuffles a whole vector.
      others = subgroupShuffle(loaded, lane);
      if (row + lane > TIE_HALO + lead && row + lane <= room + lead) overtake(onwards, others);
    }
    tied = tied && tie_goes_on(onwards, others) && row + SUBGROUP_WIDTH <= room + lead;
  }
}

void put(uint place, T key, uint from) {
  store(sorted, place, p.floats != 0 ? from_sort_order(key ^ T(p.flip)) : key ^ T(p.flip));
  [[unroll]] for (uint word = 0; word != VALUE_WORDS; ++word) {
    // Differs: an index has 32 bits, so the word goes into the pointer.
    const uint value = load_word(advance_words(source_values, word), from * VALUE_WORDS);
    store_word(advance_words(sorted_values, word), place * VALUE_WORDS, value);
  }
}

void main() {
  const uint thread = thread_index();
  const uint passes = load_word(state, STATE_PASSES);
  if (group_index() >= p.groups || passes >> SIZEOF_T == 0) return;
  source = pass_source(passes, SIZEOF_T, given, sorted, spare);
  source_values = pass_source(passes, SIZEOF_T, given_values, sorted_values, spare_values);
  low_digits = (T(1) << (8 * load_word(state, STATE_CUT))) - 1;
  const uint slot = (thread + TIE_HALO) % THREADS;
  for (uint place = thread; place < TILE; place += THREADS) origins[place] = NONE;

  Vector ahead = fetch(group_index() * RANKERS + slot - TIE_HALO);
  [[dont_unroll]] for (uint first = group_index() * TILE; first < p.count; first += p.groups * TILE) {
    // 1. Stage the tile and its halo, and start loading the next.
    tile_vector = first / VECTOR_SIZE;
    own_vector = tile_vector + slot - TIE_HALO;
    own = in_order(ahead, own_vector);
    staged[slot] = own;
    ahead = fetch(own_vector + p.groups * RANKERS);
    barrier();

    // 2. Find each key's place. The few that leave the tile are written at once.
    const bool ranks = thread < RANKERS && own_vector <= last_vector();
    [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
      places[e] = own_vector * VECTOR_SIZE;
      [[unroll]] for (uint o = 0; o < VECTOR_SIZE; ++o) places[e] += uint(o < e ? own[o] <= own[e] : own[o] < own[e]);
    }
    rank_one_way(false, ranks);
    rank_one_way(true, ranks);
    if (ranks) {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        if (places[e] - first < TILE) {
          origins[places[e] - first] = slot * VECTOR_SIZE + e;
        } else {
          put(places[e], own[e], own_vector * VECTOR_SIZE + e);
        }
      }
    }
    barrier();

    // 3. Write the others in the order of their places, which fills whole sectors.
    if (thread < RANKERS) {
      [[unroll]] for (uint e = 0; e < VECTOR_SIZE; ++e) {
        const uint place = e * RANKERS + thread;
        const uint origin = origins[place];
        origins[place] = NONE;
        if (origin != NONE && first + place < p.count) {
          put(first + place, staged[origin / VECTOR_SIZE][origin % VECTOR_SIZE],
              first + origin - TIE_HALO * VECTOR_SIZE);
        }
      }
    }
    barrier();
  }
}
