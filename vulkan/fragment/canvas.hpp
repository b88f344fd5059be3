// The graphics objects that the steps of one plan share: its textures, descriptor sets and pipelines.
#pragma once

#include <map>

#include "vulkan/context.hpp"
#include "vulkan/fragment/passes.hpp"

namespace twinbench::vulkan {

class Canvas {
 public:
  struct Image {
    VkImage handle = VK_NULL_HANDLE;
    VkImageView view = VK_NULL_HANDLE;
  };

  /// Every image is `width` texels wide, and in the general layout between steps: plain barriers order the draws.
  Canvas(const Context& context, uint32_t width, const std::vector<Texture>& textures);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] uint32_t width() const { return width_; }
  [[nodiscard]] const Image& image(const Texture& texture) const { return images_.at(texture.index); }
  [[nodiscard]] VkPipelineLayout layout() const { return layout_; }

  /// Each is made on first use.
  VkPipeline pipeline(const Kernel& shader, const Texture& target);
  VkDescriptorSet descriptors(const Texture& first, const Texture& second);

 private:
  Image make_image(const Texture& texture);
  void poison_images() const;
  void make_layouts();
  VkPipeline make_pipeline(const Kernel& shader, VkFormat format);
  VkDescriptorSet make_descriptors(const Texture& first, const Texture& second);

  const Context& context_;
  uint32_t width_;
  Cleanup cleanup_;
  std::vector<Image> images_;
  VkSampler sampler_ = VK_NULL_HANDLE;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  std::map<std::pair<std::string, VkFormat>, VkPipeline> pipelines_;
  std::map<std::pair<uint32_t, uint32_t>, VkDescriptorSet> sets_;
};

}  // namespace twinbench::vulkan
