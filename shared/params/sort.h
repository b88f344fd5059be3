#ifndef TWINBENCH_PARAMS_SORT_H
#define TWINBENCH_PARAMS_SORT_H

#include "params/common.h"

// Tuned on an H100. A thread holds so many words of keys. Smaller arrays take fewer threads, then fewer words.
const uint SORT_THREADS = 512;
const uint SORT_WORDS = 16;
const uint SORT_PAIR_WORDS = 12;      // and of keys alone, where that shares them out better
const uint SORT_WIDE_PAIR_WORDS = 8;  // of 4-byte keys with 8-byte values
const uint SORT_SMALL_THREADS = 256;
const uint SORT_SMALL_WORDS = 8;
const uint COUNT_THREADS = 1024;  // halved for floats, which need more registers
const uint SURVEY_THREADS = 256;
const uint RESTORE_THREADS = 512;
const uint RANK_THREADS = 1024;
const uint RANK_SMALL_THREADS = 256;
const uint DEAL_THREADS = 512;
const uint INTERVAL_THREADS = 512;  // for records of one word, and the next two for those of two and of three
const uint INTERVAL_WIDE_THREADS = 448;
const uint INTERVAL_WIDE_PAIR_THREADS = 256;
const uint SAMPLE_THREADS = 256;
const uint TIE_THREADS = 256;
const uint TIE_HALO = 16;  // vectors that `break_ties` stages on either side of its tile

const uint SPREAD_THREADS = 1024;
const uint BOUND_THREADS = 128;
const uint FINISH_THREADS = 224;
const uint FINISH_LARGE_THREADS = 384;
const uint FINISH_ITEMS = 20;
const uint FINISH_RESIDENT_KEYS = 15360;  // the tiles that a multiprocessor's shared memory holds in Vulkan

const uint STEP_THREADS = 512;
const uint STEP_KEYS = 16;
const uint MOST_STEPS = 4 * STEP_THREADS;
const uint STEP_DRAWS = 256;
const uint STEP_MARGIN = 32;   // a ruler reaches beyond its draws by this part of their range, on either side
const uint STEP_COLUMNS = 32;  // the steps that one workgroup of `survey` totals
const uint STEP_CELL = 128;    // keys for each word of STATE_STEP_BOUNDS

const uint RADIX = 256;
const uint BUCKETS = RADIX * RADIX;
const uint MOST_PASSES = 8;
const uint MOST_RUNS = 65536;
const uint LEAST_KEPT = 3;  // digits above any cut: two tell too few keys apart for the arrays that are sampled

const uint RELAY_THREADS = 2 * RADIX;
const uint RELAY_PATIENCE = 4096;     // looks at the ledger, before a thread counts for itself
const uint CROWDED_DIGITS = 48;       // a digit is crowded if RADIX random keys show no more values of it
const uint SQUAD = 16;                // tiles
const uint LEDGER_BATCH = SQUAD - 1;  // rows that a thread reads at once
const uint LEDGER_RING = 2048;        // rows for the tiles' counts
const uint LEDGER_BITS = 18;          // of a number, below its stamp

const uint SPLIT_THREADS = 2 * RADIX;
const uint SPLIT_RING = 64;
const uint SPLIT_ITEMS = 8;
const uint SPLIT_ROUNDS = 2;
const uint LIST_SECTOR = 16;  // half keys

const uint ORIGIN_CODES = 1 << 23;  // half of the NaNs of 32 bits, whose codes are not needed

const uint MOST_DRAWS = 2048;  // of one workgroup of `sample_ties`
const uint SAMPLE_SLOTS = 2 * MOST_DRAWS;
const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15ul;  // its fraction, in 64 bits

