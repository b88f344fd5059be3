// `twinbench port` as a process: exit codes, result files, and kernels that hang or crash.
#include <sys/utsname.h>

#include "harness/files/files.hpp"
#include "harness/port/port.hpp"
#include "tests/port/fixture.hpp"
#include "tests/support/fake_gpu.hpp"

namespace twinbench::port::fixture {
namespace {

/// The manifest of the system's lavapipe for this processor; empty if there is none.
std::string lavapipe() {
  utsname host{};
  uname(&host);
  for (const std::string& suffix : Names{std::string(".") + host.machine, ""}) {
    std::string path = "/usr/share/vulkan/icd.d/lvp_icd" + suffix + ".json";
    if (std::error_code ignored; fs::exists(path, ignored)) return path;
  }
  return {};
}

doctest::skip unless_lavapipe() noexcept { return doctest::skip(lavapipe().empty()); }

/// For kernels that must never reach a real GPU. The command is shown no other driver, and names its device too.
void check_on_lavapipe(const std::string& words, int code, const Names& parts) {
  check_run(words + " --route vulkan --device llvmpipe --no-sanitize", code, parts,
            "VK_DRIVER_FILES=" + in_quotes(lavapipe()) + " ");
}

/// The second of two steps does `mischief`, but only when `n` is 2.
std::string write_mischief(Folder& folder, const std::string& mischief) {
  folder.write("step.comp", R"(#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Anywhere { uint word; };
layout(binding = 0) volatile buffer Y { uint y; };
layout(push_constant) uniform P { uint n; };
void main() { y = 7; if (n == 2) { )" +
                                mischief + " } }");
  return in_quotes(folder.write("pair.toml", R"(sizes.n = 1
buffers.y = { type = "u32", shape = [], expect = 7 }
steps = [
  { glsl.file = "step.comp", block = 64, grid = 1, args = ["y", { u32 = 0 }] },
  { glsl.file = "step.comp", block = 64, grid = [1, "n^15"], args = ["y", { u32 = "n" }], name = "mischief" },
])"));
}

TEST_CASE("port: the command times a right pair, and writes the same results as compare") {
  Folder folder;
  check_run(in_quotes(example("saxpy/saxpy.toml")) + " --size n=1000,2^11 --max-time 0.002 --breakdown --json " +
                in_quotes(folder / "r.json"),
            0, {"saxpy, n=2048", "verdict: correct", "GB/s"});
  const Results results = read_results(folder / "r.json");
  CHECK(results.complete);
  REQUIRE(results.results.size() == 2 * test::devices().size());
  const Result& last = results.results.back();
  CHECK(last.subject == Subject{"saxpy", "f32", {2048}});
  CHECK(results.not_run.size() == 2 - test::devices().size());
  for (const SideNotRun& side : results.not_run) check_says(side.reason, {"CUDA"});
  CHECK(last.bytes == 3 * 4 * 2048);
  CHECK(last.timing.value_or(Timing{}).median_us > 0);
  CHECK(last.breakdown.value_or(Breakdown{}).wall_us > 0);
}

TEST_CASE("port: the command's exit code follows its verdict") {
  Folder folder;
  check_run(in_quotes(example("broken/tile_edges.toml")) + " --sweep --json " + in_quotes(folder / "r.json"), 1,
            {"smallest that fails is --size n=257", "verdict: wrong"});
  const Result row = read_results(folder / "r.json").results.back();
  CHECK(row.status == Status::fail);
  CHECK_FALSE(row.timing.has_value());
  check_run(in_quotes(example("broken/vec3_stride.toml")), 2, {"stride of 16"});
  check_run(in_quotes(example("saxpy/saxpy.toml")) + " --size n=0", 2, {"no kernel was launched"});

  for (const char* file : {"saxpy.cu", "saxpy.comp"}) fs::copy(example("saxpy/") + file, folder / file);
  const std::string pair =
      in_quotes(folder.write("pair.toml", replaced(read_source(example("saxpy/saxpy.toml")), "expect", "#"))) +
      " --size n=100 --no-time";
  const bool both = test::cuda_device() != nullptr;
  check_run(pair + " --no-sanitize", both ? 0 : 3, {both ? "verdict: agree" : "verdict: none"});
  check_run(pair, built_with_cuda() ? 0 : 3, {built_with_cuda() ? "verdict: agree" : "verdict: none"});
  check_run("--init " + in_quotes(folder / "saxpy.comp") + " --output " + in_quotes(folder / "pair.toml"), 2,
            {"exists"});
}

TEST_CASE("port: no result file replaces the pair, a kernel or an array") {
  Folder folder;
  for (const char* file : {"saxpy.cu", "saxpy.comp"}) fs::copy(example("saxpy/") + file, folder / file);
  folder.write("x.csv", "1\n2\n");
  const std::string pair =
      folder.write("pair.toml", replaced(read_source(example("saxpy/saxpy.toml")), "[buffers.x]",
                                         "[buffers.extra]\ntype = \"f32\"\nfile = \"x.csv\"\n[buffers.x]"));
  for (const char* file : {"pair.toml", "saxpy.comp", "x.csv"}) {
    const std::string before = read_source(folder / file);
    check_run(in_quotes(pair) + " --size n=2 --no-time --csv " + in_quotes(folder / file), 2, {file});
    CHECK(read_source(folder / file) == before);
  }
}

TEST_CASE("port: no output replaces a header, and a dump replaces nothing that the pair reads") {
  Saxpy pair;
  const std::string words = in_quotes(pair / "saxpy.toml") + " --size n=2 --route vulkan --no-time ";
  const auto check_kept = [&](const std::string& file, const std::string& flags) {
    const std::string before = read_whole_file(pair / file);
    check_run(words + flags, 2, {file, "is an input"});
    CHECK(read_whole_file(pair / file) == before);
  };
  pair.write("header.txt", "// shared\n");
  pair.change("comp", "void main", "#include \"header.txt\"\nvoid main");
  check_kept("header.txt", "--json " + in_quotes(pair / "header.txt"));

  const std::string dump = "--dump " + in_quotes(pair / "");
  check_run(words + dump, 0, {"The arrays and the compiled code are in"});
  pair.change("toml", "saxpy.comp", "saxpy.spv");
  check_kept("saxpy.spv", dump);

  pair.change("toml", "saxpy.spv", "saxpy.comp").change("toml", "fill = \"random\"", "file = \"other.npy\"");
  write_array(pair / "x.input.npy", Array::of<double>({0.1, 0.2}));
  fs::create_symlink("x.input.npy", pair / "other.npy");
  fs::remove(pair / "y.expected.npy");
  check_kept("x.input.npy", dump);
  CHECK_FALSE(fs::exists(pair / "y.expected.npy"));
}

TEST_CASE("port: a program that has used the GPU gets a pair's report as data") {
  (void)test::vulkan_device();
  const Pair pair = read_pair(example("broken/tile_edges.toml"));
  Request request{.machine = {.routes = {Route::vulkan}}, .sizes = parse_size_choices({"n=256", "257"}), .time = false};
  const PairReport report = run_pair(pair, request, {fs::read_symlink("/proc/self/exe")});
  REQUIRE_FALSE(report.stopped_by);
  REQUIRE(report.sizes.size() == 2);
  check_verdict(report.sizes[0].judgement.value(), Verdict::correct);
  check_verdict(report.sizes[1].judgement.value(), Verdict::wrong, {"Vulkan: y: 2 of 257", "first at [255]"});
  CHECK(report.results.complete);
  REQUIRE(report.results.not_run.size() == 1);
  CHECK(report.results.not_run[0].route == "cuda");
  check_says(report.results.not_run[0].reason, {"--route"});

  const auto stop = [&](const WorkerOptions& worker) {
    const PairReport stopped = run_pair(pair, request, worker);
    CHECK_FALSE(stopped.results.complete);
    REQUIRE(stopped.stopped_by);
    std::rethrow_exception(stopped.stopped_by);
  };
  const Folder empty;
  check_says(refusal([&] { stop({empty / "twinbench"}); }), {"cannot start"});
  CHECK_THROWS_AS(stop({fs::read_symlink("/proc/self/exe"), 10, [] { throw Interrupted(); }}), Interrupted);
}

TEST_CASE("port: a size that is refused loses none of the finished ones") {
  Folder folder;
  check_run(in_quotes(example("saxpy/saxpy.toml")) + " --size n=100,1.5 --route vulkan --no-time --json " +
                in_quotes(folder / "r.json"),
            2, {"1.5 is not a whole number"});
  const Results results = read_results(folder / "r.json");
  CHECK_FALSE(results.complete);
  REQUIRE(results.results.size() == 1);
  CHECK(results.results[0].status == Status::pass);
}

TEST_CASE("port: a hang ends with exit code 4, and the finished sizes are kept" * unless_lavapipe()) {
  Folder folder;
  check_on_lavapipe(write_mischief(folder, "while (y == 7) {}") + " --size n=1,2 --no-time --timeout 3 --json " +
                        in_quotes(folder / "r.json"),
                    4, {"the Vulkan side, in step 2 (mischief), at n=2: timed out"});
  const Results results = read_results(folder / "r.json");
  CHECK_FALSE(results.complete);
  REQUIRE(results.results.size() == 2);
  CHECK(results.results[0].status == Status::pass);
  CHECK(results.results[1].status == Status::error);
  check_says(results.results[1].reason, {"timed out"});
}

TEST_CASE("port: a wild address ends with exit code 4" * unless_lavapipe()) {
  Folder folder;
  check_on_lavapipe(write_mischief(folder, "Anywhere(uvec2(16 * n, 0)).word = 1;") + " --size n=2", 4,
                    {"the Vulkan side, in step 2 (mischief), at n=2: crashed"});
}

TEST_CASE("port: a fault in the timing of several steps names its step" * unless_lavapipe()) {
  // Each checked run starts with poison in `mark`, so only a timed run finds what the one before it left.
  Folder folder;
  write_mischief(folder, "");
  folder.write("step.comp", replaced(replaced(read_source(folder / "step.comp"), "uint y; };",
                                              "uint y; };\nlayout(binding = 1) buffer M { uint mark; };"),
                                     "{  }",
                                     "{ if (gl_LocalInvocationID.x != 0) return; if (mark == 1) Anywhere(uvec2(16 * n, "
                                     "0)).word = 1; mark = 1; }"));
  folder.write("pair.toml", R"(buffers.y = { type = "u32", shape = [], expect = 7 }
buffers.mark = { type = "u32", shape = [] }
steps = [
  { glsl.file = "step.comp", block = 64, grid = 1, args = ["y", "mark", { u32 = 0 }] },
  { glsl.file = "step.comp", block = 64, grid = 1, args = ["y", "mark", { u32 = 2 }], name = "again" },
  { glsl.file = "step.comp", block = 64, grid = 1, args = ["y", "mark", { u32 = 0 }] },
])");
  check_on_lavapipe(in_quotes(folder / "pair.toml"), 4,
                    {"verdict: correct", "the Vulkan side, timing step 2 (again): crashed"});
}

/// The device error that ends a pair of `steps` on a fake GPU, which is lost at the first launch that is `fatal`.
std::string loss(const Names& steps, const std::function<bool(const test::FakeLaunch&)>& fatal) {
  Folder folder;
  std::string text = R"(sizes.n = 8
buffers.a = { type = "u32", shape = "n", fill = "random" }
buffers.b = { type = "u32", shape = "n", fill = "random" }
buffers.c = { type = "u32", shape = "n", against = "add" }
)";
  for (const std::string& step : steps) {
    folder.write(step + ".comp", R"(#version 460
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 1) buffer B { uint b[]; };
layout(binding = 2) buffer C { uint c[]; };
void main() { for (int i = 0; i < c.length(); ++i) c[i] = a[i] + b[i]; })");
    text += "[[steps]]\nglsl.file = '" + step + ".comp'\nblock = 1\ngrid = 1\nargs = ['a', 'b', 'c']\n";
  }
  test::FakeGpu gpu;
  gpu.before_kernel = [&](test::FakeLaunch& launch) {
    if (fatal(launch)) throw Error(Failure::device, "the device was lost");
  };
  try {
    run_pair_here(parse_pair(text, folder / "pair.toml"), {.sanitize = false}, gpu.backends, {}, {});
  } catch (const Error& error) {
    CHECK(exit_code(error.failure()) == 4);
    return error.what();
  }
  return "(the loss went unnoticed)";
}

TEST_CASE("port: a lost device is a device error that names the side and the step") {
  CHECK(loss({"one", "two"}, [](const test::FakeLaunch& launch) { return launch.kernel == "two.comp"; }) ==
        "the Vulkan side, in step 2 (two), at n=8: the device was lost");
  const auto when_timed = [](const test::FakeLaunch& launch) { return launch.timed; };
  CHECK(loss({"one"}, when_timed) == "the Vulkan side, timing step 1 (one), at n=8: the device was lost");
  CHECK(loss({"one", "two"}, when_timed) ==
        "the Vulkan side, timing step 1 (one) and step 2 (two) as one submission, at n=8: the device was lost");
}

}  // namespace
}  // namespace twinbench::port::fixture
