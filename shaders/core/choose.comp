// Lets the launches run whose gates are open for a count on the device.
// Types: u32
#version 460
#include "common/pointers.glsl"
#include "params/core.h"

layout(local_size_x = CHOOSE_THREADS) in;
layout(push_constant) uniform Arguments {
  Pointer counter, gates;
  ChooseParams p;
};

void main() {
  // 1. Each thread holds the count against one gate.
  const uint index = group_index() * CHOOSE_THREADS + gl_LocalInvocationID.x;
  const Pointer gate = advance_words(gates, min(index, p.gates - 1) * GATE_WORDS);
  const uint count = load_word(counter, 0);
  const bool open = load_word(gate, GATE_LEAST) <= count && count <= load_word(gate, GATE_MOST);

  // 2. Tell the launches.
  // Differs: each is an indirect dispatch, which gets its workgroups or none.
  const uint groups = load_word(gate, GATE_GROUPS);
  if (index < p.gates) store_word(gate, GATE_GRID, open ? groups : 0);
}
