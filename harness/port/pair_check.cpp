#include "harness/port/pair_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/wall_time.hpp"
#include "harness/machine/machine.hpp"
#include "harness/measure/fit.hpp"

namespace twinbench::port {
namespace {

constexpr double most_tracing_seconds = 30;

Contents contents_within_limits(const RunContext& context, const SizedPair& sized, const Programs& programs,
                                const Dataset& dataset) {
  const uint64_t sides = std::max<uint64_t>(1, 2 - std::ranges::count(context.devices, nullptr));
  // Every buffer: its first contents, each side's first results, and a later run's. Outputs are also kept in comparable
  // form.
  uint64_t host_bytes = 0;
  for (size_t i = 0; i < sized.buffer_count(); ++i) {
    const BufferSpec& buffer = sized.pair->buffers[i];
    const uint64_t copies = buffer.check ? 5 + 2 * sides : 3 + sides;
    host_bytes += std::min(element_count(sized.shapes[i]), uint64_t{1} << 48) * size_of(widened(buffer.type)) * copies;
  }
  for (size_t side = 0; side < 2; ++side) {
    const Device* device = context.devices.at(side);
    const auto& program = programs.sides.at(side);
    if (device == nullptr || !program) continue;
    require_fit({device->free_bytes() / sides, available_host_bytes()}, device->capabilities(),
                Side::operands(sized, *program), {}, host_bytes);
  }
  return make_contents(sized, *context.files, context.seed, dataset);
}

bool same_bytes(const Array& a, const Array& b) { return difference(a, b).identical(); }

Fault fault_of(std::optional<Api> side, const Comparison& comparison) {
  Fault fault{side, comparison.summary(), split(comparison.report(), '\n')};
  std::erase_if(fault.details, [&](const std::string& line) { return line.empty() || line == fault.summary; });
  return fault;
}

}  // namespace

PairCheck::PairCheck(const RunContext& context, SizedPair sized, Programs programs, const Dataset& dataset)
    : context_(context),
      dataset_(dataset),
      sized_(std::move(sized)),
      programs_(std::move(programs)),
      contents_(contents_within_limits(context, sized_, programs_, dataset)),
      answers_(sized_, contents_, *context.files, dataset) {
  for (const Api api : both_apis) {
    Device* device = context.devices.at(size_t(api));
    const auto& program = programs_.sides.at(size_t(api));
    if (device == nullptr || !program) continue;
    sides_.push_back({std::make_unique<Side>(api, *device, sized_, *program, contents_, *context.watchdog)});
  }
}

Judgement PairCheck::judge() {
  Judgement judgement{.notes = programs_.notes};
  for (SideRuns& runs : sides_) run_thrice(runs, judgement);
  conclude(judgement);
  return judgement;
}

Judgement PairCheck::judge_once() {
  Judgement judgement{.notes = programs_.notes};
  for (SideRuns& runs : sides_) {
    run_first(runs, judgement);
    std::ranges::move(damage(runs, runs.first), std::back_inserter(judgement.faults));
  }
  for (SideRuns& runs : sides_) {
    if (context_.sampled.at(size_t(runs.side->api()))) complete_sample(runs, judgement);
  }
  conclude(judgement);
  return judgement;
}

void PairCheck::conclude(Judgement& judgement) {
  const size_t side_faults = judgement.faults.size();
  std::vector<size_t> outputs;
  for (size_t buffer = 0; buffer < sized_.buffer_count(); ++buffer) {
    if (sized_.pair->buffers[buffer].check) judge_output(outputs.emplace_back(buffer), judgement);
  }
  // A mismatch comes first, and the faults that may explain it after.
  std::rotate(judgement.faults.begin(), judgement.faults.begin() + std::ptrdiff_t(side_faults), judgement.faults.end());
  if (!judgement.failed()) doubts_.untested = why_untested(outputs);
  for (const std::string& doubt : {doubts_.untested, doubts_.rounding}) {
    if (!doubt.empty()) judgement.obstacles.push_back(doubt);
  }
  excuse_device_limits(judgement);
  for (const SideRuns& runs : sides_) {
    const auto& suspicions = runs.side->program().suspicions;
    if (judgement.failed()) judgement.notes.insert(suspicions.begin(), suspicions.end());
  }
}

std::vector<Fault> PairCheck::damage(const SideRuns& runs, const Snapshot& snapshot) const {
  std::vector<Fault> faults;
  for (const std::string& overrun : snapshot.overruns) {
    faults.push_back({runs.side->api(),
                      "written out of bounds: " + overrun,
                      {"Is a bounds check missing or off by one, or does the grid count threads, not workgroups?"}});
  }
  for (size_t slot = 0; slot < contents_.size(); ++slot) {
    const BufferSpec& buffer = sized_.pair->buffers[slot];
    const auto& first = contents_[slot];
    if (!first || !buffer.is_input()) continue;
    const Comparison change = compare(buffer.name, snapshot.slots[slot], *first, {});
    if (change.passed()) continue;
    faults.push_back({runs.side->api(),
                      fmt::format("changed input: {} of {}, from [{}] on", counted(change.wrong, "element"),
                                  buffer.name, change.first.index),
                      {"If that is meant, give the buffer a 'check', or scratch = true."}});
  }
  return faults;
}

void PairCheck::run_first(SideRuns& runs, Judgement& judgement) {
  Side& side = *runs.side;
  runs.first = side.run(Poison::first);
  Names bad_counts;
  runs.outputs = answers_.comparable_outputs(runs.first.slots, bad_counts);
  for (const std::string& text : bad_counts) judgement.faults.push_back({side.api(), text});
  for (size_t slot = 0; slot < contents_.size(); ++slot) {
    const auto& first = contents_[slot];
    if (first && !same_bytes(*first, runs.first.slots[slot])) runs.changed.push_back(slot);
  }
  runs.unwritten.resize(contents_.size());
}

void PairCheck::run_thrice(SideRuns& runs, Judgement& judgement) {
  Side& side = *runs.side;
  run_first(runs, judgement);
  std::vector<Fault> damaged = damage(runs, runs.first);
  // The simulator has looked for races and for reads of the poison, so there only an unwritten element is in doubt.
  bool in_doubt = !side.is_simulated();
  for (size_t buffer = 0; !in_doubt && buffer < contents_.size(); ++buffer) {
    in_doubt = runs.outputs[buffer] && !side.poisoned(runs.first, sized_.final_slots[buffer], Poison::first).empty();
  }
  if (!in_doubt || context_.has_findings.at(size_t(side.api()))) {
    std::ranges::move(damaged, std::back_inserter(judgement.faults));
    return;
  }
  const auto repeat = [&](Poison poison) {
    Snapshot again = side.run(poison);
    // Sums with a NaN leave the first poison as it was, so the second may show more.
    if (damaged.empty() || !again.overruns.empty()) damaged = damage(runs, again);
    return again;
  };
  const bool steady =
      side.is_simulated() ||
      judge_repeat(
          runs, repeat(Poison::first),
          {"different from run to run",
           "Look for a missing barrier or atomic, or shared memory read before it is written. If atomics sum floats or "
           "hand out places, say what may vary with rel, or order = \"any\"."},
          judgement);

  Snapshot other = repeat(Poison::second);
  for (size_t buffer = 0; buffer < contents_.size(); ++buffer) {
    const auto& output = runs.outputs[buffer];
    if (!output) continue;
    const size_t slot = sized_.final_slots[buffer];
    Indices& unwritten = runs.unwritten[buffer];
    std::ranges::set_intersection(side.poisoned(runs.first, slot, Poison::first),
                                  side.poisoned(other, slot, Poison::second), std::back_inserter(unwritten));
    for (const uint64_t i : unwritten) set_element_bits(other.slots[slot], i, element_bits(runs.first.slots[slot], i));
    std::erase_if(unwritten, [&](uint64_t i) { return i >= output->size(); });
  }
  if (steady) {
    judge_repeat(runs, other,
                 {"reads memory that was never written",
                  "It changes with the poison. The kernel reads past a buffer's end, or reads a buffer that needs fill "
                  "= \"zero\"."},
                 judgement);
  }
  judgement.faults.insert(judgement.faults.end(), damaged.begin(), damaged.end());
}

bool PairCheck::judge_repeat(const SideRuns& runs, const Snapshot& again, const Cause& cause,
                             Judgement& judgement) const {
  Names ignored;
  const Contents outputs = answers_.comparable_outputs(again.slots, ignored);
  const Api api = runs.side->api();
  bool steady = true;
  for (size_t buffer = 0; buffer < outputs.size(); ++buffer) {
    const auto& first = runs.outputs[buffer];
    const auto& later = outputs[buffer];
    if (!first || !later || same_bytes(*first, *later)) continue;
    const std::string& word = sized_.pair->buffers[buffer].name;
    // With an answer, each run need only be right. Without one, the runs must match as the sides must.
    const Expected* answer = answers_.expected(buffer);
    const auto is_right = [&](const Array& values) {
      return compare(word, values, answer->values, answers_.widest_tolerance(buffer), api == Api::vulkan).passed();
    };
    const Comparison change = compare(word, *later, *first, answers_.tolerance(buffer, *first));
    if (answer == nullptr ? change.passed() : is_right(*first) ? is_right(*later) : change.passed()) {
      judgement.notes.insert(fmt::format("{}: {} varies from run to run, within its rule", title(api), word));
      continue;
    }
    steady = false;
    const uint64_t elements = difference(*first, *later).elements;
    judgement.faults.push_back(
        {api, fmt::format("{}: {} of {}", cause.title, counted(elements, "element"), word), {cause.detail}});
  }
  return steady;
}

void PairCheck::judge_after_timing(size_t side, const Snapshot& snapshot, Judgement& judgement) const {
  judge_repeat(sides_[side], snapshot,
               {"different from run to run", "It was right at first, but not after it was timed. That is a race."},
               judgement);
  for (Fault& fault : damage(sides_[side], snapshot)) judgement.faults.push_back(std::move(fault));
}

/// Of the last launch that is given the buffer.
Dim3 PairCheck::block_for(const SideRuns& runs, size_t buffer) const {
  const size_t slot = sized_.final_slots[sized_.pair->fields_of(buffer)[0]];
  Dim3 block{1, 1, 1};
  for (const auto& dispatch : runs.side->program().dispatches) {
    for (size_t i = 0; dispatch && i < dispatch->arguments.size(); ++i) {
      const auto* given = std::get_if<BufferArgument>(&dispatch->arguments[i]);
      if (given != nullptr && given->view.slot == slot) block = dispatch->block;
    }
  }
  return block;
}

std::optional<Fault> PairCheck::mismatch(size_t buffer, const SideRuns& runs, const Array& values,
                                         const Baseline& baseline, bool final) {
  const BufferSpec& spec = sized_.pair->buffers[buffer];
  const Side& side = *runs.side;
  const bool shader = side.api() == Api::vulkan;
  const Comparison comparison = compare(spec.name, values, baseline.values, baseline.tolerance, shader);
  if (comparison.passed()) return {};
  Fault fault = fault_of(baseline.runs != nullptr ? std::nullopt : std::optional(side.api()), comparison);

  Evidence evidence{spec.type, values, baseline.values,
                    wrong_indices(values, baseline.values, baseline.tolerance, shader)};
  evidence.in_place_order = !spec.check || !spec.check->any_order;
  evidence.block = block_for(runs, buffer);
  evidence.strict_math = side.program().strict_math;
  evidence.blends_texels = side.program().blends_texels;
  evidence.hazards = side.program().hazards;
  evidence.subgroup_width = side.device().capabilities().subgroup_width;
  for (size_t i = 0; i < contents_.size(); ++i) {
    const auto& first = contents_[i];
    if (first && has_subnormals(sized_.pair->buffers[i].type, *first)) evidence.subnormal_inputs = true;
    if (first && final && i == sized_.final_slots[buffer]) evidence.before = &*first;
  }
  if (final && evidence.in_place_order) {
    const Indices& other = (baseline.runs != nullptr ? *baseline.runs : runs).unwritten[buffer];
    std::ranges::set_union(runs.unwritten[buffer], other, std::back_inserter(evidence.unwritten));
  }
  for (const Cause& cause : diagnose(evidence)) fault.details.push_back(cause.text());
  if (final && evidence.in_place_order && !spec.field && !evidence.wrong.empty()) {
    mismatches_.push_back({fault.side, buffer, std::move(evidence.wrong)});
  }
  return fault;
}

const PairCheck::Mismatch* PairCheck::mismatch_of(std::optional<Api> side) const {
  const auto found = std::ranges::find(mismatches_, side, &Mismatch::side);
  return found != mismatches_.end() ? &*found : nullptr;
}

void PairCheck::judge_output(size_t buffer, Judgement& judgement) {
  const BufferSpec& spec = sized_.pair->buffers[buffer];
  const Expected* answer = answers_.expected(buffer);
  const std::string rule = " (" + answers_.rule(buffer) + ")";
  std::vector<const Array*> values;
  Names right;
  bool any_effect = false;
  for (const SideRuns& runs : sides_) {
    const auto& output = runs.outputs[buffer];
    if (!output) return;
    values.push_back(&*output);
    const Api api = runs.side->api();
    const size_t slot = sized_.final_slots[buffer];
    any_effect = any_effect || !contents_[slot] || std::ranges::count(runs.changed, slot) != 0;
    std::optional<Fault> fault;
    if (answer != nullptr) fault = mismatch(buffer, runs, *output, {answer->values, answer->tolerance, nullptr}, true);
    if (fault && compare("", *output, answer->values, answers_.widest_tolerance(buffer), api == Api::vulkan).passed()) {
      doubts_.rounding = spec.name + " is further from its answer than a sum in a tree would be, but no further than " +
                         "the rounding of a sum in order can take it";
      continue;
    }
    const Indices& unwritten = runs.unwritten[buffer];
    if (!unwritten.empty() && (!fault || (spec.check && spec.check->any_order))) {
      Fault own{api, fmt::format("never written: {} of the {} of {}, from [{}] on", unwritten.size(),
                                 counted(output->size(), "element"), spec.name, unwritten.front())};
      if (const auto place = locate(unwritten, output->shape(), block_for(runs, buffer)))
        own.details.push_back(place->text());
      own.details.emplace_back("If that is meant, give the buffer a fill, or its rule a count.");
      judgement.faults.push_back(std::move(own));
    }
    if (fault) {
      judgement.faults.push_back(std::move(*fault));
      wrong_outputs_.emplace(values.size() - 1, buffer);
    } else if (answer != nullptr && unwritten.empty()) {
      right.emplace_back(title(api));
      const uint64_t flushed = compare(spec.name, *output, answer->values, answer->tolerance, true).flushed;
      if (flushed != 0)
        judgement.notes.insert(fmt::format("{}: {} show subnormals flushed to zero, which Vulkan allows", spec.name,
                                           counted(flushed, "element")));
    }
  }
  if (values.empty() || (answer == nullptr && values.size() == 1)) return judgement.unjudged.push_back(spec.name);
  if (values[0]->size() == 0) judgement.notes.insert(spec.name + " is empty");
  if (!any_effect && values[0]->size() != 0) judgement.notes.insert(spec.name + " still holds its first contents");

  std::string closeness;
  if (values.size() == 2) {
    Difference apart = difference(*values[1], *values[0]);
    if (is_narrow_float(spec.type) && apart.ulps != Difference::incomparable) {
      apart.ulps = ceil_div(apart.ulps, uint64_t(epsilon(spec.type) / epsilon(Type::f32)));
    }
    twin_difference_ = twin_difference_.value_or(Difference{}) + apart;
    closeness = "; the sides are " + apart.summary();
  }
  if (answer != nullptr) {
    if (right.empty()) return;
    return judgement.matches.push_back(fmt::format("{}: {} {} {}{}{}", spec.name, join(right, " and "),
                                                   right.size() == 1 ? "matches" : "match", answers_.source(buffer),
                                                   rule, right.size() == 2 ? closeness : ""));
  }
  judgement.only_each_other = true;
  const Tolerance tolerance = answers_.tolerance(buffer, *values[0]);
  if (auto fault = mismatch(buffer, sides_[1], *values[1], {*values[0], tolerance, sides_.data()}, true)) {
    judgement.faults.push_back(std::move(*fault));
  } else if (sides_[0].unwritten[buffer].empty()) {
    judgement.matches.push_back(spec.name + ": CUDA and Vulkan agree" + rule + closeness);
  }
}

std::optional<Fault> PairCheck::divergence(const Launch& launch, const std::vector<Snapshot>& now) {
  if (now.size() < 2 || !launch.step->sides[0] || !launch.step->sides[1]) return {};
  for (size_t buffer = 0; buffer < contents_.size(); ++buffer) {
    const BufferSpec& spec = sized_.pair->buffers[buffer];
    const auto is_given = [&](const std::optional<KernelSpec>& side) {
      bool given = false;
      side->for_each_argument([&](const ArgumentSpec& argument) { given |= argument.buffer == spec.whole_name(); });
      return given;
    };
    if (!std::ranges::all_of(launch.step->sides, is_given)) continue;
    std::array values{now[0].slots[launch.slots[buffer]].clone(), now[1].slots[launch.slots[buffer]].clone()};
    if (spec.check && spec.check->any_order) std::ranges::for_each(values, sort_elements);
    const Tolerance tolerance = answers_.tolerance(buffer, values[0]);
    if (auto fault = mismatch(buffer, sides_[1], values[1], {values[0], tolerance, sides_.data()}, false)) {
      fault->summary = "the first to diverge is " + launch.label + ", after which " + fault->summary;
      return fault;
    }
  }
  return {};
}

void PairCheck::find_step_at_fault(Judgement& judgement) {
  if (sized_.launches.size() < 2 || !judgement.failed()) return;
  std::vector<Snapshot> before;
  for (const SideRuns& runs : sides_) {
    runs.side->reset(Poison::second);
    before.push_back(runs.side->snapshot());
  }
  std::vector<bool> damaged(sides_.size());
  std::map<std::pair<size_t, size_t>, size_t> last_writers;
  double seconds = 0;
  for (size_t index = 0; index < sized_.launches.size(); ++index) {
    const Launch& launch = sized_.launches[index];
    if (seconds > most_tracing_seconds) {
      judgement.notes.insert("the search for the step at fault was given up at " + launch.label);
      return;
    }
    for (size_t r = 0; r < sides_.size(); ++r) {
      Snapshot now;
      seconds += wall_us([&] { sides_[r].side->launch(index), now = sides_[r].side->snapshot(); }) / 1e6;
      if (!damaged[r] && !damage(sides_[r], now).empty()) {
        damaged[r] = true;
        judgement.faults.push_back({sides_[r].side->api(), "the first to write where it must not is " + launch.label});
      }
      for (const auto& output : wrong_outputs_) {
        const size_t slot = sized_.final_slots[output.second];
        if (output.first == r && !same_bytes(now.slots[slot], before[r].slots[slot])) last_writers[output] = index;
      }
      before[r] = std::move(now);
    }
    if (auto fault = divergence(launch, before)) return judgement.faults.push_back(std::move(*fault));
  }
  const auto earliest = std::ranges::min_element(last_writers, {}, [](const auto& entry) { return entry.second; });
  if (earliest == last_writers.end()) return;
  judgement.faults.push_back(
      {sides_[earliest->first.first].side->api(),
       fmt::format("the earliest wrong output is {}, last written by {}",
                   sized_.pair->buffers[earliest->first.second].name, sized_.launches[earliest->second].label)});
}

uint64_t PairCheck::useful_bytes() const {
  uint64_t total = 0;
  for (size_t i = 0; i < contents_.size(); ++i) {
    const BufferSpec& buffer = sized_.pair->buffers[i];
    // The shader says best what is only written, and its side is the last.
    const bool read = !sides_.empty() && sides_.back().side->program().read.contains(i);
    if (read && buffer.fill && buffer.fill->kind != DataSource::zero) {
      total += element_count(sized_.shapes[i]) * size_of(buffer.type);
    }
    if (sides_.empty()) continue;
    if (const auto& output = sides_[0].outputs[i]) total += output->size() * size_of(buffer.type);
  }
  return total;
}

}  // namespace twinbench::port
