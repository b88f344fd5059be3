#include "vulkan/physical_device.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace twinbench::vulkan {
namespace {

constexpr uint32_t nvidia_vendor = 0x10de;

std::string describe(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
      return "discrete GPU";
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
      return "integrated GPU";
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
      return "virtual GPU";
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
      return "software";
    default:
      return "other";
  }
}

std::string missing_requirement(const Features& features, const VkPhysicalDeviceVulkan11Properties& v11,
                                const VkPhysicalDeviceVulkan12Properties& v12, const VkQueueFamilyProperties& queue) {
  constexpr VkSubgroupFeatureFlags operations = VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                                VK_SUBGROUP_FEATURE_SHUFFLE_BIT |
                                                VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT;
  const std::initializer_list<std::pair<const char*, VkBool32>> requirements{
      {"a compute queue", queue.queueFlags & VK_QUEUE_COMPUTE_BIT},
      {"shaderInt64", features.v10.features.shaderInt64},
      {"shaderBufferInt64Atomics", features.v12.shaderBufferInt64Atomics},
      {"shaderSubgroupExtendedTypes", features.v12.shaderSubgroupExtendedTypes},
      {"storageBuffer8BitAccess", features.v12.storageBuffer8BitAccess},
      {"shaderSignedZeroInfNanPreserveFloat32", v12.shaderSignedZeroInfNanPreserveFloat32},
      {"subgroup votes, ballots and shuffles", (v11.subgroupSupportedOperations & operations) == operations},
  };
  for (const auto& [requirement, met] : requirements) {
    if (met == 0) return std::string("lacks ") + requirement;
  }
  return {};
}

std::vector<std::string> shader_features(const Features& features, VkSubgroupFeatureFlags operations) {
  const std::initializer_list<std::pair<const char*, VkBool32>> all{
      {"shaderFloat16", features.v12.shaderFloat16},
      {"shaderFloat64", features.v10.features.shaderFloat64},
      {"shaderInt8", features.v12.shaderInt8},
      {"shaderInt16", features.v10.features.shaderInt16},
      {"storageBuffer16BitAccess", features.v11.storageBuffer16BitAccess},
      {"uniformAndStorageBuffer16BitAccess", features.v11.uniformAndStorageBuffer16BitAccess},
      {"storagePushConstant16", features.v11.storagePushConstant16},
      {"storageBuffer8BitAccess", features.v12.storageBuffer8BitAccess},
      {"uniformAndStorageBuffer8BitAccess", features.v12.uniformAndStorageBuffer8BitAccess},
      {"storagePushConstant8", features.v12.storagePushConstant8},
      {"vulkanMemoryModel", features.v12.vulkanMemoryModel},
      {"VK_SUBGROUP_FEATURE_ARITHMETIC_BIT", operations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT},
      {"VK_SUBGROUP_FEATURE_CLUSTERED_BIT", operations & VK_SUBGROUP_FEATURE_CLUSTERED_BIT},
      {"VK_SUBGROUP_FEATURE_QUAD_BIT", operations & VK_SUBGROUP_FEATURE_QUAD_BIT},
  };
  std::vector<std::string> names;
  for (const auto& [feature, offered] : all) {
    if (offered != 0) names.emplace_back(feature);
  }
  return names;
}

}  // namespace

