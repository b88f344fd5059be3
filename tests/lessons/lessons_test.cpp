// The lessons, run on this machine's devices; and the `lesson` command.
#include <doctest/doctest.h>

#include <set>

#include "harness/base/whole_file.hpp"
#include "harness/lessons/lesson.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/devices.hpp"
#include "twinbench/sources.hpp"

namespace twinbench::lessons {
namespace {

/// A real device whose downloads can be spoilt, as if every kernel were wrong.
class Unreliable final : public Device {
 public:
  Unreliable(std::unique_ptr<Device> real, const bool& spoil) : real_(std::move(real)), spoil_(spoil) {}

  [[nodiscard]] Device& real() const { return *real_; }
  [[nodiscard]] const Capabilities& capabilities() const override { return real_->capabilities(); }
  [[nodiscard]] uint64_t free_bytes() const override { return real_->free_bytes(); }
  Buffer allocate(uint64_t bytes) override { return real_->allocate(bytes); }
  void upload(Region target, const void* source) override { real_->upload(target, source); }
  void download(void* target, Region source) override {
    real_->download(target, source);
    if (spoil_) *static_cast<uint32_t*>(target) ^= 1U << 30;
  }
  void compile(const Plan& plan) override { real_->compile(plan); }
  std::unique_ptr<Prepared> prepare(const Plan& plan, const Memory& memory) override {
    return real_->prepare(plan, memory);
  }
  std::unique_ptr<Stopwatch> stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) override {
    return real_->stopwatch(untimed, timed, samples);
  }

 private:
  std::unique_ptr<Device> real_;
  const bool& spoil_;
};

Backend unreliable(Backend backend, const bool& spoil) {
  backend.open = [open = backend.open, &spoil](const DeviceOptions& options) {
    return std::make_unique<Unreliable>(open(options), spoil);
  };
  backend.probes = [probes = backend.probes](Device& device) {
    return probes(dynamic_cast<Unreliable&>(device).real());
  };
  return backend;
}

void check_tables(const LessonResult& findings) {
  size_t cells = 0;
  for (const DataTable& table : findings.tables) {
    INFO(table.title);
    for (const auto& row : table.rows) {
      REQUIRE(row.size() == table.headings.size());
      cells += row.size() - 1;
    }
    if (!table.chart) continue;
    for (const size_t series : table.chart->series) CHECK(series < table.headings.size());
  }
  CHECK(cells != 0);
}

/// Each passes its checks, and fails them when the device's answers are spoilt.
void try_lessons(const std::vector<std::string>& names, const std::vector<Route>& routes = {}) {
  bool spoil = false;
  const Backends backends{unreliable(built_backends()[0], spoil), unreliable(built_backends()[1], spoil)};
  const Machine machine({.routes = routes, .validate = test::flags().validation}, backends);
  for (const std::string& name : names) {
    INFO(name);
    spoil = false;
    const LessonResult findings = run_lesson(find_lesson(name), machine, 1);
    CHECK(findings.checks != 0);
    CHECK(join(findings.mismatches, "\n") == "");
    CHECK(findings.devices.size() == machine.devices().size());
    CHECK(findings.explanation.back().starts_with("This device is software") ==
          machine.devices().front()->capabilities().software);
    check_tables(findings);

    spoil = true;
    const LessonResult spoilt = run_lesson(find_lesson(name), machine, 1);
    CHECK_FALSE(spoilt.mismatches.empty());
    REQUIRE(spoilt.explanation.size() == 1);
    CHECK(spoilt.explanation.front().starts_with("A kernel gave a wrong answer"));
  }
  CHECK(machine.validation_messages() == 0);
}

TEST_CASE("lessons check their compute kernels" * doctest::test_suite("compute")) {
  try_lessons({"indexing", "divergence", "barriers", "atomics", "memory", "coalescing", "banks", "occupancy",
               "transfers", "launch", "floats"});
}

TEST_CASE("the three-routes lesson checks every route") { try_lessons({"three-routes"}); }

// Vulkan alone: an index that was spoilt on its way to CUDA would send a kernel out of bounds.
TEST_CASE("the interop lesson checks its pipeline") { try_lessons({"interop"}, {Route::vulkan}); }

TEST_CASE("every lesson kernel belongs to a lesson") {
  std::set<std::string> claimed;
  for (const Lesson& lesson : all_lessons()) {
    for (const std::string& kernel : lesson.kernels) claimed.insert("shaders/" + kernel + ".comp");
  }
  for (const SourceFile& file : kernel_sources()) {
    if (file.path.starts_with("shaders/lessons/")) CHECK_MESSAGE(claimed.contains(std::string(file.path)), file.path);
  }
}

using test::mentions;
using test::run_line;

TEST_CASE("lesson lists the lessons, and shows their twins") {
  const auto listed = run_line("lesson");
  CHECK(listed.code == exit_ok);
  for (const Lesson& lesson : all_lessons()) CHECK(mentions(listed.out, lesson.summary));

  const auto shown = run_line("lesson all --source");
  CHECK(shown.code == exit_ok);
  CHECK(mentions(shown.out, "cuda/kernels/lessons/shared_stride.cuh"));
  CHECK(mentions(shown.out, "shaders/lessons/shared_stride.comp"));
}

TEST_CASE("lesson prints and writes its findings") {
  const test::ScratchFolder folder;
  const auto ran = run_line("lesson indexing divergence --json " + folder / "a.json" + " --html " + folder / "a.html");
  CHECK(ran.code == exit_ok);
  CHECK(mentions(ran.out, "117, 0, 0"));
  CHECK(mentions(read_whole_file(folder / "a.json"), R"("status":"pass")"));
  CHECK(mentions(read_whole_file(folder / "a.html"), "<svg"));
  CHECK(mentions(read_whole_file(folder / "a.html"), "BRANCH_LEFT"));
}

TEST_CASE("lesson --small checks the kernels, and concludes nothing") {
  const auto ran = run_line("lesson divergence --small");
  CHECK(ran.code == exit_ok);
  CHECK(mentions(ran.out, "at these small sizes the figures say nothing"));
}

TEST_CASE("lesson refuses what it could not do, before it runs anything") {
  const auto refused = [](const std::string& line, const std::string& reason) {
    const auto ran = run_line(line);
    return ran.code == exit_usage && ran.out.empty() && mentions(ran.err, reason);
  };
  CHECK(refused("lesson banks bank", "unknown lesson 'bank'; choose from three-routes, indexing"));
  CHECK(refused("lesson banks --json /no/such/folder/lesson.json", "/no/such/folder"));
  CHECK(refused("lesson banks --route cpu", "not cpu"));
  CHECK(refused("lesson --source", "name a lesson"));
}

TEST_CASE("lesson goes on after one that passes a limit") {
  const auto ran = run_line("lesson memory indexing --limit texels=16");
  CHECK(ran.code == exit_usage);
  CHECK(mentions(ran.err, "lesson memory: needs 256 texels"));
  CHECK(mentions(ran.out, "gl_GlobalInvocationID"));
}

}  // namespace
}  // namespace twinbench::lessons
