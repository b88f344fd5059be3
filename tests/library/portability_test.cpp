// The shaders assume only what Vulkan promises: of the lanes of a subgroup, and of the order of float sums.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>

#include "params/common.h"
#include "tests/support/devices.hpp"
#include "tests/support/tuned.hpp"
#include "twinbench/error.hpp"
#include "twinbench/sources.hpp"
#include "vulkan/shader_table.hpp"

namespace twinbench {
namespace {

/// A built-in shader as it would run under a driver that deals invocations to lanes, and numbers subgroups, otherwise.
std::vector<std::byte> with_scrambled_lanes(const Kernel& kernel) {
  static std::map<std::pair<std::string, Type>, std::vector<std::byte>> modules;
  std::vector<std::byte>& module = modules[{kernel.name, kernel.type}];
  if (!module.empty()) return module;
  const std::string command = "cd '" TWINBENCH_SOURCE_DIR "' && '" TWINBENCH_GLSLC
                              "' --target-env=vulkan1.2 -I shaders -I shared -o - "
                              "'-Dgl_LocalInvocationID=(gl_LocalInvocationID ^ (gl_LocalInvocationID & 7u) << 2 ^ 1u)' "
                              "'-Dgl_SubgroupID=(gl_NumSubgroups - 1u - gl_SubgroupID)' -DTYPE_" +
                              std::string(name(kernel.type)) + " shaders/" + kernel.name + ".comp";
  FILE* const compiler = popen(command.c_str(), "r");
  REQUIRE(compiler != nullptr);
  for (int byte = 0; (byte = std::fgetc(compiler)) != EOF;) module.push_back(std::byte(byte));
  REQUIRE(pclose(compiler) == 0);
  return module;
}

bool is_right_with_scrambled_lanes(const char* name, const char* variant, const Task& task, bool claim_order) {
  Device& device = test::vulkan_device();
  const Algorithm& algorithm = find_algorithm(name);
  const auto trial = test::trial_of(name, task);
  Plan plan = make_plan(algorithm, algorithm.variant(variant), trial.task(), device.capabilities());
  int scrambled = 0;
  for (Step& step : plan.steps) {
    Kernel& kernel = std::get<Dispatch>(step.work).kernel;
    if (!vulkan::uses_subgroups(vulkan::built_in_spirv(kernel.name, kernel.type))) continue;
    KernelCode code{with_scrambled_lanes(kernel)};
    for (uint32_t id = 0; id < kernel.constants.size(); ++id) code.constant_ids.push_back(id);
    code.constant_ids.insert(code.constant_ids.end(), {SUBGROUP_WIDTH_ID, LANES_IN_ORDER_ID});
    kernel.constants.insert(kernel.constants.end(), {device.capabilities().subgroup_width, uint32_t{claim_order}});
    kernel.code = std::make_shared<KernelCode>(std::move(code));
    ++scrambled;
  }
  REQUIRE(scrambled > 0);
  return trial.run(device, plan).verdict.passed();
}

TEST_CASE("shaders are right whichever invocations the driver puts in a subgroup" * doctest::test_suite("compute")) {
  CHECK(is_right_with_scrambled_lanes("scan", "tuned", {Type::u32, {20011}}, false));
  CHECK(is_right_with_scrambled_lanes("reduce", "shuffle", {Type::u32, {20011}}, false));
  CHECK(is_right_with_scrambled_lanes("unique", "tuned", {Type::u32, {20011}}, false));  // which sorts too
  CHECK(is_right_with_scrambled_lanes("gemv", "tuned", {Type::f32, {37, 501}}, false));
  CHECK(is_right_with_scrambled_lanes("stencil", "tuned", {Type::f32, {67, 260}}, false));
  // Lanes that are worked out from gl_LocalInvocationID do go wrong under this mapping.
  CHECK_FALSE(is_right_with_scrambled_lanes("scan", "tuned", {Type::u32, {20011}}, true));
}

TEST_CASE("a shader that uses subgroups is refused a workgroup that does not fill them") {
  Device& device = test::vulkan_device();
  const uint32_t threads = device.capabilities().subgroup_width + 1;
  const Plan plan{{{Dispatch{{"reduce/tuned", Type::u32, {OP_SUM, threads, 1, 0}}, {1, 1, 1}, {threads, 1, 1}}}}};
  CHECK_THROWS_WITH_AS(device.compile(plan), doctest::Contains("needs whole subgroups"), Error);
}

/// How many float additions and dot products a module has, and how many of them the driver is free to regroup.
std::pair<int, int> count_float_sums(std::span<const std::byte> spirv) {
  enum : uint32_t { op_decorate = 71, op_float_add = 129, op_dot = 148, no_contraction = 42 };
  const std::span words(reinterpret_cast<const char32_t*>(spirv.data()), spirv.size() / 4);
  std::set<uint32_t> pinned;
  std::pair<int, int> counts;
  for (size_t at = 5; at < words.size(); at += words[at] >> 16) {
    const uint32_t opcode = words[at] & 0xffff;
    if (opcode == op_decorate && words[at + 2] == no_contraction) pinned.insert(words[at + 1]);
    if (opcode != op_float_add && opcode != op_dot) continue;
    ++counts.first;
    counts.second += int(opcode == op_dot || !pinned.contains(words[at + 2]));
  }
  return counts;
}

TEST_CASE("no driver may regroup the float sums that are promised to repeat") {
  int sums = 0;
  for (const SourceFile& file : kernel_sources()) {
    const auto is_file = [&](const char* start) { return file.path.starts_with(std::string("shaders/") + start); };
    if (!std::ranges::any_of(std::array{"reduce/", "scan/", "gemv/", "scatter/segments"}, is_file)) continue;
    if (!file.path.ends_with(".comp")) continue;
    CAPTURE(file.path);
    for (const Type type : {Type::f32, Type::f64}) {
      const auto [all, free] =
          count_float_sums(vulkan::built_in_spirv(file.path.substr(8, file.path.size() - 13), type));
      CHECK(free == 0);
      sums += all;
    }
  }
  CHECK(sums > 30);
}

}  // namespace
}  // namespace twinbench
