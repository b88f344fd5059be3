// The CUDA back end on machines that CI does not have. The linker sends its calls of the runtime to the fakes below.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>

#include <cstdio>

#include "cuda/kernel_table.hpp"
#include "twinbench/calls.hpp"
#include "twinbench/cuda_adopt.hpp"

namespace {

struct FakeGpu {
  const char* name;
  int architecture;
  cudaError_t loading = cudaSuccess;
  cudaError_t answering = cudaSuccess;
};

struct FakeMachine {
  std::vector<FakeGpu> gpus;
  int current = 0;
  bool peer_access = false;
} machine;

constexpr uint64_t gpu_bytes = uint64_t{1} << 32;

/// GPU g owns the addresses from (g + 1) * gpu_bytes on.
int* memory_of(int gpu, uint64_t offset) { return std::bit_cast<int*>((gpu + 1) * gpu_bytes + offset); }

}  // namespace

extern "C" {

cudaError_t __wrap_cudaGetDeviceCount(int* count) {
  *count = int(machine.gpus.size());
  return cudaSuccess;
}

cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  const FakeGpu& gpu = machine.gpus.at(ordinal);
  std::snprintf(properties->name, sizeof(properties->name), "%s", gpu.name);
  properties->major = gpu.architecture / 10;
  properties->minor = gpu.architecture % 10;
  properties->warpSize = 32;
  properties->maxThreadsPerBlock = 1024;
  std::fill_n(properties->maxGridSize, 3, 65535);
  return gpu.answering;
}

// Its name in CUDA 12.
cudaError_t __wrap_cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int ordinal) {
  return __wrap_cudaGetDeviceProperties(properties, ordinal);
}

cudaError_t __wrap_cudaSetDevice(int ordinal) {
  machine.current = ordinal;
  return cudaSuccess;
}

cudaError_t __wrap_cudaPointerGetAttributes(cudaPointerAttributes* memory, void* pointer) {
  memory->device = int(std::bit_cast<uint64_t>(pointer) / gpu_bytes) - 1;
  memory->type = memory->device < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
  memory->devicePointer = memory->device == machine.current || machine.peer_access ? pointer : nullptr;
  return cudaSuccess;
}

cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
  return machine.gpus.at(machine.current).loading;
}
cudaError_t __wrap_cudaDeviceGetTexture1DLinearMaxWidth(size_t*, const cudaChannelFormatDesc*, int) {
  return cudaSuccess;
}
cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t*, unsigned) { return cudaSuccess; }

}  // extern "C"

namespace twinbench {

// Takes the place of the library's own.
std::vector<int> cuda::built_architectures() { return {86, 90}; }

namespace {

using doctest::Contains;

TEST_CASE("a GPU that is too old, or does not answer, is left out with its reason, and the others remain") {
  machine = {{{"GTX 1080", 61}, {"Broken", 120, cudaSuccess, cudaErrorUnknown}, {"T4", 75}, {"Next", 130}}};
  const Survey found = cuda::survey();
  REQUIRE(found.devices.size() == 4);
  CHECK(found.devices[0].unusable == "is sm_61, and the CUDA kernels need sm_75 (Turing) or later");
  CHECK(found.devices[1].unusable.starts_with("does not answer"));
  CHECK(found.devices[2].unusable.ends_with("are for sm_86, sm_90; build with -DCMAKE_CUDA_ARCHITECTURES=75"));
  CHECK(cuda::open()->capabilities().name == "Next");
  CHECK_THROWS_WITH(cuda::open({.index = 0}), Contains("GTX 1080 is sm_61"));
}

TEST_CASE("a GPU that cannot load the build's kernels is unavailable from the start, with the remedy") {
  for (const cudaError_t fault : {cudaErrorNoKernelImageForDevice, cudaErrorUnsupportedPtxVersion}) {
    machine = {{{"Next", 130, fault}}};
    try {
      cuda::open();
      FAIL("it opened");
    } catch (const Error& error) {
      CHECK(error.failure() == Failure::unavailable);
      CHECK(std::string(error.what()).ends_with("-DCMAKE_CUDA_ARCHITECTURES=130"));
    }
  }
}

TEST_CASE("a pointer is checked against the call's GPU, whichever is current") {
  machine = {{{"First", 130}, {"Second", 130}}};
  const auto second = cuda::open({.index = 1});
  const auto prepare_add = [&](int owner, int current) {
    machine.current = current;
    const auto input = cuda::span(memory_of(owner, 0), 4);
    return add(input, input, cuda::span(memory_of(1, 256), 4)).prepare(*second, {});
  };
  for (const int current : {0, 1}) {
    CHECK(prepare_add(1, current) != nullptr);
    CHECK_THROWS_WITH(prepare_add(0, current), Contains("is memory of GPU 0, which GPU 1 cannot reach"));
  }
  machine.peer_access = true;
  CHECK(prepare_add(0, 0) != nullptr);
  CHECK_THROWS_WITH(cuda::span(memory_of(-1, 256), 4), Contains("not to device, managed or pinned memory"));
}

}  // namespace
}  // namespace twinbench
