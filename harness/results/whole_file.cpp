#include "harness/results/whole_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "harness/machine/interrupt.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const char* verb, const std::string& path, int cause) {
  throw Error(Failure::usage, fmt::format("cannot {} {}: {}", verb, path.empty() ? "a file with no name" : path,
                                          std::generic_category().message(cause)));
}

class File {
 public:
  File(const std::string& path, int mode, const char* verb, std::string shown_as)
      : verb_(verb), shown_as_(std::move(shown_as)), descriptor_(open(path.c_str(), mode | O_CLOEXEC, 0666)) {
    check(descriptor_);
  }
  File(File&&) = delete;
  ~File() { close(descriptor_); }

  void check(ssize_t result) const {
    if (result < 0) refuse(verb_, shown_as_, errno);
  }
  void write(std::initializer_list<std::string_view> pieces) const {
    for (std::string_view rest : pieces) {
      while (!rest.empty()) {
        const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
        check(written);
        rest.remove_prefix(size_t(written));
      }
    }
  }
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  const char* verb_;
  std::string shown_as_;
  int descriptor_;
};

/// Where the links at `path` lead, even if no file is there yet.
fs::path follow_links(const std::string& path) {
  fs::path target = path;
  std::error_code ignored;
  for (int links = 0; fs::is_symlink(target, ignored); ++links) {
    if (links == 40) refuse("write", path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

/// A new file beside the target, which is removed unless it takes the target's place.
class Draft {
 public:
  explicit Draft(const std::string& path)
      : target_(follow_links(path)),
        own_(target_.parent_path() / fmt::format(".twinbench-{}.part", getpid())),
        file_(own_, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, "write", path) {}
  Draft(Draft&&) = delete;
  ~Draft() { unlink(own_.c_str()); }

  void publish(std::initializer_list<std::string_view> pieces) const {
    struct stat old {};
    if (stat(target_.c_str(), &old) == 0) fchmod(file_.descriptor(), old.st_mode & 0777);
    file_.write(pieces);
    file_.check(fsync(file_.descriptor()));
    file_.check(rename(own_.c_str(), target_.c_str()));
  }

 private:
  DeferInterrupts until_tidied_;
  fs::path target_;
  fs::path own_;
  File file_;
};

}  // namespace

bool is_stream(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT || fs::path(path).filename().empty()) refuse("write", path, errno);
    return false;
  }
  if (S_ISDIR(status.st_mode)) refuse("write", path, EISDIR);
  if (access(path.c_str(), W_OK) != 0) refuse("write", path, errno);
  // A file that standard output was sent to counts as a stream: a new one in its place would lose what is printed.
  struct stat output {};
  const bool is_output =
      fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == status.st_dev && output.st_ino == status.st_ino;
  return !S_ISREG(status.st_mode) || is_output;
}

void require_writable(const std::string& path) {
  if (!is_stream(path)) const Draft trial(path);
}

void write_whole_file(const std::string& path, std::initializer_list<std::string_view> pieces) {
  if (is_stream(path)) {
    File(path, O_WRONLY | O_APPEND, "write", path).write(pieces);
  } else {
    Draft(path).publish(pieces);
  }
}

std::string read_whole_file(const std::string& path) {
  const File file(path, O_RDONLY, "read", path);
  std::string text;
  std::array<char, 65536> piece{};
  for (;;) {
    const ssize_t count = read(file.descriptor(), piece.data(), piece.size());
    file.check(count);
    if (count == 0) return text;
    text.append(piece.data(), size_t(count));
  }
}

}  // namespace twinbench
