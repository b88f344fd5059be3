// The bytes of a file.
#pragma once

#include <string>
#include <string_view>

namespace twinbench {

/// A regular file is mapped, so that gigabytes are not held twice; a pipe is read to its end.
class FileContents {
 public:
  /// "-" is standard input. Throws a usage error with the system's reason.
  explicit FileContents(const std::string& path);
  FileContents(const FileContents&) = delete;
  FileContents& operator=(const FileContents&) = delete;
  ~FileContents();

  [[nodiscard]] std::string_view bytes() const { return mapped_.empty() ? copied_ : mapped_; }

 private:
  /// Returns `errno`, or 0.
  int load(int descriptor, bool may_map);

  std::string_view mapped_;
  std::string copied_;
};

}  // namespace twinbench
