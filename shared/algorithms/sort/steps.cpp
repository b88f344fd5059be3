// The tuned sort's short cut for a few million 32-bit keys that are spread evenly: one launch deals them out to the
// steps of a ruler, and another orders each step in shared memory.
#include <algorithm>

#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/sort.h"

namespace twinbench {
namespace {

Workgroup dealers(const Capabilities& device) {
  return device.few_threads ? Workgroup{64, 4} : Workgroup{STEP_THREADS, STEP_KEYS};
}

Workgroup sorters(const Capabilities& device) {
  return device.few_threads ? Workgroup{64, 12} : Workgroup{STEP_THREADS, FINISH_ITEMS};
}

uint32_t room_of(const Capabilities& device) { return sorters(device).room() - SECTOR_KEYS - STEP_CELL; }

/// Steps with so many keys on average still fit when the ruler's margins are empty, and chance has its say.
uint32_t most_in_step(const Capabilities& device) { return room_of(device) * 85 / 100; }

/// The slots after the steps' are for the items past the end of a tile.
uint32_t most_steps(const Capabilities& device) { return 4 * dealers(device).threads - STEP_COLUMNS; }

}  // namespace

uint32_t most_stepped(const Capabilities& device) {
  const bool fits = device.limits.threads >= STEP_THREADS && device.limits.shared_bytes >= 42 << 10;
  return fits || (device.few_threads && device.limits.threads >= STEP_DRAWS) ? most_steps(device) * most_in_step(device)
                                                                             : 0;
}

StepParams choose_steps(PlanBuilder& plan, const Task& task) {
  const Capabilities& device = plan.device();
  const uint64_t count = element_count(task.shape);
  if (size_of(task.type) != 4 || value_words(task) != 0 || count > most_stepped(device)) return {};
  if (count >> buckets_from(plan, task) != 0) return {};
  if (count > plan.setting("sort.steps_up_to", device.few_threads ? 0 : 1 << 25, {0, 1 << 22, 1 << 25})) return {};

  const auto fewest = uint32_t(ceil_div(count, most_in_step(device)));
  // Several steps to a tile leave room for keys that are less even. Beyond 1,100 steps, dealing them out slows down.
  const uint32_t to_a_tile = std::clamp(std::min(1100U, most_steps(device)) / fewest, 1U, 4U);
  return {.seed = uint32_t(sample_seed()),
          .steps = uint32_t(round_up(uint64_t{fewest} * to_a_tile, STEP_COLUMNS)),
          .room = room_of(device),
          .flip = uint32_t(order_flip(task))};
}

uint64_t state_words(const SortParams& p, const StepParams& s) {
  if (s.steps == 0) return STATE_WORDS;
  return STATE_STEP_ROWS + std::max(uint64_t{p.runs} * s.steps, ceil_div(p.count, STEP_CELL));
}

void plan_step_deal(PlanBuilder& plan, const SortBuffers& keys, View state, const StepParams& s, const SortParams& p) {
  const Workgroup deal = dealers(plan.device());
  plan.launch({"sort/deal_steps", Type::u32, {deal.threads, deal.items, p.floats}}, processors_of(plan.device()),
              deal.threads,
              {address(keys.given), address(keys.spare), address(state), counter(keys.count), value(s), value(p)});
}

void plan_step_sort(PlanBuilder& plan, const SortBuffers& keys, View state, const StepParams& s, const SortParams& p) {
  const Workgroup sort = sorters(plan.device());
  plan.launch({"sort/sort_steps", Type::u32, {sort.threads, sort.items, p.floats}}, processors_of(plan.device()),
              sort.threads,
              {address(keys.spare), address(state), address(keys.sorted), counter(keys.count), value(s), value(p)});
}

}  // namespace twinbench
