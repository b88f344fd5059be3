// Twins say the same thing, statement by statement; and the comparison that shows it can fail.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>

#include "harness/base/twins.hpp"
#include "tests/support/twin_diff.hpp"
#include "twinbench/sources.hpp"

namespace twinbench {
namespace {

using test::unexplained_differences;

struct TwinTexts {
  std::string cuda;
  std::string glsl;
};

/// By name, such as "scan/tuned". The headers whose job is to hide how the languages differ are left out.
std::map<std::string, TwinTexts> twin_texts() {
  std::map<std::string, TwinTexts> twins;
  for (const auto& [path, text] : kernel_sources()) {
    if (has_no_twin({path, text})) continue;
    const std::string stem(path.substr(0, path.rfind('.')));
    if (path.starts_with("cuda/kernels/")) twins[stem.substr(13)].cuda = text;
    if (path.starts_with("shaders/") && !path.starts_with("shaders/fragment/")) twins[stem.substr(8)].glsl = text;
  }
  for (const std::string adapter : {"types", "pointers", "subgroup", "mailbox", "prefetch", "indices"}) {
    twins.erase("common/" + adapter);
  }
  twins.erase("matmul/fragments");
  return twins;
}

TEST_CASE("twins have the same statements, but where a comment says why not") {
  const auto twins = twin_texts();
  REQUIRE(twins.contains("scan/tuned"));
  for (const auto& [kernel, texts] : twins) {
    for (const std::string& difference : unexplained_differences(texts.cuda, texts.glsl)) {
      FAIL_CHECK(kernel, " needs the same change in its twin, or a \"// Differs:\" comment above:\n", difference);
    }
  }
}

TEST_CASE("a comment excuses the statement or the block below it, and no more") {
  const auto differences = [](const std::string& first, const std::string& second, const std::string& top = "") {
    return unexplained_differences(
               "__global__ void k(uint* a) {\n  a[0] = 1;\n  __syncthreads();\n  if (x < 2) {\n    a[1] = 2;\n  }\n}\n",
               top + "void main() {\n  " + first + "\n  barrier();\n  " + second + "\n}\n")
        .size();
  };
  const std::string why = "// Differs: for a reason.\n  ";
  CHECK(differences("store_word(a, 0, 1u);", "if (x < 2) a[1] = 2;") == 0);
  CHECK(differences("a[0] = 7;", "if (x < 2) a[1] = 7;") == 2);
  CHECK(differences("a[0] = 1;", "if (x < 2) {}\n  a[1] = 2;") == 1);
  CHECK(differences(why + "a[0] = 7;", "if (x < 2) a[1] = 7;") == 1);
  CHECK(differences("a[0] = 7;", why + "if (x < 2) {\n    a[1] = 7;\n  }") == 1);
  CHECK(differences("a[0] = 7;", "if (x < 2) a[1] = 7;", "// Differs: in the file's heading.\n\n") == 2);
}

/// Where `word` stands in the statements of functions' bodies.
std::vector<size_t> places_of(const std::string& word, const std::string& text) {
  std::vector<size_t> places;
  for (size_t at = 0; (at = text.find(word, at + 1)) != std::string::npos;) {
    const size_t start = text.rfind('\n', at) + 1;
    const std::string_view line = std::string_view(text).substr(start, at - start);
    if (line.starts_with("  ") && line.find("//") == std::string::npos) places.push_back(at);
  }
  return places;
}

TEST_CASE("a fault that is planted in one twin is found") {
  const std::vector<std::pair<std::string, std::string>> faults{
      {" + 1", " + 2"}, {" < ", " <= "},       {" - ", " + "},           {" && ", " || "},          {" += ", " = "},
      {"return;", ";"}, {"barrier();", "   "}, {"__syncthreads();", ""}, {"THREADS * ", "ITEMS * "}};
  std::mt19937 random(1);
  int planted = 0;
  int found_in_all = 0;
  for (const auto& twin : twin_texts()) {
    const TwinTexts& texts = twin.second;
    const size_t before = unexplained_differences(texts.cuda, texts.glsl).size();
    const bool may_differ = (texts.cuda + texts.glsl).find("Differs:") != std::string::npos;
    for (int attempt = 0; attempt < 8; ++attempt) {
      const auto& [right, wrong] = faults[random() % faults.size()];
      TwinTexts faulty = texts;
      std::string& text = attempt % 2 == 0 ? faulty.cuda : faulty.glsl;
      const std::vector<size_t> places = places_of(right, text);
      if (places.empty()) continue;
      const size_t at = places[random() % places.size()];
      text.replace(at, right.size(), wrong);
      const bool found = unexplained_differences(faulty.cuda, faulty.glsl).size() > before;
      CHECK_MESSAGE((found || may_differ), twin.first, ": ", text.substr(at, 60));
      ++planted;
      found_in_all += int(found);
    }
  }
  INFO(found_in_all, " of ", planted);
  CHECK(planted > 200);
  // The rest fall where a comment allows a difference, and such places must stay few.
  CHECK(found_in_all > planted * 0.85);
}

}  // namespace
}  // namespace twinbench
