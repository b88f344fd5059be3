// The Vulkan back end for C: what vulkan.hpp and vulkan_adopt.hpp offer. A program that uses volk includes volk.h
// first.
#ifndef TWINBENCH_C_VULKAN_H
#define TWINBENCH_C_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "twinbench/c.h"

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#ifdef __cplusplus
extern "C" {
#endif

/// The program's device. All that follows `queue` may be zero.
typedef struct {
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  const VkDeviceCreateInfo* created_with;
  uint32_t queue_family;
  VkQueue queue;

  PFN_vkGetInstanceProcAddr get_instance_proc_addr;
  VkPipelineCache pipeline_cache;
  const VkAllocationCallbacks* host_allocator;
  /// Allocates and binds memory for a buffer, and maps it if it must be host-visible. Returns what `release` is later
  /// given, or NULL for failure.
  void* (*allocate)(void* user, VkBuffer buffer, VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred,
                    void** mapped);
  void (*release)(void* user, void* allocation);
  void* user;
} tb_vulkan_adoption;

tb_device* tb_vulkan_open(void);
void tb_vulkan_add_required_features(VkPhysicalDeviceFeatures* core, VkPhysicalDeviceVulkan12Features* v12,
                                     VkPhysicalDeviceVulkan13Features* v13);
tb_device* tb_vulkan_adopt(const tb_vulkan_adoption* adoption);
/// From `offset` bytes into a buffer that has VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT.
tb_span tb_vulkan_span(const tb_device* device, VkBuffer buffer, tb_type type, uint64_t count, uint64_t offset);
bool tb_vulkan_record(const tb_prepared* prepared, VkCommandBuffer commands);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
