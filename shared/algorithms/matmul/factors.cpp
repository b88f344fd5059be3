#include "algorithms/matmul/factors.hpp"

namespace twinbench {
namespace {

/// One matrix on its way to rows of whole vectors.
struct Padding {
  View given;
  View padded;  ///< The same view, if that will do.
  uint32_t pitch = 0;
  PadParams p{};
};

Padding padding_of(PlanBuilder& plan, View matrix, uint32_t rows, uint32_t columns, Type from, Type to) {
  const auto pitch = uint32_t(round_up(columns, 16 / size_of(to)));
  if (from == to && pitch == columns && matrix.aligned) return {matrix, matrix, pitch};
  const uint64_t row_words = uint64_t{pitch} * size_of(to) / 4;
  return {matrix, plan.scratch(rows * row_words * 4), pitch, {rows * row_words, columns, index32(row_words)}};
}

}  // namespace

Factors given_factors(const Task& task, Views views) {
  const uint32_t depth = index32(task.shape[1]);
  const uint32_t columns = index32(task.shape.back());
  return {views[0], views[1], task.type, {index32(task.shape[0]), depth, columns, depth, columns, 1, depth}};
}

Factors padded_factors(PlanBuilder& plan, Factors factors, Type type) {
  MatmulParams& p = factors.p;
  const Padding left = padding_of(plan, factors.left, p.rows, p.depth, factors.type, type);
  const Padding right = padding_of(plan, factors.right, p.depth, p.columns, factors.type, type);
  plan.launch({"matmul/pad", Type::u32, {size_of(factors.type) / 2, factors.type != type ? 1U : 0U}},
              ceil_div((left.p.words + right.p.words) / 4, MATMUL_THREADS), MATMUL_THREADS,
              {address(left.given), address(left.padded), address(right.given), address(right.padded), value(left.p),
               value(right.p)});
  p.left_pitch = left.pitch;
  p.right_pitch = right.pitch;
  return {left.padded, right.padded, type, p};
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
