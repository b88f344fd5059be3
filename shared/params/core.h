// The kernels that belong to no algorithm: fill, copy, move, read, choose and nothing.
#ifndef TWINBENCH_PARAMS_CORE_H
#define TWINBENCH_PARAMS_CORE_H

#include "params/common.h"

const uint CORE_THREADS = 256;
const uint CORE_TILE = CORE_THREADS * 4;  // words: one 16-byte vector a thread

struct FillParams {
  uint64_t count;
  uint word;
};

struct MoveParams {
  uint64_t count;
  uint words;  // in an element
};

// The words of a gate, which is open for the counts from its least to its most. CUDA has one for each branch of a plan,
// and Vulkan one for each dispatch.
const uint GATE_LEAST = 0;
const uint GATE_MOST = 1;
const uint GATE_GROUPS = 2;  // Vulkan only: the workgroups along x
const uint GATE_GRID = 3;    // and on: the three words that the indirect dispatch reads
const uint GATE_WORDS = 6;
const uint CHOOSE_THREADS = 32;  // and the most branches in a choice

struct ChooseParams {
  uint64_t handle;  // CUDA only: of the switch node
  uint gates;
};

#endif
