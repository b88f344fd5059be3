// Presenting the course with no GPU.
#include <doctest/doctest.h>

#include "harness/base/whole_file.hpp"
#include "harness/lessons/lesson.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench::lessons {
namespace {

using test::mentions, test::run_line;

TEST_CASE("saved lessons: each has a GPU's results, and asks the course's question") {
  const SavedLessons saved = parse_lessons(saved_results(), "saved").value();
  CHECK(to_json(saved.lessons, saved.command) == saved_results());
  std::string course = read_whole_file("docs/course.md");
  std::erase(course, '`');
  REQUIRE(saved.lessons.size() == all_lessons().size());
  for (size_t i = 0; i < saved.lessons.size(); ++i) {
    const Lesson& lesson = all_lessons()[i];
    CAPTURE(lesson.name);
    CHECK(mentions(course, "| twinbench lesson " + lesson.name + " | " + lesson.question + " |"));
    CHECK(saved.lessons[i].question == lesson.question);
    CHECK(saved.lessons[i].devices.size() == 2);
    CHECK(saved.lessons[i].mismatches.empty());
    CHECK(!saved.lessons[i].software);
  }
}

TEST_CASE("saved lessons: `lesson` and `report` show the same handout") {
  const test::ScratchFolder folder;
  const auto shown =
      run_line("lesson banks coalescing --saved --html " + folder / "a.html" + " --json " + folder / "a.json");
  CHECK(shown.code == 0);
  CHECK(mentions(shown.out, "H100"));
  CHECK(run_line("report " + folder / "a.json" + " --html " + folder / "b.html").code == 0);
  const std::string page = read_whole_file(folder / "a.html");
  CHECK(page == read_whole_file(folder / "b.html"));
  for (const char* part : {"Ask first: Which is the worst stride below 32?", "<svg", "shared_stride.comp"})
    CHECK_MESSAGE(mentions(page, part), part);
  CHECK(run_line("lesson banks --saved --device sim").code == 2);
  CHECK(run_line("report " + folder / "a.json" + " results/h100.json").code == 2);
}

TEST_CASE("saved lessons: a file without charts opens, and a broken one is refused") {
  const std::string start =
      R"({"schema": 1, "command": "", "lessons": [{"name": "banks", "status": "pass", "devices": [], "software_device": false,
      "checks": 1, "mismatches": [], "explanation": [], "tables": [{"title": "T", "headings": ["a", "b", "c"], )";
  const auto cells =
      parse_lessons(start + R"("rows": [["x", -1.5, null]]}]}]})", "f").value().lessons.at(0).tables.at(0).rows.at(0);
  CHECK(cells.at(0).text + cells.at(1).text + cells.at(2).text == "x-1.5-");
  CHECK_THROWS_AS(parse_lessons(start + R"("rows": [[1]]}]}]})", "f"), Error);
  CHECK_THROWS_AS(
      parse_lessons(
          start +
              R"("rows": [], "chart": {"kind": "bars", "series": [3], "y_label": "", "log_x": false, "log_y": false}}]}]})",
          "f"),
      Error);
}

TEST_CASE("show: --html has the twins side by side") {
  const test::ScratchFolder folder;
  CHECK(run_line("show reduce --variant sequential --html " + folder / "a.html").out.empty());
  const std::string page = read_whole_file(folder / "a.html");
  for (const char* part : {"reduce sequential", "sequential.cu", "sequential.comp", "class=\"phase\""})
    CHECK_MESSAGE(mentions(page, part), part);
}

}  // namespace
}  // namespace twinbench::lessons
