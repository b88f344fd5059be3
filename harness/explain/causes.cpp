#include "harness/explain/causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "harness/explain/suspects.hpp"
#include "harness/machine/backends.hpp"

namespace twinbench::explain {
namespace {

/// A gap must be clear of both to be one.
constexpr double least_gap_share = 0.02;
constexpr double least_gap_us = 0.3;
/// A cause that would take less of the gap, or of a side's time, is not named.
constexpr double least_cause_share = 0.1;
/// Only the order of the suspects rests on these, where there is no GPU to measure.
constexpr Peaks nominal_peaks{3000, 60000, 30000, 4000};

double nominal_traffic_us(const Explanation& explanation, const std::string& route) {
  return double(explanation.total(route, "global").transactions) * 32 / (nominal_peaks.copy_gbps * 1e3);
}

std::string title_of(const std::string& route) { return std::string(title(api_of(parse_route(route)))); }

std::string place_of(const Cause& cause) {
  return cause.line == 0 ? ""
                         : fmt::format(" at {}:{}", std::filesystem::path(cause.file).filename().string(), cause.line);
}

uint32_t threads_kept(const CompiledKernel& kernel) { return kernel.resident * kernel.threads; }

uint32_t instructions_in(const SideProfile& side) {
  uint32_t count = 0;
  for (const CompiledKernel& kernel : side.kernels) {
    for (const auto& entry : kernel.mix) count += entry.second;
  }
  return count;
}

class GapSplitter {
 public:
  explicit GapSplitter(Explanation& explanation)
      : explanation_(explanation),
        vulkan_is_slower_(explanation.ratio.value > 1),
        slow_(explanation.sides[vulkan_is_slower_ ? 1 : 0]),
        fast_(explanation.sides[vulkan_is_slower_ ? 0 : 1]),
        left_(explanation.gap_us) {}

  void run() {
    launch();
    runtime();
    std::vector<Cause> suspects;
    if (are_both_counted()) suspects = suspects_in_source(explanation_, slow_.route, fast_.route, explanation_.peaks);
    std::erase_if(suspects, [&](const Cause& each) { return each.us < least_cause_share * left_; });
    const double estimate = std::accumulate(suspects.begin(), suspects.end(), 0.0,
                                            [](double sum, const Cause& each) { return sum + each.us; });
    const double scale = std::clamp(left_ / std::max(estimate, 1e-9), 0.0, 1.0);
    for (Cause& suspect : suspects) {
      suspect.us *= scale;
      take(suspect);
    }
    compiler(!suspects.empty());
    explanation_.unaccounted_us = left_;
    std::ranges::stable_sort(explanation_.causes, std::greater{}, &Cause::us);
  }

 private:
  [[nodiscard]] bool are_both_counted() const { return slow_.groups_counted != 0 && fast_.groups_counted != 0; }

  void take(const Cause& cause) {
    if (std::abs(cause.us) < least_cause_share / 10 * explanation_.gap_us) return;
    left_ -= cause.us;
    explanation_.causes.push_back(cause);
  }

  void launch() {
    take({"launch", "launch cost", std::min(slow_.launch_us - fast_.launch_us, left_), "measured", slow_.route, "", 0,
          fmt::format("as many empty launches take {}, against {}", format_time(slow_.launch_us),
                      format_time(fast_.launch_us)),
          "Give each launch more work, or fuse the launches. The kernel itself is not at fault."});
  }

  void runtime() {
    const SideProfile& cuda = explanation_.sides[0];
    const SideProfile& vulkan = explanation_.sides[1];
    const double crowding =
        explanation_.crowded_us > 0 && vulkan_is_slower_ ? explanation_.crowded_us - cuda.time_us : 0;
    const double moved = explanation_.imported_us - vulkan.launch_us - (cuda.time_us - cuda.launch_us);
    const double importing = explanation_.imported_us == 0 ? 0 : vulkan_is_slower_ ? moved : -moved;
    if (crowding >= least_cause_share * left_ && left_ > 0) lost_occupancy(std::min(crowding, left_));
    const double rest = std::min(importing - std::max(crowding, 0.0), left_);
    if (rest < least_cause_share * explanation_.gap_us) return;
    take({"runtime", "the runtime", rest, "measured", slow_.route, "", 0,
          fmt::format("CUDA's own binary takes {} under Vulkan, against {} under CUDA",
                      format_time(explanation_.imported_us), format_time(cuda.time_us)),
          "The same code runs at another speed in the other API. Try fewer workgroups that each do more, with less "
          "shared memory."});
  }

