#include "harness/port/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/numbers.hpp"
#include "harness/cli/flags.hpp"
#include "harness/port/examination.hpp"
#include "harness/port/sweep.hpp"
#include "harness/port/watched_device.hpp"
#include "harness/report/comparison_text.hpp"

namespace twinbench::port {
namespace {

constexpr Route route_of(Api api) { return api == Api::cuda ? Route::cuda : Route::vulkan; }

std::string describe(Math math) {
  if (math == Math::strict) {
    return "Strict math: neither side fuses or reorders, and Vulkan preserves signed zeros, infinities and NaNs. "
           "Vulkan still cannot promise correctly rounded division or square roots, CUDA's accuracy in sin, exp and "
           "the like, or that subnormals survive.";
  }
  return "Fast math: CUDA flushes subnormals and uses approximate functions, and the SPIR-V is optimised, which "
         "reorders sums. Vulkan cannot promise the same approximations, nor that NaNs, infinities and signed zeros "
         "survive.";
}

MachineRequest request_for(const Pair& pair, const Arguments& arguments) {
  MachineRequest request = read_machine(arguments);
  for (const Route route : request.routes) {
    if (route != Route::cuda && route != Route::vulkan) refuse("--route", "a pair runs on cuda and vulkan");
    if (!pair.has_side.at(size_t(api_of(route))))
      refuse(pair.path, fmt::format("it has no {} side", title(api_of(route))));
  }
  for (const Api api : both_apis) {
    if (request.routes.empty() && !pair.has_side.at(1 - size_t(api))) request.routes = {route_of(api)};
  }
  return request;
}

class Session {
 public:
  Session(const Pair& pair, const Arguments& arguments, Watchdog& watchdog)
      : pair_(pair),
        arguments_(arguments),
        watchdog_(watchdog),
        math_(arguments.has("--math") ? parse_math(arguments.text("--math").value_or(""), "--math") : pair.math),
        request_(request_for(pair, arguments)),
        choices_(read_size_choices(arguments)),
        files_([](const std::string& note) { message(note); }),
        venue_{{}, &watchdog, &files_, read_seed(arguments)} {
    for (const Api api : both_apis) {
      wanted_.at(size_t(api)) = request_.routes.empty() || std::ranges::count(request_.routes, route_of(api)) != 0;
    }
  }

  int run() {
    const TimingOptions timing = read_timing(arguments_);
    const Layout first(pair_, choices_[0], files_);
    if (arguments_.has("--sweep") && sweepable_sizes(first).empty()) {
      refuse(pair_.path, "--sweep has no size to vary: files or lists fix every shape, or no shape uses a size");
    }
    open(first);
    Timer timer(timing, machine_->l2_bytes());
    results_.machine.hot = timing.hot;
    results_.machine.max_seconds = timing.max_seconds;
    results_.machine.precision = timing.precision;
    if (math_ != Math::standard) print(describe(math_) + "\n");
    for (const Numbers& choice : choices_) {
      try {
        examine(arguments_.has("--sweep") ? smallest_failure(choice).value_or(choice) : choice, timer);
      } catch (const Error& error) {
        if (error.failure() != Failure::unsupported) throw;
        message(fmt::format("twinbench: {}: {}", heading(Layout(pair_, choice, files_)), error.what()));
        record(Layout(pair_, choice, files_), Status::unsupported, error.what());
        codes_.insert(exit_usage);
      }
      watchdog_.bequeath(to_json(results_));
    }
    if (choices_.size() > 1) print(render_summary(results_));
    if (timed_) print(render_legend(results_));
    results_.complete = true;
    watchdog_.bequeath(to_json(results_));
    if (machine_->validation_messages() != 0) {
      message("The validation layer found faults.");
      codes_.insert(exit_mismatch);
    }
    return codes_.empty() ? exit_ok : *codes_.begin();
  }

 private:
  /// A kernel that does not compile is worth hearing of even where nothing can run it.
  void open(const Layout& layout) {
    try {
      watchdog_.watch(
          "opening the device",
          [&] { machine_ = std::make_unique<Machine>(request_, *arguments_.backends, terminal_progress()); },
          setup_seconds);
    } catch (const Error& error) {
      if (error.failure() != Failure::unavailable) throw;
      kernels_ = std::make_unique<Kernels>(math_, fallback_architecture);
      compile(layout);
      throw;
    }
    for (const Api api : both_apis) {
      if (Device* device = machine_->device(api))
        venue_.devices.at(size_t(api)) = &watched_.try_emplace(api, *device, watchdog_).first->second;
    }
    const Device* cuda = machine_->device(Api::cuda);
    kernels_ =
        std::make_unique<Kernels>(math_, cuda != nullptr ? cuda->capabilities().architecture : fallback_architecture);
    results_ = {machine_->describe(), false};
    results_.machine.command = arguments_.line;
    results_.machine.seed = venue_.seed;
    results_.machine.limits = join(arguments_.list("--limit"), ",");
  }

