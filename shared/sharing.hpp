// What the back ends give `Interop`. They never see each other: all that passes between them is file descriptors.
#pragma once

#include "twinbench/interop.hpp"

namespace twinbench {

/// Closes a file descriptor unless it has been given away.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  void give_away() { number_ = -1; }

 private:
  int number_;
};

/// A dedicated allocation, and the buffer's place in it.
struct ExportedMemory {
  Buffer buffer;
  Descriptor descriptor;
  uint64_t allocation_bytes = 0;
};

/// Implemented by the Vulkan device.
class Exporter {
 public:
  virtual ~Exporter() = default;
  /// What the device lacks for sharing, or empty.
  [[nodiscard]] virtual std::string obstacle() const = 0;
  virtual ExportedMemory export_memory(uint64_t bytes) = 0;
  /// Exports the semaphore too, if `descriptor` is given.
  virtual std::unique_ptr<Timeline> make_timeline(std::optional<Descriptor>* descriptor) = 0;
};

/// Implemented by the CUDA device. Each import takes the descriptor if it succeeds.
class Importer {
 public:
  virtual ~Importer() = default;
  [[nodiscard]] virtual bool runs(const Prepared& stage) const = 0;
  virtual Buffer import_memory(ExportedMemory& memory) = 0;
  virtual std::unique_ptr<Timeline> import_timeline(Descriptor& descriptor) = 0;
};

}  // namespace twinbench
