// The default test is a real one: it finds what uniform random data hides, and it never fails a right kernel.
#include <fmt/core.h>

#include "harness/port/trial_sizes.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

/// y[i] from x[i] and z[i], for i < n.
Texts elementwise(const std::string& glsl, const std::string& formula, const std::string& rule = "\"exact\"") {
  return {fmt::format(R"toml([sizes]
n = 1024
[buffers]
x = {{ type = "f32", shape = ["n"], fill = "random" }}
z = {{ type = "f32", shape = ["n"], fill = "random" }}
y = {{ type = "f32", shape = ["n"], expect = {{ formula = "{}" }}, check = {} }}
[[steps]]
glsl = {{ file = "k.comp" }}
block = [64]
grid = ["ceil(n / 64)"]
args = ["x", "z", "y", {{ u32 = "n" }}])toml",
                      formula, rule),
          R"(layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float xs[]; };
layout(binding = 1) buffer Z { float zs[]; };
layout(binding = 2) buffer Y { float ys[]; };
layout(push_constant) uniform P { uint n; };
void main() { uint i = gl_GlobalInvocationID.x; if (i >= n) return; float x = xs[i], z = zs[i]; ys[i] = )" +
              glsl + "; }"};
}

/// One workgroup adds up x, with `threads` of its 64 threads each taking a share in order.
Texts total(uint64_t n, const std::string& fill, int threads, const std::string& answer = "against = \"reduce\"") {
  return {fmt::format(R"([sizes]
n = {}
[buffers]
x = {{ type = "f32", shape = ["n"], fill = {} }}
y = {{ type = "f32", shape = [], {} }}
[[steps]]
glsl = {{ file = "k.comp", defines = {{ THREADS = {} }} }}
block = [64]
grid = [1]
args = ["x", "y", {{ u32 = "n" }}])",
                      n, fill, answer, threads),
          R"(layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { float y; };
layout(push_constant) uniform P { uint n; };
shared float shares[64];
void main() {
  uint t = gl_LocalInvocationID.x;
  float sum = 0;
  for (uint i = t; t < THREADS && i < n; i += THREADS) sum += x[i];
  shares[t] = sum;
  barrier();
  if (t != 0) return;
  for (uint k = 1; k < THREADS; ++k) sum += shares[k];
  y = sum;
})"};
}

/// The second shader against the first, which stands in for CUDA.
Judgement twins_with_trials(const Texts& trusted, const Texts& draft) {
  std::array<Folder, 2> folders;
  Loaded first(trusted.write(folders[0]));
  Loaded second(draft.write(folders[1]));
  second.pair.buffers.back().expect.reset();
  const auto code = first.programs(false).sides[1]->dispatches[0]->kernel.code;
  return second.judge_with_trials([&](Programs& programs) {
    programs.sides[0] = programs.sides[1];
    programs.sides[0]->dispatches[0]->kernel.code = code;
    second.context.devices[0] = second.context.devices[1];
  });
}

TEST_CASE("port: signs, zeros and ties are tried, within any stated range") {
  const Texts copy = elementwise("x", "max(x, 0)");
  check_verdict(copy.judge_with_trials(), Verdict::wrong, {"with negative values"});
  check_verdict(copy.with("\"random\"", "{ random = [0, 1] }").judge_with_trials(), Verdict::correct,
                {"zeros and ties"});
  check_verdict(copy.with("[sizes]", "trials = [\"sizes\"]\n[sizes]").judge_with_trials(), Verdict::correct);

  const Texts at_zero = elementwise("step(0.0, x)", "if(x > 0, 1, 0)");
  check_verdict(at_zero.judge_with_trials(), Verdict::wrong, {"with zeros and ties"});
  check_verdict(at_zero.with("\"random\"", "{ random = [0.1, 9] }").judge_with_trials(), Verdict::correct);
  check_verdict(elementwise("x >= z ? 1 : 2", "if(x > z, 1, 2)").judge_with_trials(), Verdict::wrong,
                {"zeros and ties"});
  check_verdict(elementwise("x > 0.5 ? 1 : 2", "if(x >= 0.5, 1, 2)").judge_with_trials(), Verdict::wrong,
                {"zeros and ties"});

  const Texts absolute = elementwise("abs(x) + z", "0", "{ rel = 1e-6 }");
  check_verdict(twins_with_trials(absolute, absolute.with("abs(x)", "x")), Verdict::differ, {"with negative values"});
}

