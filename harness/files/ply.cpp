// Point clouds in PLY: a header of text that lists elements and their properties, then the elements in that order.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "harness/base/convert.hpp"
#include "harness/files/numerals.hpp"
#include "harness/files/rows.hpp"

namespace twinbench::files {
namespace {

struct PlyType {
  std::string_view name;
  std::string_view sized_name;
  Type type;
};

constexpr std::array ply_types{
    PlyType{"char", "int8", Type::i8},      PlyType{"uchar", "uint8", Type::u8},
    PlyType{"short", "int16", Type::i16},   PlyType{"ushort", "uint16", Type::u16},
    PlyType{"int", "int32", Type::i32},     PlyType{"uint", "uint32", Type::u32},
    PlyType{"float", "float32", Type::f32}, PlyType{"double", "float64", Type::f64},
};

struct Property {
  std::string name;
  Type stored = Type::f32;
  std::optional<Type> length;  ///< For a list, the count that comes before its items.
};

struct Element {
  std::string name;
  uint64_t count = 0;
  std::vector<Property> properties;
  std::string place;
};

class PlyReader {
 public:
  explicit PlyReader(const Source& source) : source_(source), rest_(source.bytes) {}

  Array read() {
    read_header();
    check_counts();
    const auto vertices = std::ranges::find(elements_, "vertex", &Element::name);
    if (vertices == elements_.end()) source_.refuse("the header has no element named 'vertex'");
    const std::vector<size_t> columns = choose_columns(*vertices);
    Array array(common_type(*vertices, columns), {vertices->count, columns.size()});

    // The other elements are walked too, so that a file that was cut short among its faces is noticed.
    for (const Element& element : elements_) {
      std::vector<uint64_t> values(element.properties.size());
      for (uint64_t i = 0; i < element.count && !values.empty(); ++i) {
        ascii_ ? read_ascii(element, i, values) : read_binary(element, i, values);
        for (size_t j = 0; &element == &*vertices && j < columns.size(); ++j) {
          const Type type = widened(element.properties[columns[j]].stored);
          uint64_t bits = values[columns[j]];
          if (type != array.type()) bits = std::bit_cast<uint64_t>(double(decode_element(type, bits)));
          set_element_bits(array, i * columns.size() + j, bits);
        }
      }
    }
    if (const std::string_view extra = take_word(rest_); !extra.empty()) {
      source_.refuse(fmt::format("byte {}", extra.data() - source_.bytes.data()), "more follows than the header lists");
    }
    if (columns.size() == 1) array.reshape({array.size()});
    return array;
  }

 private:
  [[nodiscard]] std::string line_place() const { return fmt::format("line {}", line_); }

  std::string_view next_line() {
    ++line_;
    return take_line(rest_);
  }

  [[nodiscard]] Type parse_type(std::string_view word) const {
    for (const PlyType& type : ply_types) {
      if (word == type.name || word == type.sized_name) return type.type;
    }
    source_.refuse(line_place(), in_quotes(word) + " is not a type of PLY");
  }

  void read_header() {
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    std::string_view line = next_line();
    if (lower_case(take_word(line)) != "ply")
      source_.refuse("line 1", "this is not a PLY file, which starts with 'ply'");
    bool has_format = false;
    for (;;) {
      if (rest_.empty()) source_.refuse(line_place(), "the file ends before 'end_header'");
      line = next_line();
      const std::string_view whole = line;
      const std::string_view keyword = take_word(line);
      if (keyword.empty() || keyword == "comment" || keyword == "obj_info") continue;
      if (keyword == "end_header" && has_format) return;
      if (keyword == "format" && !has_format) {
        const std::string_view format = take_word(line);
        ascii_ = format == "ascii";
        big_endian_ = format == "binary_big_endian";
        if (!ascii_ && !big_endian_ && format != "binary_little_endian")
          source_.refuse(line_place(), in_quotes(format) + " is not a format of PLY");
        has_format = true;
      } else if (keyword == "element" && has_format) {
        const std::string_view name = take_word(line);
        const auto count = whole_number(take_word(line));
        if (!count) source_.refuse(line_place(), in_quotes(whole) + " does not end in a count");
        elements_.push_back({std::string(name), *count, {}, line_place()});
      } else if (keyword == "property" && !elements_.empty()) {
        elements_.back().properties.push_back(parse_property(line));
      } else {
        source_.refuse(line_place(), in_quotes(whole) + " has no place in the header");
      }
    }
  }

  [[nodiscard]] Property parse_property(std::string_view line) const {
    Property property;
    std::string_view type = take_word(line);
    if (type == "list") {
      property.length = parse_type(take_word(line));
      if (is_float(*property.length)) source_.refuse(line_place(), "a list's length must be an integer");
      type = take_word(line);
    }
    property.stored = parse_type(type);
    property.name = take_word(line);
    return property;
  }

