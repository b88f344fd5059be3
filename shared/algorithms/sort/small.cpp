// The tuned sort of small arrays, whose time is mostly that of their launches: one that ranks every key against all
// the others, or else a few of a merge sort.
#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/sort.h"

namespace twinbench {
namespace {

/// Wider keys take twice the radix passes, and so are merged up to twice the size.
bool merges(PlanBuilder& plan, const Task& task) {
  constexpr uint32_t most = 1 << 18;
  const uint64_t count = element_count(task.shape);
  if (count > most) return false;
  const bool wide = size_of(task.type) == 8;
  const uint32_t usual = plan.device().few_threads ? 4096 : wide ? 3 << 16 : 3 << 15;
  return count <=
         plan.setting(wide ? "sort.wide_merge_up_to" : "sort.merge_up_to", usual, {0, 1 << 15, 1 << 16, 1 << 17, most});
}

void plan_merge_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values) {
  const Capabilities& device = plan.device();
  const uint32_t threads = device.few_threads ? 128 : std::min(MERGE_TILE, std::bit_floor(device.limits.threads));
  plan.require_shared(uint64_t{threads} * (size_of(task.type) + 4));

  const KeyBits used = key_bits(task);
  const uint32_t width = 8 * size_of(task.type);
  MergeParams p{.flip = sign_flip(task.type),
                .inverted = task[option::descending] ? ~uint64_t{0} : 0,
                .ignored = (uint64_t{1} << (width - (used.end - used.begin))) - 1,
                .turn = width - used.end,
                .count = index32(element_count(task.shape)),
                .floats = is_float(task.type),
                .value_words = value_words(task),
                .run = threads,
                .ways = 1};
  // The fewest merges, and then the fewest ways to each, that join all the tiles.
  const uint32_t most_ways = plan.setting("sort.merge_ways", p.count <= 1 << 16 ? 16 : 8, {4, 8, 16});
  const auto joins_all = [&](uint32_t ways, uint32_t times) { return p.run * std::pow(ways, times) >= p.count; };
  uint32_t merges_left = 1;
  while (!joins_all(most_ways, merges_left)) ++merges_left;
  while (!joins_all(p.ways, merges_left)) ++p.ways;

  const auto after = [](const SortBuffers& array, uint32_t left) { return left % 2 == 0 ? array.sorted : array.spare; };
  const Type bits = bits_of(task.type);
  plan.launch({"sort/sort_tiles", bits, {threads}}, ceil_div(p.count, p.run), threads,
              {address(keys.given), address(after(keys, merges_left)), address(values.given),
               address(after(values, merges_left)), counter(keys.count), value(p)});
  const uint32_t batch = plan.setting("sort.merge_batch", MERGE_BATCH, {2, 4, 8, 16});
  for (; merges_left != 0; --merges_left, p.run *= p.ways) {
    plan.launch(
        {"sort/merge_runs", bits, {MERGE_THREADS, batch}}, ceil_div(p.count, MERGE_THREADS), MERGE_THREADS,
        {address(after(keys, merges_left)), address(after(keys, merges_left - 1)), address(after(values, merges_left)),
         address(after(values, merges_left - 1)), counter(keys.count), value(p)});
  }
}

}  // namespace

bool sorts_in_one_launch(PlanBuilder& plan, const Task& task) {
  constexpr uint32_t most = 16384;
  const uint64_t count = element_count(task.shape);
  const auto& groups = plan.device().limits.groups;
  return count <= most && ceil_div(count, RANK_KEYS) <= uint64_t{groups[0]} * groups[1] &&
         count <= plan.setting("sort.rank_up_to", plan.device().few_threads ? 512 : 5632, {512, 4096, 8192, most});
}

bool plan_small_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values) {
  const uint32_t count = index32(element_count(task.shape));
  if (sorts_in_one_launch(plan, task)) {
    plan.launch(
        {"sort/rank_all", bits_of(task.type), {RANK_THREADS}}, ceil_div(count, RANK_KEYS), RANK_THREADS,
        {address(keys.given), address(keys.sorted), address(values.given), address(values.sorted), counter(keys.count),
         value(RankParams{sign_flip(task.type) ^ (task[option::descending] ? ~uint64_t{0} : 0), key_bits(task).mask(),
                          count, is_float(task.type), value_words(task)})});
    return true;
  }
  if (!merges(plan, task)) return false;
  plan_merge_sort(plan, task, keys, values);
  return true;
}

}  // namespace twinbench
