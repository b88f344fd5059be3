// A pair's verdict at one choice of sizes, from the simulator and from the real devices together.
#pragma once

#include "harness/port/simulation.hpp"
#include "harness/port/trials.hpp"

namespace twinbench::port {

/// What all assessments of a pair share.
struct Assessor {
  RunContext context;                      ///< Its devices are the real ones.
  const Simulation* simulation = nullptr;  ///< If null, only the real devices judge.
  CompilePrograms compile;
  uint32_t subgroup_width = 0;  ///< For the shader on the simulator. By default its real device's, or else 32.
  bool patient = false;         ///< As in `Ladder::Options`.
  std::function<void(std::string_view)> show_printed = [](std::string_view) {};  ///< For `printf` on the simulator.
};

struct Assessment {
  Judgement judgement;
  /// At the stated sizes, if any real device ran. Its sides may include simulated ones. It may be null if none ran.
  std::unique_ptr<PairCheck> check;
  std::unique_ptr<PairCheck> other_failure;  ///< A check on other data, or at other sizes, that failed.

  /// The check whose arrays show the verdict.
  [[nodiscard]] PairCheck& telling() const { return other_failure ? *other_failure : *check; }
};

enum class Depth {
  stated_only,  ///< As one attempt of a sweep needs.
  full,         ///< With other sizes, data and subgroup widths, and with explanations.
};

/// `choice` holds the sizes that the user replaced. `on_loaded` gets `Assessment::check` before it runs.
Assessment assess(const Assessor& assessor, const SizedPair& sized, const Numbers& choice, Depth depth,
                  const std::function<void(const PairCheck&)>& on_loaded = {});

}  // namespace twinbench::port
