// Judging many submissions against one pair file.
#pragma once

#include "harness/port/port.hpp"

namespace twinbench::port {

struct MarkRequest {
  Names folders;
  std::array<bool, 2> sides{};  ///< Those that are handed in. If neither is set, all that the pair has.
  Numbers sizes;
  uint64_t seed = 1;
  uint32_t subgroup_width = 0;
};

struct Mark {
  std::string folder;
  std::optional<Verdict> verdict;  ///< Nothing if the kernels did not get as far as one.
  std::string cause;               ///< The first, on one line. Empty if the kernels passed.

  [[nodiscard]] bool passed() const { return verdict == Verdict::correct || verdict == Verdict::agree; }
};

/// Where a submission has the kernel that the pair names as `file`: at the same path within its folder. A kernel that
/// lies outside the pair's folder is sought by its name alone.
std::string submitted_file(const Pair& pair, const std::string& file, const std::string& folder);

/// Points the sides that `request` says were handed in at the kernels in its submission.
void take_submission(Pair& pair, const Request& request);

/// A mark for each folder, in their order. Only the simulator runs the kernels, so that marks repeat. Only kernels come
/// from a folder, and whatever becomes of them costs only their own mark.
std::vector<Mark> mark_submissions(const Pair& pair, const MarkRequest& request, const WorkerOptions& worker,
                                   const Progress& progress);

}  // namespace twinbench::port
