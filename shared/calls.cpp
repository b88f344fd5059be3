#include "twinbench/calls.hpp"

namespace twinbench {
namespace {

void require_alignment(const Region& region, uint64_t alignment, const std::string& what) {
  if (region.bytes == 0 || region.address % alignment == 0) return;
  throw Error(Failure::usage, what + " must start at a multiple of " + std::to_string(alignment) + " bytes");
}

bool overlap(const Region& a, const Region& b) {
  return a.bytes != 0 && b.bytes != 0 && a.address < b.address + b.bytes && b.address < a.address + a.bytes;
}

}  // namespace

void require_memory_of(const Device& device, const Region& region, const std::string& what) {
  if (region.bytes == 0) return;
  if (region.address == 0) throw Error(Failure::usage, what + " has no memory");
  const bool vulkan_memory = region.handle != 0;
  if (vulkan_memory == (device.capabilities().api == Api::vulkan)) return;
  throw Error(Failure::usage, what + (vulkan_memory ? " is Vulkan memory, and the device is CUDA's"
                                                    : " is CUDA memory, and the device is Vulkan's"));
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

std::unique_ptr<Prepared> Call::prepare(Device& device, Span<std::byte> scratch) const {
  return bind(device, plan(device), scratch.region());
}

void Call::run(Device& device) const {
  const Plan steps = plan(device);
  const Buffer scratch = steps.scratch_bytes != 0 ? device.allocate(steps.scratch_bytes) : Buffer();
  bind(device, steps, scratch.region())->run();
}

std::unique_ptr<Prepared> Call::bind(Device& device, const Plan& steps, Region scratch) const {
  const std::string prefix = algorithm_->name + ": ";
  if (scratch.bytes < steps.scratch_bytes) {
    throw Error(Failure::usage, prefix + "the scratch has " + std::to_string(scratch.bytes) + " bytes, and needs " +
                                    std::to_string(steps.scratch_bytes));
  }
  scratch.bytes = steps.scratch_bytes;
  require_memory_of(device, scratch, prefix + "the scratch");
  require_alignment(scratch, scratch_alignment, prefix + "the scratch");

  const std::vector<Operand> roles = algorithm_->operands(task_);
  for (size_t i = 0; i < roles.size(); ++i) {
    const std::string what = prefix + "'" + roles[i].name + "'";
    require_memory_of(device, operands_[i], what);
    require_alignment(operands_[i], operand_alignment, what);
    if (overlap(operands_[i], scratch)) throw Error(Failure::usage, what + " overlaps the scratch");
    for (size_t j = 0; j < i; ++j) {
      if (!roles[i].output || !overlap(operands_[i], operands_[j])) continue;
      throw Error(Failure::usage, what + " is an output, and overlaps '" + roles[j].name + "'");
    }
  }
  return device.prepare(steps, {operands_, scratch});
}

}  // namespace twinbench
