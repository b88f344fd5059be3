// What the translator's tests share.
#pragma once

#include "harness/base/errors.hpp"
#include "harness/base/parallel.hpp"
#include "harness/port/toml.hpp"
#include "harness/translate/translator.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {

inline const std::string translated_kernels = TWINBENCH_SOURCE_DIR "/tests/translate/kernels/";

/// The build says so if the translator is missing, and CI requires it.
inline doctest::skip unless_translator_is_built() noexcept {
  return doctest::skip(!built_with_cuda() || error_of([] { translate::find_translator(); }).has_value());
}

/// What `translate` prints for the pair, then its exit code, and the shaders if that is not 0.
inline std::string translated_verdict(const std::string& pair, const Folder& folder, const std::string& flags = "") {
  const Finished finished =
      run_command("translate " + in_quotes(pair) + " --output " + in_quotes(folder / "twin") + " --no-time " + flags);
  std::string text = finished.output + "(exit code " + std::to_string(finished.code) + ")\n";
  if (finished.code == 0 || !fs::exists(folder / "twin")) return text;
  for (const auto& file : fs::directory_iterator(folder / "twin")) text += read_whole_file(file.path().string());
  return text;
}

/// `port` also runs a shader that has subgroup operations at every width, and says if only some are right.
inline void check_passes_at_every_width(const std::string& output, const std::string& verdict) {
  check_says(output, {"verdict: " + verdict, "(exit code 0)"});
  CHECK_MESSAGE(output.find("right only with") == std::string::npos, output);
}

/// Runs `work` for each name at once, and then checks what it returns.
inline void check_each(const Names& names, const std::string& verdict,
                       const std::function<std::string(const std::string&)>& work) {
  Names outputs(names.size());
  parallel_tasks(names.size(), [&](uint64_t i) { outputs[i] = work(names[i]); });
  for (size_t i = 0; i < names.size(); ++i) {
    INFO(names[i]);
    check_passes_at_every_width(outputs[i], verdict);
  }
}

/// TWINBENCH_RANDOM_KERNELS=N asks for N seeds in place of the usual count.
inline Names random_seeds(size_t usual) {
  const char* wanted = std::getenv("TWINBENCH_RANDOM_KERNELS");
  Names seeds(wanted != nullptr ? std::stoul(wanted) : usual);
  for (size_t i = 0; i < seeds.size(); ++i) seeds[i] = std::to_string(i + 1);
  return seeds;
}

/// For a kernel(const float* x, const int* k, int* out, int n) that gives four numbers for each of `n` threads.
inline std::string pair_of_four_results(const std::string& file, const std::string& kernel) {
  return R"toml(trials = []
[sizes]
n = 300
[buffers]
x = { type = "f32", shape = ["n"], fill = { random = [-1, 1] } }
k = { type = "i32", shape = ["n"], fill = { random = [-2147483648, 2147483647] } }
out = { type = "i32", shape = ["n", 4], check = "exact" }
[[steps]]
block = [128]
grid = ["ceil(n / 128)"]
args = ["x", "k", "out", { i32 = "n" }]
cuda = { file = )toml" +
         toml_string(file) + ", kernel = " + toml_string(kernel) + " }\n";
}

}  // namespace twinbench::port::fixture
