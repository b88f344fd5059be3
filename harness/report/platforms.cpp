#include "harness/report/platforms.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace twinbench::report {
namespace {

std::string family_label(const CaseRun& one) {
  const Subject& subject = one.subject;
  const std::string sized = fmt::format("{} {} {}", subject.algorithm, subject.type, format_shape(subject.shape));
  return subject.algorithm + " " + subject.type + one.label().substr(sized.size());
}

void add(Platform& platform, CaseRun one) {
  const std::string conditions = one.conditions;
  for (int run = 2;; ++run) {
    const std::string label = family_label(one);
    const auto family = std::ranges::find_if(platform.families, [&](const Family& other) {
      const CaseRun& member = other.sizes.front();
      return other.label == label && member.subject.shape.size() == one.subject.shape.size() &&
             member.main_variant() == one.main_variant();
    });
    if (family == platform.families.end()) {
      platform.families.push_back({label, {std::move(one)}});
      return;
    }
    const auto repeats = [&](const CaseRun& other) { return other.subject.shape == one.subject.shape; };
    if (std::ranges::none_of(family->sizes, repeats)) {
      family->sizes.push_back(std::move(one));
      return;
    }
    one.conditions = fmt::format("{}, run {}", conditions, run);
    one.repeat = true;
  }
}

/// Of shapes with as many elements the squarest comes last, so that it is the one to stand for its family.
std::pair<double, uint64_t> size_order(const CaseRun& one) {
  const Shape& shape = one.subject.shape;
  return {one.elements(), shape.empty() ? 0 : std::ranges::min(shape)};
}

bool belongs(const MachineInfo& machine, const Platform& platform) {
  return machine.gpu == platform.gpu && machine.software_device == platform.software &&
         std::ranges::all_of(machine.apis, [&](const ApiInfo& api) {
           return !platform.drivers.contains(api.api) || platform.drivers.at(api.api) == api.driver;
         });
}

}  // namespace

const CaseRun* Family::largest_timed() const {
  const auto found = std::find_if(sizes.rbegin(), sizes.rend(), [](const CaseRun& size) {
    return size.timed("cuda", size.main_variant()) != nullptr || size.timed("vulkan", size.main_variant()) != nullptr;
  });
  return found != sizes.rend() ? &*found : nullptr;
}

std::string Platform::label() const {
  // Vulkan names the driver's own version, where CUDA may know only the API's.
  const std::string driver = drivers.empty() ? "" : drivers.rbegin()->second;
  return (gpu.empty() ? "the CPU" : gpu) + (driver.empty() ? "" : ", driver " + driver);
}

Cases Platform::cases() const {
  Cases list;
  for (const Family& family : families) {
    for (const CaseRun& one : family.sizes) list.push_back(&one);
  }
  return list;
}

std::vector<Platform> group_by_platform(std::span<const Results> runs) {
  std::vector<Platform> platforms;
  for (const Results& run : runs) {
    auto platform = std::ranges::find_if(platforms, [&](const Platform& other) { return belongs(run.machine, other); });
    if (platform == platforms.end())
      platform = platforms.insert(platform, {run.machine.gpu, {}, run.machine.software_device});
    for (const ApiInfo& api : run.machine.apis) platform->drivers[api.api] = api.driver;
    platform->runs.push_back(&run);
    for (CaseRun& one : split_into_cases(run)) add(*platform, std::move(one));
  }
  for (Platform& platform : platforms) {
    for (Family& family : platform.families) std::ranges::stable_sort(family.sizes, {}, size_order);
  }
  return platforms;
}

std::vector<std::string> warnings(const std::vector<const Results*>& runs) {
  std::vector<std::string> sentences;
  Caveats caveats;
  for (const Results* run : runs) {
    caveats.merge(caveats_of(*run));
    if (run->machine.software_device) caveats.insert(Caveat::software);
    for (const SideNotRun& side : run->not_run) {
      const std::string sentence = fmt::format("The {} side did not run: {}", side.route, side.reason);
      if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(sentence);
    }
  }
  for (const Caveat caveat : caveats) sentences.push_back(caveat_sentence(caveat));
  return sentences;
}

}  // namespace twinbench::report
