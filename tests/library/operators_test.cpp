// Reduce and scan with a program's own operator, and the installed headers that they rest on.
#include <doctest/doctest.h>

#include <fstream>
#include <random>
#include <shaderc/shaderc.hpp>

#include "harness/machine/simulator.hpp"
#include "tests/support/devices.hpp"
#include "twinbench/operator.hpp"
#ifdef TWINBENCH_HAS_CUDA
#include "cuda/nvrtc.hpp"
#endif

namespace twinbench {
namespace {

using doctest::Contains;

/// Maps x to scale * x + shift, and counts the maps in it. Composing them is not commutative.
struct Chain {
  uint32_t scale = 1;
  uint32_t shift = 0;
  uint32_t links = 0;
  bool operator==(const Chain&) const = default;
};

Chain chained(Chain a, Chain b) { return {b.scale * a.scale, b.scale * a.shift + b.shift, a.links + b.links}; }

std::string installed_header(const std::string& back_end, const std::string& name) {
  std::ifstream file(TWINBENCH_SOURCE_DIR "/" + back_end + "/include/twinbench/" + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<uint32_t> chain_shader() {
  std::string shader = installed_header("vulkan", "operator.glsl");
  const std::string include = "#include \"twinbench/workgroup.glsl\"";
  shader.replace(shader.find(include), include.size(), installed_header("vulkan", "workgroup.glsl"));
  shader.insert(0, R"(#version 460
    struct Element { uint scale, shift, links; };
    Element identity() { return Element(1, 0, 0); }
    Element combine(Element a, Element b) { return Element(b.scale * a.scale, b.scale * a.shift + b.shift, a.links + b.links); }
)");
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
  const auto result = shaderc::Compiler().CompileGlslToSpv(shader, shaderc_compute_shader, "chain.comp", options);
  REQUIRE_MESSAGE(result.GetCompilationStatus() == shaderc_compilation_status_success, result.GetErrorMessage());
  return {result.cbegin(), result.cend()};
}

void check_operator(Device& device, const Operator<Chain>& op, const std::vector<uint32_t>& sizes) {
  std::mt19937 random(1);
  for (const uint32_t size : sizes) {
    CAPTURE(size);
    std::vector<Chain> input(size);
    std::vector<Chain> prefixes(1);
    for (Chain& link : input) {
      link = {uint32_t(random()) | 1, uint32_t(random()), 1};
      prefixes.push_back(chained(prefixes.back(), link));
    }
    const auto links = upload(device, input);
    const auto out = upload(device, input);
    const auto third = upload(device, std::array{size / 3});
    const DeviceArray<Chain> total(device, 1);
    reduce(links, total, op).run(device);
    CHECK((download(device, total)[0] == prefixes.back()));
    reduce(links, total, op).counted(third).run(device);
    CHECK((download(device, total)[0] == prefixes[size / 3]));
    exclusive_scan(links, out, op).run(device);
    CHECK((download(device, out) == std::vector(prefixes.begin(), prefixes.end() - 1)));
    inclusive_scan(links, links, op).counted(third).run(device);
    std::copy_n(prefixes.begin() + 1, size / 3, input.begin());
    CHECK((download(device, links) == input));
  }
}

void check_on_simulator(Api api, const Operator<Chain>& op) {
  const auto simulator = open_simulator(api, 32, Limits::none());
  check_operator(*simulator, op, {0, 137, 3100});
  CHECK(simulator->take_record().findings.empty());
}

TEST_CASE("a shader's own operator reduces and scans in order") {
  const auto op = vulkan::make_operator<Chain>(chain_shader());
  check_operator(test::vulkan_device(), op, {0, 1, 8, 1023, 1024, 1025, 40009, 2200003});
  check_on_simulator(Api::vulkan, op);
}

#ifdef TWINBENCH_HAS_CUDA
TEST_CASE("a CUDA struct's own operator reduces and scans in order") {
  const std::string workgroup = installed_header("cuda", "workgroup.cuh");
  cuda::NvrtcJob job{installed_header("cuda", "operator.cuh") + R"(
    struct Chain {
      unsigned scale, shift, links;
      static __device__ Chain identity() { return {1, 0, 0}; }
      static __device__ Chain combine(Chain a, Chain b) { return {b.scale * a.scale, b.scale * a.shift + b.shift, a.links + b.links}; }
    };)",
                     "chain.cu",
                     "twinbench::cuda::detail::apply<Chain, Chain>",
                     "compute_75",
                     {},
                     {{"twinbench/workgroup.cuh", workgroup}}};
  const Operator<Chain> op{Api::cuda, std::make_shared<KernelCode>(cuda::compile_with_nvrtc(job).code)};
  check_on_simulator(Api::cuda, op);
  if (Device* gpu = test::cuda_device()) check_operator(*gpu, op, {0, 1, 1025, 2200003});
}
#endif

TEST_CASE("an operator that does not fit its call is refused, with the cause") {
  const std::vector<uint32_t> spirv = chain_shader();
  CHECK_THROWS_WITH((vulkan::make_operator<std::array<uint32_t, 4>>(spirv)),
                    Contains("takes 12 bytes under std430, and the program's takes 16"));
  CHECK_THROWS_WITH(vulkan::make_operator<Chain>(std::span(spirv).subspan(1)), Contains("is not the SPIR-V"));
  const auto links = Span<Chain>::unbound(4);
  CHECK_THROWS_WITH((void)reduce(links, links.first(1), Operator<Chain>()), Contains("is empty"));
  Operator<Chain> op = vulkan::make_operator<Chain>(spirv);
  CHECK_THROWS_WITH((void)inclusive_scan(links, links.first(3), op), Contains("'prefix' has"));
  op.api = Api::cuda;
  CHECK_THROWS_WITH((void)inclusive_scan(links, links, op).plan(test::vulkan_device()), Contains("the other API"));
}

}  // namespace
}  // namespace twinbench
