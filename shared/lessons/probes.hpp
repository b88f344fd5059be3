// What `Device` hides on purpose, and the lessons and `explain` open up: host memory, submission and machine code.
// Only the harness links the two implementations, cuda/lessons and vulkan/lessons.
#pragma once

#include "twinbench/device.hpp"
#include "twinbench/error.hpp"

namespace twinbench {

/// Memory that the host can read and write.
enum class HostAccess {
  pageable,        ///< From malloc. No kernel may touch it.
  pinned,          ///< In the host's memory, and cached there.
  write_combined,  ///< In the host's memory, and not cached.
  on_device,       ///< In the device's memory, reached over the bus.
};

struct HostMemory {
  Buffer buffer;
  std::byte* data = nullptr;
  std::string origin;  ///< What was asked of the API: "cudaMallocHost", "VISIBLE CACHED".
};

struct Copy {
  Region source;
  Region target;
};

/// A copy, or a plan of the same device, which must outlive the batch.
using Job = std::variant<Copy, const Prepared*>;

enum class Submission {
  one_by_one,    ///< In order: a call on one stream, or a submission to one queue, for each job.
  recorded,      ///< In order: one graph, or one command buffer.
  side_by_side,  ///< In no order: a stream or a queue for each of up to two copies and one plan. What a copy writes
                 ///< on the device may be read only by another batch of this kind.
};

class Batch {
 public:
  virtual ~Batch() = default;
  /// Returns as soon as the API does. Each `submit` needs its `wait`.
  virtual void submit() = 0;
  virtual void wait() = 0;

  void run() {
    submit();
    wait();
  }
};

/// It must not outlive its device, nor what it made outlive it.
class Probes {
 public:
  virtual ~Probes() = default;
  /// Nothing if this API or device has no such memory.
  virtual std::optional<HostMemory> allocate(HostAccess access, uint64_t bytes) = 0;
  /// Null if the device cannot submit that way.
  virtual std::unique_ptr<Batch> batch(const std::vector<Job>& jobs, Submission how) = 0;

  /// Vulkan only: the data of a pipeline cache that holds just this dispatch's pipeline.
  virtual std::vector<std::byte> pipeline_cache(const Dispatch& /*dispatch*/) { return {}; }
  /// Vulkan only: a step that runs a CUDA launch, from the kernel's own binary. Throws `unsupported` with the reason.
  virtual Native import_cuda(const Dispatch& /*dispatch*/, const KernelCode& /*cubin*/) {
    throw Error(Failure::unsupported, "this API imports no binaries");
  }
};

}  // namespace twinbench
