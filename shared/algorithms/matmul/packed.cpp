// The tuned product of large matrices of halves, which first packs both as the tensor cores' registers.
#include "algorithms/matmul/factors.hpp"

namespace twinbench {
namespace {

// Tuned on Hopper. With more fragments or longer turns, NVIDIA's Vulkan driver runs out of registers.
constexpr uint32_t subgroups_down = 2;
constexpr uint32_t subgroups_across = 2;
constexpr uint32_t fragments_down = 4;
constexpr uint32_t fragments_across = 3;
constexpr uint32_t turn_steps = 4;

/// Packing takes time in proportion to the sum of the product's sides, and saves it in proportion to their product.
bool packing_pays(const MatmulParams& p) {
  constexpr uint64_t least = 1024;
  return uint64_t{p.rows} * p.columns >= least * (uint64_t{p.rows} + p.columns) && p.depth >= least;
}

View pack(PlanBuilder& plan, View source, bool is_right, const PackParams& p) {
  const uint32_t side = plan.device().fragment_side;
  const uint64_t fragments = index32(uint64_t{p.down} * p.across);
  // The product loads one step more than there are.
  const View target = plan.scratch((fragments + p.lines) * side * side * 2);
  plan.launch({"matmul/pack", Type::u32, {side, is_right ? 1U : 0U}},
              ceil_div(fragments * plan.device().subgroup_width, MATMUL_THREADS), MATMUL_THREADS,
              {address(source), address(target), value(p)});
  return target;
}

}  // namespace

bool plan_packed_product(PlanBuilder& plan, const Factors& factors, View product) {
  const Capabilities& device = plan.device();
  const uint32_t side = device.fragment_side;
  MatmulParams p = factors.p;
  // A lane's part of a fragment must be one vector. Other vendors' drivers may give it more than its even share.
  if (side * side != 8 * device.subgroup_width) return false;
  if (plan.setting("matmul.packs", device.nvidia && packing_pays(p) ? 1 : 0, {0, 1}) == 0) return false;
  require_short_loop(device, p.depth, turn_steps * side);

  const auto steps = uint32_t(round_up(ceil_div(p.depth, side), turn_steps));
  constexpr uint32_t tile_down = subgroups_down * fragments_down;
  constexpr uint32_t tile_across = subgroups_across * fragments_across;
  const auto down = uint32_t(round_up(ceil_div(p.rows, side), tile_down));
  const auto across = uint32_t(round_up(ceil_div(p.columns, side), tile_across));
  const View left = pack(plan, factors.left, false, {p.rows, p.left_pitch, down, steps, steps, fragments_down});
  const View right = pack(plan, factors.right, true, {p.depth, p.right_pitch, steps, across, steps, fragments_across});
  p.depth = steps * side;
  const uint32_t threads = subgroups_down * subgroups_across * device.subgroup_width;
  plan.launch(
      {"matmul/packed", Type::f32, {side, threads, subgroups_across, fragments_down, fragments_across, turn_steps}},
      uint64_t{down / tile_down} * (across / tile_across), threads,
      {address(left), address(right), address(product), value(p)});
  plan.exhibit("product", product, Type::f32);
  return true;
}

}  // namespace twinbench