TEST_CASE("port: the trials fail no right kernel") {
  const std::vector<std::array<std::string, 3>> right{
      {"x * 0.3 + z * 0.7", "x * 0.3 + z * 0.7", "{ rel = 3e-7 }"},                            // cancellation
      {"1 / (x * 0.3 + z * 0.6 + 0.15)", "1 / (x * 0.3 + z * 0.6 + 0.15)", "{ rel = 1e-6 }"},  // near a pole
      {"max(log(x), -3.0) - 1", "if(log(x) > -3, log(x), -3) - 1", "{ rel = 1e-5 }"},  // no finite answer on the way
      {"sqrt(x) / (z + 1e-30)", "sqrt(x) / z", "{ rel = 1e-5 }"},
      {"x * float(x > 0)", "max(x, 0)", "\"exact\""},                         // the sign of zero
      {"(1 - 2 / (exp(2 * x + 2) + 1))", "tanh(x + 1)", "{ rel = 2e-6 }"},    // the kernel's own cancellation
      {"floor(x * 0.7 / 0.7 * 4)", "floor(x * 0.7 / 0.7 * 4)", "\"exact\""},  // a jump after rounding
  };
  for (const auto& each : right) {
    CAPTURE(each[0]);
    check_verdict(elementwise(each[0], each[1], each[2]).judge_with_trials(), Verdict::correct,
                  {"n=3; n=65; n=255; negative values; zeros and ties"});
  }
  const Texts pole = elementwise("1 / (x * 0.3 + z * 0.6 + 0.15)", "0", "{ rel = 1e-6 }");
  check_verdict(twins_with_trials(pole, pole.with("x * 0.3 + z * 0.6 + 0.15", "0.3 * (x + 2 * z + 0.5)")),
                Verdict::agree);
  check_verdict(total(5000, "\"random\"", 64, R"(expect = { formula = "sum(k, n, x[k]) " }, check = { rel = 1e-6 })")
                    .judge_with_trials(),
                Verdict::correct, {"negative values"});
}

TEST_CASE("port: no error bound hides a lost element") {
  // The fault shows only at the stated size, where the bound is many elements wide.
  const auto losing = [](const Texts& sum, const std::string& lost) {
    return sum.with("sum += x[i]", "sum += n > 9999 && i == " + lost + " ? 0 : x[i]");
  };
  const Texts by_reference =
      losing(total(150001, "{ random = [-1, 1] }", 64), "70000").with("{ random = [-1, 1] }", "0.1");
  check_verdict(by_reference.judge_with_trials(), Verdict::wrong, {"values that add up exactly"});
  const Texts by_formula = losing(
      total(20001, "{ random = [0, 1] }", 64, R"(expect = { formula = "sum(k, n, x[k]) " }, check = { rel = 1e-3 })"),
      "n - 1");
  check_verdict(by_formula.judge(), Verdict::correct);
  check_verdict(by_formula.judge_with_trials(), Verdict::wrong, {"with sparse values"});
  check_verdict(losing(total(150001, "1", 64), "5").judge(), Verdict::wrong);
}

TEST_CASE("port: a sum may be added in order") {
  const Texts serial = total(3000, "0.1", 1);
  check_verdict(serial.judge(), Verdict::none, {"rounding of a sum in order"});
  check_verdict(serial.judge_with_trials(), Verdict::correct, {"rounding is the cause"});
  check_verdict(serial.with("y = sum;", "y = sum * 1.0001;").judge_with_trials(), Verdict::wrong);
}

