#include "cuda/executor.hpp"

#include "twinbench/error.hpp"

namespace twinbench::cuda {
namespace {

class BoundDispatch {
 public:
  BoundDispatch(const Function& function, const Dispatch& dispatch, const Memory& memory, PlanResources& resources)
      : function_(function),
        grid_(dispatch.grid[0], dispatch.grid[1], dispatch.grid[2]),
        block_(dispatch.block[0], dispatch.block[1], dispatch.block[2]),
        shared_bytes_(dispatch.dynamic_shared_bytes) {
    for (const Argument& argument : dispatch.arguments) {
      const auto* buffer = std::get_if<BufferArgument>(&argument);
      if (buffer != nullptr && buffer->access == Access::uniform && function.uniform_array != nullptr) {
        uniform_ = memory.resolve(buffer->view);
        continue;
      }
      values_.push_back(resources.bytes_of(argument));
    }
    for (const ModuleVariable& variable : dispatch.variables) resources.set(function, variable);
    for (auto& bytes : values_) parameters_.push_back(bytes.data());
    if (shared_bytes_ != 0) allow_shared_memory();
  }
  BoundDispatch(BoundDispatch&&) = delete;

  void enqueue(cudaStream_t stream) {
    if (uniform_) {
      check(cudaMemcpyToSymbolAsync(function_.uniform_array, pointer_to(*uniform_), uniform_->bytes, 0,
                                    cudaMemcpyDeviceToDevice, stream),
            "copying to constant memory");
    }
    const cudaError_t result =
        cudaLaunchKernel(function_.handle, grid_, block_, parameters_.data(), shared_bytes_, stream);
    if (result != cudaSuccess) check(result, "launching " + function_.resources.kernel);
  }

 private:
  /// A kernel gets more than 48 KiB only by asking. Other launches share the setting, so it is never lowered.
  void allow_shared_memory() const {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, function_.handle), "cudaFuncGetAttributes");
    if (int64_t{shared_bytes_} <= attributes.maxDynamicSharedSizeBytes) return;
    check(cudaFuncSetAttribute(function_.handle, cudaFuncAttributeMaxDynamicSharedMemorySize, int(shared_bytes_)),
          "reserving " + std::to_string(shared_bytes_) + " bytes of shared memory for " + function_.resources.kernel);
  }

  const Function& function_;
  dim3 grid_;
  dim3 block_;
  uint32_t shared_bytes_;
  std::optional<Region> uniform_;
  std::vector<std::vector<std::byte>> values_;
  std::vector<void*> parameters_;
};

}  // namespace

PreparedPlan::PreparedPlan(int ordinal, cudaStream_t own_stream, Functions& functions, const Plan& plan,
                           const Memory& memory)
    : ordinal_(ordinal), own_stream_(own_stream), plan_resources_(memory, own_stream) {
  for (const Step& step : plan.steps) {
    plan_resources_.begin_step();
    if (const auto* dispatch = std::get_if<Dispatch>(&step.work)) {
      const Function& function = functions.get(dispatch->kernel);
      const auto bound = std::make_shared<BoundDispatch>(function, *dispatch, memory, plan_resources_);
      steps_.emplace_back([bound](cudaStream_t stream) { bound->enqueue(stream); });
      add_distinct(resources_, function.resources);
      continue;
    }
    const auto& native = std::get<Native>(step.work);
    const auto* call = dynamic_cast<const NativeCall*>(native.work.get());
    if (call == nullptr) throw Error(Failure::unsupported, native.name + " does not run on CUDA");
    steps_.push_back(call->bind(memory.resolve(native.views)));
  }
  copies_ = schedule_copies(plan, plan_resources_.uses());
}

void PreparedPlan::enqueue_steps(cudaStream_t stream) const {
  for (size_t i = 0; i < steps_.size(); ++i) {
    plan_resources_.enqueue(copies_.before[i], stream);
    steps_[i](stream);
  }
}

void PreparedPlan::enqueue(cudaStream_t stream) const {
  enqueue_set_up(stream);
  enqueue_steps(stream);
  enqueue_read_back(stream);
}

void PreparedPlan::run() {
  check(cudaSetDevice(ordinal_), "cudaSetDevice");
  if (!graph_) graph_.emplace(own_stream_, [this] { enqueue(own_stream_); });
  graph_->run();
}

}  // namespace twinbench::cuda
