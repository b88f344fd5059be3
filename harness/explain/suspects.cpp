#include "harness/explain/suspects.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace twinbench::explain {
namespace {

/// Smaller differences come from the two compilers' habits, and are no fault of the source.
constexpr double telling_ratio = 1.25;

/// A load that is repeated comes from the cache, which is about ten times as fast as memory.
constexpr double cached_share = 0.1;

double per(uint64_t amount, uint64_t count) { return double(amount) / double(std::max<uint64_t>(count, 1)); }

std::string rounded(double amount) {
  return amount >= 1e9   ? fmt::format("{:.3g} billion", amount / 1e9)
         : amount >= 1e6 ? fmt::format("{:.3g} million", amount / 1e6)
                         : fmt::format("{:.0f}", amount);
}

class Comparison {
 public:
  Comparison(const Explanation& explanation, std::string route, std::string other, const Peaks& peaks)
      : explanation_(explanation), route_(std::move(route)), other_(std::move(other)), peaks_(peaks) {}

  std::vector<Cause> run() {
    memory("global", 32 / (peaks_.copy_gbps * 1e3));
    // A multiprocessor makes one pass through its banks while it could issue four instructions.
    memory("shared", 4 * instruction_us());
    if (!other_.empty()) {
      divergence();
      arithmetic();
      excess("barrier", &LineCount::requests, 16 * instruction_us(), "more barriers", "barriers, counted by the warp",
             "Do more between two barriers, or exchange values within a warp by shuffles.");
      excess("atomic", &LineCount::lanes, 8 * instruction_us(), "more atomics", "atomic operations",
             "Combine the values within a warp or a workgroup first, and make one atomic for all.");
    }
    std::ranges::stable_sort(found_, std::greater{}, &Cause::us);
    return found_;
  }

 private:
  [[nodiscard]] LineCount own(std::string_view kind) const { return explanation_.total(route_, kind); }
  [[nodiscard]] LineCount theirs(std::string_view kind) const { return explanation_.total(other_, kind); }
  /// Of one instruction of one warp, over the whole GPU.
  [[nodiscard]] double instruction_us() const { return 64 / (peaks_.gflops * 1e3); }

  const LineCount* line_with_most(std::string_view kind, const Measure& measure) const {
    return busiest_line(explanation_, route_, kind, measure);
  }

  void add(const std::string& name, double us, const LineCount* line, std::string evidence, std::string advice) {
    found_.push_back(
        {"source", name, us, "estimated", route_, line->file, line->line, std::move(evidence), std::move(advice)});
  }

  void memory(const std::string& space, double us_each) {
    const bool is_global = space == "global";
    const LineCount mine = own(space);
    const double least_each = is_global ? 1.0 / 32 : 1.0 / 128;  // Transactions for a byte.
    LineCount ideal = mine;
    ideal.transactions = std::max(uint64_t(least_each * double(mine.bytes)), mine.requests);
    const LineCount twin = other_.empty() ? ideal : theirs(space);
    if (mine.transactions == 0 || double(mine.transactions) < telling_ratio * double(twin.transactions)) return;
    const double us = double(mine.transactions - twin.transactions) * us_each;
    const double by_pattern =
        per(mine.transactions, mine.bytes) / (twin.bytes == 0 ? 2 * least_each : per(twin.transactions, twin.bytes));
    const double by_number = twin.bytes == 0 ? 1 : per(mine.bytes, twin.bytes);
    const char* unit = is_global ? "sectors" : "passes";
    const std::string totals = fmt::format("{} {} in all, {} {}", rounded(double(mine.transactions)), unit,
                                           other_.empty() ? "where" : "against", rounded(double(twin.transactions))) +
                               (other_.empty() ? " are needed" : "");
    if (by_pattern > by_number) {
      const LineCount* line = line_with_most(
          space, [&](const LineCount& each) { return double(each.transactions) - least_each * double(each.bytes); });
      return add(is_global ? "uncoalesced access" : "bank conflicts", us, line,
                 fmt::format("a request there takes {:.3g} {}, which makes {}", per(line->transactions, line->requests),
                             unit, totals),
                 is_global ? "Have neighbouring threads touch neighbouring elements, or stage a tile in shared memory."
                           : "Pad each row of the shared array by one element, or index it so that neighbouring "
                             "threads take neighbouring words.");
    }
    const bool by_stores = per(own(space + "_store").bytes, theirs(space + "_store").bytes) > std::max(by_number, 2.0);
    const LineCount* line = line_with_most(by_stores ? space + "_store" : space + "_load", &LineCount::transactions);
    if (line == nullptr) line = busiest_line(explanation_, route_, space);
    const std::string stores = fmt::format("it stores {:.3g} times as often, which makes ",
                                           per(own(space + "_store").bytes, theirs(space + "_store").bytes));
    add(by_stores   ? "repeated stores"
        : is_global ? "more loads"
                    : "more use of shared memory",
        us * (is_global && !by_stores ? cached_share : 1), line, (by_stores ? stores : "it takes ") + totals,
        by_stores ? "Keep the running value in a local variable, and store it once. The compiler cannot, while another "
                    "pointer may alias it."
                  : "Load a value that is used again once, into a local variable, or share it through a tile. A driver "
                    "may do so already.");
  }

