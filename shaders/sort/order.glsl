// Two ways to put the records in the slots in order: swaps between neighbours if they nearly are, or else a merge sort.
#include "sort/slots.glsl"

shared uint failed_attempt;

uint attempt;  // counts the calls of `swap_neighbours`
uvec4 own_records[ITEMS];

// The halos get the least and the greatest record.
void open_slots() {
  attempt = 0;
  if (thread_index() == 0) failed_attempt = 0;
  if (thread_index() < WORDS * HALO) {
    const uint at = thread_index() / HALO * PLANE + thread_index() % HALO;
    staged[at] = splat(0);
    staged[at + HALO + TILE / 4] = splat(~0u);
  }
}

bool is_less(uvec4 a, uvec4 b) {
  if (WORDS == 1) return a[0] < b[0];
  const bool is_lower = (uint64_t(a[1]) << 32 | a[0]) < (uint64_t(b[1]) << 32 | b[0]);
  return WORDS > 2 && a[2] != b[2] ? a[2] < b[2] : is_lower;
}

void order_pair(inout uvec4 a, inout uvec4 b) {
  uvec4 least = is_less(b, a) ? b : a;
  uvec4 greatest = is_less(b, a) ? a : b;
  if (WORDS == 1) {
    least[0] = min(a[0], b[0]);
    greatest[0] = max(a[0], b[0]);
  }
  a = least;
  b = greatest;
}

// Whether any of the thread's slots lies below `end`.
bool takes_part(uint end) { return end == TILE || thread_index() * ITEMS < end; }

void put_own_records() {
  [[unroll]] for (uint v = 0; v < WORDS * VECTORS; ++v) {
    uvec4 four;
    [[unroll]] for (uint e = 0; e < 4; ++e) four[e] = own_records[v % VECTORS * 4 + e][v / VECTORS];
    staged[v / VECTORS * PLANE + HALO + thread_index() * VECTORS + v % VECTORS] = four;
  }
}

// Rounds of odd-even transposition, which order any bin of up to SWAP_ROUNDS records. A thread works on its own slots
// and a halo, in which one more on each side goes stale with each round. Returns whether the tile is now in order.
bool swap_neighbours(uint end) {
  const uint WIDTH = ITEMS + 2 * SWAP_ROUNDS;
  const uint own = takes_part(end) ? thread_index() * VECTORS : 0;
  uvec4 x[WIDTH];
  [[unroll]] for (uint i = 0; i < WIDTH; ++i) x[i] = splat(0);
  [[unroll]] for (uint v = 0; v < WORDS * WIDTH / 4; ++v) {
    const uvec4 four = staged[4 * v / WIDTH * PLANE + own + v % (WIDTH / 4)];
    [[unroll]] for (uint e = 0; e < 4; ++e) x[4 * v % WIDTH + e][4 * v / WIDTH] = four[e];
  }
  barrier();
  ++attempt;
  if (takes_part(end)) {
    [[unroll]] for (uint stale = 0; stale < SWAP_ROUNDS; ++stale) {
      [[unroll]] for (uint i = stale; i + 1 + stale < WIDTH; i += 2) order_pair(x[i], x[i + 1]);
    }
    // The last round has ordered every other pair.
    uint falls = 0;
    [[unroll]] for (uint i = SWAP_ROUNDS; i < SWAP_ROUNDS + ITEMS; i += 2) falls |= uint(is_less(x[i + 1], x[i]));
    if (falls != 0) atomicMax(failed_attempt, attempt);
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) own_records[i] = x[SWAP_ROUNDS + i];
    put_own_records();
  }
  barrier();
  return failed_attempt != attempt;
}

void sort_own_records() {
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) own_records[i] = record_in(thread_index() * ITEMS + i);
  [[dont_unroll]] for (uint turn = 0; turn < ITEMS / 2; ++turn) {
    [[unroll]] for (uint parity = 0; parity < 2; ++parity) {
      [[unroll]] for (uint i = parity; i + 1 < ITEMS; i += 2) order_pair(own_records[i], own_records[i + 1]);
    }
  }
}

// Takes the thread's share of a merge of the sorted slots of `width` threads with those of the next `width`. It finds
// by bisection how many of the records before its own come from the first half.
void merge(uint width, uint end) {
  const uint first = (thread_index() & ~(2 * width - 1)) * ITEMS;
  const uint middle = min(first + width * ITEMS, end);
  const uint last = min(middle + width * ITEMS, end);
  const uint before = thread_index() * ITEMS - first;
  uint low = before - min(before, last - middle);
  for (uint high = min(before, middle - first); low < high;) {
    const uint probe = (low + high) / 2;
    const bool follows = is_less(record_in(middle + before - 1 - probe), record_in(first + probe));
    low = follows ? low : probe + 1;
    high = follows ? probe : high;
  }
  uint left = first + low;
  uint right = middle + before - low;
  uvec4 left_record = record_in(left);
  uvec4 right_record = record_in(right);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const bool left_wins = !is_less(right_record, left_record);
    const bool from_left = right >= last || (left < middle && left_wins);
    own_records[i] = from_left ? left_record : right_record;
    left += uint(from_left);
    right += uint(!from_left);
    const uvec4 next = record_in(from_left ? left : right);
    left_record = from_left ? next : left_record;
    right_record = from_left ? right_record : next;
  }
}

// Orders the slots below `end`, a multiple of ITEMS. The next SWAP_ROUNDS must hold the greatest record.
// Swaps suffice unless many different keys share a bin. A merge sort takes as long on any records.
void order_slots(uint end) {
  [[dont_unroll]] for (uint tries = 0; tries < SWAP_ATTEMPTS; ++tries) {
    if (swap_neighbours(end)) return;
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) own_records[i] =
      splat(0);  // or idle threads would keep the last tile's in registers
  if (takes_part(end)) {
    sort_own_records();
    put_own_records();
  }
  barrier();
  [[dont_unroll]] for (uint width = 1; width * ITEMS < end; width *= 2) {
    if (takes_part(end)) merge(width, end);
    barrier();
    if (takes_part(end)) put_own_records();
    barrier();
  }
}
