// The loader, the instance and the validation layer.
#pragma once

#include <string>

#include "vulkan/api.hpp"

namespace twinbench::vulkan {

/// Opens the Vulkan loader, once. Throws `unavailable` if there is none.
void load_loader();
std::vector<std::string> installed_layers();

class Instance {
 public:
  using Listener = std::function<void(const std::string&)>;

  /// Validates if `on_validation` is set. Throws `unavailable` with the reason.
  explicit Instance(Listener on_validation);
  /// Wraps a program's instance, and leaves it alive. With a null `find_function`, it takes the loader's.
  Instance(VkInstance adopted, PFN_vkGetInstanceProcAddr find_function);
  Instance(Instance&&) = delete;

  [[nodiscard]] VkInstance handle() const { return handle_; }
  [[nodiscard]] bool validates() const { return bool(on_validation_); }
  [[nodiscard]] std::vector<VkPhysicalDevice> physical_devices() const;

 private:
  Listener on_validation_;
  VkInstance handle_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace twinbench::vulkan
