// histogram: its operands, its planners and its variants.
#include <algorithm>
#include <bit>

#include "algorithms/applications.hpp"
#include "algorithms/catalogue.hpp"
#include "params/histogram.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> histogram_operands(const Task& task) {
  if (task[option::bins] == 0) throw Error(Failure::usage, "histogram takes at least one bin");
  require_at_most(element_count(task.shape), UINT32_MAX, "values under 32-bit counts");
  return {{"input", false, task.type, task.shape}, {"counts", true, Type::u32, {task[option::bins]}}};
}

void plan_atomic(PlanBuilder& plan, const Task& task, Views views) {
  const uint32_t count = index32(element_count(task.shape));
  const HistogramParams p{.count = count, .bins = uint32_t(index_limit(task.type, task[option::bins]))};
  plan.fill(views[1], 0);
  plan.launch({"histogram/atomic", bits_of(task.type)}, ceil_div(count, HISTOGRAM_PLAIN_THREADS),
              HISTOGRAM_PLAIN_THREADS, {storage(views[0]), storage(views[1]), value(p)});
}

void plan_tuned(PlanBuilder& plan, const Task& task, Views views) {
  const uint64_t count = element_count(task.shape);
  const Limits& limits = plan.device().limits;
  const uint32_t slots = std::min(HISTOGRAM_SLOTS, std::bit_floor(limits.shared_bytes / 4));
  plan.fill(views[1], 0);

  // A pass counts as many bins as shared memory holds. A few of those are still faster than global atomics.
  constexpr uint64_t most_passes = 4;
  if (task[option::bins] > most_passes * slots) {
    return plan_cached_scatter(plan, Type::u32, task.type, {View{}, views[0], views[1], View{}}, true);
  }
  const uint32_t threads =
      plan.setting("histogram.threads", std::min(HISTOGRAM_THREADS, limits.threads), {256, 512, 1024});
  const uint32_t vectors = plan.setting("histogram.vectors", unrolling(plan, HISTOGRAM_VECTORS), {1, 2, 4});
  const uint32_t waves = plan.setting("histogram.groups", 8, {2, 4, 8, 16, 32});
  const uint64_t groups = striding_groups(plan, ceil_div(count, threads * vectors * 16 / size_of(task.type)), waves);
  for (uint32_t first = 0; first < task[option::bins]; first += slots) {
    const uint32_t bins = std::min(slots, task[option::bins] - first);
    const HistogramParams p{count, first, bins, std::min(32U, std::bit_floor(slots / bins))};
    plan.launch({"histogram/tuned", bits_of(task.type), {threads, vectors, slots}}, groups, threads,
                {address(views[0]), address(views[1]), value(p)});
  }
}

}  // namespace

Algorithm histogram_algorithm() {
  return {"histogram",
          "The count of each value in [0, bins)",
          histogram_operands,
          {
              {"atomic", "A global atomic for each value", integer_types(), plan_atomic},
              {"tuned", "Private counters in shared memory, a copy for each lane", integer_types(), plan_tuned},
          },
          {&option::bins}};
}

}  // namespace twinbench
