#include "harness/port/ladder.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/lists.hpp"
#include "harness/base/parallel.hpp"
#include "harness/port/trial_sizes.hpp"

namespace twinbench::port {
namespace {

constexpr uint64_t patient_budget = 16 * usual_budget;

bool all_answers_follow(const Pair& pair) {
  const auto is_output = [](const BufferSpec& buffer) { return buffer.check.has_value(); };
  return std::ssize(outputs_that_follow(pair, {Dataset::stated, true})) ==
         std::ranges::count_if(pair.buffers, is_output);
}

}  // namespace

Fault fault_of(const Finding& finding, Api api, const std::string& circumstance) {
  return {api, (circumstance.empty() ? "" : circumstance + ": ") + finding.headline(), {finding.message}};
}

bool is_unsafe(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings,
                             [](const Finding& one) { return one.kind == "bounds" || one.kind == "barrier"; });
}

Ladder::Ladder(const Simulation& simulation, const RunContext& context, const SizedPair& stated, const Numbers& choice,
               const CompilePrograms& compile, const Options& options)
    : simulation_(simulation), context_(context), options_(options), answers_follow_(all_answers_follow(*stated.pair)) {
  if (options.smaller_sizes && stated.pair->other_sizes) {
    for (const Numbers& sizes : awkward_sizes(stated, choice, *context.files, Reach::moderate)) {
      pair_can_take([&] {
        const SizedPair sized(*stated.pair, sizes, *context.files);
        rungs_.push_back({sizes, sized, compile(sized)});
      });
    }
  }
  rungs_.push_back({choice, stated, compile(stated)});
  for (const Rung& rung : rungs_) inspect(rung);
}

bool Ladder::permits(const SizedPair& sized, const Dataset& dataset) const {
  if (is_among(sized.label(), asserted_against_)) return false;
  return dataset.kind == Dataset::stated || std::ranges::all_of(both_apis, [&](Api api) {
           const Rung* rung = of(api).cheap;
           if (rung == nullptr) return true;
           const Inspection seen =
               simulation_.inspect(api, rung->sized, rung->programs.sides.at(size_t(api)).value(),
                                   make_contents(rung->sized, *context_.files, context_.seed, dataset),
                                   {usual_budget, true}, *context_.watchdog);
           return seen.trap.empty() && !is_unsafe(seen.findings);
         });
}

sim::Budget Ladder::budget_for(Api api, const Rung& rung) const {
  const SideInspection& side = of(api);
  const bool has_stand_in = side.whole != nullptr && answers_follow_;
  const bool patient =
      &rung == &stated() && (options_.patient || (options_.sole_judge.at(size_t(api)) && !has_stand_in));
  if (side.largest == nullptr) return {patient ? patient_budget : usual_budget};
  if (!patient && total_bytes(rung.sized) > most_usual_bytes) return {};
  // A workgroup is cut short only if the growth in size could explain its length. Any other may be in an endless loop,
  // and runs until the timeout.
  const double before = double(side.last.instructions) / double(std::max<uint64_t>(side.last.groups_run, 1));
  const double at_most = 8 * before * total_bytes(rung.sized) / total_bytes(side.largest->sized);
  return {patient ? patient_budget : usual_budget, at_most > usual_budget};
}

void Ladder::inspect(const Rung& rung) {
  std::vector<Api> apis;
  for (const Api api : both_apis) {
    const auto& program = rung.programs.sides.at(size_t(api));
    if (!program || budget_for(api, rung).instructions == 0) continue;
    if (attempt(api, rung, [&] { simulation_.require_ability(api, rung.sized, *program); })) apis.push_back(api);
  }
  Contents contents;
  if (apis.empty() ||
      !attempt(apis[0], rung, [&] { contents = make_contents(rung.sized, *context_.files, context_.seed); }))
    return;

  std::array<Inspection, 2> seen;
  std::array<std::optional<Error>, 2> errors;
  parallel_tasks(apis.size(), [&](uint64_t i) {
    Watchdog own;
    errors.at(i) = error_of([&] {
      seen.at(i) = simulation_.inspect(apis[i], rung.sized, rung.programs.sides.at(size_t(apis[i])).value(), contents,
                                       budget_for(apis[i], rung), own);
    });
  });
  for (size_t i = 0; i < apis.size(); ++i) {
    attempt(apis[i], rung, [&] {
      if (const auto& error = errors.at(i)) throw Error(*error);
      keep(apis[i], rung, std::move(seen.at(i)));
    });
  }
}

bool Ladder::attempt(Api api, const Rung& rung, const std::function<void()>& work) {
  const std::optional<Error> error = error_of(work);
  if (!error) return true;
  SideInspection& side = sides_.at(size_t(api));
  if (error->failure() == Failure::unsupported) {
    if (side.largest == nullptr) side.refusal = error->what();
  } else if (error->failure() == Failure::usage ? &rung == &stated() : side.findings.empty()) {
    throw Error(*error);
  }
  return false;
}

void Ladder::keep(Api api, const Rung& rung, Inspection seen) {
  if (!seen.trap.empty()) {
    if (&rung == &stated()) throw Error(Failure::device, seen.trap);
    return asserted_against_.push_back(rung.sized.label());
  }
  SideInspection& side = sides_.at(size_t(api));
  side.refusal.clear();
  side.largest = &rung;
  if (seen.whole) side.whole = &rung;
  if (seen.whole && seen.instructions <= (side.cheap == nullptr ? usual_budget : usual_budget / 32)) side.cheap = &rung;

  // Each finding is told of the largest size that shows it.
  std::vector<Finding> findings = seen.findings;
  std::vector<Fault> faults;
  faults.reserve(findings.size() + side.faults.size());
  for (const Finding& finding : findings) {
    faults.push_back(fault_of(finding, api, &rung == &stated() ? "" : "at " + rung.sized.label()));
  }
  for (size_t i = 0; i < side.findings.size(); ++i) {
    side.findings[i].add_to(findings);
    if (findings.size() > faults.size()) faults.push_back(side.faults[i]);
  }
  if (seen.findings.empty() && !faults.empty() && &rung == &stated())
    faults.back().details.emplace_back(other_sizes_advice);
  side.findings = std::move(findings);
  side.faults = std::move(faults);
  side.last = std::move(seen);
}

}  // namespace twinbench::port
