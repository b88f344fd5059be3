// A translated shader computes what its kernel does: on the Vulkan device, and on the simulator at every width.
#include <regex>

#include "tests/translate/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

void check_kernels_of(const std::string& file, const std::string& flags = "") {
  const std::string text = read_source(translated_kernels + file);
  const std::regex start(R"(__global__ void (\w+))");
  const Names kernels(std::sregex_token_iterator(text.begin(), text.end(), start, 1), std::sregex_token_iterator());
  REQUIRE(kernels.size() >= 6);
  check_each(kernels, "agree", [&](const std::string& kernel) {
    Folder folder;
    return translated_verdict(folder.write("pair.toml", pair_of_four_results(translated_kernels + file, kernel)),
                              folder, flags);
  });
}

TEST_SUITE("translate") {
  TEST_CASE("translate: integers, conversions and literals keep their meaning" * unless_translator_is_built()) {
    check_kernels_of("integers.cu");
  }

  TEST_CASE("translate: pointers, casts and structs keep their meaning" * unless_translator_is_built()) {
    check_kernels_of("pointers.cu");
    check_kernels_of("pointers.cu", "--addresses --device sim");
  }

  TEST_CASE("translate: temporaries and the order of evaluation keep their meaning" * unless_translator_is_built()) {
    check_kernels_of("objects.cu", "--device sim");
  }

  TEST_CASE("translate: barriers and warps keep their meaning at every width" * unless_translator_is_built()) {
    check_kernels_of("warps.cu");
  }

  TEST_CASE("translate: an address reaches past 4 GiB" * unless_translator_is_built()) {
    Folder folder;
    folder.write("k.cu", R"(__global__ void far(const float* x, const int* k, int* out, int n) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x, far = size_t(n) << 25;
  const int* before = k - far;
  for (int part = 0; part < 4 && i < n; ++part) out[4 * i + part] = before[far + i];
})");
    const std::string pair = folder.write("pair.toml", pair_of_four_results("k.cu", "far"));
    check_passes_at_every_width(translated_verdict(pair, folder, "--addresses"), "agree");
    check_says(read_whole_file(folder / "twin/pair.toml"), {"address = true"});

    // A pair with such a buffer needs no flag. Checking it is then refused or done, as memory allows.
    Folder large;
    large.write("k.cu", read_whole_file(folder / "k.cu"));
    large.write("pair.toml", replaced(read_whole_file(pair), R"(shape = ["n"], fill = { random = [-1, 1] })",
                                      R"(shape = ["2^40"], fill = "zero")"));
    translated_verdict(large / "pair.toml", large);
    check_says(read_whole_file(large / "twin/far.comp"), {"buffer_reference"});
  }
}

}  // namespace
}  // namespace twinbench::port::fixture
