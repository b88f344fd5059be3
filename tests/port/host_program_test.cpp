// What a pair file can say in place of a host program. The CUDA sides compile anywhere, and run where there is a GPU.
#include <fmt/core.h>

#include "harness/compile/spirv.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

/// Both sides must have run if there is a GPU.
void check_both_correct(const Judgement& judgement) {
  check_verdict(judgement, Verdict::correct,
                {test::cuda_device() != nullptr ? "CUDA and Vulkan match" : "Vulkan matches"});
}

bool compiles_cuda() {
  Folder folder;
  Loaded loaded(
      Texts{"[buffers.y]\ntype = 'u32'\nshape = []\nexpect = 1\n[[steps]]\ncuda = { file = 'k.cu' }\n"
            "block = [1]\ngrid = [1]\nargs = ['y']",
            "", "__global__ void k(unsigned* y) { *y = 1; }"}
          .write(folder));
  return loaded.programs(false).sides[0].has_value();
}

/// Checks the verdict again after each side has run as it is timed, with all of its steps in one plan.
void check_correct_when_timed(const Texts& texts) {
  Folder folder;
  Loaded loaded(texts.write(folder));
  Programs programs = loaded.programs();
  PairCheck check(loaded.context, loaded.sized, std::move(programs));
  Judgement judgement = check.judge();
  Timer timer({.hot = true, .max_seconds = 0.002}, 0);
  for (size_t i = 0; i < check.sides().size(); ++i) {
    Side& side = *check.sides()[i].side;
    const Timed timed = side.prepare_timing(timer, check.sides()[i].changed);
    timer.time({&timed, 1});
    check.judge_after_timing(i, side.snapshot(), judgement);
  }
  check_both_correct(judgement);
}

const std::string over_x_and_y = R"(layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
)";

TEST_CASE("port: a pair fills __constant__ and __device__ variables") {
  const Texts pair{R"([buffers]
x = { type = "f32", shape = [32], fill = { formula = "i" } }
y = { type = "f32", shape = [32], expect = { formula = "x * 3 + taps[i % 3] + 5 + 7 + far[i] + 11" } }
taps = { type = "f32", shape = [3], fill = [10, 20, 30] }
far = { type = "f32", shape = [32], fill = { formula = "100 * i" } }
[[steps]]
cuda = { file = "k.cu" }
glsl = { file = "k.comp" }
block = [32]
grid = [1]
args = ["x", "y", { f32 = 3, variable = "gain" }, { buffer = "taps", variable = "taps" },
        { struct = [{ i32 = 5 }, { f32 = 7 }], variable = "setup" }, { buffer = "far", variable = "far" }])",
                   over_x_and_y + R"(layout(binding = 2) readonly buffer T { float taps[]; };
layout(binding = 3) readonly buffer F { float far[]; };
layout(push_constant) uniform P { float gain; int whole; float part; };
void main() { uint i = gl_LocalInvocationID.x; y[i] = x[i] * gain + taps[i % 3] + whole + part + far[i] + 11; })",
                   R"(struct Setup { int whole; float part; };
__device__ float gain;
static __constant__ float taps[8];
namespace tuning { __constant__ Setup setup; }
__constant__ const float* far;
__constant__ float preset = 11;
__constant__ float never_read;
__global__ void k(const float* x, float* y) {
  const int i = threadIdx.x;
  y[i] = x[i] * gain + taps[i % 3] + tuning::setup.whole + tuning::setup.part + far[i] + preset;
})"};
  check_correct_when_timed(pair);
  if (!compiles_cuda()) return;
  check_says(pair.with("variable = \"gain\"", "variable = \"gian\"").refused(),
             {"did you mean 'gain'", "reads __device__ gain, which nothing has set"});
  check_says(pair.with("taps[8]", "taps[2]").refused(), {"taps has 12 bytes", "holds 8"});
  check_says(pair.with("{ f32 = 3,", "{ f64 = 3,").refused(), {"the variable gain is f32"});
}

TEST_CASE("port: a variable that kernels write lasts from step to step, and starts anew in each run") {
  const Texts pair{R"([buffers]
y = { type = "i32", shape = [2], expect = [103, 34] }
seen = { type = "i32", shape = [], fill = 1, expect = 4 }
state = { type = "i32", shape = [2], fill = [100, 31], scratch = true }
[[steps]]
repeat = 3
cuda = { file = "k.cu", kernel = "count", args = [{ buffer = "seen", variable = "seen" }] }
glsl = { file = "k.comp", args = ["y", "seen", "state"], defines = { LAST = 0 } }
block = [1]
grid = [1]
[[steps]]
cuda = { file = "k.cu", kernel = "report", args = ["y"] }
glsl = { file = "k.comp", args = ["y", "seen", "state"], defines = { LAST = 1 } }
block = [1]
grid = [1])",
                   R"(layout(binding = 0) buffer Y { ivec2 y; };
layout(binding = 1) buffer S { int seen; };
layout(binding = 2) buffer T { ivec2 state; };
void main() { if (LAST == 1) y = state; else { state += 1; ++seen; } })",
                   R"(__device__ int totals[2] = {100, 31};
