// The problems of gemv, convolve and matmul, whose results are sums of products.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/base/parallel.hpp"
#include "harness/problems/matrix_product.hpp"
#include "harness/problems/toolkit.hpp"
#include "params/gemv.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

template <class T>
double largest_finite(const Array& array) {
  const T* data = array.as<T>().data();
  T largest = 0;
  const auto larger = [](T best, T x) { return std::abs(x) > best && std::isfinite(x) ? std::abs(x) : best; };
  const auto of_chunk = [=](uint64_t begin, uint64_t end) {
    return std::accumulate(data + begin, data + end, T(0), larger);
  };
  for (const T x : parallel_map(array.size(), of_chunk)) largest = std::max(largest, x);
  return largest;
}

/// The reference for sums of `terms` products of the two inputs, of which at most `chain` are added in a row.
/// `sums(term, factor)` returns them with `term` applied to each product, times `factor`.
template <class T, class Sums>
std::vector<Expected> products_reference(const Instance& instance, uint64_t terms, uint64_t chain, const Sums& sums) {
  const Type type = instance.task.type;
  const Arrays& inputs = instance.inputs;
  const double factor = serial_error_factor(type, chain, instance.generated);
  Tolerance tolerance =
      underflow_tolerance(type, terms, std::max(largest_finite<T>(inputs[0]), largest_finite<T>(inputs[1])));
  if (any_negative(inputs[0]) || any_negative(inputs[1])) {
    tolerance.each = sums([](Wide<T> x) { return std::abs(x); }, factor);
  } else {
    tolerance.relative = factor;
  }
  return only_output(sums(std::identity(), 1), std::move(tolerance));
}

/// The distribution is the first input's. The weights are uniform: one NaN among them would hide every other fault.
void generate_weighted(Instance& instance, Input input, const Shape& weights) {
  const Task& task = instance.task;
  instance.inputs.push_back(generate_array(task.type, task.shape, input, Use::terms));
  instance.inputs.push_back(
      generate_array(task.type, weights, {Distribution::uniform, input.stream(1).seed}, Use::terms));
}

template <class T, class Term>
Array row_sums(const Array& matrix, const Array& vector, Term term, double factor) {
  const uint64_t rows = matrix.shape()[0];
  const uint64_t columns = matrix.shape()[1];
  const T* factors = vector.as<T>().data();
  Array product(matrix.type(), {rows});
  const auto sum_columns = [&](uint64_t row, uint64_t begin, uint64_t end) {
    const T* own = matrix.as<T>().data() + row * columns;
    // In blocks, so that the reference's own chain of roundings stays short.
    constexpr uint64_t block = 4096;
    Wide<T> total = 0;
    for (uint64_t first = begin; first < end; first += block) {
      Wide<T> sum = 0;
      for (uint64_t c = first; c < std::min(end, first + block); ++c) sum += term(Wide<T>(own[c]) * factors[c]);
      total += sum;
    }
    return total;
  };
  if (rows < host_threads()) {  // too few to go round, so the cores share each
    for (uint64_t row = 0; row < rows; ++row) {
      const auto parts =
          parallel_map(columns, [&](uint64_t begin, uint64_t end) { return sum_columns(row, begin, end); });
      product.as<T>()[row] = T(factor * std::accumulate(parts.begin(), parts.end(), Wide<T>(0)));
    }
    return product;
  }
  const auto multiply = [&](uint64_t row) { product.as<T>()[row] = T(factor * sum_columns(row, 0, columns)); };
  parallel_each(rows, multiply, ceil_div(default_grain, std::max<uint64_t>(columns, 1)));
  return product;
}

std::vector<Expected> gemv_reference(Instance& instance) {
  const uint64_t columns = instance.task.shape[1];
  const uint64_t chain = std::min<uint64_t>(columns, GEMV_PLAIN_COLUMNS + GEMV_PLAIN_LAUNCHES);
  return with_float_type(instance.task.type, [&]<class T>(T) {
    return products_reference<T>(instance, columns, chain, [&](auto term, double factor) {
      return row_sums<T>(instance.inputs[0], instance.inputs[1], term, factor);
    });
  });
}

std::vector<TableCase> gemv_cases(Type type, Depth depth) {
  std::vector<Shape> shapes{{0, 5}, {5, 0}, {1, 1}, {130, 516}, {4099, 3}, {3, 40009}, {2, 20000}};
  if (depth >= Depth::thorough) {
    shapes.insert(shapes.end(), {{1031, 1},
                                 {1, 1031},
                                 {1025, 4},
                                 {1023, 8},
                                 {513, 9},
                                 {257, 31},
                                 {129, 64},
                                 {33, 255},
                                 {31, 256},
                                 {17, 1028},
                                 {5, 2047},
                                 {4, 2048},
                                 {9, 2052},
                                 {3, 8192},
                                 {3, 8196},
                                 {1, 262147}});
  }
  if (depth >= Depth::large) {
    shapes.insert(shapes.end(), {{4096, 4096}, {4095, 4097}, {2200003, 2}, {1000003, 16}, {3, 2200003}, {129, 131072}});
  }
  return cases_of_shapes(type, {67, 131}, shapes);
}

