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

constexpr uint32_t most_ranked = 1 << 14;
constexpr uint32_t most_merged = 1 << 18;

uint32_t rank_limit(PlanBuilder& plan) {
  return plan.setting("sort.rank_up_to", plan.device().few_threads ? 512 : 5632, {512, 4096, 8192, most_ranked});
}

/// Wider keys take twice the radix passes, and so are merged up to twice the size.
uint32_t merge_limit(PlanBuilder& plan, Type type) {
  const bool wide = size_of(type) == 8;
  const uint32_t usual = plan.device().few_threads ? 4096 : wide ? 3 << 16 : 3 << 15;
  return plan.setting(wide ? "sort.wide_merge_up_to" : "sort.merge_up_to", usual,
                      {0, 1 << 15, 1 << 16, 1 << 17, most_merged});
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

std::vector<uint32_t> small_sort_limits(PlanBuilder& plan, const Task& task) {
  return {rank_limit(plan), merge_limit(plan, task.type)};
}

bool sorts_in_one_launch(PlanBuilder& plan, const Task& task) {
  const uint64_t count = element_count(task.shape);
  const auto& groups = plan.device().limits.groups;
  return count <= most_ranked && ceil_div(count, RANK_KEYS) <= uint64_t{groups[0]} * groups[1] &&
         count <= rank_limit(plan);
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
  if (count > most_merged || count > merge_limit(plan, task.type)) return false;
  plan_merge_sort(plan, task, keys, values);
  return true;
}

}  // namespace twinbench
