#include "cuda/device.hpp"
#include "twinbench/cuda_adopt.hpp"
#include "twinbench/error.hpp"

namespace twinbench::cuda {

std::unique_ptr<Device> adopt() {
  int current = 0;
  // With no driver or no GPU, `open` says which.
  return open(cudaGetDevice(&current) == cudaSuccess ? DeviceOptions{.index = current} : DeviceOptions{});
}

Stream stream(const Device& device) {
  const auto* own = dynamic_cast<const CudaDevice*>(&device);
  if (own == nullptr) throw Error(Failure::usage, "the device is not a CUDA device");
  return own->stream();
}

Region region(const void* pointer, uint64_t bytes) {
  if (bytes == 0) return {};
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "cudaPointerGetAttributes");
  if (attributes.type == cudaMemoryTypeUnregistered) {
    throw Error(Failure::usage, "the pointer is not to device, managed or pinned memory");
  }
  // Null where the thread's current GPU cannot reach it. Whether the call's GPU can is checked by `prepare`.
  const void* const address = attributes.devicePointer != nullptr ? attributes.devicePointer : pointer;
  return {0, 0, std::bit_cast<uint64_t>(address), bytes};
}

void enqueue(const Prepared& call, Stream stream) {
  const auto* plan = dynamic_cast<const PreparedPlan*>(&call);
  if (plan == nullptr) throw Error(Failure::usage, "the call was not prepared on a CUDA device");
  plan->enqueue(stream);
}

std::unique_ptr<Prepared> prepare(Device& device, std::function<void(Stream)> enqueue_work) {
  const auto bind = [work = std::move(enqueue_work)](const std::vector<Region>& /*regions*/) { return work; };
  return device.prepare({.steps = {{Native{"the program's stream work", {}, std::make_shared<NativeCall>(bind)}}}}, {});
}

ExternalSemaphore semaphore(const SharedTimeline& timeline) {
  if (!timeline.cuda) throw Error(Failure::usage, "the timeline was made with no CUDA device");
  return std::bit_cast<ExternalSemaphore>(timeline.cuda->handle());
}

}  // namespace twinbench::cuda
