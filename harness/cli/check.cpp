// `twinbench check`: correctness only, over each problem's table of cases, chosen sizes, or a soak.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/interrupt.hpp"
#include "harness/check/conformance.hpp"
#include "harness/cli/flags.hpp"
#include "harness/measure/saved_tuning.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// One fault in a kernel fails most cases, and the first few say it all.
constexpr uint64_t most_reports = 3;

/// What the flags ask for, read before any device is opened.
struct Request {
  explicit Request(const Arguments& given)
      : arguments(&given),
        types(read_types(given)),
        sizes(read_sizes(given)),
        seed(read_seed(given)),
        repeat(given.integer("--repeat", 1, 10'000'000)),
        settings(read_settings(given)) {
    for (const std::string& input : given.list("--input")) distributions.push_back(parse_distribution(input));
    for (const Algorithm& algorithm : algorithms()) chosen.push_back(&algorithm);
    if (repeat && (sizes.size() > 1 || (sizes.size() == 1 && sizes[0].size() != 1))) {
      throw Error(Failure::usage, "with --repeat, --size is one number: the most elements in a run");
    }
  }

  const Arguments* arguments;
  std::vector<Type> types;
  std::vector<Shape> sizes;
  std::vector<Distribution> distributions;
  uint64_t seed;
  std::optional<uint64_t> repeat;
  Tuning settings;
  std::vector<const Algorithm*> chosen;
};

