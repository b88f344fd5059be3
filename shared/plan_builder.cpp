#include "twinbench/plan_builder.hpp"

#include <algorithm>

#include "params/core.h"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

void require_in_range(const BufferArgument& buffer, const Limits& limits) {
  const uint64_t bytes = buffer.view.bytes;
  if (buffer.access == Access::storage) require_at_most(bytes, limits.binding_bytes, "bytes in a storage binding");
  if (buffer.access == Access::uniform) require_at_most(bytes, limits.uniform_bytes, "bytes in a uniform binding");
  if (buffer.access == Access::texture)
    require_at_most(bytes / buffer.image.format.bytes(), limits.texels, "texels in a texture");
}

/// The words that `view` holds, for the kernels that move four at a time.
uint64_t aligned_words(const View& view) {
  if (view.offset % 16 != 0 || view.bytes % 4 != 0) {
    throw Error(Failure::usage, "a fill or copy must start at a multiple of 16 bytes and cover whole words");
  }
  return view.bytes / 4;
}

}  // namespace

void require_at_most(uint64_t amount, uint64_t limit, const std::string& what) {
  if (amount <= limit) return;
  throw Error(Failure::unsupported,
              "needs " + std::to_string(amount) + " " + what + ", and the limit is " + std::to_string(limit));
}

uint32_t index32(uint64_t count) {
  require_at_most(count, uint64_t{1} << 31, "elements under a 32-bit index");
  return uint32_t(count);
}

PlanBuilder::PlanBuilder(Capabilities device, Tuning tuning) : device_(std::move(device)), tuning_(std::move(tuning)) {}

uint32_t PlanBuilder::setting(const std::string& name, uint32_t fallback, std::vector<uint32_t> candidates) {
  const auto tuned = tuning_.find(name);
  const uint32_t chosen = tuned == tuning_.end() ? fallback : tuned->second;
  if (chosen != fallback && std::find(candidates.begin(), candidates.end(), chosen) == candidates.end()) {
    throw Error(Failure::usage, std::to_string(chosen) + " is not a valid value for the setting " + name);
  }
  auto& settings = plan_.settings;
  if (std::none_of(settings.begin(), settings.end(), [&](const Setting& known) { return known.name == name; })) {
    settings.push_back({name, chosen, std::move(candidates)});
  }
  return chosen;
}

View PlanBuilder::scratch(uint64_t bytes) {
  const View view{View::scratch, round_up(scratch_used_, scratch_alignment), bytes};
  scratch_used_ = view.offset + bytes;
  plan_.scratch_bytes = std::max(plan_.scratch_bytes, scratch_used_);
  return view;
}

View PlanBuilder::kept(uint64_t bytes) {
  const View view{View::kept, round_up(kept_used_, scratch_alignment), bytes};
  kept_used_ = view.offset + bytes;
  return view;
}

void PlanBuilder::native_allocation(uint64_t bytes) {
  require_at_most(bytes, device_.limits.allocation_bytes, "bytes in one allocation");
  plan_.native_bytes += bytes;
}

void PlanBuilder::launch(Kernel kernel, uint64_t groups, uint32_t threads, std::vector<Argument> arguments) {
  if (groups == 0) return;
  const auto& most = device_.limits.groups;
  const uint64_t plane = uint64_t{most[0]} * most[1];
  constexpr uint64_t countable = uint64_t{1} << 31;  // `group_index()` has 32 bits, and folding adds a few groups
  require_at_most(groups, std::min(countable, std::min(countable, plane) * most[2]), "workgroups");
  const uint64_t z = ceil_div(groups, plane);
  const uint64_t y = ceil_div(ceil_div(groups, z), most[0]);
  const Dim3 grid{uint32_t(ceil_div(groups, y * z)), uint32_t(y), uint32_t(z)};
  dispatch({std::move(kernel), grid, {threads, 1, 1}, std::move(arguments)});
}

uint64_t PlanBuilder::groups_for(uint64_t tiles, View count, uint32_t waves) const {
  if (count.bytes == 0) return tiles;
  const uint64_t filling = uint64_t{device_.multiprocessors != 0 ? device_.multiprocessors
                                    : device_.few_threads        ? 2
                                                                 : 64} *
                           waves;
  return std::min(tiles, std::max(filling, device_.limited_loops ? tiles / 16 : 0));
}

void PlanBuilder::dispatch(Dispatch step) {
  const Limits& limits = device_.limits;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (step.grid[axis] == 0) return;
    require_at_most(step.grid[axis], limits.groups[axis], std::string("workgroups along ") + "xyz"[axis]);
  }
  require_at_most(uint64_t{step.block[0]} * step.block[1] * step.block[2], limits.threads, "threads in a workgroup");
  if (step.kernel.type == Type::f64 && !device_.has_f64) {
    throw Error(Failure::unsupported, "needs 64-bit floats, which this device lacks");
  }
  for (const Argument& argument : step.arguments) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) require_in_range(*buffer, limits);
  }
  plan_.steps.push_back({std::move(step), {}});
}

void PlanBuilder::native(Native step, Stage stage) { plan_.steps.push_back({std::move(step), {}, stage}); }

void PlanBuilder::name_baseline(const std::string& call, const std::string& library) {
  std::string& text = plan_.baseline;
  if (!text.empty()) text = text.substr(0, text.rfind(" (")) + ", then ";
  text += call + " (" + library + ")";
}

void PlanBuilder::fill(View target, uint32_t word) {
  const uint64_t words = aligned_words(target);
  launch({"core/fill", Type::u32}, ceil_div(words, CORE_TILE), CORE_THREADS,
         {address(target), value(FillParams{words, word})});
}

void PlanBuilder::copy(View source, View target) {
  const uint64_t words = aligned_words(source);
  if (aligned_words(target) < words) throw Error(Failure::usage, "the target of a copy is smaller than its source");
  launch({"core/copy", Type::u32}, ceil_div(words, CORE_TILE), CORE_THREADS,
         {address(source), address(target), value(CountParams{words})});
}

void PlanBuilder::move(View source, View target, Type type, View count) {
  const MoveParams p{source.bytes / size_of(type), size_of(type) / 4};
  launch({"core/move", Type::u32}, groups_for(ceil_div(source.bytes / 4, CORE_TILE), count, 32), CORE_THREADS,
         {address(source), address(target), counter(count), value(p)});
}

void PlanBuilder::exhibit(std::string name, View view, Type type) {
  if (!plan_.steps.empty()) plan_.steps.back().exhibits.push_back({std::move(name), view, type});
}

void PlanBuilder::require_shared(uint64_t bytes) const {
  require_at_most(bytes, device_.limits.shared_bytes, "bytes of shared memory");
}

}  // namespace twinbench
