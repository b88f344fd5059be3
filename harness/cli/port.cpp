// `twinbench port`: drafts a pair file, or runs one and saves its results whatever becomes of its kernels.
#include "harness/cli/port.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "harness/base/whole_file.hpp"
#include "harness/cli/flags.hpp"
#include "harness/report/comparison_text.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/verdict_text.hpp"

namespace twinbench {
namespace {

constexpr std::array draft_flags{"--kernel", "--define", "--include", "--output"};

int draft_pair_file(const Arguments& arguments) {
  for (const auto& entry : arguments.flags) {
    if (entry.first != "--init" && std::ranges::count(draft_flags, entry.first) == 0)
      port::refuse(entry.first, "it does not go with --init");
  }
  const std::string output = arguments.text("--output").value_or("");
  if (std::filesystem::is_regular_file(output)) port::refuse(output, "it exists, and a draft will not replace it");
  if (!output.empty()) require_writable(output);
  const std::string text = port::run_draft(read_draft_request(arguments, std::filesystem::path(output).parent_path()),
                                           read_worker(arguments));
  if (output.empty()) {
    print(text);
  } else {
    write_whole_file(output, text);
  }
  return exit_ok;
}

port::Request read_port_request(const Arguments& arguments) {
  const auto math = arguments.text("--math");
  return {.machine = read_machine(arguments),
          .timing = read_timing(arguments),
          .sizes = port::parse_size_choices(arguments.list("--size")),
          .math = math ? std::optional(compile::parse_math(*math, "--math")) : std::nullopt,
          .seed = read_seed(arguments),
          .sweep = arguments.has("--sweep"),
          .time = !arguments.has("--no-time"),
          .breakdown = arguments.has("--breakdown"),
          .sanitize = !arguments.has("--no-sanitize"),
          .dump_folder = arguments.text("--dump").value_or(""),
          .result_files = arguments.texts({"--json", "--csv", "--html"})};
}

/// The text of each step's kernels, for the page. A step that repeats an earlier one's files adds nothing.
std::vector<SourceSet> kernel_texts(const port::Pair& pair) {
  std::vector<SourceSet> sets;
  std::set<port::Names> seen;
  for (const port::StepSpec* step : pair.launching_steps()) {
    port::Names paths;
    for (const auto& side : step->sides) {
      if (side && std::filesystem::is_regular_file(side->file) && !side->file.ends_with(".spv"))
        paths.push_back(side->file);
    }
    if (paths.empty() || !seen.insert(paths).second) continue;
    SourceSet& set = sets.emplace_back();
    for (const std::string& path : paths) set.push_back({path, read_whole_file(path)});
  }
  return sets;
}

const char* math_caveat(compile::Math math) {
  if (math == compile::Math::standard) return "";
  if (math == compile::Math::strict) {
    return "Strict math: neither side fuses or reorders, and Vulkan preserves signed zeros, infinities and NaNs. "
           "Vulkan still cannot promise correctly rounded division or square roots, CUDA's accuracy in sin, exp and "
           "the like, or that subnormals survive.\n";
  }
  return "Fast math: CUDA flushes subnormals and uses approximate functions, and the SPIR-V is optimised, which "
         "reorders sums. Vulkan cannot promise the same approximations, nor that NaNs, infinities and signed zeros "
         "survive.\n";
}

/// The lowest code is the most telling: a mismatch, then a limit, then a side that could not run.
int port_exit_code(const port::PairReport& report, bool wants_both_sides) {
  std::set<int> codes;
  for (const port::SizeReport& size : report.sizes) {
    if (size.failed() || size.validation_messages != 0) codes.insert(exit_mismatch);
    if (!size.refusal.empty()) codes.insert(exit_usage);
    if (size.judgement && size.judgement->verdict() == port::Verdict::none) {
      codes.insert(wants_both_sides && size.judgement->obstacles.empty() ? exit_unavailable : exit_usage);
    }
  }
  return codes.empty() ? exit_ok : *codes.begin();
}

int run_port(const Arguments& arguments) {
  if (arguments.has("--init")) return draft_pair_file(arguments);
  for (const char* flag : draft_flags) {
    if (arguments.has(flag)) port::refuse(flag, "it goes only with --init");
  }
  const std::string& path = arguments.positionals[0];
  if (arguments.positionals.size() != 1 || path.ends_with(".cu") || path.ends_with(".comp")) {
    port::refuse("port", "give one pair file; `twinbench port --init a.cu a.comp` drafts one");
  }
  return run_pair_file(arguments, path);
}

}  // namespace

compile::KernelSource read_kernel_settings(const Arguments& arguments) {
  compile::KernelSource settings{.kernel = arguments.text("--kernel").value_or("")};
  for (const auto& [flag, values] : arguments.flags) {
    for (const std::string& value : values) {
      const size_t equals = value.find('=');
      if (flag == "--include") settings.include_folders.emplace_back(value);
      if (flag != "--define") continue;
      const std::string macro = value.substr(0, equals);
      if (!port::is_identifier(macro.substr(0, macro.ends_with(')') ? macro.find('(') : equals))) {
        port::refuse(flag, "it takes NAME=TEXT or NAME(PARAMETERS)=TEXT, not '" + value + "'");
      }
      settings.defines[macro] = equals == std::string::npos ? "1" : value.substr(equals + 1);
    }
  }
  return settings;
}

port::DraftRequest read_draft_request(const Arguments& arguments, const std::filesystem::path& folder) {
  const compile::KernelSource settings = read_kernel_settings(arguments);
  return {arguments.positionals,
          settings.kernel,
          {settings.defines.begin(), settings.defines.end()},
          {settings.include_folders.begin(), settings.include_folders.end()},
          folder.string()};
}

Flags pair_flags() {
  return Flags{
             {"--size", "NAME=LIST", "Replace a size: n=2^20, n=1000,2000, n=2^10..2^24"},
             {"--sweep", "", "Try edge sizes up to the stated ones, and shrink a failure"},
             {"--math", "MODE", "strict, default or fast, for both sides"},
             {"--dump", "DIR", "Save the arrays as .npy, with the PTX and SPIR-V"},
             {"--timeout", "SECONDS", "How long one launch, or one workgroup on the simulator, may take (default 10)"},
             {"--seed", "N", "For random fills (default 1)"},
             {"--no-sanitize", "", "Leave out the simulator, which finds races and stands in for a missing GPU"},
             {"--no-time", "", "Stop at the verdict"},
             {"--breakdown", "", "Add wall times, each pass's time and each kernel's resources"}} +
         machine_flags("cuda, vulkan") + timing_flags() + output_flags();
}

int run_pair_file(const Arguments& arguments, const std::string& path) {
  const WorkerOptions worker = read_worker(arguments);
  const port::Pair pair = port::read_pair(path);
  const port::Request request = read_port_request(arguments);
  const ResultFiles files(arguments, pair.named_files());

  const DeferInterrupts until_saved;
  const char* caveat = math_caveat(request.math.value_or(pair.math));
  bool timed = false;
  port::PairReport report = port::run_pair(pair, request, worker, terminal_progress(), [&](port::SizeReport size) {
    if (const std::string text = std::exchange(caveat, "") + render_stage(size); !text.empty()) print(text);
    if (!size.refusal.empty()) message(fmt::format("twinbench: {}: {}", size.heading, size.refusal));
    if (size.results.results.empty() || !size.results.results[0].timing) return;
    record_command(size.results.machine, arguments);
    if (!std::exchange(timed, true)) print("\n" + render_machine(size.results.machine));
    print(render_case(size.results, size.results.machine));
  });
  record_command(report.results.machine, arguments);
  try {
    if (!report.results.results.empty()) files.write(report.results, kernel_texts(pair));
  } catch (const Error& error) {
    if (!report.stopped_by) throw;
    message(std::string("The finished rows were not saved: ") + error.what());
  }
  if (report.stopped_by) std::rethrow_exception(report.stopped_by);

  if (report.sizes.size() > 1) print(render_summary(report.results));
  if (timed) print(render_legend(report.results));
  if (report.sizes.back().validation_messages != 0) message("The validation layer found faults.");
  return port_exit_code(report, request.machine.routes.empty() && pair.has_side[0] && pair.has_side[1]);
}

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
                {"--output", "FILE", "With --init: where the draft goes (default: standard output)"}} +
              pair_flags(),
          run_port};
}

}  // namespace twinbench
