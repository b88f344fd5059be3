#include "harness/base/interrupt.hpp"
#include "harness/cli/command.hpp"

int main(int argc, char** argv) {
  twinbench::handle_signals();
  const int code = twinbench::run_command_line({argv + 1, argv + argc});
  twinbench::end_if_interrupted();
  return code;
}
