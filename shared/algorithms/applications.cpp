#include "algorithms/applications.hpp"

#include <algorithm>

#include "twinbench/error.hpp"

namespace twinbench {

uint64_t point_count(const Task& task, std::string_view algorithm) {
  if (task.shape.size() == 2 && task.shape[1] == 3) return task.shape[0];
  throw Error(Failure::usage, std::string(algorithm) + " takes Nx3 points, not " + to_string(task.shape));
}

uint64_t indexed_length(const Task& task, std::string_view algorithm) {
  if (task.shape.size() != 1) {
    throw Error(Failure::usage, std::string(algorithm) + " takes a list of values, not " + to_string(task.shape));
  }
  if (is_float(task[option::index_type])) {
    throw Error(Failure::usage, "indices must be integers, not " + std::string(name(task[option::index_type])));
  }
  return task.given(option::length).value_or(task.shape[0]);
}

uint64_t index_limit(Type type, uint64_t length) {
  return type == Type::i32 ? std::min(length, uint64_t{1} << 31) : length;
}

uint64_t striding_groups(const PlanBuilder& plan, uint64_t tiles, uint32_t per_multiprocessor) {
  const Capabilities& device = plan.device();
  const uint32_t guess = device.few_threads ? 2 : 64;
  const uint64_t wanted = uint64_t{device.multiprocessors != 0 ? device.multiprocessors : guess} * per_multiprocessor;
  constexpr uint64_t most_turns = 1024;
  return std::clamp(wanted, ceil_div(tiles, most_turns), tiles);
}

}  // namespace twinbench
