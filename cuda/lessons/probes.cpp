#include "cuda/lessons/probes.hpp"

#include "cuda/device.hpp"

namespace twinbench::cuda {
namespace {

/// With unified addressing, a host pointer serves as a region's address.
Region region_at(void* data, uint64_t bytes) { return {0, 0, std::bit_cast<uint64_t>(data), bytes}; }

void enqueue(const Job& job, cudaStream_t stream) {
  if (const auto* copy = std::get_if<Copy>(&job)) {
    check(cudaMemcpyAsync(pointer_to(copy->target), pointer_to(copy->source), copy->source.bytes, cudaMemcpyDefault,
                          stream),
          "cudaMemcpyAsync");
  } else {
    dynamic_cast<const PreparedPlan&>(*std::get<const Prepared*>(job)).enqueue(stream);
  }
}

/// Deals the jobs out over its streams.
class StreamBatch final : public Batch {
 public:
  StreamBatch(std::vector<Job> jobs, size_t streams) : jobs_(std::move(jobs)) {
    while (streams_.size() < streams) {
      cudaStream_t made = nullptr;
      check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
      streams_.emplace_back(made);
    }
  }

  void submit() override {
    for (size_t i = 0; i < jobs_.size(); ++i) enqueue(jobs_[i], streams_[i % streams_.size()].get());
  }
  void wait() override {
    for (const auto& stream : streams_) check(cudaStreamSynchronize(stream.get()), "cudaStreamSynchronize");
  }

 private:
  std::vector<Job> jobs_;
  std::vector<Owned<cudaStream_t, cudaStreamDestroy>> streams_;
};

class GraphBatch final : public Batch {
 public:
  GraphBatch(const std::vector<Job>& jobs, cudaStream_t stream)
      : graph_(stream, [&] {
          for (const Job& job : jobs) enqueue(job, stream);
        }) {}

  void submit() override { graph_.launch(); }
  void wait() override { graph_.wait(); }

 private:
  Graph graph_;
};

class CudaProbes final : public Probes {
 public:
  explicit CudaProbes(const CudaDevice& device) : device_(device) {}

  std::optional<HostMemory> allocate(HostAccess access, uint64_t bytes) override {
    if (access == HostAccess::on_device) return std::nullopt;
    if (access == HostAccess::pageable) {
      auto owner = std::make_shared<std::vector<std::byte>>(bytes);
      std::byte* data = owner->data();
      return HostMemory{{region_at(data, bytes), [owner]() mutable { owner.reset(); }}, data, "malloc"};
    }
    check(cudaSetDevice(device_.ordinal()), "cudaSetDevice");
    const bool combined = access == HostAccess::write_combined;
    void* data = nullptr;
    check(cudaHostAlloc(&data, bytes, cudaHostAllocMapped | (combined ? cudaHostAllocWriteCombined : 0)),
          "cudaHostAlloc");
    Owned<void*, cudaFreeHost> owner(data);
    // The device may know write-combined memory by another address than the host does.
    void* mapped = nullptr;
    check(cudaHostGetDevicePointer(&mapped, data, 0), "cudaHostGetDevicePointer");
    return HostMemory{{region_at(mapped, bytes), [held = owner.release()] { cudaFreeHost(held); }},
                      static_cast<std::byte*>(data),
                      combined ? "cudaHostAlloc, WriteCombined" : "cudaHostAlloc"};
  }

  std::unique_ptr<Batch> batch(const std::vector<Job>& jobs, Submission how) override {
    check(cudaSetDevice(device_.ordinal()), "cudaSetDevice");
    if (how == Submission::recorded) return std::make_unique<GraphBatch>(jobs, device_.stream());
    return std::make_unique<StreamBatch>(jobs, how == Submission::side_by_side ? jobs.size() : 1);
  }

 private:
  const CudaDevice& device_;
};

}  // namespace

std::unique_ptr<Probes> make_probes(Device& device) {
  return std::make_unique<CudaProbes>(dynamic_cast<const CudaDevice&>(device));
}

}  // namespace twinbench::cuda
