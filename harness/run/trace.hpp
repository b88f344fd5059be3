// What each step of a plan leaves in memory.
#pragma once

#include "harness/measure/trial.hpp"

namespace twinbench {

struct TracedBuffer {
  std::string name;
  Array values;  ///< An element that is not yet written holds `poison_word`.
};

struct TracedStep {
  std::string kernel;
  std::vector<TracedBuffer> buffers;  ///< The step's exhibits, or else the outputs that it changed.
};

struct Trace {
  std::vector<TracedBuffer> inputs;
  std::vector<TracedStep> steps;
};

/// Runs each prefix of `plan`. Throws a usage error unless the input is tiny.
Trace trace_plan(const Trial& trial, Device& device, const Plan& plan);

}  // namespace twinbench
