// The tuned product of large matrices of halves, which first packs both as the tensor cores' registers.
#include "algorithms/matmul/factors.hpp"

namespace twinbench {

bool plan_packed_product(PlanBuilder& plan, const Factors& factors, View product) {
  const Capabilities& device = plan.device();
  const uint32_t side = device.fragment_side;
  // A lane's part of a fragment must be one vector.
  if (side * side != 8 * device.subgroup_width) return false;
  if (plan.setting("matmul.packs", 0, {0, 1}) == 0) return false;
  const std::vector<uint32_t> any{0, 1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32};
  const uint32_t subgroups = plan.setting("matmul.sg", 8, any), across = plan.setting("matmul.ac", 4, any);
  const uint32_t rf = plan.setting("matmul.rf", 4, any), cf = plan.setting("matmul.cf", 4, any);
  const uint32_t stages = plan.setting("matmul.st", 1, any), turn = plan.setting("matmul.turn", 8, any);
  MatmulParams p = factors.p;
  const uint32_t depth = index32(round_up(p.depth, turn * side));
  const uint32_t steps = depth / side;
  const auto tiles_down = uint32_t(ceil_div(p.rows, subgroups / across * rf * side));
  const auto tiles_across = uint32_t(ceil_div(p.columns, across * cf * side));
  const auto pack = [&](View source, uint32_t is_right, PackParams q) {
    const uint64_t fragments = index32(uint64_t{q.down} * q.across);
    const View target = plan.scratch((fragments + stages * q.lines) * side * side * 2);
    plan.launch({"matmul/pack", Type::u32, {side, is_right}},
                ceil_div(fragments * device.subgroup_width, MATMUL_THREADS), MATMUL_THREADS,
                {address(source), address(target), value(q)});
    return target;
  };
  const View left =
      pack(factors.left, 0, {p.rows, p.left_pitch, tiles_down * subgroups / across * rf, steps, steps, rf});
  const View right = pack(factors.right, 1, {p.depth, p.right_pitch, steps, tiles_across * across * cf, steps, cf});
  p.depth = depth;
  const uint32_t threads = subgroups * device.subgroup_width;
  plan.launch(
      {"matmul/packed", Type::f32, {side, threads, across, rf, cf, stages, turn, plan.setting("matmul.meets", 0, any)}},
      uint64_t{tiles_down} * tiles_across, threads, {address(left), address(right), address(product), value(p)});
  return true;
}

}  // namespace twinbench
