// A libFuzzer target for the PTX front end and for what the machine does with its programs; tests/fuzz/run builds and
// runs it.
#include <algorithm>
#include <cctype>
#include <random>

#include "simulator/launch.hpp"
#include "simulator/ptx/ptx.hpp"
#include "twinbench/error.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// Changed bytes seldom get past the parser. So this mostly puts one of the text's words in the place of another.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string text(data, data + size);
  const auto some_word = [&] {
    const auto in_word = [&](size_t i) { return i < size && (std::isalnum(data[i]) != 0 || data[i] == '%'); };
    size_t start = random() % size;
    while (start < size && !in_word(start)) ++start;
    size_t end = start;
    while (in_word(start - 1)) --start;
    while (in_word(end)) ++end;
    return std::pair(start, end - start);
  };
  const auto [start, length] = some_word();
  const auto [other_start, other_length] = some_word();
  text.replace(start, length, text.substr(other_start, other_length));
  return std::copy_n(text.begin(), std::min(text.size(), max_size), data) - data;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace twinbench;
  try {
    const sim::Program program = sim::lower_ptx({reinterpret_cast<const char*>(data), size});
    uint64_t bytes = 0;
    for (const sim::Variable& variable : program.variables) bytes += variable.bytes;
    if (bytes > 1 << 16) return 0;  // allowed, but beyond the fuzzer's limit on memory

    sim::Memory memory(256);
    memory.write(0, std::vector<std::byte>(128, std::byte{3}));
    const sim::Address address = sim::binding_address(0);
    const auto parameters = std::as_bytes(std::span(&address, 1));
    sim::run(program,
             {.grid = {2, 1, 1},
              .block = {40, 1, 1},
              .dynamic_shared_bytes = 64,
              .parameters = {parameters.begin(), parameters.end()},
              .bindings = {{.memory = &memory, .bytes = 256, .name = "x", .texture = sim::Texture{.size = {8, 8}}}},
              .count = true,
              .deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(5)});
    (void)memory.check_output(0, 256, "x", 4);
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
