// The tuned sort's short cut: passes over the high digits only, and then comparisons among the keys that tie in them.
#include <algorithm>
#include <cmath>
#include <random>

#include "algorithms/applications.hpp"
#include "algorithms/sort/radix.hpp"
#include "params/sort.h"

namespace twinbench {

uint64_t sample_seed() {
  static const uint64_t seed = [] {
    std::random_device source;
    return uint64_t{source()} << 32 | source();
  }();
  return seed;
}

uint32_t plan_tie_sample(PlanBuilder& plan, const Task& task, const SortBuffers& keys, View state) {
  const Capabilities& device = plan.device();
  const uint32_t count = index32(element_count(task.shape));
  const bool fits = device.limits.threads >= std::max(SAMPLE_THREADS, TIE_THREADS) &&
                    device.limits.shared_bytes >= uint64_t{SAMPLE_SLOTS} * 4;
  // Keys that allow no cut lose three launches, which is too much of a smaller sort. 32-bit keys save one pass at most.
  const bool pays = !device.few_threads && size_of(task.type) == 8 && count >> (value_words(task) != 0 ? 21 : 22) != 0;
  // How many keys a key may tie with on average, itself included.
  const uint32_t mean_tie = plan.setting("sort.mean_tie", fits && pays ? 6 : 0, {0, 3, 6, 12, 24});
  if (mean_tie == 0) return 0;

  // Two draws tie with a chance of the mean over the count. So this many pairs for each key show as many ties for each
  // unit of the mean, at any size. Few draws in many workgroups count a long tie more truly than the reverse would.
  constexpr uint32_t pairs_per_key = 8;
  const double pairs = double(count) * pairs_per_key;
  const uint32_t groups = std::max(32U, uint32_t(std::ceil(2 * pairs / MOST_DRAWS / MOST_DRAWS)));
  const auto draws = uint32_t(std::ceil(std::sqrt(2 * pairs / groups)));
  plan.require_shared(uint64_t{SAMPLE_SLOTS} * 4);
  plan.fill(state, 0);
  plan.launch({"sort/sample_ties", bits_of(task.type), {SAMPLE_THREADS}}, groups, SAMPLE_THREADS,
              {address(keys.given), address(state), counter(keys.count),
               value(SampleParams{sample_seed(), count, groups, draws, is_float(task.type)})});
  return mean_tie * pairs_per_key;
}

void plan_tie_break(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values,
                    View state) {
  const uint64_t tiles = ceil_div(keys.given.bytes, uint64_t{TIE_THREADS - 2 * TIE_HALO} * 16);
  const auto groups = uint32_t(striding_groups(plan, tiles, plan.setting("sort.tie_groups", 32, {8, 16, 32, 64})));
  plan.launch({"sort/break_ties", bits_of(task.type), {TIE_THREADS, value_words(task)}}, groups, TIE_THREADS,
              {address(keys.given), address(keys.sorted), address(keys.spare), address(values.given),
               address(values.sorted), address(values.spare), address(state), counter(keys.count),
               value(TieParams{order_flip(task), index32(element_count(task.shape)), groups, is_float(task.type)})});
}

}  // namespace twinbench
