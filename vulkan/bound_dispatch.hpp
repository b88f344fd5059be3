// One dispatch, with its push constants laid out and its descriptors written.
#pragma once

#include "vulkan/images.hpp"
#include "vulkan/pipelines.hpp"

namespace twinbench::vulkan {

/// One step, with all that it needs made and bound.
class BoundStep {
 public:
  virtual ~BoundStep() = default;
  virtual void record(VkCommandBuffer commands) const = 0;
};

class BoundDispatch final : public BoundStep {
 public:
  BoundDispatch(const Context& context, const Pipeline& pipeline, const Dispatch& dispatch, const Memory& memory,
                Region placeholder, PlanImages& images);

  /// Makes it an indirect dispatch.
  void take_grid_from(const Region& source) { grid_source_ = source; }
  void record(VkCommandBuffer commands) const override;

 private:
  void allocate_set(const Signature& signature);
  void write_image(uint32_t binding, VkDescriptorType type, const VkDescriptorImageInfo& image);
  void write_buffer(uint32_t binding, VkDescriptorType type, const Region& region, const BufferArgument& argument);

  const Context& context_;
  const Pipeline& pipeline_;
  Dim3 grid_;
  std::optional<Region> grid_source_;
  std::vector<std::byte> push_;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace twinbench::vulkan
