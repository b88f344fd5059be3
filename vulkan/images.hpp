// The images and samplers of a prepared plan. Each image stands in for a view, and stays in the general layout.
#pragma once

#include "stand_ins.hpp"
#include "vulkan/context.hpp"

namespace twinbench::vulkan {

/// Throws `unsupported` unless the device can use the argument's texels as it asks.
VkFormat supported_format(const Context& context, const BufferArgument& buffer);

class PlanImages {
 public:
  PlanImages(const Context& context, Memory memory) : context_(context), memory_(std::move(memory)) {}

  /// The calls that follow are for the plan's next step.
  void begin_step() { uses_.emplace_back(); }
  [[nodiscard]] const std::vector<std::vector<StandInUse>>& uses() const { return uses_; }

  VkDescriptorImageInfo descriptor_for(const BufferArgument& buffer);

  /// With barriers before, between and after the copies, if there are any.
  void record(const std::vector<StandInCopy>& copies, VkCommandBuffer commands) const;

 private:
  struct StandIn {
    BufferArgument argument;
    VkImage image = VK_NULL_HANDLE;
    VkImageView view = VK_NULL_HANDLE;
  };

  StandIn make_image(const BufferArgument& buffer, VkFormat format);
  VkSampler sampler_for(const ImageUse& image);

  const Context& context_;
  Memory memory_;
  std::vector<StandIn> images_;
  std::vector<std::pair<VkSamplerCreateInfo, VkSampler>> samplers_;
  std::vector<std::vector<StandInUse>> uses_;
  Cleanup cleanup_;
};

}  // namespace twinbench::vulkan
