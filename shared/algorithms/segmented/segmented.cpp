// segmented_reduce and segmented_scan: their operands and their planners.
#include "params/segmented.h"

#include <algorithm>

#include "algorithms/applications.hpp"
#include "algorithms/catalogue.hpp"
#include "algorithms/tuned.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// Row r is the elements from `offsets[r]` up to `offsets[r + 1]`.
std::vector<Operand> with_rows(const Task& task, Operand result) {
  if (is_float(task[option::index_type])) {
    throw Error(Failure::usage, "offsets must be integers, not " + std::string(name(task[option::index_type])));
  }
  std::vector<Operand> operands{{"input", false, task.type, task.shape},
                                {"offsets", false, task[option::index_type], {element_count({row_count(task)}) + 1}},
                                std::move(result)};
  for (Operand& operand : operands) operand.any_alignment = true;
  return operands;
}

std::vector<Operand> totals_operands(const Task& task) {
  return with_rows(task, {"totals", true, task.type, {row_count(task)}});
}

std::vector<Operand> prefixes_operands(const Task& task) {
  return with_rows(
      task, {.name = "prefix", .output = true, .type = task.type, .shape = {element_count(task.shape)}, .replaces = 0});
}

SegmentedParams cut_stretches(PlanBuilder& plan, const Task& task) {
  const Capabilities& device = plan.device();
  SegmentedParams p{.count = index32(element_count(task.shape)),
                    .rows = index32(row_count(task)),
                    .offset_words = size_of(task[option::index_type]) / 4,
                    .first_stride = 1,
                    .exclusive = task[option::exclusive]};
  const uint64_t path = uint64_t{p.count} + p.rows;
  require_at_most(path, uint64_t{3} << 30, "elements and rows together");
  while (uint64_t{p.first_stride} * device.subgroup_width < p.rows) p.first_stride *= device.subgroup_width;
  // Not derived from the number of multiprocessors, on which the order of a float sum would then depend.
  const uint32_t most = plan.setting("segmented.stretches", 8192, {2048, 4096, 8192, 16384, 32768});
  const uint64_t even = round_up(ceil_div(path, most), 256);
  p.stretch = uint32_t(device.limited_loops ? std::min<uint64_t>(even, 4096) : even);
  p.stretches = uint32_t(ceil_div(path, p.stretch));
  return p;
}

void plan_rows(PlanBuilder& plan, const Task& task, Views views, bool scans) {
  if (row_count(task) == 0) return;
  SegmentedParams p = cut_stretches(plan, task);
  p.tails_only = scans ? 1 : 0;
  const View tails = plan.scratch(uint64_t{p.stretches} * size_of(task.type));
  const View first_rows = plan.scratch((uint64_t{p.stretches} + 1) * 4);
  const Op op = task[option::op];
  const uint32_t usual = plan.setting("segmented.batch", unrolling(plan, SEGMENTED_BATCH), {4, 8, 16, 32});
  const auto launch = [&](const char* kernel, uint32_t batch, std::vector<Argument> arguments) {
    arguments.insert(arguments.end(),
                     {address(views[1]), address(views[2]), address(tails), address(first_rows), value(p)});
    plan.launch({kernel, op == Op::sum ? sum_type(task.type) : task.type, {uint32_t(op), batch}},
                ceil_div(p.stretches, SEGMENTED_THREADS / plan.device().subgroup_width), SEGMENTED_THREADS,
                std::move(arguments));
  };
  // lavapipe may load from an address that no lane uses, so an empty input is given one.
  const Argument source = address(p.count != 0 ? views[0] : tails);
  if (!scans || p.stretches > 1) launch("segmented/fold_rows", usual, {source});
  if (!scans && p.stretches > 1) launch("segmented/join_rows", usual, {});
  if (scans) launch("segmented/scan_rows", unrolling(plan, SEGMENTED_SCAN_BATCH), {source});
  plan.exhibit(scans ? "prefix" : "totals", views[2], task.type);
}

Variant tuned_rows(bool scans) {
  return {"tuned", "Each subgroup takes as many elements and rows as any other", every_type(),
          [scans](PlanBuilder& plan, const Task& task, Views views) { plan_rows(plan, task, views, scans); }};
}

}  // namespace

uint64_t row_count(const Task& task) {
  // The mean of lengths whose logarithms are spread evenly from 1 to 10^6.
  constexpr uint64_t mean_length = 72382;
  const uint64_t count = element_count(task.shape);
  return task.given(option::rows).value_or(std::max(ceil_div(count, mean_length), std::min<uint64_t>(count, 16)));
}

Algorithm segmented_reduce_algorithm() {
  return {"segmented_reduce",
          "The sum, minimum or maximum of each row, for rows of any lengths",
          totals_operands,
          {tuned_rows(false)},
          {&option::op, &option::rows, &option::index_type}};
}

Algorithm segmented_scan_algorithm() {
  return {"segmented_scan",
          "A scan that starts again in each row, for rows of any lengths",
          prefixes_operands,
          {tuned_rows(true)},
          {&option::op, &option::exclusive, &option::rows, &option::index_type, &option::in_place}};
}

}  // namespace twinbench
