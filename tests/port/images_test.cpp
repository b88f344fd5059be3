// Textures and surfaces in a pair file.
#include <fmt/core.h>

#include "tests/port/both_sides.hpp"

namespace twinbench::port::fixture {
namespace {

/// Reads a 7x13 texture at each texel's centre, moved by (dx, dy) texels.
Texts sampling_pair(const std::string& keys, const std::string& formula, double dx, double dy) {
  return {fmt::format(R"([buffers]
picture = {{ type = "f32", shape = [7, 13], fill = {{ formula = "i + 1" }} }}
seen = {{ type = "f32", shape = [7, 13], expect = {{ formula = "{}" }}, check = {{ abs = 0.1 }} }}
[[steps]]
cuda = {{ file = "k.cu" }}
glsl = {{ file = "k.comp" }}
block = [13, 7]
grid = [1]
args = [{{ texture = "picture", {} }}, {{ surface = "seen" }}, {{ f32 = [{}, {}] }}])",
                      formula, keys, dx + 0.5, dy + 0.5),
          R"(layout(local_size_x = 13, local_size_y = 7) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1, r32f) uniform writeonly image2D seen;
layout(push_constant) uniform P { vec2 by; };
void main() {
  ivec2 at = ivec2(gl_LocalInvocationID);
  imageStore(seen, at, textureLod(picture, (at + by) / vec2(13, 7), 0));
})",
          R"(__global__ void k(cudaTextureObject_t picture, cudaSurfaceObject_t seen, float2 by) {
  surf2Dwrite(tex2D<float>(picture, (threadIdx.x + by.x) / 13, (threadIdx.y + by.y) / 7), seen, 4 * threadIdx.x, threadIdx.y);
})"};
}

TEST_CASE("port: textures have each edge mode and filter") {
  const std::string unit = "coordinates = \"normalised\", ";
  const Texts clamped = sampling_pair(unit + "edge = \"clamp\"", "picture[min(i0 + 2, 6), max(i1 - 3, 0)]", -3, 2);
  check_correct_when_timed(clamped);
  check_verdict(clamped.with("\"clamp\"", "\"wrap\"").judge(), Verdict::wrong);
  check_both_correct(
      sampling_pair(unit + "edge = \"border\"", "if(i0 < 5 && i1 > 2, picture[i0 + 2, i1 - 3], 0)", -3, 2).judge());
  check_both_correct(
      sampling_pair(R"(edge = ["wrap", "mirror"])", "picture[min(i0 + 2, 11 - i0), (i1 - 3) % 13]", -3, 2).judge());
  const Texts blended =
      sampling_pair(unit + "filter = \"linear\"", "picture + if(i1 < 12, 0.25, 0) + if(i0 < 6, 6.5, 0)", 0.25, 0.5);
  check_both_correct(blended.judge());
  const Texts too_exact = blended.with("0.25, 0)", "0.251, 0)").with("abs = 0.1", "abs = 1e-5");
  check_verdict(too_exact.judge(), Verdict::wrong, {"possibly the texture filter"});
  // Unless told otherwise, CUDA counts texels and GLSL does not.
  const Texts habitual =
      blended.with(unit, "").with("by.x) / 13, (threadIdx.y + by.y) / 7", "by.x), threadIdx.y + by.y");
  check_both_correct(habitual.judge());
  check_both_correct(habitual.with("filter", "coordinates = \"texels\", filter").with(" / vec2(13, 7)", "").judge());
  check_both_correct(
      clamped.with("uniform sampler2D picture;", "uniform texture2D picture;\nlayout(binding = 5) uniform sampler how;")
          .with("textureLod(picture", "textureLod(sampler2D(picture, how)")
          .judge());

  check_says(clamped.with("\"normalised\", edge = \"clamp\"", "\"texels\", edge = \"wrap\"").refused(),
             {"need normalised"});
  check_says(clamped.with("r32f", "rg16f").refused(), {"1 x f32", "2 x f16"});
  check_says(clamped.with("{ surface = \"seen\" }", "\"seen\"").refused(), {"is an image; give it { surface"});
  check_says(blended.with("picture = { type = \"f32\"", "picture = { type = \"u32\"").refused(), {"filtered only if"});
  check_verdict(clamped.with("  imageStore", "  if (at.x != 12) imageStore").judge(), Verdict::wrong,
                {"never written: 7"});
}

TEST_CASE("port: images pass between steps, as textures, surfaces and plain buffers") {
  check_correct_when_timed({R"([buffers]
ramp = { type = "u8", shape = [5, 4], fill = { formula = "10 * i" } }
a = { type = "u8", shape = [3, 5, 4] }
b = { type = "u8", shape = [3, 5, 4] }
y = { type = "f32", shape = [3, 5], expect = { formula = "10 * (4 * i1 + 1) + i0 + 3" }, check = { abs = 0.01 } }
[[steps]]
cuda = { file = "k.cu", kernel = "spread" }
glsl = { file = "k.comp", defines = { STEP = 1 } }
block = [5, 3]
grid = [1]
args = [{ texture = "ramp", dimensions = 1 }, "a"]
[[steps]]
repeat = 3
swap = ["a", "b"]
cuda = { file = "k.cu", kernel = "brighten" }
glsl = { file = "k.comp", defines = { STEP = 2 } }
block = [5, 3]
grid = [1]
args = [{ texture = "a" }, { surface = "b" }]
[[steps]]
cuda = { file = "k.cu", kernel = "green" }
glsl = { file = "k.comp", defines = { STEP = 3 } }
block = [5, 3]
grid = [1]
args = [{ texture = "b", read = "normalised" }, "y"])",
                            R"(layout(local_size_x = 5, local_size_y = 3) in;
#define at ivec2(gl_LocalInvocationID)
#if STEP == 1
layout(binding = 0) uniform usamplerBuffer ramp;
layout(binding = 1) buffer A { uint a[]; };
void main() { a[gl_LocalInvocationIndex] = (texelFetch(ramp, at.x).g + at.y) << 8; }
#elif STEP == 2
layout(binding = 0) uniform usampler2D a;
layout(binding = 1, rgba8ui) uniform uimage2D b;
void main() { imageStore(b, at, texelFetch(a, at, 0) + 1); }
#else
layout(binding = 0) uniform sampler2D b;
layout(binding = 1) buffer Y { float y[]; };
void main() { y[gl_LocalInvocationIndex] = 255 * texelFetch(b, at, 0).g; }
#endif
)",
                            R"(__global__ void spread(cudaTextureObject_t ramp, uchar4* a) {
  a[threadIdx.y * 5 + threadIdx.x] = make_uchar4(0, tex1Dfetch<uchar4>(ramp, threadIdx.x).y + threadIdx.y, 0, 0);
}
__global__ void brighten(cudaTextureObject_t a, cudaSurfaceObject_t b) {
  const uchar4 c = tex2D<uchar4>(a, threadIdx.x + 0.5f, threadIdx.y + 0.5f);
  surf2Dwrite(make_uchar4(c.x + 1, c.y + 1, c.z + 1, c.w + 1), b, 4 * threadIdx.x, threadIdx.y);
}
__global__ void green(cudaTextureObject_t b, float* y) {
  y[threadIdx.y * 5 + threadIdx.x] = 255 * tex2D<float4>(b, threadIdx.x + 0.5f, threadIdx.y + 0.5f).y;
})"});
}

}  // namespace
}  // namespace twinbench::port::fixture
