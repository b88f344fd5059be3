#include "vulkan/commands.hpp"

#include <chrono>

namespace twinbench::vulkan {

namespace {

void barrier(const Context& context, VkCommandBuffer commands, VkPipelineStageFlags before, VkAccessFlags writes,
             VkPipelineStageFlags after, VkAccessFlags uses) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, writes, uses};
  context.vk.vkCmdPipelineBarrier(commands, before, after, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

std::unique_ptr<Recorder> make_recorder(const Context& context, uint32_t family) {
  const VolkDeviceTable& vk = context.vk;
  auto made = std::make_unique<Recorder>();
  made->family = family;
  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = family};
  made->pool =
      context.create(made->cleanup, vk.vkCreateCommandPool, vk.vkDestroyCommandPool, pool_info, "vkCreateCommandPool");
  const VkFenceCreateInfo fence_info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  made->fence = context.create(made->cleanup, vk.vkCreateFence, vk.vkDestroyFence, fence_info, "vkCreateFence");
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, made->pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vk.vkAllocateCommandBuffers(context.device, &one, &made->commands), "vkAllocateCommandBuffers");
  return made;
}

}  // namespace

void device_barrier(const Context& context, VkCommandBuffer commands) {
  barrier(context, commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
}

void compute_barrier(const Context& context, VkCommandBuffer commands) {
  barrier(context, commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
          VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
          VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_UNIFORM_READ_BIT);
}

void indirect_barrier(const Context& context, VkCommandBuffer commands) {
  barrier(context, commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
          VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
          VK_ACCESS_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
              VK_ACCESS_UNIFORM_READ_BIT);
}

void change_layout(const Context& context, VkCommandBuffer commands, VkImage image, VkImageLayout from,
                   VkImageLayout to) {
  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                    .oldLayout = from,
                                    .newLayout = to,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = image,
                                    .subresourceRange = whole_image};
  context.vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                                  0, nullptr, 0, nullptr, 1, &change);
}

Commands::Commands(const Context& context, const std::function<void(VkCommandBuffer)>& record)
    : Commands(context, {context.physical.queue_family, context.queue}, record) {}

Commands::Commands(const Context& context, Queue queue, const std::function<void(VkCommandBuffer)>& record)
    : context_(context), queue_(queue.handle), recorder_(context.take_idle_recorder(queue.family)) {
  const VolkDeviceTable& vk = context.vk;
  if (!recorder_) recorder_ = make_recorder(context, queue.family);
  VkCommandBuffer commands = recorder_->commands;
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vk.vkBeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
  device_barrier(context, commands);
  record(commands);
  barrier(context, commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
          VK_ACCESS_HOST_READ_BIT);
  check(vk.vkEndCommandBuffer(commands), "vkEndCommandBuffer");
}

Commands::~Commands() {
  if (!pending_) context_.keep_idle_recorder(std::move(recorder_));
}

void Commands::submit() const {
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &recorder_->commands};
  pending_ = true;
  check(context_.vk.vkQueueSubmit(queue_, 1, &info, recorder_->fence), "vkQueueSubmit");
}

void Commands::wait() const {
  const VolkDeviceTable& vk = context_.vk;
  constexpr std::chrono::nanoseconds patience = std::chrono::minutes(10);
  check(vk.vkWaitForFences(context_.device, 1, &recorder_->fence, VK_TRUE, patience.count()), "vkWaitForFences");
  // A wait may report success on a lost device, so the driver is asked once more.
  check(vk.vkGetFenceStatus(context_.device, recorder_->fence), "vkGetFenceStatus");
  check(vk.vkResetFences(context_.device, 1, &recorder_->fence), "vkResetFences");
  pending_ = false;
}

}  // namespace twinbench::vulkan
