#include "harness/compile/cuda_debug_info.hpp"

#include <algorithm>
#include <charconv>

namespace twinbench::compile {
namespace {

/// The numbers of the DWARF standard.
namespace dwarf {
constexpr uint64_t array = 0x01, enumeration = 0x04, parameter = 0x05, member = 0x0d, pointer = 0x0f, reference = 0x10,
                   alias = 0x16, union_type = 0x17, inheritance = 0x1c, base_type = 0x24, const_type = 0x26,
                   function = 0x2e, variable = 0x34, volatile_type = 0x35, restrict_type = 0x37,
                   rvalue_reference = 0x42;
constexpr uint64_t name = 0x03, byte_size = 0x0b, low_pc = 0x11, count = 0x37, member_offset = 0x38, encoding = 0x3e,
                   type = 0x49, linkage_name = 0x2007;
}  // namespace dwarf

/// A section's bytes, which the PTX spells as .b8, .b16, .b32 and .b64 lists. A label reads as zero.
class DebugSection {
 public:
  DebugSection(std::string_view ptx, const std::string& name, const std::string& path) : path_(path) {
    const size_t start = ptx.find(".section\t" + name + "\n");
    if (start == std::string::npos) return;
    const size_t end = ptx.find('}', start);
    int width = 0;
    for (size_t at = ptx.find('{', start) + 1; (at = ptx.find_first_not_of(" \t\n,", at)) < end;) {
      const std::string_view word = ptx.substr(at, ptx.find_first_of(" \t\n,", at) - at);
      const bool is_width = word.starts_with(".b");
      uint64_t value = 0;
      std::from_chars(word.data() + (is_width ? 2 : 0), word.data() + word.size(), value);
      if (is_width) width = int(value / 8);
      for (int i = 0; i < width && !is_width; ++i) bytes_ += char(value >> (8 * i));
      at += word.size();
    }
  }

  [[nodiscard]] size_t position() const { return position_; }
  [[nodiscard]] bool at_end() const { return position_ >= bytes_.size(); }

  uint64_t fixed(size_t width) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; ++i) {
      if (at_end()) refuse(path_, "the compiler's description of its types ends early");
      value |= uint64_t(uint8_t(bytes_[position_++])) << (8 * i);
    }
    return value;
  }

  uint64_t varying() {
    uint64_t value = 0;
    for (uint64_t shift = 0, byte = 128; byte >= 128; shift += 7) {
      byte = fixed(1);
      if (shift < 64) value |= (byte & 127) << shift;
    }
    return value;
  }

  /// An attribute's value. A string goes to `text`.
  uint64_t value(uint64_t form, std::string& text) {
    static const std::map<uint64_t, size_t> widths{{0x01, 8}, {0x05, 2}, {0x06, 4}, {0x07, 8}, {0x0b, 1},
                                                   {0x0c, 1}, {0x13, 4}, {0x17, 4}, {0x19, 0}};
    if (const auto found = widths.find(form); found != widths.end()) return fixed(found->second);
    if (form == 0x0d || form == 0x0f) return varying();
    if (form == 0x0a || form == 0x03 || form == 0x04) return block(fixed(form == 0x0a ? 1 : form == 0x03 ? 2 : 4));
    if (form == 0x09 || form == 0x18) return block(varying());
    if (form != 0x08) refuse(path_, "the compiler describes its types with the unknown form " + std::to_string(form));
    while (const auto c = char(fixed(1))) text += c;
    return 0;
  }

 private:
  /// The one expression that matters here gives a member's offset: "add this number".
  uint64_t block(size_t length) {
    const size_t end = position_ + length;
    const uint64_t offset = length > 1 && fixed(1) == 0x23 ? varying() : 0;
    position_ = end;
    return offset;
  }

  const std::string& path_;
  std::string bytes_;
  size_t position_ = 0;
};

struct Abbreviation {
  uint64_t tag = 0;
  bool has_children = false;
  std::vector<std::pair<uint64_t, uint64_t>> attributes;  ///< Each with its form.
};

