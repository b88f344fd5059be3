// Instances of the built-in CUDA kernels that were not built with the project.
#ifdef TWINBENCH_HAS_CUDA
#include <doctest/doctest.h>

#include "cuda/nvrtc.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

TEST_CASE("NVRTC compiles another instance of a kernel, unless it has a __constant__ array") {
  const cuda::NvrtcOutput output =
      cuda::compile_with_nvrtc(cuda::built_in_job({"bbox/tuned", Type::f32, {128, 1}}, "sm_90"));
  CHECK(output.ptx.find(".maxntid 128") != std::string::npos);
  CHECK_THROWS_WITH_AS(cuda::built_in_job({"convolve/direct", Type::f32}, "sm_90"),
                       doctest::Contains("has a __constant__ array"), Error);
}

}  // namespace
}  // namespace twinbench
#endif
