// NumPy's .npy: a magic string, a version, a Python dictionary, then the elements.
#include <fmt/core.h>

#include <algorithm>

#include "harness/files/formats.hpp"

namespace twinbench::files {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t most_dimensions = 64;  // NumPy's own limit.

/// NumPy's name for a type, without the byte order: "f4", "b1".
std::string npy_code(Type type) { return fmt::format("{}{}", name(type)[0], size_of(type)); }

/// The header is `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`, spaced and ordered in any way.
/// Returns what follows the key and its colon.
std::string_view value_of(const Source& source, std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == header.npos) source.refuse("the header lacks " + in_quotes(key));
  return header.substr(std::min(header.find_first_not_of(" \t\r\n", colon + 1), header.size()));
}

Type parse_descriptor(const Source& source, std::string_view text) {
  if (text.starts_with('[')) source.refuse("this is a structured array; save the field that you want on its own");
  if (!text.empty()) text = text.substr(1, text.find(text[0], 1) - 1);
  const std::string_view code = text.substr(text.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const Type type : storage_types) {
    if (type != Type::bf16 && npy_code(type) == code) return type;
  }
  const char* what = code.starts_with('c') ? " (complex)" : code.starts_with('O') ? " (Python objects)" : "";
  source.refuse(fmt::format("the elements are {}{}; only bool, integers and floats of up to 64 bits can be read",
                            in_quotes(text), what));
}

Shape parse_extents(const Source& source, std::string_view text) {
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == text.npos) source.refuse("the shape is " + in_quotes(text) + ", not a tuple");
  if (size_t(std::ranges::count(text.substr(0, end), ',')) > most_dimensions)
    source.refuse(fmt::format("the shape has over {} extents", most_dimensions));
  std::vector<std::string> items = split(printable(text.substr(1, end - 1)), ',');
  if (items.back().empty()) items.pop_back();
  Shape shape;
  for (const std::string& item : items) {
    const auto extent = whole_number(item.substr(0, item.size() - (item.ends_with('L') ? 1 : 0)));  // Python 2's long.
    if (!extent) source.refuse("the shape has " + in_quotes(item) + " where an extent belongs");
    shape.push_back(*extent);
  }
  return shape;
}

/// `array` has the right shape, but its first index runs fastest.
template <class Bits>
Array to_row_major(const Array& array) {
  const Shape& shape = array.shape();
  Shape strides(shape.size(), 1);
  for (size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];

  Array result(array.type(), shape);
  const std::span<const Bits> elements = array.as<Bits>();
  Shape index(shape.size(), 0);
  uint64_t from = 0;
  for (Bits& element : result.as<Bits>()) {
    element = elements[from];
    for (size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return result;
}

}  // namespace

Array read_npy(const Source& source) {
  const std::string_view bytes = source.bytes;
  if (!bytes.starts_with(magic)) source.refuse("byte 0", "this is not a .npy file, which starts with \\x93NUMPY");
  if (bytes.size() < 12) source.refuse(fmt::format("byte {}", bytes.size()), "the file ends inside its header");
  const int major = static_cast<uint8_t>(bytes[6]);
  if (major < 1 || major > 3) {
    source.refuse("byte 6", fmt::format("this is version {} of the .npy format; 1 to 3 can be read", major));
  }
  const uint32_t length_size = major == 1 ? 2 : 4;
  const uint64_t start = 8 + length_size;
  const uint64_t length = load_bits(&bytes[8], length_size, false);
  if (length > bytes.size() - start) {
    source.refuse("byte 8", fmt::format("the header claims {} bytes, but only {} follow; is the file cut short?",
                                        length, bytes.size() - start));
  }

  const std::string_view header = bytes.substr(start, length);
  const std::string_view descriptor = value_of(source, header, "descr");
  const Type stored = parse_descriptor(source, descriptor);
  const std::string_view order = value_of(source, header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) source.refuse("fortran_order is not True or False");
  const Shape shape = parse_extents(source, value_of(source, header, "shape"));
  Array array = unpack(source, start + length, stored, descriptor[1] == '>', shape);
  if (order.starts_with("False") || shape.size() < 2) return array;
  return size_of(array.type()) == 4 ? to_row_major<uint32_t>(array) : to_row_major<uint64_t>(array);
}

std::string npy_header(Type type, const Shape& shape) {
  std::string extents;
  for (const uint64_t extent : shape) extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", size_of(type) == 1 ? '|' : '<',
                  npy_code(type), extents, shape.size() == 1 ? "," : "");
  // The elements start at a multiple of 64 bytes.
  constexpr size_t preamble = 10;
  header.resize(round_up(preamble + header.size() + 1, 64) - preamble - 1, ' ');
  header += '\n';
  const std::array<char, 4> version_and_length{1, 0, static_cast<char>(header.size()),
                                               static_cast<char>(header.size() >> 8)};
  return std::string(magic).append(version_and_length.data(), version_and_length.size()).append(header);
}

}  // namespace twinbench::files
