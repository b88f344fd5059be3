// The tuned sort of small arrays, whose time is mostly that of their launches: one that ranks every key against all
// the others, or else the three of a sample sort.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/sort.h"

namespace twinbench {
namespace {

constexpr uint32_t most_ranked = 1 << 14;
constexpr uint32_t most_sampled = 1 << 21;
/// An interval has room for at least this many times the mean length, as long as there can be more intervals.
constexpr double least_room = 2.2;

uint32_t record_words(const Task& task) { return size_of(task.type) / 4 + (is_tagged(task) ? 1 : 0); }

/// `usual`, or as much of it as the device has room for. Beside its records, a thread needs so many `other_bytes`.
Workgroup fitted(const Capabilities& device, const Task& task, Workgroup usual, uint32_t other_bytes) {
  Workgroup group = device.few_threads ? Workgroup{64, 4} : usual;
  const uint32_t per_thread = group.items * record_words(task) * 4 + other_bytes;
  while (group.threads > device.limits.threads || group.threads * per_thread > device.limits.shared_bytes) {
    group.threads = std::bit_floor(group.threads - 1);
  }
  return group;
}

/// The largest workgroup of `deal_tiles`.
Workgroup dealers(const Capabilities& device, const Task& task) {
  return fitted(device, task, {DEAL_THREADS, 32U >> record_words(task)}, 26);
}

/// The largest workgroup of `sort_intervals`.
Workgroup sorters(const Capabilities& device, const Task& task) {
  constexpr std::array<Workgroup, 3> by_words{
      {{INTERVAL_THREADS, 20}, {INTERVAL_WIDE_THREADS, 12}, {INTERVAL_WIDE_PAIR_THREADS, 12}}};
  return fitted(device, task, by_words.at(record_words(task) - 1), 11);
}

uint32_t rank_limit(PlanBuilder& plan, const Task& task) {
  const uint32_t usual = plan.device().few_threads ? 512 : size_of(task.type) == 4 ? 7168 : 6144;
  return plan.setting("sort.rank_up_to", usual, {512, 4096, 8192, most_ranked});
}

/// Beyond this, keys that crowd into few bins would take longer than in radix passes, of which wider keys take more.
uint32_t sample_limit(PlanBuilder& plan, const Task& task) {
  const Capabilities& device = plan.device();
  const uint32_t usual = device.few_threads        ? 4096
                         : size_of(task.type) == 8 ? most_sampled
                         : is_tagged(task)         ? 9 << 15
                                                   : 33 << 15;
  const uint32_t a_tile_each = dealers(device, task).room() * sorters(device, task).threads;
  return std::min(plan.setting("sort.sample_up_to", usual, {0, 1 << 18, 1 << 19, 1 << 20, most_sampled}), a_tile_each);
}

SmallSortParams small_params(const Task& task) {
  return {.flip = order_flip(task),
          .kept = key_bits(task).mask(),
          .count = index32(element_count(task.shape)),
          .floats = is_float(task.type),
          .value_words = value_words(task)};
}

/// Plans `rank_all` for all the keys, or for the draws if there are any.
void plan_ranking(PlanBuilder& plan, const Task& task, SmallSortParams p, const SortBuffers& keys,
                  const SortBuffers& values) {
  const Capabilities& device = plan.device();
  const uint32_t count = p.draws != 0 ? p.draws : p.count;
  const Workgroup usual{count <= 1536 ? RANK_SMALL_THREADS : RANK_THREADS, 0};
  const uint32_t threads = fitted(device, task, usual, 21).threads;
  p.ranked = std::clamp(uint32_t(ceil_div(count, processors_of(device))), 8U, std::max(8U, threads / 16));
  plan.launch({"sort/rank_all", bits_of(task.type), {threads, p.draws != 0 ? 1U : 0U}}, ceil_div(count, p.ranked),
              threads,
              {address(keys.given), address(keys.sorted), address(values.given), address(values.sorted),
               counter(keys.count), value(p)});
}

/// The draws for each interval that keep all within their `room`, a multiple of their mean length, in all but one sort
/// of some thousands. The lengths have a gamma distribution, and this is Chernoff's bound on its tail. But ranking more
/// than 3,072 draws takes longer than the rare second batch that they would save.
uint32_t draws_for(double room, uint32_t intervals) {
  const double rarity = room > 1.1 ? room - 1 - std::log(room) : 0.01;
  return uint32_t(std::clamp(std::log(500.0 * intervals) / rarity, 4.0, std::max(8.0, 3072.0 / intervals)));
}

void plan_sample_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values) {
  SmallSortParams p = small_params(task);
  Workgroup deal = dealers(plan.device(), task);
  Workgroup sort = sorters(plan.device(), task);
  // Threads take as few keys as still leave about one workgroup to each multiprocessor of a large GPU.
  const uint32_t one_wave = std::min(128U, deal.threads / 2);
  while (deal.items > 2 && p.count <= std::min(132U, sort.threads) * deal.room() / 2) deal.items /= 2;
  while (sort.items > 4 && 3 * p.count <= one_wave * sort.threads * (sort.items - 8)) sort.items -= 8;
  p.tile = deal.room();
  p.intervals = std::clamp(std::bit_ceil(uint32_t(least_room * p.count / sort.room()) + 1), one_wave, deal.threads);
  p.draws = p.intervals * draws_for(sort.room() * double(p.intervals) / p.count, p.intervals);
  p.seed = uint32_t(sample_seed());

  const Type bits = bits_of(task.type);
  const uint32_t tagged = is_tagged(task) ? 1 : 0;
  const uint64_t tiles = ceil_div(p.count, p.tile);
  const View drawn = plan.scratch(uint64_t{p.draws} * size_of(bits));
  const View drawn_origins = plan.scratch(uint64_t{p.draws} * 4);
  const View pieces = plan.scratch(tiles * p.intervals * 4);
  const View origins = p.value_words != 0 ? values.spare : plan.scratch(uint64_t{p.count} * 4 * tagged);
  plan_ranking(plan, task, p, {keys.given, drawn, {}, keys.count}, {{}, drawn_origins});
  plan.launch({"sort/deal_tiles", bits, {deal.threads, deal.items, tagged}}, tiles, deal.threads,
              {address(keys.given), address(drawn), address(drawn_origins), address(keys.spare), address(origins),
               address(pieces), counter(keys.count), value(p)});
  plan.launch({"sort/sort_intervals", bits, {sort.threads, sort.items, tagged}}, p.intervals, sort.threads,
              {address(keys.given), address(drawn), address(keys.spare), address(origins), address(pieces),
               address(keys.sorted), address(values.given), address(values.sorted), counter(keys.count), value(p)});
}

}  // namespace

std::vector<uint32_t> small_sort_limits(PlanBuilder& plan, const Task& task) {
  return {rank_limit(plan, task), sample_limit(plan, task)};
}

bool sorts_in_one_launch(PlanBuilder& plan, const Task& task) {
  const uint64_t count = element_count(task.shape);
  return count <= most_ranked && count <= rank_limit(plan, task);
}

bool plan_small_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values) {
  const uint64_t count = element_count(task.shape);
  if (sorts_in_one_launch(plan, task)) {
    plan_ranking(plan, task, small_params(task), keys, values);
    return true;
  }
  if (count > most_sampled || count > sample_limit(plan, task)) return false;
  plan_sample_sort(plan, task, keys, values);
  return true;
}

}  // namespace twinbench
