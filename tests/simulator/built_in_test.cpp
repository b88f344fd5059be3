// The built-in kernels' paths for large arrays, which `check --device sim` does not reach at its own sizes.
#include <doctest/doctest.h>

#include "harness/machine/machine.hpp"
#include "tests/support/command_line.hpp"
#include "tests/support/tuned.hpp"

namespace twinbench {
namespace {

TEST_CASE("a sort that holds keys back reads nothing that it has not written") {
  const std::string routes = built_with_cuda() ? "cuda,vulkan" : "vulkan";
  const test::Transcript checked = test::run_line(
      "check sort --variant tuned --device sim --route " + routes +
      " --type i32,f64 --size 20001 --input skewed --set "
      "sort.relays=0,sort.large_from=0,sort.sample_up_to=0,sort.steps_up_to=0,sort.grain=8,sort.wide_grain=4");
  CHECK_MESSAGE(test::mentions(checked.out, built_with_cuda() ? "4 passed, 0 failed" : "2 passed, 0 failed"),
                checked.out, checked.err);
}

TEST_CASE("a sample sort has no race, with or without values, and for any count on the device") {
  const std::string routes = built_with_cuda() ? "cuda,vulkan" : "vulkan";
  for (const char* options : {"--values u32 --input special", "--count 9001 --input skewed", "--count 0"}) {
    const test::Transcript checked =
        test::run_line("check sort --variant tuned --device sim --route " + routes +
                       " --set sort.sample_up_to=262144 --type f32,i64 --size 12001 " + options);
    CHECK_MESSAGE(test::mentions(checked.out, built_with_cuda() ? "4 passed, 0 failed" : "2 passed, 0 failed"),
                  checked.out, checked.err);
  }
}

TEST_CASE("unique by steps has no race, for keys in any order") {
  const Machine simulator({.device = "sim"});
  REQUIRE(simulator.devices().size() == (built_with_cuda() ? 2 : 1));
  const Task counted{Type::f32, {90003}, {option::count(70001)}};
  test::check_passes_run(test::no_pass, test::trial_of("unique", {Type::i32, {90003}}), simulator.devices());
  test::check_passes_run(test::no_pass, test::trial_of("unique", counted, Distribution::sorted), simulator.devices());
}

}  // namespace
}  // namespace twinbench
