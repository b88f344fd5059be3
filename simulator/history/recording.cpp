// Only values that come from data, and floats, get nodes. Arithmetic on indices gets none.
#include "simulator/history/recording.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "simulator/checks/bounds.hpp"
#include "simulator/checks/wording.hpp"
#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/execute.hpp"

namespace twinbench::sim {
namespace {

constexpr size_t max_nodes = 1 << 22;
constexpr uint64_t small_launch = 1 << 22;  // in instructions of a lane
constexpr uint64_t max_kept_input_bytes = 1 << 26;

}  // namespace

class History::Observer {
 public:
  Observer(History& history, Subgroup& subgroup, uint32_t step)
      : history_(history),
        subgroup_(subgroup),
        state_(subgroup.group->state),
        step_(step),
        at_(state_.steps.list[step]),
        instruction_(*at_.instruction) {}

  void note_writers(LaneMask lanes) {
    for (const uint32_t lane : LanesOf{lanes}) {
      const Place place = place_of(lane);
      if (place.region == nullptr || place.region->name != history_.output.name) continue;
      const uint64_t size = bytes_of(history_.output.type);
      for (const uint64_t element : history_.output.elements) {
        if (place.position < (element + 1) * size &&
            element * size < place.position + uint64_t{bytes_of(instruction_.type)} * instruction_.count) {
          history_.launches_[history_.launch_].writers.insert(subgroup_.group->turn);
        }
      }
    }
  }

  void record(LaneMask lanes) {
    std::vector<NodeId>& registers = history_.registers_[&subgroup_];
    registers.resize((size_t{state_.steps.slot_count} + 1) * subgroup_.width);
    registers_ = registers.data();
    const Op op = instruction_.op;
    if (op == Op::shuffle || (op >= Op::reduce && op <= Op::exclusive_scan)) return record_exchange(lanes);
    for (const uint32_t lane : LanesOf{lanes}) {
      if (is_arithmetic(op) || op == Op::undefined_if) {
        node_in(at_.out[0], lane) = arithmetic(lane);
      } else if (op == Op::load || op == Op::store || op == Op::atomic) {
        record_access(lane);
      } else if (op == Op::branch) {
        if (node_in(at_.in[0], lane) != no_node) last_test(lane) = node_in(at_.in[0], lane);
      } else if (op == Op::exit) {
        last_test(lane) = no_node;
      } else {
        for (const uint32_t slot : at_.out) node_in(slot, lane) = no_node;
      }
    }
  }

 private:
  struct Place {
    const Region* region = nullptr;
    uint64_t position = 0;
    const uint8_t* bytes = nullptr;
  };

  NodeId& node_in(uint32_t slot, uint32_t lane) { return registers_[size_t{slot} * subgroup_.width + lane]; }
  NodeId& last_test(uint32_t lane) { return node_in(state_.steps.slot_count, lane); }
  uint64_t value(size_t operand, uint32_t lane) { return subgroup_.values(at_.in[operand])[lane]; }

  NodeId add(Site::Kind kind, Scalar type, uint64_t bits, std::array<NodeId, 3> operands = {},
             const Region* buffer = nullptr) {
    const uint64_t key = uint64_t{step_} << 16 | static_cast<uint64_t>(kind) << 8 | static_cast<uint64_t>(type);
    const auto [entry, added] = history_.site_indices_.try_emplace({key, buffer != nullptr ? buffer->address : 0},
                                                                   static_cast<uint32_t>(history_.sites.size()));
    if (added) {
      const Instruction instruction =
          is_arithmetic(instruction_.op) || kind != Site::Kind::operation ? instruction_ : combining_step(instruction_);
      history_.sites.push_back(
          {kind, instruction, type, line_of(state_, step_), buffer != nullptr ? buffer->name : ""});
    }
    history_.nodes.push_back({bits & low_bits(bits_of(type)), operands, entry->second});
    return static_cast<NodeId>(history_.nodes.size() - 1);
  }

  // The node that is known for a register, unless something that is not followed has written the register since.
  NodeId known_node(size_t operand, uint32_t lane, Scalar type) {
    const NodeId node = node_in(at_.in[operand], lane);
    const uint64_t compared = low_bits(std::min(bits_of(type), bits_of(history_.site_of(node).type)));
    return ((history_.nodes[node].bits ^ value(operand, lane)) & compared) == 0 ? node : no_node;
  }

  NodeId operand_node(size_t operand, uint32_t lane, Scalar type) {
    if (!instruction_.in[operand].present()) return no_node;
    const NodeId node = known_node(operand, lane, type);
    if (node == no_node)
      return add(instruction_.in[operand].is_constant() ? Site::Kind::literal : Site::Kind::opaque, type,
                 value(operand, lane));
    const uint64_t all = low_bits(bits_of(type));
    return ((history_.nodes[node].bits ^ value(operand, lane)) & all) == 0
               ? node
               : add(Site::Kind::mixture, type, value(operand, lane), {node});
  }

