#include "cuda/toolkit_library.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

#include "twinbench/error.hpp"

namespace twinbench::cuda {

std::vector<std::filesystem::path> toolkit_roots() {
  std::vector<std::filesystem::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* const root = std::getenv(variable);
    if (root != nullptr && *root != '\0') roots.emplace_back(root);
  }
  roots.emplace_back("/usr/local/cuda");
  return roots;
}

ToolkitLibrary::ToolkitLibrary(const std::string& stem) : ToolkitLibrary(stem, CUDART_VERSION / 1000) {}

ToolkitLibrary::ToolkitLibrary(const std::string& stem, int major)
    : file_("lib" + stem + ".so." + std::to_string(major)) {
  handle_ = dlopen(file_.c_str(), RTLD_LAZY | RTLD_LOCAL);
  for (const std::filesystem::path& root : toolkit_roots()) {
    for (const char* folder : {"lib64", "lib"}) {
      if (handle_ == nullptr) handle_ = dlopen((root / folder / file_).c_str(), RTLD_LAZY | RTLD_LOCAL);
    }
  }
  if (handle_ != nullptr) return;
  throw Error(Failure::unavailable, file_ +
                                        " was not found: install the CUDA Toolkit, or set CUDA_HOME to where it is. "
                                        "With the Python package, install its extra `" +
                                        (stem == "nvrtc" ? "cuda" : "cublas") + "`");
}

std::filesystem::path ToolkitLibrary::folder() const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) != 0) throw Error(Failure::unavailable, file_ + ": " + dlerror());
  return std::filesystem::weakly_canonical(loaded->l_name).parent_path();
}

void* ToolkitLibrary::symbol(const char* name) const {
  void* found = dlsym(handle_, name);
  if (found == nullptr) throw Error(Failure::unavailable, file_ + " has no " + name);
  return found;
}

}  // namespace twinbench::cuda
