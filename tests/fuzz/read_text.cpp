// A libFuzzer target for the project's other parsers; tests/fuzz/run builds and runs it.
//
// FUZZ_ENDING in the environment chooses one: "size" for --size, "formula" for a pair file's arithmetic, or "cu" for
// the reader that takes host code out of a CUDA file.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "harness/base/numbers.hpp"
#include "harness/compile/cuda_host_code.hpp"
#include "harness/compile/cuda_source.hpp"
#include "harness/port/expression.hpp"
#include "twinbench/error.hpp"

namespace {

using namespace twinbench;

void read_formula(const std::string& text) {
  const port::Numbers sizes{{"n", 1000}};
  if (text.starts_with('"')) {
    port::interpolate(text, {sizes}, "pair.toml:1");
    return;
  }
  const Array x = Array::of(std::vector<float>{1, -2, 3, 0}, {2, 2});
  const port::Expression formula(text, "pair.toml:1");
  (void)formula.tabulate(Type::i16, x.shape(), sizes, {{"x", &x}});
  (void)formula.count({sizes});
}

void read_cuda(const std::string& text) {
  static const int file = memfd_create("kernel.cu", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, text.data(), text.size(), 0) != ssize_t(text.size())) std::abort();
  const compile::CudaSource source({.file = "/proc/self/fd/" + std::to_string(file)});
  (void)compile::without_host_code(compile::CudaOutline(text));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::string ending = std::getenv("FUZZ_ENDING") != nullptr ? std::getenv("FUZZ_ENDING") : "formula";
  const std::string text(data, data + size);
  // A made-up include could name any file on this machine.
  if (ending == "cu" && text.find("include") != std::string::npos && text.find('/') != std::string::npos) return 0;
  try {
    if (ending == "size") parse_sizes(text);
    if (ending == "formula") read_formula(text);
    if (ending == "cu") read_cuda(text);
  } catch (const Error&) {
    return 0;  // a refusal is a right answer; any other exception is a finding
  }
  return 0;
}
