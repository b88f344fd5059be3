// Operations across the lanes of a subgroup.
#include <algorithm>

#include "simulator/checks/barrier.hpp"
#include "simulator/checks/definedness.hpp"
#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/execute.hpp"

namespace twinbench::sim {
namespace {

// The lanes that take part in one operation. In CUDA they may be at different instructions.
class Collective {
 public:
  Collective(Subgroup& subgroup, std::span<const Path> parts)
      : subgroup_(subgroup), parts_(parts), steps_(subgroup.group->state.steps.list) {
    for (const Path& part : parts) {
      const MachineStep& step = steps_[part.step];
      const uint64_t all = low_bits(step.instruction->op == Op::ballot ? 1 : bits_of(step.instruction->type));
      members_ |= part.lanes;
      for (const uint32_t lane : LanesOf{part.lanes & subgroup.tainted[step.in[0]]}) {
        Shadow shadow = shadow_of(subgroup, part.step, step.in[0], lane);
        shadow.bits &= all;
        if (shadow.bits == 0) continue;
        shadows_.resize(max_width);
        shadows_[lane] = shadow;
        tainted_ |= lane_bit(lane);
      }
      const uint64_t* const values = subgroup.values(step.in[0]);
      for (const uint32_t lane : LanesOf{part.lanes}) values_[lane] = values[lane] & all;
    }
  }

  void run() {
    const Op op = steps_[parts_[0].step].instruction->op;
    if (op != Op::active_lanes) order_subgroup(subgroup_, members_, op == Op::subgroup_barrier);
    for (const Path& part : parts_) {
      if (op == Op::shuffle) shuffle(part);
      if (op == Op::active_lanes || op == Op::ballot) vote(part);
      if (op == Op::match) match(part);
      if (op == Op::reduce || op == Op::inclusive_scan || op == Op::exclusive_scan) fold(part);
    }
  }

 private:
  // Wholly undefined if any of these lanes' operands is at all.
  [[nodiscard]] Shadow shadow_from(LaneMask lanes, uint32_t bits) const {
    return (tainted_ & lanes) == 0 ? Shadow{} : Shadow{low_bits(bits), shadows_[first_lane(tainted_ & lanes)].origin};
  }

  void shuffle(const Path& part) {
    const MachineStep& step = steps_[part.step];
    const uint64_t all = low_bits(bits_of(step.instruction->type));
    const uint64_t* const sources = subgroup_.values(step.in[1]);
    for (const uint32_t lane : LanesOf{part.lanes}) {
      Shadow shadow = shadow_of(subgroup_, part.step, step.in[1], lane);
      const auto source = static_cast<uint32_t>(sources[lane]);
      const bool present = source < max_width && (members_ & lane_bit(source)) != 0;
      if (static_cast<uint32_t>(shadow.bits) != 0) {
        shadow.bits = all;
      } else if (!present) {
        shadow = {all, absent_lane_origin(subgroup_, part.step, source)};
      } else {
        shadow = (tainted_ & lane_bit(source)) != 0 ? shadows_[source] : Shadow{};
      }
      write_register(subgroup_, step.out[0], lane, present ? values_[source] : 0, shadow);
    }
  }

  void vote(const Path& part) {
    const MachineStep& step = steps_[part.step];
    LaneMask result = members_;
    if (step.instruction->op == Op::ballot) {
      for (const uint32_t lane : LanesOf{members_}) result &= ~((values_[lane] ^ 1) << lane);
    }
    const Shadow shadow{tainted_, shadow_from(members_, 64).origin};
    for (const uint32_t lane : LanesOf{part.lanes}) write_register(subgroup_, step.out[0], lane, result, shadow);
  }

  void match(const Path& part) {
    for (const uint32_t lane : LanesOf{part.lanes}) {
      LaneMask same = 0;
      for (const uint32_t other : LanesOf{members_})
        same |= static_cast<LaneMask>(values_[other] == values_[lane]) << other;
      const Shadow shadow{(tainted_ & lane_bit(lane)) != 0 ? members_ : tainted_, shadow_from(members_, 64).origin};
      write_register(subgroup_, steps_[part.step].out[0], lane, same, shadow);
    }
  }

