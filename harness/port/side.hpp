// One side's program on its device, in poisoned and guarded memory.
#pragma once

#include "harness/machine/worker.hpp"
#include "harness/measure/timer.hpp"
#include "harness/measure/workspace.hpp"
#include "harness/port/contents.hpp"
#include "harness/port/program.hpp"
#include "harness/results/results.hpp"
#include "simulator/device.hpp"

namespace twinbench::port {

/// Two patterns that differ in every byte: what holds each in turn was never written. The first is a NaN, which
/// spreads. The second is a modest number, which a sum or a maximum cannot overlook.
enum class Poison { first, second };

/// What a run left behind.
struct Snapshot {
  Arrays slots;
  Names overruns;  ///< A sentence for each guard region that was written to.
};

class Side {
 public:
  /// All of the arguments must outlive it.
  Side(Api api, Device& device, const SizedPair& sized, const Program& program, const Contents& contents,
       Watchdog& watchdog);

  /// What the buffers take on a device, with their guards.
  static std::vector<Operand> operands(const SizedPair& sized, const Program& program);

  [[nodiscard]] Api api() const { return api_; }
  [[nodiscard]] Device& device() const { return workspace_.device(); }
  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] bool is_simulated() const { return simulator_ != nullptr; }
  /// Of the last run, as a guide to deadlines.
  [[nodiscard]] double seconds() const { return seconds_; }

  /// Gives each buffer its first contents, or the poison.
  void reset(Poison poison);
  void launch(size_t index);
  /// Resets, then runs a launch at a time, so that a fault is blamed on the right step.
  Snapshot run(Poison poison);
  Snapshot snapshot();
  /// The elements of a slot that hold `poison`.
  [[nodiscard]] std::vector<uint64_t> poisoned(const Snapshot& snapshot, size_t slot, Poison poison) const;

  /// On the simulator: records each uninitialised or undefined value that has reached an output.
  void check_outputs();
  /// On the simulator: all that the kernels may write counts as never written.
  void forget_results();

  /// Runs the shaders again with a probe, to find one whose loops the driver ended early.
  std::optional<size_t> first_launch_cut_short();

  /// All launches as one plan. Before each sample, the slots in `changed` get their first contents back.
  Timed prepare_timing(Timer& timer, const std::vector<size_t>& changed);
  /// Needs `prepare_timing`. Repeats the launches as timing does, but one by one, so that a fault names its step.
  void rehearse_timing();
  /// Needs `prepare_timing`. It has no start-up time, and its compile time is the driver's alone.
  Breakdown measure_breakdown(Timer& timer);
  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// Needs `prepare_timing`.
  [[nodiscard]] const Memory& timing_memory() const { return timing_memory_; }
  [[nodiscard]] size_t passes() const { return plan_.steps.size(); }

 private:
  [[nodiscard]] std::string activity(const std::string& doing) const;
  /// Timed steps are submitted together, so a fault cannot be pinned on one of several.
  [[nodiscard]] std::string timing_activity() const;
  /// For work that runs no kernel of the user's.
  void watch_setup(const std::string& doing, const std::function<void()>& work);
  [[nodiscard]] uint32_t body_word(size_t slot, Poison poison) const;
  /// The first contents of one buffer or field, or else its poison.
  void write_first_bytes(size_t slot, std::span<std::byte> bytes) const;
  /// What a slot's memory starts as, with its guard.
  [[nodiscard]] Array image(size_t slot) const;

  /// Visits the memory of a buffer, or of each struct's share of a field.
  void for_each_range(size_t slot, const std::function<void(Region)>& visit) const;
  void forget(size_t slot);

  Api api_;
  const SizedPair& sized_;
  const Program& program_;
  const Contents& contents_;
  Watchdog& watchdog_;
  Workspace workspace_;
  sim::SimulatedDevice* simulator_;  ///< Null on a real device.
  Plan plan_;
  Poison poison_ = Poison::first;
  double seconds_ = 0;
  Breakdown times_;

  std::vector<Buffer> originals_;
  Memory timing_memory_;
  Plan restore_;
  std::unique_ptr<Prepared> before_;
  std::unique_ptr<Prepared> whole_;
};

}  // namespace twinbench::port
