#include "harness/measure/calibration.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/machine/backends.hpp"

namespace twinbench {
namespace {

/// Timing a pass replays all that come before it, so the cost grows with the square of their number.
constexpr size_t most_timed_passes = 48;

std::vector<PassTime> time_passes(Timer& timer, Device& device, const Plan& plan, const Memory& memory, Plan earlier) {
  // A pass alone might find its counters and flags used up, so each sample first runs the passes before it.
  earlier.scratch_bytes = plan.scratch_bytes;
  std::vector<std::unique_ptr<Prepared>> pieces;
  std::vector<Timed> passes;
  for (const Step& step : plan.steps) {
    const Prepared* lead_in = pieces.emplace_back(timer.prepare_lead_in(device, earlier, memory)).get();
    passes.push_back(
        {&device, pieces.emplace_back(device.prepare({{step}, plan.scratch_bytes}, memory)).get(), lead_in});
    earlier.steps.push_back(step);
  }
  std::vector<PassTime> times;
  for (const Timing& timing : timer.time(passes)) times.push_back({plan.steps[times.size()].label(), timing.median_us});
  return times;
}

}  // namespace

void record_plan(const Plan& plan, Result& row) {
  row.baseline = plan.baseline;
  row.passes = plan.steps.size();
  row.scratch_bytes = plan.scratch_bytes + plan.native_bytes;
  for (const Setting& setting : plan.settings) row.settings[setting.name] = setting.value;
}

void describe_timing(const Timer& timer, const std::vector<Device*>& devices, MachineInfo& machine) {
  machine.hot = timer.options().hot;
  machine.max_seconds = timer.options().max_seconds;
  machine.precision = timer.options().precision;
  if (timer.clocks()) machine.clocks = timer.clocks()->joined(machine.clocks);
  for (const Device* device : devices) machine.flush_bytes = timer.flush_bytes(*device);
}

void calibrate(Timer& timer, Device& device, MachineInfo& machine) {
  describe_timing(timer, {&device}, machine);
  for (ApiInfo& api : machine.apis) {
    if (api.api != name(device.capabilities().api) || api.copy_gbps > 0) continue;
    api.floor_us = timer.floor_us(device);
    api.copy_gbps = timer.copy_gbps(device);
    machine.copy_gbps = std::max(machine.copy_gbps, api.copy_gbps);
  }
}

void time_copy(Timer& timer, Device& device, Result& row) {
  if (refusal_of([&] { row.copy_us = timer.copy(device, row.bytes).median_us; })) {
    row.notes.emplace_back("no room to time a copy of as many bytes");
  }
}

void break_down(Timer& timer, Device& device, const Plan& plan, const Memory& memory, Prepared& work,
                Breakdown& breakdown, const Plan& restore) {
  breakdown.kernels = work.resources();
  const auto restorer = restore.steps.empty() ? nullptr : device.prepare(restore, memory);
  std::vector<double> launches;
  for (double spent = 0; launches.empty() || (launches.size() < 11 && spent < timer.options().max_seconds * 1e6);) {
    if (restorer) restorer->run();
    spent += launches.emplace_back(wall_us([&] { work.run(); }));
  }
  breakdown.wall_us = median(launches);
  const bool packs = plan.only(Stage::work).steps.size() != plan.steps.size();
  if (packs || restore.steps.size() + plan.steps.size() > most_timed_passes) return;
  breakdown.passes = time_passes(timer, device, plan, memory, restore);
}

}  // namespace twinbench
