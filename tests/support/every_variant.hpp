// Runs given arrays through every variant of an algorithm, on every device, without the harness's reference.
#pragma once

#include <doctest/doctest.h>

#include "harness/measure/workspace.hpp"
#include "tests/support/devices.hpp"

namespace twinbench::test {

template <class... Each>
Arrays arrays(Each... each) {
  Arrays all;
  (all.push_back(std::move(each)), ...);
  return all;
}

template <class T>
std::vector<T> elements(const Array& array) {
  return {array.as<T>().begin(), array.as<T>().end()};
}

/// Calls `check` with each run's outputs. `task` takes its type and shape from the first input.
inline void for_every_variant(std::string_view name, Task task, const Arrays& inputs,
                              const std::function<void(Arrays&)>& check) {
  const Algorithm& algorithm = find_algorithm(name);
  task.type = inputs[0].type();
  task.shape = inputs[0].shape();
  for (Device* device : devices()) {
    for (const Variant& variant : algorithm.variants) {
      INFO(algorithm.name, " ", variant.name, device->capabilities().api == Api::cuda ? " on CUDA" : " on Vulkan");
      const Plan plan = make_plan(algorithm, variant, task, device->capabilities());
      Workspace workspace(*device, algorithm.operands(task), plan.scratch_bytes);
      workspace.upload(inputs);
      device->prepare(plan, workspace.memory())->run();
      CHECK(workspace.damage(inputs).empty());
      Arrays outputs = workspace.download();
      check(outputs);
    }
  }
}

}  // namespace twinbench::test
