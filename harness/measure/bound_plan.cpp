#include "harness/measure/bound_plan.hpp"

#include <set>

#include "harness/base/errors.hpp"
#include "harness/base/parallel.hpp"

namespace twinbench {

BoundPlan::BoundPlan(Workspace& shared, const Plan& whole) : workspace(&shared), plan(&whole), memory(shared.memory()) {
  // The scratch is sized for the greediest plan. Each takes its end, so that a write past it meets the guard.
  const uint64_t own = round_up(whole.scratch_bytes, scratch_alignment);
  memory.scratch = memory.scratch.slice(memory.scratch.bytes - own, own);
  const Plan timed = whole.only(Stage::work);
  work = device().prepare(timed, memory);
  if (timed.steps.size() == whole.steps.size()) return;
  pack = device().prepare(whole.only(Stage::pack), memory);
  unpack = device().prepare(whole.only(Stage::unpack), memory);
}

void BoundPlan::run_fresh() const {
  workspace->poison();
  if (!pack && device().capabilities().drops_stray_accesses) return prepare_exposed(device(), *plan, memory)->run();
  if (pack) pack->run();
  work->run();
  if (unpack) unpack->run();
}

void BoundPlan::replay(Timer& timer) const {
  workspace->poison();
  if (pack) {
    pack->run();
  } else {
    work->run();  // others have used the scratch since
    workspace->poison_outputs();
  }
  timer.sample({&device(), work.get()});
  if (unpack) unpack->run();
}

void compile_in_parallel(const std::vector<std::pair<Device*, const Plan*>>& plans) {
  std::set<std::pair<Device*, std::string>> seen;
  std::vector<std::pair<Device*, Plan>> jobs;
  for (const auto& [device, plan] : plans) {
    for (const Step& step : plan->steps) {
      if (std::holds_alternative<Dispatch>(step.work) && seen.emplace(device, step.label()).second) {
        jobs.emplace_back(device, Plan{{step}});
      }
    }
  }
  parallel_tasks(jobs.size(), [&](uint64_t i) {
    error_of([&] { jobs[i].first->compile(jobs[i].second); });  // `prepare` meets it again, and knows whose it is
  });
}

}  // namespace twinbench