  void divergence() {
    const auto busy_share = [](const LineCount& floats, const LineCount& integers) {
      return per(floats.lanes + integers.lanes, 32 * (floats.requests + integers.requests));
    };
    const double mine = busy_share(own("float"), own("integer"));
    const double twin = busy_share(theirs("float"), theirs("integer"));
    if (double(own("branch").transactions) <= telling_ratio * double(theirs("branch").transactions) ||
        twin < telling_ratio * mine)
      return;
    const uint64_t issued = own("float").requests + own("integer").requests + 8 * own("special").requests;
    const LineCount* line = line_with_most("branch", &LineCount::transactions);
    add("divergence", double(issued) * (1 - mine / twin) * instruction_us(), line,
        fmt::format("a warp's lanes part there {} times, so that {:.0f}% of them are at work, against {:.0f}%",
                    rounded(double(line->transactions)), 100 * mine, 100 * twin),
        "Give the threads of a warp the same branch: decide by the warp's number, or sort the work by its kind.");
  }

  void arithmetic() {
    const size_t before = found_.size();
    if (keeps_special_functions(route_))
      excess(
          "special", &LineCount::lanes, 1 / (peaks_.special_gops * 1e3), "slow math functions",
          "divisions, roots, exponentials and the like",
          "Use a cheaper form: a product for a small power, a reciprocal that is worked out once, or the other side's "
          "function.");
    excess("double", &LineCount::lanes, 2 / (peaks_.double_gflops * 1e3), "double precision", "operations on doubles",
           "Keep to floats: write 0.5f in CUDA, and leave out lf and double in GLSL.");
    // CUDA's accurate functions are long runs of plain arithmetic, where GLSL's are one approximate instruction.
    const bool is_expanded = route_ == "cuda" && keeps_special_functions(other_) && before == found_.size() &&
                             double(theirs("special").lanes) > telling_ratio * double(own("special").lanes);
    // A shader is counted before its driver has folded constants, so there only a large excess tells.
    if (route_ == "vulkan" && own("float").transactions < 2 * theirs("float").transactions) return;
    excess(
        "float", &LineCount::transactions, 1 / (peaks_.gflops * 1e3),
        is_expanded ? "slow math functions" : "more arithmetic", "operations on floats",
        is_expanded
            ? "CUDA's function is accurate, and GLSL's is approximate. Where that is enough, call __sinf or its like."
            : "Move what does not change out of the loop, and work out a repeated term once.");
    const double integers = double(own("integer").requests) - double(theirs("integer").requests);
    if (is_expanded && found_.size() > before) found_.back().us += std::max(integers, 0.0) * instruction_us();
  }

  /// False if the machine code shows that the compiler has replaced them all, as it does a small power by a product.
  [[nodiscard]] bool keeps_special_functions(const std::string& route) const {
    const std::vector<CompiledKernel>& kernels =
        std::ranges::find(explanation_.sides, route, &SideProfile::route)->kernels;
    return kernels.empty() || std::ranges::any_of(kernels, [](const CompiledKernel& kernel) {
             return kernel.mix.empty() || kernel.mix.contains("MUFU");
           });
  }

  void excess(const char* kind, uint64_t LineCount::*measure, double us_each, const char* name, const char* what,
              const char* advice) {
    const auto mine = double(own(kind).*measure);
    const auto twin = double(theirs(kind).*measure);
    if (mine == 0 || mine < telling_ratio * twin) return;
    add(name, (mine - twin) * us_each, line_with_most(kind, measure),
        fmt::format("it has {} {}, against {}", rounded(mine), what, rounded(twin)), advice);
  }

  const Explanation& explanation_;
  std::string route_;
  std::string other_;
  Peaks peaks_;
  std::vector<Cause> found_;
};

}  // namespace

std::vector<Cause> suspects_in_source(const Explanation& explanation, const std::string& route,
                                      const std::string& other, const Peaks& peaks) {
  return Comparison(explanation, route, other, peaks).run();
}

const LineCount* busiest_line(const Explanation& explanation, const std::string& route, std::string_view kind,
                              const Measure& measure) {
  const LineCount* most = nullptr;
  for (const LineCount& count : explanation.counts) {
    if (count.route == route && count.kind.starts_with(kind) && (most == nullptr || measure(count) > measure(*most)))
      most = &count;
  }
  return most;
}

}  // namespace twinbench::explain
