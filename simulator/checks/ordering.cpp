#include "simulator/checks/ordering.hpp"

#include <algorithm>

#include "simulator/machine/state.hpp"

namespace twinbench::sim {

/// A binary trie on the keys' bits, lowest first, without nodes that have one child.
struct KnowledgeNode {
  uint64_t prefix = 0;  ///< The bits below `bit` that all keys here share.
  uint64_t bit = 0;     ///< Tells the children apart.
  uint32_t time = 0;    ///< In a leaf.
  std::array<Knowledge, 2> children;
};

namespace {

constexpr uint64_t leaf_bit = uint64_t{1} << 63;

enum class Unit : uint64_t { thread, subgroup, workgroup };

uint64_t key_of(Unit unit, uint32_t first_thread) { return uint64_t{first_thread} << 2 | static_cast<uint64_t>(unit); }

Knowledge fact(Unit unit, uint32_t first_thread, uint32_t time) {
  return std::make_shared<const KnowledgeNode>(KnowledgeNode{key_of(unit, first_thread), leaf_bit, time});
}

uint32_t known_time(const Knowledge& knowledge, uint64_t key) {
  const KnowledgeNode* node = knowledge.get();
  while (node != nullptr && node->bit != leaf_bit) node = node->children[(key & node->bit) != 0 ? 1 : 0].get();
  return node != nullptr && node->prefix == key ? node->time : 0;
}

Knowledge joined(const Knowledge& a, const Knowledge& b) {
  if (!b || a == b) return a;
  if (!a) return b;
  if (a->bit > b->bit) return joined(b, a);
  KnowledgeNode node = *a;
  const uint64_t differences = (a->prefix ^ b->prefix) & (a->bit - 1);
  if (differences != 0) {
    node.bit = differences & (0 - differences);
    node.prefix = a->prefix & (node.bit - 1);
    node.children = (a->prefix & node.bit) != 0 ? std::array{b, a} : std::array{a, b};
  } else if (a->bit == leaf_bit) {
    return a->time >= b->time ? a : b;
  } else if (a->bit == b->bit) {
    node.children = {joined(a->children[0], b->children[0]), joined(a->children[1], b->children[1])};
    if (node.children == b->children) return b;
  } else {
    Knowledge& child = node.children[(b->prefix & a->bit) != 0 ? 1 : 0];
    child = joined(child, b);
  }
  return node.children == a->children ? a : std::make_shared<const KnowledgeNode>(std::move(node));
}

void join_into(Release& release, const Release& more) {
  release.nearby = joined(release.nearby, more.nearby);
  release.anywhere = joined(release.anywhere, more.anywhere);
}

void join_into(ThreadOrder& order, const ThreadOrder& more) {
  order.acquired = joined(order.acquired, more.acquired);
  join_into(order.released, more.released);
}

ThreadOrder& thread_order(Subgroup& subgroup, uint32_t lane) {
  Workgroup& group = *subgroup.group;
  group.order.threads.resize(group.state.threads);
  return group.order.threads[subgroup.first_thread + lane];
}

// All that one lane is ordered after, its own accesses so far included.
Knowledge own_knowledge(Subgroup& subgroup, uint32_t lane) {
  const WorkgroupOrder& order = subgroup.group->order;
  const uint32_t first = order.first_thread + subgroup.first_thread;
  Knowledge known = joined(fact(Unit::thread, first + lane, order.now),
                           fact(Unit::workgroup, order.first_thread, order.barrier_time));
  if (subgroup.order.barrier_time > order.barrier_time)
    known = joined(known, fact(Unit::subgroup, first, subgroup.order.barrier_time));
  for (uint32_t other = 0; other < subgroup.width && !subgroup.order.pair_barrier_times.empty(); ++other) {
    const uint32_t time = subgroup.order.pair_barrier_times[lane * subgroup.width + other];
    if (time > subgroup.order.barrier_time) known = joined(known, fact(Unit::thread, first + other, time));
  }
  return joined(joined(known, thread_order(subgroup, lane).acquired), order.common.acquired);
}

void set_pair_times(std::vector<uint32_t>& times, uint32_t width, LaneMask lanes, uint32_t now) {
  times.resize(size_t{width} * width);
  for (const uint32_t lane : LanesOf{lanes}) {
    for (const uint32_t other : LanesOf{lanes})
      times[lane * width + other] = std::max(times[lane * width + other], now);
  }
}

}  // namespace

void start_ordering(Workgroup& group) {
  WorkgroupOrder& order = group.order;
  // The clock runs on from the workgroup that was here before, so the log of shared memory need not be cleared.
  if (order.now > low_bits(31)) {
    order.now = 0;
    group.shared_log = AccessLog(0, group.state.shared_bytes);
    for (Subgroup& subgroup : group.subgroups) subgroup.order = {};
  }
  order.first_thread = static_cast<uint32_t>(group.turn + 1) * group.state.padded_threads;
  order.common = {};
  order.threads.clear();
  order.messages.clear();
  order_workgroup(group);
}

void order_workgroup(Workgroup& group) {
  WorkgroupOrder& order = group.order;
  order.barrier_time = ++order.now;
  for (Subgroup& subgroup : group.subgroups) subgroup.order.barrier_time = subgroup.order.exchange_time = order.now;
  for (const ThreadOrder& thread : order.threads) join_into(order.common, thread);
  order.threads.clear();
}

void order_part_of_workgroup(Workgroup& group, const std::vector<LaneMask>& lanes) {
  ++group.order.now;
  ThreadOrder together;
  for (Subgroup& subgroup : group.subgroups) {
    for (const uint32_t lane : LanesOf{lanes[subgroup.index]})
      join_into(together, {own_knowledge(subgroup, lane), thread_order(subgroup, lane).released});
  }
  for (Subgroup& subgroup : group.subgroups) {
    for (const uint32_t lane : LanesOf{lanes[subgroup.index]}) thread_order(subgroup, lane) = together;
  }
}

void order_subgroup(Subgroup& subgroup, LaneMask lanes, bool is_barrier) {
  Workgroup& group = *subgroup.group;
  if (!group.state.launch.check_races) return;
  const uint32_t now = ++group.order.now;
  SubgroupOrder& order = subgroup.order;
  if (lanes == subgroup.alive) {
    order.exchange_time = now;
    if (is_barrier) order.barrier_time = now;
  } else {
    set_pair_times(is_barrier ? order.pair_barrier_times : order.pair_exchange_times, subgroup.width, lanes, now);
  }
  if (group.order.threads.empty()) return;
  ThreadOrder together;
  for (const uint32_t lane : LanesOf{lanes}) join_into(together, thread_order(subgroup, lane));
  for (const uint32_t lane : LanesOf{lanes}) thread_order(subgroup, lane) = together;
}

void order_fence(Subgroup& subgroup, LaneMask lanes, Scope scope) {
  Workgroup& group = *subgroup.group;
  if (!group.state.launch.check_races || !group.state.race_rules.sends_messages()) return;
  ++group.order.now;
  for (const uint32_t lane : LanesOf{lanes}) {
    const Knowledge known = own_knowledge(subgroup, lane);
    Release& released = thread_order(subgroup, lane).released;
    released.nearby = known;
    if (scope == Scope::device) released.anywhere = known;
  }
}

void pass_messages(Subgroup& subgroup, const MemoryAccess& access, uint32_t lane) {
  Workgroup& group = *subgroup.group;
  WorkgroupOrder& order = group.order;
  const Instruction& instruction = *access.instruction;
  Messages& messages = access.region->space == Space::shared ? order.messages : group.worker.messages;
  const uint8_t* const place = access.storage->bytes() + access.offsets[lane] / 4 * 4;
  if (instruction.op == Op::load || group.state.steps.list[access.step].result_used) {
    if (const auto found = messages.find(place); found != messages.end()) {
      const Message& message = found->second;
      Knowledge& acquired = thread_order(subgroup, lane).acquired;
      acquired = joined(acquired, message.release.anywhere);
      if (message.workgroup == order.first_thread) acquired = joined(acquired, message.release.nearby);
    }
  }
  if (instruction.op == Op::load) return;
  if (instruction.has(Flag::release)) order_fence(subgroup, lane_bit(lane), instruction.scope);
  Release release = order.common.released;
  if (!order.threads.empty()) join_into(release, thread_order(subgroup, lane).released);
  if (instruction.op == Op::store) messages.erase(place);
  if (!release.nearby) return;
  Message& message = messages[place];
  if (message.workgroup != order.first_thread) message = {{nullptr, message.release.anywhere}, order.first_thread};
  join_into(message.release, release);
}

bool is_ordered_before(const Stamp& earlier, bool earlier_reads, const Subgroup& subgroup, uint32_t lane) {
  const Workgroup& group = *subgroup.group;
  const WorkgroupOrder& order = group.order;
  const uint32_t thread = earlier.thread - order.first_thread;
  if (thread < group.state.threads && earlier.time < order.barrier_time) return true;
  if (const uint32_t other = thread - subgroup.first_thread; other < subgroup.width) {
    const auto before = [&](uint32_t all_lanes, const std::vector<uint32_t>& pairs) {
      return earlier.time < all_lanes || (!pairs.empty() && earlier.time < pairs[lane * subgroup.width + other]);
    };
    if (other == lane || before(subgroup.order.barrier_time, subgroup.order.pair_barrier_times)) return true;
    if (earlier_reads && before(subgroup.order.exchange_time, subgroup.order.pair_exchange_times)) return true;
  }
  const auto tells_of_it = [&](const Knowledge& knowledge) {
    return knowledge &&
           earlier.time <
               std::max({known_time(knowledge, key_of(Unit::thread, earlier.thread)),
                         known_time(knowledge, key_of(Unit::subgroup, earlier.thread & ~(subgroup.width - 1))),
                         known_time(knowledge,
                                    key_of(Unit::workgroup, earlier.thread & ~(group.state.padded_threads - 1)))});
  };
  return tells_of_it(order.common.acquired) ||
         (!order.threads.empty() && tells_of_it(order.threads[subgroup.first_thread + lane].acquired));
}

}  // namespace twinbench::sim
