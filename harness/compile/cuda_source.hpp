// A user's .cu file and the headers of the user's that it includes, under any condition.
#pragma once

#include <set>

#include "harness/compile/source.hpp"

namespace twinbench::compile {

struct CudaSource {
  struct File {
    std::string name;  ///< What `text` of the other files includes it as.
    std::string text;  ///< In UTF-8. Messages about it give its own path and lines.
    std::string path;
  };

  explicit CudaSource(const KernelSource& source);

  std::vector<File> files;              ///< The .cu file comes first.
  std::set<std::string> other_headers;  ///< With their brackets or quotes: "<vector>".
  bool has_launch = false;              ///< It has <<< >>>.
  bool asks_for_compiler = false;       ///< An #if tests a macro that a compiler or its headers might define.
  bool has_utf16 = false;
  /// It makes a macro of a name such as int64_t, as code for NVRTC may, and as no standard header can bear.
  /// In `files`, TWINBENCH_HAS_INTEGERS undoes that.
  bool renames_integers = false;

 private:
  std::string load(const std::filesystem::path& path);
  std::string replace_include(const std::string& header, const std::filesystem::path& from);

  std::vector<std::filesystem::path> include_folders_;
  std::map<std::filesystem::path, std::string> names_;
};

/// `text` in quotes, with a backslash before each quote and backslash.
std::string in_c_quotes(std::string_view text);

}  // namespace twinbench::compile
