// A user's CUDA kernel, compiled, with its signature.
#pragma once

#include "harness/compile/source.hpp"
#include "twinbench/plan.hpp"

namespace twinbench::compile {

class CudaOutline;

/// One number, or an array of numbers, inside a type. Nested structs are flattened, and a union gives its first member.
struct CudaField {
  enum Kind { number, pointer, texture, surface };

  std::string name;  ///< "origin.x"; empty if the type is a plain number.
  Type type = Type::u32;
  uint32_t offset = 0;
  uint32_t count = 1;
  Kind kind = number;
  Element target;  ///< What a pointer points to.
  bool read_only = false;
};

struct CudaParameter {
  std::string name;  ///< Empty if the source gives it none.
  bool pointer = false;
  bool read_only = false;
  Element element;                ///< What it points to, or else itself. Structs and bfloat16 have no `type`.
  std::vector<CudaField> fields;  ///< Of that element.
  bool texture = false;
  bool surface = false;
  bool read = false;  ///< Whether the kernel may load through it.
  bool written = false;
  bool indices = false;  ///< Whether what it loads goes into an address.
};

/// A `__constant__` or `__device__` variable.
struct CudaVariable {
  std::string name;    ///< With its namespaces.
  std::string symbol;  ///< In the PTX and the cubin.
  bool constant = false;
  uint64_t bytes = 0;
  Element element;  ///< One element, if it is an array.
  std::vector<CudaField> fields;
  bool initialised = false;
  bool read = false;  ///< By this kernel, or what it calls.
  bool written = false;
};

struct CudaKernel {
  std::string name;  ///< As a pair file would name it.
  std::shared_ptr<const KernelCode> code;
  std::string ptx;        ///< Of the whole file: optimised, with line information.
  std::string debug_ptx;  ///< The same with -G, so that no access is optimised away.
  std::vector<CudaParameter> parameters;
  std::vector<CudaVariable> variables;  ///< All of the file's.
  bool dynamic_shared = false;
  uint64_t most_threads = 1024;  ///< From __launch_bounds__.
  size_t thread_axes = 1;        ///< Up to the last axis of threadIdx that it reads.
  size_t block_axes = 1;         ///< Likewise, of blockIdx.
  Names missing_headers;         ///< Libraries' headers that are not installed, and were taken to be empty.
  std::shared_ptr<const CudaOutline> outline;
};

/// What CUDA is compiled for where there is no GPU to ask.
inline constexpr const char* fallback_architecture = "sm_90";

/// Compiles each file once, however many of its kernels are asked for. It needs no GPU and no driver.
class CudaCompiler {
 public:
  /// For an `architecture` such as "compute_90", a kernel's code is its PTX.
  CudaCompiler(Math math, std::string architecture) : math_(math), architecture_(std::move(architecture)) {}

  /// Both throw a usage error with the compiler's messages, or `unavailable`.
  CudaKernel kernel(const KernelSource& source);
  /// The kernels that the file defines or instantiates.
  Names kernel_names(KernelSource source);

 private:
  struct Compiled;
  const Compiled& compiled(const KernelSource& source);

  Math math_;
  std::string architecture_;
  std::map<KernelSource, std::shared_ptr<const Compiled>> compiled_;
};

inline CudaKernel compile_cuda_kernel(const KernelSource& source, Math math, const std::string& architecture) {
  return CudaCompiler(math, architecture).kernel(source);
}

}  // namespace twinbench::compile
