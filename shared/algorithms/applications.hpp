// What the planners of the applications share.
#pragma once

#include "twinbench/algorithm.hpp"

namespace twinbench {

inline std::vector<Type> integer_types() { return {Type::i32, Type::u32, Type::i64, Type::u64}; }

/// The N of an N x 3 task. Throws a usage error for any other shape.
uint64_t point_count(const Task& task, std::string_view algorithm);
/// The option `length`, or else the number of values. Throws a usage error unless values are a list and indices
/// integers.
uint64_t indexed_length(const Task& task, std::string_view algorithm);

/// The rows of a segmented task: the option `rows`, or else as many as give lengths of 1 to 10^6.
uint64_t row_count(const Task& task);

/// The least index that is out of range for `length` elements, when indices of `type` are read as unsigned.
uint64_t index_limit(Type type, uint64_t length);
/// The workgroups for a kernel that strides over `tiles`: `per_multiprocessor` to each, and no loop too long.
uint64_t striding_groups(const PlanBuilder& plan, uint64_t tiles, uint32_t per_multiprocessor);
/// The items to unroll: `usual`, but half of that where a long body takes seconds to compile.
inline uint32_t unrolling(const PlanBuilder& plan, uint32_t usual) {
  return plan.device().slow_compiler ? usual / 2 : usual;
}

/// Adds integers to a result that is already cleared. `views` are scatter's operands; with `counting`, every value is
/// 1, and neither the values nor `refused` is used.
void plan_cached_scatter(PlanBuilder& plan, Type type, Type index_type, const std::array<View, 4>& views, bool counting,
                         View count = {});
void plan_tuned_bbox(PlanBuilder& plan, const Task& task, Views views);

}  // namespace twinbench