  Programs compile(const Layout& layout) {
    std::array<const Capabilities*, 2> capabilities{};
    for (size_t i = 0; i < 2; ++i) {
      if (venue_.devices.at(i) != nullptr) capabilities.at(i) = &venue_.devices.at(i)->capabilities();
    }
    Programs programs;
    watchdog_.watch(
        "compiling the kernels", [&] { programs = make_programs(layout, *kernels_, wanted_, capabilities); },
        setup_seconds);
    Device*& cuda = venue_.devices[size_t(Api::cuda)];
    if (const std::string& problem = kernels_->cuda_problem(); !problem.empty()) {
      if (!request_.routes.empty() || venue_.devices[size_t(Api::vulkan)] == nullptr)
        throw Error(Failure::unavailable, problem);
      programs.notes.insert("the CUDA side was not compiled: " + problem);
      cuda = nullptr;
    } else if (cuda == nullptr && programs.sides[size_t(Api::cuda)]) {
      programs.notes.insert("the CUDA side compiles and fits its arguments, but did not run");
    }
    return programs;
  }

  [[nodiscard]] std::string heading(const Layout& layout) const {
    return pair_.name + (layout.free_sizes.empty() ? "" : ", " + layout.label());
  }

  /// The first output stands for the pair in result files, and the sizes are its options.
  [[nodiscard]] std::vector<Result> rows_for(const Layout& layout, Status status, const std::string& reason) const {
    const auto output =
        std::ranges::find_if(pair_.buffers, [](const BufferSpec& buffer) { return buffer.check.has_value(); });
    Subject subject{pair_.name, output->type.name(), layout.shapes[size_t(output - pair_.buffers.begin())]};
    for (const std::string& word : layout.free_sizes) {
      const auto shown = [&](const Expression& extent) { return extent.text() == word; };
      if (!output->shape || std::ranges::none_of(*output->shape, shown))
        subject.options[word] = spell(layout.sizes.at(word));
    }
    if (math_ != Math::standard) subject.options["math"] = name(math_);
    std::vector<Result> rows;
    for (const Api api : both_apis) {
      if (venue_.devices.at(size_t(api)) == nullptr) continue;
      rows.push_back({.subject = subject,
                      .variant = "port",
                      .route = std::string(name(route_of(api))),
                      .idea = pair_.path,
                      .status = status,
                      .reason = reason});
    }
    return rows;
  }

  void record(const Layout& layout, Status status, const std::string& reason) {
    for (Result& row : rows_for(layout, status, reason)) results_.results.push_back(std::move(row));
  }

  void expect_the_worst(const Layout& layout) {
    Results will = results_;
    for (Result& row : rows_for(layout, Status::error, "")) will.results.push_back(std::move(row));
    watchdog_.bequeath(to_json(will));
  }

  std::optional<Numbers> smallest_failure(const Numbers& choice) {
    const Layout stated(pair_, choice, files_);
    compile(stated);  // so that a mistake in the pair is not taken for a size that it cannot take
    expect_the_worst(stated);
    Numbers start;
    for (const std::string& word : sweepable_sizes(stated)) start[word] = stated.sizes.at(word);
    const auto with_the_rest = [&](Numbers sizes) {
      sizes.insert(choice.begin(), choice.end());
      return sizes;
    };
    Names unjudged;
    const SweepResult found = sweep(start, block_extents(stated), [&](const Numbers& sizes) {
      try {
        const Layout layout(pair_, with_the_rest(sizes), files_);
        progress(heading(layout));
        const Judgement judgement = Examination(venue_, layout, compile(layout)).judge();
        unjudged = judgement.unjudged;
        return judgement.failed() ? Attempt::failed : Attempt::passed;
      } catch (const Error& error) {
        if (error.failure() != Failure::usage && error.failure() != Failure::unsupported) throw;
        return Attempt::refused;
      }
    });
    std::string text =
        fmt::format("Sweep of {}: no fault at {}", listed(sweepable_sizes(stated)), counted(found.passed, "size"));
    if (!unjudged.empty()) text += ", with nothing to compare " + listed(unjudged) + " with";
    if (found.refused != 0) text += fmt::format("; the pair cannot take {} more", found.refused);
    if (!found.smallest_failure) {
      print(text + ".\n");
      return {};
    }
    const Numbers smallest = with_the_rest(*found.smallest_failure);
    std::string flag = Layout(pair_, smallest, files_).label();
    std::erase(flag, ' ');
    print(text + ". The smallest that fails is --size " + flag + "\n");
    codes_.insert(exit_mismatch);  // even if a race hides when that size is run again
    return smallest;
  }

