// The two ways from a user's file to PTX: NVRTC, which is quick but takes only device code, and nvcc.
#pragma once

#include <functional>
#include <memory>

#include "harness/compile/cuda_outline.hpp"
#include "harness/compile/cuda_source.hpp"

namespace twinbench::compile {

struct CudaJob {
  KernelSource settings;
  Math math = Math::standard;
  std::string architecture;
  std::string ending;  ///< Code that follows the user's.
};

/// Every kernel of one file.
struct CudaModule {
  std::string ptx;        ///< Optimised, with line information.
  std::string debug_ptx;  ///< Not optimised, with its types described.
  /// What the driver loads in order to run one entry: a cubin, or PTX that ends in a zero byte.
  std::function<std::string(const std::string& entry)> binary;
  std::shared_ptr<const CudaOutline> outline;
  Names missing_headers;  ///< Libraries' headers that are not installed. If there are any, host code was left out.
};

/// Whether the file shows no host code, and nothing else that NVRTC would read differently from nvcc.
bool suits_nvrtc(const CudaSource& source);
/// Both throw a usage error with the compiler's messages, or `unavailable`.
CudaModule compile_by_nvrtc(const CudaSource& source, const CudaJob& job);
CudaModule compile_by_nvcc(const CudaSource& source, const CudaJob& job);
/// For a whole program where there is no nvcc: it leaves out the host code and the host's headers.
CudaModule compile_device_code_by_nvrtc(CudaSource source, const CudaJob& job);

}  // namespace twinbench::compile