bool makes_sense(const Algorithm& algorithm, const Task& task) {
  try {
    algorithm.operands(task);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void add_on_each_input(std::vector<Probe>& probes, const Request& request, const Probe& probe) {
  if (request.distributions.empty()) probes.push_back(probe);
  for (const Distribution distribution : request.distributions) {
    probes.push_back({probe.task, {distribution, probe.input.seed}});
  }
}

/// The table's cases, with any options and inputs that the flags name in place of their own.
void add_table(std::vector<Probe>& probes, const Request& request, const Algorithm& algorithm, Type type,
               bool software) {
  const Problem& problem = find_problem(algorithm.name);
  const bool named = !request.types.empty();
  for (const Probe& row : table_probes(problem, type, usual_depth(problem, type, software, named), request.seed)) {
    for (const Task& task : apply_options(read_options(*request.arguments, request.chosen), algorithm, row.task)) {
      if (makes_sense(algorithm, task)) add_on_each_input(probes, request, {task, row.input});
    }
  }
}

void add_soak(std::vector<Probe>& probes, const Request& request, const Problem& problem, const Task& task,
              bool software) {
  const uint64_t most = request.sizes.empty() ? uint64_t{1} << (software ? 18 : 23) : request.sizes[0][0];
  for (uint64_t run = 0; run < *request.repeat; ++run) {
    Probe& probe = probes.emplace_back(soak_probe(problem, task, most, request.seed, run));
    const auto& chosen = request.distributions;
    if (!chosen.empty()) probe.input.distribution = chosen[run % chosen.size()];
  }
}

std::vector<Probe> probes_for(const Request& request, const Algorithm& algorithm, bool software) {
  const Problem& problem = find_problem(algorithm.name);
  std::vector<Type> types = request.types;
  if (types.empty())
    types = request.repeat ? std::vector{problem.default_type} : std::vector(all_types.begin(), all_types.end());
  std::vector<Probe> probes;
  for (const Type type : types) {
    if (!request.repeat && request.sizes.empty()) {
      add_table(probes, request, algorithm, type, software);
      continue;
    }
    for (const Task& task : apply_options(read_options(*request.arguments, request.chosen), algorithm, {type})) {
      if (request.repeat) {
        add_soak(probes, request, problem, task, software);
        continue;
      }
      for (const Shape& size : request.sizes) {
        add_on_each_input(probes, request, {with_size(problem, task, size), {.seed = request.seed}});
      }
    }
  }
  return probes;
}

Cell count_cell(uint64_t count, Style style) { return count == 0 ? Cell() : Cell(std::to_string(count), style); }

std::string score_table(const std::vector<Contender>& contenders, const std::vector<Score>& scores) {
  Table table({{"variant"},
               {"route"},
               {"passed", true},
               {"failed", true},
               {"errors", true},
               {"refused", true},
               {"against CUDA"},
               {"notes"}});
  for (size_t i = 0; i < scores.size(); ++i) {
    const Score& score = scores[i];
    std::string notes = score.flushed == 0 ? "" : fmt::format("subnormals flushed in {}", score.flushed);
    if (score.refused != 0) notes += (notes.empty() ? "" : "; ") + score.first_refusal;
    if (score.passed + score.failed + score.errors + score.refused == 0) notes = "takes none of these types or inputs";
    table.add({contenders[i].variant->name, std::string(name(contenders[i].route)),
               Cell(std::to_string(score.passed), score.passed != 0 ? Style::good : Style::plain),
               count_cell(score.failed, Style::bad), count_cell(score.errors, Style::bad),
               count_cell(score.refused, Style::warning), score.from_twin ? score.from_twin->summary() : "",
               Cell(notes, Style::dim)});
  }
  return table.render("  ");
}

class Checker {
 public:
  Checker(const Arguments& arguments, const MachineRequest& machine)
      : request_(arguments),
        files_(arguments),
        saved_(arguments.text("--tuning"), terminal_progress()),
        machine_(machine, *arguments.backends, terminal_progress()),
        routes_named_(!machine.routes.empty()) {
    results_.machine = machine_.describe();
    record_command(results_.machine, arguments);
    results_.machine.seed = request_.seed;
  }

  void check(const Algorithm& algorithm, const std::vector<const Variant*>& variants) {
    Conformance suite{&find_problem(algorithm.name), machine_.contenders(algorithm, variants)};
    if (!routes_named_ && (request_.repeat || request_.arguments->has("--variant"))) {
      std::erase_if(suite.contenders,
                    [](auto& one) { return one.route == Route::vendor || one.route == Route::fragment; });
    }
    if (suite.contenders.empty()) return;
    const std::vector<Probe> probes = probes_for(request_, algorithm, results_.machine.software_device);
    std::vector<uint64_t> reports(suite.contenders.size());
    suite.flags = spell_flags(*request_.arguments, {"--device", "--limit"});
    suite.tuning = [&](const Contender& who, const Task& task) {
      return saved_.settings(who.device->capabilities(), algorithm, *who.variant, task, request_.settings);
    };
    suite.on_finding = [&](const Finding& finding) {
      const Result& row = record(algorithm, suite.contenders[finding.contender], finding);
      progress(fmt::format("checking {}: {} cases so far", algorithm.name, results_.results.size()));
      if (finding.report.empty() || ++reports[finding.contender] > most_reports) return;
      print(fmt::format("{} {}, {} on {}\n{}\n",
                        styled(finding.status == Status::fail ? "MISMATCH" : "ERROR", Style::bad), row.subject.label(),
                        row.variant, row.route, finding.report));
    };
    const std::vector<Score> scores = suite.run(probes);
    print(styled(algorithm.name, Style::bold) + "\n" + score_table(suite.contenders, scores) + "\n");
  }

  void write_files(bool complete) {
    results_.complete = complete;
    results_.machine.tuning = saved_.path_in_use();
    files_.write(results_);
  }

  void save_what_has_finished() {
    try {
      if (!results_.results.empty()) write_files(false);
    } catch (const Error& error) {
      message(std::string("The finished rows were not saved: ") + error.what());
    }
  }

  [[nodiscard]] int conclude() const {
    const uint64_t messages = machine_.validation_messages();
    print(fmt::format("{} passed, {} failed, {} refused, {} device errors{} on {}\n", total_.passed, total_.failed,
                      total_.refused, total_.errors,
                      messages == 0 ? "" : fmt::format(", {} validation messages", messages), results_.machine.gpu));
    if (total_.errors != 0) return exit_device;
    if (total_.failed + messages != 0) return exit_mismatch;
    if (total_.passed == 0) {
      throw Error(Failure::unsupported, total_.refused != 0
                                            ? "nothing could run: " + total_.first_refusal
                                            : "no chosen variant and route takes these types and inputs");
    }
    if (const auto setting = unused_setting(request_.settings, results_)) {
      throw Error(Failure::usage, "--set " + *setting + " went unchecked: no plan at these sizes has that setting");
    }
    return exit_ok;
  }

 private:
  const Result& record(const Algorithm& algorithm, const Contender& who, const Finding& finding) {
    const Task& task = finding.probe.task;
    const Subject subject{algorithm.name, std::string(name(task.type)), task.shape,
                          std::string(name(finding.probe.input.distribution)), describe_options(algorithm, task)};
    total_.add(finding);
    if (const auto& twin = finding.from_twin) {
      results_.twins.push_back({subject, who.variant->name, twin->identical(), twin->ulps});
    }
    results_.results.push_back({.subject = subject,
                                .variant = who.variant->name,
                                .route = std::string(name(who.route)),
                                .library = who.route == Route::vendor ? who.variant->name : "",
                                .status = finding.status,
                                .reason = finding.reason,
                                .bytes = finding.useful_bytes,
                                .settings = finding.settings});
    if (finding.flushed != 0) results_.results.back().notes.emplace_back("subnormals were flushed to zero");
    return results_.results.back();
  }

  Request request_;
  ResultFiles files_;
  SavedTuning saved_;
  Machine machine_;
  bool routes_named_;
  Results results_;
  Score total_;
};

int run_check(const Arguments& arguments) {
  std::vector<const Algorithm*> chosen = read_algorithms(arguments);
  if (chosen.empty()) {
    for (const Algorithm& algorithm : algorithms()) chosen.push_back(&algorithm);
  }
  read_options(arguments, chosen);
  std::vector<std::vector<const Variant*>> variants;
  variants.reserve(chosen.size());
  for (const Algorithm* algorithm : chosen) {
    variants.push_back(read_variants(arguments, *algorithm, chosen, arguments.has("--repeat") ? "tuned" : "all"));
  }
  const MachineRequest machine = read_machine(arguments);
  if (machine.routes == std::vector{Route::cpu}) {
    throw Error(Failure::usage, "the cpu route is the reference: name a route to check against it");
  }

  Checker checker(arguments, machine);
  const DeferInterrupts deferred;
  try {
    for (size_t i = 0; i < chosen.size(); ++i) checker.check(*chosen[i], variants[i]);
  } catch (...) {
    checker.save_what_has_finished();
    throw;
  }
  checker.write_files(true);
  return checker.conclude();
}

}  // namespace

Command check_command() {
  return {"check",
          "Check every variant and type against the reference, at edge sizes and on special values",
          {"twinbench check", "twinbench check scan --variant tuned --type f32 --size 2^24+1 --op sum,max",
           "twinbench check sort --repeat 10000", "twinbench check --validate --limit groups=7,shared=2^14"},
          {"ALGORITHM...", "Default: all", 0, Positionals::many},
          machine_flags() + variant_flags() + data_flags() + option_flags() +
              Flags{{"--repeat", "N", "Soak: N runs of `tuned` on changing data, at changing sizes up to --size"}} +
              setting_flags() + tuning_flags() + output_flags(),
          run_check};
}

}  // namespace twinbench
