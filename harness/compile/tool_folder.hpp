// Running a tool, such as nvcc, as a process of its own, in a folder of its own.
#pragma once

#include "harness/compile/source.hpp"

namespace twinbench::compile {

/// Throws `unavailable` if it is not under CUDA_HOME, CUDA_PATH or /usr/local/cuda, or on the PATH.
std::string find_toolkit_program(const std::string& name);
/// The same for CUDA's headers, which NVIDIA's wheels bring with no nvcc.
std::filesystem::path find_toolkit_headers();

/// Throws `unavailable`, with the remedy, unless it is in one of the `folders` or on the PATH.
std::string find_program(const std::string& name, const std::string& remedy, Names folders = {});

class ToolFolder {
 public:
  explicit ToolFolder(std::string program = find_toolkit_program("nvcc"));
  ToolFolder(ToolFolder&&) = delete;
  /// The folder is removed, as it is if this process is killed.
  ~ToolFolder();

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view text) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  struct Outcome {
    bool succeeded = false;
    bool crashed = false;
    std::string messages;
  };
  /// Runs the tool once for each list of words, all at once, inside the folder. nvcc hands its words to a shell, so
  /// they must hold none of a user's text.
  [[nodiscard]] std::vector<Outcome> run(const std::vector<Names>& commands) const;

 private:
  std::string program_;
  std::filesystem::path path_;
  int cleaner_ = -1;  ///< The process that removes the folder once `lifeline_` is closed.
  int lifeline_ = -1;
};

}  // namespace twinbench::compile
