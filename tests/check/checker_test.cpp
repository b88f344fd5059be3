// The judge itself: wrong answers must fail, for every problem, and a mismatch must say where it is.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "harness/base/twins.hpp"
#include "harness/problems/toolkit.hpp"
#include "params/gemv.h"
#include "params/indexed.h"
#include "tests/check/floats.hpp"
#include "tests/support/contenders.hpp"

namespace twinbench {
namespace {

using test::inf;
using test::nan;

Comparison compare_floats(const std::vector<float>& actual, const std::vector<float>& expected,
                          const Tolerance& tolerance, bool may_flush = false) {
  return compare("y", Array::of(actual), Array::of(expected), tolerance, may_flush);
}

/// The reference's own outputs, with the largest one changed by `spoil`.
bool passes_after(const Trial& trial, const std::function<void(Array&)>& spoil) {
  Arrays outputs;
  for (const Expected& expected : trial.expected()) outputs.push_back(expected.values.clone());
  spoil(*std::ranges::max_element(outputs, {}, &Array::size));
  return trial.judge(outputs, true).passed();
}

TEST_CASE("zeros, NaNs, a shift by one and a lost last tile fail, in every problem and at every size") {
  const auto set_last = [](uint64_t count, int byte) {
    return [=](Array& array) {
      const auto tail = array.bytes().last(std::min(count, array.size()) * size_of(array.type()));
      std::memset(tail.data(), byte, tail.size());
    };
  };
  const auto shift = [](Array& array) {
    std::shift_right(array.bytes().begin(), array.bytes().end(), size_of(array.type()));
    std::memset(array.bytes().data(), 0, size_of(array.type()));
  };
  for (const Problem& problem : problems()) {
    for (const Type type : find_algorithm(problem.name).variant("tuned").types) {
      for (const uint64_t count : {30, 1031, type == problem.default_type ? 70001 : 300}) {
        INFO(problem.name, " ", name(type), " ", count);
        const Trial trial(problem, {type, problem.shape_for(count)}, {});
        CHECK(passes_after(trial, [](Array&) {}));
        CHECK(!passes_after(trial, set_last(~uint64_t{0}, 0)));
        CHECK(!passes_after(trial, set_last(~uint64_t{0}, 0xff)));
        CHECK(!passes_after(trial, shift));
        CHECK(!passes_after(trial, set_last(256, 0)));
      }
    }
  }
}

TEST_CASE("a float sum that drops or doubles a tile fails") {
  for (const char* algorithm : {"reduce", "scan"}) {
    for (const auto& [count, tile] : {std::pair{1031, 1}, std::pair{1 << 20, 32}}) {
      const Trial trial(find_problem(algorithm), {Type::f32, {uint64_t(count)}}, {});
      float lost = 0;
      for (const float term : trial.inputs()[0].as<float>().last(tile)) lost += term;
      CHECK(!passes_after(trial, [&](Array& sums) { sums.as<float>().back() -= lost; }));
      CHECK(!passes_after(trial, [&](Array& sums) { sums.as<float>().back() += lost; }));
    }
  }
}

/// The tuned plan's first kernel of its own, on `device`.
Dispatch tuned_dispatch(const std::string& algorithm, const Task& task, const Capabilities& device) {
  const Algorithm& found = find_algorithm(algorithm);
  const Plan plan = make_plan(found, found.variant("tuned"), task, device);
  const auto is_own = [&](const Step& step) { return step.label().starts_with(algorithm); };
  return std::get<Dispatch>(std::ranges::find_if(plan.steps, is_own)->work);
}

// Generated terms average 1. A quarter of a tile is left for the error that a right sum has.
TEST_CASE("up to the stated sizes, the bound of a sum is less than a tile of the tuned kernels") {
  const Capabilities h100 = typical_gpu();
  Capabilities other_gpu = h100;
  other_gpu.nvidia = false;
  Capabilities software = other_gpu;
  software.few_threads = software.slow_compiler = software.limited_loops = true;
  for (const auto& row : {std::pair{h100, 31}, std::pair{other_gpu, 28}, std::pair{software, 26}}) {
    for (int bits = 10; bits <= row.second; ++bits) {
      for (const Type type : {Type::f32, Type::f64}) {
        const uint64_t count = (uint64_t{1} << bits) + 1;
        INFO(name(type), " ", count, " on a device that takes 2^", row.second);
        const auto tile = [&](const char* algorithm) {
          const std::vector<uint32_t> constants =
              tuned_dispatch(algorithm, {type, {count}}, row.first).kernel.constants;
          return double(constants.at(1) * constants.at(2)) * 16 / size_of(type);  // threads, and 16-byte vectors
        };
        CHECK(reduction_error_factor(type, count) * double(count) < 0.76 * tile("reduce"));
        if (type == Type::f32 && bits > 29) continue;  // docs/checking.md states this limit
        CHECK(sum_error_factor(type, count, true) * double(count) < 0.76 * tile("scan"));
      }
    }
  }
  const auto relative = [](const char* algorithm, const Shape& shape) {
    return Trial(find_problem(algorithm), {Type::f32, shape}, {}).expected()[0].tolerance.relative;
  };
  CHECK(relative("reduce", {1031}) == reduction_error_factor(Type::f32, 1031));
  CHECK(Trial(find_problem("reduce"), {Type::f32, {1031}}, {Distribution::sorted}).expected()[0].tolerance.relative ==
        sum_error_factor(Type::f32, 1031, true));
  CHECK(relative("scan", {1031}) == sum_error_factor(Type::f32, 1031, true));

  // The relative bound of gemv grows no further than this, and a workgroup's tile is a chunk of a row.
  const double longest_chain = relative("gemv", {1, 20000});
  CHECK(longest_chain == relative("gemv", {1, 40000}));
  for (int bits = 10; bits <= 31; ++bits) {
    const uint64_t columns = uint64_t{1} << bits;
    const Dispatch gemv = tuned_dispatch("gemv", {Type::f32, {(uint64_t{1} << 31) / columns, columns}}, h100);
    GemvParams params{};
    std::memcpy(&params, std::get<ValueArgument>(gemv.arguments.back()).bytes.data(), sizeof params);
    CHECK(longest_chain * double(columns) < 0.76 * params.chunk);
  }
}

TEST_CASE("a doubled last tile fails in every float algorithm, and a dropped tile of terms in scatter") {
  for (const Problem& problem : problems()) {
    if (problem.name == "histogram" || problem.name == "neighbors") continue;  // their results are integers
    INFO(problem.name);
    const Trial trial(problem, {Type::f32, problem.shape_for(4099)}, {});
    CHECK(!passes_after(trial, [](Array& array) {
      for (float& x : array.as<float>().last(std::min<uint64_t>(array.size(), 256))) x *= 2;
    }));
  }
  const Trial scatter(find_problem("scatter"), {Type::f32, {70001}}, {Distribution::skewed});
  CHECK(!passes_after(scatter, [&](Array& sums) {
    const Arrays& inputs = scatter.inputs();
    for (uint64_t i = 0; i < INDEXED_THREADS; ++i)
      sums.as<float>()[inputs[1].as<uint32_t>()[i]] -= inputs[0].as<float>()[i];
  }));
}

TEST_CASE("the bound of a sum follows the magnitudes, not the result") {
  Arrays inputs;
  inputs.push_back(Array::of<float>({0x1p24F, 1, -0x1p24F}));
  const Problem& reduce = find_problem("reduce");
  const Trial trial(reduce, adopt_inputs(reduce, {}, std::move(inputs)));
  for (const float result : {0.F, 1.F, 100.F, nan, inf}) {
    CHECK(passes_after(trial, [&](Array& sum) { sum.as<float>()[0] = result; }) == (result <= 1));
  }
}

TEST_CASE("a trial asks for room for what it holds, and for no more than three times its inputs and outputs") {
  std::vector<std::pair<const Problem*, Task>> rows;
  for (const Problem& problem : problems()) rows.push_back({&problem, {problem.default_type, problem.shape_for(1031)}});
  for (const uint64_t length : {1, 3000, 3001, 100000}) {
    rows.push_back({&find_problem("scatter"), {Type::f64, {1000}, {option::length(length)}}});
  }
  for (const auto& row : rows) {
    INFO(row.first->name, " ", task_flags(find_algorithm(row.first->name), row.second));
    const Trial trial(*row.first, row.second, {Distribution::special});  // negative terms need a bound for each sum
    uint64_t operands = 0;
    uint64_t held = 0;
    for (const Operand& operand : trial.operands()) {
      operands += operand.bytes();
      held += operand.bytes() * (operand.output ? 2 : 1);
    }
    for (const auto& [values, tolerance] : trial.expected()) {
      held += values.bytes().size() + (tolerance.each ? tolerance.each->bytes().size() : 0);
      held += std::span(tolerance.some).size_bytes();
    }
    CHECK(held <= Trial::host_bytes_needed(trial.operands()));
    CHECK(Trial::host_bytes_needed(trial.operands()) <= 3 * operands);
  }
}

TEST_CASE("no tolerance lets a NaN or an infinity pass for a number") {
  const Tolerance anything{.exact = false, .ulps = ~uint64_t{0}, .absolute = inf, .relative = inf, .flush = inf};
  CHECK(compare_floats({nan, 1, inf, 1, inf, inf}, {1, nan, 1, inf, -inf, nan}, anything, true).wrong == 6);
  CHECK(compare_floats({-nan, inf, -0.F}, {nan, inf, 0}, same_value(Type::f32)).passed());
  CHECK(compare_floats({-nan, inf, -0.F}, {nan, inf, 0}, {}).wrong == 2);
  CHECK(compare_floats({std::bit_cast<float>(poison_word)}, {nan}, anything).unwritten == 1);
}

TEST_CASE("a flushed subnormal passes only where flushing is legal, and is counted") {
  const Tolerance tolerance{.exact = false, .flush = 2 * smallest_normal(Type::f32)};
  CHECK(compare_floats({0, 1}, {0x1p-126F, 1}, tolerance, true).flushed == 1);
  CHECK(compare_floats({0, 1}, {0x1p-126F, 1}, tolerance, true).passed());
  CHECK(!compare_floats({0, 1}, {0x1p-126F, 1}, tolerance, false).passed());
  CHECK(!compare_floats({0, 1}, {0x1p-120F, 1}, tolerance, true).passed());
}

TEST_CASE("a mismatch gives the count, and the first and worst elements with coordinates, values and bits") {
  const OutputCheck verdict{{compare("result", Array::of<float>({1, 2.5, 3, 4, 5, -6}, {2, 3}),
                                     Array::of<float>({1, 2, 3, 4, 5, 6}, {2, 3}), {})}};
  CHECK(verdict.report("twinbench check add") ==
        "result: 2 of 6 elements are wrong\n"
        "  first at [0, 1]: got 2.5 (0x40200000), expected 2 (0x40000000)\n"
        "  worst at [1, 2]: got -6 (0xc0c00000), expected 6 (0x40c00000)\n"
        "to reproduce: twinbench check add\n");
  CHECK(compare_floats({1, 2}, {1, 2, 3}, {}).summary() == "y: has 2 elements, expected 3");

  // Across chunks, which different threads compare.
  std::vector<float> actual(1200000);
  actual[700000] = 1;
  actual[1199999] = 2;
  const Comparison far = compare_floats(actual, std::vector<float>(1200000), {});
  CHECK(std::array{far.wrong, far.first.index, far.worst.index} == std::array<uint64_t, 3>{2, 700000, 1199999});
}

TEST_CASE("two routes differ by their largest distance in ULPs") {
  const auto between = [](const std::vector<float>& a, const std::vector<float>& b) {
    return difference(Array::of(a), Array::of(b)).summary();
  };
  CHECK(between({1, nan}, {1, nan}) == "bit-identical");
  CHECK(between({1, 0x1p-149F}, {1 + 0x1p-23F, -0x1p-148F}) == "within 3 ULP");
  CHECK(between({0}, {-0.F}) == "within 0 ULP");
  CHECK(difference(Array::of<float>({1}), Array::of<float>({nan})).ulps == Difference::incomparable);
  CHECK(ulp_distance(Type::i32, 0xffffffff, 1) == 2);
}

TEST_CASE("a plan that strays, leaves a gap or changes its input is caught, with a command that reproduces it") {
  // Each row copies or fills a view after the true sum, and names what must then be reported.
  using Stray = void (*)(PlanBuilder&, Views);
  std::vector<std::pair<Stray, std::string>> rows{
      {[](PlanBuilder&, Views) {}, ""},
      {[](PlanBuilder& plan, Views views) { plan.fill(views[1].slice(32, 4), 7); },
       "b: this input was changed, first at element 8"},
      {[](PlanBuilder& plan, Views views) { plan.copy(plan.scratch(8), views[2].slice(16, 8)); },
       "sum: 2 of 100 elements are wrong (2 never written)"},
      // Told of one element too many, the kernel adds two guard words and stores into a third.
      {[](PlanBuilder& plan, Views views) {
         find_algorithm("add").variant("tuned").plan(plan, {Type::f32, {101}}, views);
       },
       "sum: written to as far as 4 bytes past its end"},
      {[](PlanBuilder& plan, Views views) {
         find_algorithm("add").variant("tuned").plan(plan, {Type::f32, {100}},
                                                     std::array{views[0], views[1], plan.scratch(384)});
       },
       "scratch: written to as far as 16 bytes past its end"}};
  rows.emplace_back(
      [](PlanBuilder& plan, Views views) {
        find_algorithm("add").variant("per-element").plan(plan, {Type::f32, {102}}, views);
      },
      "sum: written to as far as 8 bytes past its end");
  for (const auto& row : rows) {
    const Variant variant{"stray", "", {Type::f32}, [&](PlanBuilder& plan, const Task& task, Views views) {
                            find_algorithm("add").variant("tuned").plan(plan, task, views);
                            row.first(plan, views);
                          }};
    CaseResult found;
    const Conformance suite{&find_problem("add"),
                            {{Route::vulkan, &test::vulkan_device(), &variant}},
                            [&](const CaseResult& result) { found = result; }};
    const Tally tally = suite.run(std::array{Case{{Type::f32, {100}}, {Distribution::sorted, 5}}})[0];
    CHECK(found.row.reason == row.second);
    CHECK((row.second.empty() ? tally.passed : tally.failed) == 1);
    CHECK(found.report.ends_with("twinbench check add --route vulkan --variant stray --type f32 --size 100 "
                                 "--input sorted --seed 5\n") == !row.second.empty());
  }
}

}  // namespace
}  // namespace twinbench
