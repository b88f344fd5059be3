// Deciding, before anything is allocated, whether a task fits; and if not, the largest size that does.
#pragma once

#include "harness/base/host_memory.hpp"
#include "harness/measure/timer.hpp"
#include "twinbench/algorithm.hpp"

namespace twinbench {

/// The memory that a task may take.
struct Room {
  uint64_t device_bytes = 0;
  uint64_t host_bytes = 0;
};

/// The room for each of `devices`, which are one GPU and hold their memory at the same time, beside that of `timer`.
Room shared_room(const std::vector<Device*>& devices, const Timer& timer);

/// Refuses, as `unsupported`, a `Workspace` for these operands and this plan that would not fit in `room`, while the
/// caller holds `host_bytes` of its own.
void require_fit(const Room& room, const Capabilities& device, const std::vector<Operand>& operands, const Plan& plan,
                 uint64_t host_bytes);

/// `make_plan`, which also refuses, as `unsupported`, a task whose operands and scratch do not fit in `room`.
/// Any refusal that a smaller size would avoid names the largest size that fits.
Plan plan_within(const Room& room, const Algorithm& algorithm, const Variant& variant, const Task& task,
                 const Capabilities& device, const Tuning& tuning = {});

/// The same refusal for the reference alone.
void require_host_room(uint64_t host_bytes, const Algorithm& algorithm, const Task& task);

/// The largest shape that `fits`, found by shortening the longest axis of `shape`, or all axes if that is not enough.
std::optional<Shape> largest_fitting(const Shape& shape, const std::function<bool(const Shape&)>& fits);

}  // namespace twinbench
