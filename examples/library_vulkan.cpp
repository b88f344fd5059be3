// The library inside a Vulkan program that links the loader: its device, its buffer and its command buffer.
// Usage: example_library_vulkan [LOG2]
#include <vulkan/vulkan.h>

#include <bit>
#include <twinbench/calls.hpp>
#include <twinbench/vulkan_adopt.hpp>

#include "scan_job.hpp"

namespace tb = twinbench;

namespace {

void check(VkResult result) {
  if (result < VK_SUCCESS) throw tb::Error(tb::Failure::device, "VkResult " + std::to_string(result));
}

/// What the program has already. Only the two marked lines are there for the library.
struct Program : tb::vulkan::Handles {
  Program() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance_info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
    uint32_t one = 1;
    if (vkCreateInstance(&instance_info, nullptr, &instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(instance, &one, &physical_device) < VK_SUCCESS || one == 0) {
      throw tb::Error(tb::Failure::unavailable, "there is no Vulkan device");
    }

    VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v12};
    tb::vulkan::add_required_features(features.features, v12, v13);  // <- for the library
    const float priority = 1;
    const VkDeviceQueueCreateInfo queues{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue_family, 1, &priority};
    const VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queues};
    check(vkCreateDevice(physical_device, &device_info, nullptr, &device));
    vkGetDeviceQueue(device, queue_family, 0, &queue);
    library = tb::vulkan::adopt(*this, device_info);  // <- for the library

    const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, queue_family};
    check(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
    const VkCommandBufferAllocateInfo primary{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                              VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    check(vkAllocateCommandBuffers(device, &primary, &commands));
    const VkQueryPoolCreateInfo queries{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP,
                                        2 * samples};
    check(vkCreateQueryPool(device, &queries, nullptr, &timestamps));
  }
  Program(Program&&) = delete;

  ~Program() {
    library.reset();
    for (VkBuffer buffer : buffers) vkDestroyBuffer(device, buffer, nullptr);
    for (VkDeviceMemory memory : allocations) vkFreeMemory(device, memory, nullptr);
    vkDestroyQueryPool(device, timestamps, nullptr);
    vkDestroyCommandPool(device, pool, nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
  }

  /// A device-local buffer with a device address.
  VkBuffer allocate(uint64_t bytes) {
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes, usage};
    check(vkCreateBuffer(device, &info, nullptr, &buffers.emplace_back()));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffers.back(), &needs);
    VkPhysicalDeviceMemoryProperties heaps;
    vkGetPhysicalDeviceMemoryProperties(physical_device, &heaps);
    for (uint32_t i = 0; i < heaps.memoryTypeCount; ++i) {
      const bool local = (heaps.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
      if (!local) needs.memoryTypeBits &= ~(1U << i);
    }
    const VkMemoryAllocateFlagsInfo addressable{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                                VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressable, needs.size,
                                          uint32_t(std::countr_zero(needs.memoryTypeBits))};
    check(vkAllocateMemory(device, &allocation, nullptr, &allocations.emplace_back()));
    check(vkBindBufferMemory(device, buffers.back(), allocations.back(), 0));
    return buffers.back();
  }

  void barrier() const {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         &memory, 0, nullptr, 0, nullptr);
  }

  [[nodiscard]] std::vector<double> read_microseconds() const {
    std::vector<uint64_t> ticks(size_t{2} * samples);
    check(vkGetQueryPoolResults(device, timestamps, 0, 2 * samples, 8 * ticks.size(), ticks.data(), 8,
                                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical_device, &properties);
    std::vector<double> microseconds;
    for (size_t i = 0; i < ticks.size(); i += 2) {
      microseconds.push_back(double(ticks[i + 1] - ticks[i]) * properties.limits.timestampPeriod / 1000);
    }
    return microseconds;
  }

  std::unique_ptr<tb::Device> library;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VkQueryPool timestamps = VK_NULL_HANDLE;
  std::vector<VkBuffer> buffers;
  std::vector<VkDeviceMemory> allocations;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<uint32_t> numbers = make_input(argc, argv);
  const size_t count = numbers.size();
  Program program;
  tb::Device& device = *program.library;

  // 1. The program's own memory.
  const auto input = tb::vulkan::span<uint32_t>(device, program.allocate(4 * count), count);
  const auto prefix = tb::vulkan::span<uint32_t>(device, program.allocate(4 * count), count);
  const auto total = tb::vulkan::span<uint32_t>(device, program.allocate(4), 1);
  tb::upload(device, numbers, input);

  // 2. Describe the calls, and prepare them once. Calls that never run at the same time can share scratch.
  const tb::Call sum = tb::reduce(input, total);
  const tb::Call scan = tb::inclusive_scan(input, prefix);
  const size_t scratch_bytes = std::max(sum.scratch_bytes(device), scan.scratch_bytes(device));
  const auto scratch = tb::vulkan::span<std::byte>(device, program.allocate(scratch_bytes + 1), scratch_bytes);
  const auto prepared_sum = sum.prepare(device, scratch);
  const auto prepared_scan = scan.prepare(device, scratch);

  // 3. Record them into the program's command buffer, among its own work. The barriers around a call are its own too.
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(program.commands, &begin));
  vkCmdResetQueryPool(program.commands, program.timestamps, 0, 2 * samples);
  for (uint32_t i = 0; i < 2 * samples; i += 2) {
    program.barrier();
    tb::vulkan::record(*prepared_sum, program.commands);
    program.barrier();
    vkCmdWriteTimestamp(program.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, program.timestamps, i);
    tb::vulkan::record(*prepared_scan, program.commands);
    vkCmdWriteTimestamp(program.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, program.timestamps, i + 1);
  }
  check(vkEndCommandBuffer(program.commands));
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &program.commands};
  check(vkQueueSubmit(program.queue, 1, &submit, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(program.queue));

  // 4. Read the results.
  return report(numbers, tb::download(device, total)[0], tb::download(device, prefix), program.read_microseconds());
} catch (const tb::Error& error) {
  return report(error);
}
