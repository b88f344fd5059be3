// convolve: its operands, its planners and its variants.
#include "params/convolve.h"
#include "algorithms/applications.hpp"
#include "algorithms/catalogue.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> convolve_operands(const Task& task) {
  if (task.shape.size() != 2) throw Error(Failure::usage, "convolve takes an RxC image, not " + to_string(task.shape));
  if (task[option::filter].size() != 2 || task[option::filter][0] % 2 == 0 || task[option::filter][1] % 2 == 0) {
    throw Error(Failure::usage, "convolve takes a filter with two odd extents, not " + to_string(task[option::filter]));
  }
  return {{"image", false, task.type, task.shape},
          {"filter", false, task.type, task[option::filter]},
          {"result", true, task.type, task.shape}};
}

ConvolveParams convolve_params(const Task& task) {
  // A position is at most an image's extent plus a filter's, which then stays below 2^32.
  require_at_most(element_count(task[option::filter]), uint64_t{1} << 30, "weights in a filter");
  return {index32(task.shape[0]), index32(task.shape[1]), uint32_t(task[option::filter][0]),
          uint32_t(task[option::filter][1]), uint32_t(task[option::boundary])};
}

/// The filter in uniform memory, which must start at a coarser alignment than an operand, and end at a whole vector.
Argument uniform_filter(PlanBuilder& plan, View filter) {
  require_at_most(filter.bytes, CONVOLVE_UNIFORM_BYTES, "bytes of uniform memory for the filter");
  const View padded = plan.scratch(round_up(filter.bytes, 16));
  plan.copy(filter, padded);
  return uniform(padded);
}

void plan_direct(PlanBuilder& plan, const Task& task, Views views) {
  const uint32_t count = index32(element_count(task.shape));
  if (count == 0) return;
  const Argument filter = uniform_filter(plan, views[1]);
  plan.launch({"convolve/direct", task.type}, ceil_div(count, CONVOLVE_THREADS), CONVOLVE_THREADS,
              {storage(views[0]), filter, storage(views[2]), value(convolve_params(task))});
}

void plan_sliding(PlanBuilder& plan, const Task& task, Views views, const ConvolveParams& p) {
  if (plan.device().limited_loops) {
    // Old versions of lavapipe end a thread's loops, silently, after 65,535 turns in all.
    require_at_most((uint64_t{p.filter_rows} + 2) * p.filter_columns, 60000, "turns of a loop on a software device");
  }
  const uint32_t threads = index32(ceil_div(p.rows, CONVOLVE_WINDOW) * p.columns);
  plan.launch({"convolve/sliding", task.type}, ceil_div(threads, CONVOLVE_THREADS), CONVOLVE_THREADS,
              {address(views[1]), address(views[0]), address(views[2]), value(p)});
}

void plan_tuned(PlanBuilder& plan, const Task& task, Views views) {
  if (element_count(task.shape) == 0) return;
  ConvolveParams p = convolve_params(task);
  if (std::max(p.filter_rows, p.filter_columns) > CONVOLVE_MOST_SIDE || views[0].bytes < 16)
    return plan_sliding(plan, task, views, p);

  const uint32_t vector_size = 16 / size_of(task.type);
  const bool square = p.filter_rows == p.filter_columns && p.filter_rows >= 3;
  const bool small = square && p.filter_rows <= 7;
  const bool unrolled = small || (square && task.type == Type::f32);
  // Rows that do not start on a vector take more loads, which fewer threads with more rows each hide better.
  const bool ragged = small && p.columns % vector_size != 0;
  const uint32_t usual_threads = ragged ? CONVOLVE_TILE_THREADS / 2 : CONVOLVE_TILE_THREADS;
  const std::string prefix = small ? "convolve." : "convolve.wide_";
  const uint32_t threads =
      plan.setting(prefix + "threads", std::min(usual_threads, plan.device().limits.threads), {64, 128, 256, 512});
  // Once the last tiles to finish no longer matter, a 5x5 filter gains from a taller tile, which has less halo.
  const bool tall = p.filter_rows == 5 && small && uint64_t{p.rows} * p.columns >= 1 << 27;
  const uint32_t rows = plan.setting(
      prefix + "rows", ragged ? unrolling(plan, 2 * CONVOLVE_ROWS) : CONVOLVE_ROWS + (tall ? 1 : 0), {2, 3, 4, 8});
  const uint32_t height = unrolled ? p.filter_rows : CONVOLVE_MOST_SIDE;
  const uint64_t tile_rows = uint64_t{threads / CONVOLVE_LANES} * rows;
  const uint64_t vectors =
      (tile_rows + height - 1) * (CONVOLVE_LANES + 2 * ceil_div(p.filter_columns / 2, vector_size)) +
      height * ceil_div(p.filter_columns, vector_size);
  if (!small && vectors * 16 > plan.device().limits.shared_bytes) return plan_sliding(plan, task, views, p);
  plan.require_shared(vectors * 16);

  const uint64_t across = ceil_div(p.columns, uint64_t{CONVOLVE_LANES} * vector_size);
  const uint64_t down = ceil_div(p.rows, tile_rows);
  // A workgroup loads its next tile while it works on one, but there must be enough workgroups to fill the GPU.
  const uint64_t deepest = ragged || p.filter_rows <= 3 ? 2 : 4;
  p.tiles_down = plan.setting(prefix + "tiles_down", uint32_t(std::clamp<uint64_t>(across * down / 4096, 1, deepest)),
                              {1, 2, 3, 4, 8});
  const Argument filter = uniform_filter(plan, views[1]);
  plan.launch({"convolve/tuned", task.type, {threads, rows, p.filter_columns, height, unrolled ? 1U : 0U}},
              ceil_div(down, p.tiles_down) * across, threads, {filter, address(views[0]), address(views[2]), value(p)});
}

}  // namespace

Algorithm convolve_algorithm() {
  return {"convolve",
          "An image correlated with a small filter",
          convolve_operands,
          {
              {"direct", "A thread a pixel, with the filter in uniform memory", float_types(), plan_direct},
              {"tuned", "A shared tile, and a block of results in each thread's registers", float_types(), plan_tuned},
          },
          {&option::boundary, &option::filter}};
}

}  // namespace twinbench
