#include "cuda/device.hpp"

#include "cuda/stopwatch.hpp"
#include "cuda/survey.hpp"
#include "staging.hpp"
#include "twinbench/cuda.hpp"
#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::cuda {

std::unique_ptr<Device> open(const DeviceOptions& options) {
  return std::make_unique<CudaDevice>(int(choose_device(survey(), options)), options.imposed);
}

CudaDevice::CudaDevice(int ordinal, const Limits& imposed)
    : ordinal_(ordinal), capabilities_(describe_device(ordinal)), functions_(capabilities_.architecture) {
  capabilities_.limits = capabilities_.limits.within(imposed);
  make_current();
  cudaStream_t made = nullptr;
  check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  stream_.reset(made);
  // A GPU that cannot run this build's code says so here, and not in the middle of some later job.
  try {
    functions_.get({"core/nothing"});
  } catch (const Error& error) {
    throw Error(Failure::unavailable,
                capabilities_.name + " cannot run the CUDA kernels of this build, which are for " + built_for() + ": " +
                    error.what() + ". Update the driver, or build with -DCMAKE_CUDA_ARCHITECTURES=" +
                    capabilities_.architecture.substr(3));
  }
}

void CudaDevice::make_current() const { check(cudaSetDevice(ordinal_), "cudaSetDevice"); }

uint64_t CudaDevice::free_bytes() const {
  make_current();
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

Buffer CudaDevice::allocate(uint64_t bytes) {
  require_at_most(bytes, capabilities_.limits.allocation_bytes, "bytes in one buffer");
  make_current();
  void* memory = nullptr;
  check(cudaMalloc(&memory, std::max<uint64_t>(bytes, 1)), "cudaMalloc of " + std::to_string(bytes) + " bytes");
  return {{0, 0, std::bit_cast<uint64_t>(memory), bytes}, [memory] { cudaFree(memory); }};
}

std::string CudaDevice::why_unreachable(const Region& region) const {
  if (region.handle != 0) return "is Vulkan memory, and the device is CUDA's";
  make_current();  // the answer is about the current device
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, pointer_to(region)), "cudaPointerGetAttributes");
  if (memory.type != cudaMemoryTypeDevice || memory.device == ordinal_ || memory.devicePointer != nullptr) return {};
  return "is memory of GPU " + std::to_string(memory.device) + ", which GPU " + std::to_string(ordinal_) +
         " cannot reach without peer access";
}

void CudaDevice::reserve_staging(uint64_t bytes) {
  make_current();
  const uint64_t wanted = staging_size(bytes);
  if (staging_bytes_ >= wanted) return;
  void* memory = nullptr;
  check(cudaMallocHost(&memory, wanted), "cudaMallocHost");
  staging_.reset(memory);
  staging_bytes_ = wanted;
}

void CudaDevice::transfer(void* target, const void* source, uint64_t bytes) const {
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream()), "cudaMemcpyAsync");
  check(cudaStreamSynchronize(stream()), "copying between host and device");
}

void CudaDevice::upload(Region target, const void* source) {
  reserve_staging(target.bytes);
  for_each_piece(target.bytes, staging_bytes_, [&](uint64_t from, uint64_t length) {
    copy_on_host(staging_.get(), static_cast<const char*>(source) + from, length);
    transfer(pointer_to(target.slice(from, length)), staging_.get(), length);
  });
}

void CudaDevice::download(void* target, Region source) {
  reserve_staging(source.bytes);
  for_each_piece(source.bytes, staging_bytes_, [&](uint64_t from, uint64_t length) {
    transfer(staging_.get(), pointer_to(source.slice(from, length)), length);
    copy_on_host(static_cast<char*>(target) + from, staging_.get(), length);
  });
}

void CudaDevice::compile(const Plan& plan) {
  make_current();
  for (const Step& step : plan.steps) {
    if (const auto* dispatch = std::get_if<Dispatch>(&step.work)) functions_.get(dispatch->kernel);
  }
}

std::unique_ptr<Prepared> CudaDevice::prepare(const Plan& plan, const Memory& memory) {
  make_current();
  const BesideCapture allowed;
  const auto zeros = [this](uint64_t bytes) {
    Buffer buffer = allocate(bytes);
    check(cudaMemsetAsync(pointer_to(buffer.region()), 0, bytes, stream()), "cudaMemsetAsync");
    check(cudaStreamSynchronize(stream()), "clearing a call's own memory");
    return buffer;
  };
  return std::make_unique<PreparedPlan>(ordinal_, stream(), functions_, plan, memory.keeping(plan, zeros));
}

std::unique_ptr<Stopwatch> CudaDevice::stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) {
  make_current();
  return make_stopwatch(stream(), untimed != nullptr ? &dynamic_cast<const PreparedPlan&>(*untimed) : nullptr,
                        dynamic_cast<const PreparedPlan&>(timed), samples);
}

}  // namespace twinbench::cuda
