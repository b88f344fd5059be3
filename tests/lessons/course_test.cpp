// The course's exercises, marked as `port` marks them, and the commands that the course gives.
#include "harness/lessons/lesson.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

fs::path course() { return fs::path(example("")).parent_path().parent_path() / "course"; }

Names exercises() {
  Names found;
  for (const auto& entry : fs::directory_iterator(course())) {
    if (fs::exists(entry.path() / "pair.toml")) found.push_back(entry.path().filename().string());
  }
  REQUIRE_FALSE(found.empty());
  return found;
}

TEST_CASE("each exercise fails as it is handed out, and is correct with its solution" *
          doctest::test_suite("compute")) {
  for (const std::string& exercise : exercises()) {
    INFO(exercise);
    check_verdict(Loaded(course() / exercise / "pair.toml").judge(), Verdict::wrong);

    Folder folder;
    for (const char* file : {"kernel.cu", "kernel.comp"}) {
      folder.write(file, read_whole_file(course() / "solutions" / exercise / file));
    }
    const std::string pair = folder.write("pair.toml", read_whole_file(course() / exercise / "pair.toml"));
    check_verdict(Loaded(pair).judge(), Verdict::correct);
  }
}

TEST_CASE("the course has every lesson, in order, and every exercise") {
  const std::string text = read_whole_file(course() / "../../docs/course.md");
  size_t place = 0;
  for (const lessons::Lesson& lesson : lessons::all_lessons()) {
    place = text.find("lesson " + lesson.name + "`", place);
    REQUIRE_MESSAGE(place != std::string::npos, lesson.name);
  }
  for (const std::string& exercise : exercises()) check_says(text, {"examples/course/" + exercise});
}

}  // namespace
}  // namespace twinbench::port::fixture
