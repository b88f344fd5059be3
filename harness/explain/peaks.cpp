#include "harness/explain/peaks.hpp"

#include <fmt/core.h>

#include "harness/compile/glsl.hpp"
#include "harness/machine/backends.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::explain {
namespace {

constexpr uint32_t peak_groups = 4096;
constexpr uint32_t peak_threads = 256;
constexpr uint32_t chains = 8;
constexpr uint32_t steps_in_turn = 16;

/// Each thread advances several chains that do not wait for each other. The text is both CUDA and GLSL.
std::string chain_code(const char* type, const char* step, uint32_t turns) {
  std::string start;
  std::string turn;
  std::string sum = "x0";
  for (uint32_t i = 0; i < chains; ++i) {
    start += fmt::format("{} x{} = a + {};\n", type, i, i);
    turn += fmt::format(fmt::runtime(step), fmt::format("x{}", i)) + "\n";
    if (i != 0) sum += fmt::format(" + x{}", i);
  }
  std::string turns_text;
  for (uint32_t i = 0; i < steps_in_turn; ++i) turns_text += turn;
  return fmt::format(
      "{0} a = thread * 0.001f, b = data[0];\n{1}for (int i = 0; i < {2}; ++i) {{\n{3}}}\nif ({4} == 12345) data[1] = "
      "1;\n",
      type, start, turns, turns_text, sum);
}

/// In 10^9 steps a second.
double rate(Timer& timer, Device& device, const char* type, const char* step, uint32_t turns) {
  const std::string body = chain_code(type, step, turns);
  const KernelCode code =
      device.capabilities().api == Api::cuda
          ? compile_cuda({"__global__ void peak(float* data) {\nconst unsigned thread = threadIdx.x;\n" + body + "}",
                          "peak.cu",
                          "peak",
                          device.capabilities().architecture,
                          {"--use_fast_math"}})
                .code
          : compile::code_of(compile::compile_glsl(
                {"#version 460\nlayout(local_size_x = 256) in;\nlayout(binding = 0) buffer Data { float data[]; };\n"
                 "void main() {\nconst uint thread = gl_LocalInvocationID.x;\n" +
                     body + "}",
                 "peak.comp"}));
  const std::array<float, 4> zeros{};
  const Buffer data = device.allocate(sizeof zeros);
  device.upload(data.region(), zeros.data());
  const Dispatch dispatch{{.name = "peak", .code = std::make_shared<KernelCode>(code)},
                          {peak_groups, 1, 1},
                          {peak_threads, 1, 1},
                          {storage({0, 0, sizeof zeros})}};
  const auto prepared = device.prepare({{{dispatch}}}, {{data.region()}});
  const double us = timer.time(std::array{Timed{&device, prepared.get()}}).at(0).median_us;
  return double(peak_groups) * peak_threads * chains * steps_in_turn * turns / us / 1e3;
}

}  // namespace

Peaks measure_peaks(Timer& timer, Device& device) {
  return {timer.copy_gbps(device), 2 * rate(timer, device, "float", "{0} = fma({0}, a, b);", 128),
          2 * rate(timer, device, "double", "{0} = fma({0}, a, b);", 16),
          rate(timer, device, "float", "{0} = exp2(-{0});", 16)};
}

}  // namespace twinbench::explain
