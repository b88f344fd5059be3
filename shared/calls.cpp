#include "twinbench/calls.hpp"

namespace twinbench {
namespace {

uint64_t padded_scratch_bytes(const Plan& plan) {
  return plan.scratch_bytes == 0 ? 0 : plan.scratch_bytes + scratch_alignment;
}

bool overlap(const Region& a, const Region& b) {
  return a.bytes != 0 && b.bytes != 0 && a.address < b.address + b.bytes && b.address < a.address + a.bytes;
}

}  // namespace

void require_memory_of(const Device& device, const Region& region, const std::string& what) {
  if (region.bytes == 0) return;
  if (region.address == 0) throw Error(Failure::usage, what + " has no memory");
  const std::string reason = device.why_unreachable(region);
  if (!reason.empty()) throw Error(Failure::usage, what + " " + reason);
}

Call::Call(std::string_view algorithm, Task task, std::vector<Region> operands)
    : algorithm_(&find_algorithm(algorithm)), task_(std::move(task)), operands_(std::move(operands)) {
  const std::vector<Operand> wanted = algorithm_->operands(task_);
  if (wanted.size() != operands_.size()) {
    throw Error(Failure::usage, algorithm_->name + " takes " + std::to_string(wanted.size()) + " operands, not " +
                                    std::to_string(operands_.size()));
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (operands_[i].bytes == wanted[i].bytes()) continue;
    throw Error(Failure::usage, algorithm_->name + ": '" + wanted[i].name + "' has " +
                                    std::to_string(operands_[i].bytes / size_of(wanted[i].type)) +
                                    " elements, and must have " + std::to_string(element_count(wanted[i].shape)));
  }
}

Call Call::with(Tuning tuning) const {
  Call tuned = *this;
  tuned.tuning_ = std::move(tuning);
  return tuned;
}

Plan Call::plan(const Device& device) const {
  return make_plan(*algorithm_, algorithm_->variant("tuned"), task_, device.capabilities(), tuning_);
}

uint64_t Call::scratch_bytes(const Device& device) const { return padded_scratch_bytes(plan(device)); }

std::unique_ptr<Prepared> Call::prepare(Device& device, Span<std::byte> scratch) const {
  return bind(device, plan(device), scratch.region());
}

void Call::run(Device& device) const {
  const Plan steps = plan(device);
  const Buffer scratch = steps.scratch_bytes != 0 ? device.allocate(padded_scratch_bytes(steps)) : Buffer();
  bind(device, steps, scratch.region())->run();
}

std::unique_ptr<Prepared> Call::bind(Device& device, const Plan& steps, Region scratch) const {
  const std::string prefix = algorithm_->name + ": ";
  const uint64_t needed = padded_scratch_bytes(steps);
  if (scratch.bytes < needed) {
    throw Error(Failure::usage, prefix + "the scratch has " + std::to_string(scratch.bytes) + " bytes, and needs " +
                                    std::to_string(needed));
  }
  scratch.bytes = needed;
  require_memory_of(device, scratch, prefix + "the scratch");
  if (needed != 0) {
    scratch = scratch.slice(round_up(scratch.address, scratch_alignment) - scratch.address, steps.scratch_bytes);
  }

  const std::vector<Operand> roles = algorithm_->operands(task_);
  for (size_t i = 0; i < roles.size(); ++i) {
    const std::string what = prefix + "'" + roles[i].name + "'";
    require_memory_of(device, operands_[i], what);
    if (operands_[i].bytes != 0 && operands_[i].address % operand_alignment != 0) {
      throw Error(Failure::usage,
                  what + " must start at a multiple of " + std::to_string(operand_alignment) + " bytes");
    }
    if (overlap(operands_[i], scratch)) throw Error(Failure::usage, what + " overlaps the scratch");
    for (size_t j = 0; j < i; ++j) {
      if (!roles[i].output || !overlap(operands_[i], operands_[j])) continue;
      throw Error(Failure::usage, what + " is an output, and overlaps '" + roles[j].name + "'");
    }
  }
  return device.prepare(steps, {operands_, scratch});
}

}  // namespace twinbench
