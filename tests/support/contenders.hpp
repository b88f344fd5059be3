// Running an algorithm's variants from a test.
#pragma once

#include "harness/check/conformance.hpp"
#include "tests/support/devices.hpp"

namespace twinbench::test {

/// The routes that run this project's own compute kernels.
inline const std::vector<Route> own_routes{Route::cuda, Route::vulkan};

/// Every variant on each of `routes` that `on` can run, less those that `--variant` and `--route` leave out.
std::vector<Contender> contenders(const Algorithm& algorithm, const std::vector<Route>& routes = own_routes,
                                  const std::vector<Device*>& on = devices());

/// "vulkan tuned"
std::string label(const Contender& contender);

/// Runs the suite, and fails the test for each wrong answer, device error and refusal by `tuned`.
/// Other refusals are printed as left out, and a contender on `own_routes` must pass something.
void require_conformance(Conformance suite, std::span<const Case> cases);

}  // namespace twinbench::test
