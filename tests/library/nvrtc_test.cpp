// NVRTC for a GPU that its toolkit does not know.
#ifdef TWINBENCH_HAS_CUDA
#include "cuda/nvrtc.hpp"

#include <doctest/doctest.h>

#include "twinbench/error.hpp"

namespace twinbench {
namespace {

std::string code_for(const char* architecture) {
  const auto binary = cuda::compile_with_nvrtc(cuda::built_in_job({"core/nothing"}, architecture)).code.binary;
  return {reinterpret_cast<const char*>(binary.data()), binary.size()};
}

TEST_CASE("NVRTC makes machine code for a GPU that it knows, and PTX for a newer one") {
  CHECK(code_for("sm_86").starts_with("\177ELF"));
  const std::string between = code_for("sm_95");
  CHECK(between.find(".target sm_90\n") != std::string::npos);
  CHECK(between.ends_with('\0'));
  CHECK(code_for("sm_990").find(".target sm_1") != std::string::npos);
  CHECK_THROWS_WITH_AS(code_for("sm_30"), "this CUDA Toolkit no longer compiles for sm_30", Error);
}

}  // namespace
}  // namespace twinbench
#endif
