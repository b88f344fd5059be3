// Sizes as people type them, and results as they are stored.
#include "harness/results/results.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/base/whole_file.hpp"
#include "harness/cli/flags.hpp"
#include "harness/report/report.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench::test {
namespace {

Results sample_results() {
  const Subject subject{"stencil", "f32", {4096, 4096}, "sorted", {{"weights", "-4,1"}}};
  Results results{.machine = {.gpu = "GPU \"one\"", .apis = {{"cuda", "13.0"}}, .seed = UINT64_MAX}};
  results.results.push_back({.subject = subject, .variant = "tuned", .route = "cuda", .bytes = uint64_t{1} << 33});
  results.results[0].timing = summarise({1.5, 2.25, 2, 4}, 2);
  results.results[0].breakdown = {.passes = {{"a", 1}}, .kernels = {{"a", 32, 0}}};
  results.results.push_back(
      {.subject = subject, .variant = "=1+1", .route = "vulkan", .status = Status::fail, .reason = "a \"b\",\nc"});
  results.ratios.push_back({subject, "tuned", "vulkan", "cuda", {1.5, 0, INFINITY}});
  results.not_run.push_back({"cuda", "no GPU"});
  results.results[0].baseline = "a call";
  results.twins.push_back({subject, "tuned", false, 3});
  return results;
}

std::string refusal(const std::string& text) {
  try {
    parse_results(text, "r.json");
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("sizes are read exactly, or refused") {
  using Sizes = std::vector<Shape>;
  CHECK(parse_sizes("4294967297") == Sizes{{4294967297}});
  CHECK(parse_sizes("2^31+1") == Sizes{{2147483649}});
  CHECK(parse_sizes("2^10-1x0x3") == Sizes{{1023, 0, 3}});
  CHECK(parse_sizes("2^2..2^4") == Sizes{{4}, {8}, {16}});
  CHECK(parse_sizes("10..500:10") == Sizes{{10}, {100}, {500}});
  for (const char* bad : {"", "x", "4x", "1.5", "1e6", "-1", "2^", "2^64", "2^3-9", "18446744073709551616", "0..8",
                          "8..4", "1..8:1", "1..", "2^32x2^32", "2^63+18446744073709551615", "1..2^63"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(parse_sizes(bad), Error);
  }
}

TEST_CASE("each algorithm takes its own options, and one task for each operator") {
  const OptionTexts options{{"op", "min,max"}, {"exclusive", "true"}, {"weights", "-4,1"}};
  const Algorithm& scan = find_algorithm("scan");
  const Algorithm& stencil = find_algorithm("stencil");
  CHECK(describe_options(scan, apply_options(options, scan).at(1)) == Options{{"op", "max"}, {"exclusive", "true"}});
  const std::vector<Task> tasks = apply_options(options, stencil);
  REQUIRE(tasks.size() == 1);
  CHECK(describe_options(stencil, tasks[0]) == Options{{"weights", "-4,1"}, {"boundary", "clamp"}, {"steps", "1"}});
}

TEST_CASE("results read back as they were written") {
  const std::string text = to_json(sample_results());
  const Results read = parse_results(text, "r.json");
  CHECK(to_json(read) == text);
  CHECK(read.machine.seed == UINT64_MAX);
  CHECK(read.results.at(0).subject == sample_results().results[0].subject);
  CHECK(read.results.at(0).timing.value().median_us == 2.125);
  CHECK(read.results.at(0).breakdown.value().kernels.at(0).shared_bytes == 0);
  CHECK(!read.results.at(1).timing);
  CHECK(read.results.at(0).baseline == "a call");
  CHECK(read.not_run.at(0).reason == "no GPU");
  CHECK(std::isinf(read.ratios.at(0).ratio.high));
}

TEST_CASE("results that were saved again as UTF-16 read the same") {
  const ScratchFolder folder;
  const std::string text = to_json(sample_results());
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  write_whole_file(folder / "r.json", wide);
  CHECK(to_json(read_results(folder / "r.json")) == text);
}

TEST_CASE("the first schema's names are kept") {
  const Results read = parse_results(
      "\xef\xbb\xbf"
      R"({"schema": 1, "later": [],
      "machine": {"gpu": "G", "uuid": "u", "software_device": true, "commit": "c"},
      "results": [{"algorithm": "scan", "variant": "tuned", "route": "vulkan", "type": "u32", "shape": [268435456],
                   "status": "pass", "bytes": 2147483648, "median_us": 900, "samples_us": [900.5]}],
      "ratios": [{"algorithm": "scan", "variant": "tuned", "type": "u32", "shape": [268435456],
                  "numerator": "vulkan", "denominator": "cuda", "ratio": 1.1, "low": 1.05, "high": 1.2}]})",
      "r.json");
  CHECK(read.machine.software_device);
  CHECK(read.results.at(0).subject.label() == "scan u32 2^28");
  CHECK(read.results.at(0).gbps() == doctest::Approx(2386.09));
  CHECK(read.ratios.at(0).ratio.high == 1.2);
}

TEST_CASE("result files of version 0.1.0 open whole") {
  for (const char* path : {"tests/compare/stored/software-0.1.0.json", "tests/compare/stored/h100-0.1.0.json"}) {
    CAPTURE(path);
    const nlohmann::json stored = nlohmann::json::parse(read_whole_file(path)).flatten();
    const nlohmann::json rewritten = nlohmann::json::parse(to_json(read_results(path))).flatten();
    REQUIRE(stored.size() > 200);
    std::string lost;
    for (const auto& field : stored.items()) {
      if (!rewritten.contains(field.key()) || rewritten[field.key()] != field.value()) lost += field.key() + " ";
    }
    CHECK(lost == "");
  }
}

TEST_CASE("a damaged result file is refused, with the place and the cause") {
  const std::string text = to_json(sample_results());
  const auto with = [&](const std::string& old_part, const std::string& new_part) {
    return refusal(std::string(text).replace(text.find(old_part), old_part.size(), new_part));
  };
  CHECK(with("[4096,", "[0.5,") == "r.json: results[0].shape[0] is not a count in plain digits");
  CHECK(with("[4096,", "[-1,") == "r.json: results[0].shape[0] is not a count in plain digits");
  CHECK(with("\"route\"", "\"rout\"") == "r.json: results[0].route is missing");
  CHECK(mentions(with("\"fail\"", "\"skip\""), "results[1].status"));
  CHECK(mentions(with("\"schema\": 1", "\"schema\": 2"), "newer twinbench"));
  CHECK(mentions(refusal("[]"), "not a result file"));
  CHECK(mentions(refusal(std::string(100000, '[')), "nested too deeply"));
  for (size_t length = 0; length + 2 < text.size(); length += 17)
    CHECK(mentions(refusal(text.substr(0, length)), "line"));
}

TEST_CASE("CSV quotes what needs it, and text stays text") {
  const std::string csv = results_csv(sample_results());
  CHECK(csv.starts_with("algorithm,variant,route,type,shape,status,bytes,median_us,"));
  CHECK(mentions(csv, "\nstencil,tuned,cuda,f32,4096x4096,pass,8589934592,2.125,"));
  CHECK(mentions(csv, "\nstencil,'=1+1,vulkan,f32,4096x4096,fail,0,,"));
  CHECK(mentions(csv, ",\"a \"\"b\"\",\nc\","));
}

TEST_CASE("a file is replaced through its link, and keeps its permissions") {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  fs::create_symlink("real", folder / "link");
  require_writable(folder / "link");
  CHECK(folder.entries() == 1);
  write_whole_file(folder / "link", "first");
  fs::permissions(folder / "real", fs::perms::owner_all);
  write_whole_file(folder / "link", {"sec", "ond"});
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(read_whole_file(folder / "real") == "second");
  CHECK(fs::status(folder / "real").permissions() == fs::perms::owner_all);
  CHECK(folder.entries() == 2);
}

}  // namespace
}  // namespace twinbench::test
