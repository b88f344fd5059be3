#include "twinbench/types.hpp"

#include <algorithm>

#include "names.hpp"
#include "params/common.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

static_assert(OP_SUM == uint(Op::sum) && OP_MIN == uint(Op::min) && OP_MAX == uint(Op::max));
static_assert(BOUNDARY_CLAMP == uint(Boundary::clamp) && BOUNDARY_ZERO == uint(Boundary::zero) &&
              BOUNDARY_PERIODIC == uint(Boundary::periodic));

constexpr auto own_name = [](auto choice) { return name(choice); };

}  // namespace

std::string_view name(Type type) { return std::array{"i32", "u32", "i64", "u64", "f32", "f64"}.at(size_t(type)); }
std::string_view name(Op op) { return std::array{"sum", "min", "max"}.at(size_t(op)); }
std::string_view name(Boundary boundary) { return std::array{"clamp", "zero", "periodic"}.at(size_t(boundary)); }

Type parse_type(std::string_view text) { return find_named(all_types, text, "type", own_name); }
Op parse_op(std::string_view text) { return find_named(all_ops, text, "operator", own_name); }
Boundary parse_boundary(std::string_view text) { return find_named(all_boundaries, text, "boundary", own_name); }

uint64_t element_count(const Shape& shape) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  constexpr uint64_t most = uint64_t{1} << 56;
  uint64_t count = 1;
  for (const uint64_t extent : shape) {
    if (extent > most / count) throw Error(Failure::unsupported, to_string(shape) + " has more than 2^56 elements");
    count *= extent;
  }
  return count;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const uint64_t extent : shape) text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  return text.empty() ? "1" : text;
}

}  // namespace twinbench
