// The kernels of a pair, each compiled once however many launches and sizes use it.
#pragma once

#include "harness/compile/cuda_kernel.hpp"
#include "harness/compile/shader.hpp"
#include "harness/port/pair.hpp"

namespace twinbench::port {

class KernelCache {
 public:
  /// `architecture` is the CUDA device's. If it is empty, the CUDA side is not compiled.
  KernelCache(compile::Math math, std::string architecture) : math_(math), architecture_(std::move(architecture)) {}

  struct SpecialisedShader {
    compile::Shader shader;
    std::shared_ptr<const KernelCode> code;
  };

  /// Null if the CUDA side is not compiled, or there is no NVRTC; `cuda_problem()` then says so.
  const compile::CudaKernel* cuda(const KernelSpec& spec, const Scope& scope);
  /// The kernel that `cuda` has returned with this code.
  [[nodiscard]] const compile::CudaKernel& cuda_with(const KernelCode& code) const;
  /// A workgroup extent that is a specialisation constant, and that `spec` does not set, follows `block`.
  const SpecialisedShader& glsl(const KernelSpec& spec, const Scope& scope, const Dim3& block);

  [[nodiscard]] compile::Math math() const { return math_; }
  [[nodiscard]] const std::string& cuda_problem() const { return cuda_problem_; }
  /// The wall time spent so far.
  [[nodiscard]] double compile_us(Api api) const { return compile_us_.at(size_t(api)); }

 private:
  compile::Math math_;
  std::string architecture_;
  compile::CudaCompiler compiler_{math_, architecture_};
  std::string cuda_problem_;
  std::array<double, 2> compile_us_{};
  std::map<compile::KernelSource, compile::CudaKernel> cuda_;
  std::map<compile::KernelSource, compile::Shader> plain_;
  std::map<std::pair<const compile::Shader*, std::map<uint32_t, uint64_t>>, SpecialisedShader> specialised_;
};

}  // namespace twinbench::port
