// A libFuzzer target for the PTX front end and for what the machine does with its programs; tests/fuzz/run builds and
// runs it.
#include "simulator/launch.hpp"
#include "simulator/ptx/ptx.hpp"
#include "twinbench/error.hpp"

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