  NodeId arithmetic(uint32_t lane) {
    const Op op = instruction_.op;
    if (op == Op::move || op == Op::undefined_if) {
      const bool is_literal = instruction_.in[0].is_constant() && is_float(instruction_.type);
      return is_literal ? add(Site::Kind::literal, instruction_.type, value(0, lane)) : node_in(at_.in[0], lane);
    }
    const Scalar type = op == Op::convert ? instruction_.from : instruction_.type;
    if (op == Op::select && node_in(at_.in[2], lane) == no_node)
      return node_in(at_.in[(value(2, lane) & 1) != 0 ? 0 : 1], lane);
    const bool has_data = node_in(at_.in[0], lane) != no_node || node_in(at_.in[1], lane) != no_node ||
                          node_in(at_.in[2], lane) != no_node;
    if (!has_data && !is_float(type) && !is_float(instruction_.type)) return no_node;
    const bool counts_bits = op == Op::shift_left || op == Op::shift_right || op == Op::extract_bits || op == Op::scale;
    const std::array<NodeId, 3> operands{operand_node(0, lane, type),
                                         operand_node(1, lane, counts_bits ? Scalar::u32 : type),
                                         operand_node(2, lane, op == Op::select ? Scalar::boolean : type)};
    const NodeId node =
        add(instruction_.in[3].present() ? Site::Kind::mixture : Site::Kind::operation, result_type(instruction_),
            evaluate(instruction_, value(0, lane), value(1, lane), value(2, lane), value(3, lane)), operands);
    if (op == Op::compare && operands[0] != operands[1] &&
        ((value(0, lane) ^ value(1, lane)) & low_bits(bits_of(type))) == 0)
      history_.ties.push_back(node);
    return node;
  }

  NodeId combined(NodeId a, NodeId b) {
    const uint64_t bits = combine_values(instruction_, history_.nodes[a].bits, history_.nodes[b].bits);
    return add(Site::Kind::operation, instruction_.type, bits, {a, b});
  }

  void record_exchange(LaneMask lanes) {
    std::array<NodeId, max_width> received{};
    const uint32_t size = instruction_.op == Op::reduce && instruction_.index != 0 ? instruction_.index : max_width;
    NodeId total = no_node;
    uint32_t cluster = 0;
    for (const uint32_t lane : LanesOf{lanes}) {
      if (instruction_.op == Op::shuffle) {
        received[lane] = node_in(at_.in[0], static_cast<uint32_t>(value(1, lane) % subgroup_.width));
        continue;
      }
      if (std::exchange(cluster, lane / size) != lane / size) total = no_node;
      received[lane] = total;
      const NodeId own = operand_node(0, lane, instruction_.type);
      total = total == no_node ? own : combined(total, own);
      if (instruction_.op == Op::inclusive_scan) received[lane] = total;
      if (instruction_.op == Op::reduce) std::fill_n(received.begin() + size_t{cluster} * size, size, total);
    }
    for (const uint32_t lane : LanesOf{lanes}) node_in(at_.out[0], lane) = received[lane];
  }

  Place place_of(uint32_t lane) {
    const Address address = value(0, lane) + static_cast<uint64_t>(instruction_.offset);
    const Region* const region = state_.region_at(address);
    if (!is_allowed(region, instruction_, address)) return {};
    return {region, address - region->address, bytes_at(subgroup_, lane, address).data()};
  }

  std::unordered_map<const uint8_t*, NodeId>& memory_of(const Place& place) {
    return place.region->space == Space::global ? history_.global_memory : history_.other_memory_;
  }

  NodeId stored_at(const Place& place, const uint8_t* bytes) {
    const auto found = memory_of(place).find(bytes);
    return found != memory_of(place).end() ? found->second : no_node;
  }

  NodeId input_at(const Place& place, uint64_t bits) {
    const Region& region = *place.region;
    const Scalar type = instruction_.type;
    NodeId& node = history_.other_memory_[place.bytes];
    if (node != no_node && history_.nodes[node].bits == bits) return node;
    const uint64_t size = element_size(region, instruction_);
    if (!history_.inputs.contains(region.name)) {
      const uint8_t* const start = place.bytes - place.position;
      history_.inputs[region.name] = {
          region.bytes / size, type, {start, start + std::min(region.bytes, max_kept_input_bytes)}};
    }
    return node = add(Site::Kind::input, type, bits, {static_cast<NodeId>(place.position / size)}, &region);
  }