  void fold(const Path& part) {
    const MachineStep& step = steps_[part.step];
    const Instruction& instruction = *step.instruction;
    const uint32_t size = instruction.op == Op::reduce && instruction.index != 0 ? instruction.index : max_width;
    const uint32_t bits = bits_of(instruction.type);
    for (uint32_t start = 0; start < subgroup_.width; start += size) {
      const LaneMask cluster = members_ & low_bits(size) << start;
      uint64_t total = identity_of(instruction);
      LaneMask taken = 0;
      const auto deliver = [&](Op op, LaneMask lanes) {
        if (instruction.op != op) return;
        for (const uint32_t lane : LanesOf{lanes & part.lanes})
          write_register(subgroup_, step.out[0], lane, total, shadow_from(taken, bits));
      };
      for (const uint32_t lane : LanesOf{cluster}) {
        deliver(Op::exclusive_scan, lane_bit(lane));
        total = taken == 0 ? values_[lane] : combine_values(instruction, total, values_[lane]);
        taken |= lane_bit(lane);
        deliver(Op::inclusive_scan, lane_bit(lane));
      }
      deliver(Op::reduce, cluster);
    }
  }

  Subgroup& subgroup_;
  std::span<const Path> parts_;
  const std::vector<MachineStep>& steps_;
  LaneMask members_ = 0;
  LaneMask tainted_ = 0;
  std::array<uint64_t, max_width> values_;
  std::vector<Shadow> shadows_;
};

// Those of the lanes whose mask operand is `mask`.
LaneMask lanes_naming(Subgroup& subgroup, const MachineStep& step, LaneMask lanes, LaneMask mask) {
  const uint64_t* const masks = subgroup.values(step.in[3]);
  LaneMask naming = 0;
  for (const uint32_t lane : LanesOf{lanes})
    naming |= static_cast<LaneMask>(((masks[lane] ^ mask) & subgroup.alive) == 0) << lane;
  return naming;
}

void run_together(Subgroup& subgroup, std::span<const Path> parts) {
  if (subgroup.group->state.steps.list[parts[0].step].instruction->op == Op::matrix_product) {
    check_whole_subgroup(subgroup, parts[0].step, parts[0].lanes);
    order_subgroup(subgroup, parts[0].lanes, false);
    multiply_matrices(subgroup, parts[0].step);
  } else {
    Collective(subgroup, parts).run();
  }
}

bool resume_with_mask(Subgroup& subgroup, uint32_t step, LaneMask mask) {
  const std::vector<MachineStep>& steps = subgroup.group->state.steps.list;
  const Instruction& wanted = *steps[step].instruction;
  std::vector<Path> parts;
  LaneMask present = 0;
  for (const Path& path : subgroup.paths) {
    const Instruction& other = *steps[path.step].instruction;
    if (path.state != Path::State::at_collective || other.op != wanted.op || other.combine != wanted.combine) continue;
    if (wanted.op == Op::matrix_product && path.step != step) continue;
    const LaneMask lanes = lanes_naming(subgroup, steps[path.step], path.lanes, mask);
    if (lanes != 0) parts.push_back({path.step, lanes});
    present |= lanes;
  }
  if (present != (mask & subgroup.alive)) return false;
  run_together(subgroup, parts);
  for (Path& path : subgroup.paths) path.lanes &= ~present;
  std::erase_if(subgroup.paths, [](const Path& path) { return path.lanes == 0; });
  for (const Path& part : parts) add_path(subgroup, {part.step + 1, part.lanes});
  return true;
}

}  // namespace

bool try_collective(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  const MachineStep& at = subgroup.group->state.steps.list[step];
  if (at.instruction->in[3].present()) {
    if ((subgroup.tainted[at.in[3]] & lanes) != 0) report_use(subgroup, step, at.in[3], lanes, Use::mask);
    if (lanes_naming(subgroup, at, lanes, lanes) != lanes) {
      check_lanes_name_themselves(subgroup, step, lanes);
      add_path(subgroup, {step, lanes, Path::State::at_collective});
      resume_collectives(subgroup);
      return false;
    }
  }
  const Path path{step, lanes};
  run_together(subgroup, {&path, 1});
  return true;
}

bool resume_collectives(Subgroup& subgroup) {
  const std::vector<MachineStep>& steps = subgroup.group->state.steps.list;
  bool resumed = false;
  for (LaneMask tried = 0;;) {
    const auto waiting = std::find_if(subgroup.paths.begin(), subgroup.paths.end(), [&](const Path& path) {
      return path.state == Path::State::at_collective && (path.lanes & ~tried) != 0;
    });
    if (waiting == subgroup.paths.end()) return resumed;
    const MachineStep& at = steps[waiting->step];
    const LaneMask mask = subgroup.values(at.in[3])[first_lane(waiting->lanes & ~tried)];
    tried |= lanes_naming(subgroup, at, waiting->lanes, mask);
    resumed = resume_with_mask(subgroup, waiting->step, mask) || resumed;
  }
}

}  // namespace twinbench::sim
