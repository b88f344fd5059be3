// What `port` found, as text for a terminal.
#pragma once

#include "harness/results/verdicts.hpp"

namespace twinbench {

/// The notes, matches, faults and verdict, as indented lines.
std::string render_judgement(const port::Judgement& judgement);

/// What `size` has added at its present stage, but for its times.
std::string render_stage(const port::SizeReport& size);

}  // namespace twinbench
