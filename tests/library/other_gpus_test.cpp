// GPUs that CI does not have: the planners under their published limits, and every pipeline on the driver at hand.
#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <spirv_cross/spirv_cross.hpp>

#include "harness/problems/problem.hpp"
#include "params/common.h"
#include "tests/support/devices.hpp"
#include "twinbench/error.hpp"
#include "twinbench/vulkan.hpp"
#include "vulkan/pipelines.hpp"
#include "vulkan/shader_table.hpp"

namespace twinbench {
namespace {

constexpr uint64_t gibibyte = uint64_t{1} << 30;

Capabilities nvidia_gpu(const char* name, uint32_t multiprocessors, uint64_t gibibytes) {
  const uint64_t memory = gibibytes * gibibyte;
  return {.name = name,
          .nvidia = true,
          .multiprocessors = multiprocessors,
          .memory_bytes = memory,
          .limits = {{~0U / 2, 65535, 65535}, 1024, 48 << 10, 4 * gibibyte - 1, 64 << 10, 1 << 27, memory}};
}

/// With Mesa's driver. It has no 64-bit floats, and does not say how many multiprocessors it has.
Capabilities intel_gpu() {
  return {.name = "Arc A770",
          .has_f64 = false,
          .memory_bytes = 16 * gibibyte,
          .limits = {{65535, 65535, 65535}, 1024, 64 << 10, 4 * gibibyte - 1, 1 << 30, 1 << 27, 4 * gibibyte - 256}};
}

std::vector<Capabilities> published_gpus() {
  return {nvidia_gpu("T4", 40, 16), nvidia_gpu("RTX 3060", 28, 12), nvidia_gpu("RTX 4090", 128, 24),
          nvidia_gpu("RTX 5090", 170, 32), intel_gpu()};
}

/// The conformance cases' options, at their own sizes and in the default shape up to 2^28 elements.
std::vector<Task> tasks_for(const Algorithm& algorithm, Type type) {
  const Problem& problem = find_problem(algorithm.name);
  std::vector<Task> tasks;
  for (const TableCase& row : problem.cases(type, Depth::large)) tasks.push_back(row.task);
  const Task usual = tasks.at(0);
  for (uint64_t count = 1000; count < 1 << 28; count += count / 2) {
    tasks.push_back(usual);
    tasks.back().shape = problem.shape_for(count);
  }
  return tasks;
}

/// A built-in shader, specialised as the executor would.
class SpecialisedShader : spirv_cross::Compiler {
 public:
  SpecialisedShader(std::span<const std::byte> module, const std::vector<uint32_t>& constants, uint32_t subgroup_width)
      : Compiler(reinterpret_cast<const uint32_t*>(module.data()), module.size() / 4) {
    for (const auto& [id, number] : get_specialization_constants()) {
      uint32_t& constant = get_constant(id).m.c[0].r[0].u32;
      if (number < constants.size()) constant = constants[number];
      if (number == SUBGROUP_WIDTH_ID) constant = subgroup_width;
    }
  }

  [[nodiscard]] uint64_t shared_bytes() const {
    uint64_t bytes = 0;
    ir.for_each_typed_id<spirv_cross::SPIRVariable>([&](uint32_t, const spirv_cross::SPIRVariable& variable) {
      if (variable.storage == spv::StorageClassWorkgroup) bytes += bytes_of(get_type(variable.basetype));
    });
    return bytes;
  }

 private:
  [[nodiscard]] uint64_t bytes_of(const spirv_cross::SPIRType& type) const {
    uint64_t bytes = type.member_types.empty() ? std::max(type.width / 8, 4U) * type.vecsize : 0;
    for (const auto member : type.member_types) bytes += bytes_of(get_type(member));
    for (size_t i = 0; i < type.array.size(); ++i) {
      bytes *= type.array_size_literal[i] ? type.array[i] : evaluate_constant_u32(type.array[i]);
    }
    return bytes;
  }
};

/// Calls `use` with each plan that the device does not refuse. It may refuse only what passes its own limits.
void for_each_plan(const Capabilities& device, const std::function<void(const Plan&)>& use) {
  for (const Algorithm& algorithm : algorithms()) {
    for (const Variant& variant : algorithm.variants) {
      for (const Type type : variant.types) {
        if (type == Type::f64 && !device.has_f64) continue;
        for (const Task& task : tasks_for(algorithm, type)) {
          try {
            use(make_plan(algorithm, variant, task, device));
          } catch (const Error& error) {
            const bool teaching = variant.name != "tuned";
            CHECK_MESSAGE((teaching && error.failure() == Failure::unsupported), device.name, ", ", algorithm.name, " ",
                          variant.name, ": ", std::string(error.what()));
          }
        }
      }
    }
  }
}

void check_fits(const Dispatch& dispatch, const Capabilities& gpu) {
  const Kernel& kernel = dispatch.kernel;
  INFO(kernel.label(), " on ", gpu.name);
  const auto module = vulkan::built_in_spirv(kernel.name, kernel.type);
  CHECK(SpecialisedShader(module, kernel.constants, gpu.subgroup_width).shared_bytes() <= gpu.limits.shared_bytes);
  if (vulkan::uses_subgroups(module)) CHECK(dispatch.block[0] % gpu.subgroup_width == 0);
}

TEST_CASE("every tuned task is planned within the published limits of common GPUs") {
  std::set<std::pair<std::string, uint32_t>> checked;
  for (const Capabilities& gpu : published_gpus()) {
    for_each_plan(gpu, [&](const Plan& plan) {
      for (const Step& step : plan.steps) {
        const auto& dispatch = std::get<Dispatch>(step.work);
        if (checked.emplace(dispatch.kernel.label(), gpu.limits.shared_bytes).second) check_fits(dispatch, gpu);
      }
    });
  }
  CHECK(checked.size() > 500);
  const auto transpose = vulkan::built_in_spirv("transpose/padded_tile", Type::u32);
  CHECK(SpecialisedShader(transpose, {}, 32).shared_bytes() == 32 * 33 * 4);
}

// Nothing runs, so the driver may stand for a GPU that is not there: RADV_FORCE_FAMILY=navi21.
TEST_CASE("the driver compiles every pipeline that a planner asks for" * doctest::test_suite("pipelines")) {
  // Such a driver has no memory, and so cannot be opened as a `Device`.
  auto instance = std::make_unique<vulkan::Instance>(test::validated_options().on_validation);
  const vulkan::PhysicalDevice gpu(instance->physical_devices().at(choose_device(vulkan::survey(), {})));
  const vulkan::Context context(std::move(instance), gpu);
  vulkan::Pipelines pipelines(context);
  std::set<const vulkan::Pipeline*> compiled;
  for_each_plan(gpu.capabilities, [&](const Plan& plan) {
    for (const Step& step : plan.steps) compiled.insert(&pipelines.get(std::get<Dispatch>(step.work)));
  });
  MESSAGE(compiled.size(), " pipelines at ", gpu.capabilities.subgroup_width, " lanes");
  CHECK(compiled.size() > 250);
}

}  // namespace
}  // namespace twinbench
