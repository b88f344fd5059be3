#include "algorithms/sort/ways.hpp"

namespace twinbench {

Ways::Ways(PlanBuilder& plan, bool gates) : plan_(plan) {
  if (!gates) return;
  constexpr uint64_t way_bytes = WAY_GATES * PlanBuilder::gate_bytes;
  gates_ = plan.kept(WAYS * way_bytes);
  for (uint64_t way = 0; way < WAYS; ++way) unused_.at(way) = gates_.slice(way * way_bytes, way_bytes);
}

void Ways::begin_lane() { lane_length_ = 0; }

void Ways::add(uint32_t way, std::function<void()> add_steps) {
  if (lane_length_++ == ranks_.size()) ranks_.emplace_back();
  add_beside(way, std::move(add_steps));
}

void Ways::add_beside(uint32_t way, std::function<void()> add_steps) {
  ranks_.at(lane_length_ - 1).push_back({way, std::move(add_steps)});
}

void Ways::plan_abreast() {
  for (const std::vector<Entry>& rank : ranks_) {
    for (const Entry& entry : rank) {
      const auto add_gated = [&] { plan_.gated(gates_of(entry.way), entry.add_steps); };
      if (&entry == &rank.front()) {
        add_gated();
      } else {
        plan_.overlapping(add_gated);
      }
    }
  }
}

}  // namespace twinbench
