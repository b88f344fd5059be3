#include "harness/base/contents.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "harness/base/file_guard.hpp"
#include "harness/base/text.hpp"
#include "twinbench/error.hpp"

namespace twinbench {

FileContents::FileContents(const std::string& path) {
  note_input(path);
  const bool standard_input = path == "-";
  const int descriptor = standard_input ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // Standard input may be a file that is partly read already.
  const int error = descriptor < 0 ? errno : load(descriptor, !standard_input);
  if (descriptor >= 0 && !standard_input) close(descriptor);
  if (error != 0) {
    throw Error(Failure::usage, "cannot read " + (standard_input ? "standard input" : path) + ": " +
                                    std::generic_category().message(error));
  }
}

FileContents::~FileContents() {
  if (!mapped_.empty()) munmap(const_cast<char*>(mapped_.data()), mapped_.size());
}

int FileContents::load(int descriptor, bool may_map) {
  struct stat status {};
  if (may_map && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<size_t>(status.st_size);
    void* const data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED) return errno;
    mapped_ = {static_cast<const char*>(data), size};
    return 0;
  }
  std::array<char, 1 << 16> piece{};
  for (;;) {
    const ssize_t count = read(descriptor, piece.data(), piece.size());
    if (count <= 0) return count == 0 ? 0 : errno;
    copied_.append(piece.data(), static_cast<size_t>(count));
  }
}

std::string_view decode_text(std::string_view bytes, const std::string& path, std::string& storage) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) {
    return bytes.substr(bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  }
  storage.resize(bytes.size() / 2 * 3);  // Two bytes become three at most.
  std::string_view unread = bytes;
  storage.resize(Transcoder("UTF-16", "UTF-8").convert(unread, std::as_writable_bytes(std::span(storage))));
  if (unread.empty()) return storage;
  throw Error(Failure::usage, path + ", byte " + std::to_string(bytes.size() - unread.size()) +
                                  ": this UTF-16 character is damaged or cut short");
}

}  // namespace twinbench
