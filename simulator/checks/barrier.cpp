#include "simulator/checks/barrier.hpp"

#include <charconv>

#include "simulator/checks/wording.hpp"

namespace twinbench::sim {
namespace {

[[noreturn]] void stop_at_barrier(Workgroup& group, uint32_t step, std::optional<uint32_t> other,
                                  const std::string& message) {
  add_finding(group.worker.outcome.findings, {.kind = FindingKind::barrier,
                                              .where = line_of(group.state, step),
                                              .other = other ? line_of(group.state, *other) : SourceLine{},
                                              .message = message});
  group.worker.end(Ending::stopped, step, message);
}

std::string operation_at(const LaunchState& state, uint32_t step) {
  const auto name = [&]() -> std::string {
    switch (state.steps.list[step].instruction->op) {
      case Op::barrier:
        return "barrier";
      case Op::subgroup_barrier:
        return in_language(state, "__syncwarp()", "subgroupBarrier()");
      case Op::shuffle:
        return "shuffle";
      case Op::ballot:
        return "vote";
      case Op::matrix_product:
        return "matrix product";
      default:
        return in_language(state, "warp operation", "subgroup operation");
    }
  };
  return "the " + name() + " at " + line_name(state, step);
}

std::string mask_text(LaneMask mask) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), mask, 16).ptr);
}

LaneMask mask_operand(Subgroup& subgroup, uint32_t step, uint32_t lane) {
  return subgroup.values(subgroup.group->state.steps.list[step].in[3])[lane];
}

}  // namespace

void check_same_barrier(Workgroup& group, const BarrierState& barrier, uint32_t step, uint32_t thread) {
  const LaunchState& state = group.state;
  if (step == barrier.first_step || barrier.expected != 0) return;
  if (state.steps.list[step].instruction->has(Flag::any_site) &&
      state.steps.list[barrier.first_step].instruction->has(Flag::any_site))
    return;
  const bool one_line = line_of(state, step) == line_of(state, barrier.first_step);
  stop_at_barrier(
      group, barrier.first_step, step,
      "While " + thread_name(group, barrier.first_thread) + " waits at " + operation_at(state, barrier.first_step) +
          ", " + thread_name(group, thread) + " reaches " +
          (one_line ? "that line by another call or branch" : operation_at(state, step)) +
          ". All must reach the same barrier: move it out of any branch or loop whose condition differs between them.");
}

void check_nobody_has_left(Workgroup& group, const BarrierState& barrier) {
  const LaunchState& state = group.state;
  if (state.program.language == Language::cuda || group.alive == state.threads) return;
  const bool known = line_of(state, group.exit_step).line != 0;
  stop_at_barrier(group, barrier.first_step, group.exit_step,
                  "Only " + std::to_string(group.alive) + " of " + std::to_string(state.threads) +
                      " invocations reach " + operation_at(state, barrier.first_step) + ": " +
                      thread_name(group, group.exit_thread) + " ends without it" +
                      (known ? ", at " + line_name(state, group.exit_step) : "") +
                      ". Unlike CUDA, GLSL needs every invocation at every barrier: guard the work with an `if`, and "
                      "leave the barrier outside it.");
}

void report_deadlock(Workgroup& group) {
  const BarrierState* fullest = group.barriers.data();
  for (const BarrierState& barrier : group.barriers) {
    if (barrier.arrived > fullest->arrived) fullest = &barrier;
  }
  stop_at_barrier(group, fullest->first_step, std::nullopt,
                  "Only " + std::to_string(fullest->arrived) + " of the " +
                      std::to_string(fullest->expected != 0 ? fullest->expected : group.alive) +
                      " threads that it waits for reach " + operation_at(group.state, fullest->first_step) + ", so " +
                      thread_name(group, fullest->first_thread) +
                      " waits for ever. Check the barrier's number and its count of threads.");
}

void check_lanes_name_themselves(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  Workgroup& group = *subgroup.group;
  for (const uint32_t lane : LanesOf{lanes}) {
    const LaneMask mask = mask_operand(subgroup, step, lane);
    if ((mask & lane_bit(lane)) != 0) continue;
    stop_at_barrier(group, step, std::nullopt,
                    "Lane " + std::to_string(lane) + ", which is " + thread_name(group, subgroup.first_thread + lane) +
                        ", runs " + operation_at(group.state, step) + " although the mask " + mask_text(mask) +
                        " leaves it out. The mask must name exactly the lanes that make the call.");
  }
}

void check_whole_subgroup(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  if (lanes == low_bits(subgroup.width)) return;
  Workgroup& group = *subgroup.group;
  stop_at_barrier(group, step, std::nullopt,
                  "Only " + std::to_string(std::popcount(lanes)) + " of " + std::to_string(subgroup.width) +
                      " lanes reach " + operation_at(group.state, step) + " with " +
                      thread_name(group, subgroup.first_thread + first_lane(lanes)) +
                      ". It needs them all: move it out of any branch whose condition differs between lanes.");
}

void check_no_lane_waits(Subgroup& subgroup) {
  Workgroup& group = *subgroup.group;
  for (const Path& waiting : subgroup.paths) {
    if (waiting.state != Path::State::at_collective) continue;
    const uint32_t lane = first_lane(waiting.lanes);
    const LaneMask mask = mask_operand(subgroup, waiting.step, lane);
    for (const Path& other : subgroup.paths) {
      for (const uint32_t missing : LanesOf{other.lanes & mask}) {
        // A barrier that waits for only some warps may yet open.
        if (other.state == Path::State::at_barrier && group.state.steps.list[other.step].instruction->in[2].present())
          return;
        const LaneMask its_mask = mask_operand(subgroup, other.step, missing);
        if (other.step == waiting.step && its_mask == mask) continue;
        const std::string instead = other.step == waiting.step
                                        ? "gives the mask " + mask_text(its_mask)
                                        : "has gone on to " + operation_at(group.state, other.step);
        stop_at_barrier(group, waiting.step, other.step,
                        "With the mask " + mask_text(mask) + ", " + thread_name(group, subgroup.first_thread + lane) +
                            " waits at " + operation_at(group.state, waiting.step) + " for " +
                            thread_name(group, subgroup.first_thread + missing) + ", which " + instead +
                            ". Move the call out of the branch, or give it the mask of the lanes that make it.");
      }
    }
  }
}

}  // namespace twinbench::sim