/// The index that `position` stands for along an axis, or none where the boundary is zero.
std::optional<int64_t> source_of(int64_t position, int64_t extent, Boundary boundary) {
  if (position >= 0 && position < extent) return position;
  if (boundary == Boundary::zero) return std::nullopt;
  return boundary == Boundary::clamp ? std::clamp<int64_t>(position, 0, extent - 1)
                                     : (position % extent + extent) % extent;
}

template <class T, class Term>
Array window_sums(const Instance& instance, Term term, double factor) {
  const Task& task = instance.task;
  const auto rows = int64_t(task.shape[0]);
  const auto columns = int64_t(task.shape[1]);
  const auto height = int64_t(task[option::filter][0]);
  const auto width = int64_t(task[option::filter][1]);
  const Boundary boundary = task[option::boundary];
  const T* pixels = instance.inputs[0].as<T>().data();
  const T* weights = instance.inputs[1].as<T>().data();
  Array result(task.type, task.shape);
  if (result.size() == 0) return result;

  constexpr int64_t strip = 1024;  // columns at a time, which keeps the sums in the cache
  const uint64_t across = ceil_div(columns, strip);
  const auto filter_strips = [&](uint64_t begin, uint64_t end) {
    std::vector<Wide<T>> line(std::min(strip, columns) + width - 1);
    std::vector<Wide<T>> sums;
    for (uint64_t piece = begin; piece < end; ++piece) {
      const auto row = int64_t(piece / across);
      const int64_t left = int64_t(piece % across) * strip;
      const int64_t count = std::min(strip, columns - left);
      sums.assign(count, 0);
      for (int64_t fy = 0; fy < height; ++fy) {
        const auto y = source_of(row + fy - height / 2, rows, boundary);
        for (int64_t i = 0; i < count + width - 1; ++i) {
          const auto x = source_of(left + i - width / 2, columns, boundary);
          line[i] = y && x ? pixels[*y * columns + *x] : 0;
        }
        for (int64_t fx = 0; fx < width; ++fx) {
          const Wide<T> weight = weights[fy * width + fx];
          for (int64_t i = 0; i < count; ++i) sums[i] += term(weight * line[i + fx]);
        }
      }
      for (int64_t i = 0; i < count; ++i) result.as<T>()[row * columns + left + i] = T(factor * sums[i]);
    }
  };
  parallel_for(rows * across, filter_strips, ceil_div(default_grain, std::min(strip, columns)));
  return result;
}

std::vector<Expected> convolve_reference(Instance& instance) {
  const uint64_t taps = instance.inputs[1].size();
  return with_float_type(instance.task.type, [&]<class T>(T) {
    const auto sums = [&](auto term, double factor) { return window_sums<T>(instance, term, factor); };
    return products_reference<T>(instance, taps, taps, sums);
  });
}

std::vector<TableCase> convolve_cases(Type type, Depth depth) {
  std::vector<TableCase> cases{{{type, {67, 131}}, Distribution::special}, {{type, {0, 5}}}};
  const auto add = [&](const Shape& shape, const Shape& filter, Boundary boundary) {
    cases.push_back({{type, shape, {option::boundary(boundary), option::filter(filter)}}});
  };
  add({70, 264}, {5, 5}, Boundary::zero);
  add({69, 263}, {5, 5}, Boundary::periodic);
  add({19, 23}, {3, 9}, Boundary::periodic);
  if (depth == Depth::brief) return cases;
  for (const Boundary boundary : all_boundaries) {
    for (const Shape& filter : {Shape{3, 3}, Shape{5, 5}, Shape{7, 7}, Shape{11, 5}}) {
      for (const Shape& shape : {Shape{1, 1}, Shape{2, 3}, Shape{32, 128}, Shape{67, 260}})
        add(shape, filter, boundary);
    }
    add({1, 1031}, {1, 31}, boundary);
    add({1031, 1}, {5, 5}, boundary);
    add({9, 17}, {1, 1}, boundary);
    add({9, 17}, {31, 33}, boundary);
  }
  if (depth == Depth::thorough) return cases;
  add({2048, 2048}, {5, 5}, Boundary::clamp);
  add({2047, 2051}, {7, 7}, Boundary::periodic);
  add({1000, 1001}, {9, 9}, Boundary::zero);
  add({2200003, 2}, {3, 3}, Boundary::zero);
  return cases;
}

