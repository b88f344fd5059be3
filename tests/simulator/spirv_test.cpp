// The SPIR-V front end: its values against a real driver's, and what it reports.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/compile/glsl.hpp"
#include "harness/machine/simulator.hpp"
#include "harness/problems/generate.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/devices.hpp"

namespace twinbench::shader_tests {
namespace {

using test::mentions;
using Words = std::vector<uint32_t>;

constexpr uint32_t invocations = 64;
constexpr uint32_t body_line = 100;

/// `body` is that of main(), and starts at `body_line`. Each invocation has the words a and b, and the floats f and g.
std::shared_ptr<const KernelCode> shader(const std::string& body, const std::string& declarations = "") {
  const std::string source = fmt::format(R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_debug_printf : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = {}) in;
layout(binding = 0) readonly buffer X {{ uint x[]; }};
layout(binding = 1) buffer Y {{ uint y[]; }};
{}
void main() {{
  const uint t = gl_LocalInvocationIndex, a = x[t], b = x[t + 64];
  const float f = float(a >> 20) / 512 - 4.001, g = float(b >> 20) / 4200 + 0.01;
#line {}
{}
}})",
                                         invocations, declarations, body_line, body);
  return std::make_shared<KernelCode>(compile::code_of(compile::compile_glsl({source, "test.comp"})));
}

Words random_words() {
  Words words(2 * invocations);
  for (size_t i = 0; i < words.size(); ++i) words[i] = uint32_t(random_bits(17, i));
  return words;
}

/// Returns y, which starts as zeros.
Words run_shader(Device& device, const std::shared_ptr<const KernelCode>& code, size_t words = invocations) {
  const Words x = random_words();
  Words y(words);
  const Buffer in = device.allocate(4 * x.size());
  const Buffer out = device.allocate(4 * y.size());
  device.upload(in.region(), x.data());
  device.upload(out.region(), y.data());
  const Dispatch dispatch{.kernel = {.name = "test.comp", .code = code},
                          .block = {invocations, 1, 1},
                          .arguments = {storage({0, 0, in.bytes()}), storage({1, 0, out.bytes()})}};
  device.prepare({{{dispatch}}}, {{in.region(), out.region()}})->run();
  device.download(y.data(), out.region());
  if (sim::SimulatedDevice* simulator = sim::as_simulator(device)) {
    simulator->declare_array(out.region(), "y", 4);
    simulator->check_output(out.region());
  }
  return y;
}

sim::Record record_of(const std::string& body, const std::string& declarations = "") {
  const auto simulator = open_simulator(Api::vulkan, 32);
  run_shader(*simulator, shader(body, declarations));
  return simulator->take_record();
}

/// One shader that stores each expression, as a uint or as a float.
std::shared_ptr<const KernelCode> shader_of(const std::vector<std::string>& expressions, const char* store,
                                            const std::string& declarations = "") {
  std::string body;
  for (size_t i = 0; i < expressions.size(); ++i)
    body += fmt::format("y[{} + t] = {}({});\n", i * invocations, store, expressions[i]);
  return shader(body, declarations);
}

void check_against_driver(const std::vector<std::string>& expressions, bool floats,
                          const std::string& declarations = "") {
  const auto code = shader_of(expressions, floats ? "floatBitsToUint" : "uint", declarations);
  const auto simulator = open_simulator(Api::vulkan, 32);
  const Words simulated = run_shader(*simulator, code, expressions.size() * invocations);
  const Words real = run_shader(test::vulkan_device(), code, simulated.size());
  for (const sim::Finding& finding : simulator->take_record().findings) FAIL_CHECK(finding.message);
  for (size_t i = 0; i < expressions.size(); ++i) {
    const auto agree = [&](size_t at) {
      const float wanted = std::bit_cast<float>(real[at]);
      // Vulkan allows its inverse trigonometric functions 4096 ULP, and its sines an absolute error of 2^-11.
      return floats ? std::abs(std::bit_cast<float>(simulated[at]) - wanted) <= 0x1p-10 * (1 + std::abs(wanted))
                    : simulated[at] == real[at];
    };
    size_t at = i * invocations;
    while (at + 1 < (i + 1) * invocations && agree(at)) ++at;
    CHECK_MESSAGE(agree(at), expressions[i], " gives the bits ", simulated[at], ", and the driver ", real[at]);
  }
}

