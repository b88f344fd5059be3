// The `show` command.
#include "harness/base/twins.hpp"
#include "harness/cli/flags.hpp"
#include "harness/machine/backends.hpp"
#include "harness/report/side_by_side.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

void print_twins(std::string_view kernel, std::optional<size_t> width) {
  const Twins twins = find_twins(kernel);
  print(side_by_side({twins.cuda, twins.glsl}, width) + "\n");
}

void print_heading(const Algorithm& algorithm, const Variant& variant) {
  print(styled(algorithm.name + " " + variant.name, Style::bold) + ": " + variant.idea + "\n\n");
}

void print_fragment_shaders(const Backends& backends, const Algorithm& algorithm, std::optional<size_t> width) {
  const Variant* legacy = route_variant(Route::fragment, algorithm.name, backends);
  if (legacy == nullptr) throw Error(Failure::usage, algorithm.name + " has no fragment route");
  print_heading(algorithm, *legacy);
  for (const std::string& path : fragment_shaders_of(algorithm, *legacy)) {
    print(side_by_side({find_source(path)}, width) + "\n");
  }
}

int show(const Arguments& arguments) {
  const std::optional<size_t> asked = arguments.integer("--width", 2 * least_column_width + 3, 1000);
  const std::optional<size_t> width = asked ? asked : terminal_width();
  const std::string& subject = arguments.positionals.front();
  if (subject.find('/') != std::string::npos) {
    if (arguments.has("--variant")) throw Error(Failure::usage, "--variant goes with an algorithm, not with a kernel");
    print_twins(subject, width);
    return exit_ok;
  }

  const Algorithm& algorithm = find_algorithm(subject);
  if (arguments.list("--variant") == std::vector<std::string>{"legacy"}) {
    print_fragment_shaders(*arguments.backends, algorithm, width);
    return exit_ok;
  }
  for (const Variant* variant : read_variants(arguments, algorithm, {&algorithm}, "tuned")) {
    print_heading(algorithm, *variant);
    for (const std::string& kernel : kernels_of(algorithm, *variant)) print_twins(kernel, width);
  }
  return exit_ok;
}

}  // namespace

Command show_command() {
  return {"show",
          "Print a variant's CUDA and GLSL sources side by side, aligned by phase",
          {"twinbench show reduce --variant sequential", "twinbench show scan --variant all --width 200",
           "twinbench show unique --variant legacy", "twinbench show sort/radix_scatter"},
          {"ALGORITHM", "An algorithm, or one kernel, such as scan/blelloch", 1, 1},
          {{"--variant", "NAME", "A variant, a list of them, all, or legacy for the fragment shaders (default: tuned)"},
           {"--width", "COLUMNS", "Continue longer lines below (default: the terminal's width; in a pipe, no limit)"}},
          show};
}

}  // namespace twinbench
