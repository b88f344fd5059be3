#include "simulator/ptx/debug_info.hpp"

namespace twinbench::sim::ptx {
namespace {

// The numbers of the DWARF standard.
constexpr uint64_t tag_array = 0x01, tag_parameter = 0x05, tag_pointer = 0x0f, tag_reference = 0x10,
                   tag_member_pointer = 0x1f, tag_subrange = 0x21, tag_variable = 0x34, tag_rvalue_reference = 0x42;
constexpr uint64_t at_location = 0x02, at_name = 0x03, at_byte_size = 0x0b, at_upper_bound = 0x2f, at_count = 0x37,
                   at_type = 0x49;
constexpr uint64_t op_address = 0x03, op_plus_constant = 0x23;

class SectionReader {
 public:
  explicit SectionReader(const std::vector<Datum>& data) {
    for (const Datum& datum : data) {
      if (!datum.symbol.empty()) symbols_[bytes_.size()] = datum.symbol;
      for (uint32_t i = 0; i < datum.bytes; ++i) bytes_.push_back(static_cast<uint8_t>(datum.number.bits >> (8 * i)));
    }
  }

  [[nodiscard]] bool at_end() const { return position >= bytes_.size(); }
  [[nodiscard]] std::string_view symbol() const { return symbols_.contains(position) ? symbols_.at(position) : ""; }
  void give_up() { position = bytes_.size(); }

  uint64_t fixed(uint32_t count) {
    uint64_t value = 0;
    for (uint32_t i = 0; i < count && !at_end(); ++i) value |= uint64_t{bytes_[position++]} << (8 * i);
    return value;
  }

