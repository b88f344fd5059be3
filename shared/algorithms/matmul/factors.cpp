#include "algorithms/matmul/factors.hpp"

namespace twinbench {
namespace {

/// Makes `matrix` a copy with rows of whole vectors in `to`, unless it is that already. Returns the pitch.
uint32_t pad(PlanBuilder& plan, View& matrix, uint32_t rows, uint32_t columns, Type from, Type to) {
  const auto pitch = uint32_t(round_up(columns, 16 / size_of(to)));
  if (from == to && pitch == columns && matrix.aligned) return pitch;
  const uint64_t row_words = uint64_t{pitch} * size_of(to) / 4;
  const PadParams p{rows * row_words, columns, index32(row_words)};
  const View padded = plan.scratch(p.words * 4);
  plan.launch({"matmul/pad", Type::u32, {size_of(from) / 2, from != to ? 1U : 0U}},
              ceil_div(p.words / 4, MATMUL_THREADS), MATMUL_THREADS, {address(matrix), address(padded), value(p)});
  matrix = padded;
  return pitch;
}

}  // namespace

Factors given_factors(const Task& task, Views views) {
  const uint32_t depth = index32(task.shape[1]);
  const uint32_t columns = index32(task.shape.back());
  return {views[0], views[1], task.type, {index32(task.shape[0]), depth, columns, depth, columns, 1, depth}};
}

Factors padded_factors(PlanBuilder& plan, Factors factors, Type type) {
  MatmulParams& p = factors.p;
  p.left_pitch = pad(plan, factors.left, p.rows, p.depth, factors.type, type);
  p.right_pitch = pad(plan, factors.right, p.depth, p.columns, factors.type, type);
  factors.type = type;
  return factors;
}

bool plan_empty_product(PlanBuilder& plan, const Task& task, Views views) {
  if (element_count(task.shape) != 0) return false;
  plan.fill(views[2], 0);
  return true;
}

void require_short_loop(const Capabilities& device, uint64_t depth, uint32_t step) {
  if (device.limited_loops) require_at_most(depth, uint64_t{32768} * step, "terms in one thread's loop");
}

}  // namespace twinbench
