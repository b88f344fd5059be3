// bbox: its operands, its planners and its variants.
#include "params/bbox.h"
#include "algorithms/applications.hpp"
#include "algorithms/catalogue.hpp"
#include "algorithms/tuned.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::vector<Operand> bbox_operands(const Task& task) {
  if (point_count(task, "bbox") == 0) throw Error(Failure::usage, "no points have no bounding box");
  return {{"points", false, task.type, task.shape}, {"corners", true, task.type, {2, 3}}};
}

/// Where `groups` workgroups write their boxes, whose corners are the next launch's points.
View room_for_boxes(PlanBuilder& plan, View corners, uint64_t groups) {
  return groups == 1 ? corners : plan.scratch(groups * corners.bytes);
}

void plan_tree(PlanBuilder& plan, const Task& task, Views views) {
  index32(element_count(task.shape));
  View points = views[0];
  for (BboxParams p{task.shape[0]}; p.groups != 1; p.count = uint64_t{2} * p.groups) {
    p.groups = uint32_t(ceil_div(p.count, BBOX_PLAIN_THREADS));
    const View corners = room_for_boxes(plan, views[1], p.groups);
    plan.launch({"bbox/tree", task.type}, p.groups, BBOX_PLAIN_THREADS, {storage(points), storage(corners), value(p)});
    points = corners;
  }
}

}  // namespace

void plan_tuned_bbox(PlanBuilder& plan, const Task& task, Views views) {
  const uint32_t threads = plan.setting("bbox.threads", fold_threads(plan.device(), BBOX_THREADS), {128, 256, 512});
  const uint32_t vectors = plan.setting("bbox.vectors", unrolling(plan, BBOX_VECTORS), {1, 2, 4});
  // Each workgroup ends in six reductions, so there are only as many as it takes to keep memory busy.
  const uint32_t waves = plan.setting("bbox.groups", 4, {4, 5, 8, 16, 32, 64});
  const auto fold = [&](View points, View corners, BboxParams p) {
    plan.launch({"bbox/tuned", task.type, {threads, vectors}}, p.groups, threads,
                {address(points), address(corners), value(p)});
  };
  const uint64_t tiles = ceil_div(views[0].bytes, uint64_t{threads} * vectors * 3 * 16);
  const auto groups = uint32_t(striding_groups(plan, tiles, waves));
  const View corners = room_for_boxes(plan, views[1], groups);
  fold(views[0], corners, {task.shape[0], groups});
  if (groups > 1) fold(corners, views[1], {uint64_t{2} * groups, 1});
}

Algorithm bbox_algorithm() {
  return {"bbox",
          "The lowest and highest corners around a set of points",
          bbox_operands,
          {
              {"tree", "A thread a point, and a tree of boxes in shared memory", float_types(), plan_tree},
              {"tuned", "The generic reduction, with a box for its total", float_types(), plan_tuned_bbox},
          }};
}

}  // namespace twinbench
