#include "harness/base/file_guard.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// A regular file's device and inode; for one that is yet to be made, its folder's and its name.
using FileId = std::tuple<dev_t, ino_t, std::string>;

/// Nothing for a device or a pipe, which holds nothing that could be lost.
std::optional<FileId> identify(const std::string& path) {
  struct stat status {};
  if ((path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) == 0) {
    return S_ISREG(status.st_mode) ? std::optional(FileId{status.st_dev, status.st_ino, ""}) : std::nullopt;
  }
  const std::filesystem::path target = follow_links(path);
  if (stat((target.parent_path() / ".").c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino, target.filename()};
}

struct FileRecord {
  std::map<FileId, std::string> inputs;
  std::map<std::string, OutputUse> outputs;  ///< By path, since each write gives an output a new identity.
};

std::recursive_mutex record_mutex;
std::optional<FileRecord> record;

[[noreturn]] void refuse_clash(const std::string& output, const std::string& input) {
  const std::string other_name = input == "-" ? " (as standard input)" : input != output ? " (as " + input + ")" : "";
  throw Error(Failure::usage, fmt::format("{} is an input{}, and would be lost", output, other_name));
}

}  // namespace

FileGuard::FileGuard() {
  const std::lock_guard lock(record_mutex);
  outermost_ = !record;
  if (outermost_) record.emplace();
}

FileGuard::~FileGuard() {
  const std::lock_guard lock(record_mutex);
  if (outermost_) record.reset();
}

void note_input(const std::string& path) {
  const std::lock_guard lock(record_mutex);
  const std::optional<FileId> file = record ? identify(path) : std::nullopt;
  if (!file || !std::get<std::string>(*file).empty()) return;  // Reading a missing file gives the better message.
  for (const auto& [output, use] : record->outputs) {
    if (identify(output) != file) continue;
    if (use == OutputUse::update && output == path) return;
    refuse_clash(output, path);
  }
  record->inputs.emplace(*file, path);
}

void note_output(const std::string& path, OutputUse use) {
  const std::lock_guard lock(record_mutex);
  const std::optional<FileId> file = record ? identify(path) : std::nullopt;
  if (!file) return;
  if (const auto input = record->inputs.find(*file); input != record->inputs.end()) {
    if (use != OutputUse::update || input->second != path) refuse_clash(path, input->second);
    record->inputs.erase(input);
  }
  for (const auto& [output, its_use] : record->outputs) {
    if (identify(output) == file) throw Error(Failure::usage, path + " is named for two outputs");
  }
  record->outputs.emplace(path, use);
}

void note_write(const std::string& path) {
  const std::lock_guard lock(record_mutex);
  if (record && !record->outputs.contains(path)) note_output(path);
}

std::string follow_links(const std::string& path) {
  constexpr int most_links = 40;  // As in Linux, which then refuses the path.
  std::filesystem::path target = path;
  std::error_code ignored;
  for (int links = 0; links < most_links && std::filesystem::is_symlink(target, ignored); ++links) {
    target = target.parent_path() / std::filesystem::read_symlink(target);
  }
  return target;
}

}  // namespace twinbench
