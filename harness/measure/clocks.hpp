// An NVIDIA GPU's clocks, from the driver's management library.
#pragma once

#include "harness/results/results.hpp"

namespace twinbench {

/// Widens `clocks` to take in the present ones. It does nothing for another maker's GPU, or without the library.
void sample_clocks(const Capabilities& gpu, std::optional<Clocks>& clocks);

}  // namespace twinbench
