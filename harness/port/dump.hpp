// Saving a check's arrays and compiled code, for the user to look into.
#pragma once

#include "harness/port/pair_check.hpp"

namespace twinbench::port {

/// Refuses a folder that cannot be made, or written in.
void make_dump_folder(const std::filesystem::path& folder);

/// Makes `folder`, and reserves every file that `write_dump` may write, so that none replaces an input.
void reserve_dump(const PairCheck& check, const std::filesystem::path& folder);

/// Saves the first contents, each side's results and the answers as .npy, with the PTX and SPIR-V.
void write_dump(const PairCheck& check, const std::filesystem::path& folder);

}  // namespace twinbench::port
