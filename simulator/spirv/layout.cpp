#include "simulator/spirv/layout.hpp"

#include <algorithm>
#include <bit>

#include "simulator/spirv/emitter.hpp"
#include "twinbench/types.hpp"

namespace twinbench::sim::spirv {
namespace {

bool is_sequence(const DataType& type) {
  return type.kind == spv::OpTypeVector || type.kind == spv::OpTypeMatrix || type.kind == spv::OpTypeArray ||
         type.kind == spv::OpTypeRuntimeArray;
}

uint64_t alignment_of(const Module& module, Id id) {
  const DataType& type = module.type(id);
  if (type.kind == spv::OpTypeVector) return std::bit_ceil(type.length) * size_in_memory(module, type.element);
  if (is_sequence(type)) return alignment_of(module, type.element);
  if (type.kind != spv::OpTypeStruct) return size_in_memory(module, id);
  uint64_t widest = 1;
  for (const Field& field : type.fields) widest = std::max(widest, alignment_of(module, field.type));
  return widest;
}

uint64_t offset_of(const Module& module, const DataType& whole, uint64_t index) {
  if (const auto given = whole.fields.at(index).offset) return *given;
  uint64_t offset = 0;
  for (uint64_t i = 0; i <= index; ++i) {
    offset = round_up(offset, alignment_of(module, whole.fields[i].type));
    if (i < index) offset += size_in_memory(module, whole.fields[i].type);
  }
  return offset;
}

void append_scalar_types(const Module& module, Id id, std::vector<Scalar>& types) {
  const DataType& type = module.type(id);
  if (type.scalars > 1 << 16) not_implemented("values of more than 65,536 numbers");
  if (is_sequence(type)) {
    for (uint64_t i = 0; i < type.length; ++i) append_scalar_types(module, type.element, types);
  } else if (type.kind == spv::OpTypeStruct) {
    for (const Field& field : type.fields) append_scalar_types(module, field.type, types);
  } else if (type.kind != spv::OpTypeVoid) {
    types.push_back(scalar_type(module, id));
  }
}

}  // namespace

Scalar scalar_type(const Module& module, Id type) {
  const DataType& data = module.type(type);
  if (is_sequence(data)) return scalar_type(module, data.element);
  if (data.kind == spv::OpTypeFloat) return data.bits == 16 ? Scalar::f16 : data.bits == 32 ? Scalar::f32 : Scalar::f64;
  return data.bits == 0 ? Scalar::u64 : Number::integer_type(data.bits, data.is_signed);
}

std::vector<Scalar> scalar_types(const Module& module, Id type) {
  std::vector<Scalar> types;
  append_scalar_types(module, type, types);
  return types;
}

uint64_t size_in_memory(const Module& module, Id type) {
  const DataType& data = module.type(type);
  if (is_sequence(data)) return data.length * stride_of(module, {type});
  if (data.kind != spv::OpTypeStruct) return data.kind == spv::OpTypeBool ? 4 : bytes_of(scalar_type(module, type));
  uint64_t end = 0;
  for (size_t i = 0; i < data.fields.size(); ++i) {
    end = std::max(end, offset_of(module, data, i) + size_in_memory(module, data.fields[i].type));
  }
  return round_up(end, alignment_of(module, type));
}

uint64_t stride_of(const Module& module, const Layout& whole) {
  const DataType& type = module.type(whole.type);
  if (type.kind == spv::OpTypeVector)
    return whole.row_major ? whole.matrix_stride : size_in_memory(module, type.element);
  if (type.kind == spv::OpTypeMatrix && whole.matrix_stride != 0) {
    return whole.row_major ? bytes_of(scalar_type(module, whole.type)) : whole.matrix_stride;
  }
  if (const auto given = module.decoration(whole.type, spv::DecorationArrayStride)) return *given;
  return round_up(size_in_memory(module, type.element), alignment_of(module, type.element));
}

Layout part_of(const Module& module, const Layout& whole, uint64_t index) {
  const DataType& type = module.type(whole.type);
  if (type.kind != spv::OpTypeStruct) {
    const auto offset = int64_t(uint64_t(whole.offset) + index * stride_of(module, whole));
    return {type.element, offset, whole.matrix_stride, whole.row_major};
  }
  const Field& field = type.fields.at(index);
  return {field.type, whole.offset + int64_t(offset_of(module, type, index)), field.matrix_stride,
          field.row_major && field.matrix_stride != 0};
}

void for_each_run(const Module& module, const Layout& whole,
                  const std::function<void(int64_t offset, Scalar type, uint32_t count)>& visit) {
  const DataType& type = module.type(whole.type);
  if (type.kind == spv::OpTypeVector && !whole.row_major && type.length <= 4) {
    visit(whole.offset, scalar_type(module, whole.type), uint32_t(type.length));
  } else if (is_sequence(type) || type.kind == spv::OpTypeStruct) {
    const uint64_t parts = is_sequence(type) ? type.length : type.fields.size();
    for (uint64_t i = 0; i < parts; ++i) for_each_run(module, part_of(module, whole, i), visit);
  } else {
    visit(whole.offset, scalar_type(module, whole.type), 1);
  }
}

}  // namespace twinbench::sim::spirv
