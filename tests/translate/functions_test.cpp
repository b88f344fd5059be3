// CUDA's mathematical functions keep their values in a shader.
#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <random>

#include "tests/translate/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

/// Lavapipe compiles a shader in its first launch, and these have 32 functions each.
const char* const time_to_compile = "--timeout 60";

/// Two operands to a line: every pair of special values, then each range in which a function has been seen to go wrong.
/// No operand is subnormal, since Vulkan may flush those.
template <class T>
std::string hard_operands() {
  using Limits = std::numeric_limits<T>;
  std::string text;
  const auto add = [&](double x, double y) { text += fmt::format("{} {}\n", double(T(x)), double(T(y))); };
  const std::vector<double> special{0, 1, -1, 2, -3, 0.5, -2.5, 27, 1e30, HUGE_VAL, -HUGE_VAL, std::nan("")};
  for (const double x : special) {
    for (const double y : special) add(x, y);
  }
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  const auto within = [&](double size) { return size * (double(random()) * 0x1p-31 - 1); };
  const double overflow = std::log(double(Limits::max()));
  for (int i = 0; i < 100; ++i) {
    const double anywhere = std::copysign(std::exp(within(overflow - 4)), within(1));
    const double near_one = 1 + std::exp2(within(10) - 11);
    add(within(1), within(10));
    add(within(30), std::round(within(20)));
    add(within(overflow), within(1));
    add(overflow + within(0.6), 1);
    add(std::exp2(20 + within(20)), within(1));
    add(anywhere, within(1));
    add(anywhere, anywhere * (2 + within(1)));
    add(near_one, within(overflow / 2) / std::log(near_one));
  }
  return text;
}

TEST_SUITE("translate") {
  TEST_CASE("translate: the elementary functions are close to CUDA's" * unless_translator_is_built()) {
    check_each({"float", "double"}, "agree", [](const std::string& type) {
      Folder folder;
      const std::string pair = fmt::format(R"toml(trials = []
[buffers]
x = {{ type = "{0}", shape = [2000], fill = {{ random = [-1, 1] }} }}
out = {{ type = "{0}", shape = [2000, 32], check = {{ rel = {1} }} }}
[[steps]]
cuda = {{ file = {2}, kernel = "functions<{3}>" }}
block = [128]
grid = [16]
args = ["x", "out", {{ i32 = 2000 }}]
)toml",
                                           type == "float" ? "f32" : "f64", type == "float" ? "1e-5" : "1e-12",
                                           toml_string(translated_kernels + "functions.cu"), type);
      return translated_verdict(folder.write("pair.toml", pair), folder, time_to_compile);
    });
  }

  TEST_CASE("translate: the elementary functions hold over their whole range" * unless_translator_is_built()) {
    check_each({"float", "double"}, "agree", [](const std::string& type) {
      Folder folder;
      const bool is_float = type == "float";
      folder.write("operands.txt", is_float ? hard_operands<float>() : hard_operands<double>());
      const std::string pair = fmt::format(R"toml(trials = []
[buffers]
operands = {{ type = "{0}", shape = ["n", 2], file = "operands.txt" }}
out = {{ type = "{0}", shape = ["n", 32], check = {{ ulp = 12, abs = {1} }} }}
[[steps]]
cuda = {{ file = {2}, kernel = "whole_range<{3}>" }}
block = [128]
grid = ["ceil(n / 128)"]
args = ["operands", "out", {{ i32 = "n" }}]
)toml",
                                           is_float ? "f32" : "f64", is_float ? "1.2e-38" : "2.3e-308",
                                           toml_string(translated_kernels + "functions.cu"), type);
      return translated_verdict(folder.write("pair.toml", pair), folder, time_to_compile);
    });
  }

  TEST_CASE("translate: a power, root or logarithm that is a whole number is exact" * unless_translator_is_built()) {
    // CUDA's own functions miss a few of these, so the shader is judged alone.
    check_each({"float", "double"}, "correct", [](const std::string& type) {
      Folder folder;
      const std::string pair = fmt::format(R"toml(trials = []
[buffers]
misses = {{ type = "i32", shape = [1024, 5], expect = 0 }}
[[steps]]
cuda = {{ file = {}, kernel = "whole_numbers<{}>" }}
block = [128]
grid = [8]
args = ["misses"]
)toml",
                                           toml_string(translated_kernels + "functions.cu"), type);
      return translated_verdict(folder.write("pair.toml", pair), folder, "--route vulkan");
    });
  }
}

}  // namespace
}  // namespace twinbench::port::fixture
