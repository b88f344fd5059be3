#include "harness/measure/fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/format.hpp"
#include "harness/measure/trial.hpp"

namespace twinbench {
namespace {

/// The largest n below `too_large` that `fits`, or 0.
uint64_t bisect(uint64_t too_large, const std::function<bool(uint64_t)>& fits) {
  uint64_t good = 0;
  while (too_large - good > 1) {
    const uint64_t middle = good + (too_large - good) / 2;
    (fits(middle) ? good : too_large) = middle;
  }
  return good;
}

void require_room(uint64_t needed, uint64_t free, const char* where) {
  if (needed <= free) return;
  throw Error(Failure::unsupported,
              fmt::format("needs {} of {} memory, and {} is free", format_bytes(needed), where, format_bytes(free)));
}

/// Calls `attempt(task)`. If that is refused as `unsupported`, adds the largest size that would not be.
void naming_largest(const Task& task, const std::function<void(const Task&)>& attempt) {
  const std::optional<Error> refusal = refusal_of([&] { attempt(task); });
  if (!refusal) return;
  const auto largest = largest_fitting(task.shape, [&](const Shape& shape) {
    return !error_of([&] { attempt({task.type, shape, task.options}); });
  });
  const std::string advice = largest ? "; the largest size that fits is " + to_string(*largest) : "";
  throw Error(Failure::unsupported, refusal->what() + advice);
}

}  // namespace

std::optional<Shape> largest_fitting(const Shape& shape, const std::function<bool(const Shape&)>& fits) {
  if (shape.empty()) return std::nullopt;
  const auto axis = size_t(std::max_element(shape.begin(), shape.end()) - shape.begin());
  const auto shortened = [&](uint64_t extent) {
    Shape smaller = shape;
    smaller[axis] = extent;
    return smaller;
  };
  const auto clipped = [&](uint64_t most) {
    Shape smaller = shape;
    for (uint64_t& extent : smaller) extent = std::min(extent, most);
    return smaller;
  };
  if (shape[axis] > 1 && fits(shortened(1))) {
    return shortened(bisect(shape[axis], [&](uint64_t n) { return fits(shortened(n)); }));
  }
  if (shape[axis] <= 1 || !fits(clipped(1))) return std::nullopt;
  return clipped(bisect(shape[axis], [&](uint64_t n) { return fits(clipped(n)); }));
}

void require_host_room(uint64_t host_bytes, const Algorithm& algorithm, const Task& task) {
  naming_largest(task, [&](const Task& tried) {
    require_room(Trial::host_bytes_needed(algorithm.operands(tried)), host_bytes, "host");
  });
}

Room shared_room(const std::vector<Device*>& devices, const Timer& timer) {
  Room room{UINT64_MAX, available_host_bytes()};
  for (const Device* device : devices) {
    const uint64_t share = device->free_bytes() / devices.size() / 32 * 31;  // the drivers need a little
    room.device_bytes = std::min(room.device_bytes, share - std::min(share, timer.flush_bytes(*device)));
  }
  return room;
}

void require_fit(const Room& room, const Capabilities& device, const std::vector<Operand>& operands, const Plan& plan,
                 uint64_t host_bytes) {
  require_at_most(Workspace::largest_buffer(operands, round_up(plan.scratch_bytes, scratch_alignment)),
                  device.limits.allocation_bytes, "bytes in one buffer, with its guards");
  const uint64_t on_device = Workspace::bytes_needed(operands, plan.scratch_bytes) + plan.native_bytes;
  require_room(on_device, room.device_bytes, "device");
  require_room(host_bytes + (device.software ? on_device : 0), room.host_bytes, "host");
}

Plan plan_within(const Room& room, const Algorithm& algorithm, const Variant& variant, const Task& task,
                 const Capabilities& device, const Tuning& tuning) {
  Plan plan;
  naming_largest(task, [&](const Task& tried) {
    const std::vector<Operand> operands = algorithm.operands(tried);
    plan = make_plan(algorithm, variant, tried, device, tuning);
    require_fit(room, device, operands, plan, Trial::host_bytes_needed(operands));
  });
  return plan;
}

}  // namespace twinbench
