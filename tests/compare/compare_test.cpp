// `compare` from its command line to its files: on a fake GPU whose times and faults are known, then on real devices.
#include <doctest/doctest.h>

#include <algorithm>

#include "harness/base/whole_file.hpp"
#include "harness/compare/compare.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/fake_gpu.hpp"

namespace twinbench::test {
namespace {

struct FakeRun {
  FakeGpu gpu;
  ScratchFolder folder;
  std::string json = folder / "results.json";
  Transcript said;
  Results results;

  int compare_add(const std::string& flags) {
    said = run_line("compare add --type u32 --tuning none --json " + json + " " + flags, gpu.backends);
    if (std::filesystem::exists(json)) results = read_results(json);
    return said.code;
  }

  [[nodiscard]] const Result& row(const std::string& route, uint64_t size = 1000,
                                  const std::string& variant = "tuned") const {
    const auto found = std::ranges::find_if(results.results, [&](const Result& other) {
      return other.route == route && other.subject.shape == Shape{size} && other.variant == variant;
    });
    REQUIRE(found != results.results.end());
    return *found;
  }

  [[nodiscard]] std::optional<Ratio> ratio(const std::string& over, const std::string& under) const {
    for (const RatioResult& other : results.ratios) {
      if (other.numerator == over && other.denominator == under && other.variant == "tuned") return other.ratio;
    }
    return std::nullopt;
  }
};

TEST_CASE_FIXTURE(FakeRun, "compare gives each route its own time, and the ratios between them") {
  gpu.before_kernel = [](FakeLaunch& launch) {
    launch.microseconds = launch.kernel == "vendor/add" ? 80 : launch.api == Api::cuda ? 100 : 120;
  };
  REQUIRE(compare_add("--size 1000 --input sorted --seed 7 --control") == exit_ok);
  CHECK(row("cuda").timing.value().median_us == 100);
  CHECK(row("vulkan").timing.value().median_us == 120);
  CHECK(row("vulkan").bytes == 12000);
  CHECK(row("vulkan").copy_us == 12);
  CHECK(row("vulkan").subject.input == "sorted");
  CHECK(row("vendor").library == "library");
  CHECK(row("vendor").scratch_bytes == 1000);
  CHECK(row("cpu").status == Status::pass);
  CHECK(ratio("vulkan", "cuda").value().value == doctest::Approx(1.2));
  CHECK(ratio("vulkan", "cuda").value().verdict() == Speed::slower);
  CHECK(ratio("cuda", "vendor").value().value == doctest::Approx(1.25));
  CHECK(ratio("vulkan", "vendor").value().value == doctest::Approx(1.5));
  CHECK(ratio("cuda", "cuda").value().verdict() == Speed::unclear);
  CHECK(results.twins.at(0).identical);
  CHECK(results.complete);
  CHECK(results.machine.seed == 7);
  CHECK(results.machine.copy_gbps == doctest::Approx(1));
  CHECK(mentions(said.out, "outputs bit-identical"));
  CHECK(mentions(said.out, "no clear difference"));
}

TEST_CASE_FIXTURE(FakeRun, "by default, compare concludes, and says what to try next") {
  gpu.before_kernel = [](FakeLaunch& launch) { launch.microseconds = launch.api == Api::cuda ? 100 : 150; };
  REQUIRE(compare_add("--size 1000,2000") == exit_ok);
  CHECK(said.out.starts_with("All 6 results are right, and Vulkan takes 1.50 times CUDA's time (geometric mean).\n"));
  CHECK(said.out.ends_with("twinbench explain add --type u32 --size 1000\n"));
  CHECK(std::ranges::count(said.out, '\n') == 9);
  REQUIRE(compare_add("--size 1000,2000 --detail") == exit_ok);
  CHECK(mentions(said.out, "outputs bit-identical"));
}

TEST_CASE_FIXTURE(FakeRun, "a vendor's row names the call and the library's version, in every command") {
  for (const std::string line : {"compare add --size 9", "check add --size 9", "run add 1,2 3,4"}) {
    INFO(line);
    REQUIRE(run_line(line + " --type u32 --route cuda,vendor --json " + json, gpu.backends).code == exit_ok);
    results = read_results(json);
    CHECK(results.results.front().baseline.empty());
    CHECK(results.results.back().baseline == "fake::add (Fake 1.0)");
  }
}

TEST_CASE_FIXTURE(FakeRun, "a ladder shows its rungs in order, with each idea and gain") {
  gpu.before_kernel = [](FakeLaunch& launch) {
    launch.microseconds = launch.kernel == "add/tuned" ? 100 : launch.kernel == "add/grid_stride" ? 300 : 600;
    if (launch.api == Api::vulkan && launch.kernel == "add/tuned") launch.microseconds = 75;
  };
  REQUIRE(compare_add("--size 1000 --variant all") == exit_ok);
  size_t previous = 0;
  for (const Variant& rung : find_algorithm("add").variants) {
    const size_t place = said.out.find(rung.idea);
    REQUIRE(place != std::string::npos);
    CHECK(place > std::exchange(previous, place));
  }
  for (const char* gain : {"2.00×", "3.00×", "4.00×"}) CHECK(mentions(said.out, gain));
}

TEST_CASE_FIXTURE(FakeRun, "a breakdown has each pass and each kernel's resources") {
  REQUIRE(compare_add("--size 1000 --route cuda --breakdown") == exit_ok);
  const Breakdown& breakdown = row("cuda").breakdown.value();
  CHECK(breakdown.passes.at(0).median_us == 100);
  CHECK(breakdown.kernels.at(0).registers == 24);
  CHECK(breakdown.upload_us > 0);
  CHECK(mentions(said.out, "launch to finish"));
}

TEST_CASE_FIXTURE(FakeRun, "a wrong result gets no time, and spoils no other row") {
  SUBCASE("one wrong element") {
    gpu.after_kernel = [](FakeLaunch& launch) { launch.buffers[2][999] += launch.api == Api::vulkan ? 1 : 0; };
  }
  SUBCASE("right at first, but idle once it is timed") {
    gpu.before_kernel = [](FakeLaunch& launch) { launch.skip = launch.api == Api::vulkan && launch.timed; };
  }
  SUBCASE("a write past the end") {
    gpu.after_kernel = [](FakeLaunch& launch) {
      if (launch.api == Api::vulkan) *std::to_address(launch.buffers[2].end()) = 0;
    };
  }
  SUBCASE("a write past the end, only while timed") {
    gpu.after_kernel = [](FakeLaunch& launch) {
      if (launch.api == Api::vulkan && launch.timed) *std::to_address(launch.buffers[2].end()) = 0;
    };
  }
  CHECK(compare_add("--size 1000") == exit_mismatch);
  CHECK(row("vulkan").status == Status::fail);
  CHECK(!row("vulkan").timing);
  CHECK(!row("vulkan").reason.empty());
  CHECK(!ratio("vulkan", "cuda"));
  CHECK(row("cuda").timing);

  const std::string lead = "to reproduce: twinbench ";
  REQUIRE(mentions(said.err, lead));
  const std::string rest = said.err.substr(said.err.find(lead) + lead.size());
  CHECK(run_line(rest.substr(0, rest.find('\n')), gpu.backends).code == exit_mismatch);
}

TEST_CASE_FIXTURE(FakeRun, "a library is measured by its fastest call") {
  for (const std::string fastest : {"add", "add_pairs"}) {
    gpu.before_kernel = [&](FakeLaunch& launch) {
      launch.microseconds = launch.kernel == "vendor/" + fastest ? 50 : 100;
    };
    const CompareRequest request{
        {.algorithms = {&find_algorithm("add")}, .types = {Type::u32}, .sizes = {{1000}}, .tuning_file = "none"}};
    results = compare_routes(request, {}, gpu.backends).results;
    CHECK(row("vendor").baseline.starts_with("fake::" + fastest));
    CHECK(mentions(row("vendor").baseline, "pairs") == (fastest == "add_pairs"));
    CHECK(row("vendor").timing.value().median_us == doctest::Approx(50));
  }
}

TEST_CASE_FIXTURE(FakeRun, "a plan that harms the input that it shares is the only one blamed") {
  gpu.after_kernel = [](FakeLaunch& launch) { launch.buffers[0][5] += launch.kernel == "vendor/add" ? 1 : 0; };
  CompareRequest request{
      {.algorithms = {&find_algorithm("add")}, .types = {Type::u32}, .sizes = {{1000}}, .tuning_file = "none"}};
  SUBCASE("when it is checked twice") {}
  SUBCASE("when it is so large that it is checked once") { request.measuring.two_checks_bytes = 0; }
  const CapturedOutput captured;
  results = compare_routes(request, {}, gpu.backends).results;
  CHECK(captured.out + captured.err == "");
  CHECK(row("vendor").status == Status::fail);
  CHECK(mentions(row("vendor").reason, "this input was changed"));
  CHECK(row("cuda").status == Status::pass);
}

// The fake GPU adds floats as if they were integers, so each of these answers is wrong.
TEST_CASE_FIXTURE(FakeRun, "only a library is excused a mismatch, and only on NaNs, -0 and subnormals") {
  const std::vector<std::pair<std::string, bool>> excused{
      {"run add 1,nan 2,3 --route vendor", true},
      {"run add 1,2 -0.0,3 --route vendor", true},
      {"run add 1,1e-40 2,3 --route vendor", true},
      {"compare add --size 1000 --input special --route vendor", true},
      {"run add 1,inf 2,0 --route vendor", false},
      {"run add 1,nan 2,3 --route cuda", false},
      {"compare add --size 1000 --route vendor", false},
      {"compare add --size 1000 --input special --route cuda", false}};
  for (const auto& row : excused) {
    INFO(row.first);
    said = run_line(row.first + " --type f32", gpu.backends);
    CHECK(said.code == (row.second ? exit_usage : exit_mismatch));
    CHECK(mentions(said.out, "its own rules") == row.second);
  }
}

TEST_CASE_FIXTURE(FakeRun, "a size that cannot fit is refused before any allocation, naming the largest that does") {
  for (const char* size : {"4294967297", "65536x65537", "2^56"}) {
    CHECK(compare_add(std::string("--route cuda --size ") + size) == exit_usage);
    CHECK(mentions(said.err, "the largest size that fits is"));
  }
  CHECK(gpu.allocations == 0);

  CHECK(compare_add("--route vulkan --variant per-element --limit binding=4000 --size 1000,1001") == exit_ok);
  CHECK(row("vulkan", 1000, "per-element").status == Status::pass);
  CHECK(row("vulkan", 1001, "per-element").status == Status::unsupported);
  CHECK(row("vulkan", 1001, "per-element").reason.ends_with("the largest size that fits is 1000"));
}

TEST_CASE_FIXTURE(FakeRun, "running out of device memory in one case does not end the sweep") {
  bool started = false;  // by then the timer has its own memory
  gpu.before_kernel = [&](FakeLaunch&) { started = true; };
  gpu.on_allocate = [&](Api api, uint64_t bytes) {
    if (started && api == Api::cuda && bytes >= 1'200'000) throw Error(Failure::device, "out of memory");
  };
  CHECK(compare_add("--size 1000,100000,2000") == exit_device);
  CHECK(row("cuda", 100000).status == Status::error);
  CHECK(row("vulkan", 100000).status == Status::pass);
  CHECK(row("cuda", 2000).status == Status::pass);
  CHECK(mentions(said.err, "out of memory"));
}

TEST_CASE_FIXTURE(FakeRun, "an error while one API is timed leaves the other its time") {
  gpu.before_kernel = [](FakeLaunch& launch) {
    if (launch.api == Api::cuda && launch.timed) throw Error(Failure::device, "the graph did not launch");
  };
  CHECK(compare_add("--size 1000") == exit_device);
  CHECK(row("cuda").reason == "the graph did not launch");
  CHECK(row("vulkan").timing.value().median_us == 100);
}

TEST_CASE_FIXTURE(FakeRun, "a lasting fault ends the sweep with its rows kept, and --resume goes on") {
  Api api = Api::cuda;
  std::string fault = "an illegal memory access (cudaErrorIllegalAddress)";
  bool while_timed = false;
  SUBCASE("a sticky CUDA error") {}
  SUBCASE("a device that is lost while it is timed") {
    api = Api::vulkan;
    fault = "the device was lost (VK_ERROR_DEVICE_LOST)";
    while_timed = true;
  }
  gpu.before_kernel = [&](FakeLaunch& launch) {
    if (launch.api != api || launch.timed != while_timed || launch.buffers[0].size() != 2000) return;
    gpu.lasting_fault = fault;
    throw Error(Failure::device, fault);
  };
  CHECK(compare_add("--size 1000,2000,3000") == exit_device);
  CHECK(mentions(said.err, fault));
  CHECK(mentions(said.err, "--resume"));
  CHECK(!results.complete);
  CHECK(row("cuda", 1000).status == Status::pass);
  CHECK(row("cuda", 2000).status == Status::error);
  CHECK(!row("vulkan", 2000).timing);
  CHECK(results.results.size() == 8);

  gpu.lasting_fault.clear();
  CHECK(compare_add("--size 1000,2000,3000 --resume") == exit_device);
  CHECK(row("cuda", 3000).status == Status::pass);  // the deadly case came last

  gpu.lasting_fault.clear();
  gpu.before_kernel = [](FakeLaunch& launch) { launch.microseconds = 50; };
  CHECK(compare_add("--size 1000,2000,3000 --resume") == exit_ok);
  CHECK(results.complete);
  CHECK(results.results.size() == 12);
  CHECK(results.ratios.size() == 9);
  CHECK(std::count(results.machine.command.begin(), results.machine.command.end(), '\n') == 1);  // two commands
  CHECK(row("cuda", 1000).timing.value().median_us == 100);
  CHECK(row("cuda", 2000).timing.value().median_us == 50);
}

TEST_CASE_FIXTURE(FakeRun, "--resume leaves alone a file that it cannot go on from") {
  REQUIRE(compare_add("--size 1000 --resume") == exit_ok);
  const std::string first = read_whole_file(json);
  CHECK(compare_add("--size 2000 --resume --seed 2") == exit_usage);
  CHECK(mentions(said.err, "--seed '1'"));
  CHECK(read_whole_file(json) == first);

  write_whole_file(json, R"({"schema": 2})");
  said = run_line("compare add --resume --json " + json, gpu.backends);
  CHECK(said.code == exit_usage);
  CHECK(mentions(said.err, json + ": it has schema 2, from a newer twinbench"));
  CHECK(read_whole_file(json) == R"({"schema": 2})");
}

TEST_CASE("bad usage is refused, with its cause, before any work") {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"comapre", "unknown command 'comapre'"},
      {"compare ad", "unknown algorithm 'ad'"},
      {"compare add --sise 10", "no option --sise"},
      {"compare add --size", "--size"},
      {"compare add --json --hot", "--json needs a value"},
      {"compare add --size -5", "'-5' is not a count"},
      {"compare add --size 10,,20", "empty item"},
      {"compare add --type f8", "unknown type 'f8'"},
      {"compare add --route opencl", "unknown route 'opencl'"},
      {"compare add --input bumpy", "'bumpy'"},
      {"compare add --variant blelloch", "unknown add variant 'blelloch'"},
      {"compare add --op max", "--op applies only to reduce and scan"},
      {"compare stencil --weights 1", "--weights takes"},
      {"compare add --seed 1 --seed 2", "more than once"},
      {"compare add --size 10 --set add.thraeds=128", "add.thraeds"},
      {"compare add --size 10 --set add.threads=100", "not a valid value"},
      {"compare add --limit groups=0", "at least 1"},
      {"compare add --max-time nan", "not a finite number"},
      {"compare reduce --op min --size 0", "an empty array has no min"},
      {"compare add --resume", "--resume needs --json"},
      {"compare add --json /no/such/folder/r.json", "cannot write /no/such/folder/r.json"},
      {"compare add --csv .", "Is a directory"},
      {"doctor now", "did not expect 'now'"},
  };
  for (const auto& refusal : refusals) {
    FakeGpu gpu;
    const Transcript said = run_line(refusal.first, gpu.backends);
    INFO(refusal.first, " said ", said.err);
    CHECK(said.code == exit_usage);
    CHECK(mentions(said.err, refusal.second));
    CHECK(gpu.allocations == 0);
  }
}

