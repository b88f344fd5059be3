#include "tests/support/contenders.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>

namespace twinbench::test {

std::vector<Contender> contenders(const Algorithm& algorithm, const std::vector<Route>& routes,
                                  const std::vector<Device*>& on) {
  std::vector<Contender> all;
  for (const Route route : routes) {
    const auto device = std::ranges::find(on, api_of(route), [](Device* one) { return one->capabilities().api; });
    if (device == on.end() || !selects(flags().routes, name(route))) continue;
    const auto add = [&](const Variant* variant) {
      if (variant == nullptr || !selects(flags().variants, variant->name)) return;
      if (variant->name == "texture-cache" && (*device)->capabilities().limits.texels == 0) {
        std::fprintf(stderr, "left out: %s texture-cache, since this device has no textures\n", algorithm.name.c_str());
        return;
      }
      if (const auto why = variant->obstacle != nullptr ? variant->obstacle((*device)->capabilities()) : "";
          !why.empty()) {
        std::fprintf(stderr, "left out: %s %s, which %s\n", algorithm.name.c_str(), variant->name.c_str(), why.c_str());
        return;
      }
      all.push_back({route, *device, variant});
    };
    if (std::ranges::count(own_routes, route) != 0) {
      for (const Variant& variant : algorithm.variants) add(&variant);
    } else {
      add(route_variant(route, algorithm.name));
    }
  }
  return all;
}

std::string label(const Contender& contender) {
  return std::string(name(contender.route)) + " " + contender.variant->name;
}

void require_conformance(Conformance suite, std::span<const Case> cases) {
  // One fault in a kernel fails most cases, and the first few say it all.
  std::vector<int> reported(suite.contenders.size());
  suite.on_result = [&](const CaseResult& result) {
    if (!result.report.empty() && ++reported[result.contender] <= 3) FAIL_CHECK(result.report);
  };
  const std::vector<Tally> tallies = suite.run(cases);
  for (size_t i = 0; i < tallies.size(); ++i) {
    const Contender& contender = suite.contenders[i];
    const Tally& tally = tallies[i];
    const std::string who = suite.problem->name + " " + label(contender);
    INFO(who, ": ", tally.passed, " passed; ", tally.refused, " refused ", tally.first_refusal);
    CHECK(tally.failed + tally.errors == 0);
    if (tally.refused == 0) continue;
    CHECK(contender.variant->name != "tuned");
    if (std::ranges::count(own_routes, contender.route) != 0) CHECK(tally.passed > 0);
    if (!suite.flags.empty()) continue;  // under imposed limits, refusing is part of what is tested
    std::fprintf(stderr, "left out: %d of %d cases of %s, the first because it %s\n", int(tally.refused),
                 int(tally.refused + tally.passed + tally.failed), who.c_str(), tally.first_refusal.c_str());
  }
}

}  // namespace twinbench::test
