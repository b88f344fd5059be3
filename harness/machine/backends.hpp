// The back ends as plain data, so that one file knows which were built and tests can bring their own.
#pragma once

#include "cuda/nvrtc.hpp"
#include "shared/lessons/probes.hpp"
#include "twinbench/algorithm.hpp"
#include "twinbench/device.hpp"

namespace twinbench {

/// "cuda" or "vulkan", as result files and the tuning file have it.
constexpr std::string_view name(Api api) { return api == Api::cuda ? "cuda" : "vulkan"; }

struct Backend {
  std::function<Survey()> survey;
  std::function<std::unique_ptr<Device>(const DeviceOptions&)> open;
  /// The API's other route, `vendor` or `fragment`: its way to do an algorithm, or null.
  std::function<const Variant*(std::string_view algorithm)> other_route;
  /// For the lessons, over a device that `open` made.
  std::function<std::unique_ptr<Probes>(Device&)> probes;
};

struct Backends {
  Backend cuda;
  Backend vulkan;
};

/// Without the CUDA Toolkit, CUDA's survey says so and finds nothing.
const Backends& built_backends();
bool built_with_cuda();

/// `cuda::compile_with_nvrtc`; without the CUDA Toolkit it throws `unavailable`.
cuda::NvrtcOutput compile_cuda(const cuda::NvrtcJob& job);

}  // namespace twinbench
