// The tuned planners of the core algorithms. Other planners build on them, passing views in operand order.
#pragma once

#include "twinbench/algorithm.hpp"

namespace twinbench {

/// Whether an array fills the GPU with large tiles. The setting is the power of two, in bytes, from which one does.
inline bool is_large(PlanBuilder& plan, const std::string& algorithm, uint64_t bytes, uint32_t log_from) {
  return bytes >> plan.setting(algorithm + ".large_from", log_from, {0, 20, 21, 22, 24, 26, 27, 28}) != 0;
}

/// The device's multiprocessors, or a low guess where the API does not say.
inline uint32_t processors_of(const Capabilities& device) {
  return device.multiprocessors != 0 ? device.multiprocessors : 8;
}

/// The workgroup for `common/fold`: `usual`, or else the 128 threads that every Vulkan device has.
inline uint32_t fold_threads(const Capabilities& device, uint32_t usual) {
  if (device.few_threads) return 64;
  return usual <= device.limits.threads ? usual : 128;
}

void plan_tuned_add(PlanBuilder& plan, const Task& task, Views views);
void plan_tuned_reduce(PlanBuilder& plan, const Task& task, Views views);
void plan_tuned_scan(PlanBuilder& plan, const Task& task, Views views);
void plan_tuned_transpose(PlanBuilder& plan, const Task& task, Views views);
void plan_tuned_stencil(PlanBuilder& plan, const Task& task, Views views);
void plan_tuned_sort(PlanBuilder& plan, const Task& task, Views views);
void plan_tuned_unique(PlanBuilder& plan, const Task& task, Views views);

}  // namespace twinbench