  void examine(const Numbers& choice, Timer& timer) {
    const Layout layout(pair_, choice, files_);
    Programs programs = compile(layout);
    progress(heading(layout) + ": checking");
    expect_the_worst(layout);
    Examination examination(venue_, layout, std::move(programs));
    Judgement judgement = examination.judge();
    const auto is_idle = [](const Examination::Runner& runner) { return runner.side->passes() == 0; };
    if (!judgement.failed() && std::ranges::any_of(examination.runners(), is_idle)) {
      throw Error(Failure::unsupported,
                  "no kernel was launched: every grid of a side is empty, or no step repeats even once");
    }
    examination.trace(judgement);
    print("\n" + styled(heading(layout), Style::bold) + "\n" + judgement.report() + verdict_line(judgement));
    dump(examination);

    Results rows{.results = rows_for(layout, Status::pass, "")};
    for (size_t i = 0; i < rows.results.size(); ++i) {
      rows.results[i].bytes = examination.useful_bytes();
      rows.results[i].passes = examination.runners()[i].side->passes();
      rows.results[i].notes = {"verdict: " + std::string(name(judgement.verdict()))};
    }
    if (!judgement.failed() && judgement.unjudged.empty() && !arguments_.has("--no-time")) {
      time(examination, timer, rows, judgement);
    }
    conclude(examination, judgement, rows);
    const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
    append(results_.results, rows.results);
    append(results_.ratios, rows.ratios);
    append(results_.twins, rows.twins);
    if (!rows.results.empty() && rows.results[0].timing) {
      if (!std::exchange(timed_, true)) print("\n" + render_machine(results_.machine));
      print(render_case(rows, results_.machine));
    }
  }

  [[nodiscard]] std::string verdict_line(const Judgement& judgement) const {
    const Judgement::Verdict verdict = judgement.verdict();
    const Style style = judgement.failed() ? Style::bad : verdict == Judgement::none ? Style::warning : Style::good;
    const std::string why = verdict == Judgement::none ? " (" + why_no_verdict(judgement) + ")" : "";
    return "  " + styled("verdict: " + std::string(name(verdict)), style) + why + "\n";
  }

  static std::string why_no_verdict(const Judgement& judgement) {
    return "only one side ran, and there is no 'expect' or 'against' for " + listed(judgement.unjudged);
  }

  void dump(const Examination& examination) const {
    const auto root = arguments_.text("--dump");
    if (!root) return;
    std::string sizes = choices_.size() > 1 ? examination.layout().label() : "";
    std::erase(sizes, ' ');
    const std::filesystem::path folder = std::filesystem::path(*root) / sizes;
    std::filesystem::create_directories(folder);
    examination.dump(folder);
    message("The arrays and the compiled code are in " + folder.string());
  }

  void conclude(const Examination& examination, const Judgement& judgement, Results& rows) {
    if (judgement.verdict() == Judgement::none) codes_.insert(request_.routes.empty() ? exit_unavailable : exit_usage);
    if (judgement.failed()) codes_.insert(exit_mismatch);
    for (size_t i = 0; i < rows.results.size(); ++i) {
      Result& row = rows.results[i];
      Names reasons;
      for (const Fault& fault : judgement.faults) {
        // Where the sides merely differ, neither is cleared, unless the other has been found wrong by itself.
        const bool own =
            fault.side ? fault.side == examination.runners()[i].side->api() : judgement.verdict() == Judgement::differ;
        if (own) reasons.push_back(fault.headline());
      }
      if (!reasons.empty()) {
        row.status = Status::fail;
        row.reason = join(reasons, "; ");
      } else if (!judgement.unjudged.empty() || (judgement.failed() && judgement.only_each_other)) {
        row.status = Status::unsupported;
        row.reason = judgement.failed() ? "the other side is wrong, so there is nothing to compare with"
                                        : why_no_verdict(judgement);
      }
    }
    if (const auto& twins = judgement.twins)
      rows.twins.push_back({rows.results[0].subject, "port", twins->identical(), twins->ulps});
  }

