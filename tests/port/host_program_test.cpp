// What a pair file can say in place of a host program.
#include "tests/port/both_sides.hpp"

namespace twinbench::port::fixture {
namespace {

bool compiles_cuda() {
  Folder folder;
  Loaded loaded(
      Texts{"[buffers.y]\ntype = 'u32'\nshape = []\nexpect = 1\n[[steps]]\ncuda = { file = 'k.cu' }\n"
            "block = [1]\ngrid = [1]\nargs = ['y']",
            "", "__global__ void k(unsigned* y) { *y = 1; }"}
          .write(folder));
  return loaded.programs(false).sides[0].has_value();
}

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

}  // namespace
}  // namespace twinbench::port::fixture