/// Each half as a float, or each float as the nearest half.
Array in_other_width(const Array& array) {
  const bool widens = array.type() == Type::f16;
  Array other(widens ? Type::f32 : Type::f16, array.shape());
  parallel_each(array.size(), [&](uint64_t i) {
    if (widens) other.as<float>()[i] = decode_float16(Type::f16, array.as<uint16_t>()[i]);
    if (!widens) other.as<uint16_t>()[i] = encode_float16(Type::f16, array.as<float>()[i]);
  });
  return other;
}

/// Tensor cores cut sums short instead of rounding them, and such errors add up where the sums only grow. So halves
/// get a right matrix of random signs, for which the bound on generated data holds.
void generate_matmul(Instance& instance, Input input) {
  const Task task = instance.task;
  Instance floats{{widened(task.type), {task.shape[0], task.shape[1]}}};
  generate_weighted(floats, input, {task.shape[1], task.shape.back()});
  instance.inputs = std::move(floats.inputs);
  if (task.type != Type::f16) return;
  for (Array& matrix : instance.inputs) matrix = in_other_width(matrix);
  const std::span<uint16_t> right = instance.inputs[1].as<uint16_t>();
  parallel_each(right.size(), [=](uint64_t i) { right[i] ^= uint16_t(random_bits(input.seed + 2, i) & 0x8000); });
}

void adopt_matmul(Instance& instance) {
  const Shape& left = instance.inputs[0].shape();
  const Shape& right = instance.inputs[1].shape();
  if (left.size() != 2 || right.size() != 2 || left[1] != right[0]) {
    throw Error(Failure::usage,
                "matmul takes an MxK and a KxN matrix, not " + to_string(left) + " and " + to_string(right));
  }
  instance.task.shape = {left[0], left[1], right[1]};
}

std::vector<Expected> matmul_reference(Instance& instance) {
  const bool halves = instance.task.type == Type::f16;
  Instance widened_halves{{Type::f32}, {}, instance.generated};
  for (size_t i = 0; halves && i < 2; ++i) widened_halves.inputs.push_back(in_other_width(instance.inputs[i]));
  const Instance& floats = halves ? widened_halves : instance;
  const uint64_t depth = instance.task.shape[1];
  // An addition that is cut short errs by as much as two that are rounded.
  const uint64_t chain = halves && !instance.generated ? 2 * depth : depth;
  return with_float_type(floats.task.type, [&]<class T>(T) {
    return products_reference<T>(floats, depth, chain, [&](auto term, double factor) {
      return matrix_product(floats.inputs[0], floats.inputs[1], term(-1.0) > 0, factor);
    });
  });
}

std::vector<TableCase> matmul_cases(Type type, Depth depth) {
  std::vector<Shape> shapes{{0, 5, 3}, {5, 0, 3}, {1, 1, 1}, {64, 40, 136}, {131, 19, 3}, {2, 1031, 5}};
  if (depth >= Depth::thorough)
    shapes.insert(shapes.end(), {{3, 5, 0}, {128, 64, 256}, {129, 7, 257}, {1031, 4, 12}, {5, 8, 1028}, {1, 20011, 1}});
  if (depth >= Depth::large) {
    shapes.insert(shapes.end(),
                  {{1000, 1000, 1000}, {1001, 515, 1003}, {2304, 256, 4096}, {4099, 70, 2050}, {3, 300007, 2}});
  }
  return cases_of_shapes(type, {37, 29, 43}, shapes);
}

}  // namespace

Problem matmul_problem() {
  const auto cube = [](uint64_t count) { return Shape(3, uint64_t(std::sqrt(double(count)))); };
  return {.default_type = Type::f32,
          .default_shape = cube,
          .size_divisor = 4,
          .generate = generate_matmul,
          .adopt = adopt_matmul,
          .reference = matmul_reference,
          .operations = [](const Task& task) { return 2 * element_count(task.shape); },
          .cases = matmul_cases};
}

Problem gemv_problem() {
  const auto generate = [](Instance& instance, Input input) {
    generate_weighted(instance, input, {instance.task.shape[1]});
  };
  return {.default_type = Type::f32,
          .default_shape = square_shape,
          .generate = generate,
          .reference = gemv_reference,
          .cases = gemv_cases};
}

Problem convolve_problem() {
  const auto generate = [](Instance& instance, Input input) {
    generate_weighted(instance, input, instance.task[option::filter]);
  };
  const auto adopt = [](Instance& instance) { instance.task.set(option::filter, instance.inputs[1].shape()); };
  return {.default_type = Type::f32,
          .default_shape = square_shape,
          .generate = generate,
          .adopt = adopt,
          .reference = convolve_reference,
          .cases = convolve_cases};
}

}  // namespace twinbench
