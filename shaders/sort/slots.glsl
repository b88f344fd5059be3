// Shared memory with a slot for each key of a tile. A slot holds a record of WORDS words, the least significant first,
// and each word has a plane of its own. Before that, the first word serves as a bin's counter.
// Differs: with no templates, a shader declares THREADS, ITEMS and WORDS before including this.
#include "common/collectives.glsl"
#include "sort/passes.glsl"

// Beyond either end of a plane lie SWAP_ROUNDS more slots.
const uint HALO = SWAP_ROUNDS / 4;

// Each thread owns ITEMS slots in a row: 4 times an odd number, so that its neighbours' vectors lie in other banks.
const uint TILE = THREADS * ITEMS;
const uint VECTORS = ITEMS / 4;
const uint PLANE = TILE / 4 + 2 * HALO;

// Differs: in CUDA, the kernel declares this, since its size comes from template arguments.
shared uvec4 staged[WORDS * PLANE];

// Differs: GLSL cannot view an array of vectors as one of words.
uint slot(uint i) { return staged[HALO + i / 4][i % 4]; }
// Differs: as above.
void set_slot(uint i, uint word) { staged[HALO + i / 4][i % 4] = word; }
// Differs: as above.
uint add_to_slot(uint i, uint amount) { return atomicAdd(staged[HALO + i / 4][i % 4], amount); }

uvec4 record_in(uint i) {
  uvec4 record = splat(0);
  record[0] = slot(i);
  if (WORDS > 1) record[1] = slot(4 * PLANE + i);
  if (WORDS > 2) record[2] = slot(8 * PLANE + i);
  return record;
}

void set_record(uint i, uvec4 record) {
  set_slot(i, record[0]);
  if (WORDS > 1) set_slot(4 * PLANE + i, record[1]);
  if (WORDS > 2) set_slot(8 * PLANE + i, record[2]);
}

void clear_bins() {
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) staged[HALO + v * THREADS + thread_index()] = splat(0);
  barrier();
}

// Turns each bin's count into its first slot.
void lay_out_bins(uint offset) {
  const uint own = HALO + thread_index() * VECTORS;
  uvec4 starts[VECTORS];
  uint own_sum = 0;
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
    const uvec4 counts = staged[own + v];
    [[unroll]] for (uint e = 0; e < 4; ++e) {
      starts[v][e] = own_sum;
      own_sum += counts[e];
    }
  }
  const uint start = offset + workgroup_exclusive_sum(own_sum);
  [[unroll]] for (uint v = 0; v < VECTORS; ++v) {
    [[unroll]] for (uint e = 0; e < 4; ++e) starts[v][e] += start;
    staged[own + v] = starts[v];
  }
  barrier();
}
