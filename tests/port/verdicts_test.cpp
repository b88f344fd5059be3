// The workbench's verdicts and diagnoses, on the examples and on pairs that are written here.
#include <fmt/core.h>

#include <algorithm>

#include "harness/files/files.hpp"
#include "harness/port/dump.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

/// A pair of one launch over `x` and `y`, with 100 elements each.
struct Small {
  std::string body;
  std::string y = "expect = { formula = \"x\" }";
  std::string type = "f32";
  std::string glsl_type = "float";
  std::string x = "fill = { formula = \"i + 1\" }";
  std::string more_buffers;
  std::string declarations;
  std::string arguments = R"("x", "y")";
  std::string step;

  std::string write(Folder& folder) const {
    folder.write("kernel.comp", fmt::format(R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer X {{ {0} x[]; }};
layout(binding = 1) buffer Y {{ {0} y[]; }};
{1}
void main() {{ const uint i = gl_GlobalInvocationID.x; if (i < 100) {{ {2} }} }})",
                                            glsl_type, declarations, body));
    return folder.write("pair.toml", fmt::format(R"([buffers.x]
type = "{0}"
shape = [100]
{1}
[buffers.y]
type = "{0}"
shape = [100]
{2}
{3}
[[steps]]
glsl = {{ file = "kernel.comp" }}
block = [32]
grid = [4]
args = [{4}]
{5})",
                                                 type, x, y, more_buffers, arguments, step));
  }

  [[nodiscard]] Judgement judge() const {
    Folder folder;
    return Loaded(write(folder)).judge();
  }
};

/// Judges two shaders against each other, with the first standing in for CUDA.
Judgement judge_twins(const std::string& trusted, const std::string& draft) {
  Loaded first(trusted);
  Loaded second(draft);
  Programs programs = second.programs(false);
  programs.sides[0] = first.programs(false).sides[1];
  second.context.devices[0] = second.context.devices[1];
  for (StepSpec& step : second.pair.steps) step.sides[0] = step.sides[1];
  return second.judge(std::move(programs));
}

Judgement judge_twins(const std::string& trusted_body, Small draft) {
  std::array<Folder, 2> folders;
  const std::string second = draft.write(folders[1]);
  draft.body = trusted_body;
  return judge_twins(draft.write(folders[0]), second);
}

TEST_CASE("port: the examples are correct") {
  const std::map<std::string, Numbers> smaller{{"saxpy", {{"n", 10003}}}, {"halve", {{"width", 37}, {"height", 21}}}};
  for (const std::string name : {"saxpy", "matmul", "nbody", "blur", "scan", "halve"}) {
    CAPTURE(name);
    Loaded loaded(example(name + "/" + name + ".toml"), smaller.contains(name) ? smaller.at(name) : Numbers{});
    const Judgement judgement = loaded.judge();
    check_verdict(judgement, Verdict::correct,
                  {test::cuda_device() != nullptr ? "CUDA and Vulkan match" : "Vulkan matches"});
  }
}

