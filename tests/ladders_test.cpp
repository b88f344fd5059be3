// What the conformance suite does not ask of the teaching variants and the fragment route.
#include <doctest/doctest.h>

#include <cstdlib>
#include <map>

#include "harness/measure/trial.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/devices.hpp"
#include "twinbench/error.hpp"
#include "vulkan/fragment/fragment.hpp"

namespace twinbench {
namespace {

using Words = std::vector<uint32_t>;

Plan plan_legacy(const char* algorithm, const Task& task, const Capabilities& device) {
  return make_plan(find_algorithm(algorithm), *vulkan::fragment_variant(algorithm), task, device);
}

size_t passes(const char* algorithm, const Task& task) {
  return plan_legacy(algorithm, task, {}).only(Stage::work).steps.size();
}

/// For tests that draw, which lavapipe cannot do at other vector widths.
doctest::skip unless_drawable() noexcept {
  const char* width = std::getenv("LP_NATIVE_VECTOR_WIDTH");
  return doctest::skip(width != nullptr && std::string_view(width) != "256");
}

TEST_CASE("the teaching unique exhibits its sorted keys, flags and scan" * doctest::test_suite("compute")) {
  Arrays inputs;
  inputs.push_back(Array::of(Words{0, 2, 5, 3, 3, 7, 4, 4, 5, 3, 2, 2, 1, 1, 0, 2}));
  const Task task{Type::u32, {16}};
  const Algorithm& unique = find_algorithm("unique");
  for (Device* device : test::devices()) {
    const Plan plan = make_plan(unique, unique.variant("flag-scan-scatter"), task, device->capabilities());
    Workspace workspace(*device, unique.operands(task), plan.scratch_bytes);
    workspace.upload(inputs);
    std::map<std::string, Words> seen;
    for (const Step& step : plan.steps) {
      device->prepare({{step}, plan.scratch_bytes}, workspace.memory())->run();
      for (const Exhibit& exhibit : step.exhibits) {
        Words& words = seen[exhibit.name] = Words(exhibit.view.bytes / 4);
        device->download(words.data(), workspace.memory().resolve(exhibit.view));
      }
    }
    CHECK(seen["sorted keys"] == Words{0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 7});
    CHECK(seen["flags"] == Words{1, 0, 1, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 1, 0, 1});
    CHECK(seen["exclusive scan"] == Words{0, 1, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6});
    CHECK(seen["count"] == Words{7});
  }
}

TEST_CASE("the fragment route has a step for each draw") {
  const Task task{Type::f32, {1 << 20}};
  CHECK(passes("add", task) == 1);
  CHECK(passes("reduce", task) == 20);
  CHECK(passes("scan", task) == 20);
  CHECK(passes("scan", {Type::f32, {(1 << 20) + 1}}) == 21);
  CHECK(passes("transpose", {Type::f32, {3, 5, 7}}) == 1);
  CHECK(passes("stencil", {Type::f32, {9, 9}, {option::steps(3)}}) == 3);
  CHECK(passes("unique", task) == 20 * 21 / 2 + 1 + 20 + 1);
}

TEST_CASE("no stencil plans billions of steps") {
  const Task task{Type::f32, {4}, {option::steps(UINT32_MAX)}};
  const Algorithm& stencil = find_algorithm("stencil");
  const Capabilities device{.limits = Limits::none()};
  for (const Variant& variant : stencil.variants) CHECK_THROWS_AS(make_plan(stencil, variant, task, device), Error);
  CHECK_THROWS_AS(passes("stencil", task), Error);
}

TEST_CASE("the fragment route's stages can be prepared apart, and its draws repeated" * unless_drawable()) {
  Device& device = test::vulkan_device();
  for (const char* algorithm : {"scan", "unique"}) {
    const Trial trial(find_problem(algorithm), {Type::u32, {5003}}, {Distribution::narrow});
    const Plan plan = plan_legacy(algorithm, trial.task(), device.capabilities());
    Workspace workspace(device, trial.operands(), plan.scratch_bytes);
    workspace.upload(trial.inputs());
    const auto pack = device.prepare(plan.only(Stage::pack), workspace.memory());
    const auto work = device.prepare(plan.only(Stage::work), workspace.memory());
    const auto unpack = device.prepare(plan.only(Stage::unpack), workspace.memory());

    pack->run();
    unpack->run();
    CHECK_FALSE(trial.inspect(workspace).verdict.passed());
    CHECK(device.stopwatch(nullptr, *work, 2)->measure().back() > 0);
    unpack->run();
    CHECK(trial.inspect(workspace).verdict.summary() == "");
  }
}

TEST_CASE("the fragment route counts its textures, and refuses while planning what they cannot hold") {
  Capabilities device;
  device.limits.image_side = 100;  // of which a power of two is used
  CHECK(plan_legacy("add", {Type::f64, {65}}, device).native_bytes == 3 * 128 * 8);
  CHECK(plan_legacy("unique", {Type::u32, {4096}}, device).native_bytes == 5 * 4096 * 4);
  CHECK_THROWS_WITH(plan_legacy("add", {Type::u32, {4097}}, device),
                    "needs 4097 texels in a texture, and the limit is 4096");
  device.limits.image_side = 0;
  CHECK_THROWS_WITH(plan_legacy("add", {Type::u32, {1}}, device), "needs a graphics queue, which this device lacks");
}

TEST_CASE("the fragment route fills its largest texture, and names that size for more" * unless_drawable()) {
  CHECK(test::run_line("check scan unique --route fragment --type u32 --size 256 --limit image=16").code == 0);
  const auto refused = test::run_line("check scan --route fragment --type u32 --size 2^28 --limit image=16");
  CHECK(refused.code == 2);
  CHECK(test::mentions(refused.out + refused.err, "the largest size that fits is 256"));
}

}  // namespace
}  // namespace twinbench