  /// The experiment holds back all the kernels that keep fewer threads at once, so it cannot single one out.
  void lost_occupancy(double us) {
    std::vector<std::string> losses;
    bool by_memory = false;
    bool by_registers = false;
    for (const auto& [in_cuda, in_vulkan] : explanation_.held_back) {
      const CompiledKernel& twin = explanation_.sides[0].kernels.at(in_cuda);
      const CompiledKernel& shader = explanation_.sides[1].kernels.at(in_vulkan);
      std::vector<std::string> limits;
      if (shader.limited_by != "shared memory") {
        limits.push_back(counted(shader.registers, "register"));
        by_registers = true;
      }
      if (shader.limited_by.ends_with("shared memory")) {
        limits.push_back(format_bytes(shader.shared_bytes) + " of shared memory");
        by_memory = true;
      }
      losses.push_back(fmt::format("{} keeps about {} threads on a multiprocessor, for its {}, against {}; ",
                                   shader.name, threads_kept(shader), join(limits, " and "), threads_kept(twin)));
    }
    const bool is_one = losses.size() == 1;
    Cause cause{"runtime", "lost occupancy", us, "measured", slow_.route};
    cause.evidence =
        fmt::format("{}held to as few, CUDA takes {}{}", join(losses, ""), format_time(explanation_.crowded_us),
                    is_one ? "" : ". That is for these kernels together: the share of each was not measured");
    std::vector<std::string> advice;
    if (by_memory) {
      advice.emplace_back(
          "Declare less shared memory for each thread. Vulkan has about 62 KiB on a multiprocessor, far less than "
          "CUDA.");
    }
    if (by_registers)
      advice.emplace_back("Keep fewer values alive at once: unroll less, or work on fewer elements in each thread.");
    cause.advice = join(advice, " ");
    if (by_memory && is_one) locate(cause, "shared_store");
    take(cause);
  }

  void locate(Cause& cause, std::string_view kind) const {
    const LineCount* line = busiest_line(explanation_, slow_.route, kind);
    if (line != nullptr) std::tie(cause.file, cause.line) = std::pair(line->file, line->line);
  }

  /// It takes what is left, if anything points to it.
  void compiler(bool has_suspects) {
    const auto most_local = [](const SideProfile& side) {
      return std::ranges::max(side.kernels, {}, &CompiledKernel::local_bytes);
    };
    const CompiledKernel spiller = most_local(slow_);
    Cause cause{"compiler", are_both_counted() ? "the compiler's code" : "the source or the compiler's code", left_,
                explanation_.imported_us > 0 && !has_suspects ? "measured" : "estimated", slow_.route};
    if (left_ <= 0) return;
    // A library function may reserve local memory for a path that is never taken.
    const bool may_be_used = !has_suspects || explanation_.total(slow_.route, "local").requests != 0;
    if (may_be_used && spiller.local_bytes > most_local(fast_).local_bytes) {
      cause.name = "a spill";
      cause.evidence = fmt::format("{} keeps {} for each thread in local memory, against {}", spiller.name,
                                   counted(spiller.local_bytes, "byte"), most_local(fast_).local_bytes);
      cause.advice =
          "Index local arrays only by constants, unrolling their loops if need be, and keep fewer values alive at "
          "once.";
      locate(cause, "local");
      return take(cause);
    }
    if (has_suspects || explanation_.imported_us == 0) return;
    cause.evidence = fmt::format("under Vulkan, CUDA's binary takes {} and the shader {}",
                                 format_time(explanation_.imported_us), format_time(explanation_.sides[1].time_us));
    if (instructions_in(slow_) != 0 && instructions_in(fast_) != 0) {
      cause.evidence += fmt::format(". Its machine code has {} instructions, against {}", instructions_in(slow_),
                                    instructions_in(fast_));
    }
    cause.advice =
        "Compare the two listings, which --html shows. Unrolling, constant sizes, restrict and wider loads often close "
        "such a gap.";
    take(cause);
  }