const uint SPREAD_DRAWS = 8192;       // the most that `sample_buckets` takes
const uint CELL_BITS = 15;            // by which it counts them
const uint LEAST_SPAN = 25;           // of keys that go by bucket: three passes take no longer than two and the finish
const uint LEAST_LISTED_SPAN = 21;    // of keys that go to lists: fewer would queue up at the bins of `sort_lists`
const uint RULER_LIMIT = 0x20000000;  // -2^65 in sort order
const uint SECTOR_KEYS = 8;
const uint SWAP_ROUNDS = 8;    // of one attempt to order a tile's bins
const uint SWAP_ATTEMPTS = 2;  // before the tile is merge sorted

// The values of `SortParams::survey` in the first pass.
const uint FIRST_PASS = 1;
const uint FIRST_PASS_AFTER_SAMPLE = 2;  // `sample_buckets` has set STATE_CUT, STATE_OFFSET and STATE_LOW_BITS

// The words of a survey, which the first pass makes of each run of keys. All but the first two concern floats.
const uint SURVEY_VARYING = 0;  // and 1: the bits in which a key differs from the array's first
const uint SURVEY_NEGATIVES = 2;
const uint SURVEY_ZEROS = 3;
const uint SURVEY_NANS = 4;
const uint SURVEY_ALTERED = 5;  // keys that are -0 or a NaN, whose bits the passes do not keep
const uint SURVEY_WORDS = 6;

// The words of the state, which the device decides once it has seen the keys.
const uint STATE_TIES = 0;       // and on: for each cut, the ties in the sample
const uint STATE_PASSES = 8;     // a bit for each pass that runs; the bit above them is for ties or buckets
const uint STATE_SPAN = 9;       // the low key bits that unique's bitmap covers, or 0 if the keys are sorted in full
const uint STATE_RELAYED = 10;   // a bit for each pass that is a relay if it runs
const uint STATE_CUT = 11;       // the low digits that no pass sorts by. The first launch has counted the next one
const uint STATE_LOW_BITS = 12;  // those below a bucket's bits, or 0 if keys are not sorted by bucket
const uint STATE_OFFSET = 13;    // the bits by which each digit lies above its byte, so that two digits make a bucket
const uint STATE_BY_VALUE = 14;  // 1 if floats are sorted by bucket
const uint STATE_LEAST = 15;     // with the next two, the ruler of those buckets
const uint STATE_GREATEST = 16;
const uint STATE_SCALE = 17;
const uint STATE_TICKETS = 18;      // and on: the tiles that each relay has handed out
const uint STATE_LIST_USE = 26;     // what lists are for, or 0 if none are tried
const uint STATE_LISTED = 27;       // the same, until one overflows
const uint STATE_LONGEST = 28;      // of the lists for a sort
const uint STATE_LIST_TOTALS = 29;  // and on: their keys, by the higher digit
const uint STATE_WORDS = STATE_LIST_TOTALS + RADIX;

// The state of a sort that may go by steps is longer. Its ruler is at STATE_LEAST.
const uint STATE_BY_STEPS = STATE_WORDS;  // 1 if the keys are dealt out to the steps, and no pass runs
const uint STATE_STEP_VOTES =
    STATE_WORDS + 1;                       // workgroups that have totalled steps; in the high half, those that refuse
const uint STATE_STEP_TOTALS = 2 * RADIX;  // and on: the keys of each step
const uint STATE_STEP_TAKEN = STATE_STEP_TOTALS + MOST_STEPS;  // those that are dealt out
const uint STATE_STEP_ROWS = STATE_STEP_TAKEN + MOST_STEPS;    // those in each run
const uint STATE_STEP_BOUNDS = STATE_STEP_ROWS;  // later, for every STEP_CELL-th dealt key: where its step starts

// The ways that a sort of 32-bit keys may take, after one for each pass by byte. Each has so many of a plan's gates.
const uint WAY_FINISH = 4;
const uint WAY_BY_VALUE = 5;
const uint WAY_LISTS = 6;
const uint WAY_BITMAP = 7;
const uint WAY_STEPS = 8;
const uint WAY_RELAYS = 9;
const uint WAYS = 10;
const uint WAY_GATES = 8;

