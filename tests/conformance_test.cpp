// Every variant, type and available route against the reference, on the cases that each problem lists.
// The test cases are made from the catalogue: "conformance: scan", "small limits: scan", and so on.
#include <doctest/doctest.h>

#include <algorithm>
#include <deque>

#include "tests/support/contenders.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

constexpr uint64_t seed = 1;

/// The problem that the running test case is named for.
const Problem& problem_under_test() {
  const std::string_view title = doctest::getContextOptions()->currentTest->m_name;
  return find_problem(title.substr(title.rfind(' ') + 1));
}

/// With `deep`, for a GPU: every edge in every type, and the large sizes in two.
std::vector<Case> all_cases(const Problem& problem, bool deep) {
  const bool named = !test::flags().types.empty();
  std::vector<Case> cases;
  for (const Type type : task_types) {
    if (!test::selects(test::flags().types, name(type)) || test::is_left_out(type)) continue;
    Depth depth = usual_depth(problem, type, true, named);
    if (deep) depth = depth == Depth::thorough || type == Type::f64 ? Depth::large : Depth::thorough;
    std::ranges::copy(table_cases(problem, type, depth, seed), std::back_inserter(cases));
  }
  return cases;
}

void check_on(const std::vector<Route>& routes) {
  const Problem& problem = problem_under_test();
  for (const bool deep : {false, true}) {
    Conformance suite{&problem, test::contenders(find_algorithm(problem.name), routes)};
    std::erase_if(suite.contenders, [&](const Contender& who) {
      return deep != (who.variant->name == "tuned" && !who.device->capabilities().software);
    });
    test::require_conformance(suite, all_cases(problem, deep));
  }
}

void check_own_routes() {
  REQUIRE(!find_algorithm(problem_under_test().name).variants.empty());
  check_on(test::own_routes);
}

void check_fragment_route() { check_on({Route::fragment}); }
void check_vendor_route() { check_on({Route::vendor}); }

/// Limits low enough that small cases fold their grids, pass the binding range and lack shared memory.
void check_small_limits() {
  Limits limits = Limits::none();
  limits.groups = {11, 11, 11};
  limits.binding_bytes = 128 << 10;
  limits.shared_bytes = 16 << 10;
  const auto owned = test::open_devices(limits);
  std::vector<Device*> devices;
  devices.reserve(owned.size());
  for (const auto& device : owned) devices.push_back(device.get());

  const Problem& problem = problem_under_test();
  std::vector<Case> cases = table_cases(problem, problem.default_type, Depth::brief, seed);
  cases.push_back({{problem.default_type, problem.shape_for(32003)}, {}});
  cases.push_back({{problem.default_type, problem.shape_for(150001)}, {}});
  test::require_conformance({.problem = &problem,
                             .contenders = test::contenders(find_algorithm(problem.name), test::own_routes, devices),
                             .flags = " --limit groups=11,binding=2^17,shared=2^14"},
                            cases);
}

/// Each setting that `variant` consults, at its lowest or its highest candidate.
Tuning extreme_settings(const Algorithm& algorithm, const Contender& who, const Task& task, bool highest) {
  Tuning tuning;
  const Capabilities& device = who.device->capabilities();
  for (const Setting& setting : make_plan(algorithm, *who.variant, task, device).settings) {
    Tuning further = tuning;
    further[setting.name] = highest ? std::ranges::max(setting.candidates) : std::ranges::min(setting.candidates);
    try {
      make_plan(algorithm, *who.variant, task, device, further);
      tuning = further;
    } catch (const Error& error) {
      if (error.failure() != Failure::unsupported) throw;
    }
  }
  return tuning;
}

/// Low settings make many tiles of a modest array, and so reach loops and levels that otherwise take a GPU's sizes.
void check_extreme_settings() {
  const Problem& problem = problem_under_test();
  const Algorithm& algorithm = find_algorithm(problem.name);
  Conformance suite{&problem, test::contenders(algorithm)};
  std::erase_if(suite.contenders, [](const Contender& who) { return who.variant->name != "tuned"; });
  // Each point has some fifty neighbours to list.
  const uint64_t count = problem.name == "neighbors" ? 30011 : 1200007;
  for (const bool highest : {false, true}) {
    suite.tuning = [&](const Contender& who, const Task& task) {
      return extreme_settings(algorithm, who, task, highest);
    };
    test::require_conformance(suite, std::array{Case{{problem.default_type, problem.shape_for(count)}, {}}});
  }
}

/// What `TEST_CASE` does, for each problem; with a `route`, for each that the route has.
bool register_for_each_problem(const std::string& prefix, const char* suite, void (*body)(),
                               std::optional<Route> route = {}) {
  static std::deque<std::string> titles;
  for (const Problem& problem : problems()) {
    if (route && route_variant(*route, problem.name) == nullptr) continue;
    titles.push_back(prefix + problem.name);
    doctest::detail::regTest(doctest::detail::TestCase(body, __FILE__, __LINE__, doctest::detail::TestSuite() * suite) *
                             titles.back().c_str());
  }
  return true;
}

[[maybe_unused]] const bool registered =
    register_for_each_problem("conformance: ", "compute", check_own_routes) &&
    register_for_each_problem("small limits: ", "compute", check_small_limits) &&
    register_for_each_problem("extreme settings: ", "compute", check_extreme_settings) &&
    register_for_each_problem("fragment route: ", "fragment", check_fragment_route, Route::fragment) &&
    register_for_each_problem("vendor route: ", "cuda", check_vendor_route, Route::vendor);

TEST_CASE("every algorithm has a problem, in the same order") {
  REQUIRE(problems().size() == algorithms().size());
  for (size_t i = 0; i < problems().size(); ++i) CHECK(problems()[i].name == algorithms()[i].name);
}

}  // namespace
}  // namespace twinbench
