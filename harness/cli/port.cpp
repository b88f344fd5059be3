// `twinbench port`: drafts a pair file, or runs one in a child process and saves its results whatever becomes of it.
#include <algorithm>
#include <filesystem>
#include <set>

#include "harness/base/interrupt.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/cli/flags.hpp"
#include "harness/port/draft.hpp"
#include "harness/port/session.hpp"

namespace twinbench {
namespace {

constexpr std::array draft_flags{"--kernel", "--define", "--include", "--output"};

int draft(const Arguments& arguments) {
  port::KernelSpec settings{.place = "--kernel", .kernel = arguments.text("--kernel").value_or("")};
  for (const auto& [flag, values] : arguments.flags) {
    if (flag != "--init" && std::ranges::count(draft_flags, flag) == 0)
      port::refuse(flag, "it does not go with --init");
    for (const std::string& value : values) {
      const size_t equals = value.find('=');
      if (flag == "--include") settings.include_folders.emplace_back(value);
      if (flag != "--define") continue;
      if (!port::is_identifier(value.substr(0, equals))) port::refuse(flag, "it takes NAME=TEXT, not '" + value + "'");
      settings.defines[value.substr(0, equals)] = equals == std::string::npos ? "1" : value.substr(equals + 1);
    }
  }
  const std::string output = arguments.text("--output").value_or("");
  if (std::filesystem::is_regular_file(output)) port::refuse(output, "it exists, and a draft will not replace it");
  if (!output.empty()) require_writable(output);
  const std::string text =
      port::draft_pair(arguments.positionals, settings, std::filesystem::path(output).parent_path());
  if (output.empty()) {
    print(text);
  } else {
    write_whole_file(output, text);
  }
  return exit_ok;
}

/// The text of each step's kernels, for the page. A step that repeats an earlier one's files adds nothing.
void add_sources(const std::vector<port::StepSpec>& steps, std::set<port::Names>& seen, std::vector<SourceSet>& sets) {
  for (const port::StepSpec& step : steps) {
    add_sources(step.steps, seen, sets);
    port::Names paths;
    for (const auto& side : step.sides) {
      if (side && std::filesystem::is_regular_file(side->file) && !side->file.ends_with(".spv"))
        paths.push_back(side->file);
    }
    if (paths.empty() || !seen.insert(paths).second) continue;
    SourceSet& set = sets.emplace_back();
    for (const std::string& path : paths) set.push_back({path, read_whole_file(path)});
  }
}

void add_kernel_files(const std::vector<port::StepSpec>& steps, port::Names& paths) {
  for (const port::StepSpec& step : steps) {
    add_kernel_files(step.steps, paths);
    for (const auto& side : step.sides) {
      if (side) paths.push_back(side->file);
    }
  }
}

/// The pair file, and the kernels and arrays that it names.
port::Names files_of(const port::Pair& pair) {
  port::Names paths{pair.path};
  add_kernel_files(pair.steps, paths);
  for (const port::BufferSpec& buffer : pair.buffers) {
    for (const auto& origin : {buffer.fill, buffer.expect}) {
      if (origin && origin->kind == port::Origin::file) paths.push_back(origin->path);
    }
  }
  return paths;
}

/// `fault` is the reason for the rows that the child left unfinished; without one, they are dropped.
void save(const port::Watchdog& watchdog, const port::Pair& pair, const ResultFiles& files, const std::string& fault) {
  const std::string json = watchdog.bequest();
  if (json.empty()) return;
  Results results = parse_results(json, "the child process's results");
  for (Result& row : results.results) {
    if (row.status == Status::error) row.reason = fault;
  }
  std::erase_if(results.results, [](const Result& row) { return row.status == Status::error && row.reason.empty(); });
  std::set<port::Names> seen;
  std::vector<SourceSet> sources;
  add_sources(pair.steps, seen, sources);
  if (!results.results.empty()) files.write(results, sources);
}

int run_port(const Arguments& arguments) {
  if (arguments.has("--init")) return draft(arguments);
  for (const char* flag : draft_flags) {
    if (arguments.has(flag)) port::refuse(flag, "it goes only with --init");
  }
  const std::string& path = arguments.positionals[0];
  if (arguments.positionals.size() != 1 || path.ends_with(".cu") || path.ends_with(".comp")) {
    port::refuse("port", "give one pair file; `twinbench port --init a.cu a.comp` drafts one");
  }
  const double timeout = arguments.real("--timeout").value_or(10);
  if (timeout <= 0) port::refuse("--timeout", "it must be more than 0");
  const port::Pair pair = port::parse_pair(port::read_text(path), path);
  const ResultFiles files(arguments, files_of(pair));
  if (const auto folder = arguments.text("--dump")) {
    std::error_code error;
    std::filesystem::create_directories(*folder, error);
    if (error) port::refuse(*folder, "cannot make this folder: " + error.message());
    require_writable((std::filesystem::path(*folder) / "arrays.npy").string());
  }

  port::Watchdog watchdog(timeout);
  const DeferInterrupts until_saved;
  const auto save_after = [&](const std::string& fault) {
    try {
      save(watchdog, pair, files, fault);
    } catch (const Error& error) {
      message(std::string("The finished rows were not saved: ") + error.what());
    }
  };
  int code = exit_ok;
  try {
    code = watchdog.supervise([&] { return port::run_session(pair, arguments, watchdog); });
  } catch (const Error& error) {
    save_after(error.failure() == Failure::device ? error.what() : "");
    throw;
  } catch (...) {
    save_after("");
    throw;
  }
  save(watchdog, pair, files, "");
  return code;
}

}  // namespace

Command port_command() {
  return {"port",
          "Check and time your own CUDA and GLSL kernels",
          {"twinbench port --init saxpy.cu saxpy.comp --output saxpy.toml", "twinbench port saxpy.toml",
           "twinbench port saxpy.toml --sweep --dump failure",
           "twinbench port saxpy.toml --size n=2^10..2^24 --json saxpy.json"},
          {"FILE...", "A pair file; with --init, a .cu file and a shader", 1, 2},
          Flags{{"--init", "", "Draft a pair file from the kernels' signatures"},
                {"--kernel", "NAME", "With --init: the CUDA kernel, if there are several or it is a template"},
                {"--define", "NAME=TEXT", "With --init: a macro that the sources need"},
                {"--include", "DIR", "With --init: a folder of headers"},
                {"--output", "FILE", "With --init: where the draft goes (default: standard output)"},
                {"--size", "NAME=LIST", "Replace a size: n=2^20, n=1000,2000, n=2^10..2^24"},
                {"--sweep", "", "Try edge sizes up to the stated ones, and shrink a failure"},
                {"--math", "MODE", "strict, default or fast, for both sides"},
                {"--dump", "DIR", "Save the arrays as .npy, with the PTX and SPIR-V"},
                {"--timeout", "SECONDS", "How long one launch may take (default 10)"},
                {"--seed", "N", "For random fills (default 1)"},
                {"--no-time", "", "Stop at the verdict"},
                {"--breakdown", "", "Add wall times, each pass's time and each kernel's resources"}} +
              machine_flags() + timing_flags() + output_flags(),
          run_port};
}

}  // namespace twinbench
