#include "harness/results/cases.hpp"

#include <algorithm>
#include <cmath>

#include "twinbench/algorithm.hpp"

namespace twinbench {
namespace {

template <class T, class Test>
const T* first_or_null(const std::vector<const T*>& items, Test test) {
  const auto found = std::ranges::find_if(items, [&](const T* item) { return test(*item); });
  return found != items.end() ? *found : nullptr;
}

std::string conditions_of(const MachineInfo& machine) {
  std::string text = machine.hot ? ", L2 warm" : "";
  if (!machine.settings.empty()) text += ", set " + machine.settings;
  if (!machine.limits.empty()) text += ", limit " + machine.limits;
  return text;
}

/// A file that several commands filled has its variants in the order of those commands.
void sort_variants(CaseRun& one) {
  const auto algorithm = std::ranges::find(algorithms(), one.subject.algorithm, &Algorithm::name);
  if (algorithm == algorithms().end()) return;
  std::ranges::stable_sort(one.variants, {}, [&](const std::string& variant) {
    return std::ranges::find(algorithm->variants, variant, &Variant::name);
  });
}

}  // namespace

double CaseRun::elements() const {
  double count = 1;  // A refused size may be past what `element_count` takes.
  for (const uint64_t extent : subject.shape) count *= double(extent);
  return count;
}

const Result* CaseRun::row(std::string_view route, std::string_view variant) const {
  return first_or_null(rows, [&](const Result& other) {
    return other.route == route && (!other.is_twin() || other.variant == variant);
  });
}

const Result* CaseRun::timed(std::string_view route, std::string_view variant) const {
  const Result* found = row(route, variant);
  return found != nullptr && found->timing && found->timing->median_us > 0 ? found : nullptr;
}

const RatioResult* CaseRun::ratio(std::string_view variant, std::string_view over, std::string_view under) const {
  return first_or_null(ratios, [&](const RatioResult& other) {
    return other.variant == variant && other.numerator == over && other.denominator == under;
  });
}

const TwinResult* CaseRun::twin(std::string_view variant) const {
  return first_or_null(twins, [&](const TwinResult& other) { return other.variant == variant; });
}

double CaseRun::baseline_us() const {
  if (const Result* vendor = timed("vendor")) return vendor->timing->median_us;
  double best = 0;
  for (const Result* other : rows) {
    if (other->copy_us > 0 && (best == 0 || other->copy_us < best)) best = other->copy_us;
  }
  return best;
}

bool CaseRun::is_launch_cost(const RatioResult& ratio) const {
  const Result* over = timed(ratio.numerator, ratio.variant);
  const double over_floor = machine->floor_us(ratio.numerator);
  const double under_floor = machine->floor_us(ratio.denominator);
  if (over == nullptr || over_floor == 0 || under_floor == 0 || ratio.ratio.verdict() == Speed::unclear) return false;
  const double gap = over->timing->median_us * (1 - 1 / ratio.ratio.value);
  return gap * (over_floor - under_floor) > 0 && std::abs(gap) <= std::abs(over_floor - under_floor);
}

Caveats CaseRun::caveats(const Result* row) const {
  Caveats found;
  if (row == nullptr) return found;
  if (!complete) found.insert(Caveat::cut_short);
  if (!row->timing || row->route == "cpu") return found;
  for (const Caveat flag : {Caveat::noisy, Caveat::drift, Caveat::near_floor}) {
    if (std::ranges::count(row->timing->flags, name(flag)) != 0) found.insert(flag);
  }
  if (row->route == "fragment") found.insert(Caveat::conversions);
  if (machine->software_device) found.insert(Caveat::software);
  return found;
}

Caveats CaseRun::caveats(const RatioResult* ratio) const {
  if (ratio == nullptr) return {};
  Caveats found = caveats(row(ratio->numerator, ratio->variant));
  found.merge(caveats(row(ratio->denominator, ratio->numerator == "fragment" ? main_variant() : ratio->variant)));
  if (is_launch_cost(*ratio)) found.insert(Caveat::launch_cost);
  return found;
}

Caveats CaseRun::caveats_with_ratios(const Result* row) const {
  Caveats found = caveats(row);
  for (const RatioResult* ratio : ratios) {
    if (row != nullptr && ratio->numerator == row->route && ratio->variant == row->variant && is_launch_cost(*ratio))
      found.insert(Caveat::launch_cost);
  }
  return found;
}

Caveats CaseRun::caveats() const {
  Caveats found;
  for (const Result* row : rows) found.merge(caveats_with_ratios(row));
  return found;
}

std::vector<CaseRun> split_into_cases(const Results& run) {
  std::vector<CaseRun> cases;
  std::map<Subject, size_t> places;
  for (const Result& row : run.results) {
    const auto [place, is_new] = places.try_emplace(row.subject, cases.size());
    if (is_new) cases.push_back({&run.machine, run.complete, row.subject, conditions_of(run.machine)});
    CaseRun& one = cases[place->second];
    one.rows.push_back(&row);
    if (row.is_twin() && std::ranges::count(one.variants, row.variant) == 0) one.variants.push_back(row.variant);
  }
  for (const RatioResult& ratio : run.ratios) {
    if (places.contains(ratio.subject)) cases[places.at(ratio.subject)].ratios.push_back(&ratio);
  }
  for (const TwinResult& twin : run.twins) {
    if (places.contains(twin.subject)) cases[places.at(twin.subject)].twins.push_back(&twin);
  }
  for (CaseRun& one : cases) {
    if (one.variants.empty()) one.variants = {one.rows.front()->variant};
    sort_variants(one);
  }
  return cases;
}

Caveats caveats_of(const Results& run) {
  Caveats found;
  if (!run.complete) found.insert(Caveat::cut_short);
  for (const CaseRun& one : split_into_cases(run)) found.merge(one.caveats());
  return found;
}

}  // namespace twinbench