__device__ int calls;
__device__ int seen;
__global__ void count() { ++totals[0]; atomicAdd(&calls, 1); ++seen; }
__global__ void report(int* y) { y[0] = totals[0]; y[1] = totals[1] + calls; })"};
  check_correct_when_timed(pair);
  if (!compiles_cuda()) return;
  Folder folder;
  const Program program = *Loaded(pair.write(folder)).programs(false).sides[0];
  const auto first_words = [&](const std::string& symbol) {
    const auto& variables = program.dispatches.at(3)->variables;
    const auto found = std::ranges::find(variables, symbol, &ModuleVariable::symbol);
    REQUIRE(found != variables.end());
    const View view = std::get<View>(found->contents);
    const Array words = unpack(Type::i32, {view.bytes / 4}, std::span(program.uniforms).subspan(view.offset));
    return std::vector(words.as<int32_t>().begin(), words.as<int32_t>().end());
  };
  CHECK(first_words("totals") == std::vector{100, 31});
  CHECK(first_words("calls") == std::vector{0});
  CHECK(program.changes_uniforms);
}

TEST_CASE("port: pointers may be null, start inside a buffer, or lie in a struct") {
  const Texts pair{
      R"([buffers]
x = { type = "f32", shape = [160], fill = { formula = "i" } }
y = { type = "f32", shape = [32], expect = { formula = "x[i + 64] + 2 * x[i + 3]" } }
[[steps]]
cuda = { file = "k.cu" }
glsl = { file = "k.comp" }
block = [32]
grid = [1]
args = [{ buffer = "x", offset = 64 }, "y", { null = true },
        { struct = [{ i32 = 2 }, { buffer = "x", offset = 3, address = true }, { null = true, address = true }] }])",
      "#extension GL_EXT_buffer_reference_uvec2 : require\n#extension GL_EXT_buffer_reference : require\n" +
          over_x_and_y + R"(layout(binding = 2) readonly buffer B { float bias[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Far { float at[]; };
layout(push_constant) uniform P { layout(offset = 0) int times; Far more; Far none; };
void main() { uint i = gl_LocalInvocationID.x; y[i] = x[i] + times * more.at[i] + (uvec2(none) == uvec2(0) ? 0 : 1); })",
      R"(struct Extra { int times; const float* more; const float* none; };
__global__ void k(const float* x, float* y, const float* bias, Extra extra) {
  const int i = threadIdx.x;
  y[i] = x[i] + extra.times * extra.more[i] + (bias ? 1 : 0) + (extra.none ? 1 : 0);
})"};
  check_both_correct(pair.judge());
  check_both_correct(pair.with("layout(binding = 2) readonly buffer B { float bias[]; };", "").judge());
  check_says(pair.with("offset = 64", "offset = 160").refused(), {"at most 159"});
  check_says(pair.with("offset = 64", "offset = 1").refused(), {"must start at a multiple of"});
  if (compiles_cuda()) check_says(pair.with("{ null = true },", "{ u64 = 8 },").refused(), {"(bias)", "is a pointer"});
}

TEST_CASE("port: push constants go by name, and those that are not read may be left out") {
  const Texts pair{R"([buffers]
x = { type = "f32", shape = [32], fill = 1 }
y = { type = "f32", shape = [32], expect = 14 }
[[steps]]
glsl = { file = "k.comp", push = { place = { at = [3, 4] }, gain = 2 } }
block = [32]
grid = [1]
args = ["x", "y"])",
                   over_x_and_y + R"(struct Place { ivec2 at; };
layout(push_constant) uniform P { uint rows, pitch; Place place; float gain, spare; };
void main() { y[gl_LocalInvocationID.x] = x[0] * gain * (place.at.x + place.at.y); })"};
  check_verdict(pair.judge(), Verdict::correct);
  check_says(pair.with("gain = 2", "gian = 2").refused(), {"did you mean 'gain'", "reads the push constant 'gain'"});
  check_says(pair.with("[3, 4]", "[3]").refused(), {"has 2 numbers, but push gives it 1"});
  check_says(pair.with("[3, 4]", "[3, 4.5]").refused(), {"4.5 does not fit i32"});
  const Texts in_order = pair.with(", push = { place = { at = [3, 4] }, gain = 2 }", "");
  check_verdict(in_order.with("\"y\"]", "\"y\", { i32 = [3, 4], offset = 8 }, { f32 = 2 }]").judge(), Verdict::correct);
  check_says(in_order.with("\"y\"]", "\"y\", { i32 = [3, 4], offset = 8 }]").refused(), {"which has 6", "'push'"});
}