TEST_CASE("port: each broken example is diagnosed") {
  const Capabilities& device = test::vulkan_device().capabilities();
  const std::map<std::string, Names> refused{
      {"vec3_stride", {"stride of 12 bytes", "stride of 16"}},
      {"push_offset", {"at offset 16", "at offset 4"}},
      {"workgroup_size", {"128x1x1", "256x1x1"}},
      {"too_many_groups", {"65536 workgroups along y", "65535"}},
  };
  std::map<std::string, Names> wrong{
      {"tail", {"never written: 232 elements", "only the tail"}},
      {"overrun", {"written out of bounds", "24 more were written, from [1000] to [1023]"}},
      {"changed_input", {"changed input: 1000 elements of x"}},
      {"tile_edges", {"only tile edges", "tile of 256"}},
      {"shifted", {"shifted", "i - 1"}},
      {"transposed", {"transposed"}},
      {"sine", {"rounding only", "sin and cos"}},
      {"division", {"rounding only", "correctly rounded"}},
      {"square_root", {"rounding only", "correctly rounded"}},
      {"pow", {"NaN on one side", "pow()"}},
      {"nan_max", {"NaN on one side", "min, max"}},
      {"wrong_identity", {"one wrong value", "are all 0"}},
      {"stale_output", {"reads memory that was never written"}},
      {"optimiser", {"fast math"}},
      {"subnormals", {"flushed subnormals"}},
      {"negative_modulo", {"1 of 768", "negative modulo"}},
      {"subgroup_width", {"subgroup width"}},
      {"race", {"different from run to run"}},
      {"second_step", {"step 2 (scan_totals)"}},
  };
  // Some traps spring on some devices only. With no names, a pair must be correct.
  if (device.subgroup_width == 32) wrong["subgroup_width"] = {};
  if (device.software) wrong["race"] = {"are wrong"};
  const std::set<std::string> up_to_the_driver{"negative_modulo", "sine", "subnormals", "division", "square_root"};
  size_t seen = 0;
  for (const auto& entry : fs::directory_iterator(example("broken"))) {
    if (entry.path().extension() != ".toml") continue;
    const std::string name = entry.path().stem().string();
    CAPTURE(name);
    ++seen;
    Loaded loaded(entry.path().string());
    if (refused.contains(name)) {
      check_says(refusal([&] { loaded.programs(); }), refused.at(name));
      continue;
    }
    const Judgement judgement = loaded.judge();
    if (!device.nvidia && up_to_the_driver.contains(name) && !judgement.failed()) wrong[name] = {};
    check_verdict(judgement, wrong.at(name).empty() ? Verdict::correct : Verdict::wrong, wrong.at(name));
    CHECK_MESSAGE(std::ranges::count(judgement.faults, Api::cuda, &Fault::side) == 0, render_judgement(judgement));
  }
  CHECK(seen == refused.size() + wrong.size());
}

TEST_CASE("port: buffers take every type, and a wrong last element fails in each") {
  for (const Type type : buffer_types) {
    if (type == Type::bf16) continue;  // GLSL holds it as its bits, which has a test of its own
    CAPTURE(type_name(type));
    const bool is_unsigned = !is_float(type) && !is_signed_integer(type);
    const std::string glsl = fmt::format("{}{}_t",
                                         is_float(type) ? "float"
                                         : is_unsigned  ? "uint"
                                                        : "int",
                                         8 * size_of(type));
    Small pair{.body = "y[i] = x[i] + x[i];",
               .y = "expect = { formula = \"2 * x\" }",
               .type = type_name(type),
               .glsl_type = glsl,
               .x = is_unsigned ? "fill = { random = [1, 128] }" : "fill = { random = [-64, -1] }"};
    check_verdict(pair.judge(), Verdict::correct);
    pair.body = "if (i < 99) " + pair.body;
    check_verdict(pair.judge(), Verdict::wrong, {"1 of 100", "never written: 1 element"});
  }
}

TEST_CASE("port: a built-in reference answers in a narrow buffer's own type") {
  Small twice{"y[i] = x[i] + x[i];", R"(against = { algorithm = "add", inputs = ["x", "x"] })", "u8", "uint8_t",
              "fill = \"random\""};
  check_verdict(twice.judge(), Verdict::correct);
  twice.body = "y[i] = uint8_t(min(2 * uint(x[i]), 255));";
  check_verdict(twice.judge(), Verdict::wrong);

  Small lowest{"int8_t least = int8_t(127); for (uint j = 0; j < i; ++j) least = min(least, x[j]); y[i] = least;",
               R"(against = { algorithm = "scan", op = "min", exclusive = true })", "i8", "int8_t"};
  check_verdict(lowest.judge(), Verdict::correct);

  Small halves{"y[i] = x[i] + z[i];",
               "against = \"add\"",
               "f16",
               "float16_t",
               "fill = \"random\"",
               "[buffers.z]\ntype = \"f16\"\nshape = [100]\nfill = \"random\"",
               "layout(binding = 2) buffer Z { float16_t z[]; };",
               R"("x", "y", "z")"};
  check_verdict(halves.judge(), Verdict::correct);
  halves.y = R"(against = { algorithm = "scan", inputs = ["x"] })";
  check_says(refusal([&] { (void)halves.judge(); }), {"no error bound for f16"});
}

