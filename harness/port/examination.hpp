// A pair at one choice of sizes, run on each side and judged.
#pragma once

#include "harness/port/answers.hpp"
#include "harness/port/diagnosis.hpp"
#include "harness/port/side.hpp"

namespace twinbench::port {

/// What all examinations of a pair share.
struct Venue {
  std::array<Device*, 2> devices{};  ///< Null for a side that does not run.
  Watchdog* watchdog = nullptr;
  ArrayFiles* files = nullptr;
  uint64_t seed = 1;
};

struct Fault {
  std::optional<Api> side;  ///< Nothing where the two differ, and neither is known to be right.
  std::string summary;
  Names details;

  /// The summary, after the name of its side.
  [[nodiscard]] std::string headline() const;
};

struct Judgement {
  enum Verdict {
    correct,  ///< Every output matches an independent answer.
    agree,    ///< Some are only known to match each other.
    none,     ///< Some have nothing to be compared with.
    differ,
    wrong,
  };

  Names matches;
  std::vector<Fault> faults;
  std::set<std::string> notes;
  Names unjudged;  ///< The outputs that had nothing to be compared with.
  bool only_each_other = false;
  std::optional<Difference> twins;

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] bool failed() const { return !faults.empty(); }
  /// All of it but the verdict, as indented lines.
  [[nodiscard]] std::string report() const;
};

std::string_view name(Judgement::Verdict verdict);

class Examination {
 public:
  /// Makes the data and the answers, and loads each side that has a program and a device. Refuses, before it allocates,
  /// sizes that do not fit.
  Examination(const Venue& venue, Layout layout, Programs programs);
  Examination(Examination&&) = delete;

  /// Runs each side three times: twice alike to expose races, and once over other poison.
  Judgement judge();
  /// For a pair of several launches that failed: runs them one by one, and names the first that goes wrong.
  void trace(Judgement& judgement);
  /// Judges, against its first run, what a side left when it ran as it is timed.
  void judge_replay(size_t runner, const Snapshot& snapshot, Judgement& judgement) const;

  /// Saves the first contents, each side's results and the answers as .npy, with the PTX and SPIR-V.
  void dump(const std::filesystem::path& folder) const;

  /// A side that runs, with its first results.
  struct Runner {
    std::unique_ptr<Side> side;
    Snapshot first;
    Contents outputs;
    std::vector<Indices> unwritten;  ///< For each buffer.
    std::vector<size_t> changed;     ///< The slots whose first contents it overwrites.
  };
  [[nodiscard]] const std::vector<Runner>& runners() const { return runners_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Each input read once, and each output written once.
  [[nodiscard]] uint64_t useful_bytes() const;

 private:
  struct Rival {
    const Array& values;
    const Tolerance& tolerance;
    const Runner* runner;  ///< Null for an answer.
  };

  void run_thrice(Runner& runner, Judgement& judgement);
  [[nodiscard]] std::vector<Fault> damage(const Runner& runner, const Snapshot& snapshot) const;
  bool judge_repeat(const Runner& runner, const Snapshot& again, const Cause& cause, Judgement& judgement) const;
  void judge_output(size_t buffer, Judgement& judgement);
  [[nodiscard]] std::optional<Fault> mismatch(size_t buffer, const Runner& runner, const Array& values,
                                              const Rival& rival, bool final) const;
  [[nodiscard]] std::optional<Fault> divergence(const Launch& launch, const std::vector<Snapshot>& now) const;
  [[nodiscard]] Dim3 block_for(const Runner& runner, size_t buffer) const;

  Layout layout_;
  Programs programs_;
  Contents contents_;
  Answers answers_;
  std::vector<Runner> runners_;
  std::set<std::pair<size_t, size_t>> wrong_outputs_;  ///< By runner and buffer.
};

}  // namespace twinbench::port
