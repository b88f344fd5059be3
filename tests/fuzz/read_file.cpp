// A libFuzzer target for every reader in harness/files; tests/fuzz/run builds and runs it.
//
// FUZZ_ENDING in the environment chooses the reader: npy, csv, xyz, ply, pgm, png, bin, or "typed" for values on a
// command line. An input's last byte chooses the options.
#include <algorithm>
#include <cstdlib>

#include "harness/base/text.hpp"
#include "harness/files/files.hpp"
#include "twinbench/error.hpp"

namespace {

using namespace twinbench;

ReadOptions options_from(uint8_t bits) {
  ReadOptions options;
  if (bits % 8 < all_types.size()) options.type = all_types.at(bits % 8);
  if ((bits & 8) != 0) options.columns = {"x", "1"};
  if ((bits & 16) != 0) options.decimal = ',';
  if ((bits & 32) != 0) options.delimiter = ' ';
  if ((bits & 64) != 0) options.raw_type = Type::f16;
  options.raw_big_endian = (bits & 32) != 0;
  if (bits % 8 == 6) options.header = true;
  if (bits % 8 == 5) options.skip_footer = 1;
  options.matrix = (bits & 128) != 0;
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::string ending = std::getenv("FUZZ_ENDING") != nullptr ? std::getenv("FUZZ_ENDING") : "csv";
  if (size == 0) return 0;
  const ReadOptions options = options_from(data[size - 1]);
  const std::vector<char> copy(data, data + size - 1);  // Of its own, so that a read just past its end is seen.
  const std::string_view bytes(copy.data(), copy.size());
  Array array;
  try {
    array = ending == "typed" ? read_typed_values(bytes, options) : decode_array(bytes, "input." + ending, options);
  } catch (const Error& error) {
    if (printable(error.what()) != error.what()) std::abort();
    return 0;
  }
  // Whatever was read must survive being written.
  const Encoded encoded = encode_array(array, "output.npy");
  const Array again = decode_array(encoded.head + std::string(encoded.tail), "output.npy");
  if (again.shape() != array.shape() || !std::ranges::equal(again.bytes(), array.bytes())) std::abort();
  return 0;
}
