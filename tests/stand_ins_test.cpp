// When images and module variables are copied from their views, and back.
#include "stand_ins.hpp"

#include <doctest/doctest.h>

#include "twinbench/plan_builder.hpp"

namespace twinbench {
namespace {

/// Such as "0<a | | 0>a": the copies before each step and after the last, with the set-up first. Slots are letters.
std::string scheduled(const std::vector<std::vector<StandInUse>>& uses,
                      const std::vector<std::vector<Argument>>& others) {
  Plan plan;
  for (const auto& arguments : others) plan.steps.push_back({Dispatch{.arguments = arguments}});
  CopySchedule schedule = schedule_copies(plan, uses);
  schedule.before.insert(schedule.before.begin(), schedule.first);
  schedule.before.push_back(schedule.last);
  std::string text;
  for (const auto& copies : schedule.before) {
    for (const StandInCopy& copy : copies) {
      text += std::to_string(copy.stand_in) + (copy.back ? ">" : "<") + char('a' + copy.view.slot) + " ";
    }
    text += "|";
  }
  return text;
}

TEST_CASE("only the copies that one step forces on another lie between steps") {
  const View a{0, 0, 64};
  const View b{1, 0, 64};
  // Two images in turn.
  CHECK(scheduled({{{0, a}, {1, b, true}}, {{1, b}, {0, a, true}}}, {{}, {}}) == "0<a 1<b |||0>a 1>b |");
  // A pointer writes what an image then reads; and the reverse.
  CHECK(scheduled({{}, {{0, a}}}, {{address(a.slice(16, 4))}, {}}) == "||0<a ||");
  CHECK(scheduled({{{0, a, true}}, {}, {{0, a}}}, {{}, {address(a)}, {}}) == "0<a ||0>a |0<a ||");
  CHECK(scheduled({{{0, a}}, {}, {{0, a}}}, {{}, {uniform(a)}, {}}) == "0<a |||||");
  // Two modules share one variable; one variable takes two values.
  CHECK(scheduled({{{0, a, true}}, {{1, a}}}, {{}, {}}) == "0<a ||0>a 1<a ||");
  CHECK(scheduled({{{0, a, true}}, {{0, b}}}, {{}, {}}) == "0<a ||0>a 0<b ||");
}

}  // namespace
}  // namespace twinbench
