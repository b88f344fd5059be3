// What `report` writes for a paper, over made-up results and over the shipped ones.
#include "harness/report/study.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <regex>

#include "harness/base/whole_file.hpp"
#include "harness/report/markup.hpp"
#include "harness/report/report.hpp"
#include "harness/report/selection.hpp"
#include "tests/files/sample_run.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench::test {
namespace {

size_t rows_where(const std::string& conditions) {
  return report::select_rows({sample_run()}, split(conditions, ',')).at(0).results.size();
}

TEST_CASE("study: --where keeps the rows that meet every condition") {
  CHECK(rows_where("algorithm=scan") == 6);
  CHECK(rows_where("algorithm=scan,stencil") == 8);
  CHECK(rows_where("algorithm!=scan") == 2);
  CHECK(rows_where("algorithm=scan,size>=2^21") == 3);
  CHECK(rows_where("size<=1048576,route=cuda,vendor") == 2);
  CHECK(rows_where("size=2^24,variant=tuned") == 5);
  CHECK(report::select_rows({sample_run()}, {"route=cuda"}).at(0).ratios.empty());
  for (const char* wrong : {"scan", "colour=red", "type>=4", "size>2", "size=big", "algorithm=sort", "variant=naive"}) {
    CAPTURE(wrong);
    CHECK_THROWS_AS(rows_where(wrong), Error);
  }
}

TEST_CASE("study: geometric means, for each GPU") {
  const Ratio mean = report::geometric_mean(
      {{{2, 2 / std::exp(0.03), 2 * std::exp(0.03)}, {8, 8 / std::exp(0.04), 8 * std::exp(0.04)}}});
  CHECK(mean.value == doctest::Approx(4));
  CHECK(mean.high == doctest::Approx(4 * std::exp(0.025)));
  CHECK(mean.low == doctest::Approx(4 / std::exp(0.025)));

  std::vector runs{sample_run(), sample_run()};
  runs[1].machine.gpu = "Another";
  const Table table = report::Study(runs, {"algorithm"}).data();
  REQUIRE(table.rows.size() == 4);
  CHECK(table.rows[2][0].text.starts_with("Another"));
  CHECK(table.columns[3].heading == "vulkan_over_cuda");
  CHECK(std::stod(table.rows[0][3].text) == doctest::Approx(std::sqrt(0.8 * 120 / 90)).epsilon(1e-4));
  CHECK(mentions(table.json(), R"("algorithm":"stencil","cases":1,)"));
  CHECK(mentions(table.json(), R"("cuda_over_vendor":null)"));
}

TEST_CASE("study: a user's text stays text in LaTeX") {
  CHECK(report::escape_latex(R"([a_b] 50% \input{x} & $#~ --x 2^20 y^2)") ==
        R"({[}a\_b{]} 50\% \textbackslash{}input\{x\} \& \$\#\textasciitilde{} -{}-x $2^{20}$ y\textasciicircum{}2)");
  const std::string latex = report::Study({{sample_run()}}, {}).reading().latex();
  CHECK(mentions(latex, "scan f32 $2^{20}$ & 10.00 µs & 8.00 µs & 20.00 µs & 0.800 {[}"));
}

TEST_CASE("study: the method says what the file records, and no more") {
  Results run = sample_run();
  CHECK(mentions(report::method_paragraph(run), "clocks were not recorded"));
  run.machine.clocks = Clocks{1755, 1755, 2619, 2619}.joined(Clocks{1980, 1980, 2619, 2619});
  run.machine.compilers["cuda"] = "nvcc 13";
  run.machine.flags["cuda"] = "-O3";
  run.machine.flush_bytes = 200 << 20;
  run.results[0].baseline = "cub::DeviceScan (CUB 3)";
  const std::string text = report::method_paragraph(parse_results(to_json(run), "run"));
  for (const char* part : {"1755 to 1980 MHz", "memory at 2619 MHz", "nvcc 13 for CUDA kernels, with -O3",
                           "reading 200.0 MiB", "cub::DeviceScan (CUB 3)"}) {
    CHECK_MESSAGE(mentions(text, part), part);
  }
}

TEST_CASE("study: every figure of the shipped results fits a column or a slide, and a sweep is curves") {
  const std::regex size(R"(viewBox="0 0 (\d+) (\d+))");
  for (const char* file : {"results/h100.json", "results/h100-sweep.json", "results/h100-ladders.json"}) {
    const Results results = read_results(file);
    for (const auto& [fit, tallest] : {std::pair{Fit::column, 2.4}, {Fit::slide, 9.0 / 16}}) {
      for (const Picture& picture : results_pictures({&results, 1}, fit)) {
        std::smatch found;
        REQUIRE(std::regex_search(picture.svg, found, size));
        CHECK_MESSAGE(std::stod(found[2]) <= std::ceil(tallest * std::stod(found[1])), file, " ", picture.name);
      }
    }
  }
  const Results sweep = read_results("results/h100-sweep.json");
  CHECK(mentions(results_pictures({&sweep, 1}).at(0).svg, ">elements<"));
}

TEST_CASE("study: a split chart loses no row") {
  const Results results = read_results("results/h100.json");
  const auto bars_in = [&](Fit fit) {
    size_t bars = 0;
    for (const Picture& picture : results_pictures({&results, 1}, fit)) {
      for (size_t at = 0;
           picture.name.starts_with("headline") && (at = picture.svg.find("v12H", at + 1)) != std::string::npos;)
        ++bars;
    }
    return bars;
  };
  CHECK(bars_in(Fit::screen) > 30);
  CHECK(bars_in(Fit::slide) == bars_in(Fit::screen));
  CHECK(bars_in(Fit::column) == bars_in(Fit::screen));
}

TEST_CASE("study: the method says so if a saved run's samples are means, and only then") {
  const ScratchFolder folder;
  for (const uint32_t runs : {0, 4}) {
    Results run = sample_run();
    run.results.front().timing.value().runs_in_sample = runs;
    write_whole_file(folder / "run.json", to_json(run));
    REQUIRE(run_line("report " + folder / "run.json" + " --method " + folder / "m.tex").code == 0);
    CHECK(mentions(read_whole_file(folder / "m.tex"), "is the mean of") == (runs != 0));
  }
}

TEST_CASE("study: the command writes each form, and replaces no input") {
  const ScratchFolder folder;
  const std::string input = folder / "run.json";
  write_whole_file(input, to_json(sample_run()));
  const auto report = [&](const std::string& flags) { return run_line("report " + input + " " + flags); };
  CHECK(report("--figure " + folder / "a.pdf" + " --figures " + folder / "all" + " --format png --method " +
               folder / "m.tex" + " --csv " + folder / "t.csv")
            .code == 0);
  CHECK(read_whole_file(folder / "a.pdf").starts_with("%PDF"));
  CHECK(read_whole_file(folder / "all/headline.png").starts_with("\x89PNG"));
  CHECK(mentions(read_whole_file(folder / "m.tex"), "95\\%"));
  CHECK(mentions(read_whole_file(folder / "t.csv"), ",10,8,20,CUB,0.8,"));
  CHECK(mentions(report("--group-by gpu --where algorithm=scan").out, "| 2 | 1.033 "));
  for (const std::string& flags : {"--json " + input, "--figure " + folder / "a.gif", std::string("--fit column"),
                                   std::string("--group-by route")}) {
    CHECK_MESSAGE(report(flags).code == 2, flags);
  }
  CHECK(read_results(input).results.size() == 8);
}

}  // namespace
}  // namespace twinbench::test
