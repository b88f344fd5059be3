#include "harness/machine/backends.hpp"

#include "harness/machine/simulator.hpp"
#include "names.hpp"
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

Backend cuda_backend() { return {Api::cuda, cuda::survey, cuda::open, cuda::vendor_variant, cuda::make_probes}; }
constexpr auto nvrtc = cuda::compile_with_nvrtc;
constexpr auto built_in_job = cuda::built_in_job;
#else
constexpr bool has_cuda = false;
constexpr const char* why = "twinbench was built without the CUDA Toolkit";

Backend cuda_backend() {
  return {Api::cuda, [] { return Survey{.problem = why}; },
          [](const DeviceOptions&) -> std::unique_ptr<Device> { throw Error(Failure::unavailable, why); }};
}
cuda::NvrtcOutput nvrtc(const cuda::NvrtcJob&) { throw Error(Failure::unavailable, why); }
cuda::NvrtcJob built_in_job(const Kernel&, const std::string&) { return {}; }
#endif

Backend vulkan_backend() {
  return {Api::vulkan, vulkan::survey, vulkan::open, vulkan::fragment_variant, vulkan::make_probes};
}

}  // namespace

std::string_view name(Route route) {
  return std::array{"cuda", "vulkan", "fragment", "vendor", "cpu"}.at(size_t(route));
}

Route parse_route(std::string_view text) {
  return find_named(all_routes, text, "route", [](Route route) { return name(route); });
}

const Backends& built_backends() {
  static const Backends backends{cuda_backend(), vulkan_backend()};
  return backends;
}

bool built_with_cuda() { return has_cuda; }

const Variant* route_variant(Route route, std::string_view algorithm, const Backends& backends) {
  for (const Backend& backend : backends) {
    if (backend.api == api_of(route)) return backend.other_route(algorithm);
  }
  return nullptr;
}

cuda::NvrtcOutput compile_cuda(const cuda::NvrtcJob& job) { return nvrtc(job); }

KernelCode compile_built_in(const Kernel& kernel, const std::string& architecture) {
  return nvrtc(built_in_job(kernel, architecture)).code;
}

KernelCode compile_built_in_ptx(const Kernel& kernel, const std::string& option) {
  cuda::NvrtcJob job = built_in_job(kernel, "compute_90");
  job.options.push_back(option);
  return nvrtc(job).code;
}

}  // namespace twinbench