TEST_CASE("simulated shaders give a driver's integers") {
  check_against_driver({"a + b",
                        "a - b",
                        "a * b",
                        "a / (b >> 24 | 1)",
                        "a % (b >> 24 | 1)",
                        "a / 8 + a % 16",
                        "int(a) / int(b >> 24 | 1)",
                        "int(a >> 1) % 7",
                        "-int(a)",
                        "a << (b & 31)",
                        "a >> (b & 31)",
                        "int(a) >> (b & 31)",
                        "~a ^ b & a | 5",
                        "a < b",
                        "int(a) <= int(b)",
                        "a >= b != int(a) > int(b)",
                        "bitCount(a)",
                        "bitfieldReverse(a)",
                        "findLSB(a & b & 0xf0)",
                        "findMSB(a >> 28)",
                        "findMSB(int(a) >> 28)",
                        "bitfieldExtract(int(a), int(b & 15), 9)",
                        "bitfieldExtract(a, 3, int(b & 15))",
                        "bitfieldInsert(a, b, 4, 12)",
                        "abs(int(a) >> 1)",
                        "sign(int(a))",
                        "min(int(a), int(b))",
                        "max(a, b)",
                        "clamp(int(a), -5, 1 << 30)",
                        "carried(a, b)",
                        "uint64_t(a) * b >> 29",
                        "int64_t(int(a)) >> 40",
                        "packUint2x32(uvec2(a, b)) >> 17",
                        "unpackUint2x32(uint64_t(a) * b).y",
                        "int(int16_t(a)) + int(uint16_t(b) * uint16_t(3))",
                        "int(int8_t(a)) >> 1",
                        "int(f * 100)",
                        "uint(g * 100)",
                        "int64_t(double(f) * 1e12) >> 30",
                        "f < g",
                        "isnan(uintBitsToFloat(a | 0x7f000000u))",
                        "isinf(uintBitsToFloat(a << 23 | 0x7e000000u))",
                        "any(lessThan(vec2(f, g), vec2(0.5)))",
                        "all(notEqual(uvec2(a, b) & 1, uvec2(0)))",
                        "packUnorm4x8(vec4(0, 1, 0.2, f * 1e4))",
                        "packSnorm2x16(vec2(-1, f * 1e4))",
                        "packHalf2x16(vec2(a & 1023, -0.5))",
                        "exponent_of(f)",
                        "uvec4(a, b, 1, 2).wzyx[a & 3]",
                        "TABLE[b % 5]",
                        "collatz(a & 63)",
                        "chosen(a & 7)",
                        "sorted_middle(a, b, a ^ b)",
                        "through_struct(a, b)",
                        "count_calls(b & 3)",
                        "x.length()",
                        "WIDTH * 3 / 2 + ROOM.length()"},
                       false, R"(
layout(constant_id = 0) const uint WIDTH = 7;
const uint TABLE[5] = {2, 3, 5, 7, 11};
uint ROOM[WIDTH + 1];
uint calls = 0;
struct Pair { uvec3 v; bool odd; uint rest[2]; };
uint carried(uint a, uint b) {
  uint carry, borrow, high, low;
  int top, bottom;
  umulExtended(a, b, high, low);
  imulExtended(int(a), int(b), top, bottom);
  const uint sum = uaddCarry(a, b, carry) + usubBorrow(a, b, borrow);
  return sum + carry + 2 * borrow + high + low + uint(top);
}
int exponent_of(float f) { int e; frexp(f, e); return e; }
uint collatz(uint n) {
  for (uint steps = 0;; ++steps) {
    if (n <= 1) return steps;
    if (n % 2 == 0) { n /= 2; continue; }
    do { n = 3 * n + 1; } while (n % 2 == 1 && n != 0);
  }
}
uint chosen(uint n) {
  uint sum = 0;
  switch (n) { case 1: sum += 1; case 2: sum += 10; break; default: sum += 100; case 5: return sum + 1000; case 6: break; }
  return sum;
}
void order(inout uint low, inout uint high) { if (low > high) { const uint kept = low; low = high; high = kept; } }
uint sorted_middle(uint p, uint q, uint r) {
  uint v[3] = {p, q, r};
  for (int i = 0; i < 3; ++i) order(v[i % 2], v[i % 2 + 1]);
  return v[1];
}
uint through_struct(uint a, uint b) {
  Pair pairs[2] = {Pair(uvec3(a), a % 2 == 1, uint[](1, 2)), Pair(uvec3(1, b, 3), b % 2 == 1, uint[](3, 4))};
  pairs[a % 2].v[b % 3] = 9;
  const Pair one = pairs[b % 2];
  return one.odd ? one.v.y : one.rest[1] + one.v.x;
}
void call() { ++calls; }
uint count_calls(uint n) { while (calls < 2 * n) call(); return calls; })");
}

