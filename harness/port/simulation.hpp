// Running one side of a pair on the simulator, with every check on.
#pragma once

#include "harness/machine/simulator.hpp"
#include "harness/port/side.hpp"

namespace twinbench::port {

/// The simulator counts work in instructions, each run by one subgroup, so that a verdict never depends on a clock.
/// So many take about half a second.
inline constexpr uint64_t usual_budget = 3 << 20;

/// Setting up more bytes than this takes longer than the budget does.
inline constexpr double most_usual_bytes = 0x1p25;
double total_bytes(const SizedPair& sized);

/// What a side's launches showed.
struct Inspection {
  std::vector<Finding> findings;
  Names notes;
  std::string printed;
  uint64_t instructions = 0;
  uint64_t groups_run = 0;
  uint64_t groups = 0;
  bool whole = true;  ///< False if the budget left workgroups out.
  bool has_atomics = false;
  std::string trap;  ///< The message, if a failed assertion or a trap ended it, with no finding before that.
};

class Simulation {
 public:
  /// `kernels` must outlive it. A workgroup that takes longer than `timeout` seconds is a device error.
  Simulation(const KernelCache& kernels, double timeout, const Progress& progress);

  /// Between inspections it runs whole launches of optimised code, which rounds as a GPU does.
  [[nodiscard]] sim::SimulatedDevice& device(Api api) const { return *devices_.at(size_t(api)); }

  /// Throws `unsupported` if the side has code that the simulator lacks, or buffers that it cannot hold.
  void require_ability(Api api, const SizedPair& sized, const Program& program) const;
  /// Runs the side once: unoptimised, unless the simulator can run only the optimised code.
  Inspection inspect(Api api, const SizedPair& sized, const Program& program, const Contents& contents,
                     sim::Budget budget, Watchdog& watchdog) const;

 private:
  std::array<std::unique_ptr<sim::SimulatedDevice>, 2> devices_;
};

/// Whether the shader uses subgroups, in a step whose width the pair leaves open.
bool depends_on_width(const SizedPair& sized, const Program& shader);
/// Gives `width` to each step whose width the pair leaves open.
void set_width(const SizedPair& sized, Program& shader, uint32_t width);

}  // namespace twinbench::port
