#include "vulkan/lessons/cuda_import.hpp"

#include <cstring>

#include "twinbench/error.hpp"
#include "vulkan/executor.hpp"

namespace twinbench::vulkan {
namespace {

constexpr uint32_t most_imported_shared_bytes = 48 << 10;

/// The parameters as CUDA lays them out, with room for the addresses of the step's views.
struct ImportedLaunch {
  Dim3 grid;
  Dim3 block;
  uint32_t shared_bytes = 0;
  KernelCode cubin;
  std::vector<std::byte> parameters;
  std::vector<size_t> address_offsets;
};

class BoundImport final : public BoundStep {
 public:
  BoundImport(const Context& context, ImportedLaunch launch, std::span<const Region> regions)
      : context_(context), launch_(std::move(launch)) {
    const VolkDeviceTable& vk = context.vk;
    const VkCuModuleCreateInfoNVX module_info{VK_STRUCTURE_TYPE_CU_MODULE_CREATE_INFO_NVX, nullptr,
                                              launch_.cubin.binary.size(), launch_.cubin.binary.data()};
    VkCuModuleNVX module =
        context.create(cleanup_, vk.vkCreateCuModuleNVX, vk.vkDestroyCuModuleNVX, module_info, "vkCreateCuModuleNVX");
    const VkCuFunctionCreateInfoNVX info{VK_STRUCTURE_TYPE_CU_FUNCTION_CREATE_INFO_NVX, nullptr, module,
                                         launch_.cubin.entry.c_str()};
    function_ =
        context.create(cleanup_, vk.vkCreateCuFunctionNVX, vk.vkDestroyCuFunctionNVX, info, "vkCreateCuFunctionNVX");
    for (size_t i = 0; i < regions.size(); ++i)
      std::memcpy(&launch_.parameters[launch_.address_offsets[i]], &regions[i].address, sizeof(uint64_t));
  }

  void record(VkCommandBuffer commands) const override {
    // As for cuLaunchKernel: 1 comes before the parameters, 2 before their size, and 0 ends the list.
    const size_t size = launch_.parameters.size();
    const std::array<const void*, 5> extras{std::bit_cast<const void*>(uintptr_t{1}), launch_.parameters.data(),
                                            std::bit_cast<const void*>(uintptr_t{2}), &size, nullptr};
    const auto& [grid, block] = std::pair(launch_.grid, launch_.block);
    const VkCuLaunchInfoNVX info{VK_STRUCTURE_TYPE_CU_LAUNCH_INFO_NVX,
                                 nullptr,
                                 function_,
                                 grid[0],
                                 grid[1],
                                 grid[2],
                                 block[0],
                                 block[1],
                                 block[2],
                                 launch_.shared_bytes,
                                 0,
                                 nullptr,
                                 1,
                                 extras.data()};
    context_.vk.vkCmdCuLaunchKernelNVX(commands, &info);
  }

 private:
  const Context& context_;
  ImportedLaunch launch_;
  VkCuFunctionNVX function_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

struct ImportWork final : NativeCommands {
  [[nodiscard]] std::unique_ptr<BoundStep> bind(const Context& context,
                                                std::span<const Region> regions) const override {
    return std::make_unique<BoundImport>(context, launch, regions);
  }
  ImportedLaunch launch;
};

}  // namespace

Native import_cuda_launch(const Context& context, const Dispatch& dispatch, const KernelCode& cubin) {
  const auto require = [](bool holds, const char* reason) {
    if (!holds) throw Error(Failure::unsupported, reason);
  };
  require(context.imports_binaries, "the driver has no VK_NVX_binary_import");
  require(dispatch.variables.empty(), "it has __constant__ or __device__ variables");
  require(dispatch.dynamic_shared_bytes <= most_imported_shared_bytes, "it takes more than 48 KiB of shared memory");
  const auto work = std::make_shared<ImportWork>();
  ImportedLaunch& launch = work->launch = {dispatch.grid, dispatch.block, dispatch.dynamic_shared_bytes, cubin};
  Native step{dispatch.kernel.label(), {}, work};
  const auto add_pointer = [&](size_t offset, const BufferArgument& buffer) {
    require(!buffer.is_image() && buffer.access != Access::texture, "it takes a texture or a surface");
    if (buffer.view.bytes == 0) return;
    step.views.push_back(buffer.view);
    launch.address_offsets.push_back(offset);
  };
  for (const Argument& argument : dispatch.arguments) {
    const auto* value = std::get_if<ValueArgument>(&argument);
    const size_t offset = round_up(launch.parameters.size(), value != nullptr ? value->alignment : sizeof(uint64_t));
    launch.parameters.resize(offset + (value != nullptr ? 0 : sizeof(uint64_t)));
    if (value == nullptr) {
      add_pointer(offset, std::get<BufferArgument>(argument));
      continue;
    }
    launch.parameters.insert(launch.parameters.end(), value->bytes.begin(), value->bytes.end());
    for (const auto& [within, buffer] : value->handles) add_pointer(offset + within, buffer);
  }
  return step;
}

}  // namespace twinbench::vulkan
