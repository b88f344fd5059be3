// Removes the work that unoptimised code repeats.
#pragma once

#include "simulator/program.hpp"

namespace twinbench::sim {

/// Within each run of instructions that is entered only at its top, looks through copies, works out integer arithmetic
/// on constants, and computes each value once. Every access and every float operation stays, so no finding changes.
void simplify(Program& program);

}  // namespace twinbench::sim
