#include "harness/measure/clocks.hpp"

#include <dlfcn.h>

namespace twinbench {
namespace {

constexpr int multiprocessor_clock = 1;
constexpr int memory_clock = 2;

/// Each of its functions returns 0 for success.
struct ManagementLibrary {
  ManagementLibrary() {
    void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return;
    auto* start = reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"));
    find_gpu = reinterpret_cast<decltype(find_gpu)>(dlsym(library, "nvmlDeviceGetHandleByUUID"));
    read_clock = reinterpret_cast<decltype(read_clock)>(dlsym(library, "nvmlDeviceGetClockInfo"));
    is_ready = start != nullptr && find_gpu != nullptr && read_clock != nullptr && start() == 0;
  }

  bool is_ready = false;
  int (*find_gpu)(const char* uuid, void** gpu) = nullptr;
  int (*read_clock)(void* gpu, int clock, unsigned* megahertz) = nullptr;
};

}  // namespace

void sample_clocks(const Capabilities& gpu, std::optional<Clocks>& clocks) {
  if (!gpu.nvidia) return;
  static const ManagementLibrary library;
  void* handle = nullptr;
  unsigned core = 0;
  unsigned memory = 0;
  if (!library.is_ready || library.find_gpu(("GPU-" + gpu.uuid).c_str(), &handle) != 0 ||
      library.read_clock(handle, multiprocessor_clock, &core) != 0 ||
      library.read_clock(handle, memory_clock, &memory) != 0) {
    return;
  }
  clocks = Clocks{core, core, memory, memory}.joined(clocks);
}

}  // namespace twinbench