std::map<uint64_t, Abbreviation> read_abbreviations(DebugSection section) {
  std::map<uint64_t, Abbreviation> all;
  for (uint64_t code = 0; !section.at_end() && (code = section.varying()) != 0;) {
    Abbreviation& one = all[code] = {section.varying(), section.fixed(1) != 0};
    while (one.attributes.empty() || one.attributes.back().first != 0) {
      const uint64_t attribute = section.varying();
      one.attributes.emplace_back(attribute, section.varying());
    }
    one.attributes.pop_back();
  }
  return all;
}

/// float4, uchar3, __half2 and the like.
bool is_cuda_vector(std::string_view name) {
  if (name == "__half2") return true;
  if (name.empty() || name.back() < '2' || name.back() > '4') return false;
  name = name.substr(name[0] == 'u' ? 1 : 0);
  name.remove_suffix(1);
  return std::ranges::count(std::array{"char", "short", "int", "long", "longlong", "float", "double"}, name) != 0;
}

constexpr size_t most_fields = 4096;

}  // namespace

uint64_t CudaDebugInfo::Entry::number(uint64_t attribute) const {
  const auto found = numbers.find(attribute);
  return found == numbers.end() ? 0 : found->second;
}

CudaDebugInfo::CudaDebugInfo(std::string_view debug_ptx, std::string path) : path_(std::move(path)) {
  const auto abbreviations = read_abbreviations({debug_ptx, ".debug_abbrev", path_});
  DebugSection section(debug_ptx, ".debug_info", path_);
  if (section.at_end()) return;
  for (const size_t width : {4, 2, 4, 1}) section.fixed(width);  // length, version, abbreviations, address size
  std::vector<Entry*> parents;
  do {
    const size_t offset = section.position();
    const auto found = abbreviations.find(section.varying());
    if (found == abbreviations.end()) {
      if (!parents.empty()) parents.pop_back();
      continue;
    }
    Entry& entry = entries_[offset] = {found->second.tag};
    std::string symbol;
    for (const auto& [attribute, form] : found->second.attributes) {
      std::string text;
      entry.numbers[attribute] = section.value(form, text);
      if (attribute == dwarf::name) entry.name = text;
      if (attribute == dwarf::linkage_name) symbol = text;
    }
    const bool defined = entry.tag == dwarf::function && entry.numbers.contains(dwarf::low_pc);
    if (defined || (entry.tag == dwarf::variable && (parents.size() == 1 || !symbol.empty()))) {
      symbols_[symbol.empty() ? entry.name : symbol] = &entry;
    }
    if (!parents.empty()) parents.back()->children.push_back(&entry);
    if (found->second.has_children) parents.push_back(&entry);
  } while (!parents.empty() && !section.at_end());
}

CudaDebugInfo::Plain CudaDebugInfo::type_of(const Entry& entry) const {
  Plain type{&entry};
  for (;;) {
    const auto found = entries_.find(type.entry->number(dwarf::type));
    type.entry = found == entries_.end() || found->second.name == "void" ? nullptr : &found->second;
    if (type.entry == nullptr) return type;
    const uint64_t tag = type.entry->tag;
    if (type.entry->name == "cudaTextureObject_t") type.kind = CudaField::texture;
    if (type.entry->name == "cudaSurfaceObject_t") type.kind = CudaField::surface;
    if (tag == dwarf::pointer || tag == dwarf::reference || tag == dwarf::rvalue_reference)
      type.kind = CudaField::pointer;
    if (tag == dwarf::const_type) {
      type.constant = true;
    } else if (tag == dwarf::array) {
      for (const Entry* extent : type.entry->children) type.count *= extent->number(dwarf::count);
    } else if (tag != dwarf::alias && tag != dwarf::volatile_type && tag != dwarf::restrict_type) {
      return type;
    }
  }
}

