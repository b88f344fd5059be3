// NumPy's .npy: a magic string, a version, a Python dictionary, then the elements.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "harness/files/formats.hpp"

namespace twinbench::files {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t most_dimensions = 64;  // NumPy's own limit.

/// NumPy's name for a type, without the byte order: "f4", "b1".
std::string npy_code(Type type) { return fmt::format("{}{}", name(type)[0], size_of(type)); }

struct Header {
  std::optional<Type> stored;
  bool big_endian = false;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

/// Reads `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`, however its writer spaced and ordered it.
class HeaderParser {
 public:
  HeaderParser(const Source& source, std::string_view text) : source_(source), rest_(text) {}

  Header parse() {
    Header header;
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !header.stored) {
        read_descriptor(header);
      } else if (key == "fortran_order" && !header.fortran_order) {
        header.fortran_order = take("True");
        if (!*header.fortran_order) expect("False");
      } else if (key == "shape" && !header.shape) {
        header.shape = shape();
      } else {
        refuse("the header has an unknown or repeated key " + in_quotes(key));
      }
      if (!take(",") && !rest_.starts_with('}')) expect(",");
    }
    if (!header.stored || !header.fortran_order || !header.shape) {
      refuse("the header lacks one of descr, fortran_order and shape");
    }
    return header;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    source_.refuse(fmt::format("byte {}", rest_.data() - source_.bytes.data()), cause);
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse(fmt::format("the header has {} where '{}' belongs", in_quotes(rest_), token));
  }

  std::string_view string() {
    const bool double_quotes = take("\"");
    if (!double_quotes) expect("'");
    const size_t length = rest_.find(double_quotes ? '"' : '\'');
    if (length == std::string_view::npos) refuse("the header has a quote that is never closed");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  void read_descriptor(Header& header) {
    if (take("[")) refuse("this is a structured array; save the field that you want on its own");
    const std::string_view text = string();
    std::string_view code = text;
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    header.big_endian = text.starts_with('>');
    for (const Type type : storage_types) {
      if (type != Type::bf16 && npy_code(type) == code) header.stored = type;
    }
    if (header.stored) return;
    const char* what = code.starts_with('c') ? " (complex)" : code.starts_with('O') ? " (Python objects)" : "";
    refuse(fmt::format("the elements are {}{}; only bool, integers and floats of up to 64 bits can be read",
                       in_quotes(text), what));
  }

  Shape shape() {
    Shape extents;
    expect("(");
    while (!take(")")) {
      uint64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc()) refuse("the shape has " + in_quotes(rest_) + " where an extent belongs");
      if (extents.size() == most_dimensions) refuse(fmt::format("the shape has over {} extents", most_dimensions));
      extents.push_back(extent);
      rest_.remove_prefix(end - rest_.data());
      take("L");  // Python 2 marked its long integers.
      if (!take(",") && !rest_.starts_with(')')) expect(",");
    }
    return extents;
  }

  const Source& source_;
  std::string_view rest_;
};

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

  const Header header = HeaderParser(source, bytes.substr(start, length)).parse();
  Array array = unpack(source, start + length, header.stored.value(), header.big_endian, header.shape.value());
  if (!header.fortran_order.value() || array.shape().size() < 2) return array;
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
