// Runs many cases through many contenders. `twinbench check` and the conformance suite are both this loop.
#pragma once

#include "harness/machine/machine.hpp"
#include "harness/measure/trial.hpp"

namespace twinbench {

/// A task, and the data to generate for it.
struct Probe {
  Task task;
  Input input;
};

/// A software device is slow, so there only the default type and types that were `named` get every edge.
Depth usual_depth(const Problem& problem, Type type, bool software, bool named);

/// The problem's cases for one type, each with a seed of its own.
std::vector<Probe> table_probes(const Problem& problem, Type type, Depth depth, uint64_t seed);

/// Run number `run` of a soak: `base` at a random size up to `most` elements, on a random distribution.
Probe soak_probe(const Problem& problem, Task base, uint64_t most, uint64_t seed, uint64_t run);

/// What one contender made of one probe.
struct Finding {
  size_t contender = 0;
  Probe probe;
  Status status = Status::pass;
  std::string reason;  ///< One line, unless it passed.
  std::string report;  ///< For a failure or an error: all of it, with a command that reproduces it.
  uint64_t flushed = 0;
  uint64_t useful_bytes = 0;
  Tuning settings;                      ///< Every one that the plan consulted.
  std::optional<Difference> from_twin;  ///< On the Vulkan side, where both APIs passed.
};

/// A contender's findings, added up.
struct Score {
  uint64_t passed = 0;
  uint64_t failed = 0;
  uint64_t errors = 0;
  uint64_t refused = 0;
  uint64_t flushed = 0;  ///< Cases in which a subnormal was flushed.
  std::string first_refusal;
  std::optional<Difference> from_twin;

  void add(const Finding& finding);
};

struct Conformance {
  const Problem* problem = nullptr;
  std::vector<Contender> contenders;
  std::function<void(const Finding&)> on_finding;
  /// The launch settings for a task. May be empty.
  std::function<Tuning(const Contender&, const Task&)> tuning;
  /// What a reproducing command needs besides the case itself, each flag after a space: " --limit groups=7".
  std::string flags;

  /// One score for each contender. A contender does not see types that it lacks, nor `vendor` special floats.
  /// After three device errors it gets no more probes.
  [[nodiscard]] std::vector<Score> run(std::span<const Probe> probes) const;
};

/// As `--set` takes them: "scan.threads=256,scan.vectors=16".
std::string format_settings(const Tuning& settings);

/// Compiles the plans' distinct kernels on all cores. Errors are left for `Device::prepare` to throw.
void compile_in_parallel(const std::vector<std::pair<Device*, const Plan*>>& plans);

}  // namespace twinbench
