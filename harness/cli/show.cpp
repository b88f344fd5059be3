// The `show` command.
#include "harness/base/twins.hpp"
#include "harness/cli/flags.hpp"
#include "harness/machine/backends.hpp"
#include "harness/report/side_by_side.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// A variant's heading has no sources.
using Sections = std::vector<std::pair<std::string, std::vector<SourceFile>>>;

void add_twins(Sections& sections, const std::string& kernel) { sections.emplace_back(kernel, sources_of(kernel)); }

void add_heading(Sections& sections, const Algorithm& algorithm, const Variant& variant) {
  sections.push_back({algorithm.name + " " + variant.name + ": " + variant.idea, {}});
}

Sections sections_to_show(const Arguments& arguments) {
  Sections sections;
  const std::string& subject = arguments.positionals.front();
  if (subject.find('/') != std::string::npos) {
    if (arguments.has("--variant")) throw Error(Failure::usage, "--variant goes with an algorithm, not with a kernel");
    add_twins(sections, subject);
    return sections;
  }
  const Algorithm& algorithm = find_algorithm(subject);
  if (arguments.list("--variant") == std::vector<std::string>{"legacy"}) {
    const Variant* legacy = route_variant(Route::fragment, algorithm.name, *arguments.backends);
    if (legacy == nullptr) throw Error(Failure::usage, algorithm.name + " has no fragment route");
    add_heading(sections, algorithm, *legacy);
    for (const std::string& path : fragment_shaders_of(algorithm, *legacy))
      sections.push_back({path, {find_source(path)}});
    return sections;
  }
  for (const Variant* variant : read_variants(arguments, algorithm, {&algorithm}, "tuned")) {
    add_heading(sections, algorithm, *variant);
    for (const std::string& kernel : kernels_of(algorithm, *variant)) add_twins(sections, kernel);
  }
  return sections;
}

int show(const Arguments& arguments) {
  const std::optional<size_t> width = arguments.integer("--width", 2 * least_column_width + 3, 1000);
  const auto html = reserve_document(arguments, "--html");
  std::vector<std::pair<std::string, SourceSet>> page;
  for (const auto& [heading, files] : sections_to_show(arguments)) {
    SourceSet& sources = page.emplace_back(heading, SourceSet{}).second;
    for (const SourceFile& file : files) sources.push_back({std::string(file.path), std::string(file.text)});
    if (html) continue;
    const size_t colon = heading.find(':');
    print(files.empty() ? styled(heading.substr(0, colon), Style::bold) + heading.substr(colon) + "\n\n"
                        : side_by_side(files, width ? width : terminal_width()) + "\n");
  }
  if (html) write_whole_file(*html, sources_page("The kernels of " + arguments.positionals.front(), page));
  return exit_ok;
}

}  // namespace

Command show_command() {
  return {"show",
          "Print a variant's CUDA and GLSL sources side by side, aligned by phase",
          {"twinbench show reduce --variant sequential", "twinbench show scan --variant all --width 200",
           "twinbench show unique --variant legacy", "twinbench show sort/radix_scatter"},
          {"ALGORITHM", "An algorithm, or one kernel, such as scan/blelloch", 1, 1, algorithm_names()},
          {{"--variant", "NAME", "A variant, a list of them, all, or legacy for the fragment shaders (default: tuned)"},
           {"--html", "FILE", "Write a page instead"},
           {"--width", "COLUMNS", "Continue longer lines below (default: the terminal's width; in a pipe, no limit)"}},
          show};
}

}  // namespace twinbench
