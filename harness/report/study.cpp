#include "harness/report/study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/report/terminal.hpp"
#include "twinbench/algorithm.hpp"

namespace twinbench::report {
namespace {

bool is_twin(std::string_view route) { return route == "cuda" || route == "vulkan"; }

std::string conditions_of(const MachineInfo& machine) {
  std::string text = machine.hot ? ", L2 warm" : "";
  if (!machine.settings.empty()) text += ", set " + machine.settings;
  if (!machine.limits.empty()) text += ", limit " + machine.limits;
  return text;
}

/// A file that several commands filled has its rungs in the order of those commands.
void sort_as_ladder(Measured& measured) {
  const auto algorithm = std::ranges::find(algorithms(), measured.subject.algorithm, &Algorithm::name);
  if (algorithm == algorithms().end()) return;
  std::ranges::stable_sort(measured.variants, {}, [&](const std::string& variant) {
    return std::ranges::find(algorithm->variants, variant, &Variant::name);
  });
}

std::vector<Measured> split_by_subject(const Results& run) {
  std::vector<Measured> all;
  std::map<Subject, size_t> places;
  for (const Result& row : run.results) {
    const auto [place, is_new] = places.try_emplace(row.subject, all.size());
    if (is_new) all.push_back({&run.machine, row.subject, conditions_of(run.machine)});
    Measured& measured = all[place->second];
    measured.rows.push_back(&row);
    if (is_twin(row.route) && std::ranges::count(measured.variants, row.variant) == 0)
      measured.variants.push_back(row.variant);
  }
  for (const RatioResult& ratio : run.ratios) {
    if (places.contains(ratio.subject)) all[places.at(ratio.subject)].ratios.push_back(&ratio);
  }
  for (const TwinResult& twin : run.twins) {
    if (places.contains(twin.subject)) all[places.at(twin.subject)].twins.push_back(&twin);
  }
  for (Measured& measured : all) {
    if (measured.variants.empty()) measured.variants = {measured.rows.front()->variant};
    sort_as_ladder(measured);
  }
  return all;
}

std::string family_label(const Measured& measured) {
  const Subject& subject = measured.subject;
  const std::string sized = fmt::format("{} {} {}", subject.algorithm, subject.type, format_shape(subject.shape));
  return subject.algorithm + " " + subject.type + measured.label().substr(sized.size());
}

void add(Platform& platform, Measured measured) {
  const std::string conditions = measured.conditions;
  for (int run = 2;; ++run) {
    const std::string label = family_label(measured);
    const auto family = std::ranges::find_if(platform.families, [&](const Family& other) {
      const Measured& member = other.sizes.front();
      return other.label == label && member.subject.shape.size() == measured.subject.shape.size() &&
             member.top() == measured.top();
    });
    if (family == platform.families.end()) {
      platform.families.push_back({label, {std::move(measured)}});
      return;
    }
    const auto repeats = [&](const Measured& other) { return other.subject.shape == measured.subject.shape; };
    if (std::ranges::none_of(family->sizes, repeats)) {
      family->sizes.push_back(std::move(measured));
      return;
    }
    measured.conditions = fmt::format("{}, run {}", conditions, run);
    measured.repeat = true;
  }
}

/// Of shapes with as many elements the squarest comes last, so that it is the one to stand for its family.
std::pair<double, uint64_t> size_order(const Measured& measured) {
  const Shape& shape = measured.subject.shape;
  return {measured.elements(), shape.empty() ? 0 : std::ranges::min(shape)};
}

bool belongs(const MachineInfo& machine, const Platform& platform) {
  return machine.gpu == platform.gpu && machine.software_device == platform.software &&
         std::ranges::all_of(machine.apis, [&](const ApiInfo& api) {
           return !platform.drivers.contains(api.api) || platform.drivers.at(api.api) == api.driver;
         });
}

}  // namespace

double Measured::elements() const {
  double count = 1;  // A refused size may be past what `element_count` takes.
  for (const uint64_t extent : subject.shape) count *= double(extent);
  return count;
}

const Result* Measured::row(std::string_view route, std::string_view variant) const {
  const auto found = std::ranges::find_if(rows, [&](const Result* other) {
    return other->route == route && (!is_twin(route) || other->variant == variant);
  });
  return found != rows.end() ? *found : nullptr;
}

const Result* Measured::timed(std::string_view route, std::string_view variant) const {
  const Result* found = row(route, variant);
  return found != nullptr && found->timing && found->timing->median_us > 0 ? found : nullptr;
}

const Ratio* Measured::ratio(std::string_view variant, std::string_view over, std::string_view under) const {
  const auto found = std::ranges::find_if(ratios, [&](const RatioResult* other) {
    return other->variant == variant && other->numerator == over && other->denominator == under;
  });
  return found != ratios.end() ? &(*found)->ratio : nullptr;
}

double Measured::baseline_us() const {
  if (const Result* vendor = timed("vendor", top())) return vendor->timing->median_us;
  double best = 0;
  for (const Result* other : rows) {
    if (other->copy_us > 0 && (best == 0 || other->copy_us < best)) best = other->copy_us;
  }
  return best;
}

const Measured* Family::largest_timed() const {
  const auto found = std::find_if(sizes.rbegin(), sizes.rend(), [](const Measured& size) {
    return size.timed("cuda", size.top()) != nullptr || size.timed("vulkan", size.top()) != nullptr;
  });
  return found != sizes.rend() ? &*found : nullptr;
}

std::string Platform::label() const {
  // Vulkan names the driver's own version, where CUDA may know only the API's.
  const std::string driver = drivers.empty() ? "" : drivers.rbegin()->second;
  return (gpu.empty() ? "the CPU" : gpu) + (driver.empty() ? "" : ", driver " + driver);
}

std::vector<const Measured*> Platform::all() const {
  std::vector<const Measured*> list;
  for (const Family& family : families) {
    for (const Measured& measured : family.sizes) list.push_back(&measured);
  }
  return list;
}

std::vector<Platform> arrange(std::span<const Results> runs) {
  std::vector<Platform> platforms;
  for (const Results& run : runs) {
    auto platform = std::ranges::find_if(platforms, [&](const Platform& other) { return belongs(run.machine, other); });
    if (platform == platforms.end())
      platform = platforms.insert(platform, {run.machine.gpu, {}, run.machine.software_device});
    for (const ApiInfo& api : run.machine.apis) platform->drivers[api.api] = api.driver;
    platform->runs.push_back(&run);
    for (Measured& measured : split_by_subject(run)) add(*platform, std::move(measured));
  }
  for (Platform& platform : platforms) {
    for (Family& family : platform.families) std::ranges::stable_sort(family.sizes, {}, size_order);
  }
  return platforms;
}

}  // namespace twinbench::report
