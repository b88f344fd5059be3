// Which subgroup widths a shader is right at.
#pragma once

#include "harness/port/ladder.hpp"

namespace twinbench::port {

/// Runs the shader on the simulator at each width. Returns a sentence if it is right at only some, and else nothing.
/// `context` has the device, if any, whose CUDA results stand in for answers that the pair lacks.
std::string survey_widths(const Simulation& simulation, RunContext context, const Rung& rung);

}  // namespace twinbench::port
