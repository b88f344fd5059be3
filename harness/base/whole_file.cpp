#include "harness/base/whole_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "harness/base/contents.hpp"
#include "harness/base/interrupt.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& path, int cause) {
  throw Error(Failure::usage, fmt::format("cannot write {}: {}", path.empty() ? "a file with no name" : path,
                                          std::generic_category().message(cause)));
}

class File {
 public:
  File(const std::string& path, int mode, std::string shown_as)
      : shown_as_(std::move(shown_as)), descriptor_(open(path.c_str(), mode | O_CLOEXEC, 0666)) {
    check(descriptor_);
  }
  File(File&&) = delete;
  ~File() { close(descriptor_); }

  void check(ssize_t result) const {
    if (result < 0) refuse(shown_as_, errno);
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
  std::string shown_as_;
  int descriptor_;
};

/// A new file beside the target, which is removed unless it takes the target's place.
class PartialFile {
 public:
  explicit PartialFile(const std::string& path)
      : target_(follow_links(path)),
        own_(target_.parent_path() / fmt::format(".twinbench-{}.part", gettid())),
        file_(own_, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, path) {}
  PartialFile(PartialFile&&) = delete;
  ~PartialFile() { unlink(own_.c_str()); }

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
  if (path == "-") throw Error(Failure::usage, "cannot write -: name a file, or /dev/stdout");
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT || fs::path(path).filename().empty()) refuse(path, errno);
    return false;
  }
  if (S_ISDIR(status.st_mode)) refuse(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0) refuse(path, errno);
  // A file that standard output was sent to counts as a stream: a new one in its place would lose what is printed.
  struct stat output {};
  const bool is_output =
      fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == status.st_dev && output.st_ino == status.st_ino;
  return !S_ISREG(status.st_mode) || is_output;
}

void require_writable(const std::string& path) {
  if (!is_stream(path)) const PartialFile trial(path);
}

void reserve_output(const std::string& path, OutputUse use) {
  if (is_stream(path)) return;
  note_output(path, use);
  require_writable(path);
}

void write_whole_file(const std::string& path, std::initializer_list<std::string_view> pieces) {
  if (is_stream(path)) return File(path, O_WRONLY | O_APPEND, path).write(pieces);
  note_write(path);
  PartialFile(path).publish(pieces);
}

std::string read_whole_file(const std::string& path) { return std::string(FileContents(path).bytes()); }

FileLock::FileLock(const std::string& path, IfHeld if_held) {
  if (is_stream(path)) return;
  // The lock is on a file beside the target, because each write replaces the target itself.
  const fs::path target = follow_links(path);
  path_ = target.parent_path() / fmt::format(".{}.lock", target.filename().string().substr(0, 200));
  for (;;) {
    descriptor_ = open(path_.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0) refuse(path, errno);
    // A file system that has no locks fails in other ways, and must not stop the work.
    if (flock(descriptor_, if_held == IfHeld::wait ? LOCK_EX : LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor_);
      throw Error(Failure::usage, "another twinbench is writing " + path + "; wait for it, or name another file");
    }
    // The last holder removes its file, so the one that was locked may no longer be the one that others open.
    struct stat locked {};
    struct stat named {};
    if (fstat(descriptor_, &locked) == 0 && stat(path_.c_str(), &named) == 0 && locked.st_ino == named.st_ino) return;
    close(descriptor_);
  }
}

FileLock::~FileLock() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace twinbench
