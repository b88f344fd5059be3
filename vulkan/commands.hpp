// A command buffer that is recorded once and can be run many times.
#pragma once

#include "vulkan/context.hpp"

namespace twinbench::vulkan {

/// All later commands see all that earlier commands wrote.
void device_barrier(const Context& context, VkCommandBuffer commands);
/// The same, between two dispatches.
void compute_barrier(const Context& context, VkCommandBuffer commands);
/// Like `compute_barrier`, and indirect dispatches also see the grids that a dispatch wrote.
void indirect_barrier(const Context& context, VkCommandBuffer commands);

/// No image here has a second level or layer.
inline constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
/// With a `device_barrier` for that image.
void change_layout(const Context& context, VkCommandBuffer commands, VkImage image, VkImageLayout from,
                   VkImageLayout to);

class Commands {
 public:
  /// What `record` records sees all earlier submissions, and the host sees what it writes.
  Commands(const Context& context, const std::function<void(VkCommandBuffer)>& record);
  Commands(const Context& context, Queue queue, const std::function<void(VkCommandBuffer)>& record);
  Commands(Commands&&) = delete;
  ~Commands();

  /// Each `submit` needs its `wait` before the next, and before the commands are destroyed.
  void submit() const;
  void wait() const;
  void run() const {
    submit();
    wait();
  }

 private:
  const Context& context_;
  VkQueue queue_;
  std::unique_ptr<Recorder> recorder_;
  mutable bool pending_ = false;  ///< Submitted, and not seen to finish.
};

}  // namespace twinbench::vulkan
