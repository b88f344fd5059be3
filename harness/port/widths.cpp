#include "harness/port/widths.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"

namespace twinbench::port {

std::string survey_widths(const Simulation& simulation, RunContext context, const Rung& rung) {
  sim::SimulatedDevice& simulator = simulation.device(Api::vulkan);
  context.devices[size_t(Api::vulkan)] = &simulator;
  if (rung.sized.pair->has_all_answers()) context.devices[size_t(Api::cuda)] = nullptr;
  const sim::ControlsGuard guard(simulator);
  simulator.controls.budget = {16 * usual_budget, true};  // A loop may never end at a width that it was not meant for.

  Names right;
  bool any_wrong = false;
  for (const uint32_t width : {4, 8, 16, 32, 64}) {
    refusal_of([&] {
      Programs programs = rung.programs;
      set_width(rung.sized, programs.sides[size_t(Api::vulkan)].value(), width);
      PairCheck check(context, rung.sized, std::move(programs));
      simulator.take_record();
      const Judgement judgement = check.judge_once();
      check.sides().back().side->check_outputs();
      const sim::Record record = simulator.take_record();
      const auto concerns_shader = [](const Fault& fault) { return fault.side != Api::cuda; };
      if (record.partial || !findings_of(record, Api::vulkan).empty() ||
          std::ranges::any_of(judgement.faults, concerns_shader)) {
        any_wrong = true;
      } else {
        right.push_back(std::to_string(width));
      }
    });
  }
  if (!any_wrong || right.empty()) return {};
  return fmt::format(
      "the shader is right only with subgroups of {} lanes, which its step can ask for, as in subgroup = {}",
      join(right, " or "), std::ranges::count(right, "32") != 0 ? "32" : right.back());
}

}  // namespace twinbench::port
