// Pairs in a temporary folder, judged on the tests' shared devices.
#pragma once

#include <doctest/doctest.h>

#include "harness/base/whole_file.hpp"
#include "harness/port/examination.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/devices.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port::fixture {

namespace fs = std::filesystem;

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

struct Loaded {
  explicit Loaded(const std::string& path, const Numbers& sizes = {})
      : pair(parse_pair(read_text(path), path)), layout(pair, sizes, files) {}

  /// CUDA is compiled wherever it was built, and `run_cuda` also runs it where there is a GPU.
  Programs compile(bool run_cuda = true) {
    venue.devices = {run_cuda && pair.has_side[0] ? test::cuda_device() : nullptr, &test::vulkan_device()};
    const Capabilities* cuda = venue.devices[0] != nullptr ? &venue.devices[0]->capabilities() : nullptr;
    Kernels kernels(pair.math, cuda != nullptr ? cuda->architecture : fallback_architecture);
    return make_programs(layout, kernels, {true, true}, {cuda, &venue.devices[1]->capabilities()});
  }

  Judgement judge(Programs programs) {
    Examination examination(venue, layout, std::move(programs));
    Judgement judgement = examination.judge();
    examination.trace(judgement);
    return judgement;
  }
  Judgement judge() { return judge(compile()); }

  Pair pair;
  ArrayFiles files;
  Layout layout;
  Watchdog watchdog{10};
  Venue venue{{}, &watchdog, &files};
};

inline void check_verdict(const Judgement& judgement, Judgement::Verdict verdict, const Names& parts = {}) {
  CHECK_MESSAGE(judgement.verdict() == verdict, judgement.report());
  check_says(judgement.report(), parts);
}

}  // namespace twinbench::port::fixture
