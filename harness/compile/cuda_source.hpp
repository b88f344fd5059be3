// A user's .cu file and its own headers, made fit for NVRTC, which takes neither host code nor host headers.
// Every line keeps its number.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "harness/compile/source.hpp"

namespace twinbench::compile {

/// A `__global__` function, as its text shows it.
struct KernelText {
  std::string name;  ///< With its namespaces.
  Names parameters;
  std::string template_parameters;  ///< "class T, int N"; empty if it is not a template.
};

class CudaSource {
 public:
  /// Reads the file and every header of the user's that it includes.
  CudaSource(const std::string& path, std::vector<std::filesystem::path> include_folders);

  /// By path. Each #include of one of them now names it by that path.
  [[nodiscard]] const std::map<std::string, std::string>& files() const { return files_; }
  /// The includes that were left out.
  [[nodiscard]] const std::set<std::string>& host_headers() const { return host_headers_; }
  [[nodiscard]] std::vector<KernelText> kernels() const;

  enum class Removed { nothing, function, declaration };
  /// Blanks the innermost declaration at a line that the compiler refused, unless it holds device code.
  Removed remove_host_code(const std::string& path, size_t line);

 private:
  struct Declaration {
    size_t begin = 0;
    size_t end = 0;
    std::string head;  ///< What comes before its body, without comments.
    std::string scope;
    bool function = false;
    bool device = false;
    bool removed = false;
  };

  void load(const std::string& path);
  [[nodiscard]] std::string replace_include(const std::string& line, const std::string& path);
  void split(const std::string& code, size_t begin, size_t end, const std::string& scope, bool members,
             std::vector<Declaration>& found) const;
  [[nodiscard]] bool marks_device(std::string_view code) const;

  std::vector<std::filesystem::path> include_folders_;
  std::map<std::string, std::string> files_;
  std::set<std::string> host_headers_;
  /// CUDA's own, and the macros that stand for them.
  std::set<std::string> device_marks_{"__global__", "__device__", "__constant__", "__shared__", "__managed__"};
  std::map<std::string, std::vector<Declaration>> declarations_;  ///< Inner ones first.
};

}  // namespace twinbench::compile
