#include "cuda/executor.hpp"

#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::cuda {
namespace {

class BoundDispatch {
 public:
  BoundDispatch(const Function& function, const Dispatch& dispatch, const Memory& memory)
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
      values_.push_back(
          std::get<ValueArgument>(buffer != nullptr ? value(handle_for(*buffer, memory)) : argument).bytes);
    }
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
  struct Texture {
    Texture() = default;
    Texture(Texture&&) = delete;
    ~Texture() {
      if (object != 0) cudaDestroyTextureObject(object);
    }
    cudaTextureObject_t object = 0;
  };

  /// A pointer or a texture object: both are 64 bits.
  uint64_t handle_for(const BufferArgument& buffer, const Memory& memory) {
    if (buffer.view.bytes == 0) return 0;
    const Region region = memory.resolve(buffer.view);
    if (buffer.access != Access::texture) return region.address;
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {pointer_to(region), {32, 0, 0, 0, cudaChannelFormatKindUnsigned}, region.bytes};
    const cudaTextureDesc sampling{};
    cudaTextureObject_t& object = textures_.emplace_back(std::make_unique<Texture>())->object;
    check(cudaCreateTextureObject(&object, &resource, &sampling, nullptr), "cudaCreateTextureObject");
    return object;
  }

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
  std::vector<std::unique_ptr<Texture>> textures_;
};

}  // namespace

PreparedPlan::PreparedPlan(int ordinal, cudaStream_t own_stream, Functions& functions, const Plan& plan,
                           const Memory& memory)
    : ordinal_(ordinal), own_stream_(own_stream) {
  for (const Step& step : plan.steps) {
    if (const auto* dispatch = std::get_if<Dispatch>(&step.work)) {
      const Function& function = functions.get(dispatch->kernel);
      const auto bound = std::make_shared<BoundDispatch>(function, *dispatch, memory);
      steps_.emplace_back([bound](cudaStream_t stream) { bound->enqueue(stream); });
      add_distinct(resources_, function.resources);
      continue;
    }
    const auto& native = std::get<Native>(step.work);
    const auto* call = dynamic_cast<const NativeCall*>(native.work.get());
    if (call == nullptr) throw Error(Failure::unsupported, native.name + " does not run on CUDA");
    steps_.push_back(call->bind(memory.resolve(native.views)));
  }
}

void PreparedPlan::enqueue(cudaStream_t stream) const {
  for (const Enqueue& step : steps_) step(stream);
}

void PreparedPlan::run() {
  check(cudaSetDevice(ordinal_), "cudaSetDevice");
  if (!graph_) graph_.emplace(own_stream_, [this] { enqueue(own_stream_); });
  graph_->run();
}

}  // namespace twinbench::cuda