  uint64_t variable_length() {
    uint64_t value = 0;
    for (uint32_t shift = 0;; shift += 7) {
      const uint64_t byte = fixed(1);
      if (shift < 64) value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
  }

  std::string text() {
    std::string characters;
    while (const uint64_t character = fixed(1)) characters += static_cast<char>(character);
    return characters;
  }

  size_t position = 0;

 private:
  std::vector<uint8_t> bytes_;
  std::map<size_t, std::string_view> symbols_;
};

struct Abbreviation {
  uint64_t tag = 0;
  std::vector<std::pair<uint64_t, uint64_t>> attributes;  // each with its form
};

struct DebugEntry {
  uint64_t tag = 0;
  std::string name;
  uint64_t type = 0;
  uint64_t bytes = 0;
  uint64_t count = 0;
  std::string_view symbol;
  uint64_t offset = 0;
  std::vector<uint32_t> extents;
};

std::map<uint64_t, Abbreviation> read_abbreviations(SectionReader reader) {
  std::map<uint64_t, Abbreviation> abbreviations;
  while (const uint64_t code = reader.variable_length()) {
    Abbreviation& abbreviation = abbreviations[code];
    abbreviation.tag = reader.variable_length();
    reader.fixed(1);  // whether it has children
    while (const uint64_t attribute = reader.variable_length()) {
      abbreviation.attributes.emplace_back(attribute, reader.variable_length());
      if (abbreviation.attributes.size() > 64) return {};
    }
    reader.fixed(1);
  }
  return abbreviations;
}

// Takes only a location that is a symbol's address, or that plus a constant.
void read_block(SectionReader& reader, uint64_t length, bool is_location, DebugEntry& entry) {
  const size_t end = reader.position + static_cast<uint32_t>(length);
  if (is_location && reader.fixed(1) == op_address) {
    const std::string_view symbol = reader.symbol();
    reader.fixed(8);
    if (reader.position < end && reader.fixed(1) == op_plus_constant) entry.offset = reader.variable_length();
    if (reader.position == end) entry.symbol = symbol;
  }
  reader.position = end;
}

void read_attribute(SectionReader& reader, uint64_t attribute, uint64_t form, DebugEntry& entry) {
  uint64_t value = 0;
  switch (form) {
    case 0x0b:
    case 0x0c:
    case 0x11:
      value = reader.fixed(1);
      break;
    case 0x05:
    case 0x12:
      value = reader.fixed(2);
      break;
    case 0x06:
    case 0x0e:
    case 0x13:
    case 0x17:
      value = reader.fixed(4);
      break;
    case 0x01:
    case 0x07:
    case 0x14:
      value = reader.fixed(8);
      break;
    case 0x0d:
    case 0x0f:
    case 0x15:
      value = reader.variable_length();
      break;
    case 0x0a:
      return read_block(reader, reader.fixed(1), attribute == at_location, entry);
    case 0x03:
      return read_block(reader, reader.fixed(2), attribute == at_location, entry);
    case 0x04:
      return read_block(reader, reader.fixed(4), attribute == at_location, entry);
    case 0x09:
    case 0x18:
      return read_block(reader, reader.variable_length(), attribute == at_location, entry);
    case 0x19:
      return;
    case 0x08:
      if (std::string text = reader.text(); attribute == at_name) entry.name = std::move(text);
      return;
    default:
      return reader.give_up();
  }
  if (attribute == at_type) entry.type = value;
  if (attribute == at_byte_size) entry.bytes = value;
  if (attribute == at_count || attribute == at_upper_bound) entry.count = attribute == at_count ? value : value + 1;
}

// Of the first compilation unit, by offset.
std::map<uint64_t, DebugEntry> read_entries(SectionReader reader,
                                            const std::map<uint64_t, Abbreviation>& abbreviations) {
  std::map<uint64_t, DebugEntry> entries;
  const uint64_t end = reader.fixed(4) + 4;
  if (reader.fixed(2) > 4) return entries;
  reader.fixed(5);
  DebugEntry* array = nullptr;
  while (!reader.at_end() && reader.position < end) {
    const size_t start = reader.position;
    const uint64_t code = reader.variable_length();
    if (code == 0) continue;
    const auto abbreviation = abbreviations.find(code);
    if (abbreviation == abbreviations.end()) break;
    DebugEntry& entry = entries[start];
    entry.tag = abbreviation->second.tag;
    for (const auto& [attribute, form] : abbreviation->second.attributes)
      read_attribute(reader, attribute, form, entry);
    if (entry.tag == tag_array) array = &entry;
    if (entry.tag == tag_subrange && array != nullptr && array->extents.size() < 16)
      array->extents.push_back(static_cast<uint32_t>(entry.count));
  }
  return entries;
}

SourceVariable describe_variable(const DebugEntry& variable, const std::map<uint64_t, DebugEntry>& entries) {
  SourceVariable described{.name = variable.name};
  const DebugEntry* type = &variable;
  for (int depth = 0; depth < 64 && described.element_bytes == 0 && entries.contains(type->type); ++depth) {
    type = &entries.at(type->type);
    described.extents.insert(described.extents.end(), type->extents.begin(), type->extents.end());
    if (type->tag == tag_member_pointer) break;  // Its size depends on the member, and is not given.
    const bool is_address = type->tag == tag_pointer || type->tag == tag_reference || type->tag == tag_rvalue_reference;
    if (type->tag != tag_array) described.element_bytes = is_address ? 8 : static_cast<uint32_t>(type->bytes);
  }
  described.bytes = described.element_bytes;
  for (const uint32_t extent : described.extents) described.bytes *= extent;
  return described;
}

}  // namespace

SourceVariables read_debug_info(const Module& module) {
  SourceVariables variables;
  if (!module.sections.contains(".debug_info") || !module.sections.contains(".debug_abbrev")) return variables;
  const auto entries = read_entries(SectionReader(module.sections.at(".debug_info")),
                                    read_abbreviations(SectionReader(module.sections.at(".debug_abbrev"))));
  for (const auto& [offset, entry] : entries) {
    if (!entry.symbol.empty() && (entry.tag == tag_variable || entry.tag == tag_parameter)) {
      variables[entry.symbol][entry.offset] = describe_variable(entry, entries);
    }
  }
  return variables;
}

}  // namespace twinbench::sim::ptx