  NodeId loaded(const Place& place) {
    const uint32_t size = bytes_of(instruction_.type);
    uint64_t bits = 0;
    std::memcpy(&bits, place.bytes, size);
    const NodeId whole = stored_at(place, place.bytes);
    if (whole != no_node && history_.nodes[whole].bits == bits) return whole;
    if (!memory_of(place).contains(place.bytes) && place.region->storage != nullptr &&
        place.region->address != parameter_address)
      return input_at(place, bits);
    // It was stored in pieces of another size.
    const NodeId upper = size > 1 ? stored_at(place, place.bytes + size / 2) : no_node;
    const NodeId wider =
        whole == no_node && place.position % (2 * size) != 0 ? stored_at(place, place.bytes - size) : no_node;
    const bool is_part = wider != no_node && bytes_of(history_.site_of(wider).type) > size;
    if (whole == no_node && upper == no_node && !is_part) return no_node;
    return add(Site::Kind::mixture, instruction_.type, bits, {is_part ? wider : whole, upper});
  }

  void store(const Place& place, NodeId node, uint32_t lane) {
    memory_of(place)[place.bytes] = node;
    const TracedOutput& traced = history_.output;
    if (place.region->space != Space::global || place.region->name != traced.name) return;
    const uint64_t size = bytes_of(traced.type);
    for (size_t i = 0; i < traced.elements.size(); ++i) {
      const uint64_t within = traced.elements[i] * size - place.position;
      if (within >= bytes_of(instruction_.type)) continue;
      const uint64_t bits = history_.nodes[node].bits >> (8 * within);
      const NodeId element =
          size == bytes_of(instruction_.type) ? node : add(Site::Kind::mixture, traced.type, bits, {node});
      history_.results[i] = add(Site::Kind::store, traced.type, bits, {element, last_test(lane)});
    }
  }

  void record_access(uint32_t lane) {
    Place place = place_of(lane);
    const Scalar type = instruction_.type;
    for (uint32_t i = 0; i < instruction_.count && place.region != nullptr; ++i) {
      if (instruction_.op == Op::load) {
        node_in(at_.out[i], lane) = loaded(place);
      } else if (instruction_.op == Op::store) {
        store(place,
              place.region->space == Space::global ? operand_node(i + 1, lane, type) : known_node(i + 1, lane, type),
              lane);
      } else {
        record_atomic(place, lane);
      }
      place.position += bytes_of(type);
      place.bytes += bytes_of(type);
    }
  }

  void record_atomic(const Place& place, uint32_t lane) {
    const Scalar type = instruction_.type;
    // The memory does not yet show what the lower lanes do to it.
    NodeId old = updated_.insert(place.bytes).second ? loaded(place) : stored_at(place, place.bytes);
    if (old == no_node) {
      uint64_t bits = 0;
      std::memcpy(&bits, place.bytes, bytes_of(type));
      old = add(Site::Kind::opaque, type, bits);
    }
    NodeId updated = operand_node(1, lane, type);
    if (instruction_.combine < Combine::exchange) {
      updated = combined(old, updated);
    } else if (instruction_.combine == Combine::compare_exchange) {
      updated = history_.nodes[old].bits == history_.nodes[updated].bits ? operand_node(2, lane, type) : old;
    } else if (instruction_.combine != Combine::exchange) {
      updated =
          add(Site::Kind::mixture, type, combine_values(instruction_, history_.nodes[old].bits, value(1, lane)), {old});
    }
    store(place, updated, lane);
    node_in(at_.out[0], lane) = old;
  }

  History& history_;
  Subgroup& subgroup_;
  const LaunchState& state_;
  uint32_t step_;
  const MachineStep& at_;
  const Instruction& instruction_;
  NodeId* registers_ = nullptr;
  std::set<const uint8_t*> updated_;
};

void History::begin_launch() {
  if (launch_ == launches_.size()) launches_.emplace_back();
  const LaunchRecord& launch = launches_[launch_];
  records_all_groups_ = launch.writers.empty() || launch.lane_instructions <= small_launch;
  site_indices_.clear();
  other_memory_.clear();
  registers_.clear();
}

void History::end_launch(uint64_t lane_instructions) { launches_[launch_++].lane_instructions = lane_instructions; }

void History::begin_recording() {
  recording_ = true;
  launch_ = 0;
}

void History::observe(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  if (!recording_) {
    const Op op = subgroup.group->state.steps.list[step].instruction->op;
    if (op == Op::store || op == Op::atomic) Observer(*this, subgroup, step).note_writers(lanes);
  } else if (nodes.size() > max_nodes) {
    overflowed = true;
  } else if (records_all_groups_ || launches_[launch_].writers.contains(subgroup.group->turn)) {
    Observer(*this, subgroup, step).record(lanes);
  } else {
    complete = false;
  }
}

std::shared_ptr<const History> record_history(const TracedOutput& output,
                                              const std::function<void(History&)>& run_all) {
  auto history = std::make_shared<History>(output);
  run_all(*history);
  history->begin_recording();
  run_all(*history);
  return history;
}

}  // namespace twinbench::sim
