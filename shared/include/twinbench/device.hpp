// The one back-end interface. It names no algorithm.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "twinbench/buffer.hpp"
#include "twinbench/capabilities.hpp"
#include "twinbench/plan.hpp"

namespace twinbench {

/// The memory that a plan's views refer to.
struct Memory {
  std::vector<Region> operands;
  Region scratch;
  std::shared_ptr<const Buffer> kept;  ///< `Device::prepare` adds it.

  /// The same, with the kept memory that `plan` needs, if any. `allocate` makes so many bytes of it.
  [[nodiscard]] Memory keeping(const Plan& plan, const std::function<Buffer(uint64_t)>& allocate) const;
  /// Throws a usage error if the view does not lie inside its operand.
  [[nodiscard]] Region resolve(const View& view) const;
  [[nodiscard]] std::vector<Region> resolve(const std::vector<View>& views) const;
};

/// What the driver's compiler made of a kernel, as far as it says.
struct KernelResources {
  std::string kernel;
  std::optional<uint32_t> registers;
  std::optional<uint32_t> shared_bytes;
  std::optional<uint32_t> local_bytes;  ///< Spills, and arrays that did not fit in registers.
};

/// Appends `entry` unless its kernel is listed already.
void add_distinct(std::vector<KernelResources>& list, const KernelResources& entry);

/// A plan that is compiled and bound to memory. It must not outlive the device or the memory.
class Prepared {
 public:
  virtual ~Prepared() = default;
  /// Submits the recorded steps, and waits for them.
  virtual void run() = 0;
  /// One entry for each distinct kernel.
  [[nodiscard]] virtual std::vector<KernelResources> resources() const = 0;
};

/// A block of samples, recorded ahead as one CUDA graph or one command buffer.
class Stopwatch {
 public:
  virtual ~Stopwatch() = default;
  /// Runs the block, waits, and returns the device time of each sample in microseconds.
  virtual std::vector<double> measure() = 0;
};

/// One thread at a time may use a device and what it made; only `compile` may be called from many.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const Capabilities& capabilities() const = 0;
  /// The memory that could be allocated now, as far as the API knows.
  [[nodiscard]] virtual uint64_t free_bytes() const = 0;

  /// Starts at a multiple of 256 bytes. The contents are undefined.
  virtual Buffer allocate(uint64_t bytes) = 0;
  /// Why this device's kernels cannot use a program's memory, as the end of a sentence about it. Empty if they can.
  [[nodiscard]] virtual std::string why_unreachable(const Region& /*region*/) const { return {}; }
  /// Both move the whole region through pinned, cached host memory, and wait.
  virtual void upload(Region target, const void* source) = 0;
  virtual void download(void* target, Region source) = 0;

  /// Compiles and loads the plan's kernels, if this device has not yet. `prepare` does so too.
  virtual void compile(const Plan& plan) = 0;
  virtual std::unique_ptr<Prepared> prepare(const Plan& plan, const Memory& memory) = 0;
  /// Each sample runs `untimed` (if any), then `timed` between two device timestamps.
  /// Both must come from this device, and outlive the stopwatch.
  virtual std::unique_ptr<Stopwatch> stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) = 0;
};

/// What one API can see on this machine.
struct Survey {
  struct Entry {
    Capabilities capabilities;
    std::string unusable;  ///< Why the device cannot be opened, or empty.
  };
  std::vector<Entry> devices;  ///< In the API's own order, which `DeviceOptions::index` counts in.
  std::string problem;         ///< Why there are no devices, or empty.
  std::vector<std::string> layers;
};

struct DeviceOptions {
  std::optional<uint32_t> index;    ///< By default, the first usable device that is not software, else any usable one.
  Limits imposed = Limits::none();  ///< Lowers the device's own limits, to reach their code paths at small sizes.
  /// Vulkan only. If set, the validation layer runs, with its synchronisation checks, and every message comes here.
  std::function<void(const std::string&)> on_validation;
  bool imports_binaries = false;  ///< Vulkan only: enables VK_NVX_binary_import, where there is one.
};

/// The index that `options` chooses. Throws `unavailable` with the reason.
uint32_t choose_device(const Survey& survey, const DeviceOptions& options);

}  // namespace twinbench
