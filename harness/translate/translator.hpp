// One CUDA kernel as a GLSL shader. A program of its own does the work, so that nothing else needs Clang.
#pragma once

#include "harness/compile/source.hpp"
#include "twinbench/plan.hpp"

namespace twinbench::translate {

using compile::Names, compile::refuse;

struct KernelRequest {
  compile::KernelSource source;
  Dim3 block{};               ///< The workgroup's default size. With zeros, the file's own launch gives it.
  uint64_t shared_bytes = 0;  ///< The default size of dynamic shared memory.
  bool by_address = false;    ///< Buffers are addresses, not bindings.
  bool strict = false;        ///< Divisions and square roots are correctly rounded.
  /// The variables that the host sets, each with whether it is given as a buffer. By default, the file tells.
  std::optional<std::map<std::string, bool>> variables;
};

/// One number, pointer or image that the shader takes, in the order of the kernel's parameters and then its variables.
struct Passed {
  std::string kind;          ///< "value", "binding", "address" or "unused".
  std::string variable;      ///< Empty for a parameter.
  bool first = false;        ///< Of its parameter or variable.
  uint64_t cuda_offset = 0;  ///< Within that.
  uint64_t offset = 0;       ///< Among the push constants.
  // Of a variable that is a buffer:
  bool written = false;
  std::string type;
  uint64_t count = 0;
  std::vector<double> initial;
};

struct Translation {
  std::string kernel;  ///< "scale<float>"
  std::string file;    ///< That defines it.
  std::string shader;
  std::vector<Passed> passed;
  std::map<int, std::string> template_constants;  ///< The specialisation constant for each argument that has one.
  std::string shared_bytes;                       ///< The one that sizes dynamic shared memory, if any.
};

/// Throws a usage error that lists every place that has no translation, or `unavailable` with what to install.
/// A shader that it returns compiles.
Translation translate_kernel(const KernelRequest& request);

/// The translator's path. Throws `unavailable` if it was not built.
std::string find_translator();

}  // namespace twinbench::translate
