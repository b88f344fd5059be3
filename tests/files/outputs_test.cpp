// No command replaces a file that it reads, and no run that failed to finish replaces an earlier one's results.
#include "harness/cli/outputs.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "tests/support/command_line.hpp"

namespace twinbench::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("outputs: an input is kept under any of its names, whether it is read before or after") {
  const ScratchFolder folder;
  const std::string input = folder / "data";
  write_whole_file(input, "kept");
  fs::create_hard_link(input, folder / "hard");
  fs::create_symlink("data", folder / "soft");
  fs::create_directory_symlink(".", folder / "here");
  for (const char* other_name : {"data", "./data", "hard", "soft", "here/here/soft"}) {
    CAPTURE(other_name);
    {
      const FileGuard guard;
      read_whole_file(input);
      CHECK_THROWS_AS(reserve_output(folder / other_name), Error);
      CHECK_THROWS_AS(write_whole_file(folder / other_name, "lost"), Error);
    }
    const FileGuard guard;
    reserve_output(folder / other_name);
    CHECK_THROWS_AS(read_whole_file(input), Error);
  }
  CHECK(read_whole_file(input) == "kept");
}

TEST_CASE("outputs: a file that is redirected to standard input is an input") {
  const ScratchFolder folder;
  write_whole_file(folder / "data", "kept");
  const int usual = dup(STDIN_FILENO);
  const int file = open((folder / "data").c_str(), O_RDONLY);
  dup2(file, STDIN_FILENO);
  const FileGuard guard;
  CHECK(read_whole_file("-") == "kept");
  CHECK_THROWS_AS(write_whole_file(folder / "data", "lost"), Error);
  dup2(usual, STDIN_FILENO);
  close(usual);
  close(file);
}

TEST_CASE("outputs: two cannot share a file, but one can be written again, or read for an update") {
  const ScratchFolder folder;
  fs::create_symlink("new", folder / "link");
  const FileGuard guard;
  reserve_output(folder / "new", OutputUse::update);
  for (const char* other_name : {"new", "./new", "link"}) CHECK_THROWS_AS(reserve_output(folder / other_name), Error);
  write_whole_file(folder / "new", "first");
  CHECK(read_whole_file(folder / "new") == "first");
  write_whole_file(folder / "new", "second");
  CHECK_THROWS_AS(write_whole_file(folder / "link", "third"), Error);
  for (int i = 0; i < 2; ++i) CHECK_NOTHROW(reserve_output("/dev/null"));
}

TEST_CASE("outputs: updates under a lock lose nothing, and leave no lock behind") {
  const ScratchFolder folder;
  write_whole_file(folder / "tally", "");
  const auto add_marks = [&] {
    for (int i = 0; i < 20; ++i) {
      const FileLock lock(folder / "tally", FileLock::IfHeld::wait);
      write_whole_file(folder / "tally", read_whole_file(folder / "tally") + "|");
    }
  };
  std::thread other(add_marks);
  add_marks();
  other.join();
  CHECK(read_whole_file(folder / "tally").size() == 40);
  CHECK(folder.entries() == 1);
}

TEST_CASE("outputs: a name that promises another format is refused") {
  const ScratchFolder folder;
  const auto reserve = [&](const std::string& flag, const std::string& file) {
    return reserve_document({.flags = {{flag, {folder / file}}}}, flag);
  };
  CHECK_THROWS_AS(reserve("--svg", "x.pdf"), Error);
  CHECK_THROWS_AS(reserve("--svg", "x.PNG"), Error);
  CHECK_THROWS_AS(reserve("--csv", "x.xlsx"), Error);
  CHECK_THROWS_AS(reserve("--json", "x.json.gz"), Error);
  CHECK_THROWS_AS(reserve("--markdown", "x.html"), Error);
  for (const char* file : {"x.html", "x.HTM", "x.txt", "x", "run-1.2"}) CHECK_NOTHROW(reserve("--html", file));
}

struct EarlierRun {
  static Results rows(std::initializer_list<uint64_t> sizes, bool complete, Status status = Status::pass) {
    Results results{.complete = complete};
    for (const uint64_t size : sizes)
      results.results.push_back({.subject = {"add", "f32", {size}}, .route = "vulkan", .status = status});
    return results;
  }
  [[nodiscard]] std::string contents() const {
    return read_whole_file(json) + read_whole_file(folder / "r.csv") + read_whole_file(folder / "r.html");
  }
  EarlierRun() {
    ResultFiles(arguments).write(rows({1, 2, 3}, true));
    resuming.flags["--resume"];
  }

  CapturedOutput said;
  ScratchFolder folder;
  std::string json = folder / "r.json";
  Arguments arguments{.flags = {{"--json", {json}}, {"--csv", {folder / "r.csv"}}, {"--html", {folder / "r.html"}}}};
  Arguments resuming = arguments;
};

TEST_CASE_FIXTURE(EarlierRun, "outputs: a run that ran nothing replaces nothing") {
  const std::string before = contents();
  Results refused = rows({4}, true, Status::unsupported);
  refused.results.push_back({.route = "cpu"});
  ResultFiles(arguments).write(refused);
  CHECK(contents() == before);
  CHECK(mentions(said.err, "left as it was, because nothing ran"));
  CHECK(folder.entries() == 3);

  ResultFiles(arguments).write(rows({4}, true, Status::fail));
  CHECK(read_results(json).results.at(0).status == Status::fail);
}

TEST_CASE_FIXTURE(EarlierRun, "outputs: a run that is cut short replaces nothing, and can be resumed") {
  const std::string before = contents();
  Results cut = rows({3, 4}, false);
  size_t rows_to_resume = 4;
  SUBCASE("by a kill, after a checkpoint") { ResultFiles(arguments).checkpoint(cut); }
  SUBCASE("in its own time") { ResultFiles(arguments).write(cut); }
  SUBCASE("of another build, whose rows cannot join the file's") {
    cut.machine.commit = "newer";
    ResultFiles(arguments).write(cut);
    CHECK_THROWS_AS(ResultFiles(resuming).resume({.commit = "newest"}), Error);
    rows_to_resume = 2;
  }
  CHECK(contents() == before);

  {
    ResultFiles files(resuming);
    Results all = files.resume(cut.machine).value();
    CHECK(all.results.size() == rows_to_resume);
    all.complete = true;
    files.write(all);
  }
  CHECK(read_results(json).results.size() == rows_to_resume);
  CHECK(folder.entries() == 3);
}

TEST_CASE_FIXTURE(EarlierRun, "outputs: a second run on the same file is refused until the first has ended") {
  fs::create_symlink("r.json", folder / "link.json");
  const Arguments second{.flags = {{"--json", {folder / "link.json"}}}};
  {
    const ResultFiles first(resuming);
    CHECK_THROWS_AS(ResultFiles{second}, Error);
  }
  CHECK_NOTHROW(ResultFiles{second});
}

}  // namespace
}  // namespace twinbench::test
