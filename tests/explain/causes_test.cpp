// Splitting a gap, over made-up measurements.
#include "harness/explain/causes.hpp"

#include <doctest/doctest.h>

#include "harness/explain/machine_code.hpp"
#include "harness/explain/residency.hpp"
#include "harness/report/explanation_views.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench::explain {
namespace {

using test::mentions;

Explanation measured(double cuda_us, double vulkan_us) {
  const CompiledKernel kernel{"k", 256, 32, 0, 0, 8, "threads"};
  const double ratio = vulkan_us / cuda_us;
  return {.title = "k",
          .gpu = "a GPU",
          .sides = {{"cuda", 1, 1, cuda_us, 4, {kernel}}, {"vulkan", 1, 1, vulkan_us, 4, {kernel}}},
          .counts = {{"cuda", "k.cu", 3, "global_load", 100000, 400000, 3200000, 12800000},
                     {"vulkan", "k.comp", 7, "global_load", 100000, 400000, 3200000, 12800000}},
          .useful_bytes = 1 << 20,
          .peaks = {3200, 64000, 32000, 4000},
          .ratio = {ratio, ratio * 0.999, ratio * 1.001}};
}

Explanation split_up(Explanation explanation) {
  find_causes(explanation);
  double sum = explanation.unaccounted_us;
  for (const Cause& cause : explanation.causes) sum += cause.us;
  CHECK(sum == doctest::Approx(explanation.gap_us));
  return explanation;
}

TEST_CASE("explain: no gap has no cause, however the sources differ") {
  Explanation equal = measured(100, 101);
  equal.counts[1].transactions *= 8;
  equal = split_up(equal);
  CHECK(equal.causes.empty());
  CHECK(mentions(equal.summary.at(0), "no gap"));
}

TEST_CASE("explain: a gap that nothing points to is left unaccounted for") {
  const Explanation bare = split_up(measured(100, 150));
  CHECK(bare.causes.empty());
  CHECK(mentions(bare.summary.back(), "100%, is not accounted for"));
}

TEST_CASE("explain: a function that the driver has replaced is no cause") {
  Explanation slow = measured(100, 150);
  slow.counts.push_back({"vulkan", "k.comp", 8, "special", 1 << 22, 1 << 27, 1 << 27});
  slow.sides[1].kernels[0].mix = {{"MUFU", 1}};
  CHECK(split_up(slow).causes.at(0).name == "slow math functions");
  slow.sides[1].kernels[0].mix = {{"FMUL", 3}};
  CHECK(split_up(slow).causes.empty());
}

TEST_CASE("explain: each experiment gives its own cause, in µs") {
  Explanation slow = measured(100, 150);
  Cause wanted;
  SUBCASE("launch") {
    slow.sides[1].launch_us = 44;
    wanted = {"launch", "launch cost", 40, "measured"};
  }
  SUBCASE("source") {
    slow.counts[1].transactions = 3200000;
    wanted = {"source", "uncoalesced access", 28, "estimated", "", "", 7};
  }
  SUBCASE("runtime") {
    slow.sides[1].kernels[0] = {"k", 256, 32, 24576, 0, 2, "shared memory"};
    slow.crowded_us = 147;
    slow.held_back = {{0, 0}};
    slow.imported_us = 300;
    wanted = {"runtime", "lost occupancy", 47, "measured"};
  }
  SUBCASE("compiler") {
    slow.imported_us = 101;
    wanted = {"compiler", "the compiler's code", 50, "measured"};
  }
  SUBCASE("spill") {
    slow.sides[1].kernels[0].local_bytes = 128;
    slow.counts.push_back({"vulkan", "k.comp", 9, "local", 10, 0, 320});
    wanted = {"compiler", "a spill", 50, "estimated", "", "", 9};
  }
  slow = split_up(slow);
  REQUIRE(!slow.causes.empty());
  const Cause& found = slow.causes[0];
  CHECK(std::tie(found.kind, found.name, found.basis, found.line) ==
        std::tie(wanted.kind, wanted.name, wanted.basis, wanted.line));
  CHECK(found.us == doctest::Approx(wanted.us));
  CHECK(mentions(slow.summary.at(1), wanted.name));
}

TEST_CASE("explain: lost occupancy is laid to all the shaders whose twins were held back") {
  Explanation slow = measured(100, 150);
  const CompiledKernel alike{"alike", 512, 128, 0, 0, 1, "registers"};
  // CUDA uses one kernel for two steps that have a shader each.
  slow.sides[0].kernels = {alike, {"lists", 128, 60, 8196, 0, 8, "registers"}};
  slow.sides[1].kernels = {alike, alike, {"lists", 128, 60, 8196, 0, 6, "shared memory"}};
  slow.crowded_us = 147;
  slow.held_back = {{1, 2}};
  const Cause one = split_up(slow).causes.at(0);
  CHECK(one.evidence.starts_with("lists keeps about 768 threads"));
  CHECK(!mentions(one.evidence, "together"));

  slow.sides[0].kernels.push_back({"split", 512, 64, 33808, 0, 2, "registers"});
  set_residency(slow.sides[1].kernels.emplace_back(CompiledKernel{"split", 512, 79, 33808}), Api::vulkan, "sm_90");
  slow.held_back.emplace(2, 3);
  const Cause several = split_up(slow).causes.at(0);
  CHECK(several.evidence.starts_with("lists keeps about 768 threads"));
  CHECK(mentions(several.evidence,
                 "split keeps about 512 threads on a multiprocessor, for its 79 registers and 33.0 KiB"));
  CHECK(mentions(several.evidence, "the share of each was not measured"));
  CHECK(mentions(several.advice, "less shared memory"));
  CHECK(mentions(several.advice, "fewer values"));
}

TEST_CASE("explain: the page has a roofline, and a user's text stays text") {
  Explanation slow = measured(100, 150);
  slow.title = "<script>";
  slow.counts.push_back({"cuda", "k.cu", 3, "float", 10, 640, 320});
  slow.sources = {{"cuda", "k.cu", "a\nb\nif (a <script> b)\n"}};
  const std::string page = explanation_page(split_up(slow), "<script>");
  CHECK(mentions(page, "Roofline"));
  CHECK(mentions(page, "4 sectors a request"));
  CHECK(!mentions(page, "<script>"));
}

TEST_CASE("explain: resident workgroups, by each limit") {
  const auto resident = [](CompiledKernel kernel, Api api) {
    set_residency(kernel, api, "sm_90");
    return std::to_string(kernel.resident) + " " + kernel.limited_by;
  };
  CHECK(resident({"", 256, 32}, Api::cuda) == "8 threads");
  CHECK(resident({"", 32, 16}, Api::cuda) == "32 workgroups");
  CHECK(resident({"", 256, 65}, Api::cuda) == "3 registers");
  CHECK(resident({"", 128, 32, 24576}, Api::cuda) == "9 shared memory");
  CHECK(resident({"", 128, 32, 24576}, Api::vulkan) == "2 shared memory");
  CHECK(resident({"", 128, 32, shared_bytes_for(3, "sm_90")}, Api::cuda) == "3 shared memory");
}

TEST_CASE("explain: machine code") {
  const std::map<std::string, uint32_t> mix{{"FFMA", 2}, {"LDG.128", 1}, {"EXIT", 1}};
  CHECK(instruction_mix("0000  LDG.E.128 R4, desc[UR4][R2.64]\n0010  FFMA R1, R2, R3, R4\n0020  @!P0 FFMA.FTZ R1, R2, "
                        "R3, R4\n0030  EXIT\n") == mix);
  for (const std::string_view cache : {"", "a header", "header\x28\xb5\x2f\xfd and no frame"}) {
    CHECK_THROWS_AS(code_in_pipeline_cache(std::as_bytes(std::span(cache))), Error);
  }
}

}  // namespace
}  // namespace twinbench::explain
