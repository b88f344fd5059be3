// The catalogue: each algorithm's operands, and its variants as rows of a table.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "twinbench/options.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench {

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

enum class Group {
  core,            ///< Taught as a ladder of variants, and compared by default.
  building_block,  ///< Core algorithms rest on it, so it is tuned with them.
  application,
};

struct Algorithm {
  std::string name;
  std::string summary;
  /// Inputs first, then outputs, which never overlap them. Throws a usage error for a task that makes no sense.
  std::vector<Operand> (*operands)(const Task&) = nullptr;
  std::vector<Variant> variants;  ///< From the plainest to `tuned`.
  std::vector<const OptionInfo*> options;
  Group group = Group::application;  ///< From the list of algorithms.

  /// Throws a usage error that lists the variants.
  [[nodiscard]] const Variant& variant(std::string_view wanted) const;
  [[nodiscard]] bool has(const OptionInfo& option) const;
};

const std::vector<Algorithm>& algorithms();
std::vector<const Algorithm*> algorithms_in(std::initializer_list<Group> groups);
/// Throws a usage error that lists the algorithms.
const Algorithm& find_algorithm(std::string_view wanted);

/// Plans `task` over whole operands. `variant` need not be one of the algorithm's own rows.
Plan make_plan(const Algorithm& algorithm, const Variant& variant, const Task& task, const Capabilities& device,
               const Tuning& tuning = {});

}  // namespace twinbench
