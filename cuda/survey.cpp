#include "cuda/survey.hpp"

#include <algorithm>

#include "cuda/api.hpp"
#include "cuda/kernel_table.hpp"
#include "twinbench/cuda.hpp"
#include "twinbench/error.hpp"

namespace twinbench::cuda {
namespace {

std::string dotted(int version) { return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10); }

int driver_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

std::string explain(cudaError_t result) {
  if (driver_version() == 0) return "no NVIDIA driver is installed (libcuda.so.1 was not found)";
  if (result == cudaErrorInsufficientDriver) {
    return "the NVIDIA driver runs CUDA " + dotted(driver_version()) + ", and this build needs " +
           dotted(CUDART_VERSION);
  }
  if (result == cudaSuccess || result == cudaErrorNoDevice) return "the NVIDIA driver found no GPU";
  return std::string("CUDA could not start: ") + cudaGetErrorString(result);
}

/// Why the GPU is too old for this build, or empty. CUDA code never runs on a generation before its own.
std::string age_problem(const Capabilities& device) {
  const int architecture = std::stoi(device.architecture.substr(3));
  if (architecture >= std::ranges::min(built_architectures())) return {};
  const std::string start = "is " + device.architecture + ", and ";
  if (architecture < TWINBENCH_OLDEST_ARCHITECTURE) {
    return start + "the CUDA kernels need sm_" + std::to_string(TWINBENCH_OLDEST_ARCHITECTURE) + " (Turing) or later";
  }
  return start + "this build's CUDA kernels are for " + built_for() +
         "; build with -DCMAKE_CUDA_ARCHITECTURES=" + std::to_string(architecture);
}

}  // namespace

std::string built_for() {
  std::string list;
  for (const int architecture : built_architectures()) {
    list += (list.empty() ? "sm_" : ", sm_") + std::to_string(architecture);
  }
  return list;
}

Capabilities describe_device(int ordinal) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, ordinal), "cudaGetDeviceProperties");
  size_t texels = 0;
  const cudaChannelFormatDesc word{32, 0, 0, 0, cudaChannelFormatKindUnsigned};
  check(cudaDeviceGetTexture1DLinearMaxWidth(&texels, &word, ordinal), "cudaDeviceGetTexture1DLinearMaxWidth");

  Capabilities caps;
  caps.api = Api::cuda;
  caps.name = device.name;
  caps.uuid = format_uuid(reinterpret_cast<const uint8_t*>(device.uuid.bytes));
  caps.architecture = "sm_" + std::to_string(device.major * 10 + device.minor);
  caps.driver = "CUDA driver " + dotted(driver_version());
  caps.api_version = dotted(CUDART_VERSION);
  caps.nvidia = true;
  caps.no_fragments.clear();
  caps.subgroup_width = uint32_t(device.warpSize);
  caps.multiprocessors = uint32_t(device.multiProcessorCount);
  caps.l2_bytes = uint64_t(device.l2CacheSize);
  caps.memory_bytes = device.totalGlobalMem;
  caps.limits = {{uint32_t(device.maxGridSize[0]), uint32_t(device.maxGridSize[1]), uint32_t(device.maxGridSize[2])},
                 uint32_t(device.maxThreadsPerBlock),
                 uint32_t(device.sharedMemPerBlock),
                 device.totalGlobalMem,
                 device.totalConstMem,
                 texels,
                 device.totalGlobalMem,
                 0};
  return caps;
}

Survey survey() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result != cudaSuccess || count == 0) return {.problem = explain(result)};
  Survey found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      const Capabilities device = describe_device(ordinal);
      found.devices.push_back({device, age_problem(device)});
    } catch (const Error& error) {
      found.devices.push_back({{.api = Api::cuda, .name = "CUDA device " + std::to_string(ordinal)},
                               std::string("does not answer: ") + error.what()});
    }
  }
  return found;
}

}  // namespace twinbench::cuda
