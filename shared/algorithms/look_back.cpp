#include "algorithms/look_back.hpp"

namespace twinbench {
namespace {

/// How far ahead of its own tile a workgroup prefetches. What L2 cannot keep would be read twice. Vulkan does not tell
/// its size, but NVIDIA's GPUs of 100 multiprocessors have 40 MiB or more. Short arrays are all loaded at once anyway.
uint32_t usual_mib_ahead(const Capabilities& device, uint64_t bytes) {
  if (!device.nvidia || device.multiprocessors < 100 || bytes < 32 << 20) return 0;
  return bytes < 128 << 20 ? 5 : 6;
}

}  // namespace

LookBack plan_look_back(PlanBuilder& plan, uint32_t tiles, uint64_t groups, uint32_t threads, uint32_t total_bytes,
                        uint64_t tile_bytes, View count) {
  const Capabilities& device = plan.device();
  // NVIDIA's GPUs start workgroups in order. Elsewhere, tickets keep a workgroup from recounting tiles not yet begun.
  const bool use_tickets =
      tiles > 1 && plan.setting("scan.tickets", device.nvidia && groups == tiles ? 0 : 1, {0, 1}) != 0;
  const uint64_t ahead =
      uint64_t{plan.setting("scan.ahead_mib", usual_mib_ahead(device, tiles * tile_bytes), {0, 4, 5, 6, 8})} << 20;
  const uint64_t slot_bytes = ceil_div(tiles, threads - 1) * threads * 2 * total_bytes;
  const uint64_t state_bytes = slot_bytes + uint64_t{tiles} * 4 + 4;
  const bool clears = use_tickets || count.bytes != 0 || tiles == 1;
  const View state = clears ? plan.scratch(state_bytes) : plan.kept(state_bytes);
  if (clears && tiles > 1) plan.fill(state, 0);
  return {state.slice(0, slot_bytes),
          state.slice(slot_bytes, state_bytes - slot_bytes),
          {tiles, use_tickets, uint32_t(ceil_div(ahead, tile_bytes)), device.limited_loops ? 64U : 1024U, 0}};
}

}  // namespace twinbench
