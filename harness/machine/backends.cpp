#include "harness/machine/backends.hpp"

#include "twinbench/error.hpp"
#include "twinbench/vulkan.hpp"
#include "vulkan/fragment/fragment.hpp"
#include "vulkan/lessons/probes.hpp"

#ifdef TWINBENCH_HAS_CUDA
#include "cuda/lessons/probes.hpp"
#include "cuda/vendor/vendor.hpp"
#include "twinbench/cuda.hpp"
#endif

namespace twinbench {
namespace {

#ifdef TWINBENCH_HAS_CUDA
constexpr bool has_cuda = true;

Backend cuda_backend() { return {cuda::survey, cuda::open, cuda::vendor_variant, cuda::make_probes}; }
constexpr auto nvrtc = cuda::compile_with_nvrtc;
#else
constexpr bool has_cuda = false;
constexpr const char* why = "twinbench was built without the CUDA Toolkit";

Backend cuda_backend() {
  return {[] { return Survey{.problem = why}; },
          [](const DeviceOptions&) -> std::unique_ptr<Device> { throw Error(Failure::unavailable, why); }};
}
cuda::NvrtcOutput nvrtc(const cuda::NvrtcJob&) { throw Error(Failure::unavailable, why); }
#endif

Backend vulkan_backend() { return {vulkan::survey, vulkan::open, vulkan::fragment_variant, vulkan::make_probes}; }

}  // namespace

const Backends& built_backends() {
  static const Backends backends{cuda_backend(), vulkan_backend()};
  return backends;
}

bool built_with_cuda() { return has_cuda; }

cuda::NvrtcOutput compile_cuda(const cuda::NvrtcJob& job) { return nvrtc(job); }

}  // namespace twinbench
