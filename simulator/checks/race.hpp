// The check for data races, in shared and global memory. It goes by ordering, not by what happened to run first.
#pragma once

#include <atomic>

#include "simulator/checks/ordering.hpp"

namespace twinbench::sim {

/// The accesses to one storage that a later access could race with.
struct AccessLog {
  static constexpr uint32_t page_bytes = 1024;

  /// Two accesses that are not ordered, from threads as far apart as there were. A later access that a barrier orders
  /// after both is ordered after all the others too.
  using Pair = std::array<Stamp, 2>;

  /// Each list is empty until it is needed, and then has an entry for each cell. Cells are as large as the accesses
  /// to the page have allowed.
  struct Page {
    uint32_t cell_shift = 4;
    std::atomic<bool> locked = false;
    std::vector<Stamp> writes;
    std::vector<Pair> reads;
    std::vector<Pair> strong_writes;  ///< Atomic or volatile.
    std::vector<Pair> strong_reads;
  };

  AccessLog(uint64_t start, uint64_t end) : first_page(start / page_bytes), pages(end / page_bytes - first_page + 1) {}

  Page& page_at(uint64_t offset) { return pages[offset / page_bytes - first_page]; }

  uint64_t first_page;
  std::vector<Page> pages;
};

/// Which unordered pairs of accesses are a fault.
class RaceRules {
 public:
  RaceRules(const Steps& steps, const Program& program);

  enum class Distance : uint8_t { subgroup, workgroup, device };
  /// At least one of the two steps writes.
  [[nodiscard]] bool allows(uint32_t earlier, uint32_t later, Distance distance) const;
  /// Whether the program has a fence, and a write that could pass on what it orders.
  [[nodiscard]] bool sends_messages() const { return sends_messages_; }

 private:
  [[nodiscard]] bool is_peek(uint32_t load, uint32_t atomic) const;

  const Steps& steps_;
  const Program& program_;
  std::vector<uint32_t> barriers_before_;
  bool waits_on_volatile_ = false;
  bool sends_messages_ = false;
};

inline bool is_strong(const Instruction& access) {
  return access.op == Op::atomic || access.has(Flag::is_atomic | Flag::is_volatile);
}

void check_for_races(Subgroup& subgroup, const MemoryAccess& access);

}  // namespace twinbench::sim
