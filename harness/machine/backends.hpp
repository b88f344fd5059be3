// The back ends as plain data, so that one file knows which were built and tests can bring their own.
#pragma once

#include "cuda/nvrtc.hpp"
#include "shared/lessons/probes.hpp"
#include "twinbench/algorithm.hpp"
#include "twinbench/device.hpp"

namespace twinbench {

/// A way to run an algorithm. Each but `cpu`, the reference, belongs to one back end.
enum class Route { cuda, vulkan, fragment, vendor, cpu };
inline constexpr std::array all_routes{Route::cuda, Route::vulkan, Route::fragment, Route::vendor, Route::cpu};

std::string_view name(Route route);
/// Throws a usage error that lists the routes.
Route parse_route(std::string_view text);
/// Whether the route runs the twin kernels, and so has variants and launch settings.
constexpr bool runs_twins(Route route) { return route == Route::cuda || route == Route::vulkan; }
/// The API of any route but `cpu`.
constexpr Api api_of(Route route) { return route == Route::cuda || route == Route::vendor ? Api::cuda : Api::vulkan; }
/// The route that runs the twin kernels on an API.
constexpr Route route_of(Api api) { return api == Api::cuda ? Route::cuda : Route::vulkan; }

/// "cuda" or "vulkan", as result files and the tuning file have it.
constexpr std::string_view name(Api api) { return api == Api::cuda ? "cuda" : "vulkan"; }
/// "CUDA" or "Vulkan"
constexpr std::string_view title(Api api) { return api == Api::cuda ? "CUDA" : "Vulkan"; }

struct Backend {
  Api api = Api::vulkan;
  std::function<Survey()> survey;
  std::function<std::unique_ptr<Device>(const DeviceOptions&)> open;
  /// How the API's other route, `vendor` or `fragment`, does an algorithm; null if it does not.
  std::function<const Variant*(std::string_view algorithm)> other_route = [](std::string_view) { return nullptr; };
  /// For the lessons, over a device that `open` made.
  std::function<std::unique_ptr<Probes>(Device&)> probes;
};

/// In the order in which their devices are listed and compared.
using Backends = std::vector<Backend>;

/// CUDA, then Vulkan. Without the CUDA Toolkit, CUDA's survey says so and finds nothing.
const Backends& built_backends();
bool built_with_cuda();

/// The one variant that `vendor` or `fragment` has for an algorithm, or null.
const Variant* route_variant(Route route, std::string_view algorithm, const Backends& backends = built_backends());

/// `cuda::compile_with_nvrtc`; without the CUDA Toolkit it throws `unavailable`.
cuda::NvrtcOutput compile_cuda(const cuda::NvrtcJob& job);
/// A built-in kernel's cubin, by NVRTC.
KernelCode compile_built_in(const Kernel& kernel, const std::string& architecture);

}  // namespace twinbench
