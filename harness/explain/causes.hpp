// From counts and measurements to causes. docs/explain.md gives the method.
#pragma once

#include "harness/results/explanation.hpp"

namespace twinbench::explain {

/// Sets the gap, its causes and the summary, from the rest of the explanation alone.
void find_causes(Explanation& explanation);

}  // namespace twinbench::explain