TEST_CASE("port: a driver's limit on loops gives no verdict") {
  const Texts long_loop = total(70000, "1", 1);
  if (test::vulkan_device().capabilities().limited_loops) {
    check_verdict(long_loop.judge_with_trials(), Verdict::none, {"65,535 turns", "step 1 (k)"});
  } else {
    check_verdict(long_loop.judge_with_trials(), Verdict::correct);
  }
  check_verdict(long_loop.with("70000", "60000").with("y = sum;", "y = sum + 1;").judge(), Verdict::wrong);
}

TEST_CASE("port: a test that could not fail gives no verdict") {
  check_verdict(elementwise("uintBitsToFloat(0x7fc00000)", "sqrt(x - 2)", "{ rel = 1e-5 }").judge_with_trials(),
                Verdict::none, {"nothing was tested", "every expected value of y is NaN"});
  check_verdict(elementwise("0", "x * 1e-9", "{ abs = 1e-6 }").judge_with_trials(), Verdict::none,
                {"zeros would pass"});
  const Texts in_place = elementwise("max(ys[i], 0)", "max(y, 0)").with("expect", "fill = \"random\", expect");
  check_verdict(in_place.judge(), Verdict::none, {"y would pass with its first contents"});
  check_verdict(in_place.judge_with_trials(), Verdict::correct);
}

TEST_CASE("port: awkward sizes are tried, but only those that the pair file lays claim to") {
  const Texts copy = elementwise("x", "x");
  const Texts whole_groups = copy.with("i >= n)", "i >= n / 64 * 64)");
  check_verdict(whole_groups.judge_with_trials(), Verdict::wrong, {"at n=3", "assume"});
  const auto sizes_for = [](const Texts& texts) {
    Folder folder;
    Loaded loaded(texts.write(folder));
    Names sizes;
    for (const Numbers& each : awkward_sizes(loaded.sized, {}, loaded.files, Reach::small))
      sizes.push_back(spell(each.at("n")));
    return listed(sizes);
  };
  CHECK(sizes_for(copy) == "3, 65, 255");
  CHECK(sizes_for(copy.with("ceil(n / 64)", "(n + 63) // 64")) == "3, 65, 255");
  CHECK(sizes_for(copy.with("[sizes]", "assume = [\"n % 4 == 0\"]\n[sizes]")) == "4, 68, 256");
  CHECK(sizes_for(copy.with("{ u32 = \"n\" }", "{ u32 = \"n / 4\" }")) == "4, 68, 256");
  for (const char* grid : {"n / 64", "n // 64", "n >> 6"})
    CHECK(sizes_for(copy.with("ceil(n / 64)", grid)) == "64, 128, 256");
  const Texts untold = copy.with(", { u32 = \"n\" }", "");
  CHECK(sizes_for(untold) == "64, 128, 256");
  CHECK(sizes_for(untold.with("ceil(n / 64)", "(n + 63) // 64")) == "64, 128, 256");
  CHECK(sizes_for(untold.with("\"ceil(n / 64)\"", "16")).empty());
  CHECK(sizes_for(elementwise("x", "x / 1024")).empty());
  CHECK(sizes_for(copy.with("block", "defines = { N = \"{n}\" }\nblock")).empty());
  // A constant is the answer at one size alone.
  check_verdict(total(1000, "2", 64, "expect = 2000").judge_with_trials(), Verdict::correct);
}

TEST_CASE("port: advice names no flag that is on, or that the command lacks") {
  const Texts rounded = elementwise("x * 1.0000002", "x");
  check_verdict(rounded.judge(), Verdict::wrong, {"--math strict"});
  const std::string strict = render_judgement(rounded.with("[sizes]", "math = \"strict\"\n[sizes]").judge());
  check_says(strict, {"rounding only"});
  CHECK(strict.find("--math") == std::string::npos);

  Folder folder;
  const std::string commas = folder.write("x.csv", "0,25\n0,75\n");
  const std::string unclear = rounded.with("fill = \"random\"", "file = '" + commas + "'").refused();
  check_says(unclear, {"decimal = \"comma\"", "file = { path"});
  CHECK(unclear.find(" --") == std::string::npos);
}

}  // namespace
}  // namespace twinbench::port::fixture
