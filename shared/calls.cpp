#include "twinbench/calls.hpp"

#include <algorithm>

namespace twinbench {
namespace {

constexpr uint64_t vector_bytes = 16;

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
    : Call({std::shared_ptr<void>(), &find_algorithm(algorithm)}, std::move(task), std::move(operands)) {}

Call::Call(std::shared_ptr<const Algorithm> algorithm, Task task, std::vector<Region> operands)
    : algorithm_(std::move(algorithm)),
      variant_(&algorithm_->variants.back()),
      task_(std::move(task)),
      operands_(std::move(operands)) {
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

Call Call::with_variant(std::string_view name) const {
  Call other = *this;
  other.variant_ = &algorithm_->variant(name);
  return other;
}

Call Call::counted(Span<const uint32_t> count) const {
  if (!algorithm_->has(option::count) || task_.given(option::count)) {
    throw Error(Failure::usage, algorithm_->name + " takes no " + (task_.given(option::count) ? "second " : "") +
                                    "count on the device");
  }
  std::vector<Region> operands = operands_;
  operands.insert(operands.begin() + std::ranges::count(algorithm_->operands(task_), false, &Operand::output),
                  count.region());
  Task task = task_;
  task.set(option::count, 0);  // only the harness, which makes the data, needs its value
  return Call(algorithm_, std::move(task), std::move(operands)).with_variant(variant_->name).with(tuning_);
}

bool Call::is_in_place(const Operand& role, size_t operand) const {
  if (!role.replaces || !variant_->complete) return false;
  const Region& input = operands_[*role.replaces];
  // A span that is only a size has no address, or one within the alignment that it stands for.
  return input.address >= vector_bytes && input.address == operands_[operand].address &&
         input.bytes == operands_[operand].bytes;
}

Plan Call::plan(const Device& device) const {
  const std::vector<Operand> roles = algorithm_->operands(task_);
  std::vector<View> views;
  for (uint32_t i = 0; i < roles.size(); ++i) {
    const View own{i, 0, operands_[i].bytes, operands_[i].address % vector_bytes == 0};
    views.push_back(is_in_place(roles[i], i) ? views[roles[i].replaces.value_or(0)] : own);
  }
  return make_plan(*algorithm_, *variant_, task_, device.capabilities(), tuning_, std::move(views));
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
    if (const uint32_t size = size_of(roles[i].type); operands_[i].bytes != 0 && operands_[i].address % size != 0) {
      throw Error(Failure::usage, what + " must start at a multiple of " + std::to_string(size) + " bytes");
    }
    if (overlap(operands_[i], scratch)) throw Error(Failure::usage, what + " overlaps the scratch");
    for (size_t j = 0; j < i; ++j) {
      if (!roles[i].output || !overlap(operands_[i], operands_[j])) continue;
      if (roles[i].replaces == j && is_in_place(roles[i], i)) continue;
      throw Error(Failure::usage, what + " is an output, and overlaps '" + roles[j].name + "'");
    }
  }
  return device.prepare(steps, {operands_, scratch});
}

}  // namespace twinbench
