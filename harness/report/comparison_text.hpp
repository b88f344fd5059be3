// Results as text for a terminal.
#pragma once

#include "harness/results/results.hpp"

namespace twinbench {

/// The GPU, and for each API its driver, floor and ceiling.
std::string render_machine(const MachineInfo& machine);

/// The rows, ratios and twins of one subject. Several variants are shown as a ladder, in the order of their rows.
std::string render_case(const Results& results, const MachineInfo& machine);

/// A line for each subject and variant, with the routes side by side.
std::string render_summary(const Results& results);

/// What the flags and routes in `results` mean for a reader, or nothing.
std::string render_legend(const Results& results);

}  // namespace twinbench
