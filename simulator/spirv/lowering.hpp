// The state of one shader's lowering. Each file of this folder has the members for one kind of statement.
//
// Every call is inlined. A variable that is only indexed by constants lives in slots, which are registers. While the
// value of a slot is known, a load takes that value, so most of the stores turn out to be dead and are removed.
#pragma once

#include <set>

#include "simulator/spirv/emitter.hpp"
#include "simulator/spirv/layout.hpp"
#include "simulator/spirv/spirv.hpp"

namespace twinbench::sim::spirv {

/// What a pointer points to.
struct Place {
  Layout layout;
  std::optional<size_t> slot;  ///< The first, if it is in slots.
  Number address;              ///< Otherwise the layout's offset counts from here.
  std::string name;
  bool whole_variable = false;  ///< So the machine's own bounds are its bounds.
  bool coherent = false;
};

/// What is known about pointers before any code is lowered.
struct PointerUses {
  explicit PointerUses(const Module& module);
  /// The variable or parameter into which a pointer points.
  [[nodiscard]] Id root(Id pointer) const;

  std::set<Id> indexed;                        ///< The roots that are given an index that is not constant.
  std::unordered_map<Id, uint32_t> first_use;  ///< The line, for each root.

 private:
  std::unordered_map<Id, Id> roots_;
};

class Lowering {
 public:
  Lowering(const Module& module, const SpirvOptions& options, LoweredShader& shader);
  void lower_entry_point();

 private:
  /// For each slot, an operand that holds its value here, if there is one.
  using Known = std::vector<Operand>;

  /// A place in the code to which branches lead.
  struct Target {
    std::optional<Known> known;  ///< What all the branches so far agree on. Nothing while there are none.
    std::optional<uint32_t> position;
    std::vector<size_t> waiting;  ///< The branches that came before its position was known.
  };

  /// One inlined call.
  struct Frame {
    const Function* function = nullptr;
    std::unordered_map<Id, Target> targets;                      ///< By label; 0 is the function's end.
    std::unordered_map<Id, std::vector<const Statement*>> phis;  ///< By label.
    std::optional<Place> result;                                 ///< Nothing for the entry point.
  };

  // control.cpp
  void locate(const Statement& s);
  void lower_function(Frame& frame);
  void lower_statement(const Statement& s);
  void lower_terminator(Frame& frame, const Block& block);
  void call(const Statement& s);
  /// Branches where `condition` is `when`, or always if there is no condition.
  void branch(Frame& frame, Id from, Id to, Number condition = {}, bool when = true);
  bool arrive(Target& target);
  void forget_what_loop_writes(const Frame& frame, size_t header);

  // variables.cpp
  void declare(const Statement& s);
  Place in_slots(Id type, const std::string& name);
  Place in_memory(const Statement& s, Id type, Space space);
  Place bound_resource(const Statement& s, Id type);
  Value built_in(spv::BuiltIn which);
  Value uninitialised(Id type, const std::string& name);

  // accesses.cpp
  bool lower_access(const Statement& s);
  Value value(Id id);
  Number scalar(Id id) { return value(id).at(0); }
  uint32_t literal(Id id) const { return uint32_t(module_.constants.at(id).at(0)); }
  Place place(Id pointer);
  Place part(Place whole, Number index);
  Value load(const Place& from, std::span<const uint32_t> memory_operands = {});
  void store(const Place& to, const Value& scalars, std::span<const uint32_t> memory_operands = {});
  Instruction access(Op op, const Place& at, std::span<const uint32_t> memory_operands) const;
  void atomic(const Statement& s);
  void fence(Id scope, Id semantics);
  Scope scope_of(Id scope) const;

  // images.cpp
  bool lower_image(const Statement& s);
  Value read_texture(const Statement& s);
  Value access_image(const Statement& s);

  // arithmetic.cpp
  std::optional<Value> lower_arithmetic(const Statement& s);
  std::optional<Value> lower_composite(const Statement& s);

  // subgroups.cpp
  std::optional<Value> lower_subgroup(const Statement& s);

  // extended.cpp
  Value lower_extended(const Statement& s);
  void print(const Statement& s);

  const Module& module_;
  const SpirvOptions& options_;
  LoweredShader& shader_;
  Program& program_;
  Emitter e_;
  PointerUses uses_;
  std::unordered_map<Id, Value> values_;  ///< Of the latest copy of each function, since none calls itself.
  std::unordered_map<Id, Place> places_;
  std::unordered_map<Id, Address> addresses_;  ///< Of the variables in memory. A function's copies share theirs.
  std::unordered_map<Id, uint16_t> files_;
  Value slots_;
  Known known_;
};

/// The sum of the products of the components.
Number dot(Emitter& e, std::span<const Number> a, std::span<const Number> b);
/// The bits of `scalars`, lowest first, as numbers of another type.
Value reinterpret(Emitter& e, const Value& scalars, Scalar type);
/// A float from 0, or from -1, to 1 as an 8- or 16-bit integer, and back.
Number to_normalised(Emitter& e, Number x, Scalar type);
Number from_normalised(Emitter& e, Number x);
/// The lanes below this one, as a u64.
Number lower_lanes(Emitter& e);
/// A u64 mask as GLSL's uvec4.
Value as_ballot(Emitter& e, Number mask);

/// Removes the instructions that have no effect, and gives registers that are never live together one number.
void compact(Program& program);

}  // namespace twinbench::sim::spirv
