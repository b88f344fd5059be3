// The record of how values were made: a graph whose nodes are in the order of their making.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "simulator/history.hpp"
#include "simulator/machine/steps.hpp"

namespace twinbench::sim {

struct Subgroup;

using NodeId = uint32_t;
constexpr NodeId no_node = 0;

/// What makes nodes of one sort: an instruction, or the reading of a buffer.
struct Site {
  enum class Kind : uint8_t {
    operation,
    input,    ///< `operands[0]` of its nodes is the element.
    literal,  ///< A constant of the program.
    opaque,   ///< Made from indices and parameters alone, or by something that is not followed.
    mixture,  ///< Made from its operands in a way that cannot be worked out again.
    store,    ///< To the traced output. Its operands are the value, and the last test of data before it.
  };
  Kind kind = Kind::opaque;
  Instruction instruction;
  Scalar type = Scalar::u32;  ///< Of its values.
  SourceLine where;
  std::string buffer;  ///< For an input.
};

struct Node {
  uint64_t bits = 0;
  std::array<NodeId, 3> operands{};
  uint32_t site = 0;
};

class History {
 public:
  explicit History(const TracedOutput& traced) : output(traced), results(traced.elements.size()) {}

  // For the machine.
  void begin_launch();
  void end_launch(uint64_t lane_instructions);
  /// Before the step runs.
  void observe(Subgroup& subgroup, uint32_t step, LaneMask lanes);
  /// Between the two runs.
  void begin_recording();

  [[nodiscard]] const Site& site_of(NodeId node) const { return sites[nodes[node].site]; }
  /// The nodes that this one was made from. `no_node` fills the rest.
  [[nodiscard]] std::array<NodeId, 3> operands_of(NodeId node) const {
    return site_of(node).kind == Site::Kind::input ? std::array<NodeId, 3>{} : nodes[node].operands;
  }

  struct Buffer {
    uint64_t elements = 0;
    Scalar type = Scalar::u32;  ///< As it was first read.
    std::vector<uint8_t> bytes;
  };

  TracedOutput output;
  std::vector<Site> sites{1};
  std::vector<Node> nodes{1};
  std::vector<NodeId> results;  ///< The last store to each traced element.
  std::vector<NodeId> ties;     ///< Comparisons whose operands were equal.
  std::map<std::string, Buffer> inputs;
  std::unordered_map<const uint8_t*, NodeId> global_memory;  ///< What kernels have stored.
  bool complete = true;                                      ///< Whether every workgroup was recorded.
  bool overflowed = false;

 private:
  class Observer;

  struct LaunchRecord {
    std::set<uint64_t> writers;  ///< The turns of the workgroups that write traced elements.
    uint64_t lane_instructions = 0;
  };

  bool recording_ = false;
  std::vector<LaunchRecord> launches_;
  size_t launch_ = 0;
  bool records_all_groups_ = false;
  std::map<std::array<uint64_t, 2>, uint32_t> site_indices_;
  std::unordered_map<const uint8_t*, NodeId> other_memory_;  ///< Shared and local memory, and inputs that were read.
  std::unordered_map<const Subgroup*, std::vector<NodeId>> registers_;
};

}  // namespace twinbench::sim
