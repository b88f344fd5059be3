// The planners of the variants that only one API has.
#include <algorithm>

#include "algorithms/matmul/factors.hpp"
#include "algorithms/tuned.hpp"

namespace twinbench {

void plan_wgmma(PlanBuilder& plan, const Task& task, Views views) {
  if (plan_empty_product(plan, task, views)) return;
  const Factors factors = padded_factors(plan, given_factors(task, views), Type::f16);
  const MatmulParams& p = factors.p;
  const auto boxes_of = [](View matrix, uint32_t rows, uint32_t pitch) -> Argument {
    return BufferArgument{matrix, Access::boxes, {}, {{Type::f16}, pitch, rows}};
  };
  const uint32_t tiles =
      index32(ceil_div(p.rows, uint64_t{WGMMA_CLUSTER} * WGMMA_ROWS) * ceil_div(p.columns, WGMMA_COLUMNS));
  const uint32_t clusters = std::min(tiles, processors_of(plan.device()) / WGMMA_CLUSTER);
  plan.dispatch({.kernel = {"matmul/wgmma", Type::f32, {WGMMA_STAGES}},
                 .grid = {clusters * WGMMA_CLUSTER, 1, 1},
                 .block = {WGMMA_THREADS, 1, 1},
                 .arguments = {boxes_of(factors.left, p.rows, p.left_pitch),
                               boxes_of(factors.right, p.depth, p.right_pitch), address(views[2]), value(p)},
                 .dynamic_shared_bytes = WGMMA_SHARED_BYTES});
}

void plan_cooperative_matrix2(PlanBuilder& plan, const Task& task, Views views) {
  if (plan_empty_product(plan, task, views)) return;
  const Factors factors = padded_factors(plan, given_factors(task, views), Type::f16);
  for (const View& matrix : {factors.left, factors.right, views[2]}) {
    require_at_most(matrix.bytes, UINT32_MAX, "bytes in a matrix under a tensor layout");
  }
  // Tuned on Hopper.
  constexpr uint32_t threads = 256;
  constexpr uint32_t rows = 128;
  constexpr uint32_t columns = 256;
  constexpr uint32_t depth = 32;
  const uint32_t unrolled = factors.p.depth >= 4096 ? 32 : 8;
  plan.launch({"matmul/cooperative_matrix2", Type::f32, {threads, rows, columns, depth, unrolled}},
              ceil_div(factors.p.rows, rows) * ceil_div(factors.p.columns, columns), threads,
              {address(factors.left), address(factors.right), address(views[2]), value(factors.p)});
}

}  // namespace twinbench
