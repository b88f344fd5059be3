// Where the parts of a value lie in memory: as its decorations say, and otherwise as in a std430 block.
#pragma once

#include <functional>

#include "simulator/instruction.hpp"
#include "simulator/spirv/module.hpp"

namespace twinbench::sim::spirv {

/// A type at an offset, with what the enclosing struct says about its matrices.
struct Layout {
  Id type = 0;
  int64_t offset = 0;
  uint32_t matrix_stride = 0;
  bool row_major = false;
};

/// Of a number, a boolean or a pointer; or of those in a vector, a matrix or an array.
Scalar scalar_type(const Module& module, Id type);
/// The type of each scalar of a value.
std::vector<Scalar> scalar_types(const Module& module, Id type);

uint64_t size_in_memory(const Module& module, Id type);
/// The bytes between the elements of an array, the columns of a matrix or the components of a vector.
uint64_t stride_of(const Module& module, const Layout& whole);
/// An element, a column, a component or a member.
Layout part_of(const Module& module, const Layout& whole, uint64_t index);

/// Visits the scalars in order, in runs of up to four that are adjacent. A boolean takes four bytes.
void for_each_run(const Module& module, const Layout& whole,
                  const std::function<void(int64_t offset, Scalar type, uint32_t count)>& visit);

}  // namespace twinbench::sim::spirv
