// The catalogue: each algorithm's operands, and its variants as rows of a table.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "twinbench/plan_builder.hpp"

namespace twinbench {

/// A problem without its data. Each algorithm reads the options that it has.
struct Task {
  Type type = Type::u32;
  Shape shape;  ///< Of the first input.

  Op op = Op::sum;                               ///< reduce, scan
  bool exclusive = false;                        ///< scan
  std::optional<std::array<double, 2>> weights;  ///< stencil: centre and neighbour; by default, the mean
  Boundary boundary = Boundary::clamp;           ///< stencil, convolve
  uint32_t steps = 1;                            ///< stencil
  std::optional<Type> value_type;                ///< sort: the values that travel with the keys, if any
  uint32_t bins = 256;                           ///< histogram
  Type index_type = Type::u32;                   ///< gather, scatter
  std::optional<uint64_t> length;  ///< gather: the indices; scatter: the result; neighbors: room for indices
  Shape filter{5, 5};              ///< convolve
  double radius = 0;               ///< neighbors
};

struct Operand {
  std::string name;
  bool output = false;
  Type type = Type::u32;
  Shape shape;  ///< For a result whose length only the device learns, the room that it needs.

  [[nodiscard]] uint64_t bytes() const { return element_count(shape) * size_of(type); }
};

/// One view for each of the algorithm's operands, in order. Each starts at a multiple of 16 bytes.
using Views = std::span<const View>;
using Planner = std::function<void(PlanBuilder&, const Task&, Views)>;

struct Variant {
  std::string name;
  std::string idea;  ///< One line.
  std::vector<Type> types;
  Planner plan;
};

struct Algorithm {
  std::string name;
  std::string summary;
  /// Inputs first, then outputs, which never overlap them. Throws a usage error for a task that makes no sense.
  std::vector<Operand> (*operands)(const Task&) = nullptr;
  std::vector<Variant> variants;  ///< From the plainest to `tuned`.

  /// Throws a usage error that lists the variants.
  [[nodiscard]] const Variant& variant(std::string_view wanted) const;
};

const std::vector<Algorithm>& algorithms();
/// Throws a usage error that lists the algorithms.
const Algorithm& find_algorithm(std::string_view wanted);

/// Plans `task` over whole operands. `variant` need not be one of the algorithm's own rows.
Plan make_plan(const Algorithm& algorithm, const Variant& variant, const Task& task, const Capabilities& device,
               const Tuning& tuning = {});

}  // namespace twinbench
