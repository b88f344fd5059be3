// One side of a pair as dispatches, made only if the pair file and the kernels' signatures agree.
#pragma once

#include "harness/port/layout.hpp"
#include "harness/port/signature.hpp"

namespace twinbench::port {

/// Compiles each distinct kernel once.
class Kernels {
 public:
  /// `architecture` is the CUDA device's. If it is empty, the CUDA side is not compiled.
  Kernels(Math math, std::string architecture) : math_(math), architecture_(std::move(architecture)) {}

  struct Compiled {
    Shader shader;
    std::shared_ptr<const KernelCode> code;
  };

  /// Null if the CUDA side is not compiled, or there is no NVRTC; `cuda_problem()` then says so.
  const CudaKernel* cuda(const KernelSpec& spec, const Numbers& numbers);
  /// A workgroup extent that is a specialisation constant, and that `spec` does not set, follows `block`.
  const Compiled& glsl(const KernelSpec& spec, const Numbers& numbers, const Dim3& block);

  [[nodiscard]] const std::string& cuda_problem() const { return cuda_problem_; }
  /// The wall time spent so far.
  [[nodiscard]] double compile_us(Api api) const { return compile_us_.at(size_t(api)); }

 private:
  Math math_;
  std::string architecture_;
  std::string cuda_problem_;
  std::array<double, 2> compile_us_{};
  std::map<std::string, CudaKernel> cuda_;
  std::map<std::string, Shader> plain_;
  std::map<std::pair<const Shader*, std::map<uint32_t, uint64_t>>, Compiled> specialised_;
};

/// The poisoned bytes after a buffer's end. A storage binding includes them, so that a write past the end lands where
/// it can be seen, and is not dropped by a driver that checks bounds.
uint64_t guard_bytes(uint64_t buffer_bytes);

/// Its views name the layout's slots, and then one more, which holds `uniforms`.
struct Program {
  std::vector<std::optional<Dispatch>> dispatches;  ///< For each launch; nothing where this side has no work.
  std::vector<std::byte> uniforms;
  std::set<Hazard> hazards;
  std::set<std::string> suspicions;  ///< What may be meant, and so is mentioned only if the pair fails.
  std::set<size_t> read;             ///< The buffers that it is given, less those that are declared write-only.
  std::map<std::string, std::string> artefacts;  ///< PTX and SPIR-V, by file name.
};

struct Programs {
  std::array<std::optional<Program>, 2> sides;
  std::set<std::string> notes;
};

/// Compiles and reflects the wanted sides. Throws a usage error that lists every disagreement; or `unsupported`, if a
/// side's device (null if it has none) lacks a feature or has too low a limit.
Programs make_programs(const Layout& layout, Kernels& kernels, std::array<bool, 2> wanted,
                       std::array<const Capabilities*, 2> devices);

}  // namespace twinbench::port
