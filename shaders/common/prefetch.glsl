// Starts to bring a tile into L2 for a later workgroup, which then holds its registers only while L2 answers.
// Differs: SPIR-V has no prefetch, so a shader loads words that it does not need. It declares THREADS and
// TILE before including this.
#include "common/pointers.glsl"

const uint PREFETCH_BYTES = TILE * SIZEOF_T;
const uint PREFETCH_GAP = 64;  // bytes that L2 fetches for a load
const uint PREFETCH_ROWS = (PREFETCH_BYTES - 1) / (THREADS * PREFETCH_GAP) + 1;

uint prefetched[PREFETCH_ROWS];

void prefetch(Pointer first) {
  [[unroll]] for (uint row = 0; row < PREFETCH_ROWS; ++row) {
    const uint own = min((row * THREADS + thread_index()) * PREFETCH_GAP, PREFETCH_BYTES - PREFETCH_GAP);
    prefetched[row] = load_word_early(first + own, 0);
  }
}

// NVIDIA's driver drops a load that nothing uses, even a volatile one. So call this last, with a `never` that the
// compiler cannot see is false.
void keep_prefetch(bool never, Pointer anywhere) {
  [[unroll]] for (uint row = 0; row < PREFETCH_ROWS; ++row) {
    if (never) store_word(anywhere, row, prefetched[row]);
  }
}
