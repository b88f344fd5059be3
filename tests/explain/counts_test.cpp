// `explain` as a user runs it, on the pairs of examples/gaps.
#include "harness/explain/explain.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::explain {
namespace {

using namespace port::fixture;

/// The command's JSON leaves the sources out, and the reader wants them.
Explanation explained(const std::string& subject, const std::string& flags) {
  Folder folder;
  const std::string path = subject.ends_with(".toml") ? in_quotes(example("../gaps/" + subject)) : subject;
  const Finished finished = run_command("explain " + path + " " + flags + " --json " + in_quotes(folder / "why.json"));
  REQUIRE_MESSAGE(finished.code == 0, finished.output);
  return parse_explanation(replaced(read_whole_file(folder / "why.json"), "{", R"({"sources": [],)"));
}

std::string line_of(const Cause& cause) { return split(read_source(cause.file), '\n').at(cause.line - 1); }

TEST_CASE("explain: the counts are those that can be worked out by hand" * unless_cuda_is_built()) {
  const Explanation strided = explained("strided.toml", "--device sim --size n=4096");
  for (const char* kind : {"global_load", "global_store"}) {
    CHECK(strided.total("cuda", kind).requests == 128);
    CHECK(strided.total("cuda", kind).transactions == 4 * 128);
    CHECK(strided.total("vulkan", kind).requests == 128);
    CHECK(strided.total("vulkan", kind).transactions == 32 * 128);
  }
  const Explanation banks = explained("banks.toml", "--device sim --size n=1024");
  CHECK(banks.total("cuda", "shared_load").transactions == 32 * 32);
  CHECK(banks.total("vulkan", "shared_load").transactions == 32 * 32 * 32);
  CHECK(banks.total("vulkan", "barrier").requests == 32);
  CHECK(banks.total("vulkan", "float").transactions == 1024 * (32 + 4));
  CHECK(banks.notes.empty());
}

TEST_CASE("explain: a large grid is sampled, scaled up, and said to be" * unless_cuda_is_built()) {
  const Explanation large = explained("divergence.toml", "--device sim --size n=2^20");
  CHECK(large.sides.at(1).groups == 4096);
  CHECK(large.sides.at(1).groups_counted < 4096);
  CHECK(large.total("vulkan", "global_load").requests == 1 << 15);
  check_says(join(large.notes, " "), {"Vulkan counts are sampled"});
}

TEST_CASE("explain: with no GPU it names a planted cause and its line, and none once that is mended" *
          unless_cuda_is_built()) {
  struct Planted {
    std::string pair, cause, route, line;
  };
  for (const Planted& planted : std::vector<Planted>{{"strided", "uncoalesced access", "vulkan", "x[at]"},
                                                     {"banks", "bank conflicts", "vulkan", "sum += tile"},
                                                     {"divergence", "divergence", "vulkan", "if (at"},
                                                     {"slow_math", "slow math functions", "cuda", "+= sinf("},
                                                     {"aliased", "repeated stores", "cuda", "y[i] +="}}) {
    CAPTURE(planted.pair);
    const Explanation slow = explained(planted.pair + ".toml", "--device sim --size n=2048");
    REQUIRE(!slow.causes.empty());
    CHECK(slow.causes[0].name == planted.cause);
    CHECK(slow.causes[0].route == planted.route);
    CHECK(slow.causes[0].basis == "counted");
    CHECK(slow.causes[0].us == 0);
    check_says(line_of(slow.causes[0]), {planted.line});
    CHECK(explained(planted.pair + ".toml", "--device sim --size n=2048 --size mended=1").causes.empty());
  }
}

TEST_CASE("explain: twins do the same work, and what both waste is no cause" * unless_cuda_is_built()) {
  CHECK(explained("reduce", "--variant interleaved --size 2^14 --device sim").causes.empty());
  const Explanation naive = explained("transpose", "--variant naive --size 64x64 --device sim");
  CHECK(naive.causes.empty());
  check_says(naive.summary.back(), {"Both sides have uncoalesced access"});
}

TEST_CASE("explain: a built-in algorithm, and its page") {
  const Explanation naive = explained("transpose", "--variant naive --size 128x128 --device sim --route vulkan");
  REQUIRE(!naive.causes.empty());
  CHECK(naive.causes[0].name == "uncoalesced access");
  CHECK(naive.verdict == "correct");

  Folder folder;
  const auto run = test::run_line(
      "explain transpose --variant shared-tile --size 64x64 --device sim --route vulkan --html " + folder / "why.html");
  CHECK(run.code == 0);
  check_says(run.out, {"bank conflicts", "no gap is measured"});
  check_says(read_whole_file(folder / "why.html"), {"passes a request", "line marked"});
  check_says(test::run_line("explain scan --variant all").err, {"one case"});
}

TEST_CASE("explain: on an NVIDIA GPU, it reads both machine codes and runs CUDA's binary under Vulkan" *
          doctest::test_suite("cuda")) {
  const Explanation banks = explained("banks.toml", "--size n=2^16");
  for (const SideProfile& side : banks.sides) {
    CHECK(side.time_us > 0);
    CHECK(side.kernels.at(0).mix.at("BAR") == 1);
    CHECK(side.kernels.at(0).shared_bytes >= 4096);
  }
  CHECK(banks.imported_us > 0);
  CHECK(banks.peaks.gflops > banks.peaks.special_gops);
}

}  // namespace
}  // namespace twinbench::explain
