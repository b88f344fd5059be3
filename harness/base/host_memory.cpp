#include "harness/base/host_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "harness/base/array.hpp"

namespace twinbench {
namespace {

/// The number after `key` in one of the kernel's files; with no key, its first number.
std::optional<uint64_t> kernel_figure(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

uint64_t left_of(uint64_t limit, uint64_t used) { return limit - std::min(limit, used); }

/// The names that one version of control groups uses.
struct Hierarchy {
  const char* marker;  ///< Comes before a group's path in /proc/self/cgroup.
  const char* mount;
  const char* limit_file;
  const char* usage_file;
  const char* stat_prefix;  ///< Of the figures that include a group's children.
};

constexpr Hierarchy version_1{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                              "total_"};
constexpr Hierarchy version_2{"0::", "/sys/fs/cgroup", "memory.max", "memory.current", ""};

/// What a control group may still take. Its cache of files counts as free.
uint64_t left_in_group(const std::string& folder, const Hierarchy& names) {
  const auto limit = kernel_figure(folder + names.limit_file);
  if (!limit) return UINT64_MAX;
  uint64_t cache = 0;
  for (const std::string list : {"inactive_file", "active_file"}) {
    cache += kernel_figure(folder + "memory.stat", names.stat_prefix + list).value_or(0);
  }
  return left_of(*limit, left_of(kernel_figure(folder + names.usage_file).value_or(0), cache));
}

/// A container's limit is at the top of what it sees. A batch job's is on its own group, or on any above it.
uint64_t left_in_groups(const std::string& root, const Hierarchy& names) {
  std::string path = "/";
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const size_t start = line.find('/');
    if (start != std::string::npos && line.substr(0, start).ends_with(names.marker)) path = line.substr(start) + "/";
  }
  const std::string mount = root + names.mount;
  uint64_t bytes = UINT64_MAX;
  for (size_t slash = 0; slash != std::string::npos; slash = path.find('/', slash + 1)) {
    bytes = std::min(bytes, left_in_group(mount + path.substr(0, slash + 1), names));
  }
  return bytes;
}

}  // namespace

uint64_t available_host_bytes(const std::string& root) {
  release_spare_arrays();  // or they would count as taken
  const auto kibibytes = kernel_figure(root + "/proc/meminfo", "MemAvailable:");
  uint64_t bytes = kibibytes ? *kibibytes * 1024 : uint64_t(sysconf(_SC_PHYS_PAGES)) * uint64_t(sysconf(_SC_PAGESIZE));
  bytes = std::min({bytes, left_in_groups(root, version_1), left_in_groups(root, version_2)});
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    const uint64_t mapped = kernel_figure(root + "/proc/self/status", "VmSize:").value_or(0) * 1024;
    bytes = std::min(bytes, left_of(address_space.rlim_cur, mapped));
  }
  return bytes;
}

}  // namespace twinbench