TEST_CASE("port: a define that is written as a float stays one") {
  const Small pair{.body = "y[i] = x[i] * (1 / REAL + 1 / WHOLE);",
                   .y = "expect = { formula = \"x / 2\" }",
                   .step = "defines = { REAL = 2.0, WHOLE = 2 }"};
  check_verdict(pair.judge(), Verdict::correct);
}

TEST_CASE("port: each rule admits what it says, and no more") {
  const auto verdict = [](const std::string& body, const std::string& rule, const std::string& type = "f32") {
    return Small{body, "expect = { formula = \"x\" }\ncheck = " + rule, type, type == "f32" ? "float" : "float16_t"}
        .judge()
        .verdict();
  };
  const std::string two_ulps = "y[i] = uintBitsToFloat(floatBitsToUint(x[i]) + 2);";
  CHECK(verdict(two_ulps, "\"exact\"") == Verdict::wrong);
  CHECK(verdict(two_ulps, "{ ulp = 1 }") == Verdict::wrong);
  CHECK(verdict(two_ulps, "{ ulp = 2 }") == Verdict::correct);
  const std::string two_half_ulps = "y[i] = uint16BitsToFloat16(float16BitsToUint16(x[i]) + uint16_t(2));";
  CHECK(verdict(two_half_ulps, "{ ulp = 1 }", "f16") == Verdict::wrong);
  CHECK(verdict(two_half_ulps, "{ ulp = 2 }", "f16") == Verdict::correct);
  CHECK(verdict("y[i] = x[i] * 1.001;", "{ rel = 2e-3 }") == Verdict::correct);
  CHECK(verdict("y[i] = x[i] * 1.001;", "{ rel = 5e-4, abs = 0.01 }") == Verdict::wrong);
  CHECK(verdict("y[i] = uintBitsToFloat(0x7fc00000);", "{ abs = 1e30 }") == Verdict::wrong);
  CHECK(verdict("y[99 - i] = x[i];", "{ order = \"any\" }") == Verdict::correct);
  CHECK(verdict("y[99 - i] = x[i / 2 * 2];", "{ order = \"any\" }") == Verdict::wrong);
  CHECK(verdict("if (i < 60) y[i] = x[i];", "{ count = 60 }") == Verdict::correct);
  CHECK(verdict("if (i < 60) y[i] = x[i];", "{ count = 61 }") == Verdict::wrong);
}

TEST_CASE("port: a slip that no type gives away is pointed out") {
  Small crossed{.body = "y[i] = x[i];", .arguments = R"("y", "x")"};
  check_verdict(crossed.judge(), Verdict::wrong, {"args gives y to 'x'", "args gives x to 'y'"});
  crossed.body = "x[i] = y[i];";
  CHECK(crossed.judge().notes.empty());

  const Small values{.body = "y[i] = x[i] * scale + shift;",
                     .more_buffers = "[sizes]\nscale = 1\nshift = 0",
                     .declarations = "layout(push_constant) uniform P { float scale, shift; };",
                     .arguments = R"("x", "y", { f32 = "shift" }, { f32 = "scale" })"};
  check_verdict(values.judge(), Verdict::wrong, {"args gives shift to 'scale'"});

  const Small padded{.body = "y[i] = points[i / 2].x;",
                     .more_buffers = "[buffers.points]\ntype = \"f32\"\nshape = [100, 3]\nfill = 1",
                     .declarations = "layout(binding = 2) buffer P { vec4 points[]; };",
                     .arguments = R"("x", "y", "points")"};
  check_verdict(padded.judge(), Verdict::wrong, {"stride of 12 bytes", "stride of 16"});

  check_says(refusal([] { (void)Small{.y = "expect = \"2 * x\""}.judge(); }), {"pair.toml:8:", "expect = { formula"});
  check_says(refusal([] { (void)Small{.x = ""}.judge(); }), {"x holds nothing here"});
}

