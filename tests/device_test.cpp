// The `Device` interface itself, below any algorithm.
#include <doctest/doctest.h>

#include <numeric>

#include "twinbench/algorithm.hpp"
#include "twinbench/vulkan.hpp"
#include "vulkan/timestamps.hpp"

namespace twinbench {
namespace {

TEST_CASE("a plan runs and is timed over a grid folded onto three axes") {
  DeviceOptions options{.on_validation = [](const std::string& message) { FAIL_CHECK(message); }};
  options.imposed.groups = {5, 5, 5};
  const auto device = vulkan::open(options);
  std::vector<uint32_t> values(100003);
  std::iota(values.begin(), values.end(), 0);
  const Buffer input = device->allocate(values.size() * 4);
  const Buffer sum = device->allocate(values.size() * 4);
  device->upload(input.region(), values.data());

  const Algorithm& add = find_algorithm("add");
  const Plan plan = make_plan(add, add.variant("tuned"), {Type::u32, {values.size()}}, device->capabilities());
  CHECK(std::get<Dispatch>(plan.steps.at(0).work).grid[2] > 1);
  const auto prepared = device->prepare(plan, {{input.region(), input.region(), sum.region()}});
  const std::vector<double> times = device->stopwatch(nullptr, *prepared, 3)->measure();
  REQUIRE(times.size() == 3);
  CHECK(times[2] > 0);

  std::vector<uint32_t> result(values.size());
  device->download(result.data(), sum.region());
  for (uint32_t& value : values) value *= 2;
  CHECK(result == values);
}

TEST_CASE("a timer that wraps still gives the elapsed time") {
  CHECK(vulkan::elapsed_ns((uint64_t{1} << 36) - 10, 5, 36, 52.0833) == doctest::Approx(781.25));
  CHECK(vulkan::elapsed_ns(7, 10, 64, 1) == 3);
  CHECK_THROWS_WITH(vulkan::elapsed_ns(0, 1, 0, 1), "no device timer");
}

}  // namespace
}  // namespace twinbench
