// What the simulator adds to `twinbench port`, and `twinbench mark`. No faulty kernel here reaches a real device.
#include <fmt/core.h>

#include "harness/port/port.hpp"
#include "tests/port/fixture.hpp"
#include "tests/support/fake_gpu.hpp"

namespace twinbench::port::fixture {
namespace {

/// Each workgroup reverses its 64 elements through shared memory. The kernels' lines have the same numbers.
Texts reversal() {
  return {R"toml(sizes.n = 640
buffers.x = { type = "f32", shape = "n", fill = "random" }
buffers.y = { type = "f32", shape = "n", expect = { formula = "x[xor(i, 63)]" } }
[[steps]]
cuda.file = "k.cu"
glsl.file = "k.comp"
block = 64
grid = "n / 64"
args = ["x", "y"])toml",
          R"(layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float x[]; }; layout(binding = 1) buffer Y { float y[]; };
shared float tile[64];
void main() { uint t = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x;
  tile[t] = x[i];
  barrier();
  y[i] = tile[63 - t];
})",
          R"(

__global__ void reverse(const float* x, float* y) {
  __shared__ float held[64];
  unsigned t = threadIdx.x, i = blockIdx.x * 64 + t;
  held[t] = x[i];
  __syncthreads();
  y[i] = held[63 - t];
})"};
}

Texts shader_alone(const Texts& pair) { return pair.with("cuda.file = \"k.cu\"\n", ""); }

/// Returns the result file.
Results check_simulated(const Texts& pair, int code, const Names& parts, const std::string& flags = "--device sim") {
  Folder folder;
  check_run(in_quotes(pair.write(folder)) + " --no-time --json " + in_quotes(folder / "r.json") + " " + flags, code,
            parts);
  return fs::exists(folder / "r.json") ? read_results(folder / "r.json") : Results{};
}

/// "race vulkan k.comp:6 8"
Names listed_findings(const Results& results) {
  Names lines;
  for (const Finding& found : results.findings) {
    lines.push_back(fmt::format("{} {} {}:{} {}", found.kind, found.route, fs::path(found.file).filename().string(),
                                found.line, found.other_line));
  }
  return lines;
}

void check_finding(const Texts& pair, const std::string& start, const Names& parts) {
  const Results results = check_simulated(pair, 1, parts);
  const Names found = listed_findings(results);
  REQUIRE_MESSAGE(found.size() == 1, join(found, "\n"));
  CHECK_MESSAGE(found[0].starts_with(start), found[0]);
  for (const Result& row : results.results)
    CHECK((row.status == Status::fail) == (row.route == results.findings[0].route));
}

TEST_CASE("port: each kind of finding in a shader, at its line") {
  const Texts right = shader_alone(reversal());
  CHECK(check_simulated(right, 0, {"verdict: correct", "ran only on the simulator"}).findings.empty());
  check_finding(right.with("barrier();", ""), "race vulkan k.comp:6 8", {"tile[", "barrier()", "verdict: wrong"});
  check_finding(right.with("barrier();", "if (i == 639) return; barrier();"), "barrier vulkan k.comp:7", {"63 of 64"});
  check_finding(right.with("63 - t", "64 - t"), "bounds vulkan k.comp:8", {"tile[64]"});
  check_finding(right.with("y[i] =", "y[i + 1] ="), "bounds vulkan k.comp:8", {"y[640]"});
  check_finding(right.with("tile[t] =", "if (t != 5) tile[t] ="), "uninitialised vulkan k.comp:8",
                {"shared array tile"});
  check_finding(right.with("tile[63 - t]", "tile[63 - t] + (int(t) - 3) % 1"), "undefined vulkan k.comp:8",
                {"negative"});
}

TEST_CASE("port: findings in CUDA, which may leave before a barrier" * unless_cuda_is_built()) {
  const Texts right = reversal();
  check_finding(right.with("__syncthreads();", ""), "race cuda k.cu:6 8", {"held[", "__syncthreads()"});
  check_finding(right.with("y[i] = held", "float unused = x[i + 1]; y[i] = held"), "bounds cuda k.cu:8", {"x[640]"});
  check_finding(right.with("y[i] = held", "y[i] += held"), "uninitialised cuda k.cu:8", {"y"});
  check_simulated(right.with("held[63 - t];", "held[63 - t]; if (t == 1) return; __syncthreads();"), 0,
                  {"verdict: correct"});
}

