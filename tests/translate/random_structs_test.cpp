// Structs of random layouts, as parameters and in buffers, pass from a draft through the translator unchanged.
// TWINBENCH_RANDOM_KERNELS=N tries N of them.
#include <fmt/core.h>

#include <random>
#include <regex>

#include "tests/translate/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

class StructWriter {
 public:
  explicit StructWriter(uint64_t seed) : random_(seed) {}

  std::string kernel() {
    std::string parameters;
    Names numbers;
    for (const char* name : {"first", "second", "third"}) {
      const Written type = below(3) == 0 ? any_type(0, false) : new_struct(0, true);
      parameters += fmt::format("{} {}, ", type.name, name);
      for (const std::string& number : type.numbers) numbers.push_back(name + number);
    }
    const Written element = new_struct(0, false);
    for (const std::string& number : element.numbers) numbers.push_back("own" + number);
    std::string cases;
    for (size_t i = 0; i < numbers.size(); ++i) cases += fmt::format("case {}: seen[i] = {}; break;\n", i, numbers[i]);
    return definitions_ + fmt::format(R"(__global__ void k(int n, {0}const {1}* in, {1}* out, float* seen) {{
const int i = blockIdx.x * blockDim.x + threadIdx.x;
if (i >= n) return;
const {1} own = i % 3 == 0 ? {1}{{}} : in[i];
out[i] = own;
switch (i % {2}) {{
{3}}}
}}
)",
                                      parameters, element.name, numbers.size(), cases);
  }

 private:
  struct Written {
    std::string name;
    Names numbers;  ///< What follows a value's name to reach each of its numbers.
  };

  size_t below(size_t count) { return random_() % count; }

  Written any_type(int depth, bool with_pointers) {
    static constexpr std::array scalars{"unsigned char", "signed char", "short",  "int",
                                        "long long",     "float",       "double", "bool"};
    static constexpr std::array vectors{"uchar2", "uchar3", "uchar4", "short2",
                                        "float2", "float3", "float4", "double2"};
    const size_t kind = below(10);
    if (kind == 0 && with_pointers) return {"const float*", {"[0]"}};
    if (kind < 3 && depth < 2) return new_struct(depth, with_pointers);
    if (kind < 7) return {scalars.at(below(scalars.size())), {""}};
    Written vector{vectors.at(below(vectors.size())), {".x", ".y", ".z", ".w"}};
    vector.numbers.resize(size_t(vector.name.back() - '0'));
    return vector;
  }

  Written new_struct(int depth, bool with_pointers) {
    Written result;
    std::string members;
    for (size_t i = 0, count = 1 + below(4); i < count; ++i) {
      const Written type = any_type(depth + 1, with_pointers);
      const bool is_pair = below(4) == 0;
      members += fmt::format("{} m{}{}; {}", type.name, i, is_pair ? "[2]" : "",
                             below(12) == 0 ? fmt::format("Empty tag{}; ", i) : "");
      for (const std::string& index : is_pair ? Names{"[0]", "[1]"} : Names{""}) {
        for (const std::string& number : type.numbers)
          result.numbers.push_back(fmt::format(".m{}{}{}", i, index, number));
      }
    }
    result.name = "S" + std::to_string(structs_++);
    definitions_ += fmt::format("struct {} {{ {}}};\n", result.name, members);
    return result;
  }

  std::mt19937_64 random_;
  std::string definitions_ = "struct Empty {};\n";
  unsigned structs_ = 0;
};

/// A draft gives every number the value 1, with which two of them could change places unseen.
std::string with_distinct_values(std::string draft) {
  const std::regex one(R"(\b([iuf]\d+) = 1\b)");
  std::string result;
  std::smatch found;
  for (unsigned value = 0; std::regex_search(draft, found, one); draft = found.suffix())
    result += fmt::format("{}{} = {}", found.prefix().str(), found.str(1), 2 + value++ % 100);
  return result + draft;
}

std::string verdict_from_draft(const std::string& kernel) {
  Folder folder;
  const Finished drafted = run_command("port --init " + in_quotes(folder.write("k.cu", kernel)) + " --output " +
                                       in_quotes(folder / "draft.toml"));
  if (drafted.code != 0) return drafted.output + kernel;
  const std::string pair = with_distinct_values(read_whole_file(folder / "draft.toml"));
  return translated_verdict(folder.write("pair.toml", "trials = []\n" + pair), folder, "--device sim --size n=512") +
         kernel + pair;
}

TEST_SUITE("translate") {
  TEST_CASE("translate: random structs keep their members" * unless_translator_is_built()) {
    check_each(random_seeds(8), "agree",
               [](const std::string& seed) { return verdict_from_draft(StructWriter(std::stoul(seed)).kernel()); });
  }

  TEST_CASE("translate: padding is neither a struct's member nor a result" * unless_translator_is_built()) {
    const auto copying = [](const std::string& members) {
      return verdict_from_draft("struct Empty {};\nstruct S { " + members + R"( };
__global__ void k(int n, S given, unsigned char last, const S* in, S* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i % 4 < last % 4 ? given : in[i];
})");
    };
    check_each(
        {"float3 from; float2 along; int steps;", "unsigned char a; uchar4 b;", "float2 a; bool b, c[2];",
         "char a; Empty b; float c;", "struct { struct { float2 a; char b; } c; } d;", "float4 a;", "int2 a; int b;"},
        "agree", copying);
  }
}

}  // namespace
}  // namespace twinbench::port::fixture
