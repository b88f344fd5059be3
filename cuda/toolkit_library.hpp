// A library of the CUDA Toolkit that is opened on demand, so that the program starts without it.
#pragma once

#include <string>

namespace twinbench::cuda {

class ToolkitLibrary {
 public:
  /// `stem` is "nvrtc" or "cublas". Throws `unavailable` with the remedy. It stays open until the process ends.
  explicit ToolkitLibrary(const std::string& stem);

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
