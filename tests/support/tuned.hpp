// For tests that steer a tuned plan down one of its paths.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "harness/measure/trial.hpp"
#include "tests/support/devices.hpp"

namespace twinbench::test {

using Tamper = std::function<void(Plan&)>;

/// Edits the parameter struct of that size in each launch of `kernel`: the last, if two are as long.
template <class Params, class Edit>
Tamper editing(const std::string& kernel, Edit edit) {
  return [=](Plan& plan) {
    int edited = 0;
    for (Step& step : plan.steps) {
      auto& dispatch = std::get<Dispatch>(step.work);
      if (dispatch.kernel.name != kernel) continue;
      const auto argument = std::find_if(dispatch.arguments.rbegin(), dispatch.arguments.rend(), [](const Argument& a) {
        const auto* given = std::get_if<ValueArgument>(&a);
        return given != nullptr && given->bytes.size() == sizeof(Params);
      });
      if (argument == dispatch.arguments.rend()) continue;
      Params params;
      std::memcpy(&params, std::get<ValueArgument>(*argument).bytes.data(), sizeof(params));
      edit(params);
      *argument = value(params);
      ++edited;
    }
    REQUIRE(edited > 0);
  };
}

/// Checks the tuned variant on every device, and returns what each made.
std::vector<Arrays> check_tuned(const Trial& trial, const Tuning& tuning, const Tamper& tamper = {},
                                const std::vector<Device*>& on = devices());

/// The same, and that the radix passes left `wanted` in one word of their state, which shows the way that they took.
void check_state(const Trial& trial, const Tuning& tuning, uint32_t word, uint32_t wanted, const Tamper& tamper = {},
                 const std::vector<Device*>& on = devices());

/// Runs the steps that share a barrier one by one, the last first.
void reverse_overlapping(Plan& plan);

/// Settings under which a sort of few keys tries steps.
Tuning by_steps();

constexpr uint32_t no_pass = 0;
/// Checks the result under `by_steps`, and the passes that ran. The draws are the same in every process.
void check_passes_run(uint32_t passes, const Trial& trial, const std::vector<Device*>& on = devices());

Trial trial_of(const char* algorithm, const Task& task, Distribution distribution = Distribution::uniform);
Trial trial_with(const char* algorithm, Array input);

/// The same inputs of a sort, in descending order.
Trial descending(const Trial& sort);

template <class T, class F>
Trial trial_from(const char* algorithm, uint64_t count, F key_at, std::optional<Type> value_type = {}) {
  std::vector<T> keys(count);
  for (uint64_t i = 0; i < count; ++i) keys[i] = T(key_at(i));
  Arrays inputs;
  inputs.push_back(Array::of(keys));
  if (value_type) inputs.push_back(generate_array(*value_type, {count}, {}, Use::keys));
  return {find_problem(algorithm), adopt_inputs(find_problem(algorithm), {}, std::move(inputs))};
}

}  // namespace twinbench::test
