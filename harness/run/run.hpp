// A user's own arrays through every route, each checked against the reference.
#pragma once

#include "harness/machine/machine.hpp"
#include "harness/problems/options.hpp"
#include "harness/run/inputs.hpp"
#include "harness/run/shared_trace.hpp"
#include "harness/run/trace.hpp"

namespace twinbench {

struct RunRequest {
  const Algorithm* algorithm = nullptr;
  std::vector<const Variant*> variants;
  OptionTexts options;
  InputRequest inputs;
  MachineRequest machine;
  Tuning settings;                         ///< They override the tuning file's.
  std::optional<std::string> tuning_file;  ///< As `SavedTuning` takes it.
  bool trace = false;                      ///< Also follow the first route step by step.
  /// Hears the result's arrays before the work starts, and may throw if it has no use for them.
  std::function<void(const std::vector<Operand>&)> on_planned = [](const std::vector<Operand>&) {};
};

struct RunResult {
  Results results;                  ///< A row for each route and variant.
  std::vector<std::string> faults;  ///< For each row: every wrong element and damaged guard, or nothing.
  Operand input;                    ///< The first.
  std::vector<Operand> outputs;     ///< The parts of the answer.
  /// From the first device that was right, or from the reference if no device was asked. Empty if none was right.
  Arrays answer;
  std::string answer_route;
  std::optional<Trace> trace;  ///< Of the first row.
  SharedTrace shared_trace;    ///< The same, and only on the simulator.
  uint64_t validation_messages = 0;
};

/// Throws a usage error for input that cannot be read, or that has no right answer. A wrong result is a row.
RunResult run_algorithm(const RunRequest& request, const Backends& backends = built_backends(),
                        const Progress& progress = {});

}  // namespace twinbench