TEST_CASE("port: a count that a kernel writes is checked, not believed") {
  Small keep{.body = "if (x[i] > 97) y[atomicAdd(kept, 1)] = x[i];",
             .y = "check = { order = \"any\", count = \"kept\" }\nexpect = [100, 98, 99]",
             .more_buffers = "[buffers.kept]\ntype = \"u32\"\nshape = []\nfill = \"zero\"",
             .declarations = "layout(binding = 2) buffer Kept { uint kept; };",
             .arguments = R"("x", "y", "kept")"};
  check_verdict(keep.judge(), Verdict::correct);
  keep.body = "";
  check_verdict(keep.judge(), Verdict::wrong, {"has 0 elements, expected 3"});
  keep.body = "kept = 101;";
  check_verdict(keep.judge(), Verdict::wrong, {"its count, kept, is 101"});
}

TEST_CASE("port: sides that are only compared with each other agree or differ") {
  const std::string copy = "y[i] = x[i];";
  const std::string exact = "check = \"exact\"";
  check_verdict(judge_twins(copy, Small{copy, exact}), Verdict::agree, {"bit-identical"});
  check_verdict(Small{copy, exact}.judge(), Verdict::none);
  check_verdict(judge_twins(copy, Small{"y[i] = x[(i + 2) % 100];", exact}), Verdict::differ,
                {"Vulkan against CUDA", "i + 2"});
  check_verdict(judge_twins(copy, Small{"y[i] = x[i ^ 3];", exact}), Verdict::differ, {"reordered"});
  check_verdict(judge_twins(copy, Small{"y[i] = i == 0 || i == 99 ? -1.0 : x[i];", exact}), Verdict::differ,
                {"only the border"});
  check_verdict(judge_twins("y[i] *= 2;", Small{"if (i < 96) y[i] *= 2;", exact + "\nfill = \"random\""}),
                Verdict::differ, {"never written", "only the tail"});
  check_verdict(judge_twins(copy, Small{"y[i] = uintBitsToFloat(floatBitsToUint(x[i]) + i % 3);", exact}),
                Verdict::differ, {"rounding only", "the most ULP 2"});
  const std::string flush = "y[i] = floatBitsToUint(x[i]) < 0x00800000 ? 0.0 : x[i];";
  check_verdict(judge_twins(copy, Small{.body = flush, .y = exact, .x = "fill = { formula = \"i * 2^-130\" }"}),
                Verdict::differ, {"flushed subnormals: in 15 elements"});
  // Equal poison, equal garbage and equal strays are not agreement.
  check_verdict(judge_twins("", Small{"", exact}), Verdict::wrong, {"CUDA: never written", "Vulkan: never written"});
  check_verdict(judge_twins("y[i] = x[i + 1];", Small{"y[i] = x[i + 1];", exact}), Verdict::wrong,
                {"reads memory that was never written"});
  const std::string stray = "y[i] = x[i]; y[100] = x[100];";
  check_verdict(judge_twins(stray, Small{stray, exact}), Verdict::wrong, {"written out of bounds"});
}

TEST_CASE("port: the first turn that diverges is named") {
  const Small counter{.body = "y[i] = x[i] + (turn == 4 ? 2 : 1);",
                      .y = "check = \"exact\"",
                      .declarations = "layout(push_constant) uniform P { uint turn; };",
                      .arguments = R"("x", "y", { u32 = "turn" })",
                      .step = "repeat = 7\nindex = \"turn\"\nswap = [\"x\", \"y\"]"};
  check_verdict(judge_twins("y[i] = x[i] + 1;", counter), Verdict::differ,
                {"the first to diverge is step 1 (kernel), turn 5 of 7"});
  for (const int turns : {1, 2, 7}) {
    Small right = counter;
    right.body = "y[i] = x[i] + turn + 1;";
    right.y = fmt::format("expect = {{ formula = \"x + {}\" }}", turns * (turns + 1) / 2);
    right.step = replaced(right.step, "7", std::to_string(turns));
    check_verdict(right.judge(), Verdict::correct);
  }
}

