// What the commands that take a user's kernels share with `port`.
#pragma once

#include "harness/cli/command.hpp"
#include "harness/port/port.hpp"

namespace twinbench {

/// --kernel, --define and --include.
compile::KernelSource read_kernel_settings(const Arguments& arguments);
/// For a draft that is to lie in `folder`.
port::DraftRequest read_draft_request(const Arguments& arguments, const std::filesystem::path& folder);

/// The flags of `run_pair_file`.
Flags pair_flags();
/// Checks and times the pair, prints as it goes, and returns the exit code.
int run_pair_file(const Arguments& arguments, const std::string& path);

}  // namespace twinbench
