// Keeps a command from replacing a file that it reads, and from writing two outputs to one file.
#pragma once

#include <string>

namespace twinbench {

/// While one exists, every file that is read or written is recorded, and a clash between two of them is a usage error,
/// whichever comes first. Files are told apart by identity, so a link or another spelling makes no difference.
/// Each command runs under one; without one, nothing is recorded.
class FileGuard {
 public:
  FileGuard();
  FileGuard(FileGuard&&) = delete;
  ~FileGuard();

 private:
  bool outermost_;
};

/// Records a file that is read; "-" is standard input. `FileContents` calls it.
void note_input(const std::string& path);

enum class OutputUse {
  replace,
  update,  ///< The command reads the file in order to add to it, as `--resume` and `tune` do.
};
/// Records a file that will be written. `reserve_output` calls it.
void note_output(const std::string& path, OutputUse use = OutputUse::replace);
/// The same, unless `path` is recorded already. `write_whole_file` calls it.
void note_write(const std::string& path);

/// Where the links at `path` lead, even if no file is there yet.
std::string follow_links(const std::string& path);

}  // namespace twinbench
