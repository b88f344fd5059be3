// matmul: its operands, its variants, and the planner of the plain ones.
#include "algorithms/catalogue.hpp"
#include "algorithms/matmul/factors.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// The shape is M x K x N, or M x K where N is K.
std::vector<Operand> matmul_operands(const Task& task) {
  const Shape& shape = task.shape;
  if (shape.size() != 2 && shape.size() != 3) {
    throw Error(Failure::usage, "matmul takes MxKxN, for an MxK and a KxN matrix, not " + to_string(shape));
  }
  return {{.name = "left", .type = task.type, .shape = {shape[0], shape[1]}, .any_alignment = true},
          {.name = "right", .type = task.type, .shape = {shape[1], shape.back()}, .any_alignment = true},
          {"product", true, product_type(task.type), {shape[0], shape.back()}}};
}

/// For kernels that read the matrices as they are. `side` is that of a tile of f32, or 0 for a row of threads.
Planner plain(const char* kernel, uint32_t side) {
  return [=](PlanBuilder& plan, const Task& task, Views views) {
    if (plan_empty_product(plan, task, views)) return;
    Factors factors = given_factors(task, views);
    if (task.type == Type::f16) factors = padded_factors(plan, factors, Type::f32);
    const MatmulParams& p = factors.p;
    for (const View& matrix : {factors.left, factors.right, views[2]}) index32(matrix.bytes / size_of(factors.type));
    require_short_loop(plan.device(), p.depth, 1);
    const uint32_t tile = side > MATMUL_SIDE ? side * 4 / size_of(factors.type) : side;
    const uint64_t groups = side == 0 ? ceil_div(uint64_t{p.rows} * p.columns, MATMUL_THREADS)
                                      : ceil_div(p.rows, tile) * ceil_div(p.columns, tile);
    plan.launch({kernel, factors.type}, groups, MATMUL_THREADS,
                {storage(factors.left), storage(factors.right), storage(views[2]), value(p)});
    plan.exhibit("product", views[2], factors.type);
  };
}

std::string lacks_fragments(const Capabilities& device) { return device.no_fragments; }
std::string lacks_workgroup_matrices(const Capabilities& device) { return device.no_workgroup_matrices; }
std::string lacks_wgmma(const Capabilities& device) {
  return device.architecture == "sm_90" ? "" : "needs CUDA on a Hopper GPU (sm_90)";
}

}  // namespace

Algorithm matmul_algorithm() {
  const std::vector all{Type::f32, Type::f64, Type::f16};
  const std::vector halves{Type::f16};
  return {
      "matmul",
      "The product of two row-major matrices",
      matmul_operands,
      {
          {"naive", "A thread for each element, down the columns", all, plain("matmul/naive", 0)},
          {"coalesced", "The same, along the rows", all, plain("matmul/coalesced", 0)},
          {"shared-tiles", "Squares of both matrices in shared memory", all, plain("matmul/shared_tiles", MATMUL_SIDE)},
          {"register-tiles", "A block of sums for each thread", all, plain("matmul/register_tiles", 8 * MATMUL_SIDE)},
          {"double-buffered", "16-byte loads, a step ahead of the arithmetic", all, plan_double_buffered},
          {"tensor-cores", "Fragments, through wmma and GL_KHR_cooperative_matrix", halves, plan_tensor_cores,
           lacks_fragments},
          {"cooperative-matrix2", "Vulkan only: whole tiles, through GL_NV_cooperative_matrix2", halves,
           plan_cooperative_matrix2, lacks_workgroup_matrices},
          {"wgmma", "CUDA only: Hopper's wgmma, fed by its copy engine", halves, plan_wgmma, lacks_wgmma},
          {"tuned", "Double buffers, or tensor cores for f16, with tiles and slices that fill the GPU", all,
           plan_tuned_matmul},
      }};
}

}  // namespace twinbench
