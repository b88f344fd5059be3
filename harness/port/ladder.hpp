// Inspecting each side on the simulator at rising sizes, before any real device runs it.
#pragma once

#include <list>

#include "harness/port/simulation.hpp"
#include "harness/port/trials.hpp"

namespace twinbench::port {

/// A pair at one of the sizes that the simulator tries. The shader's dispatches have the simulator's subgroup width.
struct Rung {
  Numbers choice;
  SizedPair sized;
  Programs programs;
};

/// What all rungs showed of one side.
struct SideInspection {
  const Rung* largest = nullptr;  ///< That ran, if any did.
  const Rung* whole = nullptr;    ///< The largest at which every workgroup ran.
  const Rung* cheap = nullptr;    ///< The largest that is worth running several times over.
  Inspection last;                ///< At `largest`.
  std::vector<Finding> findings;
  std::vector<Fault> faults;  ///< One for each finding.
  std::string refusal;        ///< Why the simulator cannot run it, if it cannot.
};

/// Whether a side with these findings could crash or hang a real device.
bool is_unsafe(const std::vector<Finding>& findings);

class Ladder {
 public:
  struct Options {
    std::array<bool, 2> sole_judge{};  ///< For each side: no real device runs it.
    bool smaller_sizes = true;
    bool patient = false;  ///< The stated size is worth several seconds, even where a smaller one would do.
  };

  /// `choice` holds the sizes that the user replaced.
  Ladder(const Simulation& simulation, const RunContext& context, const SizedPair& stated, const Numbers& choice,
         const CompilePrograms& compile, const Options& options);
  Ladder(Ladder&&) = delete;

  [[nodiscard]] const Rung& stated() const { return rungs_.back(); }
  [[nodiscard]] const SideInspection& of(Api api) const { return sides_.at(size_t(api)); }
  /// Whether the answers of all outputs hold at the smaller sizes too.
  [[nodiscard]] bool answers_follow() const { return answers_follow_; }
  /// Whether the kernels can safely be tried on these sizes and data. They cannot if an assertion of theirs fails, or
  /// if data that their author did not choose sends them out of bounds.
  [[nodiscard]] bool permits(const SizedPair& sized, const Dataset& dataset) const;

 private:
  void inspect(const Rung& rung);
  /// Returns false for an error that only ends this rung: a refusal, a smaller size that the pair cannot take, or a
  /// hang that an earlier finding may explain.
  bool attempt(Api api, const Rung& rung, const std::function<void()>& work);
  [[nodiscard]] sim::Budget budget_for(Api api, const Rung& rung) const;
  void keep(Api api, const Rung& rung, Inspection seen);

  const Simulation& simulation_;
  const RunContext& context_;
  Options options_;
  bool answers_follow_;
  std::list<Rung> rungs_;
  Names asserted_against_;  ///< The labels of rungs.
  std::array<SideInspection, 2> sides_;
};

/// A finding as a fault. `circumstance` is empty, or reads "at n=3".
Fault fault_of(const Finding& finding, Api api, const std::string& circumstance);

}  // namespace twinbench::port
