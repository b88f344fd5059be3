#include "simulator/checks/counters.hpp"

#include <algorithm>
#include <tuple>

#include "simulator/checks/wording.hpp"

namespace twinbench::sim {
namespace {

constexpr uint32_t sector_bytes = 32;
constexpr uint32_t banks = 32;

// The pieces of `unit` bytes that some lanes touch, in order.
struct Pieces {
  Pieces(const MemoryAccess& access, LaneMask lanes, uint32_t unit) {
    for (const uint32_t lane : LanesOf{lanes}) {
      const uint64_t offset = access.offsets[lane];
      for (uint64_t piece = offset / unit; piece * unit < offset + access.bytes; ++piece) {
        if (count == 0 || list[count - 1] != piece) list[count++] = piece;
      }
    }
    std::sort(list.begin(), list.begin() + count);
    count = static_cast<uint32_t>(std::unique(list.begin(), list.begin() + count) - list.begin());
  }

  std::array<uint64_t, size_t{max_width} * 9> list;  // a lane has up to 32 bytes, which need not be aligned
  uint32_t count = 0;
};

// A bank serves one word in a pass, to any number of lanes.
uint32_t passes_for(const MemoryAccess& access, LaneMask lanes) {
  const Pieces words(access, lanes, 4);
  std::array<uint32_t, banks> demand{};
  for (uint32_t i = 0; i < words.count; ++i) ++demand[words.list[i] % banks];
  return *std::max_element(demand.begin(), demand.end());
}

// Whether each lane has the address of the lane whose number differs by `distance`, if that one is active.
bool lanes_pair_up(const MemoryAccess& access, uint32_t distance) {
  for (const uint32_t lane : LanesOf{access.lanes}) {
    if ((access.lanes & lane_bit(lane ^ distance)) != 0 && access.offsets[lane] != access.offsets[lane ^ distance])
      return false;
  }
  return true;
}

// Accesses of 8 bytes are served 16 lanes at a time, and those of 16 bytes 8 at a time. A load serves twice as many
// when neighbouring lanes share their addresses.
uint32_t bank_passes(const MemoryAccess& access) {
  uint32_t at_once = banks * 4 / std::max(std::bit_ceil(access.bytes), 4U);
  if (at_once < banks && access.instruction->op == Op::load && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2)))
    at_once *= 2;
  uint32_t passes = 0;
  for (uint32_t first = 0; first < max_width; first += at_once) {
    if (const LaneMask lanes = access.lanes & low_bits(at_once) << first; lanes != 0)
      passes += passes_for(access, lanes);
  }
  return passes;
}

void add_request(Worker& worker, uint32_t step, CountKind kind, uint64_t transactions, LaneMask lanes,
                 uint64_t lane_bytes = 0) {
  if (worker.state.steps.list[step].instruction->has(Flag::synthetic)) return;
  Tally& tally = worker.counts[step][static_cast<size_t>(kind)];
  ++tally.requests;
  tally.transactions += transactions;
  tally.lanes += std::popcount(lanes);
  tally.bytes += lane_bytes * uint64_t(std::popcount(lanes));
}

}  // namespace

void count_access(Worker& worker, const MemoryAccess& access) {
  if (access.region->space == Space::local) return add_request(worker, access.step, CountKind::local, 0, access.lanes);
  const bool shared = access.region->space == Space::shared;
  const Op op = access.instruction->op;
  const CountKind kind = op == Op::atomic ? CountKind::atomic
                         : op == Op::load ? (shared ? CountKind::shared_load : CountKind::global_load)
                                          : (shared ? CountKind::shared_store : CountKind::global_store);
  add_request(worker, access.step, kind,
              shared ? bank_passes(access) : Pieces(access, access.lanes, sector_bytes).count, access.lanes,
              access.bytes);
}

void count_work(Worker& worker, uint32_t step, LaneMask lanes) {
  const Instruction& instruction = *worker.state.steps.list[step].instruction;
  const Op op = instruction.op;
  if (op == Op::barrier) return add_request(worker, step, CountKind::barrier, 0, lanes);
  const bool divides = op == Op::divide && is_float(instruction.type) && !instruction.in[1].is_constant();
  const bool is_special = divides || (op >= Op::sqrt && op <= Op::atanh);
  if (op < Op::add || op > Op::scale) return;
  const bool is_plain = op <= Op::maximum && is_float(instruction.type);
  const CountKind kind = is_special                        ? CountKind::special
                         : !is_plain                       ? CountKind::integer
                         : instruction.type == Scalar::f64 ? CountKind::double_arithmetic
                                                           : CountKind::float_arithmetic;
  // A power is a logarithm and an exponential.
  const uint64_t each = kind == CountKind::integer ? 0 : op == Op::multiply_add || op == Op::pow ? 2 : 1;
  add_request(worker, step, kind, each * uint64_t(std::popcount(lanes)), lanes);
}

void count_branch(Worker& worker, uint32_t step, LaneMask lanes, LaneMask taken) {
  add_request(worker, step, CountKind::branch, taken != 0 && taken != lanes ? 1 : 0, lanes);
}

std::vector<Count> counts_by_line(const std::vector<Worker>& workers) {
  std::map<std::tuple<std::string, uint32_t, size_t>, Count> totals;
  for (const Worker& worker : workers) {
    for (uint32_t step = 0; step < worker.counts.size(); ++step) {
      for (size_t kind = 0; kind < worker.counts[step].size(); ++kind) {
        const Tally& tally = worker.counts[step][kind];
        if (tally.requests == 0) continue;
        const SourceLine line = line_of(worker.state, step);
        Count& total =
            totals.try_emplace({line.file, line.line, kind}, Count{line, static_cast<CountKind>(kind)}).first->second;
        total.requests += tally.requests;
        total.transactions += tally.transactions;
        total.lanes += tally.lanes;
        total.bytes += tally.bytes;
      }
    }
  }
  std::vector<Count> counts;
  counts.reserve(totals.size());
  for (auto& [key, count] : totals) counts.push_back(std::move(count));
  return counts;
}

}  // namespace twinbench::sim
