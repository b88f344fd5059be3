#include "cuda/functions.hpp"

#include <algorithm>

#include "cuda/kernel_table.hpp"
#include "cuda/nvrtc.hpp"
#include "twinbench/sources.hpp"

namespace twinbench::cuda {
namespace {

Function load(const KernelCode& code) {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, code.binary.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "cudaLibraryLoadData");
  Function function;
  function.library.reset(library);
  cudaKernel_t handle = nullptr;
  check(cudaLibraryGetKernel(&handle, library, code.entry.c_str()), "cudaLibraryGetKernel for " + code.entry);
  function.handle = handle;
  return function;
}

Function find(const Kernel& kernel, const std::string& architecture) {
  if (kernel.code && kernel.code->function != nullptr) return {nullptr, kernel.code->function};
  if (kernel.code) return load(*kernel.code);
  const BuiltKernel* built = find_built_kernel(kernel.name, kernel.type, kernel.constants);
  if (built != nullptr) return {nullptr, built->function, built->uniform_array};
  return load(compile_with_nvrtc(built_in_job(kernel, architecture)).code);
}

bool awaits_last_launch(const Kernel& kernel) {
  const auto source = std::ranges::find(kernel_sources(), "cuda/kernels/" + kernel.name + ".cuh", &SourceFile::path);
  return !kernel.code && source != kernel_sources().end() &&
         source->text.find("\n  await_last_launch(") != std::string::npos;
}

}  // namespace

const Function& Functions::get(const Kernel& kernel) {
  return cache_.get({kernel.label(), kernel.code}, [&] {
    Function function = find(kernel, architecture_);
    // CUDA loads kernels lazily. Asking for the attributes loads this one now, outside any timed region.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, function.handle), "loading " + kernel.label() + " for " + architecture_);
    function.resources = {kernel.label(), attributes.numRegs, attributes.sharedSizeBytes, attributes.localSizeBytes};
    function.may_start_early = attributes.ptxVersion >= 90 && awaits_last_launch(kernel);
    return function;
  });
}

}  // namespace twinbench::cuda
