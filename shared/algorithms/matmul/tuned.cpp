// The planners of the kernels that load whole vectors.
#include <algorithm>

#include "algorithms/matmul/factors.hpp"
#include "algorithms/tuned.hpp"

namespace twinbench {
namespace {

/// A kernel, and the tile of the product that one workgroup makes with it.
struct Tiling {
  Kernel kernel;
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t resident = 1;  ///< Workgroups on a multiprocessor.

  [[nodiscard]] uint64_t tiles(const MatmulParams& p) const {
    return ceil_div(p.rows, rows) * ceil_div(p.columns, columns);
  }
};

struct Blocks {
  uint32_t threads, across, row_vectors, column_vectors, depth;
};

Tiling vector_tiling(PlanBuilder& plan, Type type, const Blocks& b) {
  const uint32_t height = b.threads / b.across * b.row_vectors;
  const uint32_t width = b.across * b.column_vectors;
  plan.require_shared(uint64_t{32} * (height + width) * b.depth);
  const uint32_t per_vector = 16 / size_of(type);
  return {{"matmul/double_buffered",
           type,
           {b.threads, b.across, b.row_vectors, b.column_vectors, b.depth, plan.setting("try", 1, {1, 2}),
            plan.setting("order", 1, {0, 1, 2, 3})}},
          height * per_vector,
          width * per_vector,
          height * width <= 1024 ? 2U : 1U};
}

Tiling fragment_tiling(PlanBuilder& plan) {
  const Capabilities& device = plan.device();
  const uint32_t side = device.fragment_side;
  const uint32_t subgroups = plan.setting("matmul.subgroups", 8, {4, 8, 12, 16});
  const uint32_t across = plan.setting("matmul.subgroups_across", 4, {1, 2, 3, 4});
  const uint32_t usual = device.slow_compiler ? 2 : 4;
  const uint32_t rf = plan.setting("matmul.row_fragments", usual, {2, 3, 4, 6, 8});
  const uint32_t cf = plan.setting("matmul.column_fragments", usual, {2, 3, 4, 6, 8});
  const uint32_t depth = plan.setting("matmul.fragment_depth", 32, {16, 32, 48, 64});
  const uint32_t buffers = plan.setting("matmul.buffers", 1, {1, 2});
  const uint32_t rows = subgroups / across * rf * side;
  const uint32_t columns = across * cf * side;
  plan.require_shared(uint64_t{rows} * (buffers * depth * 2 + 16) + uint64_t{buffers} * depth * (columns * 2 + 16));
  return {{"matmul/tensor_cores",
           Type::f32,
           {subgroups * device.subgroup_width, across, rf, cf, depth, buffers, side,
            plan.setting("matmul.ahead", 2, {1, 2, 3, 4})}},
          rows,
          columns};
}

/// How many slices of the depth it takes for the tiles to fill the GPU, and for no loop to be cut short.
uint32_t slices_for(PlanBuilder& plan, const Tiling& tiling, const MatmulParams& p) {
  constexpr uint32_t least_depth = 256;
  const uint64_t room = uint64_t{processors_of(plan.device())} * tiling.resident;
  const uint64_t filling = std::clamp<uint64_t>(room / tiling.tiles(p), 1, ceil_div(p.depth, least_depth));
  const uint64_t short_loops = plan.device().limited_loops ? ceil_div(p.depth, 65536) : 1;
  return uint32_t(std::max(filling, short_loops));
}

void multiply(PlanBuilder& plan, const Tiling& tiling, Factors factors, View product, uint32_t slices) {
  MatmulParams& p = factors.p;
  p.slice_depth = uint32_t(round_up(ceil_div(p.depth, slices), 64));
  p.slices = uint32_t(ceil_div(p.depth, p.slice_depth));
  require_short_loop(plan.device(), p.slice_depth, 8);
  const Type type = tiling.kernel.type;
  const View parts = p.slices == 1 ? product : plan.scratch(product.bytes * p.slices);
  plan.launch(tiling.kernel, tiling.tiles(p) * p.slices, tiling.kernel.constants[0],
              {address(factors.left), address(factors.right), address(parts), value(p)});
  if (p.slices != 1) {
    const SliceParams sums{product.bytes / size_of(type), p.slices};
    plan.launch({"matmul/sum_slices", type}, ceil_div(sums.count, MATMUL_THREADS), MATMUL_THREADS,
                {address(parts), address(product), value(sums)});
  }
  plan.exhibit("product", product, type);
}

}  // namespace

void plan_double_buffered(PlanBuilder& plan, const Task& task, Views views) {
  if (plan_empty_product(plan, task, views)) return;
  const Factors factors = padded_factors(plan, given_factors(task, views), product_type(task.type));
  multiply(plan, vector_tiling(plan, factors.type, {256, 16, 2, 2, 8}), factors, views[2], 1);
}

void plan_tensor_cores(PlanBuilder& plan, const Task& task, Views views) {
  if (plan_empty_product(plan, task, views)) return;
  multiply(plan, fragment_tiling(plan), padded_factors(plan, given_factors(task, views), Type::f16), views[2], 1);
}

void plan_tuned_matmul(PlanBuilder& plan, const Task& task, Views views) {
  if (plan_empty_product(plan, task, views)) return;
  const bool fragments = task.type == Type::f16 && plan.device().no_fragments.empty();
  const Factors factors =
      padded_factors(plan, given_factors(task, views), fragments ? Type::f16 : product_type(task.type));
  const Tiling tiling =
      fragments
          ? fragment_tiling(plan)
          : vector_tiling(
                plan, factors.type,
                {plan.setting("matmul.threads", 256, {64, 128, 256}), plan.setting("matmul.across", 16, {8, 16, 32}),
                 plan.setting("matmul.row_vectors", 2, {1, 2, 3, 4}),
                 plan.setting("matmul.column_vectors", 2, {1, 2, 3, 4}), plan.setting("matmul.depth", 8, {8, 16})});
  multiply(plan, tiling, factors, views[2],
           plan.setting("matmul.slices", slices_for(plan, tiling, factors.p), {1, 2, 3, 4}));
}

}  // namespace twinbench