  void time(Examination& examination, Timer& timer, Results& rows, Judgement& judgement) {
    progress(heading(examination.layout()) + ": timing");
    const auto& runners = examination.runners();
    std::vector<Timed> plans;
    double seconds = 0;
    for (const auto& runner : runners) {
      plans.push_back(runner.side->prepare_timing(timer, runner.changed));
      seconds += 20 * runner.side->seconds() + 4 * timer.options().max_seconds + 1;
    }
    watchdog_.watch(
        "timing an empty kernel and a copy", [&] { calibrate(timer, runners, rows); }, setup_seconds);
    std::vector<Timing> timings;
    for (const auto& runner : runners) watched_.at(runner.side->api()).announce(runner.side->timing_activity());
    watchdog_.watch(
        "timing", [&] { timings = timer.time(plans); }, seconds);
    for (auto& device : watched_) device.second.announce("");

    Judgement afterwards;
    for (size_t i = 0; i < runners.size(); ++i) {
      examination.judge_replay(i, runners[i].side->snapshot(), afterwards);
    }
    if (afterwards.failed()) {
      print(afterwards.report() + verdict_line(afterwards));
      judgement.faults = afterwards.faults;
      for (Result& row : rows.results) row.notes.clear();
      return;
    }
    for (size_t i = 0; i < runners.size(); ++i) {
      Side& side = *runners[i].side;
      rows.results[i].timing = timings[i];
      if (!arguments_.has("--breakdown")) continue;
      Breakdown& breakdown = rows.results[i].breakdown.emplace(side.dissect(timer));
      breakdown.startup_us = machine_->startup_us(side.api());
      breakdown.compile_us += kernels_->compile_us(side.api());
    }
    if (timings.size() == 2)
      rows.ratios.push_back({rows.results[0].subject, "port", "vulkan", "cuda", ratio_of(timings[1], timings[0])});
  }

  void calibrate(Timer& timer, const std::vector<Examination::Runner>& runners, Results& rows) {
    MachineInfo& info = results_.machine;
    for (size_t i = 0; i < runners.size(); ++i) {
      Device& device = runners[i].side->device();
      Result& row = rows.results[i];
      ApiInfo& api = *std::ranges::find(info.apis, row.route, &ApiInfo::api);
      info.flush_bytes = timer.flush_bytes(device);
      api.floor_us = timer.floor_us(device);
      if (api.copy_gbps == 0) api.copy_gbps = timer.copy_gbps(device);
      info.copy_gbps = std::max(info.copy_gbps, api.copy_gbps);
      if (row.bytes / 2 <= std::min(device.free_bytes() / 4, device.capabilities().limits.allocation_bytes / 2)) {
        row.copy_us = timer.copy(device, row.bytes).median_us;
      }
    }
  }

  const Pair& pair_;
  const Arguments& arguments_;
  Watchdog& watchdog_;
  Math math_;
  MachineRequest request_;
  std::vector<Numbers> choices_;
  ArrayFiles files_;
  Venue venue_;
  std::array<bool, 2> wanted_{};
  std::unique_ptr<Machine> machine_;
  std::map<Api, WatchedDevice> watched_;
  std::unique_ptr<Kernels> kernels_;
  Results results_;
  std::set<int> codes_;  ///< The lowest is the most telling: a mismatch, then a limit, then a missing side.
  bool timed_ = false;
};

}  // namespace

std::vector<Numbers> read_size_choices(const Arguments& arguments) {
  std::vector<std::pair<std::string, std::vector<Number>>> sizes;
  for (const std::string& item : arguments.list("--size")) {
    const Names parts = split(item, '=');
    if (parts.size() > 2 || (parts.size() == 1 && sizes.empty()))
      refuse("--size", "name the size, as in n=2^20, not '" + item + "'");
    if (parts.size() == 2) {
      if (std::ranges::count(sizes, parts[0], [](auto& size) { return size.first; }) != 0)
        refuse("--size", parts[0] + " is given twice");
      sizes.emplace_back(parts[0], std::vector<Number>{});
    }
    if (parts.back().find("..") == std::string::npos) {
      sizes.back().second.push_back(Expression(parts.back(), "--size").evaluate({}));
      continue;
    }
    for (const Shape& shape : parse_sizes(parts.back())) sizes.back().second.push_back(Number(element_count(shape)));
  }
  std::vector<Numbers> choices{{}};
  for (const auto& [word, values] : sizes) {
    if (choices.size() * values.size() > 1000) refuse("--size", "there are more than 1000 combinations");
    for (Numbers choice : std::exchange(choices, {})) {
      for (const Number value : values) {
        choice[word] = value;
        if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
      }
    }
  }
  return choices;
}

int run_session(const Pair& pair, const Arguments& arguments, Watchdog& watchdog) {
  return Session(pair, arguments, watchdog).run();
}

}  // namespace twinbench::port
