#include "simulator/checks/bounds.hpp"

#include "simulator/checks/definedness.hpp"
#include "simulator/checks/wording.hpp"
#include "simulator/machine/arithmetic.hpp"

namespace twinbench::sim {
namespace {

std::string elements_text(uint64_t count) { return std::to_string(count) + (count == 1 ? " element" : " elements"); }

std::string describe_bad_access(const Region* region, const Instruction& access, Address address) {
  if (region == nullptr) {
    return address < (1 << (shared_window_bits - 1))
               ? "through a null pointer. Check the pointer before using it."
               : "an address that is in no buffer or array. Check how the pointer or its index is computed.";
  }
  const auto position = static_cast<int64_t>(address - region->address);
  const std::string element = element_name(*region, access, position);
  const uint32_t bytes = bytes_of(access.type) * access.count;
  const uint32_t size = element_size(*region, access);
  if (is_within(*region, access, address)) {
    if (access.op != Op::load && region->space == Space::constant) return element + ", which is read-only.";
    const std::string alignment = std::to_string(required_alignment(access));
    return std::to_string(bytes) + " bytes at " + element + ", which is at byte " + std::to_string(position) +
           " and so is not aligned to " + alignment +
           " bytes. Use narrower accesses unless the offset is a multiple of " + alignment + ".";
  }
  const std::string what = bytes > size ? std::to_string(bytes) + " bytes from " + element + " on" : element;
  const std::string extent = ", but " + (region->name.empty() ? "it" : region_name(*region)) + " has " +
                             elements_text(region->bytes / size) + ". ";
  if (position < 0) return what + extent + "Guard the access so that the index cannot be negative.";
  if (position / size >= int64_t{1} << 31 && position / size < int64_t{1} << 32) {
    return what + extent + "An unsigned index seems to have gone below zero: guard the subtraction.";
  }
  if (region->variable != nullptr && region->variable->dynamic)
    return what + extent + "Launch with more dynamic shared memory, or guard the access.";
  return what + extent + "Guard the access with a test of its index, or make the array larger.";
}

void add_bounds_finding(Subgroup& subgroup, uint32_t step, uint32_t lane, const std::string& what) {
  Workgroup& group = *subgroup.group;
  add_finding(group.worker.outcome.findings,
              {.kind = FindingKind::bounds,
               .where = line_of(group.state, step),
               .message = "At " + line_name(group.state, step) + ", " +
                          thread_name(group, subgroup.first_thread + lane) + " " + what});
}

}  // namespace

void report_bad_access(Subgroup& subgroup, uint32_t step, uint32_t lane, Address address) {
  const LaunchState& state = subgroup.group->state;
  if (!subgroup.group->worker.is_new(FindingKind::bounds, step, 0)) return;
  const Instruction& access = *state.steps.list[step].instruction;
  add_bounds_finding(subgroup, step, lane,
                     access_verb(access) + " " + describe_bad_access(state.region_at(address), access, address));
}

void check_index(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  const LaunchState& state = subgroup.group->state;
  const MachineStep& at = state.steps.list[step];
  const Scalar type = at.instruction->type;
  if ((subgroup.tainted[at.in[0]] & lanes) != 0) report_use(subgroup, step, at.in[0], lanes, Use::address);
  const uint64_t all = low_bits(bits_of(type));
  for (const uint32_t lane : LanesOf{lanes}) {
    const uint64_t index = subgroup.values(at.in[0])[lane] & all;
    const uint64_t length = subgroup.values(at.in[1])[lane] & all;
    if (index < length && !(is_signed(type) && sign_extend(index, bits_of(type)) < 0)) continue;
    if (!subgroup.group->worker.is_new(FindingKind::bounds, step, 0)) return;
    const std::string& name = state.program.texts[at.instruction->index];
    add_bounds_finding(subgroup, step, lane,
                       "uses the index " + value_text(index, type) + " in " + (name.empty() ? "an array" : name) +
                           ", which has " + elements_text(length) +
                           ". Guard the access with a test of its index, or make the array larger.");
  }
}

}  // namespace twinbench::sim
