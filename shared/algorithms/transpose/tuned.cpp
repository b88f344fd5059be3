#include <algorithm>
#include <bit>

#include "algorithms/tuned.hpp"
#include "params/transpose.h"

namespace twinbench {
namespace {

struct Matrices {
  uint32_t count;
  uint32_t rows;
  uint32_t columns;
  Type bits;
};

void plan_channels(PlanBuilder& plan, const Matrices& m, Views views) {
  const uint32_t threads = plan.setting("transpose.channel_threads", CHANNELS_THREADS, {128, 256, 512});
  const uint32_t items = plan.setting("transpose.channel_items", CHANNELS_ITEMS, {4, 6, 8, 12, 16});
  plan.require_shared(uint64_t{threads} * items * 33 / 32 * size_of(m.bits));
  const bool to_planes = m.columns <= m.rows;
  const uint32_t channels = std::min(m.rows, m.columns);
  const uint32_t pixels = std::max(m.rows, m.columns);
  const uint32_t run = std::bit_floor(threads * items / channels);
  const auto runs = uint32_t(ceil_div(pixels, run));
  plan.launch({"transpose/channels", m.bits, {threads, items, to_planes}}, uint64_t{m.count} * runs, threads,
              {address(views[0]), address(views[1]),
               value(ChannelsParams{m.count, pixels, channels, uint32_t(std::countr_zero(run)), runs})});
}

void plan_tiles(PlanBuilder& plan, const Matrices& m, Views views) {
  const uint32_t size = size_of(m.bits);
  const uint32_t vector = 16 / size;
  const uint32_t width = m.rows % vector == 0 && m.columns % vector == 0 ? vector : 1;
  uint32_t threads = TRANSPOSE_THREADS;
  uint32_t rows = TRANSPOSE_SIDE;
  uint32_t columns = TRANSPOSE_SIDE;
  if (is_large(plan, "transpose", views[0].bytes, 22)) {
    // Where rows are not aligned, a tall tile has fewer ragged ends to write.
    const bool odd = width == 1;
    const std::string prefix = std::string("transpose.") + (odd ? "odd_" : "") + (size == 8 ? "wide_" : "");
    threads = plan.setting(prefix + "threads", odd ? 2 * threads : threads, {128, 256, 512, 1024});
    rows = plan.setting(prefix + "rows", odd ? 2 * rows : rows, {32, 64, 128});
    columns = plan.setting(prefix + "columns", !odd && size == 4 ? 2 * columns : columns, {32, 64, 128});
  }
  plan.require_shared(uint64_t{rows} * (columns + 1) * size);
  require_at_most(uint64_t{threads} * width, uint64_t{rows} * columns, "elements in a tile");

  const auto down = uint32_t(ceil_div(m.rows, rows));
  const auto across = uint32_t(ceil_div(m.columns, columns));
  plan.launch({"transpose/tuned", m.bits, {threads, rows, columns, width}}, uint64_t{m.count} * down * across, threads,
              {address(views[0]), address(views[1]), value(TransposeParams{m.count, m.rows, m.columns, down, across})});
}

}  // namespace

void plan_tuned_transpose(PlanBuilder& plan, const Task& task, Views views) {
  if (element_count(task.shape) == 0) return;
  const size_t rank = task.shape.size();
  const uint64_t short_side = std::min(task.shape[rank - 2], task.shape[rank - 1]);
  if (short_side == 1) return plan.copy(views[0], views[1]);
  const Matrices matrices{index32(rank == 3 ? task.shape[0] : 1), index32(task.shape[rank - 2]),
                          index32(task.shape[rank - 1]), bits_of(task.type)};
  (short_side <= TRANSPOSE_SIDE ? plan_channels : plan_tiles)(plan, matrices, views);
}

}  // namespace twinbench