TEST_CASE("port: a race is found by default, though the device's results are right") {
  const Texts harmless =
      shader_alone(reversal()).with("tile[64];", "tile[64], last;").with("barrier();", "last = t; barrier();");
  check_simulated(harmless, 1, {"race at", "Vulkan matches its formula"}, "");
  check_simulated(harmless, 0, {"verdict: correct"}, "--no-sanitize");
  check_simulated(harmless.with("last = t", "last = 1"), 0, {"note:", "verdict: correct"}, "");
}

TEST_CASE("port: a side that would go out of bounds is not launched") {
  Folder folder;
  const Pair pair = read_pair(shader_alone(reversal()).with("y[i] =", "y[i + 1] =").write(folder));
  test::FakeGpu gpu;
  gpu.before_kernel = [](test::FakeLaunch& launch) { CHECK(launch.kernel != "k.comp"); };
  std::optional<Judgement> judgement;
  run_pair_here(pair, {}, gpu.backends, {}, [&](const SizeReport& size) { judgement = size.judgement; });
  check_verdict(judgement.value(), Verdict::wrong, {"bounds", "was not launched"});
}

TEST_CASE("port: with no NVIDIA GPU, the simulator judges the CUDA side" * unless_cuda_is_built()) {
  const auto check = [](const Texts& pair, int code, const Names& parts, const std::string& flags = "") {
    Folder folder;
    check_run(in_quotes(pair.write(folder)) + " --no-time " + flags, code, parts, "CUDA_VISIBLE_DEVICES= ");
  };
  const Texts right = reversal();
  check(right, 0, {"verdict: correct (CUDA ran only on the simulator)"});
  check(right.with("y[i] = held[63 - t];", ""), 1, {"CUDA: y: 640 of 640", "verdict: wrong"});
  check(right.with("glsl.file = \"k.comp\"\n", ""), 0, {"verdict: correct (CUDA ran only on the simulator)"});
  check(right, 3, {"CUDA is unavailable"}, "--route cuda");
  check(right.with("glsl.file = \"k.comp\"\n", ""), 0, {"CUDA ran only on the simulator, at n=65600"}, "--size n=2^26");
  check(right.with("held[t] = x[i];", "held[t] = x[i]; asm volatile(\"vadd.u32.u32.u32 %0, %0, %0;\" : \"+r\"(t));"), 2,
        {"vadd", "verdict: none"});
}

TEST_CASE("port: a fixed size that is too large is sampled, and the verdict says so") {
  const Texts slow = shader_alone(reversal())
                         .with("sizes.n = 640", "trials = []\nsizes.n = 64000")
                         .with("barrier();", "for (int k = 0; k < 20000; ++k) barrier();");
  check_simulated(slow, 0, {"verdict: correct (the simulator checked a sample of", "1000 workgroups"}, "");
  check_simulated(slow.with("y[i] =", "y[i + uint(i == 63999)] ="), 1, {"bounds", "y[64000]"}, "");
}

TEST_CASE("port: the verdict names a sample also where smaller sizes ran whole, but have no answer") {
  const Texts slow = shader_alone(reversal())
                         .with("sizes.n = 640", "sizes.n = 64000")
                         .with("{ formula = \"x[xor(i, 63)]\" }", "2")
                         .with("tile[63 - t]", "2")
                         .with("barrier();", "for (int k = 0; k < 20000; ++k) barrier();");
  check_simulated(slow, 0, {"verdict: correct", "results were judged in a sample"});
}

TEST_CASE("port: sizes and data that a kernel asserts against are left out" * unless_cuda_is_built()) {
  const Texts pair = reversal().with("held[t] = x[i];", "held[t] = x[i]; assert(gridDim.x > 1 && x[i] >= 0);");
  check_simulated(pair, 0, {"not tried at n=64", "not tried with negative values", "verdict: correct"});
  check_simulated(pair, 4, {"k.cu:6", "assertion"}, "--device sim --size n=64");
}

TEST_CASE("port: an endless loop ends at the timeout, with its line") {
  const Texts endless = shader_alone(reversal()).with("barrier();", "barrier(); while (i > 100 && tile[t] >= 0) {}");
  check_simulated(endless, 4, {"k.comp:7", "timed out"}, "--device sim --timeout 0.5");
}

TEST_CASE("port: a shader that is right at only some subgroup widths is told so") {
  const Texts pair =
      shader_alone(reversal())
          .with("layout(local", "#extension GL_KHR_shader_subgroup_shuffle : require\nlayout(local")
          .with("tile[63 - t]", "subgroupShuffle(tile[t ^ 32], gl_SubgroupSize - 1 - gl_SubgroupInvocationID)");
  check_simulated(pair, 0, {"verdict: correct", "right only with subgroups of 32 lanes"});
  check_simulated(pair, 1, {"verdict: wrong", "right only with subgroups of 32 lanes"}, "--device sim --subgroup 16");
  check_simulated(pair.with("glsl.file", "glsl.subgroup = 32\nglsl.file"), 0,
                  {"verdict: correct (Vulkan ran only on the simulator)"}, "--device sim --subgroup 16");
}

