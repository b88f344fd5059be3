// Reports, over made-up results.
#include "harness/report/report.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "harness/base/whole_file.hpp"
#include "tests/files/sample_run.hpp"
#include "tests/support/command_line.hpp"
#include "twinbench/algorithm.hpp"

namespace twinbench::test {
namespace {

TEST_CASE("report: the table has each API against the library, or else a copy") {
  const std::string text = results_markdown({{sample_run()}});
  CHECK(mentions(text,
                 "| scan f32 2^20 | 10.00 µs | 8.00 µs | 20.00 µs | 0.80 | CUB | 0.50 | 0.40 |\n"
                 "| scan f32 2^24 | 90.00 µs | 120.0 µs | 100.0 µs | 1.33 | CUB | 0.90 | 1.20 |\n"
                 "| stencil f32 2^24 | 100.0 µs | 100.0 µs |  | ~1.00 | copy | 1.25 | 1.25 |\n"));
}

TEST_CASE("report: the page starts with a verdict that follows the rows") {
  Results run = sample_run();
  std::string page = results_page({&run, 1});
  CHECK(mentions(page, "The outputs match: 8 of 8 checks passed."));
  CHECK(mentions(page, "bit-identical in 2 of 3 pairs; at worst, within 2 ULP"));
  CHECK(mentions(page, "CUDA is faster in 1 and Vulkan in 1; in 1 there is no clear difference"));
  CHECK(page.find("The outputs match") < page.find("<svg"));
  CHECK(mentions(page, "shaders/scan/tuned.comp"));
  for (const char* fetches : {"<script", "<link", "src=", "href=\"http", "url("}) CHECK(!mentions(page, fetches));

  run.results[0] = {.subject = run.results[0].subject,
                    .variant = "tuned",
                    .route = "cuda",
                    .status = Status::fail,
                    .reason = "3 are wrong"};
  run.complete = false;
  run.machine.software_device = true;
  page = results_page({&run, 1});
  for (const char* part :
       {"The outputs do not match: 1 of 8 checks failed.", "3 are wrong", "was cut short", "software on a CPU"})
    CHECK(mentions(page, part));
  CHECK(mentions(results_page({{Results{}}}), "Nothing was checked"));
}

TEST_CASE("report: the headline is the largest size, and pictures have names of their own") {
  const std::vector<Picture> pictures = results_pictures({{sample_run()}});
  std::string names;
  for (const Picture& picture : pictures) names += picture.name + " ";
  CHECK(names ==
        "headline ratios-scan-f32 ratios-stencil-f32 bandwidth-scan-f32 spread-scan-f32-2-24 spread-stencil-f32-2-24 ");
  for (const char* part : {">90.00 µs, 111%<", ">120.0 µs, 83%<", ">100.0 µs, 80%<", "Test GPU"})
    CHECK(mentions(pictures[0].svg, part));
  CHECK(!mentions(pictures[0].svg, "2^20"));

  Results matrices;
  for (const Shape& shape : {Shape{8, 8}, Shape{32, 2}}) {
    matrices.results.push_back(sample_run().results[0]);
    matrices.results.back().subject.shape = shape;
  }
  CHECK(mentions(results_pictures({&matrices, 1})[0].svg, "8x8"));
}

TEST_CASE("report: files merge by GPU and driver, and no run hides another") {
  std::vector<Results> runs{sample_run(), sample_run("Other GPU"), sample_run(), sample_run()};
  runs[3].machine.apis[1].driver = "590";
  const std::string text = results_markdown(runs);
  CHECK(text.find("**Test GPU, driver 580**") == text.rfind("**Test GPU, driver 580**"));
  CHECK(text.find("scan f32 2^24, run 2") < text.find("**Other GPU, driver 580**"));
  CHECK(mentions(text, "**Test GPU, driver 590**"));
  CHECK(mentions(results_page(runs), "Across GPUs"));
}

TEST_CASE("report: a file that several commands filled keeps its ladder and its commands in order") {
  Results run = sample_run();
  run.machine.command = "twinbench compare\ntwinbench compare scan";
  run.results.push_back(run.results[0]);
  run.results.back().variant = find_algorithm("scan").variants[0].name;
  run.results.back().timing = timing(900);
  const std::string page = results_page({&run, 1});
  CHECK(mentions(page, ">90.00 µs, 111%<"));
  CHECK(mentions(page, ">10.0×<"));
  CHECK(mentions(page, ">twinbench compare scan<"));
}

TEST_CASE("report: users' text stays text") {
  const std::string hostile = "<b x='\"'>&amp;|[a](b)\x1b\xff";
  Results run = sample_run(hostile);
  run.machine.command = run.machine.apis[1].driver = hostile;
  add_case(run, hostile, 8, {{"cuda", 1}, {"vulkan", 1}});
  run.results.back().notes = {hostile};
  const lessons::DataTable table{
      hostile, {hostile, hostile}, {{{hostile, 1}, {hostile, 2}}}, lessons::Chart{.series = {1}, .y_label = hostile}};
  const lessons::LessonResult lesson{{{hostile, hostile, hostile}}, {table}, {hostile}, hostile, hostile, {hostile}};

  std::vector<std::string> documents{results_page({&run, 1}, {{{hostile, "// " + hostile + "\n" + hostile}}}),
                                     lesson_page({&lesson, 1}, hostile), results_pictures({&run, 1})[0].svg};
  for (const std::string& document : documents) {
    CHECK(mentions(document, "&lt;b x=&#39;&quot;&#39;&gt;&amp;amp;|[a](b)??"));
    CHECK(!mentions(document, "<b "));
    CHECK(document.find_first_of("\x1b\xff") == std::string::npos);
  }
  CHECK(mentions(results_markdown({&run, 1}), "| &lt;b x='\"'>&amp;amp;\\|\\[a\\](b)?? f32 8 |"));
}

TEST_CASE("report: a lesson's CSV keeps numbers as numbers, and text as text") {
  const lessons::LessonResult lesson{
      .tables = {{"a, b", {"case", "CUDA"}, {{{"-x"}, {"-1.23", -1.2345}}, {{"y"}, {"-"}}}}}, .name = "banks"};
  CHECK(lesson_csv({&lesson, 1}) ==
        "lesson,status,table,row,column,value,caveats\n"
        "banks,pass,\"a, b\",1,case,'-x,\nbanks,pass,\"a, b\",1,CUDA,-1.2345,\n"
        "banks,pass,\"a, b\",2,case,y,\nbanks,pass,\"a, b\",2,CUDA,,\n");
}

TEST_CASE("report: the command writes what is asked, and never over its input") {
  const ScratchFolder folder;
  const std::string json = folder / "run.json";
  write_whole_file(json, to_json(sample_run()));
  CHECK(run_line("report " + json + " --html " + folder / "a.html --svg-dir " + folder / "figures").code == exit_ok);
  CHECK(read_whole_file(folder / "a.html").starts_with("<!DOCTYPE html>"));
  CHECK(read_whole_file(folder / "figures/headline.svg").starts_with("<svg "));
  CHECK(run_line("report " + json + " --svg " + folder / "figures/headline.svg --svg-dir " + folder / "figures").code ==
        exit_ok);
  CHECK(run_line("report " + json + " --svg " + folder / "a.pdf").code == exit_usage);
  std::filesystem::create_symlink(json, folder / "figures/link");
  CHECK(mentions(run_line("report " + json + " --html " + folder / "figures/link").err, "is an input"));
  std::filesystem::rename(folder / "figures/link", folder / "figures/ratios-scan-f32.svg");
  CHECK(mentions(run_line("report " + json + " --svg-dir " + folder / "figures").err, "is an input"));
  CHECK(run_line("report " + json).out == results_markdown({{sample_run()}}));
}

TEST_CASE("report: a lead that the empty kernels explain is counted apart") {
  Results run = sample_run();
  run.machine.apis[0].floor_us = 4.5;  // Vulkan's is 2.5 µs less, and it leads by 2 µs.
  run.machine.apis[1].floor_us = 2;
  add_case(run, "add", 1 << 20, {{"cuda", 10}, {"vulkan", 7}});
  add_case(run, "add", 1 << 21, {{"cuda", 10}, {"vulkan", 11}});
  const std::string count = "CUDA is faster in 2 and Vulkan in 1; in 1 the difference is within launch cost, and in 1 ";
  CHECK(mentions(results_page({&run, 1}), count));
  std::swap(run.machine.apis[0], run.machine.apis[1]);
  CHECK(mentions(results_page({&run, 1}), count));
}

TEST_CASE("report: every caveat reaches every format, and only where it holds") {
  Results run{sample_run().machine};
  add_case(run, "scan", 1 << 20, {{"cuda", 10}, {"vulkan", 8}, {"vendor", 20}, {"fragment", 30}});
  add_case(run, "scan", 1 << 10, {{"cuda", 10}, {"vulkan", 8}, {"vendor", 20}, {"fragment", 30}});
  std::erase_if(run.results, [](const Result& row) { return row.route == "fragment"; });
  const auto formats_that_say = [&](std::string_view word) {
    std::string charts;
    for (const Picture& picture : results_pictures({&run, 1})) charts += picture.svg;
    const std::array documents{to_json(run), results_csv(run), results_markdown({&run, 1}), charts,
                               results_page({&run, 1}, {{{"a.cu", ""}}})};
    return std::ranges::count_if(documents,
                                 [&](const std::string& text) { return text.find(word) != std::string::npos; });
  };
  const auto check_caveat = [&](Caveat caveat, const auto& cause) {
    CAPTURE(name(caveat));
    const std::string word = caveat == Caveat::software ? "on a CPU" : std::string(name(caveat));
    CHECK(formats_that_say(word) == 0);
    cause();
    CHECK(formats_that_say(name(caveat)) == 5);
    if (caveat != Caveat::conversions) CHECK(mentions(results_pictures({&run, 1})[0].svg, std::string(name(caveat))));
  };
  for (const Caveat flag : {Caveat::noisy, Caveat::drift, Caveat::near_floor})
    check_caveat(flag, [&] { run.results[0].timing->flags.emplace_back(name(flag)); });
  check_caveat(Caveat::launch_cost, [&] {
    run.machine.apis[0].floor_us = 5;
    run.machine.apis[1].floor_us = 2;
  });
  check_caveat(Caveat::conversions, [&] {
    run.results.push_back(
        {.subject = run.results[0].subject, .route = "fragment", .timing = timing(30), .pack_us = 77});
  });
  check_caveat(Caveat::software, [&] { run.machine.software_device = true; });
  check_caveat(Caveat::cut_short, [&] { run.complete = false; });
  CHECK(mentions(results_markdown({&run, 1}), "plus pack 77.00 µs"));

  run.not_run = {{"cuda", "no driver"}};
  run.results[1].baseline = "cub::DeviceScan (CUB 3)";
  CHECK(formats_that_say("no driver") == 4);
  CHECK(formats_that_say("cub::DeviceScan (CUB 3)") == 4);
}

}  // namespace
}  // namespace twinbench::test
