// Faults that GPU projects have been known to ship, each with its right value written out, over every variant.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "harness/measure/fit.hpp"
#include "tests/check/floats.hpp"
#include "tests/support/contenders.hpp"
#include "twinbench/error.hpp"
#include "twinbench/sources.hpp"

namespace twinbench {
namespace {

using test::inf;
using test::nan;

TEST_SUITE_BEGIN("compute");

template <class T>
std::vector<T> counting(uint64_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

template <class T>
Trial trial_of(const std::string& algorithm, const Task& options, const std::vector<std::vector<T>>& values) {
  Arrays inputs;
  for (const auto& input : values) {
    inputs.push_back(Array::of(input, options.shape.empty() ? Shape{input.size()} : options.shape));
  }
  const Problem& problem = find_problem(algorithm);
  return {problem, adopt_inputs(problem, options, std::move(inputs))};
}

/// Runs every variant that takes the type, and requires that the judge passes each.
void for_each_result(const Trial& trial, const std::function<void(const Outcome&)>& visit) {
  if (test::is_left_out(trial.task().type)) return;
  const Algorithm& algorithm = find_algorithm(trial.problem().name);
  for (const Contender& who : test::contenders(algorithm)) {
    if (std::ranges::count(who.variant->types, trial.task().type) == 0) continue;
    const Outcome outcome =
        trial.run(*who.device, make_plan(algorithm, *who.variant, trial.task(), who.device->capabilities()));
    INFO(algorithm.name, " ", test::label(who));
    CHECK(outcome.verdict.report() == "");
    visit(outcome);
  }
}

/// The reference and every variant must give `right`: bit for bit, or with `any_bits` any zero and any NaN.
template <class T>
void expect(const std::string& algorithm, const Task& options, const std::vector<std::vector<T>>& inputs,
            const std::vector<T>& right, bool any_bits = false) {
  const Trial trial = trial_of(algorithm, options, inputs);
  const Array wanted = Array::of(right);
  const auto check = [&](const Array& result) {
    CHECK(compare(algorithm, result, wanted, {.exact = !any_bits}).report() == algorithm + ": right\n");
  };
  check(trial.expected()[0].values);
  for_each_result(trial, [&](const Outcome& outcome) { check(outcome.outputs[0]); });
}

TEST_CASE("pitfall: more workgroups than one axis allows") {
  constexpr uint64_t count = 16776961;
  expect<uint32_t>("add", {}, {counting<uint32_t>(count), std::vector<uint32_t>(count, 1)},
                   counting<uint32_t>(count, 1));
}

TEST_CASE("pitfall: an array larger than a storage binding") {
  const Algorithm& reduce = find_algorithm("reduce");
  const Capabilities& vulkan = test::vulkan_device().capabilities();
  const uint64_t count = vulkan.software ? (1U << 25) + 1 : 1U << 30;
  const Task task{Type::u32, {count}};
  for (const Contender& who : test::contenders(reduce)) {
    INFO(test::label(who));
    const Capabilities& device = who.device->capabilities();
    try {
      const Plan plan = plan_within({~uint64_t{0}, ~uint64_t{0}}, reduce, *who.variant, task, device);
      Workspace workspace(*who.device, reduce.operands(task), plan.scratch_bytes);
      PlanBuilder ones(device);
      ones.fill({0, 0, count * 4}, 1);
      who.device->prepare(ones.finish(), workspace.memory())->run();
      who.device->prepare(plan, workspace.memory())->run();
      CHECK(workspace.download()[0].as<uint32_t>()[0] == count);
    } catch (const Error& error) {
      const std::string refusal = error.what();
      INFO(refusal);
      CHECK(error.failure() == Failure::unsupported);
      CHECK(who.variant->name != "tuned");
      CHECK(refusal.ends_with("the limit is " + std::to_string(device.limits.binding_bytes) +
                              "; the largest size that fits is " + std::to_string(device.limits.binding_bytes / 4)));
    }
  }
}

TEST_CASE("pitfall: integers wrap in their own type") {
  expect<uint32_t>("scan", {}, {{4294967295, 1, 1}}, {4294967295, 0, 1});
  expect<int32_t>("scan", {}, {{INT32_MAX, 1, -1}}, {INT32_MAX, INT32_MIN, INT32_MAX});
  expect<int64_t>("reduce", {}, {{INT64_MAX, 1}}, {INT64_MIN});
  expect<int32_t>("add", {}, {{INT32_MAX}, {1}}, {INT32_MIN});
}

TEST_CASE("pitfall: the identities of min and max") {
  expect<float>("reduce", {.options = {option::op(Op::min)}}, {std::vector<float>(10, inf)}, {inf});
  expect<float>("reduce", {.options = {option::op(Op::max)}}, {std::vector<float>(10, -inf)}, {-inf});
  expect<float>("reduce", {.options = {option::op(Op::max)}}, {{-3, -1, -2}}, {-1});
  expect<double>("reduce", {.options = {option::op(Op::max)}}, {{-3, -1, -2}}, {-1});
  expect<int32_t>("reduce", {.options = {option::op(Op::max)}}, {{-3, -1, -2}}, {-1});
  expect<int64_t>("reduce", {.options = {option::op(Op::max)}}, {{INT64_MIN}}, {INT64_MIN});
  expect<uint64_t>("reduce", {.options = {option::op(Op::min)}}, {{UINT64_MAX}}, {UINT64_MAX});
  expect<float>("scan", {.options = {option::op(Op::max), option::exclusive(true)}}, {{-3, -1, -2}}, {-inf, -3, -1});
  expect<uint32_t>("scan", {.options = {option::op(Op::min), option::exclusive(true)}}, {{7, 5}}, {UINT32_MAX, 7});
}

TEST_CASE("pitfall: NaN and the two zeros") {
  for (const Op op : all_ops) {
    expect<float>("reduce", {.options = {option::op(op)}}, {{3, nan, 7}}, {nan}, true);
    expect<double>("reduce", {.options = {option::op(op)}}, {{3, -nan, 7}}, {nan}, true);
    expect<float>("scan", {.options = {option::op(op)}}, {{3, nan, 7}}, {3, nan, nan}, true);
  }
  expect<float>("unique", {}, {{nan}}, {nan}, true);
  expect<float>("unique", {}, {{-0.F, 0}}, {0}, true);
  expect<float>("unique", {}, {{-nan, inf, 0, nan, -inf, -0.F}}, {-inf, 0, inf, nan}, true);
  expect<float>("sort", {}, {{nan, 0, -nan, -0.F, -inf, 0, inf}}, {-inf, 0, -0.F, 0, inf, nan, -nan});
}

TEST_CASE("pitfall: subnormals are kept, or their flush is reported") {
  const auto tiny = std::bit_cast<float>(0x00400000);
  for_each_result(trial_of<float>("add", {}, {{tiny}, {tiny}}), [](const Outcome& outcome) {
    CHECK(outcome.outputs[0].as<uint32_t>()[0] == (outcome.verdict.flushed() == 1 ? 0 : 0x00800000));
  });
  expect<float>("transpose", {.shape = {2, 2}}, {{tiny, -tiny, -0.F, 1}}, {tiny, -0.F, -tiny, 1});
  expect<float>("sort", {}, {{tiny, 0, -tiny, tiny / 2}}, {-tiny, 0, tiny / 2, tiny});
  expect<float>("unique", {}, {{tiny, 0, -tiny, tiny}}, {-tiny, 0, tiny});
}

TEST_CASE("pitfall: a sum that cancels") {
  for_each_result(trial_of<float>("reduce", {}, {{0x1p24F, 1, -0x1p24F}}), [](const Outcome& outcome) {
    const float sum = outcome.outputs[0].as<float>()[0];
    CHECK((sum == 0 || sum == 1));
  });
}

TEST_CASE("pitfall: the remainder of a negative index") {
  Task options{.options = {option::weights({0, 1}), option::boundary(Boundary::periodic)}};
  expect<float>("stencil", options, {{1, 2, 3, 4, 5}}, {7, 4, 6, 8, 5});
  options.shape = {5, 1};
  expect<float>("stencil", options, {{1, 2, 3, 4, 5}}, {9, 8, 12, 16, 15});
  options.shape = {5, 1, 1};
  expect<float>("stencil", options, {{1, 2, 3, 4, 5}}, {11, 12, 18, 24, 25});
}

TEST_CASE("pitfall: an assumed subgroup width") {
  expect<uint32_t>("scan", {}, {std::vector<uint32_t>(257, 1)}, counting<uint32_t>(257, 1));
  const std::vector<uint32_t> ascending = counting<uint32_t>(1000);
  expect<uint32_t>("sort", {}, {{ascending.rbegin(), ascending.rend()}}, ascending);
  expect<uint32_t>("unique", {}, {{0, 2, 5, 3, 3, 7, 4, 4, 5, 3, 2, 2, 1, 1, 0, 2}}, {0, 1, 2, 3, 4, 5, 7});
}

TEST_CASE("pitfall: a return before a barrier") {
  for (const uint32_t count : {1, 255, 257}) expect<uint32_t>("reduce", {}, {std::vector<uint32_t>(count, 1)}, {count});
}

TEST_CASE("pitfall: state left by the run before") {
  for (const Problem& problem : problems()) {
    const Algorithm& algorithm = find_algorithm(problem.name);
    const Task task{problem.default_type, problem.shape_for(9001)};
    const Trial first(problem, task, {});
    for (const Contender& who : test::contenders(algorithm)) {
      if (std::ranges::count(who.variant->types, task.type) == 0) continue;  // the rungs for tensor cores
      INFO(problem.name, " ", test::label(who));
      const Plan plan = make_plan(algorithm, *who.variant, first.task(), who.device->capabilities());
      Workspace workspace(*who.device, first.operands(), plan.scratch_bytes);
      const auto prepared = who.device->prepare(plan, workspace.memory());
      for (uint32_t round = 0; round < (problem.name == "scan" ? 100 : 3); ++round) {
        const Trial fresh(problem, task, {.seed = round + 2});
        // Where the data decides an operand's size, the prepared plan fits only the first data.
        const Trial& trial = fresh.task()[option::capacity] == first.task()[option::capacity] ? fresh : first;
        workspace.upload(trial.inputs());
        // Scratch holds zeros, then what the last run left, then noise.
        if (round != 1) workspace.poison(round == 0 ? 0 : uint32_t(random_bits(0, round)));
        prepared->run();
        REQUIRE(trial.inspect(workspace).verdict.report() == "");
      }
    }
  }
}

TEST_SUITE_END();

// A software device runs a workgroup's threads in order, which hides many a missing barrier, and it never runs CUDA.
TEST_CASE("pitfall: a barrier that only one twin has") {
  const auto occurrences = [](std::string_view text, std::string_view word) {
    size_t count = 0;
    for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
    return count;
  };
  std::map<std::string, std::vector<size_t>> barriers;
  for (const SourceFile& file : kernel_sources()) {
    const bool cuda = file.path.starts_with("cuda/kernels/");
    std::string_view kernel = file.path.substr(file.path.find('/', cuda ? 5 : 0) + 1);
    kernel = kernel.substr(0, kernel.rfind('.'));
    barriers[std::string(kernel)].push_back(occurrences(file.text, cuda ? "__syncthreads" : " barrier()"));
  }
  REQUIRE(barriers.at("scan/blelloch").size() == 2);
  for (const auto& twins : barriers) {
    INFO(twins.first);
    CHECK(twins.second.front() == twins.second.back());
  }
}

}  // namespace
}  // namespace twinbench
