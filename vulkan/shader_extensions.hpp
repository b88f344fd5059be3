// The device extensions that only widen what a compute shader may say. Users' shaders may need any of them.
#pragma once

#include <list>

#include "vulkan/physical_device.hpp"

namespace twinbench::vulkan {

/// All that a device has, with their features, ready for vkCreateDevice.
class ShaderExtensions {
 public:
  /// A validation layer reports each extension that is newer than itself as a fault, so with `validating` those that
  /// the oldest supported layer lacks stay off.
  ShaderExtensions(const PhysicalDevice& physical, bool validating);
  ShaderExtensions(ShaderExtensions&&) = delete;

  [[nodiscard]] const std::vector<const char*>& names() const { return names_; }
  /// The SPIR-V extensions and the features that they bring, for `Capabilities::features`.
  [[nodiscard]] const std::vector<std::string>& offered() const { return offered_; }
  /// Puts the feature structs before `rest`, and returns the head of that chain.
  void* chain(void* rest);

 private:
  /// Every feature struct has this layout, so the headers that this is built with need not know the extension.
  struct FeatureStruct {
    uint32_t type = 0;
    void* next = nullptr;
    std::array<VkBool32, 32> features{};
  };

  std::vector<const char*> names_;
  std::vector<std::string> offered_;
  std::list<FeatureStruct> structs_;
};

}  // namespace twinbench::vulkan
