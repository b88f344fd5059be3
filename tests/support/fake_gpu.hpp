// A GPU made of host memory, behind both APIs, whose times and faults a test decides. It knows the core kernels, and
// takes any other kernel for a u32 add of its first two buffers into its third.
#pragma once

#include "harness/machine/backends.hpp"

namespace twinbench::test {

/// One run of a kernel that is not a core one.
struct FakeLaunch {
  Api api;
  std::string kernel;
  std::vector<std::span<uint32_t>> buffers;
  bool timed = false;
  double microseconds = 100;
  bool skip = false;  ///< Leaves the output as it is.
};

class FakeGpu {
 public:
  /// One GPU, seen by both APIs. The vendor has `add`.
  FakeGpu();
  FakeGpu(FakeGpu&&) = delete;

  static Survey::Entry device(Api api, const std::string& name, const std::string& uuid, bool software = false);

  Survey cuda;
  Survey vulkan;
  Backends backends;

  /// Each may throw, or change the launch and its memory.
  std::function<void(FakeLaunch&)> before_kernel = [](FakeLaunch&) {};
  std::function<void(FakeLaunch&)> after_kernel = [](FakeLaunch&) {};
  std::function<void(Api, uint64_t bytes)> on_allocate = [](Api, uint64_t) {};
  /// Once this is set, every kernel fails with it.
  std::string lasting_fault;

  std::vector<std::string> log;  ///< "cuda core/read" for each kernel that ran; a timed one ends in " timed".
  uint64_t allocations = 0;
};

}  // namespace twinbench::test
