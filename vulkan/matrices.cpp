#include "vulkan/matrices.hpp"

#include <algorithm>

#include "vulkan/shader_table.hpp"

namespace twinbench::vulkan {
namespace {

/// VkCooperativeMatrixPropertiesKHR, which the headers that this is built with need not know.
struct MatrixShape {
  uint32_t type = 1000506001;
  void* next = nullptr;
  std::array<uint32_t, 3> sides{};
  std::array<uint32_t, 4> components{};  ///< Of both factors, the addend and the result: 0 is f16, and 1 is f32.
  VkBool32 saturates = VK_FALSE;
  uint32_t scope = 0;
};

/// The side of the largest square fragments of halves that a subgroup sums in f32, or 0.
uint32_t fragment_side(const Instance& instance, const PhysicalDevice& physical) {
  constexpr uint32_t subgroup_scope = 3;
  const auto query = reinterpret_cast<VkResult(VKAPI_PTR*)(VkPhysicalDevice, uint32_t*, MatrixShape*)>(
      vkGetInstanceProcAddr(instance.handle(), "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  if (query == nullptr) return 0;
  uint32_t largest = 0;
  for (const MatrixShape& shape : enumerate(MatrixShape{}, query, physical.handle)) {
    const uint32_t side = shape.sides[0];
    if (shape.scope != subgroup_scope || shape.components != std::array{0U, 0U, 1U, 1U}) continue;
    if ((side == 8 || side == 16) && shape.sides == std::array{side, side, side}) largest = std::max(largest, side);
  }
  return largest;
}

/// What keeps a shader from running, or nothing.
std::string obstacle_to(const char* shader, const std::string& extension, const std::vector<std::string>& needed,
                        const Instance& instance, const PhysicalDevice& physical) {
  if (!physical.has_extension(("VK_" + extension).c_str())) return "needs a Vulkan device with VK_" + extension;
  if (instance.validates()) return "needs VK_" + extension + ", which stays off under the validation layer";
  for (const std::string& feature : needed) {
    if (std::ranges::count(physical.capabilities.features, feature) == 0) return "needs the feature " + feature;
  }
  if (was_built(shader)) return {};
  return "needs twinbench to be built with a glslc that knows GL_" + extension + "; see docs/building.md";
}

}  // namespace

void describe_matrices(const Instance& instance, PhysicalDevice& physical) {
  Capabilities& caps = physical.capabilities;
  std::vector<std::string> needed{"cooperativeMatrix", "shaderFloat16", "vulkanMemoryModel"};
  caps.no_fragments = obstacle_to("matmul/tensor_cores", "KHR_cooperative_matrix", needed, instance, physical);
  if (caps.no_fragments.empty()) caps.fragment_side = fragment_side(instance, physical);
  if (caps.fragment_side == 0) caps.no_fragments = "needs square cooperative matrices of f16, with sums in f32";
  needed.insert(needed.end(), {"storageBuffer16BitAccess", "cooperativeMatrixWorkgroupScope",
                               "cooperativeMatrixFlexibleDimensions", "cooperativeMatrixTensorAddressing"});
  caps.no_workgroup_matrices =
      obstacle_to("matmul/cooperative_matrix2", "NV_cooperative_matrix2", needed, instance, physical);
}

}  // namespace twinbench::vulkan
