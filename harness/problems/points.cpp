// The problems of bbox and neighbors.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/base/host_memory.hpp"
#include "harness/base/parallel.hpp"
#include "harness/problems/neighbor_lists.hpp"
#include "harness/problems/toolkit.hpp"

namespace twinbench {
namespace {

Shape points_shape(uint64_t count) { return {count, 3}; }

void generate_bbox(Instance& instance, Input input) {
  const Task& task = instance.task;
  // As terms, special values hold just two extremes, which leaves the other corners worth checking.
  const Use use = input.distribution == Distribution::special ? Use::terms : Use::keys;
  instance.inputs.push_back(generate_array(task.type, task.shape, input, use));
}

template <class T>
Array corners_of(const Array& points) {
  using Corners = std::array<T, 6>;
  const auto widen = [](Corners& corners, const T* point) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const T x = point[axis];
      if (x < corners[axis] || std::isnan(x)) corners[axis] = x;
      if (x > corners[3 + axis] || std::isnan(x)) corners[3 + axis] = x;
    }
  };
  const T* data = points.as<T>().data();
  const Corners first{data[0], data[1], data[2], data[0], data[1], data[2]};
  const auto of_chunk = [&](uint64_t begin, uint64_t end) {
    Corners corners = first;
    for (uint64_t i = begin; i < end; ++i) widen(corners, data + 3 * i);
    return corners;
  };
  Corners corners = first;
  for (const Corners& part : parallel_map(points.shape()[0], of_chunk)) {
    widen(corners, &part[0]);
    widen(corners, &part[3]);
  }
  return Array::of(std::vector(corners.begin(), corners.end()), {2, 3});
}

std::vector<Expected> bbox_reference(Instance& instance) {
  const Array& points = instance.inputs[0];
  const auto corners = points.type() == Type::f32 ? corners_of<float> : corners_of<double>;
  return only_output(corners(points), same_value_or_flushed(points.type()));
}

/// In sorted points the corners are the first and the last, which a kernel is likeliest to miss.
std::vector<TableCase> bbox_cases(Type type, Depth depth) {
  std::vector<TableCase> cases{{{type, {1031, 3}}, Distribution::special}, {{type, {40009, 3}}}};
  for (const uint64_t size : edge_sizes(depth)) {
    if (size != 0) cases.push_back({{type, {size, 3}}, size % 4 == 1 ? Distribution::reversed : Distribution::sorted});
  }
  return cases;
}

/// Coordinate `axis` of point `i` of `count`, in or near the unit cube.
template <class T>
T coordinate(uint64_t i, uint64_t axis, uint64_t count, Input input, double radius) {
  const double uniform = unit_interval(random_bits(input.seed, 3 * i + axis));
  const uint64_t choice = random_bits(~input.seed, i);
  switch (input.distribution) {
    case Distribution::uniform:
      break;
    case Distribution::narrow:  // a lattice of half the radius: coincident points, and pairs at the radius
      return T(std::floor(uniform / radius * 2) * radius / 2);
    case Distribution::sorted:
      return T(axis == 2 ? (double(i) + uniform) / double(count) : uniform);
    case Distribution::reversed:
      return T(axis == 2 ? (double(count - 1 - i) + uniform) / double(count) : uniform);
    case Distribution::equal:
      return T(0.5);
    case Distribution::skewed: {  // half of the points lie in tight clusters of about 200
      const uint64_t cluster = (choice >> 1) % ceil_div(count, 400);
      const double centre = unit_interval(random_bits(input.stream(1).seed, 3 * cluster + axis));
      return T(choice % 2 == 0 ? uniform : centre + uniform * uniform * radius);
    }
    case Distribution::special: {  // around zero, and one point in 16 is far out on one axis, or not finite
      using Is = std::numeric_limits<T>;
      const std::array strays{
          Is::max(), Is::lowest(), Is::infinity(),   Is::quiet_NaN(),
          T(-1e30),  T(1e9),       Is::denorm_min(), T(radius * (uniform + 0.5) * 4 / Is::epsilon())};
      return choice % 48 == axis ? strays[(choice >> 32) % strays.size()] : T(uniform - 0.5);
    }
  }
  return T(uniform);
}

/// Without a radius, takes the one that gives a uniform point about 50 neighbours, as in SPH.
void generate_neighbors(Instance& instance, Input input) {
  Task& task = instance.task;
  const uint64_t count = task.shape[0];
  constexpr double usual_neighbours = 50;
  if (task[option::radius] == 0)
    task.set(option::radius, std::cbrt(usual_neighbours / (4 * std::numbers::pi / 3) / double(count + 1)));
  const double radius = task[option::radius];
  Array& points = instance.inputs.emplace_back(task.type, task.shape);
  with_float_type(task.type, [&]<class T>(T) {
    T* data = points.as<T>().data();
    parallel_each(points.size(), [&](uint64_t i) { data[i] = coordinate<T>(i / 3, i % 3, count, input, radius); });
  });
}

std::vector<Expected> neighbors_reference(Instance& instance) {
  const Array& points = instance.inputs[0];
  const uint64_t room = available_host_bytes();
  require_at_most(2 * points.bytes().size(), room, "bytes of host memory for the reference's tree");
  // The host holds the reference, two routes' results, and on a software device the device's own.
  Arrays lists = neighbor_lists(points, instance.task[option::radius], room / 4);
  instance.task.set(option::capacity, lists[1].size());
  std::vector<Expected> outputs = only_output(std::move(lists[0]));
  outputs.push_back({std::move(lists[1]), {}});
  return outputs;
}

std::vector<TableCase> neighbors_cases(Type type, Depth depth) {
  std::vector<TableCase> cases;
  const auto add = [&](uint64_t count, Distribution distribution, double radius = 0) {
    cases.push_back({{type, {count, 3}, {option::radius(radius)}}, distribution});
  };
  for (const uint64_t count : {0, 1, 1031}) add(count, Distribution::uniform);
  add(200, Distribution::equal);
  add(1031, Distribution::narrow, 0.2);
  add(1031, Distribution::special);
  if (depth == Depth::brief) return cases;
  for (const uint64_t count : {2, 127, 128, 129, 257}) add(count, Distribution::uniform);
  add(300, Distribution::uniform, 10);
  add(9001, Distribution::uniform, 0.01);
  const uint64_t count = depth == Depth::large ? 300007 : 4099;
  for (const Distribution distribution : all_distributions) {
    if (distribution != Distribution::equal) add(count, distribution);
  }
  return cases;
}

}  // namespace

Problem bbox_problem() {
  return {.default_type = Type::f32,
          .default_shape = points_shape,
          .generate = generate_bbox,
          .reference = bbox_reference,
          .cases = bbox_cases};
}

Problem neighbors_problem() {
  return {.default_type = Type::f32,
          .default_shape = points_shape,
          .size_divisor = 64,
          .generate = generate_neighbors,
          .reference = neighbors_reference,
          .settle = [](const Task&, Arrays& outputs) { sort_lists(outputs[0], outputs[1]); },
          .cases = neighbors_cases};
}

}  // namespace twinbench
