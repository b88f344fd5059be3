// What only a real process can meet: Ctrl-C, a closed pipe, a full disk and a lack of memory. No device is opened.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "harness/base/whole_file.hpp"
#include "harness/results/results.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench::test {
namespace {

/// A sweep that prints more than a pipe holds, so that it cannot finish until the test reads on.
class Sweeping {
 public:
  static constexpr size_t cases = 200;

  ScratchFolder folder;
  std::string json = folder / "r.json";

  /// `before` is run by the shell first.
  void start(const std::string& before, const std::string& flags) {
    std::string script = before + R"( exec "$0" compare add --route cpu --detail --json "$1" 2>"$1.err" --size 1)";
    for (size_t size = 2; size <= cases; ++size) script += "," + std::to_string(size);
    std::vector<std::string> words{"sh", "-c", script + " " + flags,
                                   std::filesystem::read_symlink("/proc/self/exe").replace_filename("twinbench"), json};
    std::array<char*, 6> pointers{};
    for (size_t i = 0; i < words.size(); ++i) pointers.at(i) = words[i].data();

    std::array<int, 2> ends{};
    REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
    REQUIRE(fcntl(ends[0], F_SETPIPE_SZ, 4096) > 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const auto handler = std::signal(SIGINT, SIG_DFL);  // a test run in the background would pass on SIG_IGN
    const int failed = posix_spawnp(&child_, "sh", &actions, nullptr, pointers.data(), environ);
    std::signal(SIGINT, handler);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    output_ = ends[0];
    REQUIRE(failed == 0);
  }

  [[nodiscard]] bool read_some() const {
    std::array<char, 64> bytes{};
    return read(output_, bytes.data(), bytes.size()) > 0;
  }
  void stop_reading() { close(std::exchange(output_, -1)); }
  void interrupt() const { kill(child_, SIGINT); }

  /// The status as a shell gives it.
  int finish() {
    while (read_some()) {
    }
    stop_reading();
    int status = 0;
    REQUIRE(waitpid(child_, &status, 0) == child_);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  [[nodiscard]] std::string errors() const { return read_whole_file(json + ".err"); }

 private:
  pid_t child_ = 0;
  int output_ = -1;
};

TEST_CASE_FIXTURE(Sweeping, "a sweep that is cut short keeps its finished rows, and --resume does the rest") {
  start("", "");
  REQUIRE(read_some());
  SUBCASE("by Ctrl-C") {
    interrupt();
    CHECK(finish() == exit_interrupted);
    CHECK(mentions(errors(), "interrupted"));
  }
  SUBCASE("by a signal that arrives twice, as one from `timeout` does") {
    interrupt();
    for (int tries = 0; tries < 5000 && !mentions(errors(), "stopping"); ++tries) usleep(1000);
    interrupt();
    CHECK(finish() == exit_interrupted);
  }
  SUBCASE("by a closed pipe") {
    stop_reading();
    CHECK(finish() == exit_closed_pipe);
    CHECK(mentions(errors(), "standard output was closed"));
  }
  const Results cut = read_results(json);
  CHECK(!cut.complete);
  REQUIRE(!cut.results.empty());
  CHECK(cut.results.size() < cases);

  start("", "--resume");
  CHECK(finish() == exit_ok);
  const Results whole = read_results(json);
  CHECK(whole.complete);
  CHECK(whole.results.size() == cases);
  CHECK(whole.results[0].timing.value().median_us == cut.results[0].timing.value().median_us);
}

TEST_CASE_FIXTURE(Sweeping, "a file that cannot be written whole leaves the old one, and nothing half written") {
  write_whole_file(json, "earlier");
  start("ulimit -f 4;", "");
  CHECK(finish() == exit_usage);
  CHECK(mentions(errors(), "cannot write " + json));
  CHECK(read_whole_file(json) == "earlier");
  CHECK(!read_results(json + ".partial").complete);  // the first rows were few enough to fit
  CHECK(folder.entries() == 3);
}

TEST_CASE_FIXTURE(Sweeping, "a full disk is reported") {
  SUBCASE("under a result file") { start("", "--csv /dev/full"); }
  SUBCASE("under standard output") { start("", ">/dev/full"); }
  CHECK(finish() == exit_usage);
  CHECK(mentions(errors(), "No space left on device"));
  CHECK(!read_results(json).results.empty());
}

TEST_CASE("a reference too large for the host is refused, naming the largest size that fits") {
  const Transcript said = run_line("compare add --route cpu --size 2^50");
  CHECK(said.code == exit_usage);
  CHECK(mentions(said.err, "of host memory"));
  CHECK(mentions(said.err, "the largest size that fits is"));
}

}  // namespace
}  // namespace twinbench::test