TEST_CASE("every command has help with examples, and list names every variant") {
  for (const Command& command : commands()) {
    const Transcript help = run_line(command.name + " --help");
    CHECK(help.code == exit_ok);
    CHECK(mentions(help.out, command.examples.at(0)));
    CHECK(mentions(run_line("--help").out, command.summary));
  }
  for (const Algorithm& algorithm : algorithms()) {
    const std::string details = run_line("list " + algorithm.name).out;
    for (const Variant& variant : algorithm.variants) CHECK(mentions(details, variant.idea));
  }
}

TEST_CASE("compare checks and times every route of this machine") {
  const ScratchFolder folder;
  const Transcript said =
      run_line("compare scan --size 1001 --max-time 0 --breakdown --hot --tuning none --json " + folder / "r.json");
  INFO(said.err);
  REQUIRE(said.code == exit_ok);
  const Results results = read_results(folder / "r.json");
  CHECK(results.results.size() >= 3);
  for (const Result& row : results.results) {
    CHECK(row.timing.value().median_us > 0);
    CHECK(row.bytes == 8008);
    CHECK((row.route == "fragment") == (row.variant == "legacy" && row.pack_us > 0));
  }
  CHECK(mentions(said.out, "SOFTWARE") == results.machine.software_device);
}

TEST_CASE("a matrix product's rows have their rate of arithmetic") {
  const ScratchFolder folder;
  const Transcript said = run_line("compare matmul --size 20x30x40 --route cpu --detail --json " + folder / "r.json");
  const Result row = read_results(folder / "r.json").results.at(0);
  CHECK(row.operations == 48000);
  CHECK(mentions(said.out, "GFLOP/s"));

  Results edited = read_results(folder / "r.json");
  edited.results.at(0).timing.value().median_us = 0.001;
  write_whole_file(folder / "fast.json", to_json(edited));
  REQUIRE(run_line("report " + folder / "fast.json" + " --html " + folder / "r.html").code == exit_ok);
  CHECK(mentions(read_whole_file(folder / "r.html"), "48.0 TFLOP/s"));
}

TEST_CASE("a device that has drawn still times the whole of a compute plan") {
  const ScratchFolder folder;
  const std::string line = "compare add --size 2^18 --route vulkan,fragment --max-time 0 --breakdown --json ";
  REQUIRE(run_line(line + folder / "r.json").code == exit_ok);
  const Result row = read_results(folder / "r.json").results.at(0);
  // Only on a software device is the work, rather than the launch, most of the wall time.
  const double share = read_results(folder / "r.json").machine.software_device ? 0.01 : 0;
  CHECK(std::ranges::max(row.timing.value().samples_us) > share * row.breakdown.value().wall_us);
}

}  // namespace
}  // namespace twinbench::test