  Explanation& explanation_;
  bool vulkan_is_slower_;
  const SideProfile& slow_;
  const SideProfile& fast_;
  double left_;
};

void summarise_gap(Explanation& explanation) {
  const SideProfile& cuda = explanation.sides[0];
  const SideProfile& vulkan = explanation.sides[1];
  std::vector<std::string>& summary = explanation.summary;
  const double gap = std::abs(vulkan.time_us - cuda.time_us);
  const std::string times =
      fmt::format("CUDA takes {} and Vulkan {}", format_time(cuda.time_us), format_time(vulkan.time_us));
  if (explanation.ratio.verdict(least_gap_share) == Speed::unclear || gap < least_gap_us) {
    return summary.push_back(
        times + (gap < least_gap_share * cuda.time_us || gap < least_gap_us
                     ? ": there is no gap to explain."
                     : ", but the samples vary too much to call that a gap. A longer --max-time may settle it."));
  }
  explanation.gap_us = gap;
  GapSplitter(explanation).run();
  summary.push_back(fmt::format("{}, so {} is {} slower.", times, vulkan.time_us > cuda.time_us ? "Vulkan" : "CUDA",
                                format_time(gap)));
  if (!explanation.causes.empty() && explanation.causes[0].us > 0) {
    const Cause& first = explanation.causes[0];
    summary.push_back(fmt::format("The largest cause is {}{}, {} at {}: {}.", first.name, place_of(first), first.basis,
                                  format_time(first.us), first.evidence));
    summary.push_back(first.advice);
  }
  const double left = explanation.unaccounted_us;
  const bool has_estimate = std::ranges::count(explanation.causes, "estimated", &Cause::basis) != 0;
  summary.push_back(
      left >= least_cause_share / 10 * gap
          ? fmt::format("{} of the gap, or {:.0f}%, is not accounted for.", format_time(left), 100 * left / gap)
      : has_estimate ? "The causes are enough to account for the whole gap, though an estimate is no measurement."
                     : "The measured causes account for the whole gap.");
}

/// With no gap to split, the suspects of every side are ranked by what they would cost on a typical GPU.
void summarise_counts(Explanation& explanation) {
  std::vector<std::string> routes;
  for (const SideProfile& side : explanation.sides) {
    if (side.groups_counted != 0) routes.push_back(side.route);
  }
  for (size_t i = 0; i < routes.size(); ++i) {
    for (const Cause& cause :
         suspects_in_source(explanation, routes[i], routes.size() == 2 ? routes[1 - i] : "", nominal_peaks)) {
      if (cause.us >= least_cause_share * nominal_traffic_us(explanation, routes[i]))
        explanation.causes.push_back(cause);
    }
  }
  std::ranges::stable_sort(explanation.causes, std::greater{}, &Cause::us);
  for (Cause& cause : explanation.causes) std::tie(cause.us, cause.basis) = std::pair(0.0, "counted");
  std::vector<std::string>& summary = explanation.summary;
  summary.push_back(
      explanation.is_timed()
          ? fmt::format("{} takes {}, and there is no other side to compare it with.",
                        title_of(explanation.sides[0].route), format_time(explanation.sides[0].time_us))
          : "Nothing was timed on an NVIDIA GPU, so these are the simulator's counts, and no gap is measured.");
  if (routes.empty()) return;
  if (explanation.causes.empty()) {
    return summary.push_back(routes.size() == 2
                                 ? "The two sources do much the same work, and reach memory alike."
                                 : "The counts show no uncoalesced access and no bank conflict that matters.");
  }
  const Cause& first = explanation.causes[0];
  summary.push_back(fmt::format("The likeliest cost is {}{}, on the {} side: {}.", first.name, place_of(first),
                                title_of(first.route), first.evidence));
  summary.push_back(first.advice);
}

/// It is no cause of a gap, but a reader wants to know.
void mention_common_waste(Explanation& explanation) {
  if (explanation.sides.size() != 2 || std::ranges::count(explanation.causes, "source", &Cause::kind) != 0) return;
  const auto waste_of = [&](const SideProfile& side) {
    std::vector<Cause> found = suspects_in_source(explanation, side.route, "", nominal_peaks);
    std::erase_if(found, [&](const Cause& each) { return each.us < nominal_traffic_us(explanation, side.route) / 4; });
    return found;
  };
  const std::vector<Cause> cuda = waste_of(explanation.sides[0]);
  const std::vector<Cause> vulkan = waste_of(explanation.sides[1]);
  if (cuda.empty() || vulkan.empty() || cuda[0].name != vulkan[0].name) return;
  explanation.summary.push_back(fmt::format("Both sides have {}{} and{}: {}. {}", cuda[0].name, place_of(cuda[0]),
                                            place_of(vulkan[0]), cuda[0].evidence, cuda[0].advice));
}

}  // namespace

void find_causes(Explanation& explanation) {
  if (!explanation.faults.empty())
    explanation.summary.push_back("The verdict is " + explanation.verdict +
                                  ", so mend that first: " + explanation.faults[0] + ".");
  explanation.is_timed() && explanation.sides.size() == 2 ? summarise_gap(explanation) : summarise_counts(explanation);
  mention_common_waste(explanation);
}

}  // namespace twinbench::explain
