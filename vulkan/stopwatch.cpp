#include "vulkan/stopwatch.hpp"

#include "vulkan/timestamps.hpp"

namespace twinbench::vulkan {
namespace {

class QueryStopwatch final : public Stopwatch {
 public:
  QueryStopwatch(const Context& context, const PreparedPlan* untimed, const PreparedPlan& timed, uint32_t samples)
      : context_(context), samples_(samples) {
    const VolkDeviceTable& vk = context.vk;
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2 * samples};
    queries_ = context.create(cleanup_, vk.vkCreateQueryPool, vk.vkDestroyQueryPool, info, "vkCreateQueryPool");
    commands_.emplace(context, [&](VkCommandBuffer commands) {
      vk.vkCmdResetQueryPool(commands, queries_, 0, 2 * samples);
      for (uint32_t sample = 0; sample < samples; ++sample) {
        if (untimed != nullptr) untimed->record(commands);
        timed.record_set_up(commands);
        // The set-up needs the inputs that `untimed` restores, and warms the cache that it flushes.
        if (untimed != nullptr && timed.has_set_up()) untimed->record(commands);
        // A timestamp holds back no later work, so a barrier ends the earlier work first.
        device_barrier(context, commands);
        vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_, 2 * sample);
        // Once it has drawn anything, lavapipe puts a timestamp off until its next flush, which a barrier forces.
        if (context.physical.capabilities.software) device_barrier(context, commands);
        timed.record_steps(commands);
        vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_, 2 * sample + 1);
        timed.record_read_back(commands);
        if (untimed != nullptr) device_barrier(context, commands);
      }
    });
  }

  std::vector<double> measure() override {
    commands_->run();
    std::vector<uint64_t> ticks(size_t{2} * samples_);
    check(context_.vk.vkGetQueryPoolResults(context_.device, queries_, 0, 2 * samples_, ticks.size() * 8, ticks.data(),
                                            8, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "vkGetQueryPoolResults");
    const PhysicalDevice& physical = context_.physical;
    std::vector<double> times;
    for (size_t i = 0; i < ticks.size(); i += 2) {
      times.push_back(
          elapsed_ns(ticks[i], ticks[i + 1], physical.queue.timestampValidBits, physical.limits.timestampPeriod) /
          1000);
    }
    return times;
  }

 private:
  const Context& context_;
  uint32_t samples_;
  Cleanup cleanup_;
  VkQueryPool queries_ = VK_NULL_HANDLE;
  std::optional<Commands> commands_;
};

}  // namespace

std::unique_ptr<Stopwatch> make_stopwatch(const Context& context, const PreparedPlan* untimed,
                                          const PreparedPlan& timed, uint32_t samples) {
  if (!context.physical.capabilities.has_timer) throw Error(Failure::unsupported, "no device timer");
  return std::make_unique<QueryStopwatch>(context, untimed, timed, samples);
}

}  // namespace twinbench::vulkan