PhysicalDevice::PhysicalDevice(VkPhysicalDevice device) : handle(device) {
  VkPhysicalDeviceProperties basic;
  vkGetPhysicalDeviceProperties(handle, &basic);
  limits = basic.limits;
  Capabilities& caps = capabilities;
  caps.api = Api::vulkan;
  caps.name = basic.deviceName;
  caps.architecture = describe(basic.deviceType);
  caps.api_version = std::to_string(VK_API_VERSION_MAJOR(basic.apiVersion)) + "." +
                     std::to_string(VK_API_VERSION_MINOR(basic.apiVersion)) + "." +
                     std::to_string(VK_API_VERSION_PATCH(basic.apiVersion));
  caps.nvidia = basic.vendorID == nvidia_vendor;
  caps.software = basic.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  caps.few_threads = caps.slow_compiler = caps.limited_loops = caps.software;
  caps.drops_stray_accesses = true;  // Any driver may, and both lavapipe and NVIDIA's do.
  if (basic.apiVersion < VK_API_VERSION_1_3) {
    unusable = "offers Vulkan " + caps.api_version + ", and 1.3 is needed";
    return;
  }

  for (const auto& extension :
       enumerate(VkExtensionProperties{}, vkEnumerateDeviceExtensionProperties, handle, nullptr)) {
    extensions.emplace(extension.extensionName);
  }
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV sm{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES,
                                         has_extension(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME) ? &sm : nullptr};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, &v13};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, &v12};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v11};
  vkGetPhysicalDeviceProperties2(handle, &properties);
  Features features;
  vkGetPhysicalDeviceFeatures2(handle, &features.v10);
  caps.features = shader_features(features, v11.subgroupSupportedOperations);
  vkGetPhysicalDeviceMemoryProperties(handle, &memory);

  const auto families = enumerate(VkQueueFamilyProperties{}, vkGetPhysicalDeviceQueueFamilyProperties, handle);
  const auto merit = [](const VkQueueFamilyProperties& family) {
    return std::tuple(family.queueFlags & VK_QUEUE_COMPUTE_BIT, family.timestampValidBits != 0,
                      family.queueFlags & VK_QUEUE_GRAPHICS_BIT, family.timestampValidBits);
  };
  const auto best =
      std::max_element(families.begin(), families.end(), [&](auto& a, auto& b) { return merit(a) < merit(b); });
  queue_family = uint32_t(best - families.begin());
  queue = *best;

  unusable = missing_requirement(features, v11, v12, queue);
  width_can_vary =
      v13.minSubgroupSize != v13.maxSubgroupSize && (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  // NVIDIA's hardware forms a warp from consecutive threads, and its own driver gives a shader the hardware's numbers.
  lanes_in_order = v12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  caps.uuid = format_uuid(v11.deviceUUID);
  caps.driver = std::string(v12.driverName) + " " + v12.driverInfo;
  caps.has_f64 = features.v10.features.shaderFloat64 != 0 && v12.shaderSignedZeroInfNanPreserveFloat64 != 0;
  caps.has_timer = queue.timestampValidBits != 0;
  caps.subgroup_width = v11.subgroupSize;
  for (uint32_t width = v13.minSubgroupSize; width_can_vary && width <= v13.maxSubgroupSize; width *= 2) {
    if (width != caps.subgroup_width) caps.other_subgroup_widths.push_back(width);
  }
  caps.multiprocessors = sm.shaderSMCount;
  for (uint32_t i = 0; i < memory.memoryHeapCount; ++i) {
    const VkMemoryHeap& heap = memory.memoryHeaps[i];
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) caps.memory_bytes = std::max(caps.memory_bytes, heap.size);
  }
  // Allocations above maxMemoryAllocationSize are allowed to fail, not forbidden, and NVIDIA's driver grants them.
  const uint64_t allocation =
      v12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY ? caps.memory_bytes : v11.maxMemoryAllocationSize;
  caps.limits = {
      {limits.maxComputeWorkGroupCount[0], limits.maxComputeWorkGroupCount[1], limits.maxComputeWorkGroupCount[2]},
      std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
      limits.maxComputeSharedMemorySize,
      limits.maxStorageBufferRange,
      limits.maxUniformBufferRange,
      limits.maxTexelBufferElements,
      std::min<uint64_t>(allocation, v13.maxBufferSize) - buffer_padding,
      std::min({limits.maxImageDimension2D, limits.maxFramebufferWidth, limits.maxFramebufferHeight})};
  if (width_can_vary) {
    const uint64_t in_subgroups = uint64_t{v13.maxComputeWorkgroupSubgroups} * caps.subgroup_width;
    caps.limits.threads = uint32_t(std::min<uint64_t>(caps.limits.threads, in_subgroups));
  }
  if ((queue.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0) caps.limits.image_side = 0;
  // Forced to another vector width, lavapipe crashes on a texel fetch, or reads zeros.
  if (caps.software && caps.subgroup_width != 8 && std::getenv("LP_NATIVE_VECTOR_WIDTH") != nullptr) {
    caps.limits.texels = 0;
    caps.limits.image_side = 0;
  }
}

}  // namespace twinbench::vulkan
