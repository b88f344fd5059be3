#include "cuda/toolkit_library.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "twinbench/error.hpp"

namespace twinbench::cuda {

ToolkitLibrary::ToolkitLibrary(const std::string& stem)
    : file_("lib" + stem + ".so." + std::to_string(CUDART_VERSION / 1000)) {
  std::vector<std::string> folders{""};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable)) folders.push_back(std::string(root) + "/lib64/");
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  for (const std::string& folder : folders) {
    handle_ = dlopen((folder + file_).c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  throw Error(Failure::unavailable,
              file_ + " was not found: install the CUDA Toolkit, or set CUDA_HOME to where it is");
}

void* ToolkitLibrary::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) throw Error(Failure::unavailable, file_ + " has no " + name);
  return found;
}

}  // namespace twinbench::cuda
