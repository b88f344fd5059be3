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
  Shape shape;                     ///< For a result whose length only the device learns, the room that it needs.
  bool counted = false;            ///< With `option::count`, only so many of its elements are read or written.
  bool any_alignment = false;      ///< The planner takes a view of it that is not `aligned`.
  std::optional<size_t> replaces;  ///< For an output: the input whose place it may take.
  bool partly_written = false;     ///< For an output: what is not written must stay as it was.

  [[nodiscard]] uint64_t bytes() const { return element_count(shape) * size_of(type); }
};

/// `operands`, with the count as their last input if the task has one.
std::vector<Operand> with_count(const Task& task, std::vector<Operand> operands);

/// One view for each of the algorithm's operands, in order, but with any count last. Each starts at a multiple of 16
/// bytes, unless it is a single value or has `any_alignment`. An output that is in an input's place has the same view.
using Views = std::span<const View>;
using Planner = std::function<void(PlanBuilder&, const Task&, Views)>;

/// The view of the task's count, or an empty one.
inline View count_in(const Task& task, Views views) { return task.given(option::count) ? views.back() : View{}; }

struct Variant {
  std::string name;
  std::string idea;  ///< One line.
  std::vector<Type> types;
  Planner plan;
  /// Why a device can never run it, or empty. May be null.
  std::string (*obstacle)(const Capabilities&) = nullptr;
  bool complete = name == "tuned";  ///< It also takes the options that are not `taught`.

  /// The first of the task's options that it does not take, or null.
  [[nodiscard]] const OptionInfo* lacking(const Task& task, std::span<const OptionInfo* const> options) const;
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
  /// For a task with `option::count`: the task of the elements that count, with none on the device.
  [[nodiscard]] Task with_count_on_host(const Task& task) const;
  [[nodiscard]] bool has(const OptionInfo& option) const;
};

const std::vector<Algorithm>& algorithms();
std::vector<const Algorithm*> algorithms_in(std::initializer_list<Group> groups);
/// Throws a usage error that lists the algorithms.
const Algorithm& find_algorithm(std::string_view wanted);

/// Plans `task` over whole operands. `variant` need not be one of the algorithm's own rows. `placed` has a view for
/// each operand, in their order; by default, each is aligned and has its own slot.
Plan make_plan(const Algorithm& algorithm, const Variant& variant, const Task& task, const Capabilities& device,
               const Tuning& tuning = {}, std::vector<View> placed = {});

}  // namespace twinbench
