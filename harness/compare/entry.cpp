#include "harness/compare/entry.hpp"

#include "harness/measure/calibration.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench {

void Entry::retire(Status status, std::string reason) {
  row.status = status;
  row.reason = std::move(reason);
  row.timing.reset();
  row.breakdown.reset();
}

void Entry::prepare(Workspace& shared, bool with_control) {
  workspace = &shared;
  memory = shared.memory();
  // The scratch is sized for the greediest plan. Each takes its end, so that a write past it meets the guard.
  const uint64_t own = round_up(plan.scratch_bytes, scratch_alignment);
  memory.scratch = memory.scratch.slice(memory.scratch.bytes - own, own);

  const Plan timed = plan.only(Stage::work);
  row.passes = timed.steps.size();
  work = device().prepare(timed, memory);
  if (with_control) control = device().prepare(timed, memory);
  if (timed.steps.size() == plan.steps.size()) return;
  pack = device().prepare(plan.only(Stage::pack), memory);
  unpack = device().prepare(plan.only(Stage::unpack), memory);
}

void Entry::run_fresh() const {
  workspace->poison();
  if (pack) pack->run();
  work->run();
  if (unpack) unpack->run();
}

void Entry::replay(Timer& timer, const std::vector<Operand>& operands) const {
  if (pack) {
    workspace->poison();
    pack->run();
  } else {
    run_fresh();  // others have used the scratch since
    PlanBuilder poison(device().capabilities());
    for (uint32_t slot = 0; slot < operands.size(); ++slot) {
      if (operands[slot].output) poison.fill({slot, 0, operands[slot].bytes()}, poison_word);
    }
    device().prepare(poison.finish(), memory)->run();
  }
  timer.sample({&device(), work.get()});
  if (unpack) unpack->run();
}

void Entry::dissect(Timer& timer, Breakdown& breakdown) const {
  if (pack) pack->run();
  break_down(timer, device(), plan, memory, *work, breakdown);
}

}  // namespace twinbench
