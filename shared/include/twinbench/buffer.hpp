// Device memory: a range of it, and an owner of it. Neither ever copies or waits.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace twinbench {

/// A range of device memory that something else owns.
struct Region {
  uint64_t handle = 0;   ///< The VkBuffer; unused by CUDA.
  uint64_t offset = 0;   ///< From the start of the VkBuffer.
  uint64_t address = 0;  ///< Of the first byte: a CUDA pointer, or a Vulkan device address.
  uint64_t bytes = 0;

  /// Throws a usage error if the slice does not lie inside.
  [[nodiscard]] Region slice(uint64_t from, uint64_t length) const;
};

/// Owns device memory. It must not outlive its device.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Region region, std::function<void()> release) : region_(region), release_(std::move(release)) {}
  Buffer(Buffer&& other) noexcept
      : region_(std::exchange(other.region_, {})), release_(std::exchange(other.release_, {})) {}
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer taken(std::move(other));
    std::swap(region_, taken.region_);
    std::swap(release_, taken.release_);
    return *this;
  }
  ~Buffer() {
    if (release_) release_();
  }

  [[nodiscard]] Region region() const { return region_; }
  [[nodiscard]] uint64_t bytes() const { return region_.bytes; }

 private:
  Region region_;
  std::function<void()> release_;
};

}  // namespace twinbench
