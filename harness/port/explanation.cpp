#include "harness/port/explanation.hpp"

#include <algorithm>
#include <bit>

#include "harness/base/errors.hpp"
#include "simulator/history.hpp"

namespace twinbench::port {
namespace {

constexpr size_t most_traced_elements = 6;

sim::Scalar scalar_of(Type type) {
  using enum sim::Scalar;
  if (is_float(type)) return type == Type::f16 ? f16 : type == Type::bf16 ? bf16 : type == Type::f32 ? f32 : f64;
  return sim::Scalar(int(is_signed_integer(type) ? s8 : u8) + std::countr_zero(size_of(type)));
}

std::string side_name(Api api) { return api == Api::cuda ? "the CUDA kernel" : "the shader"; }

/// A few of them, evenly spread.
Indices some_of(const Indices& all) {
  const size_t count = std::min(all.size(), most_traced_elements);
  Indices chosen;
  for (size_t i = 0; i < count; ++i) chosen.push_back(all[i * all.size() / count]);
  return chosen;
}

std::shared_ptr<const sim::History> trace(Side& side, const sim::TracedOutput& output) {
  sim::SimulatedDevice& simulator = *sim::as_simulator(side.device());
  const sim::ControlsGuard guard(simulator);
  return sim::record_history(output, [&](sim::History& history) {
    simulator.controls.history = &history;
    side.run(Poison::first);
  });
}

/// Of a check that ran on the simulator.
sim::Explanation explain(const PairCheck& check, const PairCheck::Mismatch& mismatch, const Indices& elements) {
  const SizedPair& sized = check.sized();
  const BufferSpec& spec = sized.pair->buffers[mismatch.buffer];
  const sim::TracedOutput output{sized.pair->buffers[sized.final_slots[mismatch.buffer]].name, scalar_of(spec.type),
                                 element_count(sized.shapes[mismatch.buffer]), elements};
  const auto& sides = check.sides();
  const bool is_last = mismatch.side != Api::cuda;
  Side& suspect = *(is_last ? sides.back() : sides.front()).side;
  Side& other = *(is_last ? sides.front() : sides.back()).side;
  const auto history = trace(suspect, output);

  sim::Explanation between;
  if (&other != &suspect && (!mismatch.side || check.mismatch_of(other.api()) == nullptr)) {
    between =
        sim::explain_difference(*trace(other, output), side_name(other.api()), *history, side_name(suspect.api()));
  }
  const Expected* answer = check.answers().expected(mismatch.buffer);
  if (between.cause != sim::Explanation::Cause::unknown || answer == nullptr) return between;
  std::vector<Number> expected;
  for (const uint64_t element : elements) expected.push_back(element_value(answer->values, element));
  const sim::Explanation alone = sim::explain_against(*history, expected);
  return alone.cause != sim::Explanation::Cause::unknown || between.text.empty() ? alone : between;
}

class Explainer {
 public:
  Explainer(const Simulation& simulation, const PairCheck& failed, Judgement& judgement)
      : simulation_(simulation), failed_(failed), judgement_(judgement), context_(failed.context()) {}

  /// Returns false if these sizes take too long.
  bool run(const SizedPair& sized, const Programs& programs) {
    const bool same_sizes = sized.label() == failed_.sized().label();
    const Contents contents = make_contents(sized, *context_.files, context_.seed, failed_.dataset());
    for (const PairCheck::SideRuns& runs : failed_.sides()) {
      const Api api = runs.side->api();
      const Inspection seen = simulation_.inspect(api, sized, programs.sides.at(size_t(api)).value(), contents,
                                                  {usual_budget, true}, *context_.watchdog);
      if (!seen.whole) return false;
      context_.devices.at(size_t(api)) = &simulation_.device(api);
      for (const Finding& finding : seen.findings) add(finding, api);
    }
    if (!judgement_.findings.empty()) return true;

    PairCheck check(context_, sized, programs, failed_.dataset());
    check.judge_once();
    for (const std::optional<Api> side : {std::optional(Api::cuda), std::optional(Api::vulkan), std::optional<Api>()}) {
      const PairCheck::Mismatch* real = failed_.mismatch_of(side);
      const PairCheck::Mismatch* simulated = check.mismatch_of(side);
      if (real == nullptr || simulated == nullptr || simulated->buffer != real->buffer) continue;
      Indices wrong = simulated->elements;
      if (same_sizes) std::erase_if(wrong, [&](uint64_t i) { return !std::ranges::binary_search(real->elements, i); });
      if (wrong.empty()) continue;
      add(explain(check, *simulated, some_of(wrong)), side, same_sizes ? "" : "At " + sized.label() + ": ");
    }
    return true;
  }

 private:
  void add(const Finding& finding, Api api) {
    const std::string data = failed_.dataset().label();
    judgement_.findings.push_back(finding);
    judgement_.faults.push_back(fault_of(finding, api, data.empty() ? "" : "with " + data));
  }

  void add(const sim::Explanation& explanation, std::optional<Api> side, const std::string& circumstance) {
    const auto fault = std::ranges::find(judgement_.faults, side, &Fault::side);
    if (explanation.text.empty() || fault == judgement_.faults.end()) return;
    fault->details.push_back(std::string(explanation_prefix) + circumstance + explanation.text);
  }

  const Simulation& simulation_;
  const PairCheck& failed_;
  Judgement& judgement_;
  RunContext context_;
};

}  // namespace

void explain_faults(const Simulation& simulation, const PairCheck& failed, const Rung* smaller,
                    const CompilePrograms& compile, Judgement& judgement) {
  // The verdict stands without an explanation, whatever keeps the simulator from giving one.
  error_of([&] {
    Explainer explainer(simulation, failed, judgement);
    if (total_bytes(failed.sized()) <= most_usual_bytes && explainer.run(failed.sized(), compile(failed.sized())))
      return;
    if (smaller != nullptr) explainer.run(smaller->sized, smaller->programs);
  });
}

}  // namespace twinbench::port
