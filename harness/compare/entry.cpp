#include "harness/compare/entry.hpp"

#include "twinbench/plan_builder.hpp"

namespace twinbench {
namespace {

/// Timing a pass replays all that come before it, so the cost grows with the square of their number.
constexpr size_t most_dissected_passes = 48;

Plan steps_of(const Plan& plan, size_t first, size_t count) {
  const auto start = plan.steps.begin() + std::ptrdiff_t(first);
  return {{start, start + std::ptrdiff_t(count)}, plan.scratch_bytes};
}

}  // namespace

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
  breakdown.kernels = work->resources();
  if (pack) pack->run();
  std::vector<double> launches;
  for (double spent = 0; launches.empty() || (launches.size() < 11 && spent < timer.options().max_seconds * 1e6);) {
    spent += launches.emplace_back(wall_us([&] { work->run(); }));
  }
  breakdown.wall_us = median(launches);
  if (pack || plan.steps.size() > most_dissected_passes) return;

  // A pass alone might find its counters and flags used up, so each sample first runs the passes before it.
  std::vector<std::unique_ptr<Prepared>> pieces;
  std::vector<Timed> passes;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Prepared* lead_in = pieces.emplace_back(timer.prepare_lead_in(device(), steps_of(plan, 0, i), memory)).get();
    passes.push_back({&device(), pieces.emplace_back(device().prepare(steps_of(plan, i, 1), memory)).get(), lead_in});
  }
  const std::vector<Timing> timings = timer.time(passes);
  for (size_t i = 0; i < timings.size(); ++i) breakdown.passes.push_back({plan.steps[i].label(), timings[i].median_us});
}

}  // namespace twinbench
