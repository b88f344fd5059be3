// Every kernel has its twin, with the same phases; and `show` lines them up.
#include "harness/base/twins.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "harness/cli/command.hpp"
#include "harness/report/side_by_side.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

using Strings = std::vector<std::string>;

/// "scan/blelloch" for each source with this root and ending.
std::set<std::string> names_of(std::string_view root, std::string_view ending) {
  std::set<std::string> names;
  for (const SourceFile& file : kernel_sources()) {
    if (has_no_twin(file) || !file.path.starts_with(root) || !file.path.ends_with(ending)) continue;
    names.emplace(file.path.substr(root.size(), file.path.size() - root.size() - ending.size()));
  }
  return names;
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string titles_of(std::string_view text) {
  std::string titles;
  for (const Phase& phase : split_phases(text)) titles.append(phase.title).append("\n");
  return titles;
}

struct Shown {
  int code = 0;
  std::string out;
  std::string err;
};

Shown show(Strings words) {
  words.insert(words.begin(), "show");
  CapturedOutput captured;
  const int code = run_command_line(words);
  return {code, captured.out, captured.err};
}

TEST_CASE("every kernel has its twin, with the same phases") {
  const std::set<std::string> kernels = names_of("shaders/", ".comp");
  REQUIRE(kernels.contains("scan/blelloch"));
  for (const std::string& name : kernels) {
    CAPTURE(name);
    const Twins twins = find_twins(name);
    CHECK(has(twins.cuda.text, "__global__"));
    CHECK(titles_of(twins.cuda.text) == titles_of(twins.glsl.text));
  }
}

TEST_CASE("every other CUDA file is a helper, with the same phases as its twin") {
  const std::set<std::string> kernels = names_of("shaders/", ".comp");
  const std::set<std::string> helpers = names_of("shaders/", ".glsl");
  for (const std::string& name : names_of("cuda/kernels/", ".cuh")) {
    if (kernels.contains(name)) continue;
    CAPTURE(name);
    const std::string_view cuda = find_source("cuda/kernels/" + name + ".cuh").text;
    CHECK_FALSE(has(cuda, "__global__"));
    CHECK((helpers.contains(name) || name.starts_with("common/")));
    if (helpers.contains(name)) CHECK(titles_of(cuda) == titles_of(find_source("shaders/" + name + ".glsl").text));
  }
}

TEST_CASE("every variant's kernels can be found without a device") {
  for (const Algorithm& algorithm : algorithms()) {
    for (const Variant& variant : algorithm.variants) {
      INFO(algorithm.name, " ", variant.name);
      CHECK_FALSE(kernels_of(algorithm, variant).empty());
    }
  }
  const Algorithm& scan = find_algorithm("scan");
  CHECK(kernels_of(scan, scan.variant("blelloch")) == Strings{"scan/blelloch", "scan/add_carries"});
  const Algorithm& bbox = find_algorithm("bbox");
  CHECK(kernels_of(bbox, bbox.variant("tuned")) == Strings{"bbox/tuned", "common/fold"});
  CHECK(find_twins("common/fold").glsl.path == "shaders/common/fold.glsl");
}

TEST_CASE("only a numbered comment on its own line starts a phase") {
  CHECK(titles_of("") == "\n");
  CHECK(titles_of("// 1. One.\r\n\t// 12. Twelve. ") == "\n1. One.\n12. Twelve.\n");
  CHECK(titles_of("x; // 1. Trailing.\n// 2.5 times\n// 32\n// . None.\n//") == "\n");
}

TEST_CASE("phases start on one line in every column, however long or many") {
  const std::vector<SourceFile> files{{"a", "top\n// 1. A.\nx\ny\n\n// 2. B.\n"}, {"b", "// 1. A.\nz\n"}};
  CHECK(side_by_side(files, std::nullopt) ==
        "a        | b\n"
        "-------- | --------\n"
        "top      |\n"
        "         |\n"
        "// 1. A. | // 1. A.\n"
        "x        | z\n"
        "y        |\n"
        "         |\n"
        "// 2. B. |\n");
}

TEST_CASE("a narrow column continues long lines and loses nothing") {
  const std::string word(50, 'x');
  CHECK(side_by_side({{"a", word}}, 24)
            .ends_with(word.substr(0, 24) + "\n    ~ " + word.substr(0, 18) + "\n    ~ " + word.substr(0, 8) + "\n"));
  const Shown shown = show({"scan", "--variant", "all", "--width", "80"});
  CHECK(shown.code == exit_ok);
  CHECK(has(shown.out, "shaders/scan/hillis_steele.comp"));
  size_t widest = 0;
  for (const Phase& phase : split_phases(shown.out)) {
    for (const std::string_view line : phase.lines) widest = std::max(widest, has(line, " |") ? line.size() : 0);
  }
  CHECK(widest == 38 + 3 + 38);
}

TEST_CASE("show prints a variant, a kernel or the fragment shaders") {
  const std::string phase = "// 2. Fold the upper half onto the lower, until one element is left.";
  for (const Shown& shown : {show({"reduce", "--variant", "sequential"}), show({"reduce/sequential"})}) {
    const size_t left = shown.out.find(phase);
    REQUIRE(left != std::string::npos);
    CHECK(shown.out.find(phase, left + 1) < shown.out.find('\n', left));
  }
  CHECK(has(show({"add"}).out, "cuda/kernels/add/tuned.cuh"));
  CHECK(has(show({"unique", "--variant", "legacy"}).out, "shaders/fragment/bitonic.frag"));
}

TEST_CASE("show refuses what does not exist, and names it") {
  for (const Strings& words : {Strings{"nothing"}, Strings{"add/nothing"}, Strings{"add", "--variant", "nothing"}}) {
    const Shown shown = show(words);
    CHECK(shown.code == exit_usage);
    CHECK(has(shown.err, "nothing"));
  }
  CHECK(has(show({"sort", "--variant", "legacy"}).err, "sort has no fragment route"));
}

}  // namespace
}  // namespace twinbench
