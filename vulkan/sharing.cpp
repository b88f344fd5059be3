// Vulkan's side of `Interop`: it exports the memory and the semaphore, and moves the memory's ownership.
#include <chrono>

#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"
#include "twinbench/vulkan_adopt.hpp"
#include "vulkan/device.hpp"
#include "vulkan/memory.hpp"

namespace twinbench::vulkan {
namespace {

constexpr auto semaphore_handle = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr VkSemaphoreTypeCreateInfo timeline_type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                                  VK_SEMAPHORE_TYPE_TIMELINE, 0};

/// Releases the buffers to the other API, or acquires them from it.
void pass_ownership(const Context& context, VkCommandBuffer commands, std::span<const Region> regions, bool release) {
  constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  const uint32_t own = context.physical.queue_family;
  std::vector<VkBufferMemoryBarrier> barriers;
  for (const Region& region : regions) {
    barriers.push_back({.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                        .srcAccessMask = release ? any_access : 0,
                        .dstAccessMask = release ? 0 : any_access,
                        .srcQueueFamilyIndex = release ? own : VK_QUEUE_FAMILY_EXTERNAL,
                        .dstQueueFamilyIndex = release ? VK_QUEUE_FAMILY_EXTERNAL : own,
                        .buffer = buffer_of(region),
                        .size = VK_WHOLE_SIZE});
  }
  if (barriers.empty()) return;
  context.vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                                  0, nullptr, uint32_t(barriers.size()), barriers.data(), 0, nullptr);
}

class QueueLeg final : public Leg {
 public:
  QueueLeg(const Context& context, VkSemaphore semaphore, const std::function<void(VkCommandBuffer)>& record_stages)
      : context_(context), semaphore_(semaphore), recorded_(context, [&](VkCommandBuffer commands) {
          commands_ = commands;
          record_stages(commands);
        }) {
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    fence_ = context.create(cleanup_, context.vk.vkCreateFence, context.vk.vkDestroyFence, info, "vkCreateFence");
  }

  void submit(uint64_t value) override {
    awaited_ = value;
    const uint64_t next = value + 1;
    const VkTimelineSemaphoreSubmitInfo values{
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &value, 1, &next};
    const VkPipelineStageFlags held_back = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo info{
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &semaphore_, &held_back, 1, &commands_, 1, &semaphore_};
    check(context_.vk.vkQueueSubmit(context_.queue, 1, &info, fence_), "vkQueueSubmit");
  }

  void finish() override {
    check(wait(std::chrono::minutes(10)), "vkWaitForFences");
    check(context_.vk.vkGetFenceStatus(context_.device, fence_), "vkGetFenceStatus");
    check(context_.vk.vkResetFences(context_.device, 1, &fence_), "vkResetFences");
  }

  void abandon() override {
    uint64_t reached = 0;
    if (context_.vk.vkGetSemaphoreCounterValue(context_.device, semaphore_, &reached) != VK_SUCCESS) return;
    const VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, semaphore_, awaited_};
    if (reached < awaited_) context_.vk.vkSignalSemaphore(context_.device, &signal);
    wait(std::chrono::seconds(10));
  }

 private:
  VkResult wait(std::chrono::nanoseconds patience) {
    const VkResult result = context_.vk.vkWaitForFences(context_.device, 1, &fence_, VK_TRUE, patience.count());
    if (result != VK_SUCCESS || !context_.physical.capabilities.software) return result;
    // Mesa 22's lavapipe signals the fence before the semaphore. A later leg's `abandon` must not come between the two,
    // or its signal is overwritten with this leg's lower one, and that leg waits for ever.
    const uint64_t next = awaited_ + 1;
    const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &semaphore_, &next};
    return context_.vk.vkWaitSemaphores(context_.device, &info, patience.count());
  }

  const Context& context_;
  VkSemaphore semaphore_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  Commands recorded_;
  Cleanup cleanup_;
  VkFence fence_ = VK_NULL_HANDLE;
  uint64_t awaited_ = 0;
};

class Semaphore final : public Timeline {
 public:
  Semaphore(const Context& context, std::optional<Descriptor>* descriptor) : context_(context) {
    const VolkDeviceTable& vk = context.vk;
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, &timeline_type,
                                               semaphore_handle};
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                     descriptor != nullptr ? static_cast<const void*>(&exported) : &timeline_type};
    handle_ = context.create(cleanup_, vk.vkCreateSemaphore, vk.vkDestroySemaphore, info, "vkCreateSemaphore");
    // Mesa 22's lavapipe still touches the semaphore after it has signalled a submission's fence.
    if (context.physical.capabilities.software && context.queue != VK_NULL_HANDLE) {
      cleanup_.add([&context] { context.vk.vkQueueWaitIdle(context.queue); });
    }
    if (descriptor == nullptr) return;
    const VkSemaphoreGetFdInfoKHR which{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, handle_,
                                        semaphore_handle};
    int number = -1;
    check(vk.vkGetSemaphoreFdKHR(context.device, &which, &number), "vkGetSemaphoreFdKHR");
    descriptor->emplace(number);
  }

  [[nodiscard]] uint64_t handle() const override { return std::bit_cast<uint64_t>(handle_); }

  [[nodiscard]] std::unique_ptr<Leg> leg(std::vector<const Prepared*> stages, std::span<const Region> acquired,
                                         std::span<const Region> released) const override {
    return std::make_unique<QueueLeg>(context_, handle_, [&](VkCommandBuffer commands) {
      pass_ownership(context_, commands, acquired, false);
      for (size_t i = 0; i < stages.size(); ++i) {
        if (i != 0) device_barrier(context_, commands);
        record(*stages[i], commands);
      }
      pass_ownership(context_, commands, released, true);
    });
  }

 private:
  const Context& context_;
  Cleanup cleanup_;
  VkSemaphore handle_ = VK_NULL_HANDLE;
};

}  // namespace

std::string VulkanDevice::obstacle() const {
  for (const char* extension : interop_extensions) {
    if (!context_->physical.has_extension(extension)) return std::string("it lacks ") + extension;
  }
  const VkPhysicalDeviceExternalSemaphoreInfo wanted{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO,
                                                     &timeline_type, semaphore_handle};
  VkExternalSemaphoreProperties offered{VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES};
  vkGetPhysicalDeviceExternalSemaphoreProperties(context_->physical.handle, &wanted, &offered);
  const bool exportable = (offered.externalSemaphoreFeatures & VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT) != 0;
  return exportable ? "" : "it cannot export a timeline semaphore";
}

ExportedMemory VulkanDevice::export_memory(uint64_t bytes) {
  require_at_most(bytes, capabilities_.limits.allocation_bytes, "bytes in one buffer");
  return allocate_exported(*context_, bytes);
}

std::unique_ptr<Timeline> VulkanDevice::make_timeline(std::optional<Descriptor>* descriptor) {
  if (!context_->physical.has_timelines)
    throw Error(Failure::usage, "Interop needs a device that was created with timelineSemaphore");
  return std::make_unique<Semaphore>(*context_, descriptor);
}

}  // namespace twinbench::vulkan
