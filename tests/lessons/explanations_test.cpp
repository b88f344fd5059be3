// What the lessons say, given made-up measurements on both sides of each threshold.
#include <doctest/doctest.h>

#include <cmath>

#include "harness/lessons/lesson.hpp"
#include "harness/report/lesson_text.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench::lessons {
namespace {

using test::mentions;

Sheet gpu(Api api, std::map<std::string, double> numbers) { return {{.api = api}, std::move(numbers)}; }

std::string explanation(const std::string& lesson, const std::vector<Sheet>& sheets) {
  return join(find_lesson(lesson).explain(sheets).explanation, "\n");
}

/// A lesson says `above` when `figure` over `base` reaches the threshold, and `below` when it does not.
struct Turn {
  const char* lesson;
  const char* figure;
  const char* base;  ///< Null for a count, which a software device can show too.
  double threshold;
  const char* above;
  const char* below;

  [[nodiscard]] Sheet sheet(Api api, double value) const {
    return base == nullptr ? gpu(api, {{figure, value}}) : gpu(api, {{figure, 40 * value}, {base, 40}});
  }
  [[nodiscard]] double just_below() const { return base == nullptr ? std::ceil(threshold) - 1 : 0.98 * threshold; }
};

constexpr const char* roomy = "threads=128 loads=1 shared=0 kept=1 gbps";
constexpr const char* running = "threads=128 loads=1 shared=0 kept=1 running";
constexpr const char* cramped = "threads=128 loads=1 shared=48 kept=1 gbps";

const std::vector<Turn> turns{
    {"three-routes", "reduce fragment us", "reduce kernel us", 1.25, "even without its packing", "kept up"},
    {"three-routes", "add fragment us", "add kernel us", 1.25, "a price of its own", "hardly slower"},
    {"indexing", "elsewhere", nullptr, 1, "ask gl_SubgroupID", "cut from the flat index"},
    {"indexing", "furthest", nullptr, 1, "did not start in the order", "habit"},
    {"indexing", "orders", nullptr, 2, "different orders", "the same order"},
    {"divergence", "run 1 us", "run 256 us", 1.3, "paid for both sides", "penalty does not show"},
    {"divergence", "run 32 us", "run 256 us", 1.3, "wider than 32", "whole warps agree"},
    {"barriers", "most wrong", nullptr, 1, "before its partner", "luck"},
    {"barriers", "within subgroup", nullptr, 1, "even within one warp", "how such a fault hides"},
    {"barriers", "with us", "without us", 1.15, "waits for the slowest", "others run"},
    {"atomics", "plain lost", nullptr, 1, "all counted", "wrong all the same"},
    {"atomics", "atomic us", "plain us", 1.5, "atomics on one address", "not the slow path"},
    {"atomics", "varying totals", nullptr, 1, "keep no order", "in one order"},
    {"memory", "dram ns", "shared ns", 4, "keeping on the chip", "may fit"},
    {"memory", "l1 ns", "shared ns", 2, "by hand pays", "never missing"},
    {"memory", "local ns", "registers ns", 3, "lives in global memory", "probably kept it"},
    {"memory", "constant gbps", "constant apart gbps", 2, "one word to a whole warp", "as ordinary memory"},
    {"memory", "texture gbps", "l1 gbps", 1.15, "as older textbooks say", "old advice"},
    {"coalescing", "stride 1 gbps", "stride 8 gbps", 2, "an eighth", "something other than memory"},
    {"coalescing", "stride 8 gbps", "stride 16 gbps", 1.4, "delivers them in pairs", "again by only"},
    {"coalescing", "stride 1 gbps", "offset 1 gbps", 1.15, "one more sector", "Older textbooks"},
    {"coalescing", "arrays one gbps", "structs one gbps", 1.5, "is a stride of 8", "no great gain"},
    {"coalescing", "arrays all gbps", "structs all gbps", 1.25, "Even when every field", "leaves unread"},
    {"banks", "stride 32 us", "stride 1 us", 2, "whole warp in one bank", "does not show the conflicts"},
    {"banks", "stride 33 us", "stride 1 us", 1.3, "no cure", "[32][33]"},
    {"banks", "stride 0 us", "stride 1 us", 1.3, "does not broadcast", "which is broadcast"},
    {"occupancy", roomy, "threads=32 loads=1 shared=0 kept=1 gbps", 1.15, "threads were slower", "threads cost little"},
    {"occupancy", roomy, "threads=128 loads=1 shared=0 kept=200 gbps", 1.15, "thread slowed", "thread cost little"},
    {"occupancy", roomy, cramped, 1.15, "a block slowed", "a block cost little"},
    {"occupancy", running, "threads=32 loads=1 shared=0 kept=1 running", 1.15, "part empty", "hardly fell"},
    {"occupancy", running, "threads=128 loads=1 shared=0 kept=200 running", 1.15, "fewer threads", "hardly fell"},
    {"occupancy", running, "threads=128 loads=1 shared=48 kept=1 running", 1.15, "crowds other blocks", "hardly fell"},
    {"occupancy", "threads=128 loads=16 shared=48 kept=1 gbps", cramped, 1.5, "only one way", "not the limit"},
    {"transfers", "pinned upload", "pageable upload", 1.2, "hidden copy", "stages as fast"},
    {"transfers", "write-combined upload", "pinned upload", 1.15, "need not be consulted", "promise a gain"},
    {"transfers", "pinned read", "on the device read", 3, "never read it", "probably share it"},
    {"transfers", "pinned read", "write-combined read", 3, "Never read results", "cached after all"},
    {"transfers", "pinned kernel", "pinned upload", 0.7, "zero-copy suits", "copy first"},
    {"transfers", "in order us", "apart us", 1.25, "copy engines", "did not overlap"},
    {"launch", "device long", "unsynchronised long", 2, "it timed the call", "the call itself waits"},
    {"launch", "synchronised short", "device short", 1.5, "there and back", "close to the device's"},
    {"launch", "one by one done", "recorded done", 1.25, "therefore a graph", "not what held them up"},
    {"launch", "driver next ms", "driver again ms", 2, "never time a first run", "cache is off"},
    {"floats", "divide inexact", nullptr, 1, "missed the nearest", "always gave the nearest"},
    {"floats", "sin ulp", nullptr, 16, "only its absolute error", "stayed within"},
    {"floats", "sin us", "sin fast us", 1.3, "what the accuracy costs", "for little"},
    {"interop", "65536 KiB host us", "65536 KiB shared us", 2, "moves no data", "saves little"},
    {"interop", "4 KiB shared us", "4 KiB host us", 1, "no faster", "Even for 4 KiB"},
    {"interop", "Vulkan, CUDA, Vulkan shared us", "Vulkan, Vulkan, Vulkan shared us", 1.25, "half-ported",
     "no reason to keep"},
};

TEST_CASE("a lesson's sentences follow its measurements") {
  for (const Turn& turn : turns) {
    INFO(std::string(turn.lesson), ": ", std::string(turn.figure));
    const std::string high = explanation(turn.lesson, {turn.sheet(Api::cuda, turn.threshold)});
    CHECK(mentions(high, turn.above));
    CHECK_FALSE(mentions(high, turn.below));
    const std::string low = explanation(turn.lesson, {turn.sheet(Api::cuda, turn.just_below())});
    CHECK(mentions(low, turn.below));
    CHECK_FALSE(mentions(low, turn.above));

    const std::string split =
        explanation(turn.lesson, {turn.sheet(Api::cuda, turn.threshold), turn.sheet(Api::vulkan, turn.just_below())});
    CHECK(mentions(split, turn.above) == (std::string(turn.lesson) != "three-routes"));  // only Vulkan can draw
    CHECK(mentions(split, turn.below));
    CHECK_FALSE(mentions(split, "{"));

    const std::string unmeasured = explanation(turn.lesson, {gpu(Api::cuda, {})});
    CHECK_FALSE(mentions(unmeasured, turn.above));
    CHECK_FALSE(mentions(unmeasured, turn.below));
  }
}

TEST_CASE("a lesson concludes nothing from a software device's times, but does from its counts") {
  for (const Turn& turn : turns) {
    INFO(std::string(turn.lesson), ": ", std::string(turn.figure));
    Sheet sheet = turn.sheet(Api::vulkan, turn.threshold);
    sheet.device.software = true;
    const std::string text = explanation(turn.lesson, {sheet});
    CHECK(mentions(text, turn.above) == (turn.base == nullptr));
    CHECK_FALSE(mentions(text, turn.below));
  }
}

TEST_CASE("a lesson's sentence quotes the figures that chose it") {
  const auto parity = [](Api api, double time) { return gpu(api, {{"run 1 us", time}, {"run 256 us", 100}}); };
  CHECK(mentions(explanation("divergence", {parity(Api::cuda, 197), parity(Api::vulkan, 205)}),
                 "by 1.97× in CUDA and 2.05× in Vulkan."));
  CHECK(mentions(explanation("divergence", {parity(Api::cuda, 197), parity(Api::vulkan, 197)}),
                 "by 1.97× in both APIs."));
  const std::string split = explanation("divergence", {parity(Api::cuda, 197), parity(Api::vulkan, 101)});
  CHECK(mentions(split, "by 1.97× in CUDA."));
  CHECK(mentions(split, "by only 1.01× in Vulkan,"));
  CHECK(mentions(explanation("divergence", {parity(Api::cuda, 197)}), "by 1.97×. Each"));
  CHECK(mentions(explanation("barriers", {gpu(Api::cuda, {{"most wrong", 7}}), gpu(Api::vulkan, {{"most wrong", 0}})}),
                 "no sum went wrong in Vulkan."));
}

TEST_CASE("the three-routes lesson compares the APIs only if it has both") {
  const auto sum = [](Api api, double time) { return gpu(api, {{"reduce kernel us", time}}); };
  CHECK(mentions(explanation("three-routes", {sum(Api::cuda, 100), sum(Api::vulkan, 120)}), "must spell out"));
  CHECK(mentions(explanation("three-routes", {sum(Api::cuda, 100), sum(Api::vulkan, 130)}), "1.30× the CUDA"));
  CHECK(mentions(explanation("three-routes", {sum(Api::cuda, 100), sum(Api::vulkan, 130)}), "the gap lies"));
  CHECK(mentions(explanation("three-routes", {sum(Api::cuda, 100), sum(Api::vulkan, 70)}), "the gap lies"));
  CHECK_FALSE(mentions(explanation("three-routes", {sum(Api::vulkan, 120)}), "the CUDA kernel's time"));
}

TEST_CASE("the occupancy lesson says when Vulkan has less shared memory to give") {
  const auto fits = [](Api api, double threads) {
    return gpu(api, {{"threads=128 loads=1 shared=48 kept=1 resident", threads}});
  };
  CHECK(mentions(explanation("occupancy", {fits(Api::cuda, 512), fits(Api::vulkan, 128)}), "only 0.250× as many"));
  CHECK(mentions(explanation("occupancy", {fits(Api::cuda, 512), fits(Api::vulkan, 512)}), "fitted 1× as many"));
  CHECK_FALSE(mentions(explanation("occupancy", {fits(Api::vulkan, 128)}), "as many"));
}

TEST_CASE("the floats lesson explains only the expressions that differed") {
  const std::string text = explanation("floats", {gpu(Api::cuda, {{"product differs", 1}, {"power differs", 0}}),
                                                  gpu(Api::vulkan, {{"product differs", 1}, {"power differs", 1}})});
  CHECK(mentions(text, "In CUDA and Vulkan, the compiler fused"));
  CHECK(mentions(text, "In Vulkan, pow(-2, 2)"));
  CHECK_FALSE(mentions(text, "flushed"));
  CHECK_FALSE(mentions(text, "Every expression"));
  CHECK(mentions(explanation("floats", {gpu(Api::vulkan, {{"power differs", 0}})}), "Every expression"));
}

TEST_CASE("the floats lesson notices when Vulkan errs as CUDA's fast functions do") {
  std::vector<Sheet> sheets{gpu(Api::cuda, {}), gpu(Api::vulkan, {})};
  CHECK_FALSE(mentions(explanation("floats", sheets), "same instructions"));
  for (const std::string function : {"divide", "sqrt", "exp", "sin"}) {
    sheets[0].numbers[function + " fast inexact"] = sheets[1].numbers[function + " inexact"] = 30;
  }
  CHECK(mentions(explanation("floats", sheets), "same instructions"));
  sheets[1].numbers["exp inexact"] = 29;
  CHECK_FALSE(mentions(explanation("floats", sheets), "same instructions"));
}

TEST_CASE("the transfers lesson says when there is no queue to overlap with") {
  CHECK(mentions(explanation("transfers", {gpu(Api::vulkan, {{"in order us", 9}})}), "no queue that only copies"));
  CHECK_FALSE(mentions(explanation("transfers", {gpu(Api::vulkan, {{"apart us", 9}})}), "no queue that only copies"));
}

TEST_CASE("a lesson's table has a column for each API that measured, and marks software") {
  Sheet software = gpu(Api::vulkan, {{"a us", 1234.56}, {"b us", 0.012345}});
  software.device.software = true;
  const std::vector<Sheet> sheets{gpu(Api::cuda, {{"a us", 2}, {"a regs", 31}}), software};
  const DataTable table =
      tabulate(sheets, "Title", {"row"}, {{{words("a")}, "a"}, {{words("b")}, "b"}}, {{"us", "µs"}, {"regs", "regs"}});
  CHECK(table.headings == std::vector<std::string>{"row", "CUDA µs", "Vulkan (software) µs", "CUDA regs"});
  CHECK(table.chart->series == std::vector<size_t>{1, 2});
  CHECK(table.rows[0][2].text == "1235");
  CHECK(table.rows[0][2].number == 1234.56);
  CHECK(table.rows[1][2].text == "0.0123");
  CHECK(table.rows[0][1].text == "2");
  CHECK_FALSE(table.rows[1][1].number.has_value());

  const LessonResult findings{
      .tables = {table}, .explanation = {"one two three"}, .checks = 3, .mismatches = {"word 7"}};
  const std::string text = to_text(findings, 8);
  CHECK(mentions(text, "one two\nthree\n"));
  CHECK(mentions(text, "word 7\n2 of 3 checks passed"));
  CHECK(mentions(to_json({&findings, 1}, ""), "\"status\":\"fail\""));
}

}  // namespace
}  // namespace twinbench::lessons
