// CUDA's side of `Interop`: it imports the memory and the semaphore.
#include "cuda/device.hpp"
#include "twinbench/cuda_adopt.hpp"

namespace twinbench::cuda {
namespace {

class StreamLeg final : public Leg {
 public:
  StreamLeg(const CudaDevice& device, cudaExternalSemaphore_t semaphore, std::vector<const Prepared*> stages)
      : device_(device), semaphore_(semaphore), stages_(std::move(stages)) {}

  void submit(uint64_t value) override {
    device_.make_current();
    cudaExternalSemaphoreWaitParams wait{};
    wait.params.fence.value = value;
    check(cudaWaitExternalSemaphoresAsync(&semaphore_, &wait, 1, device_.stream()), "cudaWaitExternalSemaphoresAsync");
    for (const Prepared* stage : stages_) enqueue(*stage, device_.stream());
    cudaExternalSemaphoreSignalParams signal{};
    signal.params.fence.value = value + 1;
    check(cudaSignalExternalSemaphoresAsync(&semaphore_, &signal, 1, device_.stream()),
          "cudaSignalExternalSemaphoresAsync");
  }

  void finish() override { check(cudaStreamSynchronize(device_.stream()), "running CUDA's stages of a sequence"); }

 private:
  const CudaDevice& device_;
  cudaExternalSemaphore_t semaphore_;
  std::vector<const Prepared*> stages_;
};

class Semaphore final : public Timeline {
 public:
  Semaphore(const CudaDevice& device, Descriptor& descriptor) : device_(device) {
    cudaExternalSemaphoreHandleDesc description{};
    description.type = cudaExternalSemaphoreHandleTypeTimelineSemaphoreFd;
    description.handle.fd = descriptor.number();
    cudaExternalSemaphore_t imported = nullptr;
    check(cudaImportExternalSemaphore(&imported, &description), "cudaImportExternalSemaphore");
    descriptor.give_away();
    handle_.reset(imported);
  }

  [[nodiscard]] uint64_t handle() const override { return std::bit_cast<uint64_t>(handle_.get()); }

  /// CUDA has no notion of ownership: the semaphore is all that it needs.
  [[nodiscard]] std::unique_ptr<Leg> leg(std::vector<const Prepared*> stages, std::span<const Region> /*acquired*/,
                                         std::span<const Region> /*released*/) const override {
    return std::make_unique<StreamLeg>(device_, handle_.get(), std::move(stages));
  }

 private:
  const CudaDevice& device_;
  Owned<cudaExternalSemaphore_t, cudaDestroyExternalSemaphore> handle_;
};

/// The mapping has to be freed before the import is destroyed.
struct ImportedMemory {
  Owned<cudaExternalMemory_t, cudaDestroyExternalMemory> import;
  Owned<void*, cudaFree> mapping;
};

}  // namespace

bool CudaDevice::runs(const Prepared& stage) const { return dynamic_cast<const PreparedPlan*>(&stage) != nullptr; }

Buffer CudaDevice::import_memory(ExportedMemory& memory) {
  make_current();
  cudaExternalMemoryHandleDesc description{};
  description.type = cudaExternalMemoryHandleTypeOpaqueFd;
  description.handle.fd = memory.descriptor.number();
  description.size = memory.allocation_bytes;
  description.flags = cudaExternalMemoryDedicated;
  auto owner = std::make_shared<ImportedMemory>();
  cudaExternalMemory_t imported = nullptr;
  check(cudaImportExternalMemory(&imported, &description), "cudaImportExternalMemory");
  memory.descriptor.give_away();
  owner->import.reset(imported);

  cudaExternalMemoryBufferDesc whole{};
  whole.size = memory.allocation_bytes;
  void* start = nullptr;
  check(cudaExternalMemoryGetMappedBuffer(&start, imported, &whole), "cudaExternalMemoryGetMappedBuffer");
  owner->mapping.reset(start);
  const Region exported = memory.buffer.region();
  return {{0, 0, std::bit_cast<uint64_t>(start) + exported.offset, exported.bytes},
          [owner]() mutable { owner.reset(); }};
}

std::unique_ptr<Timeline> CudaDevice::import_timeline(Descriptor& descriptor) {
  make_current();
  return std::make_unique<Semaphore>(*this, descriptor);
}

}  // namespace twinbench::cuda
