// The problems of transpose and stencil.
#include <algorithm>
#include <cmath>

#include "algorithms/stencil/weights.hpp"
#include "harness/base/parallel.hpp"
#include "harness/problems/toolkit.hpp"

namespace twinbench {
namespace {

/// Planes, rows and columns; the outer extents that `shape` lacks are 1.
std::array<uint64_t, 3> three_extents(const Shape& shape) {
  std::array<uint64_t, 3> extents{1, 1, 1};
  std::copy_backward(shape.begin(), shape.end(), extents.end());
  return extents;
}

template <class T>
void transpose_into(const Array& input, Array& output) {
  const auto extents = three_extents(input.shape());
  const uint64_t rows = extents[1];
  const uint64_t columns = extents[2];
  constexpr uint64_t side = 32;
  const uint64_t across = ceil_div(columns, side);
  const uint64_t tiles = ceil_div(rows, side) * across;
  const auto move_tiles = [&](uint64_t begin, uint64_t end) {
    for (uint64_t tile = begin; tile < end; ++tile) {
      const T* from = input.as<T>().data() + tile / tiles * rows * columns;
      T* to = output.as<T>().data() + tile / tiles * rows * columns;
      const uint64_t top = tile % tiles / across * side;
      const uint64_t left = tile % across * side;
      const uint64_t height = std::min(side, rows - top);
      const uint64_t width = std::min(side, columns - left);
      // Through a copy, since rows a power of two apart evict each other from the cache.
      std::array<std::array<T, side>, side> held;
      for (uint64_t r = 0; r < height; ++r) std::copy_n(from + (top + r) * columns + left, width, held[r].begin());
      for (uint64_t c = 0; c < width; ++c) {
        for (uint64_t r = 0; r < height; ++r) to[(left + c) * rows + top + r] = held[r][c];
      }
    }
  };
  if (input.size() != 0) parallel_for(extents[0] * tiles, move_tiles, default_grain / (side * side));
}

std::vector<Expected> transpose_reference(Instance& instance) {
  const Array& input = instance.inputs[0];
  Array output(input.type(), find_algorithm("transpose").operands(instance.task).back().shape);
  (size_of(input.type()) == 4 ? transpose_into<uint32_t> : transpose_into<uint64_t>)(input, output);
  return only_output(std::move(output));
}

std::vector<TableCase> transpose_cases(Type type, Depth depth) {
  std::vector<Shape> shapes{{0, 5}, {1, 1}, {128, 192}, {3, 33, 65}, {2, 1500, 3}, {2, 3, 1500}};
  if (depth >= Depth::thorough) {
    shapes.insert(
        shapes.end(),
        {{5, 0},     {0, 3, 4},  {1, 1031},  {1031, 1},   {2, 3},      {31, 33},    {32, 32},    {63, 65},    {64, 64},
         {127, 129}, {132, 68},  {257, 263}, {4099, 2},   {2, 4099},   {2048, 4},   {4, 2048},   {1025, 7},   {7, 1025},
         {1024, 16}, {17, 1000}, {1024, 64}, {1, 40, 50}, {701, 2, 3}, {300, 1, 1}, {67, 9, 11}, {5, 64, 128}});
  }
  if (depth >= Depth::large) {
    shapes.insert(shapes.end(),
                  {{2048, 2048}, {4095, 4097}, {70001, 3, 5}, {4, 300007, 3}, {3, 2200003}, {2200003, 2}});
  }
  return cases_of_shapes(type, {67, 131}, shapes);
}

/// The index beside `i` along an axis, or none where the boundary is zero.
std::optional<uint64_t> beside(uint64_t i, bool forward, uint64_t extent, Boundary boundary) {
  if (forward ? i + 1 < extent : i > 0) return forward ? i + 1 : i - 1;
  if (boundary == Boundary::zero) return std::nullopt;
  return boundary == Boundary::clamp ? i : extent - 1 - i;
}

/// One step, worked out in higher precision and rounded to `T`.
template <class T>
void stencil_step(const Array& input, Array& output, std::array<double, 2> weights, Boundary boundary) {
  const auto extents = three_extents(input.shape());
  const uint64_t columns = extents[2];
  const size_t rank = input.shape().size();
  const T* cells = input.as<T>().data();

  const auto blend_row = [&](uint64_t row, uint64_t begin, uint64_t end) {
    const uint64_t z = row / extents[1];
    const uint64_t y = row % extents[1];
    std::array<const T*, 4> rows_beside{};
    size_t count = 0;
    for (const bool forward : {false, true}) {
      const auto other_y = beside(y, forward, extents[1], boundary);
      const auto other_z = beside(z, forward, extents[0], boundary);
      if (rank >= 2 && other_y) rows_beside[count++] = cells + (z * extents[1] + *other_y) * columns;
      if (rank == 3 && other_z) rows_beside[count++] = cells + (*other_z * extents[1] + y) * columns;
    }
    const T* own = cells + row * columns;
    const auto cell = [&](std::optional<uint64_t> x) { return x ? own[*x] : T(0); };
    const T before = cell(beside(0, false, columns, boundary));
    const T after = cell(beside(columns - 1, true, columns, boundary));
    T* result = output.as<T>().data() + row * columns;
    for (uint64_t x = begin; x < end; ++x) {
      Wide<T> sum = Wide<T>(x > 0 ? own[x - 1] : before) + (x + 1 < columns ? own[x + 1] : after);
      for (size_t k = 0; k < count; ++k) sum += rows_beside[k][x];
      result[x] = T(weights[0] * Wide<T>(own[x]) + weights[1] * sum);
    }
  };
  parallel_for(input.size(), [&](uint64_t begin, uint64_t end) {
    for (uint64_t row = begin / columns; row * columns < end; ++row) {
      const uint64_t start = row * columns;
      blend_row(row, std::max(begin, start) - start, std::min(end - start, columns));
    }
  });
}

Array stencil_steps(const Array& input, const Task& task, std::array<double, 2> weights) {
  const auto step = input.type() == Type::f32 ? stencil_step<float> : stencil_step<double>;
  Array result(input.type(), input.shape());
  step(input, result, weights, task[option::boundary]);
  Array next = task[option::steps] > 1 ? Array(input.type(), input.shape()) : Array();
  for (uint32_t done = 1; done < task[option::steps]; ++done) {
    step(result, next, weights, task[option::boundary]);
    std::swap(result, next);
  }
  return result;
}

Array scaled_magnitudes(const Array& input, double factor) {
  Array result(input.type(), input.shape());
  with_float_type(input.type(), [&]<class T>(T) {
    parallel_each(input.size(), [&](uint64_t i) { result.as<T>()[i] = T(factor * std::abs(input.as<T>()[i])); });
  });
  return result;
}

std::vector<Expected> stencil_reference(Instance& instance) {
  const Task& task = instance.task;
  const Array& input = instance.inputs[0];
  const auto weights = stencil_weights(task);
  const std::array magnitudes{std::abs(weights[0]), std::abs(weights[1])};

  // A step rounds in summing the neighbours, then a weight, its product, the last sum, and the reference itself.
  const auto neighbours = double(2 * task.shape.size());
  const double roundings = task[option::steps] * (neighbours + 3);
  const double factor = std::expm1(roundings * unit_roundoff(task.type));
  const double gain = std::max(1.0, magnitudes[0] + neighbours * magnitudes[1]);
  Tolerance tolerance{.exact = false};
  tolerance.flush = roundings * std::pow(gain, task[option::steps]) * smallest_normal(task.type);
  tolerance.absolute = 2 * unit_roundoff(task.type) * tolerance.flush;  // rounding among the subnormals
  if (weights != magnitudes || any_negative(input)) {
    tolerance.each = stencil_steps(scaled_magnitudes(input, factor), task, magnitudes);
  } else {
    tolerance.relative = factor;
  }
  return only_output(stencil_steps(input, task, weights), std::move(tolerance));
}

std::vector<TableCase> stencil_cases(Type type, Depth depth) {
  std::vector<TableCase> cases;
  const auto add = [&](const Shape& shape, Boundary boundary, uint32_t steps) {
    cases.push_back({{type, shape, {option::boundary(boundary), option::steps(steps)}}});
    if (cases.size() % 2 == 0) cases.back().task.set(option::weights, {0.75, -0.0625});
  };
  for (const Shape& shape : {Shape{4099}, Shape{67, 131}, Shape{9, 17, 35}}) {
    cases.push_back({{type, shape}, Distribution::special});
    add(shape, Boundary::zero, 2);
    add(shape, Boundary::periodic, 5);
  }
  add({0}, Boundary::clamp, 1);
  add({64, 128}, Boundary::clamp, 1);
  if (depth == Depth::brief) return cases;

  const std::vector<Shape> edges{{1},       {2},       {1024},     {1025},       {1, 1},
                                 {1, 1031}, {1031, 1}, {2, 3},     {33, 256},    {130, 516},
                                 {1, 1, 1}, {2, 3, 2}, {70, 1, 5}, {16, 16, 32}, {3, 37, 132}};
  for (const Boundary boundary : all_boundaries) {
    for (const Shape& shape : edges) add(shape, boundary, 1);
    for (const Shape& shape : {Shape{3}, Shape{1, 2}, Shape{5, 3}, Shape{2, 1, 3}, Shape{131, 149}}) {
      add(shape, boundary, 9);
    }
    add({64, 132}, boundary, 8);
  }
  for (const uint32_t steps : {3, 4, 6, 7}) add({59, 121}, all_boundaries.at(steps % 3), steps);
  for (const Shape& shape : {Shape{0, 5}, Shape{3, 0, 2}, Shape{40009}}) add(shape, Boundary::clamp, 2);
  if (depth == Depth::thorough) return cases;

  add({(1 << 24) + 43}, Boundary::periodic, 1);
  add({2048, 2048}, Boundary::clamp, 1);
  add({2047, 2051}, Boundary::zero, 9);
  add({1024, 2048}, Boundary::periodic, 8);
  add({2200003, 2}, Boundary::clamp, 1);
  add({128, 128, 256}, Boundary::clamp, 1);
  add({131, 127, 257}, Boundary::periodic, 2);
  add({600011, 2, 2}, Boundary::zero, 1);
  return cases;
}

}  // namespace

Problem transpose_problem() {
  return {.default_type = Type::f32,
          .default_shape = square_shape,
          .reference = transpose_reference,
          .cases = transpose_cases};
}

Problem stencil_problem() {
  return {.default_type = Type::f32,
          .default_shape = square_shape,
          .use = Use::terms,
          .reference = stencil_reference,
          .cases = stencil_cases};
}

}  // namespace twinbench
