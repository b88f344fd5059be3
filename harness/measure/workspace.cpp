#include "harness/measure/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "harness/base/lists.hpp"
#include "harness/base/parallel.hpp"
#include "harness/machine/simulator.hpp"
#include "params/core.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

constexpr uint64_t guard_bytes = 4096;
constexpr uint64_t alignment = 512;  // what a CUDA texture needs
/// Up to this size everything shares one buffer, since an allocation costs more than a small run.
constexpr uint64_t most_packed_bytes = uint64_t{64} << 20;
/// Up to this size one download of everything is quicker than one for each guard.
constexpr uint64_t most_snapshot_bytes = uint64_t{1} << 20;
/// Inputs come back in pieces, so that checking them takes no more host memory than this.
constexpr uint64_t piece_bytes = uint64_t{64} << 20;

uint64_t with_guards(uint64_t bytes) { return round_up(bytes, alignment) + 2 * guard_bytes; }

std::vector<uint64_t> sizes_of(const std::vector<Operand>& operands, uint64_t scratch_bytes) {
  std::vector<uint64_t> sizes = map_each(operands, &Operand::bytes);
  sizes.push_back(round_up(scratch_bytes, 4));
  return sizes;
}

/// Each region's guards hold a NaN of their own, so that a kernel that copies from one guard into another is noticed.
uint32_t guard_word(size_t slot) { return poison_word - uint32_t(slot + 1) * 0x110; }

struct Fill {
  Region region;
  uint32_t word;
};

void append_outputs(std::vector<Fill>& fills, const std::vector<Operand>& operands, const Memory& memory,
                    uint32_t word) {
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    if (operands[slot].output) fills.push_back({memory.operands[slot], word});
  }
}

void run_fills(Device& device, const std::vector<Fill>& fills) {
  if (sim::SimulatedDevice* simulator = sim::as_simulator(device)) {
    for (const Fill& fill : fills) simulator->poison(fill.region, fill.word);
    return;
  }
  // In pieces that one axis of workgroups covers, however low the device's limits are.
  const uint64_t piece = uint64_t{std::min(device.capabilities().limits.groups[0], 1U << 24)} * CORE_TILE * 4;
  PlanBuilder plan(device.capabilities());
  Memory memory;
  for (const Fill& fill : fills) {
    const View whole{uint32_t(memory.operands.size()), 0, fill.region.bytes};
    memory.operands.push_back(fill.region);
    for (uint64_t from = 0; from < whole.bytes; from += piece) {
      plan.fill(whole.slice(from, std::min(piece, whole.bytes - from)), fill.word);
    }
  }
  device.prepare(plan.finish(), memory)->run();
}

/// Reads device memory. It downloads only what its last download did not cover.
class DeviceReader {
 public:
  explicit DeviceReader(Device& device) : device_(&device) {}

  /// Valid until the next call.
  const std::byte* read(Region region) {
    if (region.address < held_.address || region.address + region.bytes > held_.address + held_.bytes) {
      if (copy_.bytes().size() < region.bytes) copy_ = Array(Type::u8, {region.bytes});
      device_->download(copy_.bytes().data(), held_ = region);
    }
    return copy_.bytes().data() + (region.address - held_.address);
  }

 private:
  Device* device_;
  Region held_;
  Array copy_;
};

/// The offsets of the first and the last word of `guard` that are not `word`.
std::optional<std::array<uint64_t, 2>> overwritten(DeviceReader& reader, Region guard, uint32_t word) {
  const std::byte* bytes = reader.read(guard);
  std::optional<std::array<uint64_t, 2>> range;
  for (uint64_t offset = 0; offset < guard.bytes; offset += 4) {
    if (std::memcmp(bytes + offset, &word, 4) != 0) range = {{range ? (*range)[0] : offset, offset}};
  }
  return range;
}

