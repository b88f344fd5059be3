// The simulated device's capabilities and memory.
#include "simulator/device.hpp"

#include <unistd.h>

#include <utility>

#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::sim {

Capabilities describe_simulator(Api api, uint32_t subgroup_width) {
  // The checks keep many bytes of their own for each of the kernel's.
  const uint64_t memory = uint64_t(sysconf(_SC_PHYS_PAGES)) * uint64_t(sysconf(_SC_PAGESIZE)) / 32;
  const bool cuda = api == Api::cuda;
  Capabilities made{.api = api,
                    .name = "the simulator",
                    .uuid = "73696d00-0000-0000-0000-000000000000",
                    .architecture = cuda ? "compute_90" : "simulator",
                    .driver = "twinbench",
                    // Planners then choose the paths that they choose for NVIDIA's GPUs.
                    .nvidia = cuda || subgroup_width == 32,
                    .software = true,
                    .has_timer = false,
                    .subgroup_width = cuda ? 32 : subgroup_width,
                    .multiprocessors = 4,
                    .memory_bytes = memory,
                    .limits = {{(1U << 31) - 1, 65535, 65535}, 1024, 48 << 10, ~0U, 64 << 10, 1 << 27, memory, 0}};
  if (cuda) made.no_fragments.clear();
  if (cuda) return made;
  made.other_subgroup_widths = {4, 8, 16, 32, 64};
  std::erase(made.other_subgroup_widths, subgroup_width);
  return made;
}

SimulatedDevice::SimulatedDevice(Capabilities capabilities, CodeSource source)
    : controls{.subgroup_width = capabilities.subgroup_width},
      code_source(std::move(source)),
      capabilities_(std::move(capabilities)) {}

Record SimulatedDevice::take_record() { return std::exchange(record_, {}); }

uint64_t SimulatedDevice::free_bytes() const {
  uint64_t free = capabilities_.memory_bytes;
  for (const auto& allocation : allocations_) free -= std::min(free, allocation.second.memory.size());
  return free;
}

Buffer SimulatedDevice::allocate(uint64_t bytes) {
  require_at_most(bytes, capabilities_.limits.allocation_bytes, "bytes in one buffer");
  const uint64_t handle = ++last_handle_;
  allocations_.emplace(handle, Allocation{sim::Memory(bytes)});
  return {{handle, 0, handle << window_bits, bytes}, [this, handle] { allocations_.erase(handle); }};
}

void SimulatedDevice::upload(Region target, const void* source) {
  if (target.bytes != 0) memory_of(target).write(target.offset, {static_cast<const std::byte*>(source), target.bytes});
}

void SimulatedDevice::download(void* target, Region source) {
  if (source.bytes != 0) memory_of(source).read(source.offset, {static_cast<std::byte*>(target), source.bytes});
}

void SimulatedDevice::poison(Region region, uint32_t word) {
  upload(region, std::vector<uint32_t>(ceil_div(region.bytes, 4), word).data());
  forget(region);
}

void SimulatedDevice::forget(Region region) { memory_of(region).forget(region.offset, region.bytes); }

void SimulatedDevice::declare_array(Region region, std::string name, uint32_t element_bytes) {
  allocations_.at(region.handle).arrays[region.offset] = {region, std::move(name), element_bytes};
}

const SimulatedDevice::DeclaredArray* SimulatedDevice::array_at(Region region) const {
  const auto& arrays = allocations_.at(region.handle).arrays;
  const auto after = arrays.upper_bound(region.offset);
  if (after == arrays.begin()) return nullptr;
  const DeclaredArray& array = std::prev(after)->second;
  return region.offset - array.region.offset <= array.region.bytes ? &array : nullptr;
}

void SimulatedDevice::check_output(Region region) {
  const DeclaredArray* array = array_at(region);
  if (array == nullptr) throw Error(Failure::usage, "an output was not declared to the simulator");
  const uint64_t bytes = std::min(region.bytes, array->region.bytes);
  for (Finding& finding : memory_of(region).check_output(region.offset, bytes, array->name, array->element_bytes,
                                                         region.offset - array->region.offset)) {
    add_finding(record_.findings, std::move(finding));
  }
}

std::unique_ptr<Stopwatch> SimulatedDevice::stopwatch(const Prepared* /*untimed*/, const Prepared& /*timed*/,
                                                      uint32_t /*samples*/) {
  throw Error(Failure::unsupported, "the simulator gives no times");
}

}  // namespace twinbench::sim