void CudaDebugInfo::flatten(const Plain& type, const std::string& name, uint64_t offset, std::vector<CudaField>& fields,
                            bool follow_pointers) const {
  if (type.entry == nullptr) return;
  const Entry& entry = *type.entry;
  const auto bytes = uint32_t(entry.number(dwarf::byte_size));
  const auto add = [&](Type number, uint64_t parts = 1) {
    // Bit fields share their storage.
    if (!fields.empty() && offset < fields.back().offset + fields.back().count * size_of(fields.back().type)) return;
    fields.push_back({name, number, uint32_t(offset), uint32_t(type.count * parts), type.kind});
  };
  if (type.kind == CudaField::pointer) {
    const Plain target = type_of(entry);
    fields.push_back({name, Type::u64, uint32_t(offset), uint32_t(type.count), type.kind, {}, target.constant});
    std::vector<CudaField> inner;
    if (follow_pointers) fields.back().target = element_of(target, inner, false);
    return;
  }
  if (type.kind != CudaField::number) return add(Type::u64);
  if (entry.name == "__half" || entry.name == "__nv_bfloat16")
    return add(entry.name == "__half" ? Type::f16 : Type::bf16);
  if (entry.tag == dwarf::base_type || entry.tag == dwarf::enumeration) {
    const uint64_t encoding = entry.number(dwarf::encoding);
    const char kind = encoding == 2 ? 'b' : encoding == 4 ? 'f' : encoding >= 7 ? 'u' : 'i';
    return bytes > 8 ? add(Type::u64, bytes / 8) : add(number_type(kind, bytes));
  }
  for (uint64_t i = 0; i < type.count && fields.size() <= most_fields; ++i) {
    const std::string whole = type.count == 1 ? name : name + "[" + std::to_string(i) + "]";
    for (const Entry* child : entry.children) {
      if (child->tag != dwarf::member && child->tag != dwarf::inheritance) continue;
      const bool unnamed = child->name.empty() || child->name.starts_with("__b_");  // the latter is a base class
      const size_t before = fields.size();
      flatten(type_of(*child), unnamed ? whole : (whole.empty() ? "" : whole + ".") + child->name,
              offset + i * bytes + child->number(dwarf::member_offset), fields, follow_pointers);
      if (entry.tag == dwarf::union_type && fields.size() != before) break;
    }
  }
}

Element CudaDebugInfo::element_of(const Plain& type, std::vector<CudaField>& fields, bool follow_pointers) const {
  if (type.entry == nullptr) return {};
  flatten(type, "", 0, fields, follow_pointers);
  if (fields.size() > most_fields) fields.clear();
  const Entry& entry = *type.entry;
  const auto bytes = uint32_t(type.count * (type.kind == CudaField::pointer ? 8 : entry.number(dwarf::byte_size)));
  const bool number = (entry.tag == dwarf::base_type && entry.number(dwarf::byte_size) <= 8) ||
                      entry.name == "__half" || is_cuda_vector(entry.name);
  return {number && !fields.empty() ? std::optional(fields[0].type) : std::nullopt, bytes, bytes};
}

std::vector<CudaParameter> CudaDebugInfo::parameters(const std::string& entry) const {
  const auto found = symbols_.find(entry);
  if (found == symbols_.end()) return {};
  std::vector<CudaParameter> all;
  for (const Entry* child : found->second->children) {
    if (child->tag != dwarf::parameter) continue;
    Plain type = type_of(*child);
    CudaParameter& parameter = all.emplace_back(CudaParameter{child->name, type.kind == CudaField::pointer});
    parameter.texture = type.kind == CudaField::texture;
    parameter.surface = type.kind == CudaField::surface;
    if (parameter.pointer) type = type_of(*type.entry);
    parameter.read_only = parameter.pointer && type.constant;
    parameter.element = element_of(type, parameter.fields);
  }
  return all;
}

bool CudaDebugInfo::describe(CudaVariable& variable) const {
  const auto found = symbols_.find(variable.symbol);
  if (found == symbols_.end()) return false;
  Plain type = type_of(*found->second);
  type.count = 1;
  variable.element = element_of(type, variable.fields);
  return true;
}

}  // namespace twinbench::compile
