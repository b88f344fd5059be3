#include "harness/problems/toolkit.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "harness/base/parallel.hpp"

namespace twinbench {

double sum_error_factor(Type type, uint64_t terms, bool generated) {
  const auto count = double(std::max<uint64_t>(terms, 1));
  const double in_a_thread = std::min(count, generated ? 24.0 : 64.0);
  const double in_trees = std::log2(count);
  const double chain = std::min(count / 256, 0x1p14);
  return (in_a_thread + in_trees + (generated ? std::sqrt(chain) : chain)) * unit_roundoff(type);
}

double reduction_error_factor(Type type, uint64_t terms) {
  return std::min(24 * unit_roundoff(type), sum_error_factor(type, terms, true));
}

double serial_error_factor(Type type, uint64_t chain, bool generated) {
  const double roundings = double(chain) + 2;  // a product, and the reference itself
  return (generated ? std::min(roundings, 8 + 2.5 * std::sqrt(roundings)) : roundings) * unit_roundoff(type);
}

Tolerance underflow_tolerance(Type type, uint64_t terms, double gain) {
  const double each = double(terms) * smallest_normal(type);
  return {.exact = false, .absolute = 2 * unit_roundoff(type) * each, .flush = each * (gain + 2)};
}

Tolerance same_value(Type type) { return {.exact = !is_float(type)}; }

Tolerance same_value_or_flushed(Type type) { return {.exact = !is_float(type), .flush = 2 * smallest_normal(type)}; }

bool any_negative(const Array& floats) {
  std::atomic<bool> found = false;
  with_float_type(floats.type(), [&]<class T>(T) {
    const T* data = floats.as<T>().data();
    parallel_for(floats.size(), [&](uint64_t begin, uint64_t end) {
      if (!found && std::any_of(data + begin, data + end, [](T x) { return x < 0; })) found = true;
    });
  });
  return found;
}

std::vector<Expected> only_output(Array values, Tolerance tolerance) {
  std::vector<Expected> outputs;
  outputs.push_back({std::move(values), std::move(tolerance)});
  return outputs;
}

void cut_to_count(const Task& /*task*/, Arrays& outputs) {
  outputs[0].reshape({std::min<uint64_t>(outputs[1].as<uint32_t>()[0], outputs[0].size())});
}

Shape square_shape(uint64_t count) {
  if (count == 0) return {0, 0};
  const uint64_t rows =
      std::has_single_bit(count) ? uint64_t{1} << (std::countr_zero(count) / 2) : uint64_t(std::sqrt(double(count)));
  return {rows, ceil_div(count, rows)};
}

std::vector<TableCase> cases_of_shapes(Type type, const Shape& special, const std::vector<Shape>& shapes) {
  std::vector<TableCase> cases{{{type, special}, Distribution::special}};
  for (const Shape& shape : shapes) cases.push_back({{type, shape}});
  return cases;
}

void add_counted_cases(std::vector<TableCase>& cases, Task task, Depth depth) {
  const auto add = [&](uint64_t capacity, uint64_t count, Distribution distribution) {
    task.shape = {capacity};
    task.set(option::count, count);
    cases.push_back({task, distribution});
  };
  add(40009, 9001, Distribution::special);
  add(257, 1000, Distribution::narrow);
  if (depth == Depth::brief) return;
  for (const uint64_t capacity : {257, 4099, 120011}) {
    for (const uint64_t count : {0, 1, 255}) add(capacity, count, Distribution::uniform);
  }
  add(120011, 65536, Distribution::narrow);
  add(120011, UINT32_MAX, Distribution::uniform);
  if (depth == Depth::thorough) return;
  for (const uint64_t count : {0, 4099, 1000003, (1 << 24) + 1}) add((1 << 24) + 43, count, Distribution::uniform);
  add((1 << 24) + 43, (1 << 23) + 5, Distribution::narrow);
}

std::vector<uint64_t> edge_sizes(Depth depth) {
  std::vector<uint64_t> sizes{0, 1, 257, 4099, 40009};
  if (depth >= Depth::thorough) {
    sizes.insert(sizes.end(), {2,    3,    5,    7,    9,    17,   31,   32,   33,    255,   256,   511,   513,
                               1023, 1024, 1025, 2049, 4095, 4096, 8191, 8193, 16384, 16385, 32767, 32769, 262147});
  }
  if (depth >= Depth::large) sizes.insert(sizes.end(), {1 << 20, (1 << 22) - 1, (1 << 24) + 43});
  std::sort(sizes.begin(), sizes.end());
  return sizes;
}

}  // namespace twinbench
