// gemv: its operands, its planners and its variants.
#include <algorithm>
#include <bit>

#include "algorithms/catalogue.hpp"
#include "params/gemv.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> gemv_operands(const Task& task) {
  if (task.shape.size() != 2) throw Error(Failure::usage, "gemv takes an RxC matrix, not " + to_string(task.shape));
  return {{"matrix", false, task.type, task.shape},
          {"vector", false, task.type, {task.shape[1]}},
          {"product", true, task.type, {task.shape[0]}}};
}

void plan_rows(PlanBuilder& plan, const Task& task, Views views) {
  if (index32(element_count(task.shape)) == 0) return plan.fill(views[2], 0);
  require_at_most(task.shape[1], uint64_t{GEMV_PLAIN_COLUMNS} * GEMV_PLAIN_LAUNCHES, "columns for one thread");
  GemvRowParams p{uint32_t(task.shape[0]), uint32_t(task.shape[1])};
  for (; p.first < p.columns; p.first = p.last) {
    p.last = std::min(p.columns, p.first + GEMV_PLAIN_COLUMNS);
    plan.launch({"gemv/rows", task.type}, ceil_div(p.rows, GEMV_PLAIN_THREADS), GEMV_PLAIN_THREADS,
                {storage(views[0]), storage(views[1]), storage(views[2]), value(p)});
  }
}

void plan_tuned(PlanBuilder& plan, const Task& task, Views views) {
  if (element_count(task.shape) == 0) return plan.fill(views[2], 0);
  const uint32_t threads = plan.setting("gemv.threads", GEMV_THREADS, {128, 256, 512, 1024});
  const uint32_t team_rows = plan.setting("gemv.rows", GEMV_ROWS, {1, 2, 4, 8});
  const uint32_t vectors = plan.setting("gemv.vectors", GEMV_VECTORS, {1, 2, 4});
  // Rows are cut into chunks until there are this many workgroups. It is no multiple of the number of multiprocessors,
  // so that sums are added in the same order on every GPU.
  const uint32_t enough_groups = plan.setting("gemv.groups", 512, {512, 2048, 8192, 16384});
  constexpr uint64_t least_stretches = 4;  // in a chunk, to be worth another launch
  constexpr uint64_t most_stretches = 32;  // which bounds the rounding error
  const uint32_t vector_size = 16 / size_of(task.type);

  View matrix = views[0];
  View factors = views[1];
  for (GemvParams p{task.shape[0], task.shape[1]};; p.columns = p.chunks) {
    p.lanes =
        uint32_t(std::min<uint64_t>(threads, std::bit_ceil(ceil_div(p.columns, uint64_t{vector_size} * vectors))));
    const uint64_t bands = ceil_div(p.rows, uint64_t{threads / p.lanes} * team_rows);
    const uint64_t stretch = uint64_t{p.lanes} * vector_size * vectors;
    const uint64_t stretches = ceil_div(ceil_div(p.columns, stretch), ceil_div(enough_groups, bands));
    p.chunk = uint32_t(stretch * std::clamp(stretches, least_stretches, most_stretches));
    p.chunks = index32(ceil_div(p.columns, p.chunk));

    // The partial sums are a narrower matrix, and the product is that times a vector of ones.
    const View partials = p.chunks == 1 ? views[2] : plan.scratch(p.rows * p.chunks * size_of(task.type));
    const View ones = plan.scratch(p.chunks == 1 ? 0 : uint64_t{p.chunks} * size_of(task.type));
    plan.launch({"gemv/tuned", task.type, {threads, team_rows, vectors, p.columns % vector_size == 0 ? 1U : 0U}},
                bands * p.chunks, threads,
                {address(matrix), address(factors), address(partials), address(ones), value(p)});
    if (p.chunks == 1) return;
    matrix = partials;
    factors = ones;
  }
}

}  // namespace

Algorithm gemv_algorithm() {
  return {
      "gemv",
      "A row-major matrix times a vector",
      gemv_operands,
      {
          {"rows", "A thread a row", float_types(), plan_rows},
          {"tuned", "A team of lanes reads several rows side by side; long rows are split", float_types(), plan_tuned},
      }};
}

}  // namespace twinbench
