// A logical device, its queue and its function table: what all of this back end's parts work through.
#pragma once

#include <bit>
#include <memory>

#include "vulkan/instance.hpp"
#include "vulkan/physical_device.hpp"
// After the private copy of volk, which must be the first to include Vulkan's header.
#include "twinbench/vulkan_adopt.hpp"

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
  Context(std::unique_ptr<Instance> own_instance, PhysicalDevice chosen, VkDevice adopted, VkQueue adopted_queue,
          Hooks program_hooks);
  Context(Context&&) = delete;

  /// Calls a vkCreate function, and has `owner` call the matching vkDestroy.
  template <class Info, class Handle>
  Handle create(Cleanup& owner, VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info,
                const char* call) const {
    Handle handle = VK_NULL_HANDLE;
    check(make(device, &info, hooks.host_allocator, &handle), call);
    owner.add(
        [owning = device, destroy, handle, allocator = hooks.host_allocator] { destroy(owning, handle, allocator); });
    return handle;
  }

  std::unique_ptr<Instance> instance;
  PhysicalDevice physical;
  Hooks hooks;
  VkDevice device = VK_NULL_HANDLE;
  VolkDeviceTable vk{};
  VkQueue queue = VK_NULL_HANDLE;
  std::vector<Queue> copy_queues;  ///< Up to two, of a family that only copies. Plans never use them.
  bool has_statistics = false;     ///< VK_KHR_pipeline_executable_properties is enabled.
  bool imports_binaries = false;   ///< So is VK_NVX_binary_import.

  /// Records what `record` does under a label, if the instance has VK_EXT_debug_utils.
  template <class Record>
  void labelled(VkCommandBuffer commands, const std::string& name, const Record& record) const {
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name.c_str()};
    if (begin_label_ != nullptr) begin_label_(commands, &label);
    record();
    if (begin_label_ != nullptr) end_label_(commands);
  }

  /// Making a recorder costs more than a small submission, so a few idle ones are kept. Null if none suits.
  std::unique_ptr<Recorder> take_idle_recorder(uint32_t family) const;
  void keep_idle_recorder(std::unique_ptr<Recorder> recorder) const noexcept;

 private:
  // Kept, since volk has one copy of each for all instances.
  PFN_vkCmdBeginDebugUtilsLabelEXT begin_label_ = vkCmdBeginDebugUtilsLabelEXT;
  PFN_vkCmdEndDebugUtilsLabelEXT end_label_ = vkCmdEndDebugUtilsLabelEXT;
  Cleanup cleanup_;
  mutable std::array<std::unique_ptr<Recorder>, 4> idle_recorders_;  ///< Destroyed before the device.
};

inline VkBuffer buffer_of(const Region& region) { return std::bit_cast<VkBuffer>(region.handle); }

}  // namespace twinbench::vulkan
