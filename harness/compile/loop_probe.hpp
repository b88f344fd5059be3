// Finding out whether a driver cut a shader's loops short, as lavapipe does, silently, after 65,535 turns.
#pragma once

#include "twinbench/plan.hpp"

namespace twinbench::compile {

/// The storage block that a probed shader gains. The shader sets `cut_short` if a loop of `turns` ended early.
struct LoopProbe {
  uint32_t turns = 3;
  uint32_t cut_short = 0;
};

/// One past the highest binding that the shader declares.
uint32_t spare_binding(const KernelCode& shader);

/// The shader, followed in each thread by one more loop. A thread that has used up its turns leaves that at once.
KernelCode with_loop_probe(const KernelCode& shader, uint32_t binding);

}  // namespace twinbench::compile