  /// Refuses counts that the rest of the file could not hold even if every list were empty.
  void check_counts() const {
    uint64_t room = rest_.size() + (ascii_ ? 1 : 0);
    for (const Element& element : elements_) {
      uint64_t least = 0;
      for (const Property& property : element.properties)
        least += ascii_ ? 2 : size_of(property.length.value_or(property.stored));
      if (least != 0 && element.count > room / least) {
        source_.refuse(element.place,
                       fmt::format("the header claims {} of {}, but the file has room for at most {}; is it cut short?",
                                   element.count, in_quotes(element.name), room / least));
      }
      room -= element.count * least;
    }
  }

  [[nodiscard]] std::vector<size_t> choose_columns(const Element& vertices) const {
    std::vector<std::string> names(vertices.properties.size());
    std::ranges::transform(vertices.properties, names.begin(), &Property::name);
    const auto& wanted = source_.options.columns;
    auto columns =
        find_columns(source_, wanted.empty() ? std::vector<std::string>{"x", "y", "z"} : wanted, names, names.size());
    for (const size_t column : columns) {
      if (vertices.properties[column].length) source_.refuse(vertices.place, in_quotes(names[column]) + " is a list");
    }
    return columns;
  }

  /// f64 holds every type of PLY.
  [[nodiscard]] Type common_type(const Element& vertices, const std::vector<size_t>& columns) const {
    const Type first = vertices.properties[columns[0]].stored;
    for (const size_t column : columns) {
      if (widened(vertices.properties[column].stored) != widened(first)) return Type::f64;
    }
    note_widening(source_, first);
    return widened(first);
  }

  void read_binary(const Element& element, uint64_t index, std::vector<uint64_t>& values) {
    const auto take = [&](uint64_t bytes) {
      const char* const data = rest_.data();
      if (bytes > rest_.size()) {
        source_.refuse(
            fmt::format("byte {}", data - source_.bytes.data()),
            fmt::format("the file ends inside {} {} of {}", in_quotes(element.name), index + 1, element.count));
      }
      rest_.remove_prefix(bytes);
      return data;
    };
    for (size_t i = 0; i < values.size(); ++i) {
      const Property& property = element.properties[i];
      const Type stored = property.length.value_or(property.stored);
      values[i] = widen_bits(stored, load_bits(take(size_of(stored)), size_of(stored), big_endian_));
      if (property.length) take(values[i] * size_of(property.stored));
    }
  }

  void read_ascii(const Element& element, uint64_t index, std::vector<uint64_t>& values) {
    std::string_view line;
    while (line.find_first_not_of(" \t\r") == std::string_view::npos) {
      if (rest_.empty()) {
        source_.refuse(line_place(), fmt::format("the file ends before {} {} of {}", in_quotes(element.name), index + 1,
                                                 element.count));
      }
      line = next_line();
    }
    const auto take = [&](const Property& property, Type stored) {
      const std::string_view word = take_word(line);
      if (word.empty()) source_.refuse(line_place(), "there is no value for " + in_quotes(property.name));
      // PLY never sets thousands apart, so a comma is the decimal mark of its writer's locale.
      const char decimal = word.find(',') == std::string_view::npos ? '.' : ',';
      uint64_t bits = 0;
      if (store_number(word, decimal, widened(stored), reinterpret_cast<std::byte*>(&bits)) >= Parsed::out_of_range) {
        source_.refuse(line_place(), fmt::format("{} is {}, which cannot be {}", in_quotes(property.name), name(stored),
                                                 in_quotes(word)));
      }
      return bits;
    };
    for (size_t i = 0; i < values.size(); ++i) {
      const Property& property = element.properties[i];
      values[i] = take(property, property.length.value_or(property.stored));
      for (uint64_t item = 0; property.length && item < values[i]; ++item) take(property, property.stored);
    }
    if (!take_word(line).empty())
      source_.refuse(line_place(), "there are more values than " + in_quotes(element.name) + " has properties");
  }

  const Source& source_;
  std::string_view rest_;
  uint64_t line_ = 0;
  bool ascii_ = false;
  bool big_endian_ = false;
  std::vector<Element> elements_;
};

}  // namespace

Array read_ply(const Source& source) { return PlyReader(source).read(); }

std::string ply_header(Type type, uint64_t points) {
  const auto* const spelt = std::ranges::find_if(ply_types, [type](const PlyType& row) { return row.type == type; });
  return fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {0}\nproperty {1} x\nproperty {1} y\nproperty {1} z\n"
      "end_header\n",
      points, spelt->name);
}

}  // namespace twinbench::files
