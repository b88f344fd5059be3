// Which earlier accesses a thread is ordered after.
//
// Each workgroup has a clock, which ticks at every barrier and fence, and each access is stamped with it. A barrier
// orders all earlier stamps of its workgroup or subgroup, which takes one number. Anything else is `Knowledge`: a fence
// collects what its thread is ordered after, an atomic or volatile write leaves that at its address, and a read of that
// address takes it up.
#pragma once

#include <memory>
#include <unordered_map>

#include "simulator/machine/steps.hpp"

namespace twinbench::sim {

struct MemoryAccess;
struct Subgroup;
struct Workgroup;

/// An access that has happened.
struct Stamp {
  uint32_t thread = 0;  ///< Numbered through the launch. 0 if there was no access.
  uint32_t time = 0;
  uint32_t step = 0;
};

/// For some threads, subgroups and workgroups, the time before which their accesses are known. Sets are immutable and
/// share their parts, so a chain of n workgroups takes n log n time and memory.
struct KnowledgeNode;
using Knowledge = std::shared_ptr<const KnowledgeNode>;

/// What fences have collected, for readers in the same workgroup and for those anywhere.
struct Release {
  Knowledge nearby;
  Knowledge anywhere;
};

struct Message {
  Release release;
  uint32_t workgroup = 0;  ///< The first thread of the workgroup for which `nearby` holds.
};
using Messages = std::unordered_map<const uint8_t*, Message>;

struct ThreadOrder {
  Knowledge acquired;
  Release released;
};

struct SubgroupOrder {
  uint32_t barrier_time = 0;   ///< All its accesses before this are ordered before all that follow.
  uint32_t exchange_time = 0;  ///< The same for reads alone, which a shuffle or vote has waited for.
  /// By lane and other lane, for operations among only some lanes. Empty until there is one.
  std::vector<uint32_t> pair_barrier_times;
  std::vector<uint32_t> pair_exchange_times;
  /// By step, the time and the lanes of the latest stores that wrote one value to one place from several threads.
  std::unordered_map<uint32_t, std::pair<uint32_t, LaneMask>> repeated_stores;
};

struct WorkgroupOrder {
  uint32_t first_thread = 0;  ///< In `Stamp`'s numbering.
  uint32_t now = 0;
  uint32_t barrier_time = 0;
  ThreadOrder common;                ///< What holds for all threads, since a barrier.
  std::vector<ThreadOrder> threads;  ///< Empty while none knows more than that.
  Messages messages;                 ///< For shared memory.
};

void start_ordering(Workgroup& group);
void order_workgroup(Workgroup& group);
/// `lanes` has a mask for each subgroup.
void order_part_of_workgroup(Workgroup& group, const std::vector<LaneMask>& lanes);
/// A barrier orders all accesses. Other subgroup operations order only earlier reads.
void order_subgroup(Subgroup& subgroup, LaneMask lanes, bool is_barrier);
void order_fence(Subgroup& subgroup, LaneMask lanes, Scope scope);
/// For one lane of an atomic or volatile access.
void pass_messages(Subgroup& subgroup, const MemoryAccess& access, uint32_t lane);

bool is_ordered_before(const Stamp& earlier, bool earlier_reads, const Subgroup& subgroup, uint32_t lane);

}  // namespace twinbench::sim
