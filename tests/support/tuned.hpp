// For tests that steer a tuned plan down one of its paths.
#pragma once

#include <doctest/doctest.h>

#include <cstring>
#include <functional>

#include "harness/measure/trial.hpp"

namespace twinbench::test {

using Tamper = std::function<void(Plan&)>;

/// Edits the parameter struct, the last argument, of each launch of `kernel`.
template <class Params, class Edit>
Tamper editing(const std::string& kernel, Edit edit) {
  return [=](Plan& plan) {
    int edited = 0;
    for (Step& step : plan.steps) {
      auto& dispatch = std::get<Dispatch>(step.work);
      if (dispatch.kernel.name != kernel) continue;
      Params params;
      std::memcpy(&params, std::get<ValueArgument>(dispatch.arguments.back()).bytes.data(), sizeof(params));
      edit(params);
      dispatch.arguments.back() = value(params);
      ++edited;
    }
    REQUIRE(edited > 0);
  };
}

/// Checks the tuned variant on every device, and returns what each made.
std::vector<Arrays> check_tuned(const Trial& trial, const Tuning& tuning, const Tamper& tamper = {});

/// The same, and that the radix passes left `wanted` in one word of their state, which shows the way that they took.
void check_state(const Trial& trial, const Tuning& tuning, uint32_t word, uint32_t wanted, const Tamper& tamper = {});

Trial trial_of(const char* algorithm, const Task& task, Distribution distribution = Distribution::uniform);
Trial trial_with(const char* algorithm, Array input);

}  // namespace twinbench::test
