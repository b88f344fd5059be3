// The shared memory of `finish_buckets`, and two ways to put it in order. There is a slot for each key of a tile, which
// first serves as a bin's counter. Each thread owns ITEMS slots in a row.
// Differs: with no templates, a shader declares THREADS and ITEMS before including this.

// Beyond either end of the slots lie SWAP_ROUNDS more, which hold the least and the greatest word.
const uint HALO = SWAP_ROUNDS / 4;

shared uint failed_attempt;
// Differs: in CUDA, the kernel declares this, since its size comes from template arguments.
shared Vector staged[THREADS * ITEMS / 4 + 2 * HALO];

const uint TILE = THREADS * ITEMS;
const uint VECTORS = ITEMS / 4;

uint attempt;  // counts the calls of `swap_neighbours`
uint own_words[ITEMS];

// Differs: GLSL cannot view an array of vectors as one of words.
uint slot(uint i) { return staged[HALO + i / 4][i % 4]; }
// Differs: as above.
void set_slot(uint i, uint word) { staged[HALO + i / 4][i % 4] = word; }
// Differs: as above.
uint add_to_slot(uint i, uint amount) { return atomicAdd(staged[HALO + i / 4][i % 4], amount); }

void open_slots() {
  attempt = 0;
  if (thread_index() == 0) failed_attempt = 0;
  if (thread_index() < HALO) {
    staged[thread_index()] = splat(0);
    staged[HALO + TILE / 4 + thread_index()] = splat(~0u);
  }
}

void put_own_words() {
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
    Vector four;
    [[unroll]] for (uint e = 0; e < 4; ++e) four[e] = own_words[4 * v + e];
    staged[HALO + thread_index() * VECTORS + v] = four;
  }
  barrier();
}

// Rounds of odd-even transposition, which order any bin of up to SWAP_ROUNDS words. A thread works on its own slots and
// a halo, in which one more word on each side goes stale with each round. Returns whether the tile is now in order.
bool swap_neighbours() {
  const uint WIDTH = ITEMS + 2 * SWAP_ROUNDS;
  uint x[WIDTH];
  [[unroll]] for (uint v = 0; v < WIDTH / 4; ++v) {
    const Vector four = staged[thread_index() * VECTORS + v];
    [[unroll]] for (uint e = 0; e < 4; ++e) x[4 * v + e] = four[e];
  }
  barrier();
  [[unroll]] for (uint stale = 0; stale < SWAP_ROUNDS; ++stale) {
    [[unroll]] for (uint i = stale; i + 1 + stale < WIDTH; i += 2) {
      const uint least = min(x[i], x[i + 1]);
      x[i + 1] = max(x[i], x[i + 1]);
      x[i] = least;
    }
  }
  // The last round has ordered every other pair.
  uint falls = 0;
  [[unroll]] for (uint i = SWAP_ROUNDS; i < SWAP_ROUNDS + ITEMS; i += 2) falls |= uint(x[i] > x[i + 1]);
  ++attempt;
  if (falls != 0) atomicMax(failed_attempt, attempt);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) own_words[i] = x[SWAP_ROUNDS + i];
  put_own_words();
  return failed_attempt != attempt;
}

// Merges the sorted slots of `width` threads with those of the next `width`. A thread finds by bisection how many of
// the words before its own come from the first half.
void merge(uint width) {
  const uint first = (thread_index() & ~(2 * width - 1)) * ITEMS;
  const uint middle = min(first + width * ITEMS, TILE);
  const uint last = min(middle + width * ITEMS, TILE);
  const uint before = thread_index() * ITEMS - first;
  uint low = before - min(before, last - middle);
  for (uint high = min(before, middle - first); low < high;) {
    const uint probe = (low + high) / 2;
    const bool precedes = slot(first + probe) <= slot(middle + before - 1 - probe);
    low = precedes ? probe + 1 : low;
    high = precedes ? high : probe;
  }
  uint left = first + low;
  uint right = middle + before - low;
  uint left_word = slot(left);
  uint right_word = slot(right);
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    const bool from_left = right >= last || (left < middle && left_word <= right_word);
    own_words[i] = from_left ? left_word : right_word;
    left += uint(from_left);
    right += uint(!from_left);
    const uint next_word = slot(from_left ? left : right);
    left_word = from_left ? next_word : left_word;
    right_word = from_left ? right_word : next_word;
  }
  barrier();
  put_own_words();
}

// Swaps suffice unless many different keys share a bin. A merge sort takes as long on any words.
void order_slots() {
  [[dont_unroll]] for (uint tries = 0; tries < SWAP_ATTEMPTS; ++tries) {
    if (swap_neighbours()) return;
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) own_words[i] = slot(thread_index() * ITEMS + i);
  [[dont_unroll]] for (uint turn = 0; turn < ITEMS / 2; ++turn) {
    [[unroll]] for (uint parity = 0; parity < 2; ++parity) {
      [[unroll]] for (uint i = parity; i + 1 < ITEMS; i += 2) {
        const uint least = min(own_words[i], own_words[i + 1]);
        own_words[i + 1] = max(own_words[i], own_words[i + 1]);
        own_words[i] = least;
      }
    }
  }
  put_own_words();
  [[dont_unroll]] for (uint width = 1; width < THREADS; width *= 2) merge(width);
}