TEST_CASE("port: a wrong value is followed back to its cause") {
  const Texts right = shader_alone(reversal());
  const Texts squares = right.with("\"random\"", "{ random = [2.999, 3.001] }")
                            .with("\"x[xor(i, 63)]\" }", "\"x * x - 9\" }, check = { ulp = 2 }")
                            .with("tile[63 - t]", "x[i] * x[i] - 9");
  check_simulated(squares, 1, {"why: At line 8", "not fused", "--math strict"});
  const Texts sum =
      right.with("shape = \"n\", expect = { formula = \"x[xor(i, 63)]\" }", "shape = [], against = \"reduce\"")
          .with("n = 640", "n = 48")
          .with("block = 64\ngrid = \"n / 64\"", "block = \"n\"\ngrid = 1")
          .with("local_size_x = 64", "local_size_x_id = 0")
          .with("y[i] = tile[63 - t];",
                "for (uint s = 24; s > 0; s /= 2) { if (t < s) tile[t] += tile[t + s]; barrier(); }\n"
                "if (t == 0) y[0] = tile[0];");
  check_simulated(sum, 1, {"16 elements of x never reach the result", "power of two"});
  check_simulated(sum, 2, {"'block' uses n"}, "--sweep");
}

TEST_CASE("mark: each submission has its own row, and cannot change its test") {
  Folder folder;
  const Texts right = shader_alone(reversal());
  const std::string pair = folder.write("teacher/pair.toml", right.pair);
  folder.write("teacher/k.comp", "#version 460\n" + right.glsl);
  const std::vector<std::pair<std::string, Texts>> submissions{
      {"=right", right},
      {"racy", right.with("barrier();", "")},
      {"copy", right.with("63 - t", "t").with("xor(i, 63)", "i")},
      {"endless", right.with("barrier();", "barrier(); while (tile[t] >= 0) {}")},
      {"typo", right.with("barrier", "barier")}};
  std::string words = "mark " + in_quotes(pair) + " --timeout 1 --csv marks.csv";
  for (const auto& [name, texts] : submissions) {
    folder.write(name + "/pair.toml", texts.pair);
    folder.write(name + "/k.comp", "#version 460\n" + texts.glsl);
    words += " " + name;
  }
  folder.write("empty/notes.txt", "");
  const std::string there = "cd " + in_quotes(folder / "") + " && ";
  const Finished finished = run_command(words + " empty", there);
  CHECK(finished.code == 1);
  check_says(finished.output, {"1 of 6 submissions passed"});
  const Names rows = split(read_source(folder / "marks.csv"), '\n');
  REQUIRE(rows.size() >= 7);
  CHECK(rows[0] == "folder,verdict,cause");
  CHECK(rows[1] == "'=right,correct,");
  check_says(rows[2], {"racy,wrong,", "race at racy/k.comp:6"});
  check_says(rows[3], {"copy,wrong,", "640 of 640"});
  check_says(rows[4], {"endless,error,", "k.comp:7", "timed out"});
  check_says(rows[5], {"typo,error,", "barier"});
  check_says(rows[6], {"empty,error,", "empty/k.comp"});

  CHECK(run_command("mark " + in_quotes(pair) + " =right", there).code == 0);
  CHECK(run_command("mark " + in_quotes(pair) + " =right --csv =right/k.comp", there).code == 2);
}

TEST_CASE("mark: without answers, each side that is handed in meets the teacher's other" * unless_cuda_is_built()) {
  Folder teacher;
  Folder same_mistake;
  const Texts right = reversal().with("expect = { formula = \"x[xor(i, 63)]\" }", "check = \"exact\"");
  const std::string pair = in_quotes(right.write(teacher));
  right.with("tile[63 - t]", "tile[t]").with("held[63 - t]", "held[t]").write(same_mistake);
  const Finished finished =
      run_command("mark " + pair + " " + in_quotes(teacher / "") + " " + in_quotes(same_mistake / ""));
  CHECK(finished.code == 1);
  check_says(finished.output, {"agree", "differ", "1 of 2 submissions passed"});
}

}  // namespace
}  // namespace twinbench::port::fixture
