// `check` and `tune` as a user runs them, the search, the tuning file, and the kernels that default plans use.
#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <thread>

#include "harness/base/twins.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/measure/saved_tuning.hpp"
#include "harness/report/terminal.hpp"
#include "harness/tune/search.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/fake_gpu.hpp"
#ifdef TWINBENCH_HAS_CUDA
#include "cuda/kernel_table.hpp"
#endif

namespace twinbench {
namespace {

struct Run {
  explicit Run(const std::string& line) {
    const test::Transcript said = test::run_line(line + " --route vulkan");
    status = said.code;
    text = said.out + said.err;
  }
  [[nodiscard]] bool says(const std::string& part) const { return test::mentions(text, part); }

  int status;
  std::string text;
};

TEST_CASE("check runs the table, chosen sizes or a soak, and says how many passed") {
  CHECK(Run("check add --variant tuned --type u32").status == exit_ok);
  CHECK(Run("check add --repeat 70 --size 2^14").says("70 passed, 0 failed"));
  CHECK(soak_case(find_problem("add"), {}, 20, 1, 0).task.shape !=
        soak_case(find_problem("add"), {}, 20, 1, 1).task.shape);

  const test::ScratchFolder folder;
  const std::string json = folder / "r.json";
  const Run run("check transpose --variant tuned --type f32 --size 64,3x5 --input sorted,special --json " + json);
  CHECK(run.says("4 passed, 0 failed"));
  const Results results = read_results(json);
  REQUIRE(results.results.size() == 4);
  CHECK(results.results[1].subject == Subject{"transpose", "f32", {8, 8}, "special"});
  CHECK(!results.results[1].timing);
}

TEST_CASE("check never passes what it did not run") {
  for (const char* size : {"4294967297", "65536x65537"}) {
    const Run run("check add --type u32 --size " + std::string(size) + " --limit allocation=2^20");
    CHECK(run.status == exit_usage);
    CHECK(run.says("0 passed"));
    CHECK(run.says("the largest size that fits is"));
  }
  CHECK(Run("check add --type u32 --size 9 --set add.treads=128").status == exit_usage);
  CHECK(Run("check stencil --type u32").status == exit_usage);
  CHECK(Run("check reduce --size 0 --op min").says("an empty array has no min"));
}

TEST_CASE("check refuses a small input whose options make it too large, before it makes any data") {
  for (const std::string algorithm : {"gather", "scatter"}) {
    const Run run("check " + algorithm + " --variant tuned --type f32 --size 10 --length 2^45");
    CHECK(run.status == exit_usage);
    CHECK(run.says("the limit is"));
    CHECK(!run.says("the host has no room"));
  }
}

TEST_CASE("the search follows the fastest candidate, and keeps to its budget") {
  const auto plan = [](const Tuning& settings) {
    PlanBuilder builder({}, settings);
    const uint32_t threads = builder.setting("threads", 1, {1, 2, 3, 4});
    require_at_most(uint64_t{threads} * builder.setting("items", 1, {1, 2, 3, 4}), 12, "slots");
    return builder.finish();
  };
  const auto measure = [](std::span<Candidate> candidates) {
    for (Candidate& one : candidates) one.median_us = 100 - 3 * one.plan.settings[0].value - one.plan.settings[1].value;
  };
  const std::vector<Candidate> few = search_settings(plan, measure, 9);
  CHECK(few.size() == 9);
  CHECK(few[0].settings.empty());
  CHECK(format_settings(std::ranges::min(few, {}, &Candidate::median_us).settings) == "items=3,threads=4");
  CHECK(search_settings(plan, measure, 100).size() == 15);
}

TEST_CASE("tuning never chooses a candidate that is fast but wrong") {
  const Variant variant{"tuned", "", {Type::f32}, [](PlanBuilder& plan, const Task& task, Views views) {
                          const uint32_t times = plan.setting("times", 64, {0, 1, 64});
                          for (uint32_t i = 0; i < times; ++i) {
                            find_algorithm("add").variant("tuned").plan(plan, task, views);
                          }
                        }};
  Timer timer({.hot = true, .max_seconds = 0.02}, 0);
  const Trial trial(find_problem("add"), {Type::f32, {1000}}, {});
  const SearchResult tuned = tune_variant(test::vulkan_device(), timer, trial, variant, 6);
  REQUIRE(tuned.candidates[1].settings == Tuning{{"times", 0}});
  CHECK(tuned.candidates[1].fault.starts_with("sum: 1000 of 1000 elements are wrong"));
  CHECK(tuned.settings != tuned.candidates[1].settings);
  CHECK(tuned.tuned_us <= tuned.default_us);
}

TEST_CASE_FIXTURE(test::FakeGpu, "tune checks a candidate again after timing it") {
  // Every candidate takes the same time, but those of Vulkan do nothing once they are timed.
  before_kernel = [](test::FakeLaunch& launch) { launch.skip = launch.api == Api::vulkan && launch.timed; };
  const test::ScratchFolder folder;
  const std::string file = folder / "tuning.json";
  const auto said = test::run_line("tune add --type u32 --size 1000 --candidates 2 --tuning " + file, backends);
  CHECK(said.code == exit_mismatch);
  CHECK(test::mentions(said.err, "in vulkan is wrong with the defaults"));
  const std::vector<TuningEntry> entries = parse_tuning(read_whole_file(file), file);
  REQUIRE(entries.size() == 1);
  CHECK(entries[0].api == "cuda");
}

TEST_CASE_FIXTURE(test::FakeGpu, "tune saves one API's winner although the other cannot run") {
  Failure failure = Failure::unsupported;
  SUBCASE("it passes a limit") {}
  SUBCASE("it faults") { failure = Failure::device; }
  before_kernel = [&](test::FakeLaunch& launch) {
    if (launch.api == Api::cuda) throw Error(failure, "not this one");
  };
  const test::ScratchFolder folder;
  const std::string file = folder / "tuning.json";
  const auto said = test::run_line("tune add --type u32 --size 1000 --candidates 2 --tuning " + file, backends);
  CHECK(said.code == (failure == Failure::device ? exit_device : exit_ok));
  CHECK(test::mentions(said.err, "not this one"));
  CHECK(parse_tuning(read_whole_file(file), file).at(0).api == "vulkan");
}

TEST_CASE_FIXTURE(test::FakeGpu, "check compares each Vulkan result with its own CUDA twin's") {
  const test::ScratchFolder folder;
  const std::string file = folder / "r.json";
  REQUIRE(test::run_line("check add --type u32 --size 5,9 --json " + file, backends).code == exit_ok);
  const Results results = read_results(file);
  CHECK(results.twins.size() == 2 * find_algorithm("add").variants.size());
  CHECK(std::ranges::all_of(results.twins, &TwinResult::identical));
}

TEST_CASE("tuning notices a write past a binding, which the driver would drop") {
  const Variant variant{"tuned", "", {Type::u32}, [](PlanBuilder& plan, const Task& task, Views views) {
                          const Task longer{task.type, {task.shape[0] + plan.setting("beyond", 0, {0, 3})}};
                          find_algorithm("add").variant("per-element").plan(plan, longer, views);
                        }};
  Timer timer({.hot = true, .max_seconds = 0}, 0);
  const Trial trial(find_problem("add"), {Type::u32, {1000}}, {});
  const SearchResult tuned = tune_variant(test::vulkan_device(), timer, trial, variant, 2);
  CHECK(tuned.defaults_right());
  CHECK(tuned.candidates.at(1).fault == "sum: written to as far as 12 bytes past its end\n");
}

TEST_CASE("runs that save to one tuning file at the same moment lose no entry") {
  const test::ScratchFolder folder;
  const std::string file = folder / "tuning.json";
  const auto save_many = [&](const char* gpu) {
    SavedTuning saved(file, {}, true);
    for (uint64_t size = 1; size <= 20; ++size) saved.save({gpu, "vulkan", "add", "f32", {size}});
  };
  {
    const std::jthread first(save_many, "one GPU");
    const std::jthread second(save_many, "another");
  }
  CHECK(parse_tuning(read_whole_file(file), file).size() == 40);
}

TEST_CASE("tune saves a file that later runs use and name, on that GPU, in that API and near that size") {
  const test::ScratchFolder folder;
  const std::string file = folder / "tuning.json";
  REQUIRE(Run("tune add --size 4096 --candidates 2 --max-time 0 --tuning " + file).status == exit_ok);
  std::vector<TuningEntry> entries = parse_tuning(read_whole_file(file), file);
  REQUIRE(entries.size() == 1);
  CHECK(entries[0].tuned_us > 0);
  entries[0].settings = {{"add.vectors", 4}};
  write_whole_file(file, tuning_to_json(entries));
  CHECK(Run("check add --type f32 --size 5000 --tuning " + file).says("come from " + file));

  SavedTuning saved(file);
  const Algorithm& add = find_algorithm("add");
  const auto settings = [&](const Capabilities& device, const Task& task, const Tuning& overrides = {}) {
    return format_settings(saved.settings(device, add, add.variant("tuned"), task, overrides));
  };
  const Capabilities device = test::vulkan_device().capabilities();
  Capabilities other_gpu = device;
  other_gpu.name += " Ti";
  Capabilities other_api = device;
  other_api.api = Api::cuda;
  CHECK(settings(other_gpu, {Type::f32, {4096}}).empty());
  CHECK(settings(other_api, {Type::f32, {4096}}).empty());
  CHECK(settings(device, {Type::f64, {4096}}).empty());
  CHECK(settings(device, {Type::f32, {40000}}).empty());
  CHECK(saved.path_in_use().empty());
  CHECK(settings(device, {Type::f32, {30000}}) == "add.vectors=4");
  CHECK(settings(device, {Type::f32, {4096}}, {{"add.vectors", 2}}) == "add.vectors=2");
  CHECK(saved.path_in_use() == file);
}

TEST_CASE("runs that tune side by side keep each other's entries, and one that no longer fits is named once") {
  const test::ScratchFolder folder;
  const std::string file = folder / "tuning.json";
  SavedTuning first(file, terminal_progress(), true);
  SavedTuning second(file, terminal_progress(), true);
  TuningEntry entry =
      TuningEntry::about(test::vulkan_device().capabilities(), find_algorithm("add"), {Type::f32, {99}});
  entry.settings = {{"add.vectors", 3}};
  first.save(entry);
  entry.gpu = "Another GPU";
  second.save(entry);
  CHECK(parse_tuning(read_whole_file(file), file).size() == 2);

  const Run run("check add --variant tuned --type f32 --size 98,99,100 --tuning " + file);
  CHECK(run.status == exit_ok);
  REQUIRE(run.says("are not used"));
  CHECK(run.text.find("are not used") == run.text.rfind("are not used"));
}

TEST_CASE("a deeply nested tuning file is refused") {
  const std::string deep = std::string(200000, '[') + std::string(200000, ']');
  CHECK_THROWS_WITH(parse_tuning(R"({"tuning": )" + deep + R"(, "schema": 1})", "t.json"),
                    "t.json: entry 1: 'gpu' must be text");
}

TEST_CASE("a newer or damaged tuning file is refused by name, and left as it was") {
  const test::ScratchFolder folder;
  const std::string file = folder / "tuning.json";
  for (const auto& [text, cause] :
       {std::pair{R"({"schema": 2})", " is from a newer twinbench"},
        std::pair{R"({"schema": 1, "tuning": [{"gpu": 7}]})", ": entry 1: 'gpu' must be text"},
        std::pair{R"({"schema": 1, "results": []})", ": not a tuning file"},
        std::pair{R"({"schema": 1, "tun)", ": not a tuning file"}}) {
    write_whole_file(file, text);
    const Run run("tune add --tuning " + file);
    CHECK(run.status == exit_usage);
    CHECK(run.says(file + cause));
    CHECK(read_whole_file(file) == text);
  }
}

#ifdef TWINBENCH_HAS_CUDA
TEST_CASE("every default CUDA plan uses only kernels that were built ahead") {
  Capabilities h100 = typical_gpu();
  h100.api = Api::cuda;
  h100.limits.groups = {INT32_MAX, 65535, 65535};
  std::set<std::string> missing;
  size_t found = 0;
  const auto look_up = [&](const Algorithm& algorithm, const Variant& variant, const Task& task) {
    try {
      for (const Step& step : make_plan(algorithm, variant, task, h100).steps) {
        const Kernel& kernel = std::get<Dispatch>(step.work).kernel;
        const bool built = cuda::find_built_kernel(kernel.name, kernel.type, kernel.constants) != nullptr;
        found += built ? 1 : 0;
        if (!built) missing.insert(kernel.label());
      }
    } catch (const Error& error) {
      if (error.failure() != Failure::unsupported) throw;
    }
  };
  for (const Algorithm& algorithm : algorithms()) {
    const Problem& problem = find_problem(algorithm.name);
    for (const Variant& variant : algorithm.variants) {
      for (const Type type : variant.types) {
        std::vector<decltype(Task::options)> swept;
        for (TableCase& row : problem.cases(type, Depth::large)) {
          look_up(algorithm, variant, row.task);
          // The same options at the sizes of a benchmark, since planners choose their tiles by size.
          if (element_count(row.task.shape) < 1000 || row.task.shape.size() != problem.shape_for(4).size()) continue;
          if (std::ranges::count(swept, row.task.options) != 0) continue;
          swept.push_back(row.task.options);
          for (uint64_t count = 1 << 28; count > 1000; count -= count / 5) {
            row.task.shape = problem.shape_for(count);
            look_up(algorithm, variant, row.task);
          }
        }
      }
    }
  }
  CHECK(found > 0);
  for (const std::string& label : missing) FAIL_CHECK(label, " is not among its kernel's listed instances");
}
#endif

}  // namespace
}  // namespace twinbench
