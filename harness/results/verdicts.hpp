// What `port` finds out about a pair, as plain data.
#pragma once

#include <exception>
#include <set>

#include "harness/results/results.hpp"

namespace twinbench::port {

enum class Verdict {
  correct,  ///< Every output matches an independent answer.
  agree,    ///< Some outputs are only known to match between the sides.
  none,     ///< Some outputs have nothing to be compared with, or there is another obstacle.
  differ,   ///< The sides differ, and nothing says which is right.
  wrong,
};
std::string_view verdict_name(Verdict verdict);

struct Fault {
  std::optional<Api> side;  ///< Nothing where the two differ, and neither is known to be right.
  std::string summary;
  std::vector<std::string> details;

  /// The summary, after the name of its side.
  [[nodiscard]] std::string headline() const;
};

/// The evidence for a verdict.
struct Judgement {
  std::vector<std::string> matches;  ///< A sentence for each output that passed.
  std::vector<Fault> faults;
  std::set<std::string> notes;
  std::vector<std::string> unjudged;        ///< The outputs that had nothing to be compared with.
  bool only_each_other = false;             ///< Some output has no answer, so the sides were compared.
  std::vector<std::string> obstacles;       ///< Other reasons for no verdict, such as that nothing was tested.
  std::vector<Finding> findings;            ///< The simulator's. Each is also among the faults.
  std::vector<std::string> qualifications;  ///< What the verdict rests on, where that is not all that was asked for.

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] bool failed() const { return !faults.empty(); }
  [[nodiscard]] std::string why_no_verdict() const;
};

struct SweepSummary {
  std::vector<std::string> varied;  ///< The names of the sizes.
  uint64_t passed = 0;
  uint64_t refused = 0;               ///< Sizes that the pair cannot take, such as one that makes a shape a fraction.
  std::vector<std::string> unjudged;  ///< As in `Judgement`.
  std::string smallest_failure;       ///< As --size takes it; empty if nothing failed.
};

/// A pair at one choice of sizes. It is reported at each stage, with what is known by then.
struct SizeReport {
  enum class Stage { started, swept, judged, finished };
  Stage stage = Stage::started;
  std::string heading;  ///< "saxpy, n=1000"
  std::optional<SweepSummary> sweep;
  std::optional<Judgement> judgement;
  std::optional<Judgement> after_timing;  ///< Only if the timed runs showed a fault that the others had not.
  std::string refusal;                    ///< Why these sizes cannot run on this device, or empty.
  uint64_t validation_messages = 0;       ///< Vulkan's validation layer has given so many so far.
  Results results;                        ///< Until it has finished, each row is an error.

  [[nodiscard]] bool failed() const;
};

struct PairReport {
  std::vector<SizeReport> sizes;  ///< Those that finished.
  Results results;                ///< Their rows, and those of a size that a device error ended.
  std::exception_ptr stopped_by;  ///< What cut the run short, if anything did.
};

}  // namespace twinbench::port
