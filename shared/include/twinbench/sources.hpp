// The text of every kernel and kernel header, as it was when the project was built.
#pragma once

#include <span>
#include <string_view>

namespace twinbench {

struct SourceFile {
  std::string_view path;  ///< From the project's root: "shaders/scan/tuned.comp". Both strings end in a zero byte.
  std::string_view text;
};

/// Everything under cuda/kernels, shaders and shared/params, sorted by path.
std::span<const SourceFile> kernel_sources();

}  // namespace twinbench
