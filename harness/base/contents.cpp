#include "harness/base/contents.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "twinbench/error.hpp"

namespace twinbench {

FileContents::FileContents(const std::string& path) {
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
    if (void* const data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0); data != MAP_FAILED) {
      mapped_ = {static_cast<const char*>(data), size};
      return 0;
    }
  }
  std::array<char, 1 << 16> piece{};
  for (;;) {
    const ssize_t count = read(descriptor, piece.data(), piece.size());
    if (count <= 0) return count == 0 ? 0 : errno;
    copied_.append(piece.data(), static_cast<size_t>(count));
  }
}

}  // namespace twinbench
