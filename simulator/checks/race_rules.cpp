// The idioms in which unordered accesses are meant, and work.
#include <algorithm>

#include "simulator/checks/race.hpp"

namespace twinbench::sim {
namespace {

bool is_truly_atomic(const Instruction& access) { return access.op == Op::atomic || access.has(Flag::is_atomic); }

// Whether some loop reads volatile memory and neither writes any nor has a barrier, as one that waits for a flag does.
bool has_waiting_loop(const std::vector<MachineStep>& steps) {
  uint32_t after_last_read = 0;
  uint32_t after_last_work = 0;
  for (uint32_t i = 0; i < steps.size(); ++i) {
    const Instruction& instruction = *steps[i].instruction;
    const Op op = instruction.op;
    if (op == Op::load && instruction.has(Flag::is_volatile)) after_last_read = i + 1;
    if (op == Op::barrier || (op == Op::store && instruction.has(Flag::is_volatile))) after_last_work = i + 1;
    if ((op == Op::jump || op == Op::branch) && steps[i].target < after_last_read && steps[i].target >= after_last_work)
      return true;
  }
  return false;
}

}  // namespace

RaceRules::RaceRules(const Steps& steps, const Program& program)
    : steps_(steps), program_(program), waits_on_volatile_(has_waiting_loop(steps.list)) {
  bool has_fence = false;
  bool has_strong_write = false;
  uint32_t barriers = 0;
  for (const MachineStep& step : steps.list) {
    const Instruction& instruction = *step.instruction;
    barriers_before_.push_back(barriers);
    if (instruction.op == Op::barrier) ++barriers;
    has_fence = has_fence || instruction.op == Op::fence || instruction.has(Flag::release);
    has_strong_write = has_strong_write || (instruction.op != Op::load && is_strong(instruction));
  }
  sends_messages_ = has_fence && has_strong_write;
}

// A read that only guesses at what the atomic after it will find: the start of a compare-and-swap loop, or a test that
// saves an atomic which would change nothing. A stale value does no harm there.
bool RaceRules::is_peek(uint32_t load, uint32_t atomic) const {
  const Instruction& update = *steps_.list[atomic].instruction;
  const bool settles = update.combine == Combine::compare_exchange || update.combine == Combine::minimum ||
                       update.combine == Combine::maximum || update.combine == Combine::bit_or ||
                       update.combine == Combine::bit_and;
  return steps_.list[load].instruction->op == Op::load && update.op == Op::atomic && settles && load < atomic &&
         barriers_before_[load] == barriers_before_[atomic];
}

bool RaceRules::allows(uint32_t earlier, uint32_t later, Distance distance) const {
  if (is_peek(earlier, later) || is_peek(later, earlier)) return true;
  const Instruction& a = *steps_.list[earlier].instruction;
  const Instruction& b = *steps_.list[later].instruction;
  // The workgroup that draws the last ticket resets the counter. Were it not the last, a later ticket would race with
  // it.
  const bool draws_ticket = a.op == Op::atomic && steps_.list[earlier].result_used;
  if (draws_ticket && b.op == Op::store && earlier < later && distance == Distance::device) return true;
  if (!is_strong(a) || !is_strong(b)) return false;
  if (static_cast<int>(std::min(a.scope, b.scope)) < static_cast<int>(distance)) return false;
  if (is_truly_atomic(a) && is_truly_atomic(b)) return true;
  if (!is_truly_atomic(a) && !is_truly_atomic(b)) {
    // Volatile carries a flag to a thread that waits for it. It does not put the lanes of a subgroup in lock step.
    return (a.op == Op::load || b.op == Op::load) && waits_on_volatile_ && distance != Distance::subgroup;
  }
  const Instruction& atomic = is_truly_atomic(a) ? a : b;
  const Instruction& other = is_truly_atomic(a) ? b : a;
  if (other.op == Op::load) return program_.language == Language::cuda || waits_on_volatile_;
  // A volatile write may set a flag or free a lock that an atomic polls.
  const bool adds_zero = atomic.in[1].is_constant() && program_.constants[atomic.in[1].index()] == 0;
  return atomic.op != Op::atomic || adds_zero || atomic.combine == Combine::exchange ||
         atomic.combine == Combine::compare_exchange;
}

}  // namespace twinbench::sim
