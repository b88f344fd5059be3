// Loads a thread's share of a tile, a row of its subgroup's stretch at a time. The pointers are to its first item,
// which is number `own` in the tile. A ragged tile is filled up with the greatest key.
// Differs: with no templates, a shader declares THREADS, ITEMS and VALUE_WORDS before including this.
#include "common/pointers.glsl"
#include "common/subgroup.glsl"

T ahead[ITEMS];        // the thread's keys from the next tile
uint words[2][ITEMS];  // of each key's value

void load_keys(Pointer source, uint own, uint valid) {
  if (valid >= THREADS * ITEMS) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) ahead[i] = load_early(source, i * SUBGROUP_WIDTH);
    return;
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    ahead[i] = ~T(0);
    if (own + i * SUBGROUP_WIDTH < valid) ahead[i] = load_early(source, i * SUBGROUP_WIDTH);
  }
}

void fetch_value(Pointer values, uint i) {
  if (VALUE_WORDS == 1) words[0][i] = load_word_early(values, i * SUBGROUP_WIDTH);
  if (VALUE_WORDS != 2) return;
  const uvec2 both = load_two_words_early(values, i * SUBGROUP_WIDTH);
  words[0][i] = both.x;
  words[1][i] = both.y;
}

void load_values(Pointer values, uint own, uint valid) {
  if (valid >= THREADS * ITEMS) {
    [[unroll]] for (uint i = 0; i < ITEMS; ++i) fetch_value(values, i);
    return;
  }
  [[unroll]] for (uint i = 0; i < ITEMS; ++i) {
    words[0][i] = words[1][i] = 0;
    if (own + i * SUBGROUP_WIDTH < valid) fetch_value(values, i);
  }
}