TEST_CASE("simulated shaders give a driver's floats, within the error that Vulkan allows") {
  check_against_driver(
      {"f * g - f / g",
       "-f + float(a) / 4e9 + float(int(b)) / 2e9",
       "mod(f, 0.5)",
       "fma(f, g, f)",
       "floor(f) + 2 * ceil(g) + 4 * trunc(f)",
       "roundEven(f) + fract(f)",
       "abs(f) * sign(f - g)",
       "radians(f) + degrees(g)",
       "sin(g) + 2 * cos(g)",
       "tan(g)",
       "asin(g)",
       "acos(g)",
       "atan(f)",
       "atan(f, g)",
       "sinh(g) + cosh(g) + tanh(f)",
       "asinh(f) + acosh(g + 1) + atanh(g / 2)",
       "pow(g, f)",
       "exp(f) + exp2(g)",
       "log(g) + log2(g)",
       "sqrt(g) + inversesqrt(g)",
       "min(f, g) + 2 * max(f, g) + clamp(f, -1, g)",
       "mix(f, g, 0.25) + step(g, f) + smoothstep(-1, 2, f)",
       "ldexp(f, int(a & 3))",
       "whole_and_rest(f)",
       "float(double(f) / g)",
       "length(vec3(f, g, 1)) + distance(vec2(f), vec2(g, 1))",
       "normalize(vec3(f, g, 1)).y",
       "dot(cross(vec3(f, g, 1), vec3(1, 2, f)), vec3(1, 2, 3))",
       "reflect(vec2(f, g), vec2(0.6, 0.8)).x",
       "refract(vec2(0.8, -0.6), vec2(0, 1), 2 * g).y",
       "faceforward(vec2(1, 2), vec2(f, 0), vec2(g)).y",
       "(mat3x2(f, g, 1, 2, 3, 4) * vec3(1, g, f)).y",
       "(vec2(f, g) * mat3x2(f, g, 1, 2, 3, 4)).z",
       "(mat3x2(f, g, 1, 2, 3, 4) * transpose(mat3x2(1, f, 2, g, 3, 5)))[1][0]",
       "outerProduct(vec3(f, g, 2), vec2(3, g))[a & 1][b % 3]",
       "determinant(mat3(f, 1, 2, 0, g, 3, 4, 5, 6))",
       "inverse(mat3(9, f, 1, g, 8, 2, 0, 1, 7))[0][1]",
       "unpackHalf2x16(a & 0xbfffbfff).y",
       "unpackUnorm4x8(a).z + unpackSnorm4x8(a).w + unpackSnorm2x16(b).x + unpackUnorm2x16(b).y"},
      true,
      "float whole_and_rest(float f) { float whole; const float rest = modf(f, whole); return 3 * whole + rest; }");
}

TEST_CASE("simulated subgroup operations follow their definitions at every width") {
  const Words x = random_words();
  for (const uint32_t width : {4, 8, 16, 32, 64}) {
    // Each is for a thread, the first thread of its subgroup, and its lane.
    using Model = std::function<uint32_t(uint32_t, uint32_t, uint32_t)>;
    const auto sum = [&](uint32_t from, uint32_t to, uint32_t mask) {
      uint32_t total = 0;
      for (uint32_t t = from; t < to; ++t) total += x[t] & mask;
      return total;
    };
    const std::vector<std::pair<std::string, Model>> models{
        {"gl_SubgroupSize * gl_SubgroupID + gl_SubgroupInvocationID", [](uint32_t t, uint32_t, uint32_t) { return t; }},
        {"subgroupAdd(a)", [&](uint32_t, uint32_t first, uint32_t) { return sum(first, first + width, ~0U); }},
        {"subgroupExclusiveAdd(a)", [&](uint32_t t, uint32_t first, uint32_t) { return sum(first, t, ~0U); }},
        {"subgroupClusteredAdd(a, 4)",
         [&](uint32_t t, uint32_t, uint32_t) { return sum(t / 4 * 4, t / 4 * 4 + 4, ~0U); }},
        {"subgroupMin(-int(t))", [&](uint32_t, uint32_t first, uint32_t) { return 1 - first - width; }},
        {"subgroupBallotInclusiveBitCount(subgroupBallot(a % 2 == 1))",
         [&](uint32_t t, uint32_t first, uint32_t) { return sum(first, t + 1, 1); }},
        {"subgroupBallotFindMSB(gl_SubgroupLeMask) + subgroupBallotBitCount(gl_SubgroupGtMask)",
         [&](uint32_t, uint32_t, uint32_t) { return width - 1; }},
        {"subgroupShuffleXor(a, 3) - subgroupQuadSwapVertical(a)",
         [&](uint32_t t, uint32_t, uint32_t) { return x[t ^ 3] - x[t ^ 2]; }},
        {"mix(subgroupShuffleUp(a, 1), 0, gl_SubgroupInvocationID == 0)",
         [&](uint32_t t, uint32_t, uint32_t lane) { return lane == 0 ? 0 : x[t - 1]; }},
        {"t % 4 > 1 ? subgroupBroadcastFirst(a) + uint(subgroupElect()) : 0",
         [&](uint32_t t, uint32_t first, uint32_t lane) { return t % 4 > 1 ? x[first + 2] + (lane == 2 ? 1 : 0) : 0; }},
        {"uint(subgroupAllEqual(t / 8)) + 2 * uint(subgroupAny(t == 9)) + 4 * uint(subgroupAll(t < 16))",
         [&](uint32_t, uint32_t first, uint32_t) {
           return (width <= 8 ? 1 : 0) + (first == 9 / width * width ? 2 : 0) + (first + width <= 16 ? 4 : 0);
         }}};
    std::vector<std::string> expressions(models.size());
    std::ranges::transform(models, expressions.begin(), [](const auto& model) { return model.first; });
    static const auto code = shader_of(expressions, "uint");
    const auto simulator = open_simulator(Api::vulkan, width);
    const Words y = run_shader(*simulator, code, models.size() * invocations);
    CHECK(simulator->take_record().findings.empty());
    for (uint32_t i = 0; i < y.size(); ++i) {
      const uint32_t t = i % invocations;
      REQUIRE_MESSAGE(y[i] == models[i / invocations].second(t, t - t % width, t % width), expressions[i / invocations],
                      " at width ", width);
    }
  }
}

