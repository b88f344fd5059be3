#include <unistd.h>

#include <csignal>
#include <tuple>

#include "harness/base/interrupt.hpp"
#include "harness/cli/command.hpp"
#include "harness/explain/explain.hpp"

int main(int argc, char** argv) {
  twinbench::serve_if_worker(argc, argv, twinbench::explain::serve);
  twinbench::handle_signals(
      [](std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); });
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the cause of a worker's crash would be lost.
  const int code = twinbench::run_command_line({argv + 1, argv + argc});
  twinbench::end_if_interrupted();
  return code;
}
