// How work tells its caller what it is doing. Only the command line turns this into output.
#pragma once

#include <functional>
#include <string_view>

namespace twinbench {

/// Both callbacks do nothing unless the caller sets them.
struct Progress {
  /// What is being done now. The next call replaces it.
  std::function<void(std::string_view)> status = [](std::string_view) {};
  /// Something that the user should know, though the work goes on.
  std::function<void(std::string_view)> notice = [](std::string_view) {};
};

}  // namespace twinbench
