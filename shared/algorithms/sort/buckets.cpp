// The tuned sort's short cut for 32-bit keys that are spread evenly: two passes deal them out to 65,536 buckets, and
// then each bucket is ordered in shared memory.
#include <algorithm>
#include <cmath>

#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/sort.h"

namespace twinbench {
namespace {

constexpr double bucket_count = BUCKETS;

uint32_t tile_keys(uint32_t threads) { return threads * FINISH_ITEMS; }
uint32_t longest_list(uint32_t threads) { return tile_keys(threads - 1); }

/// The threads of each launch of `finish_buckets`. Small tiles are quicker, unless whole buckets fill them badly.
std::vector<uint32_t> finish_threads(PlanBuilder& plan, uint32_t count) {
  const Capabilities& device = plan.device();
  const bool narrow = device.few_threads;
  const uint32_t small = narrow ? 32 : uint32_t(round_up(FINISH_THREADS, device.subgroup_width));
  const uint32_t large = narrow ? 64 : FINISH_LARGE_THREADS;
  const double bucket = count / bucket_count;
  const auto fill = [&](uint32_t threads) { return std::floor(tile_keys(threads) / (1.02 * bucket)) / threads; };
  // Buckets this far below a small tile's size need no second launch.
  if (4 * bucket < tile_keys(small) && !narrow) return {small};
  if (fill(large) > 1.08 * fill(small)) return {large};
  return {small, large};
}

/// The limits on a sample. The times when they are passed are those of four passes, and the times when crowded keys
/// slip through are worse, so each lies a few standard deviations above what even keys show.
SpreadParams spread_limits(uint32_t count, double room, uint32_t lists_from) {
  // How many times denser than even keys these may be. Any range of integers fills over half of its buckets.
  const double density = room * bucket_count / count;
  const bool may_list = uint64_t{count} >> lists_from != 0;
  // The closer buckets are to overflowing, the more precise the sample must be.
  const uint32_t draws = density < 2 ? SPREAD_DRAWS : density < 4 || may_list ? SPREAD_DRAWS / 2 : SPREAD_DRAWS / 4;
  const double pairs = draws * (draws - 1.0) / 2;
  const double in_part = draws * density / 16;
  return {.seed = sample_seed(),
          .count = count,
          .draws = draws,
          .most_in_part = uint32_t(in_part + 3 * std::sqrt(in_part)),
          .most_in_cell = 4 + draws / 2048,
          .most_cell_ties = uint32_t(pairs / (1 << CELL_BITS) * std::min(2.5, 0.98 * density)),
          .most_detail_ties = uint32_t(pairs / 1024 * 1.25),
          .least_listed = may_list ? 1U << lists_from : UINT32_MAX,
          // From 1.35 times as dense, some list's ring would overflow, and perhaps late.
          .most_listed_ties = uint32_t(pairs / (1 << CELL_BITS) * 1.2)};
}

}  // namespace

uint32_t buckets_from(PlanBuilder& plan, const Task& task) {
  constexpr uint32_t never = 32;
  // A value's index shares a word with its key's low bits. A float needs the whole word.
  if (size_of(task.type) != 4 || value_words(task) > (is_float(task.type) ? 0 : 1)) return never;
  const Capabilities& device = plan.device();
  const bool fits = device.limits.threads >= SPREAD_THREADS && device.limits.shared_bytes >= 32768;
  // Crowded keys lose six launches, which is too much of a small sort. Floats have no lists, so steps are quicker for
  // as many as those can take. Lists would overtake steps at 11 million keys, but lose 40% on those already in order.
  const bool by_step = is_float(task.type) && element_count(task.shape) <= most_stepped(device);
  const uint32_t usual = !fits || device.few_threads ? never : by_step ? 25 : 24;
  return plan.setting("sort.buckets_from", usual, {0, 22, 23, 24, 25, 26, never});
}

bool plan_bucket_sample(PlanBuilder& plan, const Task& task, const SortBuffers& keys, View state, BitmapParams bitmap) {
  const Capabilities& device = plan.device();
  const uint32_t count = index32(element_count(task.shape));
  const uint32_t from = buckets_from(plan, task);
  if (uint64_t{count} >> from == 0) return false;

  const double room = tile_keys(finish_threads(plan, count).back()) - SECTOR_KEYS;
  if (count > 0.93 * room * bucket_count) return false;
  plan.require_shared(32768);
  const uint32_t threads = device.few_threads ? 256 : SPREAD_THREADS;
  SpreadParams p = spread_limits(count, room, lists_from(plan, task, FOR_SORT));
  p.least_count = 1U << from;
  if (is_float(task.type)) p.most_detail_ties = ~0U;  // a ruler sees nothing finer than a bucket
  plan.launch({"sort/sample_buckets", Type::u32, {threads, is_float(task.type)}}, 1, threads,
              {address(keys.given), address(state), counter(keys.count), value(bitmap), value(p)});
  return true;
}

void plan_bucket_finish(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values,
                        View state) {
  const uint32_t count = index32(element_count(task.shape));
  const std::vector<uint32_t> launches = finish_threads(plan, count);
  const uint32_t per_processor = plan.setting("sort.finish_runs_per_processor", 6, {3, 6, 12});
  // A run must hold a whole tile even when it has lost a bucket to the run before.
  const uint32_t runs =
      std::clamp(count / (3 * tile_keys(launches.back())), 1U, processors_of(plan.device()) * per_processor);
  const View bounds = plan.scratch(uint64_t{runs} * 8);
  BucketParams p{count, runs, is_float(task.type), 0, uint32_t(inverted_bits(task))};
  plan.launch({"sort/bound_runs", Type::u32, {BOUND_THREADS}},
              ceil_div(runs + 1, BOUND_THREADS / plan.device().subgroup_width), BOUND_THREADS,
              {address(keys.spare), address(state), address(bounds), counter(keys.count), value(p)});
  for (const uint32_t threads : launches) {
    p.last = threads == launches.back() ? 1 : 0;
    plan.launch({"sort/finish_buckets", Type::u32, {threads, FINISH_ITEMS, value_words(task), p.floats}}, runs, threads,
                {address(keys.sorted), address(keys.spare), address(values.sorted), address(values.spare),
                 address(state), address(bounds), value(p)});
  }
}

std::optional<Lists> lists_for_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys) {
  const uint64_t count = element_count(task.shape);
  if (count >> lists_from(plan, task, FOR_SORT) == 0) return {};
  return lists_in(plan, keys.spare, FOR_SORT, longest_list(finish_threads(plan, index32(count)).back()));
}

void plan_list_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, View state, const Lists& lists) {
  // Each run ends in a tile that is partly empty, so short arrays take fewer.
  const uint32_t usual = element_count(task.shape) >> 25 == 0 ? 4 : 6;
  const uint32_t per_processor = plan.setting("sort.list_runs_per_processor", usual, {2, 3, 4, 6, 12});
  const uint32_t runs = plan.device().limited_loops ? 1024 : processors_of(plan.device()) * per_processor;
  ListSortParams p{lists.room, uint32_t(sign_flip(task.type)), uint32_t(inverted_bits(task)), runs, 0};
  for (const uint32_t threads : finish_threads(plan, index32(element_count(task.shape)))) {
    if (p.least_longest > lists.room) break;
    plan.overlapping([&] {
      plan.launch({"sort/sort_lists", Type::u32, {threads, FINISH_ITEMS}}, runs, threads,
                  {address(keys.given), address(lists.keys), address(lists.sizes), address(state), address(keys.sorted),
                   value(p)});
    });
    p.least_longest = longest_list(threads) + 1;
  }
}

}  // namespace twinbench
