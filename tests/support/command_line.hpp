// Running a command line inside the test process, and a folder for the files that it writes.
#pragma once

#include <cstdlib>
#include <filesystem>

#include "harness/base/numbers.hpp"
#include "harness/cli/command.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench::test {

struct Transcript {
  int code = 0;
  std::string out;
  std::string err;
};

/// `line` is split at spaces.
inline Transcript run_line(const std::string& line, const Backends& backends = built_backends()) {
  const CapturedOutput captured;
  const int code = run_command_line(split(line, ' '), backends);
  return {code, captured.out, captured.err};
}

inline bool mentions(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "twinbench-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error(Failure::usage, "cannot make " + path_);
  }
  ScratchFolder(ScratchFolder&&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  [[nodiscard]] auto entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::string path_;
};

}  // namespace twinbench::test