TEST_CASE("port: values reach a shader through offsets, sets, uniform blocks and addresses") {
  const Small pair{
      .body = "y[i] = float(by.z * far.values[i] + float(big) + (on ? weights[1].y : 0) + turn[1][0] + more[1]);",
      .y = "expect = { formula = \"3 * x + 2^20 + 6 + 30 + 60\" }",
      .more_buffers = "[buffers.weights]\ntype = \"f32\"\nshape = [2, 4]\nfill = [1, 2, 3, 4, 5, 6, 7, 8]",
      .declarations = R"(layout(buffer_reference) buffer Far { float values[]; };
layout(push_constant) uniform P { bool on; vec3 by; Far far; uint64_t big; };
layout(set = 1, binding = 0) uniform Weights { vec4 weights[2]; };
layout(set = 2, binding = 5) uniform Turn { mat2 turn; float more[2]; };)",
      .arguments = R"("x", "y", { bool = true }, { f32 = [1, 2, 3], offset = 16 }, { buffer = "x", address = true },
{ u64 = "2^20" }, { buffer = "weights", set = 1, binding = 0 }, { f32 = [10, 20, 30, 40, 50, 60], set = 2, binding = 5 })"};
  check_verdict(pair.judge(), Verdict::correct);
}

TEST_CASE("port: a dump can be read back, and its SPIR-V run") {
  Folder folder;
  const std::string path = Small{"y[i] = -x[i];", "expect = { formula = \"-x\" }", "i8", "int8_t"}.write(folder);
  Loaded loaded(path);
  Programs programs = loaded.programs();
  PairCheck check(loaded.context, loaded.sized, std::move(programs));
  check_verdict(check.judge(), Verdict::correct);
  write_dump(check, folder / "");
  check_says(read_whole_file(folder / "y.vulkan.npy"), {"i1'"});
  CHECK(read_array(folder / "y.vulkan.npy").as<int32_t>()[99] == -100);

  std::string text = replaced(read_source(path), "kernel.comp", "kernel.spv");
  text = replaced(text, "{ formula = \"-x\" }", "\"y.expected.npy\"");
  text = replaced(text, "fill = { formula = \"i + 1\" }", "file = \"x.input.npy\"");
  check_verdict(Loaded(folder.write("again.toml", text)).judge(), Verdict::correct, {"y.expected.npy"});
}

TEST_CASE("port: an in-place kernel is timed on restored inputs") {
  Loaded loaded(example("saxpy/saxpy.toml"), {{"n", 1001}});
  Programs programs = loaded.programs();
  PairCheck check(loaded.context, loaded.sized, std::move(programs));
  Judgement judgement = check.judge();
  CHECK(check.useful_bytes() == 3 * 4 * 1001);
  Timer timer({.hot = true, .max_seconds = 0.002}, 0);
  for (size_t i = 0; i < check.sides().size(); ++i) {
    Side& side = *check.sides()[i].side;
    const Timed timed = side.prepare_timing(timer, check.sides()[i].changed);
    CHECK(timer.time({&timed, 1}).at(0).samples_us.size() > 1);
    CHECK(side.measure_breakdown(timer).passes.size() == 1);
    check.judge_after_timing(i, side.snapshot(), judgement);
    check_verdict(judgement, Verdict::correct);

    Judgement unrestored;
    timer.sample({timed.device, timed.plan});
    check.judge_after_timing(i, side.snapshot(), unrestored);
    check_verdict(unrestored, Verdict::wrong, {"different from run to run"});
  }
}

TEST_CASE("port: tile edges and partial tiles are found in two dimensions, and scattered errors in none") {
  const auto cause = [](const std::function<bool(uint64_t, uint64_t)>& wrong) {
    Indices elements;
    for (uint64_t i = 0; i < uint64_t{70} * 100; ++i) {
      if (wrong(i / 100, i % 100)) elements.push_back(i);
    }
    return locate(elements, {70, 100}, {16, 16, 1}).value_or(Cause{"none"}).text();
  };
  check_says(cause([](uint64_t row, uint64_t column) { return row % 16 == 15 || column % 16 == 0; }),
             {"only tile edges", "16x16"});
  check_says(cause([](uint64_t row, uint64_t column) { return row >= 64 || column >= 96; }),
             {"only the tail", "64 rows"});
  check_says(cause([](uint64_t row, uint64_t column) { return row == 0 || column == 99; }), {"only the border"});
  check_says(cause([](uint64_t row, uint64_t column) { return random_bits(row, column) % 50 == 0; }), {"none"});
  check_says(cause([](uint64_t row, uint64_t column) { return row + column != 0; }), {"none"});
}

}  // namespace
}  // namespace twinbench::port::fixture
