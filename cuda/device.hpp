// `Device` over CUDA.
#pragma once

#include "cuda/executor.hpp"
#include "sharing.hpp"

namespace twinbench::cuda {

/// Each call makes its GPU the calling thread's current device.
class CudaDevice final : public Device, public Importer {
 public:
  CudaDevice(int ordinal, const Limits& imposed);

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  void make_current() const;

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }
  [[nodiscard]] uint64_t free_bytes() const override;
  Buffer allocate(uint64_t bytes) override;
  [[nodiscard]] std::string why_unreachable(const Region& region) const override;
  void upload(Region target, const void* source) override;
  void download(void* target, Region source) override;
  void compile(const Plan& plan) override;
  std::unique_ptr<Prepared> prepare(const Plan& plan, const Memory& memory) override;
  std::unique_ptr<Stopwatch> stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) override;

  [[nodiscard]] bool runs(const Prepared& stage) const override;
  Buffer import_memory(ExportedMemory& memory) override;
  std::unique_ptr<Timeline> import_timeline(Descriptor& descriptor) override;

 private:
  /// Grows the staging buffer, if need be, for a transfer of `bytes`.
  void reserve_staging(uint64_t bytes);
  void transfer(void* target, const void* source, uint64_t bytes) const;

  int ordinal_;
  Capabilities capabilities_;
  Functions functions_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<void*, cudaFreeHost> staging_;
  uint64_t staging_bytes_ = 0;
};

}  // namespace twinbench::cuda
