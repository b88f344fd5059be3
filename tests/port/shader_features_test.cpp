// What a shader may ask of the device: a subgroup width, and extensions.
#include <fmt/core.h>

#include "harness/compile/spirv.hpp"
#include "tests/port/both_sides.hpp"

namespace twinbench::port::fixture {
namespace {

TEST_CASE("port: a shader gets the subgroup width that it needs, or no verdict") {
  const Capabilities& device = test::vulkan_device().capabilities();
  const auto exchange = [](uint32_t distance) {
    const Texts pair{
        R"([sizes]
by = DISTANCE
[buffers]
x = { type = "f32", shape = [256], fill = { formula = "i" } }
y = { type = "f32", shape = [256], expect = { formula = "xor(i, by) " } }
[[steps]]
glsl = { file = "k.comp", defines = { BY = "{by}" } }
block = [128]
grid = [2]
args = ["x", "y"])",
        "#extension GL_KHR_shader_subgroup_shuffle : require\n" + replaced(over_x_and_y, "32", "128") +
            "void main() { uint i = gl_GlobalInvocationID.x, by = BY; y[i] = subgroupShuffleXor(x[i], by); }"};
    return pair.with("DISTANCE", std::to_string(distance));
  };
  const Texts fitting = exchange(device.subgroup_width / 2);
  check_verdict(fitting.with(".comp\"", fmt::format(".comp\", subgroup = {}", device.subgroup_width)).judge(),
                Verdict::correct);
  check_verdict(fitting.with("x[i], by", "x[i] + 1, by").judge(), Verdict::wrong);
  check_says(fitting.with(".comp\"", ".comp\", subgroup = 128").refused(), {"needs subgroups of 128 lanes"});
  check_verdict(exchange(64).judge(), Verdict::none, {"need subgroups of 128", "has only subgroups of"});
}

TEST_CASE("port: a shader may use any extension that the device has") {
  const auto& features = test::vulkan_device().capabilities().features;
  const auto check_runs_or_is_refused = [&](const Texts& pair, const std::string& extension) {
    if (std::ranges::count(features, extension) != 0) return check_verdict(pair.judge(), Verdict::correct);
    CHECK_FALSE(test::vulkan_device().capabilities().nvidia);
    check_says(pair.refused(), {"needs " + extension});
  };
  const Texts product{
      R"toml([buffers]
a = { type = "f16", shape = [16, 16], fill = { formula = "i % 7" } }
c = { type = "f32", shape = [16, 16], expect = { formula = "sum(k, 16, a[i0, k] * a[k, i1])" } }
[[steps]]
glsl = { file = "k.comp" }
block = [32]
grid = [1]
args = ["a", "c"])toml",
      R"(#extension GL_NV_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer A { float16_t a[]; };
layout(binding = 1) buffer C { float c[]; };
void main() {
  fcoopmatNV<16, gl_ScopeSubgroup, 16, 16> left, right;
  coopMatLoadNV(left, a, 0, 16, false);
  coopMatLoadNV(right, a, 0, 16, false);
  fcoopmatNV<32, gl_ScopeSubgroup, 16, 16> total = fcoopmatNV<32, gl_ScopeSubgroup, 16, 16>(0.0);
  total = coopMatMulAddNV(left, right, total);
  coopMatStoreNV(total, c, 0, 16, false);
})"};
  check_runs_or_is_refused(product, "SPV_NV_cooperative_matrix");
  const Texts vote{
      "[buffers.y]\ntype = 'u32'\nshape = []\nexpect = 1\n[[steps]]\nglsl = { file = 'k.comp' }\n"
      "block = [1]\ngrid = [1]\nargs = ['y']",
      "#extension GL_ARB_shader_group_vote : require\nlayout(binding = 0) buffer Y { uint y; };\n"
      "void main() { y = uint(anyInvocationARB(gl_LocalInvocationID.x == 0)); }"};
  check_runs_or_is_refused(vote, "SPV_KHR_subgroup_vote");
}

TEST_CASE("port: SPIR-V whose extensions are newer than the build's tools is still read") {
  using namespace compile;
  const Spirv plain = compile_glsl(
      {"#version 460\nlayout(constant_id = 3) const int N = 4;\n" + over_x_and_y + "void main() { y[0] = x[N]; }",
       "k.comp"});
  Spirv newer(plain.begin(), plain.begin() + header_words);
  for_each_instruction(plain, [&](spv::Op op, std::span<const uint32_t> words) {
    if (op == spv::OpExtInstImport) {
      append_instruction(newer, spv::OpCapability, {60000});
      append_instruction(newer, spv::OpExtension, literal_words("SPV_EXT_of_the_future"));
    }
    if (op == spv::OpFunction) append_instruction(newer, spv::Op(60001), {newer[3]++});
    newer.insert(newer.end(), words.begin(), words.end());
  });
  CHECK_FALSE(is_newer_than_tools(plain));
  Folder folder;
  const std::string path = folder.write("k.spv", {reinterpret_cast<const char*>(newer.data()), 4 * newer.size()});
  const Shader shader = specialise(reflect(load_spirv({.file = path}), "", path), {{3, 9}}, Math::standard, path);
  CHECK(shader.features == Names{"SPV_EXT_of_the_future"});
  CHECK(shader.blocks.size() == 2);
  size_t specialised = 0;
  for_each_instruction(shader.spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    specialised += op == spv::OpSpecConstant && words[3] == 9 ? 1 : 0;
  });
  CHECK(specialised == 1);
}

}  // namespace
}  // namespace twinbench::port::fixture
