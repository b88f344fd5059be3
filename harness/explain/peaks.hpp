// The GPU's bandwidth and its rates of arithmetic.
#pragma once

#include "harness/measure/timer.hpp"
#include "harness/results/explanation.hpp"

namespace twinbench::explain {

Peaks measure_peaks(Timer& timer, Device& device);

}  // namespace twinbench::explain
