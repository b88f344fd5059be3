#include "simulator/machine/state.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "simulator/checks/wording.hpp"
#include "twinbench/error.hpp"

namespace twinbench::sim {
namespace {

constexpr size_t max_findings = 64;

uint64_t round_up(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

Storage* filled_storage(LaunchState& state, const std::vector<std::byte>& initial, uint64_t bytes) {
  Storage& storage = *state.own_storage.emplace_back(std::make_unique<Storage>(bytes));
  std::fill_n(storage.defined(), bytes, 0xff);
  storage.write(0, initial.data(), std::min<uint64_t>(initial.size(), bytes));
  return &storage;
}

void add_region(LaunchState& state, Region region) {
  const bool shared = region.space == Space::shared;
  std::vector<Region>& regions = shared ? state.shared_regions : state.other_regions;
  const uint64_t index = region.address >> (shared ? shared_window_bits : window_bits);
  if (regions.size() <= index) regions.resize(index + 1);
  regions[index] = std::move(region);
}

void add_variable_region(LaunchState& state, const Variable& variable) {
  Region region{.address = variable.address,
                .bytes = variable.dynamic ? state.launch.dynamic_shared_bytes : variable.bytes,
                .space = variable.space,
                .name = variable.name,
                .element_bytes = variable.element_bytes,
                .variable = &variable};
  if (variable.space == Space::shared) {
    region.start = state.shared_bytes;
    state.shared_bytes += round_up(region.bytes, 128);
  } else if (variable.space == Space::local) {
    region.start = state.frame_bytes;
    state.frame_bytes += round_up(region.bytes, 4);
  } else {
    for (const Binding& binding : state.launch.bindings) {
      if (binding.variable != variable.address || binding.memory == nullptr) continue;
      region.storage = &binding.memory->storage();
      region.start = binding.offset;
      region.bytes = std::min(region.bytes, binding.bytes);
      if (binding.element_bytes != 0) region.element_bytes = binding.element_bytes;
    }
    if (region.storage == nullptr) region.storage = filled_storage(state, variable.initial, variable.bytes);
  }
  add_region(state, std::move(region));
}

void find_spans(LaunchState& state) {
  std::vector<Region*> regions;
  for (Region& region : state.other_regions) {
    if (region.address != 0 && region.space == Space::global) regions.push_back(&region);
  }
  std::sort(regions.begin(), regions.end(), [](const Region* a, const Region* b) {
    return a->storage != b->storage ? std::less<>{}(a->storage, b->storage) : a->start < b->start;
  });
  for (size_t first = 0, next = 0; first < regions.size(); first = next) {
    LaunchState::Span span{regions[first]->storage, regions[first]->start, regions[first]->start};
    for (; next < regions.size() && regions[next]->storage == span.storage && regions[next]->start <= span.end;
         ++next) {
      span.end = std::max(span.end, regions[next]->start + regions[next]->bytes);
    }
    if (state.launch.check_races) span.log = std::make_unique<AccessLog>(span.start, span.end);
    for (size_t i = first; i < next; ++i) regions[i]->log = span.log.get();
    state.spans.push_back(std::move(span));
  }
}

void refuse_if(bool beyond, const std::string& limit) {
  if (beyond) throw Error(Failure::unsupported, "the simulator allows " + limit);
}

bool may_wait(const Steps& steps) {
  return std::ranges::any_of(steps.list, [](const MachineStep& step) {
    return step.instruction != nullptr &&
           (step.instruction->op == Op::atomic || step.instruction->has(Flag::is_volatile));
  });
}

}  // namespace

LaunchState::LaunchState(const Program& launched_program, const Launch& settings, const Steps& prepared)
    : program(launched_program),
      launch(settings),
      steps(prepared),
      width(settings.subgroup_width),
      race_rules(prepared, launched_program) {
  const auto product = [](const std::array<uint32_t, 3>& sizes) { return 1.0 * sizes[0] * sizes[1] * sizes[2]; };
  refuse_if(product(launch.block) < 1 || product(launch.block) > 1024, "from 1 to 1024 threads in a workgroup");
  refuse_if(product(launch.grid) > 0x1p52, "2^52 workgroups");
  refuse_if(width < 4 || width > max_width || !std::has_single_bit(width), "subgroups of 4, 8, 16, 32 or 64 lanes");
  refuse_if(program.language == Language::cuda && width != 32, "only warps of 32 lanes for CUDA");
  refuse_if(launch.bindings.size() > max_bindings, std::to_string(max_bindings).append(" buffers in a launch"));
  refuse_if(launch.dynamic_shared_bytes > 1 << 20, "1 MiB of dynamic shared memory");
  threads = static_cast<uint32_t>(product(launch.block));
  padded_threads = std::max(std::bit_ceil(threads), width);
  for (uint32_t thread = 0; thread < threads; ++thread) {
    const uint32_t row = thread / launch.block[0];
    thread_coordinates.push_back(thread % launch.block[0] | row % launch.block[1] << 10 | row / launch.block[1] << 20);
  }
  turns = static_cast<uint64_t>(product(launch.grid));
  if (launch.budget.spread && !may_wait(steps)) {
    stride = static_cast<uint64_t>(double(turns) / std::numbers::phi);
    while (std::gcd(stride, turns) != 1) ++stride;
  }
  refuse_if(launch.budget.instructions == 0 && (turns + 1) * padded_threads > low_bits(32),
            "2^31 threads in a launch, unless it has a budget");

  add_region(*this, {.address = parameter_address,
                     .bytes = launch.parameters.size(),
                     .space = Space::constant,
                     .name = program.language == Language::cuda ? "the parameters" : "the push constants",
                     .storage = filled_storage(*this, launch.parameters, launch.parameters.size())});
  for (uint32_t i = 0; i < launch.bindings.size(); ++i) {
    const Binding& binding = launch.bindings[i];
    if (binding.memory == nullptr) continue;
    if (binding.offset > binding.memory->size() || binding.bytes > binding.memory->size() - binding.offset) {
      throw Error(Failure::usage, "the binding '" + binding.name + "' does not lie within its memory");
    }
    add_region(*this, {.address = binding_address(i),
                       .bytes = binding.bytes,
                       .name = binding.name,
                       .element_bytes = binding.element_bytes,
                       .storage = &binding.memory->storage(),
                       .start = binding.offset,
                       .texture = binding.texture ? &*binding.texture : nullptr});
  }
  for (const Variable& variable : program.variables) add_variable_region(*this, variable);
  find_spans(*this);
  refuse_if(shared_bytes > 2 << 20, "2 MiB of shared memory in a workgroup");
  refuse_if((frame_bytes + uint64_t{8} * steps.slot_count) * padded_threads > 1 << 29,
            "512 MiB of registers and local memory in a workgroup");
}

bool Worker::is_new(FindingKind kind, uint32_t step, uint64_t other, bool is_note) {
  need_fixed_order();
  if (outcome.findings.size() >= (is_note ? max_findings / 2 : max_findings)) return false;
  return reported.insert({uint64_t{step} << 8 | static_cast<uint64_t>(kind) << 1 | (is_note ? 1 : 0), other}).second;
}

void Worker::end(Ending ending, uint32_t step, const std::string& reason) {
  if (ending != Ending::timed_out && ending != Ending::stalled) need_fixed_order();
  outcome.ending = ending;
  outcome.ended_at = line_of(state, step);
  outcome.reason = reason;
  throw LaunchEnded{};
}

}  // namespace twinbench::sim
