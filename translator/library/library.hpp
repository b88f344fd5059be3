// The other files of this folder, as the build embeds them.
#pragma once

#include <span>
#include <string_view>

namespace twinbench::translator {

struct LibraryFile {
  std::string_view name;
  std::string_view text;
};

std::span<const LibraryFile> library_files();

}  // namespace twinbench::translator
