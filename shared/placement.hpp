// Brings operands from where a caller has them to where a planner takes them.
#pragma once

#include "twinbench/algorithm.hpp"

namespace twinbench {

/// Calls `planner` with views as `Views` describes them. `views` has one for each operand, in their order. An operand
/// that the planner's 16-byte accesses would not fit is copied through scratch.
void plan_placed(PlanBuilder& plan, const Planner& planner, const Task& task, const std::vector<Operand>& operands,
                 std::vector<View> views);

}  // namespace twinbench
