// The built-in CUDA kernels as NVRTC compiles them: instances that were not built with the project, and their PTX.
#ifdef TWINBENCH_HAS_CUDA
#include <doctest/doctest.h>

#include <algorithm>

#include "cuda/nvrtc.hpp"
#include "params/sort.h"
#include "twinbench/error.hpp"
#include "twinbench/sources.hpp"

namespace twinbench {
namespace {

TEST_CASE("NVRTC compiles another instance of a kernel, unless it has a __constant__ array") {
  const cuda::NvrtcOutput output =
      cuda::compile_with_nvrtc(cuda::built_in_job({"bbox/tuned", Type::f32, {128, 1}}, "sm_90"));
  CHECK(output.ptx.find(".maxntid 128") != std::string::npos);
  CHECK_THROWS_WITH_AS(cuda::built_in_job({"convolve/direct", Type::f32}, "sm_90"),
                       doctest::Contains("has a __constant__ array"), Error);
}

TEST_CASE("a kernel that may start early touches no memory before it waits, and has no load that could move up") {
  const std::vector<Kernel> kernels{{"sort/count_digits", Type::u32, {1, 1024, BY_BYTE_AND_STEP}},
                                    {"sort/survey", Type::u64, {256, 0}},
                                    {"sort/scatter_digits", Type::u32, {256, 4, 1, 1, 0, BY_BYTE, 1}},
                                    {"sort/relay", Type::u32, {RELAY_THREADS, 2, 1, 0}},
                                    {"sort/deal_steps", Type::u32, {64, 4, 0}},
                                    {"sort/sort_steps", Type::u32, {64, 12, 0}}};
  const auto waits = [](const SourceFile& file) { return file.text.find("  await_last_launch(") != std::string::npos; };
  CHECK(std::ranges::count_if(kernel_sources(), waits) == std::ssize(kernels));
  for (const Kernel& kernel : kernels) {
    INFO(kernel.name);
    const std::string ptx = cuda::compile_with_nvrtc(cuda::built_in_job(kernel, "sm_90")).ptx;
    CHECK(ptx.find("griddepcontrol.wait") < ptx.find("ld.global"));
    CHECK(ptx.find("griddepcontrol.wait") < ptx.find("st.global"));
    CHECK(ptx.find(".nc.") == std::string::npos);
  }
}

}  // namespace
}  // namespace twinbench
#endif
