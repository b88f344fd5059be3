// Checking and timing a user's own kernels, as a pair file describes them.
#pragma once

#include "harness/machine/machine.hpp"
#include "harness/machine/worker.hpp"
#include "harness/measure/timer.hpp"
#include "harness/port/pair.hpp"
#include "harness/results/verdicts.hpp"

namespace twinbench::port {

/// A new field also goes into `Message::transfer`, which sends it to the worker.
struct Request {
  MachineRequest machine;
  TimingOptions timing;
  std::vector<Numbers> sizes{{}};     ///< Each replaces some of the pair's own, for one check.
  std::optional<compile::Math> math;  ///< By default, the pair's.
  uint64_t seed = 1;
  bool sweep = false;
  bool time = true;
  bool breakdown = false;
  bool sanitize = true;     ///< Also runs each side on the simulator.
  double timeout = 10;      ///< For a workgroup on the simulator. `run_pair` takes it from its `WorkerOptions`.
  std::string dump_folder;  ///< Empty for no dump.
  Names result_files;       ///< Those that the caller will write. A pair that reads one of them is refused.
  std::string submission;   ///< If not empty, the folder from which the `submitted` sides take their kernels.
  std::array<bool, 2> submitted{};
  bool rehearse = false;  ///< In place of timing, repeats the launches one by one. `run_pair` sets it after a fault.
};

/// Each combination of the values in items such as "n=2^20", "n=2^10..2^20" and "n=100", "200", "m=7".
std::vector<Numbers> parse_size_choices(const Names& items);

struct JudgedPair;
/// It takes the place of timing.
using OnJudged = std::function<void(const JudgedPair&)>;
using OnStage = std::function<void(const SizeReport&)>;

/// Checks, and then times, the pair at each choice of sizes. The kernels run in a worker process, so that whatever
/// becomes of them, the sizes that finished are returned. Any exception is returned too, as `stopped_by`.
PairReport run_pair(const Pair& pair, Request request, const WorkerOptions& worker, const Progress& progress = {},
                    const OnStage& on_stage = {});

/// The arguments of `draft_pair`.
struct DraftRequest {
  Names files;
  std::string kernel;
  std::vector<std::pair<std::string, std::string>> defines;
  Names include_folders;
  std::string folder;
};

/// `draft_pair` in a worker process, so that a compiler that crashes is an error like any other.
std::string run_draft(DraftRequest request, const WorkerOptions& worker);

/// The worker's part of `run_pair` and `run_draft`, for `serve_if_worker`.
void serve_pair(const std::string& message, const OnReply& reply, const Progress& progress);

/// For a command with a worker's job of its own: the request for a pair, and the worker's part.
std::string message_for(const Pair& pair, Request request);
void serve_pair_with(const std::string& message, const Progress& progress, const OnStage& on_stage,
                     const OnJudged& on_judged);

/// The work itself, in this process. It throws what stops it, and nothing survives a kernel that hangs or crashes.
void run_pair_here(const Pair& pair, const Request& request, const Backends& backends, const Progress& progress,
                   const OnStage& on_stage, const OnJudged& on_judged = {});

}  // namespace twinbench::port
