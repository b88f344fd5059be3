// `twinbench port` as a process: exit codes, result files, and kernels that hang or crash.
#include <sys/utsname.h>
#include <sys/wait.h>

#include "harness/port/session.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

std::string in_quotes(const std::string& path) { return "'" + path + "'"; }

struct Finished {
  int code;
  std::string output;
};

/// In a process of its own, since this one has used the drivers and so cannot fork.
Finished run_port(const std::string& words, const std::string& environment) {
  Folder folder;
  const fs::path program = fs::read_symlink("/proc/self/exe").parent_path() / "twinbench";
  const std::string line =
      environment + in_quotes(program.string()) + " port " + words + " >" + in_quotes(folder / "log") + " 2>&1";
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_whole_file(folder / "log")};
}

void check_run(const std::string& words, int code, const Names& parts, const std::string& environment = "") {
  const Finished finished = run_port(words, environment);
  CHECK_MESSAGE(finished.code == code, words, "\n", finished.output);
  check_says(finished.output, parts);
}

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
  check_run(words + " --route vulkan --device llvmpipe", code, parts, "VK_DRIVER_FILES=" + in_quotes(lavapipe()) + " ");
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
      in_quotes(folder.write("pair.toml", replaced(read_text(example("saxpy/saxpy.toml")), "expect", "#"))) +
      " --size n=100 --no-time";
  const bool both = test::cuda_device() != nullptr;
  check_run(pair, both ? 0 : 3, {both ? "verdict: agree" : "verdict: none"});
  check_run("--init " + in_quotes(folder / "saxpy.comp") + " --output " + in_quotes(folder / "pair.toml"), 2,
            {"exists"});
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

/// Passes everything on to a real device, but reports itself lost in place of running the kernel "fatal.comp".
class DoomedDevice final : public Device {
 public:
  [[nodiscard]] const Capabilities& capabilities() const override { return real_.capabilities(); }
  [[nodiscard]] uint64_t free_bytes() const override { return real_.free_bytes(); }
  Buffer allocate(uint64_t bytes) override { return real_.allocate(bytes); }
  void upload(Region target, const void* source) override { real_.upload(target, source); }
  void download(void* target, Region source) override { real_.download(target, source); }
  void compile(const Plan& plan) override { real_.compile(plan); }
  std::unique_ptr<Prepared> prepare(const Plan& plan, const Memory& memory) override {
    if (plan.steps.at(0).label() == "fatal.comp") throw Error(Failure::device, "the device was lost");
    return real_.prepare(plan, memory);
  }
  std::unique_ptr<Stopwatch> stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) override {
    return real_.stopwatch(untimed, timed, samples);
  }

 private:
  Device& real_ = test::vulkan_device();
};

TEST_CASE("port: a lost device is a device error that names the side and the step") {
  Folder folder;
  write_mischief(folder, "");
  fs::copy(folder / "step.comp", folder / "fatal.comp");
  const std::string text = read_text(folder / "pair.toml");
  Loaded loaded(folder.write(
      "pair.toml", replaced(text, R"(step.comp", block = 64, grid = [)", R"(fatal.comp", block = 64, grid = [)")));
  Programs programs = loaded.compile();
  DoomedDevice doomed;
  loaded.venue.devices[1] = &doomed;
  try {
    loaded.judge(std::move(programs));
    FAIL("the loss went unnoticed");
  } catch (const Error& error) {
    CHECK(exit_code(error.failure()) == 4);
    CHECK(std::string(error.what()) == "the Vulkan side, in step 2 (mischief), at n=1: the device was lost");
  }
}

}  // namespace
}  // namespace twinbench::port::fixture
