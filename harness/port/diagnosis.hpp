// Why two arrays differ, as far as the evidence shows.
#pragma once

#include "harness/compile/shader.hpp"
#include "harness/port/elements.hpp"
#include "harness/problems/comparison.hpp"

namespace twinbench::port {

using Indices = std::vector<uint64_t>;  ///< Ascending.

struct Cause {
  std::string title;  ///< "only the tail"
  std::string detail;

  [[nodiscard]] std::string text() const { return title + ": " + detail; }
};

struct Evidence {
  Type type;
  const Array& actual;
  const Array& expected;
  Indices wrong;
  Indices unwritten;              ///< Those that either array never had written.
  const Array* before = nullptr;  ///< The first contents of a buffer that is updated in place.
  bool in_place_order = true;     ///< False once the arrays have been sorted.
  Dim3 block{1, 1, 1};
  bool subnormal_inputs = false;
  bool strict_math = false;
  bool blends_texels = false;
  std::set<compile::Hazard> hazards;  ///< Empty unless the shader is a suspect.
  uint32_t subgroup_width = 32;
};

/// The elements that `compare` counts as wrong.
Indices wrong_indices(const Array& actual, const Array& expected, const Tolerance& tolerance, bool may_flush);

/// The causes that fit all of the wrong elements, or nearly all. There may be none.
std::vector<Cause> diagnose(const Evidence& evidence);

/// Whether the elements lie only at the tail, at the border, or at the edges of tiles.
std::optional<Cause> locate(const Indices& elements, const Shape& shape, const Dim3& block);

bool has_subnormals(Type type, const Array& array);

}  // namespace twinbench::port
