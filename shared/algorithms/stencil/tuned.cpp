#include <algorithm>
#include <bit>

#include "algorithms/stencil/weights.hpp"
#include "algorithms/tuned.hpp"
#include "params/stencil.h"

namespace twinbench {
namespace {

/// The grid and the weights; a launch fills in the rest.
StencilParams describe(const Task& task) {
  const auto bits = [&](double weight) {
    return task.type == Type::f32 ? std::bit_cast<uint32_t>(float(weight)) : std::bit_cast<uint64_t>(weight);
  };
  const auto weights = stencil_weights(task);
  const size_t rank = task.shape.size();
  const uint64_t planes = rank == 3 ? task.shape[0] : 1;
  const uint64_t rows = rank >= 2 ? task.shape[rank - 2] : 1;
  index32(planes * rows);
  return {bits(weights[0]),
          bits(weights[1]),
          uint32_t(planes),
          uint32_t(rows),
          index32(task.shape[rank - 1]),
          uint32_t(task[option::boundary])};
}

void plan_one_step(PlanBuilder& plan, const Task& task, View source, View target) {
  StencilParams p = describe(task);
  const auto rank = uint32_t(task.shape.size());
  const std::string prefix = "stencil." + std::to_string(rank) + "d_";
  const uint32_t vector = 16 / size_of(task.type);
  const uint32_t width = rank == 1 || p.columns % vector == 0 ? vector : 1;
  const uint32_t threads = plan.setting(prefix + "threads", STENCIL_THREADS, {128, 256, 512});
  const uint32_t rows =
      rank == 1 ? 1 : plan.setting(prefix + "rows", rank == 2 ? STENCIL_2D_ROWS : STENCIL_3D_ROWS, {1, 2, 4, 8});
  const uint32_t planes = rank == 3 ? plan.setting(prefix + "planes", STENCIL_3D_PLANES, {1, 2, 4, 8}) : 1;

  // A subgroup stays within a row, and a workgroup is no wider than the grid needs.
  const uint64_t threads_in_row = ceil_div(p.columns, width);
  const uint32_t widest =
      rank == 1 ? threads : plan.setting(prefix + "across", rank == 2 ? 256 : 32, {32, 64, 128, 256, 512});
  const auto across = uint32_t(
      std::max<uint64_t>(plan.device().subgroup_width,
                         rank == 1 ? threads : std::min<uint64_t>({widest, threads, std::bit_ceil(threads_in_row)})));
  p.log_across = uint32_t(std::countr_zero(across));
  p.groups_across = uint32_t(ceil_div(threads_in_row, across));
  p.groups_down = uint32_t(ceil_div(p.rows, uint64_t{threads} / across * rows));
  plan.launch({"stencil/tuned", task.type, {threads, rank, width, rows, planes}},
              uint64_t{p.groups_across} * p.groups_down * ceil_div(p.planes, planes), threads,
              {address(source), address(target), value(p)});
}

uint32_t halo_lanes(const Task& task, uint32_t steps) { return uint32_t(ceil_div(steps, 16 / size_of(task.type))); }

void plan_fused_steps(PlanBuilder& plan, const Task& task, uint32_t steps, View source, View target) {
  const StencilParams grid = describe(task);
  const uint32_t lanes = plan.device().subgroup_width;
  const uint32_t threads = plan.setting("stencil.fused_threads", FUSED_THREADS, {64, 128, 256});
  const uint32_t tallest = plan.setting("stencil.fused_rows", 128, {32, 64, 128, 256, 512});
  const auto across = uint32_t(ceil_div(grid.columns, (lanes - 2 * halo_lanes(task, steps)) * 16 / size_of(task.type)));
  // Taller strips overlap less, but there must be enough of them to fill the GPU.
  constexpr uint64_t strips_wanted = 4096;
  const auto rows =
      uint32_t(std::clamp<uint64_t>(round_up(uint64_t{grid.rows} * across / strips_wanted, 8), 8, tallest));
  const auto down = uint32_t(ceil_div(grid.rows, rows));
  plan.launch(
      {"stencil/fused", task.type, {threads, steps}}, ceil_div(index32(uint64_t{across} * down), threads / lanes),
      threads,
      {address(source), address(target),
       value(FusedParams{grid.centre, grid.neighbour, grid.rows, grid.columns, grid.boundary, rows, across, down})});
}

/// How many steps each launch takes.
std::vector<uint32_t> split_steps(const Capabilities& device, const Task& task) {
  // The fused kernel counts in signed 32 bits, out to a mirror image of the grid.
  const bool fusable = task.shape.size() == 2 && std::max(task.shape[0], task.shape[1]) <= uint64_t{1} << 30;
  uint32_t most = fusable ? 8 : 1;
  while (most > 1 && 4 * halo_lanes(task, most) > device.subgroup_width) most /= 2;  // at least half the lanes store
  require_at_most(task[option::steps], 65536, "steps");
  std::vector<uint32_t> launches;
  for (uint32_t left = task[option::steps]; left != 0; left -= launches.back())
    launches.push_back(std::min(most, std::bit_floor(left)));
  return launches;
}

}  // namespace

void plan_tuned_stencil(PlanBuilder& plan, const Task& task, Views views) {
  if (element_count(task.shape) == 0) return;
  const std::vector<uint32_t> launches = split_steps(plan.device(), task);
  const View spare = launches.size() > 1 ? plan.scratch(views[1].bytes) : View{};
  View source = views[0];
  for (size_t i = 0; i < launches.size(); ++i) {
    const View target = (launches.size() - i) % 2 != 0 ? views[1] : spare;
    if (launches[i] == 1) {
      plan_one_step(plan, task, source, target);
    } else {
      plan_fused_steps(plan, task, launches[i], source, target);
    }
    source = target;
  }
}

}  // namespace twinbench