void check_guards(DeviceReader& reader, Region guarded, uint32_t word, uint64_t bytes, const std::string& name,
                  std::vector<std::string>& faults) {
  if (const auto range = overwritten(reader, guarded.slice(0, guard_bytes), word)) {
    faults.push_back(
        fmt::format("{}: written to as far as {} bytes before its start", name, guard_bytes - (*range)[0]));
  }
  const uint64_t end = guard_bytes + round_up(bytes, 4);
  if (const auto range = overwritten(reader, guarded.slice(end, guarded.bytes - end), word)) {
    faults.push_back(fmt::format("{}: written to as far as {} bytes past its end", name, (*range)[1] + 4));
  }
}

std::optional<uint64_t> first_changed_element(DeviceReader& reader, Region region, const Array& array) {
  for (uint64_t from = 0; from < region.bytes; from += piece_bytes) {
    const Region piece = region.slice(from, std::min(piece_bytes, region.bytes - from));
    const std::byte* now = reader.read(piece);
    const std::byte* before = array.bytes().data() + from;
    const auto first_in_chunk = [=](uint64_t begin, uint64_t end) -> std::optional<uint64_t> {
      if (std::memcmp(now + begin, before + begin, end - begin) == 0) return std::nullopt;
      return std::mismatch(now + begin, now + end, before + begin).first - now;
    };
    for (const auto& offset : parallel_map(piece.bytes, first_in_chunk, uint64_t{2} << 20)) {
      if (offset) return (from + *offset) / size_of(array.type());
    }
  }
  return std::nullopt;
}

}  // namespace

Workspace::Workspace(Device& device, std::vector<Operand> operands, uint64_t scratch_bytes) : device_(&device) {
  arrange(std::move(operands), scratch_bytes);
}

uint64_t Workspace::bytes_needed(const std::vector<Operand>& operands, uint64_t scratch_bytes) {
  uint64_t total = 0;
  for (const uint64_t bytes : sizes_of(operands, scratch_bytes)) total += with_guards(bytes);
  return total;
}

uint64_t Workspace::largest_buffer(const std::vector<Operand>& operands, uint64_t scratch_bytes) {
  return with_guards(std::ranges::max(sizes_of(operands, scratch_bytes)));
}

void Workspace::arrange(std::vector<Operand> operands, uint64_t scratch_bytes) {
  const std::vector<uint64_t> sizes = sizes_of(operands, scratch_bytes);
  const uint64_t total = bytes_needed(operands, scratch_bytes);
  const uint64_t most_packed = std::min(most_packed_bytes, device_->capabilities().limits.allocation_bytes);
  // A launch on the simulator costs as much as the buffers that it is given are large, so those are never reused.
  sim::SimulatedDevice* simulator = sim::as_simulator(*device_);
  if (simulator != nullptr) buffers_.clear();
  const bool packed = total <= most_packed && simulator == nullptr;
  std::vector<uint64_t> wanted = packed ? std::vector{total} : map_each(sizes, with_guards);
  const auto holds = [](const Buffer& buffer, uint64_t bytes) { return buffer.bytes() >= bytes; };
  guarded_.clear();
  if (!std::ranges::equal(buffers_, wanted, holds)) {
    buffers_.clear();
    // With room to spare, a sweep of rising sizes seldom has to allocate.
    if (packed) wanted[0] = std::min(std::bit_ceil(total), most_packed);
    for (const uint64_t bytes : wanted) buffers_.push_back(device_->allocate(bytes));
  }

  operands_ = std::move(operands);
  memory_.operands.clear();
  std::vector<Fill> fills;
  uint64_t offset = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    guarded_.push_back(buffers_[packed ? 0 : i].region().slice(offset, with_guards(sizes[i])));
    memory_.operands.push_back(guarded_.back().slice(guard_bytes, sizes[i]));
    fills.push_back({guarded_.back(), guard_word(i)});
    if (simulator != nullptr) {
      const Operand array = i < operands_.size() ? operands_[i] : Operand{"scratch"};
      simulator->declare_array(memory_.operands.back(), array.name, size_of(array.type));
    }
    if (packed) offset += with_guards(sizes[i]);
  }
  memory_.scratch = memory_.operands.back();
  memory_.operands.pop_back();
  fills.push_back({memory_.scratch, poison_word});
  append_outputs(fills, operands_, memory_, poison_word);
  run_fills(*device_, fills);
}

