// Memory that Vulkan and CUDA both see with no copy, and work that passes between them without the host.
#pragma once

#include "twinbench/span.hpp"

namespace twinbench {

struct SharedMemory {
  Buffer vulkan;
  Buffer cuda;
};

/// One array with an address in each API. Copies share it, and none may outlive the devices.
template <class T>
class SharedArray {
 public:
  SharedArray() = default;
  explicit SharedArray(std::shared_ptr<const SharedMemory> memory) : memory_(std::move(memory)) {}

  /// The array as `device` sees it.
  [[nodiscard]] Span<T> on(const Device& device) const {
    if (!memory_) return {};
    return Span<T>((device.capabilities().api == Api::cuda ? memory_->cuda : memory_->vulkan).region());
  }

 private:
  std::shared_ptr<const SharedMemory> memory_;
};

/// Consecutive stages in one API, ready to submit. Each back end derives its own.
class Leg {
 public:
  virtual ~Leg() = default;
  /// Starts once the timeline has reached `value`, and raises it by one at the end. The host does not wait.
  virtual void submit(uint64_t value) = 0;
  virtual void finish() = 0;
  /// Lets a submitted leg end although the leg before it failed, and so will never signal.
  virtual void abandon() {}
};

/// One API's end of a timeline semaphore that starts at 0.
class Timeline {
 public:
  virtual ~Timeline() = default;
  /// The VkSemaphore or the cudaExternalSemaphore_t.
  [[nodiscard]] virtual uint64_t handle() const = 0;
  /// `acquired` comes back from the other API before the stages, and `released` goes to it after them.
  [[nodiscard]] virtual std::unique_ptr<Leg> leg(std::vector<const Prepared*> stages, std::span<const Region> acquired,
                                                 std::span<const Region> released) const = 0;
};

struct SharedTimeline {
  std::unique_ptr<Timeline> vulkan;
  std::unique_ptr<Timeline> cuda;
};

/// Stages in either API, in order. It must not outlive them.
class Sequence {
 public:
  /// Submits every stage, and waits once, at the end.
  void run();
  /// How often one run passes from one API to the other.
  [[nodiscard]] size_t hand_overs() const { return legs_.size() - 1; }

 private:
  friend class Interop;
  Sequence() = default;

  std::vector<std::shared_ptr<const SharedMemory>> memory_;
  SharedTimeline timeline_;
  std::vector<std::unique_ptr<Leg>> legs_;  ///< Vulkan's and CUDA's in turn, with Vulkan's first and last.
  uint64_t value_ = 0;
  bool failed_ = false;
};

/// Joins one GPU's two devices. Between sequences the shared memory belongs to Vulkan, so upload and download there.
class Interop {
 public:
  /// Throws `unavailable` unless both are one GPU that can share memory and timeline semaphores.
  /// With no `cuda`, the same program runs in Vulkan alone.
  Interop(Device& vulkan, Device* cuda);

  /// The contents are undefined.
  template <class T>
  SharedArray<T> allocate(uint64_t count) {
    return SharedArray<T>(allocate_bytes(bytes_for(count, sizeof(T))));
  }

  /// For a program that submits work itself. With no CUDA device, it has only Vulkan's end.
  [[nodiscard]] SharedTimeline timeline() const;

  /// Hands over, and keeps alive, every array that has been allocated here and still lives.
  [[nodiscard]] Sequence sequence(const std::vector<const Prepared*>& stages) const;

 private:
  std::shared_ptr<const SharedMemory> allocate_bytes(uint64_t bytes);

  Device* vulkan_;
  Device* cuda_;
  std::vector<std::weak_ptr<const SharedMemory>> memory_;
};

}  // namespace twinbench
