// Pairing devices, and the timing protocol and its statistics.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "harness/base/array.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/machine/machine.hpp"
#include "harness/measure/fit.hpp"
#include "harness/measure/timer.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/fake_gpu.hpp"

namespace twinbench::test {
namespace {

Survey::Entry lavapipe() { return FakeGpu::device(Api::vulkan, "llvmpipe", "6d65", true); }

TEST_CASE_FIXTURE(FakeGpu, "devices are paired by UUID, whatever their order and names") {
  cuda.devices = {device(Api::cuda, "Twin", "aaaa"), device(Api::cuda, "Twin", "bbbb")};
  vulkan.devices = {lavapipe(), device(Api::vulkan, "Twin", "bbbb"), device(Api::vulkan, "Twin", "aaaa")};
  const std::map<std::string, std::string> choices{{"", "aaaa"}, {"1", "bbbb"}, {"bbb", "bbbb"}, {"GPU-AAAA", "aaaa"}};
  for (const auto& choice : choices) {
    const Machine machine({.device = choice.first}, backends);
    CHECK(machine.device(Api::cuda)->capabilities().uuid == choice.second);
    CHECK(machine.device(Api::vulkan)->capabilities().uuid == choice.second);
  }
  CHECK(run_line("compare --device Twin", backends).code == exit_usage);
  CHECK(run_line("compare --device 3", backends).code == exit_unavailable);
  CHECK(Machine({.device = "llvm"}, backends).device(Api::cuda) == nullptr);
  CHECK(mentions(run_line("doctor", backends).out, "paired by UUID"));
}

TEST_CASE_FIXTURE(FakeGpu, "results say how the shaders were compiled") {
  const MachineInfo info = Machine({}, backends).describe();
  CHECK(!info.compilers.at("glsl").empty());
  CHECK(info.flags.at("glsl") == "--target-env=vulkan1.2");
}

TEST_CASE_FIXTURE(FakeGpu, "Vulkan never falls back to software beside an NVIDIA GPU") {
  vulkan.devices = {lavapipe()};
  CHECK(Machine({}, backends).routes() == std::vector{Route::cuda, Route::vendor, Route::cpu});
  for (const char* line : {"compare --route cuda,vulkan", "compare --route vulkan", "compare --route fragment"}) {
    CHECK(run_line(line, backends).code == exit_unavailable);
  }
  for (const char* line : {"compare --route vulkan", "compare add --type u32 --size 10", "doctor"}) {
    const Transcript said = run_line(line, backends);
    CHECK(mentions(said.out + said.err, "`graphics` driver capability"));
    CHECK(mentions(said.out + said.err, "libEGL"));
    CHECK(!mentions(said.out, "vulkan / cuda"));
  }
}

TEST_CASE_FIXTURE(FakeGpu, "without CUDA, Vulkan runs alone and says why; without either, nothing does") {
  cuda = {.problem = "no NVIDIA driver is installed"};
  vulkan.devices = {lavapipe()};
  const Transcript alone = run_line("compare add --type u32 --size 10", backends);
  CHECK(alone.code == exit_ok);
  CHECK(mentions(alone.err, cuda.problem));
  CHECK(mentions(alone.out, "the times say nothing about a GPU"));
  CHECK(run_line("compare --route vendor", backends).code == exit_unavailable);

  vulkan = {.problem = "the Vulkan loader found no driver"};
  for (const char* line : {"compare", "doctor"}) {
    const Transcript said = run_line(line, backends);
    CHECK(said.code == exit_unavailable);
    CHECK(mentions(said.out + said.err, "mesa-vulkan-drivers"));
  }
}

TEST_CASE_FIXTURE(FakeGpu, "an API that fails to open leaves the other to run, unless it was asked for") {
  const auto fail = [](const DeviceOptions&) -> std::unique_ptr<Device> { throw Error(Failure::device, "no code"); };
  backends.front().open = fail;
  const Transcript alone = run_line("compare add --type u32 --size 10", backends);
  CHECK(alone.code == exit_ok);
  CHECK(mentions(alone.err, "CUDA is unavailable: no code."));
  CHECK(Machine({}, backends).routes() == std::vector{Route::vulkan, Route::fragment, Route::cpu});
  CHECK(run_line("compare --route cuda,vulkan", backends).code == exit_device);
  CHECK(mentions(run_line("doctor", backends).out, "Vulkan: runs a kernel"));

  backends.back().open = fail;
  CHECK(run_line("compare", backends).code == exit_device);
}

TEST_CASE("the largest shape that fits is exact") {
  const auto within = [](uint64_t most) { return [=](const Shape& shape) { return element_count(shape) <= most; }; };
  CHECK(largest_fitting({uint64_t{1} << 50}, within(12345)) == Shape{12345});
  CHECK(largest_fitting({1000000, 3}, within(100)) == Shape{33, 3});
  CHECK(largest_fitting({5000, 6000}, within(100)) == Shape{10, 10});
  CHECK(!largest_fitting({1000}, within(0)));
}

TEST_CASE("the host's free memory is the least that the machine and each of the process's control groups have left") {
  const ScratchFolder root;
  const auto put = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root / path).parent_path());
    write_whole_file(root / path, text);
  };
  put("proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 100 kB\n");
  CHECK(available_host_bytes(root / "") == 102400);

  put("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  put("sys/fs/cgroup/memory.max", "90000\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/other/memory.max", "1\n");
  CHECK(available_host_bytes(root / "") == 90000);

  put("sys/fs/cgroup/job/memory.max", "50000\n");
  put("sys/fs/cgroup/job/memory.current", "9000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 6000\ninactive_file 1000\nactive_file 2000\n");
  CHECK(available_host_bytes(root / "") == 44000);

  put("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "30000\n");
  put("sys/fs/cgroup/memory/old/memory.usage_in_bytes", "5000\n");
  put("sys/fs/cgroup/memory/old/memory.stat", "active_file 1\ntotal_active_file 3000\n");
  CHECK(available_host_bytes(root / "") == 28000);
}

TEST_CASE("the memory of freed arrays is given back before the host's is measured") {
  const auto make_and_free = [] { const Array large(Type::u32, {1 << 22}); };
  make_and_free();
  CHECK(release_spare_arrays() != 0);
  make_and_free();
  CHECK(available_host_bytes() != 0);
  CHECK(release_spare_arrays() == 0);
}

/// Times one plan in each API, and leaves in the log only what the timing itself ran.
std::vector<Timing> time_both(FakeGpu& gpu, const TimingOptions& options) {
  const Machine machine({}, gpu.backends);
  Timer timer(options, machine.l2_bytes());
  std::vector<std::unique_ptr<Prepared>> plans;
  std::vector<Timed> timed;
  for (Device* device : machine.devices()) {
    PlanBuilder plan(device->capabilities());
    plan.launch({"work"}, 1, 1, {address({}), address({}), address({})});
    timed.push_back({device, plans.emplace_back(device->prepare(plan.finish(), {})).get()});
    timer.floor_us(*device);
  }
  CHECK(timer.flush_bytes(*timed[0].device) == timer.flush_bytes(*timed[1].device));
  gpu.log.clear();
  return timer.time(timed);
}

TEST_CASE_FIXTURE(FakeGpu, "a tiny plan whose runs differ by their place in a recording is given their mean") {
  int runs = 0;
  before_kernel = [&](FakeLaunch& launch) { launch.microseconds = ++runs % 4 == 0 ? 3.8 : 3.4; };
  for (const Timing& timing : time_both(*this, {})) {
    CHECK(timing.median_us == doctest::Approx(3.5));
    CHECK(timing.runs_in_sample == 4);
  }
}

TEST_CASE_FIXTURE(FakeGpu, "each sample follows a flush, and the routes take turns") {
  bool hot = false;
  SUBCASE("cold") {}
  SUBCASE("hot: the plan itself comes first instead") { hot = true; }
  int runs = 0;
  before_kernel = [&](FakeLaunch& launch) { launch.microseconds = ++runs == 1 || (hot && runs == 2) ? 9999 : 100; };
  const std::vector<Timing> timings = time_both(*this, {.hot = hot, .max_seconds = 60});
  CHECK(timings[0].samples_us == std::vector<double>(48, 100));  // six blocks, and not the warm-up
  CHECK(timings[0].flags.empty());

  int turns = 0;
  for (size_t i = 0; i < log.size(); i += 2) {
    const std::string api = log[i].substr(0, log[i].find(' '));
    REQUIRE(log[i] == api + (hot ? " work" : " core/read"));
    REQUIRE(log[i + 1] == api + " work timed");
    if (i > 0 && log[i] != log[i - 2]) ++turns;
  }
  CHECK(turns >= 6);
}

TEST_CASE_FIXTURE(FakeGpu, "what an API pays for taking over the GPU is in no sample, however short the blocks") {
  Api last = Api::cuda;
  before_kernel = [&](FakeLaunch& launch) {
    launch.microseconds = std::exchange(last, launch.api) == launch.api ? 7 : 9;
  };
  for (const double cap : {0.0, 60.0}) {
    for (const Timing& timing : time_both(*this, {.max_seconds = cap})) {
      CHECK(timing.samples_us == std::vector<double>(cap == 0 ? 3 : 48, 7));
    }
  }
}

TEST_CASE_FIXTURE(FakeGpu, "sampling goes on while a figure is unsteady, but not past the cap") {
  std::mt19937 random(1);
  before_kernel = [&](FakeLaunch& launch) { launch.microseconds = 100 + double(random() % 10); };
  const Timing patient = time_both(*this, {.max_seconds = 60})[0];
  CHECK(patient.samples_us.size() > 48);
  CHECK(uncertainty(patient) <= 0.003);
  CHECK(time_both(*this, {.max_seconds = 0})[0].samples_us.size() == 3);
}

TEST_CASE("samples earn their flags") {
  using Names = std::vector<std::string>;
  CHECK(summarise({3, 1, 2, 10}).median_us == 2.5);
  CHECK(summarise({100, 100, 100, 900, 100, 100}).flags.empty());
  CHECK(summarise({100, 130, 80, 120, 90, 110}).flags == Names{"noisy"});
  CHECK(std::ranges::count(summarise({100, 100, 100, 105, 105, 105}).flags, "drift") == 1);
  CHECK(summarise({3, 3, 3}, 1, 2).flags == Names{"near-floor"});
  CHECK(ratio_of(summarise({1}), summarise({100})).verdict() == Speed::unclear);  // one sample proves nothing
}

TEST_CASE("a ratio's interval covers the truth 95 times in 100, even when a block's samples share their luck") {
  std::mt19937 random(2);
  std::normal_distribution<double> noise;
  for (const int blocks : {3, 6, 24}) {
    const auto measure = [&](double truth) {
      std::vector<double> samples;
      for (int block = 0; block < blocks; ++block) {
        const double luck = 0.02 * noise(random);
        for (int i = 0; i < 8; ++i) samples.push_back(truth * std::exp(luck + 0.005 * noise(random)));
      }
      return summarise(samples, 8);
    };
    int covered = 0;
    int found_slower = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const Ratio ratio = ratio_of(measure(120), measure(100));
      covered += int(ratio.low <= 1.2 && 1.2 <= ratio.high);
      found_slower += int(ratio.verdict() == Speed::slower);
    }
    CAPTURE(blocks);
    CHECK(covered >= 940);
    CHECK(found_slower >= 950);
  }
}

}  // namespace
}  // namespace twinbench::test
