#include "harness/results/caveats.hpp"

#include <array>

namespace twinbench {
namespace {

struct CaveatText {
  std::string_view name;
  std::string_view meaning;
};

constexpr std::array<CaveatText, 7> caveat_texts{{
    {"noisy", "the median is uncertain by more than 2%; a longer --max-time may steady it"},
    {"drift", "the times shifted during the run, as they do when a clock changes"},
    {"near-floor", "less than twice an empty kernel, so mostly the cost of a launch"},
    {"launch-cost",
     "the times differ by no more than the two APIs' empty kernels do, so neither kernel is shown faster"},
    {"conversions", "the fragment route's time leaves out packing the data into textures and unpacking it; also, "},
    {"software", "the device is software on a CPU, and its times say nothing about a GPU"},
    {"cut-short", "the run was cut short, so cases are missing"},
}};

}  // namespace

std::string_view name(Caveat caveat) { return caveat_texts.at(size_t(caveat)).name; }

std::vector<std::string> names(const Caveats& caveats) {
  std::vector<std::string> all;
  all.reserve(caveats.size());
  for (const Caveat caveat : caveats) all.emplace_back(name(caveat));
  return all;
}

std::string meaning(Caveat caveat) {
  return std::string(caveat_texts.at(size_t(caveat)).meaning) + (caveat == Caveat::conversions ? fragment_warning : "");
}

std::string caveat_sentence(Caveat caveat) { return std::string(name(caveat)) + ": " + meaning(caveat) + "."; }

}  // namespace twinbench
