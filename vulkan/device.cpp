#include "vulkan/device.hpp"

#include <algorithm>

#include "staging.hpp"
#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"
#include "twinbench/vulkan.hpp"
#include "vulkan/memory.hpp"
#include "vulkan/stopwatch.hpp"

namespace twinbench::vulkan {
namespace {

Survey survey_of(const Instance& instance) {
  Survey found;
  for (VkPhysicalDevice handle : instance.physical_devices()) {
    const PhysicalDevice physical(handle);
    found.devices.push_back({physical.capabilities, physical.unusable});
  }
  if (found.devices.empty()) found.problem = "the Vulkan drivers found no device";
  return found;
}

}  // namespace

Survey survey() {
  try {
    Survey found = survey_of(Instance(Instance::Listener()));
    found.layers = installed_layers();
    return found;
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

std::unique_ptr<Device> open(const DeviceOptions& options) {
  auto instance = std::make_unique<Instance>(options.on_validation);
  const uint32_t index = choose_device(survey_of(*instance), options);
  PhysicalDevice physical(instance->physical_devices().at(index));
  return std::make_unique<VulkanDevice>(
      std::make_unique<Context>(std::move(instance), std::move(physical), options.imports_binaries), options.imposed);
}

VulkanDevice::VulkanDevice(std::unique_ptr<Context> context, const Limits& imposed)
    : context_(std::move(context)),
      capabilities_(context_->physical.capabilities),
      pipelines_(*context_),
      placeholder_(allocate_buffer(*context_, 16, device_memory)) {
  capabilities_.limits = capabilities_.limits.within(imposed);
}

uint64_t VulkanDevice::free_bytes() const {
  const uint64_t size = capabilities_.memory_bytes;
  const uint64_t not_ours = size - std::min(size, allocated_);
  if (!context_->physical.has_extension(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) return not_ours;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 memory{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget};
  vkGetPhysicalDeviceMemoryProperties2(context_->physical.handle, &memory);
  for (uint32_t i = 0; i < memory.memoryProperties.memoryHeapCount; ++i) {
    if (memory.memoryProperties.memoryHeaps[i].size != size) continue;
    return budget.heapBudget[i] - std::min(budget.heapBudget[i], budget.heapUsage[i]);
  }
  return not_ours;
}

Buffer VulkanDevice::allocate(uint64_t bytes) {
  require_at_most(bytes, capabilities_.limits.allocation_bytes, "bytes in one buffer");
  auto buffer = std::make_shared<Buffer>(allocate_buffer(*context_, bytes, device_memory));
  allocated_ += bytes;
  return {buffer->region(), [this, buffer, bytes]() mutable {
            buffer.reset();
            allocated_ -= bytes;
          }};
}

std::string VulkanDevice::why_unreachable(const Region& region) const {
  return region.handle == 0 ? "is CUDA memory, and the device is Vulkan's" : "";
}

Region VulkanDevice::staging_for(uint64_t bytes) {
  const uint64_t wanted = staging_size(bytes);
  if (staging_.bytes() < wanted) staging_ = allocate_buffer(*context_, wanted, host_memory, &staged_);
  return staging_.region();
}

void VulkanDevice::transfer(Region source, Region target) const {
  const VkBufferCopy range{source.offset, target.offset, source.bytes};
  Commands(*context_, [&](VkCommandBuffer commands) {
    context_->vk.vkCmdCopyBuffer(commands, buffer_of(source), buffer_of(target), 1, &range);
  }).run();
}

void VulkanDevice::upload(Region target, const void* source) {
  const Region staging = staging_for(target.bytes);
  for_each_piece(target.bytes, staging.bytes, [&](uint64_t from, uint64_t length) {
    copy_on_host(staged_, static_cast<const char*>(source) + from, length);
    transfer(staging.slice(0, length), target.slice(from, length));
  });
}

void VulkanDevice::download(void* target, Region source) {
  const Region staging = staging_for(source.bytes);
  for_each_piece(source.bytes, staging.bytes, [&](uint64_t from, uint64_t length) {
    transfer(source.slice(from, length), staging.slice(0, length));
    copy_on_host(static_cast<char*>(target) + from, staged_, length);
  });
}

void VulkanDevice::compile(const Plan& plan) {
  for (const Step& step : plan.steps) {
    if (const auto* dispatch = std::get_if<Dispatch>(&step.work)) pipelines_.get(*dispatch);
  }
}

std::unique_ptr<Prepared> VulkanDevice::prepare(const Plan& plan, const Memory& memory) {
  const auto kept = [&](uint64_t) { return allocate_holding(*context_, first_kept(plan)); };
  return std::make_unique<PreparedPlan>(*context_, pipelines_, plan, memory.keeping(plan, kept), placeholder_.region());
}

std::unique_ptr<Stopwatch> VulkanDevice::stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) {
  return make_stopwatch(*context_, untimed != nullptr ? &dynamic_cast<const PreparedPlan&>(*untimed) : nullptr,
                        dynamic_cast<const PreparedPlan&>(timed), samples);
}

}  // namespace twinbench::vulkan
