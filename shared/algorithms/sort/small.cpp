// The tuned sort of small arrays, whose time is mostly that of their launches: one that ranks every key against all
// the others, or else the three of a sample sort.
#include <algorithm>
#include <bit>

#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/sort.h"

namespace twinbench {
namespace {

constexpr uint32_t most_ranked = 1 << 14;

uint32_t rank_limit(PlanBuilder& plan) {
  return plan.setting("sort.rank_up_to", plan.device().few_threads ? 512 : 5632, {512, 4096, 8192, most_ranked});
}

/// Whether the keys' origins go with them.
bool is_tagged(const Task& task) {
  const KeyBits used = key_bits(task);
  return value_words(task) != 0 || used.end - used.begin != 8 * size_of(task.type);
}

/// A workgroup of the sample sort.
struct Workgroup {
  uint32_t threads;
  uint32_t items;

  [[nodiscard]] uint32_t room() const { return threads * items; }
};

/// `usual`, or as much of it as the device has room for. Either kernel has up to 28 more bytes for each thread.
Workgroup fitted(const Capabilities& device, const Task& task, Workgroup usual) {
  Workgroup group = device.few_threads ? Workgroup{64, 4} : usual;
  const uint32_t per_thread = group.items * (size_of(task.type) + (is_tagged(task) ? 4 : 0)) + 30;
  while (group.threads > device.limits.threads || group.threads * per_thread > device.limits.shared_bytes) {
    group.threads /= 2;
  }
  return group;
}

Workgroup dealers(PlanBuilder& plan, const Task& task) {
  const bool wide_pairs = is_tagged(task) && size_of(task.type) == 8;
  return fitted(plan.device(), task,
                {plan.setting("sort.dt", DEAL_THREADS, {256, 512, 1024}),
                 plan.setting("sort.di", wide_pairs ? DEAL_WIDE_PAIR_ITEMS : DEAL_ITEMS, {4, 8, 16})});
}

Workgroup sorters(PlanBuilder& plan, const Task& task) {
  const bool wide = size_of(task.type) == 8;
  const uint32_t items = wide && is_tagged(task)   ? INTERVAL_WIDE_PAIR_ITEMS
                         : wide || is_tagged(task) ? INTERVAL_WIDE_ITEMS
                                                   : INTERVAL_ITEMS;
  return fitted(
      plan.device(), task,
      {plan.setting("sort.it", INTERVAL_THREADS, {256, 512, 1024}), plan.setting("sort.ii", items, {4, 8, 12})});
}

/// The sample sort has a thread for each tile.
uint32_t sample_limit(PlanBuilder& plan, const Task& task) {
  const uint32_t usual = plan.device().few_threads ? 4096 : 1 << 21;
  return std::min(plan.setting("sort.sample_up_to", usual, {0, 1 << 18, 1 << 19, 1 << 20, 1 << 21}),
                  dealers(plan, task).room() * sorters(plan, task).threads);
}

SmallSortParams small_params(const Task& task) {
  return {.flip = sign_flip(task.type) ^ (task[option::descending] ? ~uint64_t{0} : 0),
          .kept = key_bits(task).mask(),
          .count = index32(element_count(task.shape)),
          .floats = is_float(task.type),
          .value_words = value_words(task)};
}

void plan_sample_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values) {
  const Workgroup deal = dealers(plan, task);
  const Workgroup sort = sorters(plan, task);
  SmallSortParams p = small_params(task);
  p.seed = uint32_t(sample_seed());
  const uint32_t intervals =
      std::clamp(std::bit_ceil(2 * p.count / sort.room()), std::min(128U, deal.threads / 2), deal.threads);
  p.intervals = plan.setting("sort.intervals", intervals, {64, 128, 256, 512});
  p.draws = p.intervals * plan.setting("sort.draws", 8, {4, 8, 16});
  const uint32_t wanted = std::min(sort.threads, plan.setting("sort.tiles", 128, {64, 128, 256}));
  p.tile = std::min(deal.room(), uint32_t(round_up(ceil_div(p.count, wanted), deal.threads)));
  const uint64_t tiles = ceil_div(p.count, p.tile);

  const Type bits = bits_of(task.type);
  const uint32_t tagged = is_tagged(task) ? 1 : 0;
  const View drawn = plan.scratch(uint64_t{p.draws} * size_of(bits));
  const View drawn_origins = plan.scratch(uint64_t{p.draws} * 4);
  const View pieces = plan.scratch(tiles * p.intervals * 4);
  const View origins = p.value_words != 0 ? values.spare : plan.scratch(uint64_t{p.count} * 4 * tagged);
  const uint32_t rank_threads = plan.setting("sort.rt", RANK_THREADS, {256, 512});
  plan.launch(
      {"sort/rank_all", bits, {rank_threads, 1}}, p.draws / RANK_KEYS, rank_threads,
      {address(keys.given), address(drawn), address(View{}), address(drawn_origins), counter(keys.count), value(p)});
  plan.launch({"sort/deal_tiles", bits, {deal.threads, deal.items, tagged}}, tiles, deal.threads,
              {address(keys.given), address(drawn), address(drawn_origins), address(keys.spare), address(origins),
               address(pieces), counter(keys.count), value(p)});
  plan.launch({"sort/sort_intervals", bits, {sort.threads, sort.items, tagged}}, p.intervals, sort.threads,
              {address(keys.given), address(keys.spare), address(origins), address(pieces), address(keys.sorted),
               address(values.given), address(values.sorted), counter(keys.count), value(p)});
}

}  // namespace

std::vector<uint32_t> small_sort_limits(PlanBuilder& plan, const Task& task) {
  return {rank_limit(plan), sample_limit(plan, task)};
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
    plan.launch({"sort/rank_all", bits_of(task.type), {RANK_THREADS, 0}}, ceil_div(count, RANK_KEYS), RANK_THREADS,
                {address(keys.given), address(keys.sorted), address(values.given), address(values.sorted),
                 counter(keys.count), value(small_params(task))});
    return true;
  }
  if (count > 1 << 22 || count > sample_limit(plan, task)) return false;
  plan_sample_sort(plan, task, keys, values);
  return true;
}

}  // namespace twinbench
