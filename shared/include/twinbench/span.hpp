// Typed device memory: a view of it, an owner of it, and the copies to and from the host.
#pragma once

#include <iterator>

#include "twinbench/device.hpp"

namespace twinbench {

/// `count` times `element_bytes`. Throws `unsupported` where that could wrap.
inline uint64_t bytes_for(uint64_t count, uint64_t element_bytes) { return element_count({count}) * element_bytes; }

/// Elements in device memory that something else owns. `cuda::span` and `vulkan::span` wrap a program's own.
template <class T>
class Span {
 public:
  Span() = default;
  explicit Span(Region region) : region_(region) {}
  template <class Const>
  requires(std::is_same_v<Const, const T> && !std::is_const_v<T>) operator Span<Const>() const {
    return Span<Const>(region_);
  }

  /// A size with no memory behind it, for asking how much scratch a call will need.
  static Span unbound(uint64_t count) { return Span({.bytes = bytes_for(count, sizeof(T))}); }

  [[nodiscard]] Region region() const { return region_; }
  [[nodiscard]] uint64_t size() const { return region_.bytes / sizeof(T); }
  /// Both throw a usage error if the part does not lie inside.
  [[nodiscard]] Span subspan(uint64_t from, uint64_t count) const {
    return Span(region_.slice(bytes_for(from, sizeof(T)), bytes_for(count, sizeof(T))));
  }
  [[nodiscard]] Span first(uint64_t count) const { return subspan(0, count); }

 protected:
  Region region_;
};

/// Owns elements in device memory, and is a span of them. It must not outlive its device.
template <class T>
class DeviceArray : public Span<T> {
 public:
  DeviceArray() = default;
  /// The contents are undefined.
  DeviceArray(Device& device, uint64_t count) : buffer_(device.allocate(bytes_for(count, sizeof(T)))) {
    this->region_ = buffer_.region();
  }
  DeviceArray(DeviceArray&& other) noexcept { *this = std::move(other); }
  DeviceArray& operator=(DeviceArray&& other) noexcept {
    this->region_ = std::exchange(other.region_, {});
    buffer_ = std::move(other.buffer_);
    return *this;
  }

 private:
  Buffer buffer_;
};

/// Throws a usage error unless `region` is memory that `device` can reach. `what` names it in the message.
void require_memory_of(const Device& device, const Region& region, const std::string& what);

/// Copies a contiguous range to the start of `target`, and waits.
template <class Range, class T>
void upload(Device& device, const Range& values, Span<T> target) {
  const T* source = std::data(values);
  require_memory_of(device, target.region(), "the target of an upload");
  device.upload(target.first(std::size(values)).region(), source);
}

/// Copies a contiguous range to a new array, and waits.
template <class Range>
auto upload(Device& device, const Range& values) {
  DeviceArray<std::remove_cvref_t<decltype(*std::data(values))>> array(device, std::size(values));
  upload(device, values, array);
  return array;
}

/// Copies a span to the host, and waits.
template <class T>
std::vector<std::remove_const_t<T>> download(Device& device, Span<T> source) {
  require_memory_of(device, source.region(), "the source of a download");
  std::vector<std::remove_const_t<T>> values(source.size());
  device.download(values.data(), source.first(values.size()).region());
  return values;
}

}  // namespace twinbench
