// What the planners of matmul share.
#pragma once

#include "params/matmul.h"
#include "twinbench/algorithm.hpp"

namespace twinbench {

/// The two matrices of a product, as a kernel will read them.
struct Factors {
  View left;
  View right;
  Type type = Type::f32;
  MatmulParams p{};  ///< Of one slice.
};

/// The type of the sums: f32 for f16.
constexpr Type product_type(Type type) { return widened(type); }

/// The task's operands as they were given. Refuses a side that a 32-bit index does not reach.
Factors given_factors(const Task& task, Views views);

/// The operands in `type`, which is their own or their product's, with rows of whole 16-byte vectors. Copies those that
/// are not so already.
Factors padded_factors(PlanBuilder& plan, Factors factors, Type type);

/// Plans a product that has no multiplication in it, if the task is one. Returns whether it did.
bool plan_empty_product(PlanBuilder& plan, const Task& task, Views views);

/// Refuses a depth that the device would cut a loop short at, where each turn takes `step` of it.
void require_short_loop(const Capabilities& device, uint64_t depth, uint32_t step);

void plan_double_buffered(PlanBuilder& plan, const Task& task, Views views);
void plan_tensor_cores(PlanBuilder& plan, const Task& task, Views views);
/// Plans the product of padded halves, if it is large enough to pay for packing them. Returns whether it did.
bool plan_packed_product(PlanBuilder& plan, const Factors& factors, View product);
void plan_wgmma(PlanBuilder& plan, const Task& task, Views views);
void plan_cooperative_matrix2(PlanBuilder& plan, const Task& task, Views views);
void plan_tuned_matmul(PlanBuilder& plan, const Task& task, Views views);

}  // namespace twinbench
