// `Device` over Vulkan.
#pragma once

#include "sharing.hpp"
#include "vulkan/executor.hpp"

namespace twinbench::vulkan {

class VulkanDevice final : public Device, public Exporter {
 public:
  VulkanDevice(std::unique_ptr<Context> context, const Limits& imposed);

  [[nodiscard]] const Context& context() const { return *context_; }

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }
  [[nodiscard]] uint64_t free_bytes() const override;
  Buffer allocate(uint64_t bytes) override;
  [[nodiscard]] std::string why_unreachable(const Region& region) const override;
  void upload(Region target, const void* source) override;
  void download(void* target, Region source) override;
  void compile(const Plan& plan) override;
  std::unique_ptr<Prepared> prepare(const Plan& plan, const Memory& memory) override;
  std::unique_ptr<Stopwatch> stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) override;

  [[nodiscard]] std::string obstacle() const override;
  ExportedMemory export_memory(uint64_t bytes) override;
  std::unique_ptr<Timeline> make_timeline(std::optional<Descriptor>* descriptor) override;

 private:
  /// The staging buffer, grown if need be for a transfer of `bytes`.
  Region staging_for(uint64_t bytes);
  void transfer(Region source, Region target) const;

  std::unique_ptr<Context> context_;
  Capabilities capabilities_;
  Pipelines pipelines_;
  Buffer placeholder_;
  Buffer staging_;
  void* staged_ = nullptr;
  uint64_t allocated_ = 0;
};

}  // namespace twinbench::vulkan
