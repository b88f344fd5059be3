// A program made ready to run: operands are slots in a subgroup's register file, and arithmetic is a loop over lanes.
#pragma once

#include <bit>

#include "simulator/program.hpp"

namespace twinbench::sim {

using LaneMask = uint64_t;
constexpr uint32_t max_width = 64;

constexpr LaneMask lane_bit(uint32_t lane) { return LaneMask{1} << lane; }
constexpr uint32_t first_lane(LaneMask mask) { return std::countr_zero(mask); }

/// `for (uint32_t lane : LanesOf{mask})`
struct LanesOf {
  LaneMask mask;
  [[nodiscard]] LanesOf begin() const { return *this; }
  [[nodiscard]] static LanesOf end() { return {0}; }
  uint32_t operator*() const { return first_lane(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const LanesOf&) const = default;
};

struct MachineStep;
/// `lanes` is 0 when all `width` lanes are active.
using LaneLoop = void (*)(const MachineStep& step, uint64_t* registers, size_t width, LaneMask lanes);

struct MachineStep {
  LaneLoop compute = nullptr;  ///< Set if the instruction is arithmetic.
  std::array<uint32_t, 5> in{};
  std::array<uint32_t, 4> out{};
  uint32_t target = 0;
  const Instruction* instruction = nullptr;
  bool result_used = true;
  bool divides_integers = false;
};

struct Steps {
  /// Slot 0 holds zero, and stands for absent operands. The constants follow, then a slot for absent results.
  static constexpr uint32_t first_constant = 1;
  std::vector<MachineStep> list;  ///< Ends with an exit.
  uint32_t first_register = 0;
  uint32_t slot_count = 0;
  std::vector<uint32_t> lasting_slots;  ///< By register, for those whose values outlive a basic block.
};

/// Drops arithmetic whose result is never read, and lets short-lived registers share slots.
Steps prepare_steps(const Program& program);

LaneLoop choose_lane_loop(const Instruction& instruction);

}  // namespace twinbench::sim
