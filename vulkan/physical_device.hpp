// What a physical device offers, and whether that is enough.
#pragma once

#include <set>
#include <string>

#include "twinbench/capabilities.hpp"
#include "vulkan/api.hpp"

namespace twinbench::vulkan {

/// Some drivers align addresses less than `Device::allocate` promises, so each buffer is longer by this many bytes, and
/// its region starts at the first multiple of as many.
inline constexpr uint64_t buffer_padding = 256;

/// The core feature structs, chained for vkGetPhysicalDeviceFeatures2 and vkCreateDevice.
struct Features {
  Features() = default;
  Features(Features&&) = delete;

  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 v10{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
};

struct PhysicalDevice {
  explicit PhysicalDevice(VkPhysicalDevice device);

  [[nodiscard]] bool has_extension(const char* extension) const { return extensions.contains(extension); }

  VkPhysicalDevice handle;
  Capabilities capabilities;
  std::string unusable;  ///< The first requirement that it misses, or empty.
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::set<std::string> extensions;
  bool has_timelines = true;
  bool width_can_vary = false;  ///< A compute pipeline may, and so must, choose its subgroup width.
  bool lanes_in_order = false;  ///< Each subgroup is known to hold consecutive invocations of a row, in order.
  uint32_t queue_family = 0;    ///< Has compute; if it can, a timer and graphics too.
  VkQueueFamilyProperties queue{};
};

}  // namespace twinbench::vulkan
