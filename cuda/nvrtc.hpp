// Compiling CUDA C++ at run time. It needs no GPU, and this header needs no CUDA header.
#pragma once

#include "twinbench/plan.hpp"
#include "twinbench/sources.hpp"

namespace twinbench::cuda {

struct NvrtcJob {
  std::string source;
  std::string path;          ///< As messages should name the source.
  std::string kernel;        ///< A C++ expression that names the kernel, such as "scale<float, 4>"; or empty.
  std::string architecture;  ///< "sm_90"
  std::vector<std::string> options;
  std::vector<SourceFile> headers;  ///< Found by an #include of their `path`, before any file.
  bool toolkit_headers = false;     ///< Also searches the CUDA Toolkit's own include folders.
};

struct NvrtcOutput {
  KernelCode code;  ///< A cubin, or PTX for a GPU newer than NVRTC; and the kernel's mangled name.
  std::string ptx;
};

/// Throws a usage error that holds the compiler's messages from its second line on, or `unavailable` if there is no
/// NVRTC.
NvrtcOutput compile_with_nvrtc(const NvrtcJob& job);

/// The job for an instance of a built-in kernel, from the embedded sources. For a GPU ("sm_90", not "compute_90"),
/// throws `unsupported` for a kernel with a `__constant__` array, whose address only the instances built with the
/// project make known.
NvrtcJob built_in_job(const Kernel& kernel, const std::string& architecture);

}  // namespace twinbench::cuda
