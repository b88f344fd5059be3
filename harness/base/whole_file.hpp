// Files are written whole or not at all. Every failure is a usage error that names the path and the cause.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "harness/base/file_guard.hpp"

namespace twinbench {

/// Whether `path` is a device, a pipe or standard output, which cannot be replaced.
/// Refuses a path that is plainly no use.
bool is_stream(const std::string& path);

/// For use before the work starts. It leaves nothing behind, and does not touch an existing file.
void require_writable(const std::string& path);
/// The same, and from now on the `FileGuard` refuses any other use of the file. Call it once for each output.
void reserve_output(const std::string& path, OutputUse use = OutputUse::replace);

/// Writes the pieces beside `path`, then renames them onto it.
/// A link is followed; a device or pipe is written in place.
void write_whole_file(const std::string& path, std::initializer_list<std::string_view> pieces);
inline void write_whole_file(const std::string& path, std::string_view bytes) { write_whole_file(path, {bytes}); }

/// "-" is standard input.
std::string read_whole_file(const std::string& path);

/// While it exists, no other process gets a `FileLock` on the same file. The system frees it if its holder is killed.
class FileLock {
 public:
  enum class IfHeld { refuse, wait };
  FileLock(const std::string& path, IfHeld if_held);
  FileLock(FileLock&&) = delete;
  ~FileLock();

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace twinbench