TEST_CASE("port: bf16 is rounded and compared in its own steps") {
  const Texts pair{R"([buffers]
x = { type = "bf16", shape = [32], fill = { formula = "(i - 9) * 1e20" } }
y = { type = "bf16", shape = [32], expect = { formula = "x * 4" }, check = { ulp = 1 } }
[[steps]]
cuda = { file = "k.cu" }
glsl = { file = "k.comp" }
block = [32]
grid = [1]
args = ["x", "y", { bf16 = 4 }])",
                   R"(#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { uint16_t x[]; };
layout(binding = 1) buffer Y { uint16_t y[]; };
layout(push_constant) uniform P { uint16_t gain; };
float widen(uint16_t bits) { return uintBitsToFloat(uint(bits) << 16); }
void main() { uint i = gl_LocalInvocationID.x; y[i] = uint16_t((floatBitsToUint(widen(x[i]) * widen(gain)) >> 16) + 1); })",
                   R"(#include <cuda_bf16.h>
__global__ void k(const __nv_bfloat16* x, __nv_bfloat16* y, __nv_bfloat16 gain) {
  y[threadIdx.x] = __float2bfloat16(__bfloat162float(x[threadIdx.x]) * __bfloat162float(gain));
})"};
  check_both_correct(pair.judge());
  check_verdict(pair.with("cuda = { file = \"k.cu\" }", "").with("16) + 1", "16) + 2").judge(), Verdict::wrong);
}

TEST_CASE("port: each field of a buffer of structs has its own type, fill and rule") {
  const Texts pair{R"([buffers.bodies]
shape = [32]
fill = "random"
[buffers.bodies.fields]
place = { type = "f32", count = 3, expect = { formula = "bodies.place + bodies[i0].id" }, check = { ulp = 1 } }
id = { type = "u32", fill = { formula = "i << 1 | 1" } }
mass = { type = "f64" }
[buffers.tags]
shape = [32]
stride = 8
fields = { low = { type = "u8", expect = { formula = "bodies.id & 15" } }, heavy = { type = "i32", expect = { formula = "bodies.mass > 0.5" } } }
[[steps]]
cuda = { file = "k.cu" }
glsl = { file = "k.comp" }
block = [32]
grid = [1]
args = ["bodies", "tags"])",
                   R"(#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
struct Body { vec3 place; uint id; double mass; };
struct Tag { uint8_t low; int heavy; };
layout(binding = 0, scalar) buffer B { Body bodies[]; };
layout(binding = 1, scalar) buffer T { Tag tags[]; };
void main() {
  uint i = gl_LocalInvocationID.x;
  bodies[i].place += bodies[i].id;
  tags[i].low = uint8_t(bodies[i].id & 15);
  tags[i].heavy = int(bodies[i].mass > 0.5);
})",
                   R"(struct Body { float3 place; unsigned id; double mass; };
struct Tag { unsigned char low; int heavy; };
__global__ void k(Body* bodies, Tag* tags) {
  Body& body = bodies[threadIdx.x];
  body.place = make_float3(body.place.x + body.id, body.place.y + body.id, body.place.z + body.id);
  tags[threadIdx.x] = {(unsigned char)(body.id & 15), body.mass > 0.5};
})"};
  check_correct_when_timed(pair);
  check_verdict(pair.with("tags[i].heavy = int(bodies[i].mass > 0.5);", "bodies[i].mass = 0;").judge(), Verdict::wrong,
                {"tags.heavy: 32 of 32", "never written", "changed input: 32 elements of bodies.mass"});
  check_says(pair.with("uint id; double", "float id; double").with("bodies[i].id & 15", "1").refused(),
             {"bodies.id has u32 at offset 12", "f32 id"});
  check_says(pair.with("layout(binding = 0, scalar)", "layout(binding = 0)").refused(),
             {"stride of 24", "stride of 32"});
  check_says(pair.with("\"bodies\", \"tags\"]", "\"bodies.id\", \"tags\"]").refused(), {"is a field"});
}

TEST_CASE("port: formulas have Python's bit operators") {
  const auto value = [](const std::string& text) { return Expression(text, "here").evaluate({}); };
  CHECK(value("1 << 2 + 1") == 8);
  CHECK(value("6 & 3 == 2") == 1);
  CHECK(value("1 | 6 & 12 >> 1") == 7);
  CHECK(value("2 || 0 && 4 & 3") == 1);
  CHECK(value("xor(12, 10) + 2^3") == 14);
  CHECK(value("-7 >> 1") == -4);
  CHECK(value("~5") == -6);
  CHECK(value("~0 & 0xffffffffffffffff") == 0x1p64L - 1);
  CHECK(value("(0xfedcba9876543211 << 13) & 0xffffffffffffffff") == Number(uint64_t{0xfedcba9876543211} << 13));
  CHECK(value("popcount(0x8000000000000007)") == 4);
  check_says(refusal([] { (void)Expression("1.5 & 1", "here").count({}); }), {"nan"});
}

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
