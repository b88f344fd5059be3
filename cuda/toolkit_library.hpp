// A library of the CUDA Toolkit that is opened on demand, so that the program starts without it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinbench::cuda {

/// Where a toolkit may be: CUDA_HOME, CUDA_PATH, then the usual place.
std::vector<std::filesystem::path> toolkit_roots();

class ToolkitLibrary {
 public:
  /// `stem` is "nvrtc" or "cublas". Throws `unavailable` with the remedy. It stays open until the process ends.
  explicit ToolkitLibrary(const std::string& stem);
  /// For a library whose versions are not the Toolkit's.
  ToolkitLibrary(const std::string& stem, int major);

  /// The folder that it was loaded from, with links resolved.
  [[nodiscard]] std::filesystem::path folder() const;

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace twinbench::cuda