TEST_CASE("what GLSL leaves undefined is a finding where it reaches an output, and only there") {
  for (const auto& row : std::vector<std::pair<std::string, std::string>>{
           {"int(a) % 5", "% of a negative"},
           {"uint(f)", "negative float to uint"},
           {"int(f * 1e10)", "cannot hold it"},
           {"a << t", "shift"},
           {"bitfieldExtract(a, 20, int(t))", "bit field"},
           {"pow(f, 2.0) > 1", "pow() of a negative"},
           {"sqrt(f) > 1", "sqrt() of a negative"},
           {"clamp(a, t, 9)", "clamp()"},
           {"max(f, uintBitsToFloat(0x7fc00000 | t)) > 0", "max() of a NaN"}}) {
    const std::string& expression = row.first;
    const sim::Record used = record_of("y[t] = uint(" + expression + ");");
    REQUIRE_MESSAGE(used.findings.size() == 1, expression);
    CHECK(used.findings[0].kind == sim::FindingKind::undefined);
    CHECK(used.findings[0].where == sim::SourceLine{"test.comp", body_line});
    CHECK_MESSAGE(mentions(used.findings[0].message, row.second), used.findings[0].message);
    CHECK_MESSAGE(record_of("y[t] = mix(uint(" + expression + "), 0, t < 64);").findings.empty(), expression);
  }
}

TEST_CASE("findings in shaders have the variable's name and the user's line") {
  const auto check_finding = [](const std::string& body, const std::string& declarations, sim::FindingKind kind,
                                const std::string& words) {
    const sim::Record record = record_of(body, declarations);
    REQUIRE_MESSAGE(!record.findings.empty(), body);
    CHECK(record.findings[0].kind == kind);
    CHECK_MESSAGE(std::max(record.findings[0].where.line, record.findings[0].other.line) == body_line + 1,
                  record.findings[0].message);
    CHECK_MESSAGE(mentions(record.findings[0].message, words), record.findings[0].message);
  };
  using enum sim::FindingKind;
  check_finding("float total;\nfor (uint i = 0; i < t; ++i) total += g;\ny[t] = uint(total > 1);", "", uninitialised,
                "total");
  check_finding("uint few[4]; few[0] = 1;\ny[t] = few[a % 4];", "", uninitialised, "few");
  check_finding("uint few[4] = {1, 2, 3, 4};\ny[t] = few[t % 5];", "", bounds, "few[4]");
  check_finding("\ntile[0][t % 9] = 0;", "shared uint tile[8][8];", bounds, "tile");
  check_finding("\ny[t] = x[t - 1];", "", bounds, "x[-1]");
  check_finding("tile[t] = a;\ny[t] = tile[63 - t];", "shared uint tile[64];", race, "tile[");
  check_finding("if (t == 5) return;\nbarrier();", "", barrier, "barrier");
}

TEST_CASE("a shader's debugPrintfEXT prints, and what is not implemented is refused by name") {
  CHECK(record_of(R"(if (t == 3) debugPrintfEXT("%d %v2u %.1f", -int(t), uvec2(t, 9), 0.5);)").printed ==
        "-3 3, 9 0.5\n");
  CHECK_THROWS_WITH_AS(
      record_of("y[t] = uint(textureLod(cube, vec3(f), 0).x);", "layout(binding = 2) uniform samplerCube cube;"),
      doctest::Contains("does not implement images"), Error);
}

}  // namespace
}  // namespace twinbench::shader_tests
