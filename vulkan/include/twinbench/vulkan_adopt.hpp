// The Vulkan back end inside a program that has its own device, buffers and command buffers.
// A program that uses volk includes volk.h first.
#pragma once

#include <vulkan/vulkan_core.h>

#include <bit>

#include "twinbench/interop.hpp"
#include "twinbench/vulkan.hpp"

namespace twinbench::vulkan {

/// Switches on the features that the kernels need, and leaves the rest alone. Call it last before vkCreateDevice.
/// Calls on `double` need shaderFloat64 as well.
void add_required_features(VkPhysicalDeviceFeatures& core, VkPhysicalDeviceVulkan12Features& v12,
                           VkPhysicalDeviceVulkan13Features& v13);

/// The device extensions that `Interop` needs. Nothing else needs any.
inline constexpr std::array<const char*, 2> interop_extensions{VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
                                                               VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};

struct Handles {
  VkInstance instance = VK_NULL_HANDLE;  ///< With an apiVersion of 1.3 or later.
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  VkQueue queue = VK_NULL_HANDLE;  ///< Used only by the calls that wait: upload, download, run and measure.
};

/// Memory that the program has allocated for a buffer of the library's, and bound to it.
struct Allocation {
  void* mapped = nullptr;         ///< The buffer's first byte, if host-visible memory was required.
  std::function<void()> release;  ///< Called once, when the library is done with the buffer.
};

/// What an engine shares with the library. Each is optional, and must outlive the adopted device.
struct Hooks {
  /// Every Vulkan function is found through this. By default, the system's loader is opened.
  PFN_vkGetInstanceProcAddr get_instance_proc_addr = nullptr;
  VkPipelineCache pipeline_cache = VK_NULL_HANDLE;
  const VkAllocationCallbacks* host_allocator = nullptr;
  /// Takes the place of vkAllocateMemory, except for `Interop`'s memory. The memory must allow device addresses.
  std::function<Allocation(VkBuffer, VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred)> allocate;
};

/// Wraps the program's device, which stays the program's to destroy, after all that the library made on it.
/// `created_with` is what vkCreateDevice was given; only its features and extensions are read, and only now.
/// Throws a usage error that names a feature that is not enabled.
std::unique_ptr<Device> adopt(const Handles& handles, const VkDeviceCreateInfo& created_with, Hooks hooks = {});

/// The handles of an opened or adopted device.
Handles handles(const Device& device);

/// Throws a usage error if the range passes the end of the buffer's memory.
Region region(const Device& device, VkBuffer buffer, uint64_t offset, uint64_t bytes);

/// `count` elements of a buffer that has VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, from `offset` bytes in.
template <class T>
Span<T> span(const Device& device, VkBuffer buffer, uint64_t count, uint64_t offset = 0) {
  return Span<T>(region(device, buffer, offset, bytes_for(count, sizeof(T))));
}

/// The span starts `region().offset` bytes into this buffer.
template <class T>
VkBuffer buffer(Span<T> elements) {
  return std::bit_cast<VkBuffer>(elements.region().handle);
}

/// Records compute dispatches with barriers between them; those before the first and after the last are the caller's.
/// It allocates nothing and waits for nothing, and replaces the bound compute pipeline and the push constants.
/// If the instance has VK_EXT_debug_utils, the call and each dispatch get a label.
void record(const Prepared& call, VkCommandBuffer commands);

/// The program's own commands as a stage, for a `Sequence` or a stopwatch.
std::unique_ptr<Prepared> prepare(Device& device, std::function<void(VkCommandBuffer)> record_commands);

VkSemaphore semaphore(const SharedTimeline& timeline);

}  // namespace twinbench::vulkan
