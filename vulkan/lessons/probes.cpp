#include "vulkan/lessons/probes.hpp"

#include <deque>

#include "vulkan/device.hpp"
#include "vulkan/lessons/cuda_import.hpp"
#include "vulkan/memory.hpp"

namespace twinbench::vulkan {
namespace {

constexpr VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

/// Nothing for a type that the host cannot use without flushing it, or at all.
std::optional<HostAccess> access_to(VkMemoryPropertyFlags flags) {
  if ((flags & host_memory.required) != host_memory.required) return std::nullopt;
  if ((flags & cached) != 0) return HostAccess::pinned;
  return (flags & local) != 0 ? HostAccess::on_device : HostAccess::write_combined;
}

std::string describe(VkMemoryPropertyFlags flags) {
  return std::string((flags & local) != 0 ? "DEVICE_LOCAL " : "") + "HOST_VISIBLE" +
         ((flags & cached) != 0 ? " HOST_CACHED" : "");
}

void record(const Context& context, const Job& job, VkCommandBuffer commands) {
  if (const auto* copy = std::get_if<Copy>(&job)) {
    const VkBufferCopy range{copy->source.offset, copy->target.offset, copy->source.bytes};
    context.vk.vkCmdCopyBuffer(commands, buffer_of(copy->source), buffer_of(copy->target), 1, &range);
  } else {
    dynamic_cast<const PreparedPlan&>(*std::get<const Prepared*>(job)).record(commands);
  }
}

class QueueBatch final : public Batch {
 public:
  QueueBatch(const Context& context, const std::vector<Job>& jobs, Submission how) {
    if (how == Submission::recorded) {
      submissions_.emplace_back(context, [&](VkCommandBuffer commands) {
        for (size_t i = 0; i < jobs.size(); ++i) {
          if (i != 0) (is_copy(jobs[i - 1]) || is_copy(jobs[i]) ? device_barrier : compute_barrier)(context, commands);
          record(context, jobs[i], commands);
        }
      });
      return;
    }
    size_t copies = 0;
    for (const Job& job : jobs) {
      const Queue queue = how == Submission::side_by_side && is_copy(job)
                              ? context.copy_queues[copies++ % context.copy_queues.size()]
                              : Queue{context.physical.queue_family, context.queue};
      submissions_.emplace_back(context, queue, [&](VkCommandBuffer commands) { record(context, job, commands); });
    }
  }

  void submit() override {
    for (const Commands& commands : submissions_) commands.submit();
  }
  void wait() override {
    // Last first, so that the host sleeps only once.
    for (auto commands = submissions_.rbegin(); commands != submissions_.rend(); ++commands) commands->wait();
  }

 private:
  static bool is_copy(const Job& job) { return std::holds_alternative<Copy>(job); }

  std::deque<Commands> submissions_;
};

class VulkanProbes final : public Probes {
 public:
  explicit VulkanProbes(const Context& context) : context_(context) {}

  std::optional<HostMemory> allocate(HostAccess access, uint64_t bytes) override {
    const VkPhysicalDeviceMemoryProperties& memory = context_.physical.memory;
    for (const VkMemoryType& type : std::span(memory.memoryTypes, memory.memoryTypeCount)) {
      if (access_to(type.propertyFlags) != access || memory.memoryHeaps[type.heapIndex].size < 4 * bytes) continue;
      // Types with fewer flags are listed first, so requiring all of this one's flags selects it.
      void* data = nullptr;
      Buffer buffer = allocate_buffer(context_, bytes, {type.propertyFlags}, &data);
      return HostMemory{std::move(buffer), static_cast<std::byte*>(data), describe(type.propertyFlags)};
    }
    return std::nullopt;
  }

  std::unique_ptr<Batch> batch(const std::vector<Job>& jobs, Submission how) override {
    if (how == Submission::side_by_side && context_.copy_queues.empty()) return nullptr;
    return std::make_unique<QueueBatch>(context_, jobs, how);
  }

  std::vector<std::byte> pipeline_cache(const Dispatch& dispatch) override {
    return pipeline_cache_of(context_, dispatch);
  }
  Native import_cuda(const Dispatch& dispatch, const KernelCode& cubin) override {
    return import_cuda_launch(context_, dispatch, cubin);
  }

 private:
  const Context& context_;
};

}  // namespace

std::unique_ptr<Probes> make_probes(Device& device) {
  return std::make_unique<VulkanProbes>(dynamic_cast<const VulkanDevice&>(device).context());
}

}  // namespace twinbench::vulkan
