// The types of a kernel, as CUDA C++ lays them out.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace twinbench::translator {

struct Node;
using Expr = std::shared_ptr<const Node>;
struct TypeInfo;
/// Types live as long as the process.
using Type = const TypeInfo*;

struct Field {
  std::string name;
  Type type = nullptr;
  uint64_t offset = 0;
  std::string comment;
  mutable Type stored = nullptr;  ///< In GLSL, where a pointer is an index, an address or nothing.
};

struct TypeInfo {
  /// `none` is void, and whatever else holds nothing at run time: a functor, a tag, a function's name.
  /// A texture or a surface is a pointer to an `image`.
  enum Kind { none, boolean, integer, real, bfloat, vector, array, structure, pointer, image };
  Kind kind = none;
  uint64_t size = 0;
  uint64_t alignment = 1;
  bool is_signed = false;
  Type element = nullptr;  ///< Of a vector, an array or a pointer.
  uint64_t length = 0;     ///< 0 for an array without one.
  Expr stated_length;      ///< As the source spells it, if that is more than a number.
  std::string name;        ///< Of a struct.
  std::string comment;
  std::vector<Field> fields;
};

Type new_type(TypeInfo info);
Type integer_type(uint64_t size, bool is_signed);
Type real_type(uint64_t size);
Type vector_type(Type element, uint64_t length);
Type array_type(Type element, uint64_t length, Expr stated_length = {});
Type pointer_type(Type element);

inline const Type no_type = new_type({});
inline const Type bool_type = new_type({TypeInfo::boolean, 1, 1});
inline const Type bfloat_type = new_type({TypeInfo::bfloat, 2, 2});
inline const Type image_type = new_type({TypeInfo::image, 1, 1});
inline const Type byte_type = integer_type(1, false);
inline const Type int_type = integer_type(4, true);
inline const Type uint_type = integer_type(4, false);
inline const Type int64_type = integer_type(8, true);
inline const Type uint64_type = integer_type(8, false);
inline const Type half_type = real_type(2);
inline const Type float_type = real_type(4);
inline const Type double_type = real_type(8);

/// Arrays are alike whatever their lengths are called.
bool same(Type a, Type b);
inline bool is_none(Type type) { return type->kind == TypeInfo::none; }
inline bool is_integer(Type type) { return type->kind == TypeInfo::integer; }
inline bool is_real(Type type) { return type->kind == TypeInfo::real; }
inline bool is_pointer(Type type) { return type->kind == TypeInfo::pointer; }
inline bool is_array(Type type) { return type->kind == TypeInfo::array; }
inline bool is_vector(Type type) { return type->kind == TypeInfo::vector; }
inline bool is_struct(Type type) { return type->kind == TypeInfo::structure; }
inline bool is_aggregate(Type type) { return is_vector(type) || is_array(type) || is_struct(type); }
/// A vector's component, or else the type itself.
inline Type component_of(Type type) { return is_vector(type) ? type->element : type; }
/// What an array of any rank holds, or else the type itself.
Type innermost(Type type);
/// Whether it is of that kind, or has a part that is.
bool holds(Type type, TypeInfo::Kind kind);

/// The components of a vector, the elements of an array or the fields of a struct.
size_t part_count(Type type);
Type part_type(Type type, size_t part);
uint64_t part_offset(Type type, size_t part);

/// The rules by which GLSL lays out a block.
enum class Packing { std430, scalar };
/// Whether GLSL, under those rules, lays out an array of the type as CUDA does.
bool packs_as_in_cuda(Type type, Packing packing);

}  // namespace twinbench::translator
