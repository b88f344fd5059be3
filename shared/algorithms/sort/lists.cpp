// A short cut past the second pass over 32-bit keys that are spread evenly: their low halves go to 65,536 lists of
// fixed room, with no count beforehand.
#include <algorithm>

#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/sort.h"

namespace twinbench {
namespace {

constexpr uint32_t shared_bytes(uint32_t ring) { return RADIX * ring * 2 + 2048; }

uint32_t ring_of(const Capabilities& device) {
  return device.limits.shared_bytes > shared_bytes(SPLIT_RING) ? SPLIT_RING : SPLIT_RING / 2;
}

}  // namespace

uint32_t lists_from(PlanBuilder& plan, const Task& task, uint32_t use) {
  constexpr uint32_t never = 32;
  const Capabilities& device = plan.device();
  if (size_of(task.type) != 4 || is_float(task.type) || value_words(task) != 0) return never;
  if (device.limits.threads < SPLIT_THREADS) return never;
  const uint32_t usual = use == FOR_SORT ? 24 : 26;
  return plan.setting(use == FOR_SORT ? "sort.lists_from" : "unique.lists_from",
                      ring_of(device) == SPLIT_RING ? usual : never, {22, 23, 24, 25, 26, 27, never});
}

Lists lists_in(PlanBuilder& plan, View keys, uint32_t use, uint32_t most) {
  const auto room = uint32_t(std::min<uint64_t>(keys.bytes / 2 / BUCKETS, most));
  constexpr uint32_t burst = 2 * LIST_SECTOR;  // DRAM moves two sectors at a time
  return {use, keys, plan.scratch(uint64_t{BUCKETS} * 4), room / burst * burst};
}

void plan_list_split(PlanBuilder& plan, const Task& task, const PassTotals& done, View source, const Lists& lists) {
  const uint32_t ring = ring_of(plan.device());
  plan.require_shared(shared_bytes(ring));
  const uint32_t items = ring == SPLIT_RING ? SPLIT_ITEMS : 1;
  const ListParams p{uint32_t(done.totals.bytes / 4 / RADIX), lists.room, uint32_t(sign_flip(task.type)),
                     uint32_t(inverted_bits(task))};
  plan.launch({"sort/split_lists", Type::u32, {ring, items, std::max(SPLIT_ROUNDS, 4 / items), lists.use}}, RADIX,
              SPLIT_THREADS,
              {address(source), address(done.totals), address(lists.keys), address(lists.sizes), address(done.state),
               value(p)});
}

}  // namespace twinbench
