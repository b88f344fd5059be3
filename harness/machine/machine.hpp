// One GPU, opened in each API that the routes need.
#pragma once

#include "harness/base/progress.hpp"
#include "harness/machine/backends.hpp"
#include "harness/results/results.hpp"

namespace twinbench {

enum class Route { cuda, vulkan, fragment, vendor, cpu };
inline constexpr std::array all_routes{Route::cuda, Route::vulkan, Route::fragment, Route::vendor, Route::cpu};

std::string_view name(Route route);
/// Throws a usage error that lists the routes.
Route parse_route(std::string_view text);
/// "CUDA" or "Vulkan"
std::string_view title(Api api);
/// The API of any route but `cpu`.
constexpr Api api_of(Route route) { return route == Route::cuda || route == Route::vendor ? Api::cuda : Api::vulkan; }

struct MachineRequest {
  std::vector<Route> routes;  ///< Asked for by name. If empty, every available one.
  std::string device;         ///< A number from `doctor`, a UUID or its start, or part of a name. If empty, the best.
  Limits imposed = Limits::none();
  bool validate = false;  ///< Runs Vulkan's validation layer. Its messages are counted.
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
  explicit Machine(const MachineRequest& request, const Backends& backends = built_backends(),
                   const Progress& progress = {});
  Machine(Machine&&) = delete;
  ~Machine();

  /// Those that were asked for and can run, in the order of `all_routes`.
  [[nodiscard]] const std::vector<Route>& routes() const { return routes_; }
  [[nodiscard]] bool has(Route route) const;
  /// Null if no route uses that API. Two devices are always one GPU.
  [[nodiscard]] Device* device(Api api) const { return sides_.at(size_t(api)).device.get(); }
  /// The open devices, CUDA's first. Empty if `cpu` is the only route.
  [[nodiscard]] std::vector<Device*> devices() const;
  /// Why an API that was wanted could not be opened; else empty.
  [[nodiscard]] std::string absence(Api api) const { return sides_.at(size_t(api)).absence; }
  /// Wall time to find and open the device.
  [[nodiscard]] double startup_us(Api api) const { return sides_.at(size_t(api)).startup_us; }

  /// Each of `variants` on `cuda` and `vulkan`, then `fragment` and `vendor` where they have the algorithm.
  [[nodiscard]] std::vector<Contender> contenders(const Algorithm& algorithm,
                                                  const std::vector<const Variant*>& variants) const;

  /// How many messages the validation layer has given.
  [[nodiscard]] uint64_t validation_messages() const;

  /// The hardware, drivers and build. The caller adds its own seed, timing settings and measurements.
  [[nodiscard]] MachineInfo describe() const;
  /// The size of L2, from whichever API says; else 0.
  [[nodiscard]] uint64_t l2_bytes() const { return l2_bytes_; }

 private:
  struct Side {
    std::unique_ptr<Device> device;
    std::function<const Variant*(std::string_view)> other_route;
    double startup_us = 0;
    std::string absence;
  };
  struct Validation;

  std::unique_ptr<Validation> validation_;
  std::array<Side, 2> sides_;
  std::vector<Route> routes_;
  uint64_t l2_bytes_ = 0;
};

}  // namespace twinbench
