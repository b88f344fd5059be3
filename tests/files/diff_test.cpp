// `diff`, over made-up results.
#include <doctest/doctest.h>

#include "harness/base/whole_file.hpp"
#include "tests/files/sample_run.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench::test {
namespace {

/// Two equal runs of one build. The first row takes 90 µs.
struct TwoRuns {
  TwoRuns() { before.machine.commit = after.machine.commit = "abc"; }
  Transcript diff(const std::string& flags = "") const {
    write_whole_file(folder / "old.json", to_json(before));
    write_whole_file(folder / "new.json", to_json(after));
    return run_line("diff " + folder / "old.json " + folder / "new.json" + flags);
  }
  Transcript diff_with(const Timing& changed, const std::string& flags = "") {
    after.results[0].timing = changed;
    return diff(flags);
  }

  ScratchFolder folder;
  Results before = sample_run();
  Results after = sample_run();
};

TEST_CASE_FIXTURE(TwoRuns, "diff: only changes beyond the noise count") {
  CHECK(diff_with(timing(90.5)).out.starts_with("Rows compared: 8. Changed: 0."));
  CHECK(diff_with(timing(99, 0.5)).out.starts_with("Rows compared: 8. Changed: 0."));
  CHECK(mentions(diff_with(timing(45)).out, "-50.0%"));
  CHECK(diff_with(timing(45)).code == exit_ok);
  CHECK(diff_with(timing(93)).code == exit_ok);
  CHECK(diff_with(timing(93), " --threshold 2%").code == exit_mismatch);
  CHECK(diff_with(timing(99)).code == exit_mismatch);
  CHECK(diff_with(timing(99), " --threshold 11").code == exit_ok);
  CHECK(mentions(diff_with(summarise({200})).out, "Too few samples to tell: 1."));
  after = {};
  CHECK(diff().code == exit_usage);
}

TEST_CASE_FIXTURE(TwoRuns, "diff: a file that is cut short, or has a failed or missing row, never passes") {
  REQUIRE(diff().code == exit_ok);
  std::string cause = "FAILED";
  SUBCASE("the new one is cut short") {
    after.complete = false;
    cause = "new.json was cut short";
  }
  SUBCASE("the old one is cut short") {
    before.complete = false;
    cause = "old.json was cut short";
  }
  SUBCASE("a row is missing") {
    after.results.pop_back();
    cause = "Missing: 1.";
  }
  SUBCASE("a row came to fail") { after.results[0].status = Status::fail; }
  SUBCASE("a row no longer runs") { after.results[0].status = Status::unsupported; }
  SUBCASE("a row still fails") { before.results[0].status = after.results[0].status = Status::error; }
  SUBCASE("a new row fails") { after.results.push_back({.route = "cuda", .status = Status::fail}); }
  SUBCASE("a case that `check` ran on two seeds fails on the second") {
    before.results.push_back(before.results[0]);
    after.results.push_back(before.results[0]);
    after.results.back().status = Status::fail;
  }
  const Transcript said = diff(" --threshold 1000");
  CHECK(said.code == exit_mismatch);
  CHECK(mentions(said.out, cause));
}

TEST_CASE_FIXTURE(TwoRuns, "diff: a row that was mended or added passes") {
  before.results[0].status = Status::fail;
  before.results.pop_back();
  CHECK(diff().code == exit_ok);
}

TEST_CASE_FIXTURE(TwoRuns, "diff: a row that slowed no more than the copy beside it is no regression") {
  after.machine.commit = "def";
  after.results[0].copy_us *= 1.25;
  CHECK(diff_with(timing(110)).code == exit_ok);
  CHECK(mentions(diff().out, "within the noise between the runs"));
  CHECK(diff_with(timing(120)).code == exit_mismatch);
  after.machine.apis[0].driver = "590";  // A driver that slows everything is a cause, not noise.
  CHECK(diff_with(timing(110)).code == exit_mismatch);
}

TEST_CASE_FIXTURE(TwoRuns, "diff: one build's unsteady times must move far to be a regression") {
  std::string caveat = "noisy";
  SUBCASE("a noisy row") { before.results[0].timing->flags = {"noisy"}; }
  SUBCASE("a software device") {
    before.machine.software_device = after.machine.software_device = true;
    caveat = "software";
  }
  const Transcript said = diff_with(timing(125));
  CHECK(said.code == exit_ok);
  CHECK(mentions(said.out, caveat));
  CHECK(mentions(said.out, "one commit"));
  CHECK(diff_with(timing(180)).code == exit_mismatch);
  after.machine.commit = "def";
  CHECK(diff_with(timing(125)).code == exit_mismatch);
}

TEST_CASE_FIXTURE(TwoRuns, "diff: on a software device, any copy that moved shows how far a time can move") {
  before.machine.software_device = after.machine.software_device = true;
  after.results.back().copy_us /= 2;
  CHECK(diff_with(timing(250)).code == exit_ok);
  CHECK(diff_with(timing(300)).code == exit_mismatch);
  after.results[0].timing->samples_us[0] = 90;
  CHECK(diff().code == exit_ok);
}

}  // namespace
}  // namespace twinbench::test
