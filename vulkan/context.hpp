// A logical device, its queue and its function table: what all of this back end's parts work through.
#pragma once

#include <bit>
#include <memory>

#include "twinbench/device.hpp"
#include "vulkan/instance.hpp"
#include "vulkan/physical_device.hpp"

namespace twinbench::vulkan {

struct Queue {
  uint32_t family = 0;
  VkQueue handle = VK_NULL_HANDLE;
};

/// A command buffer in a pool of its own, and a fence.
struct Recorder {
  uint32_t family = 0;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VkFence fence = VK_NULL_HANDLE;
  Cleanup cleanup;
};

class Context {
 public:
  /// Enables every core feature and shader extension that the device offers, except robustness, which costs time.
  Context(std::unique_ptr<Instance> own_instance, PhysicalDevice chosen, bool with_binary_import = false);
  /// Wraps a program's device, and leaves it alive.
  Context(std::unique_ptr<Instance> own_instance, PhysicalDevice chosen, VkDevice adopted, VkQueue adopted_queue);
  Context(Context&&) = delete;

  /// Calls a vkCreate function, and has `owner` call the matching vkDestroy.
  template <class Info, class Handle>
  Handle create(Cleanup& owner, VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info,
                const char* call) const {
    Handle handle = VK_NULL_HANDLE;
    check(make(device, &info, nullptr, &handle), call);
    owner.add([owning = device, destroy, handle] { destroy(owning, handle, nullptr); });
    return handle;
  }

  std::unique_ptr<Instance> instance;
  PhysicalDevice physical;
  VkDevice device = VK_NULL_HANDLE;
  VolkDeviceTable vk{};
  VkQueue queue = VK_NULL_HANDLE;
  std::vector<Queue> copy_queues;  ///< Up to two, of a family that only copies. Plans never use them.
  bool has_statistics = false;     ///< VK_KHR_pipeline_executable_properties is enabled.
  bool imports_binaries = false;   ///< So is VK_NVX_binary_import.

  /// Making a recorder costs more than a small submission, so a few idle ones are kept. Null if none suits.
  std::unique_ptr<Recorder> take_idle_recorder(uint32_t family) const;
  void keep_idle_recorder(std::unique_ptr<Recorder> recorder) const noexcept;

 private:
  Cleanup cleanup_;
  mutable std::array<std::unique_ptr<Recorder>, 4> idle_recorders_;  ///< Destroyed before the device.
};

inline VkBuffer buffer_of(const Region& region) { return std::bit_cast<VkBuffer>(region.handle); }

}  // namespace twinbench::vulkan
