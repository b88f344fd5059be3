// `twinbench examples`: copies the files that the manual's commands name.
#include <filesystem>

#include "harness/cli/command.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// The folder that holds `examples` and `results`: an installed one, or the checkout that the command was built in.
std::filesystem::path shipped_folder() {
  const std::filesystem::path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  for (const std::filesystem::path& folder : {prefix / "share/doc/twinbench", prefix}) {
    if (exists(folder / "examples/course") && exists(folder / "results")) return folder;
  }
  throw Error(Failure::unavailable, "the examples were not installed with this command; its sources have them");
}

int copy_examples(const Arguments& arguments) {
  using std::filesystem::copy_options;
  const std::filesystem::path source = shipped_folder();
  const std::filesystem::path target = arguments.positionals.empty() ? "." : arguments.positionals[0];
  create_directories(target);
  if (equivalent(source, target)) throw Error(Failure::usage, "the examples are already here; name another folder");
  for (const char* part : {"examples", "results"}) {
    if (weakly_canonical(target).string().starts_with((source / part).string()))
      throw Error(Failure::usage, "the examples cannot be copied into themselves");
  }
  for (const char* part : {"examples", "results"})
    copy(source / part, target / part, copy_options::recursive | copy_options::skip_existing);
  print(
      "Copied the examples and an H100's results, and left any file that was there as it was.\nNext:  twinbench port " +
      quoted_for_shell((target / "examples/port/broken/race.toml").lexically_normal().string()) + "\n");
  return exit_ok;
}

}  // namespace

Command examples_command() {
  return {"examples",
          "Copy the examples, exercises, notebooks and saved results to a folder",
          {"twinbench examples", "twinbench examples course"},
          {"FOLDER", "It gets examples/ and results/. By default, the current one", 0, 1},
          {},
          copy_examples};
}

}  // namespace twinbench
