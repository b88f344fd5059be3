#include "harness/report/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <utility>

#include "twinbench/error.hpp"

namespace twinbench {
namespace {

using Clock = std::chrono::steady_clock;

/// Drivers' threads send messages too.
struct Streams {
  std::mutex mutex;
  CapturedOutput* capture = nullptr;
  bool progress_shown = false;
  Clock::time_point last_output = Clock::now();

  void to_stderr(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
    last_output = Clock::now();
  }
  void erase_progress() {
    if (std::exchange(progress_shown, false)) to_stderr("\r\033[K");
  }
};

Streams& streams() {
  static Streams only;
  return only;
}

std::string_view environment(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

bool is_terminal(int descriptor) { return isatty(descriptor) != 0 && environment("TERM") != "dumb"; }

}  // namespace

void print(std::string_view text) {
  Streams& own = streams();
  const std::lock_guard lock(own.mutex);
  if (own.capture != nullptr) {
    own.capture->out += text;
    return;
  }
  own.erase_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) throw ClosedPipe();
  throw Error(Failure::usage, "cannot write to standard output: " + std::generic_category().message(errno));
}

void message(std::string_view text) {
  Streams& own = streams();
  const std::lock_guard lock(own.mutex);
  const std::string line = std::string(text) + (text.ends_with('\n') ? "" : "\n");
  if (own.capture != nullptr) {
    own.capture->err += line;
    return;
  }
  own.erase_progress();
  own.to_stderr(line);
}

void progress(std::string_view text) {
  Streams& own = streams();
  const std::lock_guard lock(own.mutex);
  if (own.capture != nullptr) return;
  if (is_terminal(STDERR_FILENO) || environment("TWINBENCH_PROGRESS") == "1") {
    winsize window{};
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    own.to_stderr(fmt::format("\r\033[K{}", text.substr(0, known ? window.ws_col - 1 : 79)));
    own.progress_shown = true;
  } else if (!text.empty() && Clock::now() - own.last_output > std::chrono::seconds(5)) {
    own.to_stderr(fmt::format("{}\n", text));
  }
}

CapturedOutput::CapturedOutput() { streams().capture = this; }
CapturedOutput::~CapturedOutput() { streams().capture = nullptr; }

std::string styled(std::string_view text, Style style) {
  static const bool coloured = is_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty();
  if (!coloured || streams().capture != nullptr || style == Style::plain || text.empty()) return std::string(text);
  return fmt::format("\033[{}m{}\033[0m", std::array{0, 1, 2, 32, 33, 31}.at(size_t(style)), text);
}

}  // namespace twinbench