std::unique_ptr<Prepared> prepare_exposed(Device& device, Plan plan, const Memory& memory) {
  if (!device.capabilities().drops_stray_accesses) return device.prepare(plan, memory);
  Memory reach = memory;
  for (Region& operand : reach.operands) operand.bytes += guard_bytes;
  reach.scratch.bytes += guard_bytes;
  const auto expose = [&](BufferArgument& buffer) {
    View& view = buffer.view;
    if (buffer.access != Access::storage) return;
    const uint64_t end = view.slot == View::scratch ? plan.scratch_bytes : memory.operands.at(view.slot).bytes;
    if (view.offset + view.bytes != end) return;
    view.bytes = std::min(view.bytes + guard_bytes, device.capabilities().limits.binding_bytes);
  };
  for (Step& step : plan.steps) {
    auto* dispatch = std::get_if<Dispatch>(&step.work);
    if (dispatch == nullptr) continue;
    for (Argument& argument : dispatch->arguments) {
      if (auto* buffer = std::get_if<BufferArgument>(&argument)) expose(*buffer);
    }
  }
  return device.prepare(plan, reach);
}

void Workspace::upload(const Arrays& inputs) {
  size_t next = 0;
  for (size_t slot = 0; slot < operands_.size(); ++slot) {
    if (!operands_[slot].output) upload(slot, inputs.at(next++));
  }
}

void Workspace::upload(size_t slot, const Array& array) {
  const Region region = memory_.operands.at(slot);
  if (array.bytes().size() != region.bytes) {
    throw Error(Failure::usage,
                fmt::format("{} takes {} bytes, not {}", operands_[slot].name, region.bytes, array.bytes().size()));
  }
  device_->upload(region, array.bytes().data());
}

void Workspace::poison(uint32_t word) {
  std::vector<Fill> fills{{memory_.scratch, word}};
  append_outputs(fills, operands_, memory_, word);
  run_fills(*device_, fills);
}

void Workspace::poison_outputs() {
  std::vector<Fill> fills;
  append_outputs(fills, operands_, memory_, poison_word);
  run_fills(*device_, fills);
}

Arrays Workspace::download() const {
  Arrays outputs;
  for (size_t slot = 0; slot < operands_.size(); ++slot) {
    if (operands_[slot].output) outputs.push_back(download(slot));
  }
  return outputs;
}

Array Workspace::download(size_t slot) const {
  Array array(operands_.at(slot).type, operands_[slot].shape);
  device_->download(array.bytes().data(), memory_.operands[slot]);
  return array;
}

std::vector<Finding> Workspace::simulator_findings(const Arrays& outputs) const {
  sim::SimulatedDevice* simulator = sim::as_simulator(*device_);
  if (simulator == nullptr) return {};
  for (size_t slot = 0, next = 0; slot < operands_.size() && next < outputs.size(); ++slot) {
    if (!operands_[slot].output) continue;
    Region region = memory_.operands[slot];
    region.bytes = outputs[next++].bytes().size();
    simulator->check_output(region);
  }
  return findings_of(simulator->take_record(), device_->capabilities().api);
}

std::vector<std::string> Workspace::damage(const Arrays& inputs) const {
  std::vector<std::string> faults;
  if (guarded_.empty()) return faults;
  DeviceReader reader(*device_);
  if (const uint64_t all = bytes_needed(operands_, memory_.scratch.bytes);
      buffers_.size() == 1 && all <= most_snapshot_bytes) {
    reader.read(buffers_[0].region().slice(0, all));
  }
  size_t next = 0;
  for (size_t slot = 0; slot < operands_.size(); ++slot) {
    const Operand& operand = operands_[slot];
    check_guards(reader, guarded_[slot], guard_word(slot), operand.bytes(), operand.name, faults);
    if (operand.output || next == inputs.size()) continue;
    if (const auto index = first_changed_element(reader, memory_.operands[slot], inputs[next++])) {
      faults.push_back(fmt::format("{}: this input was changed, first at element {}", operand.name, *index));
    }
  }
  check_guards(reader, guarded_.back(), guard_word(operands_.size()), memory_.scratch.bytes, "scratch", faults);
  return faults;
}

}  // namespace twinbench