// The values of STATE_LIST_USE.
const uint FOR_BITMAP = 1;
const uint FOR_SORT = 2;

// Unique's bitmap is marked through a window of WINDOW_BUCKETS buckets, so keys need no sorting within a bucket,
// nor by a top digit that takes no more than that many values.
const uint BUCKET_BITS = 16;
const uint WINDOW_BUCKETS = 4;

// What a pass takes for a key's digit: a byte of its bits, a byte of its bucket on a ruler, or any field of its bits.
const uint BY_BYTE = 0;
const uint BY_RULER = 1;
const uint BY_FIELD = 2;
const uint BY_BYTE_AND_STEP = 3;  // a first count that also counts the keys in each step of a ruler

// The bytes of `SortParams::field`. The digit is the key, shifted, then inverted in some bits, and masked.
const uint FIELD_SHIFT = 0;
const uint FIELD_INVERTED = 1;
const uint FIELD_MASK = 2;

// When unique has a bitmap.
struct BitmapParams {
  uint most_bits;    // the widest span that it has room for, or 0
  uint least_count;  // of keys
};

// With eight addresses and a count's, this fills the 128 bytes of push constants that every device has.
struct SortParams {
  uint count;
  uint tile;  // keys in a tile
  uint runs;
  uint pace;  // tiles in a run on average, in units of 2^-16
  uint band;  // runs in a band, and bands
  uint pass;
  uint survey;  // nonzero in the first pass
  uint field;   // BY_FIELD: what the digit is, as the bytes that FIELD_SHIFT and the like name

  uint tie_limit;  // a cut needs fewer ties than this in the sample; 0 if there is none
  uint floats;
  uint flip;      // of a key's top word: the sign bit of a signed integer; inverted for a descending sort
  uint crowd;     // lanes that share a digit with their neighbour, from which on one should go for the others
  uint scramble;  // for tests: swaps lanes, as if their atomics were served out of order
  // 0 if there are no relays. Otherwise, for the first count the words of their ledger; for the survey, a bit for each
  // pass that calls for them; and for a relay, its patience.
  uint relays;
};

struct StepParams {
  uint seed;
  uint steps;  // a multiple of STEP_COLUMNS; 0 if the sort never goes by steps
  uint room;   // the most keys that a step may have
  uint flip;   // as in SortParams
};

struct SampleParams {
  uint64_t seed;
  uint count;
  uint groups;
  uint draws;  // by each workgroup
  uint floats;
};

struct TieParams {
  uint64_t flip;  // the sign bit of a signed integer; inverted for a descending sort
  uint count;
  uint groups;
  uint floats;
};

// Keys are even enough if they number `least_count`, and their draws pass none of the other limits.
struct SpreadParams {
  uint64_t seed;
  uint count;
  uint draws;
  uint least_count;
  uint most_in_part;
  uint most_in_cell;
  uint most_cell_ties;
  uint most_detail_ties;
  uint least_listed;  // the count from which they go to lists, if their cells have no more ties than the next
  uint most_listed_ties;
};

struct BucketParams {
  uint count;
  uint runs;
  uint floats;
  uint last;      // 1 if no launch with larger tiles follows
  uint inverted;  // all bits for a descending sort, and otherwise none
};

struct ListParams {
  uint bands;  // rows of totals
  uint room;   // half keys in a list: whole sectors
  uint sign;   // the sign bit of a signed integer
  uint inverted;
};

struct ListSortParams {
  uint room;
  uint sign;
  uint inverted;
  uint runs;
  uint least_longest;  // the longest list is at least so long, or an earlier launch has sorted them all
};

struct SmallSortParams {
  uint64_t flip;  // the sign bit of a signed integer; inverted for a descending sort
  uint64_t kept;  // the bits that the order depends on
  uint count;
  uint floats;
  uint value_words;
  uint ranked;  // by each workgroup of `rank_all`
  uint seed;
  uint draws;      // a multiple of the next
  uint intervals;  // a power of two
  uint tile;       // keys in a tile
};

#endif
