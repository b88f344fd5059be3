// Tables go to standard output; progress and messages go to standard error.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/format.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/text.hpp"
#include "harness/report/table.hpp"

namespace twinbench {

/// Whoever read standard output has gone.
class ClosedPipe : public std::runtime_error {
 public:
  ClosedPipe() : std::runtime_error("standard output was closed") {}
};

/// Writes to standard output at once. Throws `ClosedPipe`, or a usage error if the disk is full.
void print(std::string_view text);
/// One line on standard error.
void message(std::string_view text);
/// Says what is being done: on a terminal or with TWINBENCH_PROGRESS=1, in a line that the next output replaces;
/// elsewhere, every few seconds.
void progress(std::string_view text);
/// Sends a request's progress to `progress` and `message`.
inline Progress terminal_progress() { return {progress, message}; }

/// While it exists, `print` and `message` append to its strings instead. For tests.
struct CapturedOutput {
  CapturedOutput();
  CapturedOutput(CapturedOutput&&) = delete;
  ~CapturedOutput();
  std::string out;
  std::string err;
};

/// Coloured only if standard output is a terminal and NO_COLOR is not set.
std::string styled(std::string_view text, Style style);

}  // namespace twinbench
