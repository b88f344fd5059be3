// Saying why an output is wrong, from the history of its elements on the simulator.
#pragma once

#include "harness/port/ladder.hpp"

namespace twinbench::port {

/// How a fault's explanation starts, among its details.
inline constexpr std::string_view explanation_prefix = "why: ";

/// Repeats the check that `failed` on the simulator, and adds what that shows to the faults of `judgement`. If it is
/// too large for that, the `smaller` rung, which may be null, is tried instead. `compile` gives programs for the
/// simulator.
void explain_faults(const Simulation& simulation, const PairCheck& failed, const Rung* smaller,
                    const CompilePrograms& compile, Judgement& judgement);

}  // namespace twinbench::port
