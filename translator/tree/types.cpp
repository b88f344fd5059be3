#include "translator/tree/types.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

namespace twinbench::translator {
namespace {

Type interned(const TypeInfo& info) {
  static std::map<std::tuple<int, uint64_t, bool, Type, uint64_t>, Type> known;
  Type& type = known[{info.kind, info.size, info.is_signed, info.element, info.length}];
  if (type == nullptr) type = new_type(info);
  return type;
}

struct Extent {
  uint64_t size = 0;
  uint64_t alignment = 1;
  [[nodiscard]] uint64_t stride() const { return (size + alignment - 1) / alignment * alignment; }
};

/// Nothing if GLSL would put some part elsewhere than CUDA does.
std::optional<Extent> packed_extent(Type type, Packing packing) {
  if (type->kind == TypeInfo::boolean || is_pointer(type)) return {};
  if (!is_aggregate(type)) return Extent{type->size, type->size};
  if (is_vector(type)) {
    const uint64_t aligned = packing == Packing::scalar ? 1 : type->length == 2 ? 2 : 4;
    return Extent{type->size, aligned * type->element->size};
  }
  if (is_array(type)) {
    const auto element = packed_extent(type->element, packing);
    if (!element || element->stride() != type->element->size) return {};
    return Extent{type->size, element->alignment};
  }
  Extent whole;
  for (const Field& field : type->fields) {
    const auto part = packed_extent(field.type, packing);
    if (!part || Extent{whole.size, part->alignment}.stride() != field.offset) return {};
    whole = {field.offset + part->size, std::max(whole.alignment, part->alignment)};
  }
  if (packing == Packing::std430) whole.size = whole.stride();
  return whole;
}

}  // namespace

Type new_type(TypeInfo info) {
  static std::deque<TypeInfo> all;
  return &all.emplace_back(std::move(info));
}

Type integer_type(uint64_t size, bool is_signed) { return interned({TypeInfo::integer, size, size, is_signed}); }

Type real_type(uint64_t size) { return interned({TypeInfo::real, size, size, true}); }

Type vector_type(Type element, uint64_t length) {
  const uint64_t size = element->size * length;
  return interned(
      {TypeInfo::vector, size, length == 3 ? element->size : std::min<uint64_t>(size, 16), false, element, length});
}

Type array_type(Type element, uint64_t length, Expr stated_length) {
  const TypeInfo info{TypeInfo::array, element->size * length,  element->alignment, false, element,
                      length,          std::move(stated_length)};
  return info.stated_length ? new_type(info) : interned(info);
}

Type pointer_type(Type element) { return interned({TypeInfo::pointer, 8, 8, false, element}); }

bool same(Type a, Type b) {
  return a == b || (a->kind == b->kind && (is_array(a) || is_pointer(a)) && a->length == b->length &&
                    same(a->element, b->element));
}

Type innermost(Type type) { return is_array(type) ? innermost(type->element) : type; }

bool holds(Type type, TypeInfo::Kind kind) {
  if (type->kind == kind) return true;
  if (is_array(type) || is_vector(type)) return holds(type->element, kind);
  return std::ranges::any_of(type->fields, [&](const Field& field) { return holds(field.type, kind); });
}

size_t part_count(Type type) { return is_struct(type) ? type->fields.size() : type->length; }

Type part_type(Type type, size_t part) { return is_struct(type) ? type->fields[part].type : type->element; }

uint64_t part_offset(Type type, size_t part) {
  return is_struct(type) ? type->fields[part].offset : part * type->element->size;
}

bool packs_as_in_cuda(Type type, Packing packing) {
  const auto extent = packed_extent(type, packing);
  return extent && extent->stride() == type->size;
}

}  // namespace twinbench::translator
