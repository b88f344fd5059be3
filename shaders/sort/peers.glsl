// Finds the lanes of a subgroup that hold the same digit, with a ballot for each bit.
#include "common/subgroup.glsl"

LaneMask lanes_with(uint digit, uint bits) {
  LaneMask peers = subgroupBallot(true);
  [[unroll]] for (uint bit = 0; bit < bits; ++bit) {
    const bool is_set = (digit & (1u << bit)) != 0;
    const LaneMask with_bit = subgroupBallot(is_set);
    peers &= is_set ? with_bit : ~with_bit;
  }
  return peers;
}
