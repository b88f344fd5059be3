// The test binary: doctest's flags, and a few of its own.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <sstream>
#include <string_view>

#include "harness/machine/machine.hpp"
#include "harness/port/port.hpp"
#include "names.hpp"
#include "tests/support/devices.hpp"

namespace {

constexpr const char* own_help = R"(
twinbench's own flags:
 --require-gpu         fail unless both CUDA and Vulkan have a real GPU
 --no-validation       run Vulkan without the validation layer
 --variant=NAME,...    in the conformance suite, only these variants
 --route=NAME,...      ... only these routes
 --type=NAME,...       ... only these types
 --without=NAME,...    leave these types out of that suite, the pitfalls and the random cases
)";

void read_list(std::string_view argument, std::string_view flag, std::vector<std::string>& list) {
  if (!argument.starts_with(flag)) return;
  std::istringstream items{std::string(argument.substr(flag.size()))};
  for (std::string item; std::getline(items, item, ',');) list.push_back(item);
}

/// A misspelt name would select nothing, and nothing would fail.
void require_known_names(const twinbench::test::Flags& flags) {
  using namespace twinbench;
  for (const std::string& type : flags.types) parse_task_type(type);
  for (const std::string& type : flags.without) parse_task_type(type);
  for (const std::string& route : flags.routes) parse_route(route);
  std::set<std::string> variants{"legacy", "cub", "cublas", "cudnn", "thrust"};
  for (const Algorithm& algorithm : algorithms()) {
    for (const Variant& variant : algorithm.variants) variants.insert(variant.name);
  }
  for (const std::string& variant : flags.variants) {
    find_named(variants, variant, "variant", [](const std::string& known) { return known; });
  }
}

constexpr unsigned seconds_between_alarms = 10 * 60;

/// Ends the run when one test case has lasted from one alarm to the next. On SIGTERM, doctest names that case.
void end_if_hung(int /*signal*/) {
  static const void* seen = nullptr;
  const void* const running = doctest::getContextOptions()->currentTest;
  if (running != nullptr && running == seen) std::raise(SIGTERM);
  seen = running;
  alarm(seconds_between_alarms);
}

}  // namespace

int main(int argc, char** argv) {
  twinbench::serve_if_worker(argc, argv, twinbench::port::serve_pair);
  namespace test = twinbench::test;
  test::Flags& flags = test::flags();
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  const auto given = [&](std::string_view flag) { return std::ranges::count(arguments, flag) != 0; };
  flags.require_gpu = given("--require-gpu");
  flags.validation = !given("--no-validation");
  for (const std::string_view argument : arguments) {
    read_list(argument, "--variant=", flags.variants);
    read_list(argument, "--route=", flags.routes);
    read_list(argument, "--type=", flags.types);
    read_list(argument, "--without=", flags.without);
  }

  setenv("TWINBENCH_TUNING", "none", 1);  // whatever this user has tuned, the tests are of the defaults
  int status = 1;
  try {
    require_known_names(flags);
    if (flags.require_gpu) test::devices();
    doctest::Context context(argc, argv);
    // With nothing to run on, these count as skipped, not as passed.
    if (test::cuda_device() == nullptr) context.addFilter("test-suite-exclude", "cuda");
    std::signal(SIGALRM, end_if_hung);
    alarm(seconds_between_alarms);
    status = context.run();
    alarm(0);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  if (given("--help") || given("-h")) std::fputs(own_help, stdout);
  test::close_devices();
  return test::validation_messages() == 0 ? status : 1;
}
