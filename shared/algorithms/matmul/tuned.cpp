// The planners of the kernels that load whole vectors.
#include <algorithm>

#include "algorithms/matmul/factors.hpp"
#include "algorithms/tuned.hpp"

namespace twinbench {
namespace {

constexpr uint32_t most_pitch = 1 << 24;  // `tensor_cores` has 32 bits for a place in a tile
constexpr uint32_t slice_grain = 16;      // a slice starts at a whole vector

/// A kernel, and the tile of the product that one workgroup makes with it.
struct Tiling {
  Kernel kernel;
  uint32_t threads = 0;
  uint32_t rows = 0;
  uint32_t columns = 0;
  double rate = 1;        ///< Multiply-adds in each cycle of a busy multiprocessor, as measured on Hopper.
  double least_load = 1;  ///< A multiprocessor takes as long over one workgroup as over this many.

  [[nodiscard]] uint64_t tiles(const MatmulParams& p) const {
    return ceil_div(p.rows, rows) * ceil_div(p.columns, columns);
  }
};

/// `column_vectors` is 2 or 4.
Tiling vector_tiling(Type type, uint32_t column_vectors) {
  constexpr uint32_t threads = 128;
  constexpr uint32_t across = 8;
  constexpr uint32_t row_vectors = 2;
  const uint32_t per_vector = 16 / size_of(type);
  return {{"matmul/double_buffered", type, {threads, across, row_vectors, column_vectors, 8}},
          threads,
          threads / across * row_vectors * per_vector,
          across * column_vectors * per_vector,
          90,
          1.6};
}

/// The tile that was tuned on Hopper just fits 48 KiB of shared memory. Other devices get a small one.
Tiling fragment_tiling(const Capabilities& device) {
  constexpr uint32_t subgroups = 8;
  constexpr uint32_t across = 4;
  const uint32_t side = device.fragment_side;
  const bool roomy = side == 16 && device.subgroup_width == 32 && device.limits.shared_bytes >= 48 << 10;
  const uint32_t row_fragments = roomy ? 5 : 32 / side;
  const uint32_t column_fragments = roomy ? 3 : 16 / side;
  return {{"matmul/tensor_cores",
           Type::f32,
           {side, subgroups * device.subgroup_width, across, row_fragments, column_fragments}},
          subgroups * device.subgroup_width,
          subgroups / across * row_fragments * side,
          across * column_fragments * side,
          700};
}

/// The number of slices of the depth with which the tiles fill the GPU best, and no loop is cut short.
uint32_t best_slices(const Capabilities& device, const Tiling& tiling, const MatmulParams& p) {
  constexpr double cycles_to_launch = 5000;
  constexpr double sums_in_a_cycle = 190;
  const uint32_t processors = processors_of(device);
  const auto cycles_with = [&](uint32_t slices) {
    const double load = std::max(double(ceil_div(tiling.tiles(p) * slices, processors)), tiling.least_load);
    const auto depth = double(round_up(ceil_div(p.depth, slices), slice_grain) + 32);
    const double summing = slices == 1 ? 0 : cycles_to_launch + double(slices) * p.rows * p.columns / sums_in_a_cycle;
    return load * tiling.rows * tiling.columns * depth / tiling.rate + summing;
  };
  uint32_t best = device.limited_loops ? uint32_t(ceil_div(p.depth, 65536)) : 1;
  for (uint32_t slices = best + 1; tiling.tiles(p) * slices <= uint64_t{8} * processors; ++slices) {
    if (cycles_with(slices) < cycles_with(best)) best = slices;
  }
  return best;
}

void multiply(PlanBuilder& plan, const Tiling& tiling, Factors factors, View product, uint32_t slices) {
  MatmulParams& p = factors.p;
  p.slice_depth = uint32_t(round_up(ceil_div(p.depth, slices), slice_grain));
  p.slices = uint32_t(ceil_div(p.depth, p.slice_depth));
  require_short_loop(plan.device(), p.slice_depth, 8);
  const Type type = tiling.kernel.type;
  const View parts = p.slices == 1 ? product : plan.scratch(product.bytes * p.slices);
  plan.launch(tiling.kernel, tiling.tiles(p) * p.slices, tiling.threads,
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
  multiply(plan, vector_tiling(factors.type, 2), factors, views[2], 1);
}

void plan_tensor_cores(PlanBuilder& plan, const Task& task, Views views) {
  if (plan_empty_product(plan, task, views)) return;
  require_at_most(std::max(task.shape[1], task.shape.back()), most_pitch, "halves in a row");
  multiply(plan, fragment_tiling(plan.device()), padded_factors(plan, given_factors(task, views), Type::f16), views[2],
           1);
}

void plan_tuned_matmul(PlanBuilder& plan, const Task& task, Views views) {
  if (plan_empty_product(plan, task, views)) return;
  const Capabilities& device = plan.device();
  const bool fragments =
      task.type == Type::f16 && device.no_fragments.empty() && std::max(task.shape[1], task.shape.back()) <= most_pitch;
  const Factors factors =
      padded_factors(plan, given_factors(task, views), fragments ? Type::f16 : product_type(task.type));
  if (fragments && plan_packed_product(plan, factors, views[2])) return;
  const Tiling tiling = fragments ? fragment_tiling(plan.device())
                                  : vector_tiling(factors.type, plan.setting("matmul.column_vectors", 2, {2, 4}));
  multiply(plan, tiling, factors, views[2],
           plan.setting("matmul.slices", best_slices(device, tiling, factors.p), {1, 2, 3, 4}));
}

}  // namespace twinbench
