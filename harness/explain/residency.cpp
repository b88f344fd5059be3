#include "harness/explain/residency.hpp"

#include <algorithm>

namespace twinbench::explain {
namespace {

struct Multiprocessor {
  uint32_t threads = 0;
  uint32_t workgroups = 0;
  uint32_t shared_bytes = 0;
  uint32_t reserved_bytes = 1024;  ///< For each workgroup.
};

/// From the table of compute capabilities in the CUDA programming guide.
const std::map<std::string, Multiprocessor> multiprocessors{
    {"sm_75", {1024, 16, 64 << 10, 0}}, {"sm_80", {2048, 32, 164 << 10}}, {"sm_86", {1536, 16, 100 << 10}},
    {"sm_87", {1536, 16, 164 << 10}},   {"sm_89", {1536, 24, 100 << 10}}, {"sm_90", {2048, 32, 228 << 10}},
    {"sm_100", {2048, 32, 228 << 10}},  {"sm_120", {1536, 24, 100 << 10}}};
constexpr uint32_t registers_in_all = 65536;
/// As `lesson occupancy` finds on an H100. The rest is cache.
constexpr uint32_t vulkan_shared_bytes = 62 << 10;

}  // namespace

void set_residency(CompiledKernel& kernel, Api api, const std::string& architecture) {
  const auto found = multiprocessors.find(architecture);
  if (found == multiprocessors.end() || kernel.registers == 0) return;
  const Multiprocessor& whole = found->second;
  const auto warps = uint32_t(ceil_div(kernel.threads, 32));
  // Registers are given out by the warp, in eights, from four equal files.
  const uint32_t by_registers = registers_in_all / 4 / uint32_t(round_up(kernel.registers, 8) * 32) * 4 / warps;
  const uint32_t room = api == Api::cuda ? whole.shared_bytes : std::min(whole.shared_bytes, vulkan_shared_bytes);
  const uint32_t by_memory = kernel.shared_bytes == 0 ? ~0U : room / (kernel.shared_bytes + whole.reserved_bytes);
  const std::array<std::pair<uint32_t, const char*>, 4> limits{{{whole.threads / 32 / warps, "threads"},
                                                                {whole.workgroups, "workgroups"},
                                                                {by_registers, "registers"},
                                                                {by_memory, "shared memory"}}};
  const auto least = std::ranges::min(limits, {}, [](const auto& limit) { return limit.first; });
  kernel.resident = std::max(least.first, 1U);
  kernel.limited_by = least.second;
  if (kernel.limited_by == "registers" && by_memory == by_registers) kernel.limited_by += " and shared memory";
}

uint32_t shared_bytes_for(uint32_t resident, const std::string& architecture) {
  const Multiprocessor& whole = multiprocessors.at(architecture);
  return uint32_t(round_up(whole.shared_bytes / (resident + 1) + 1, 256)) - whole.reserved_bytes;
}

}  // namespace twinbench::explain
