// One GPU, opened in each API that the routes need.
#pragma once

#include <atomic>

#include "harness/base/progress.hpp"
#include "harness/machine/backends.hpp"
#include "harness/results/results.hpp"

namespace twinbench {

struct MachineRequest {
  std::vector<Route> routes;  ///< Asked for by name. If empty, every available one.
  std::string device;         ///< A number from `doctor`, a UUID or its start, or part of a name. If empty, the best.
  Limits imposed = Limits::none();
  bool validate = false;          ///< Runs Vulkan's validation layer. Its messages are counted.
  uint32_t subgroup_width = 0;    ///< Of shaders on the simulator, which is the device "sim". 0 for the default.
  bool imports_binaries = false;  ///< See `DeviceOptions`.
};

/// A route, with the device that runs it and the variant that it runs.
struct Contender {
  Route route = Route::vulkan;
  Device* device = nullptr;
  const Variant* variant = nullptr;  ///< For `vendor`, it is named for the library.
};

class Machine {
 public:
  /// Throws `unavailable`, with the remedy, if a route that was named cannot run, or if no API can.
  /// `progress` hears why an API is absent, that a device is software, and what the validation layer finds.
  explicit Machine(const MachineRequest& request, Backends backends = built_backends(), const Progress& progress = {});
  Machine(Machine&&) = delete;

  /// Those that were asked for and can run, in the order of `all_routes`.
  [[nodiscard]] const std::vector<Route>& routes() const { return routes_; }
  [[nodiscard]] bool has(Route route) const;
  /// The open devices, in the order of their back ends. They are all one GPU. Empty if `cpu` is the only route.
  [[nodiscard]] std::vector<Device*> devices() const;
  /// Null for `cpu`, and for a route that the machine does not have.
  [[nodiscard]] Device* device(Route route) const {
    return has(route) && route != Route::cpu ? device(api_of(route)) : nullptr;
  }
  /// Null if no route uses that API.
  [[nodiscard]] Device* device(Api api) const { return connection(api).device.get(); }
  [[nodiscard]] const Backend& backend(Api api) const { return *connection(api).backend; }
  /// Wall time to find and open the device.
  [[nodiscard]] double startup_us(Api api) const { return connection(api).startup_us; }
  /// "CUDA is unavailable: ..."; empty if the API is open, or was not asked for.
  [[nodiscard]] std::string absence(Api api) const { return connection(api).absence; }
  /// Whether the devices run on the CPU. That is slow, so commands choose smaller sizes by default.
  [[nodiscard]] bool is_software() const;

  /// Each of `variants` on `cuda` and `vulkan`, then `fragment` and `vendor` where they have the algorithm.
  [[nodiscard]] std::vector<Contender> contenders(const Algorithm& algorithm,
                                                  const std::vector<const Variant*>& variants) const;

  /// How many messages the validation layer has given.
  [[nodiscard]] uint64_t validation_messages() const { return validation_messages_; }

  /// The hardware, drivers and build. The caller adds its own seed, timing settings and measurements.
  [[nodiscard]] MachineInfo describe() const;
  /// The size of L2, from whichever API says; else 0.
  [[nodiscard]] uint64_t l2_bytes() const { return l2_bytes_; }

 private:
  /// A back end, and what came of opening its device.
  struct Connection {
    const Backend* backend = nullptr;
    std::unique_ptr<Device> device;
    double startup_us = 0;
    std::string absence;
  };
  [[nodiscard]] const Connection& connection(Api api) const;
  [[nodiscard]] bool uses(Api api) const;
  /// Takes the API's routes away, and records why.
  void drop(Connection& connection, const std::string& cause);

  Backends backends_;
  std::atomic<uint64_t> validation_messages_ = 0;
  std::vector<Connection> connections_;
  std::vector<Route> routes_;
  uint64_t l2_bytes_ = 0;
};

}  // namespace twinbench
