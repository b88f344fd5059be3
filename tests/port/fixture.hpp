// Pairs in a temporary folder, judged on the tests' shared devices.
#pragma once

#include <doctest/doctest.h>
#include <sys/wait.h>

#include "harness/base/whole_file.hpp"
#include "harness/port/trials.hpp"
#include "harness/report/verdict_text.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/devices.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port::fixture {

namespace fs = std::filesystem;
using compile::fallback_architecture, compile::KernelSource, compile::Math, compile::read_source;

inline doctest::skip unless_cuda_is_built() noexcept { return doctest::skip(!built_with_cuda()); }

struct Folder : test::ScratchFolder {
  std::string write(const std::string& file, const std::string& text) {
    fs::create_directories(fs::path(*this / file).parent_path());
    write_whole_file(*this / file, text);
    return *this / file;
  }
};

/// A path under examples/port, which is sought above the working directory and above this program.
inline std::string example(const std::string& file) {
  for (fs::path folder : {fs::current_path(), fs::read_symlink("/proc/self/exe")}) {
    for (; folder != folder.root_path(); folder = folder.parent_path()) {
      if (fs::exists(folder / "examples/port")) return (folder / "examples/port" / file).string();
    }
  }
  FAIL("examples/port was not found; run the tests from the project's root");
  return {};
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const size_t at = text.find(from);
  REQUIRE_MESSAGE(at != std::string::npos, from);
  return text.replace(at, from.size(), to);
}

inline void check_says(const std::string& text, const Names& parts) {
  for (const std::string& part : parts)
    CHECK_MESSAGE(text.find(part) != std::string::npos, part, " is not in:\n", text);
}

/// The message of the usage error, or the refusal as unsupported, that `work` must throw.
inline std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    CHECK((error.failure() == Failure::usage || error.failure() == Failure::unsupported));
    return error.what();
  }
  return "(nothing was refused)";
}

/// The saxpy example, with changes to its pair file or its kernels.
struct Saxpy : Folder {
  Saxpy() {
    for (const char* file : {"saxpy.toml", "saxpy.comp"}) write(file, read_source(example("saxpy/") + file));
    write("saxpy.cu", "__global__ void saxpy(unsigned n, float a, const float* x, float* y) { y[n] = a * x[n]; }");
  }
  Saxpy& change(const std::string& extension, const std::string& from, const std::string& to) {
    write("saxpy." + extension, replaced(read_source(*this / "saxpy." + extension), from, to));
    return *this;
  }
  [[nodiscard]] std::string refused() const;
};

struct Loaded {
  explicit Loaded(const std::string& path, const Numbers& sizes = {})
      : pair(read_pair(path)), sized(pair, sizes, files) {}

  /// CUDA is compiled wherever it was built, and `run_cuda` also runs it where there is a GPU.
  Programs programs(bool run_cuda = true) { return programs_at(sized, run_cuda); }
  Programs programs_at(const SizedPair& at, bool run_cuda) {
    context.devices = {run_cuda && pair.has_side[0] ? test::cuda_device() : nullptr, &test::vulkan_device()};
    const Capabilities* cuda = context.devices[0] != nullptr ? &context.devices[0]->capabilities() : nullptr;
    if (!kernels) kernels.emplace(pair.math, cuda != nullptr ? cuda->architecture : fallback_architecture);
    return make_programs(at, *kernels, {true, true}, {cuda, &context.devices[1]->capabilities()});
  }

  Judgement judge(Programs programs) {
    PairCheck check(context, sized, std::move(programs));
    Judgement judgement = check.judge();
    check.find_step_at_fault(judgement);
    return judgement;
  }
  Judgement judge() { return judge(programs()); }

  /// With the trials too, as the command does. `adapt` may change each set of programs.
  Judgement judge_with_trials(const std::function<void(Programs&)>& adapt = {}) {
    const CompilePrograms compile = [&](const SizedPair& at) {
      Programs made = programs_at(at, !adapt);
      if (adapt) adapt(made);
      return made;
    };
    Programs first = compile(sized);
    PairCheck check(context, sized, std::move(first));
    Judgement judgement = check.judge();
    run_trials(check, {}, compile, judgement);
    return judgement;
  }

  Pair pair;
  ArrayFiles files;
  SizedPair sized;
  std::optional<KernelCache> kernels;
  Watchdog watchdog;
  RunContext context{{}, &watchdog, &files};
};

inline std::string Saxpy::refused() const {
  return refusal([&] { Loaded(*this / "saxpy.toml", {}).judge(); });
}

/// A pair as text. Its files are pair.toml, k.cu and k.comp.
struct Texts {
  std::string pair;
  std::string glsl;  ///< After the line with #version.
  std::string cuda;

  std::string write(Folder& folder) const {
    folder.write("k.cu", cuda);
    folder.write("k.comp", "#version 460\n" + glsl);
    return folder.write("pair.toml", pair);
  }
  [[nodiscard]] Judgement judge() const {
    Folder folder;
    return Loaded(write(folder)).judge();
  }
  [[nodiscard]] Judgement judge_with_trials() const {
    Folder folder;
    return Loaded(write(folder)).judge_with_trials();
  }
  [[nodiscard]] std::string refused() const {
    return refusal([&] { (void)judge(); });
  }
  /// A copy with one change, to whichever text has `from` first.
  [[nodiscard]] Texts with(const std::string& from, const std::string& to) const {
    Texts copy = *this;
    const auto has = [&](const std::string& text) { return text.find(from) != std::string::npos; };
    std::string& text = has(pair) ? copy.pair : has(glsl) ? copy.glsl : copy.cuda;
    text = replaced(text, from, to);
    return copy;
  }
};

inline void check_verdict(const Judgement& judgement, Verdict verdict, const Names& parts = {}) {
  CHECK_MESSAGE(judgement.verdict() == verdict, render_judgement(judgement));
  check_says(render_judgement(judgement), parts);
}

inline std::string in_quotes(const std::string& path) { return "'" + path + "'"; }

struct Finished {
  int code;
  std::string output;
};

/// Runs the `twinbench` command as a process.
inline Finished run_command(const std::string& words, const std::string& environment = "") {
  Folder folder;
  const fs::path program = fs::read_symlink("/proc/self/exe").parent_path() / "twinbench";
  const std::string line =
      environment + in_quotes(program.string()) + " " + words + " >" + in_quotes(folder / "log") + " 2>&1";
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_whole_file(folder / "log")};
}

/// Of `twinbench port`.
inline void check_run(const std::string& words, int code, const Names& parts, const std::string& environment = "") {
  const Finished finished = run_command("port " + words, environment);
  CHECK_MESSAGE(finished.code == code, words, "\n", finished.output);
  check_says(finished.output, parts);
}

}  // namespace twinbench::port::fixture
