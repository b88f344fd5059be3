// Counts of requests, sectors, passes through the banks, and branches at which lanes part.
#pragma once

#include "simulator/launch.hpp"
#include "simulator/machine/steps.hpp"

namespace twinbench::sim {

struct MemoryAccess;
struct Worker;

struct Tally {
  uint64_t requests = 0;
  uint64_t transactions = 0;
  uint64_t lanes = 0;
  uint64_t bytes = 0;
};

/// By `CountKind`, since one instruction may reach both global and shared memory.
using StepCounts = std::array<Tally, count_kinds>;

void count_access(Worker& worker, const MemoryAccess& access);
/// Any instruction, but for what the other two count.
void count_work(Worker& worker, uint32_t step, LaneMask lanes);
void count_branch(Worker& worker, uint32_t step, LaneMask lanes, LaneMask taken);
std::vector<Count> counts_by_line(const std::vector<Worker>& workers);

}  // namespace twinbench::sim
