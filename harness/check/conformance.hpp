// Runs many cases through many contenders. `twinbench check` and the conformance suite are both this loop.
#pragma once

#include "harness/measure/request.hpp"
#include "harness/measure/trial.hpp"

namespace twinbench {

/// A task, and the data to generate for it.
struct Case {
  Task task;
  Input input;
};

/// On a slow device, only the default type and types that were `named` get every edge.
Depth usual_depth(const Problem& problem, Type type, bool slow_device, bool named);

/// The problem's cases for one type, each with a seed of its own.
std::vector<Case> table_cases(const Problem& problem, Type type, Depth depth, uint64_t seed);

/// Run number `run` of a soak: `base` at a random size up to `most` elements, on a random distribution.
Case soak_case(const Problem& problem, Task base, uint64_t most, uint64_t seed, uint64_t run);

/// What one contender made of one case.
struct CaseResult {
  size_t contender = 0;
  Result row;
  std::string report;  ///< For a failure or an error: all of it, with a command that reproduces it.
  uint64_t flushed = 0;
  std::vector<Finding> findings;
  std::optional<Difference> from_twin;  ///< On the Vulkan side, where both APIs passed.
};

/// A contender's results, added up.
struct Tally {
  Contender contender;
  uint64_t passed = 0;
  uint64_t failed = 0;
  uint64_t errors = 0;
  uint64_t refused = 0;
  uint64_t flushed = 0;  ///< Cases in which a subnormal was flushed.
  std::string first_refusal;
  std::optional<Difference> from_twin;

  void add(const CaseResult& result);
};

struct Conformance {
  const Problem* problem = nullptr;
  std::vector<Contender> contenders;
  std::function<void(const CaseResult&)> on_result = [](const CaseResult&) {};
  /// The launch settings for a task.
  std::function<Tuning(const Contender&, const Task&)> tuning = [](auto&, auto&) { return Tuning{}; };
  /// What a reproducing command needs besides the case itself, each flag after a space: " --limit groups=7".
  std::string flags;

  /// One tally for each contender. A contender does not see types that it lacks, nor `vendor` special floats.
  /// After three device errors it gets no more cases.
  [[nodiscard]] std::vector<Tally> run(std::span<const Case> cases) const;
};

}  // namespace twinbench
