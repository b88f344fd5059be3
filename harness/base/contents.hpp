// The bytes of a file, and its text.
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

/// The contents of a text file without their byte-order mark. UTF-16, which its mark announces, becomes UTF-8 in
/// `storage`. Any other bytes stay as they are: UTF-8 and the 8-bit encodings agree on ASCII, so an accent in a header
/// or a comment does no harm, and `printable` makes it safe to show. Throws a usage error that names `path`.
std::string_view decode_text(std::string_view bytes, const std::string& path, std::string& storage);
inline std::string decode_text(std::string_view bytes, const std::string& path) {
  std::string storage;
  return std::string(decode_text(bytes, path, storage));
}

/// `decode_text` of a whole file.
inline std::string read_text_file(const std::string& path) { return decode_text(FileContents(path).bytes(), path); }

}  // namespace twinbench
