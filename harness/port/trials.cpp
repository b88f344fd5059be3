#include "harness/port/trials.hpp"

#include <algorithm>

#include "harness/port/trial_sizes.hpp"

namespace twinbench::port {
namespace {

/// A formula is not worked out again at the stated sizes if that takes more.
constexpr double most_repeated_operations = 0x1p26;

class Trials {
 public:
  Trials(const PairCheck& stated, const CompilePrograms& compile, Judgement& judgement, const PermitsTrial& permits)
      : stated_(stated), pair_(*stated.sized().pair), compile_(compile), judgement_(judgement), permits_(permits) {}

  std::unique_ptr<PairCheck> run(const Numbers& choice) {
    std::vector<Numbers> smaller;
    if (pair_.other_sizes) smaller = awkward_sizes(stated_.sized(), choice, *stated_.context().files, Reach::small);
    Numbers for_data = choice;
    for (const Numbers& sizes : smaller) {
      if (attempt(sizes, Dataset::stated)) for_data = sizes;
    }
    const bool affordable = stated_.answers().operations() <= most_repeated_operations;
    if (pair_.other_data) {
      attempt(for_data, Dataset::negative);
      attempt(for_data, Dataset::ties);
      // An error bound hides the most where a sum is longest.
      for (const Dataset::Kind kind : {Dataset::exact, Dataset::sparse}) {
        if (may_hide_an_element() && !(affordable && attempt(choice, kind))) attempt(for_data, kind);
      }
    }
    if (!failed_ && !passed_.empty()) judgement_.matches.push_back(std::string(also_tried) + join(passed_, "; "));
    return std::move(failed_);
  }

 private:
  [[nodiscard]] bool may_hide_an_element() const {
    if (std::ranges::any_of(pair_.references, &Against::adds_up)) return true;
    return std::ranges::any_of(pair_.buffers, [&](const BufferSpec& buffer) {
      if (!buffer.check || !is_float(buffer.type) || buffer.check->exact) return false;
      return !buffer.expect || std::ranges::any_of(buffer.expect->terms, &Expression::has_sum);
    });
  }

  /// Returns whether it ran. It does not if it has nothing to show, or if the pair cannot take it.
  bool attempt(const Numbers& sizes, Dataset::Kind kind) {
    const Dataset dataset{kind, true};
    bool has_point = kind == Dataset::stated;
    for (size_t i = 0; i < pair_.buffers.size(); ++i) has_point = has_point || dataset.changes(pair_, i);
    const std::vector<size_t> outputs = outputs_that_follow(pair_, dataset);
    if (failed_ || !has_point || outputs.empty()) return false;
    bool ran = false;
    pair_can_take([&] { ran = run_one(sizes, dataset, outputs); });
    return ran;
  }

  bool run_one(const Numbers& sizes, const Dataset& dataset, const std::vector<size_t>& outputs) {
    const Dataset::Kind kind = dataset.kind;
    const SizedPair sized(pair_, sizes, *stated_.context().files);
    if (permits_ && !permits_(sized, dataset)) {
      judgement_.notes.insert("not tried " +
                              (kind == Dataset::stated ? "at " + sized.label() : "with " + dataset.label()) +
                              ": a kernel would fail an assertion, or could crash or hang its device");
      return false;
    }
    auto trial = std::make_unique<PairCheck>(stated_.context(), sized, compile_(sized), dataset);
    Judgement found = trial->judge_trial(stated_, outputs);
    if (!found.obstacles.empty()) return false;
    const bool resized = sized.label() != stated_.sized().label();
    if (found.failed()) {
      report(found, dataset, resized ? sized.label() : "");
      failed_ = std::move(trial);
      return true;
    }
    passed_.push_back(kind == Dataset::stated ? sized.label() : dataset.label());
    if (trial->doubts().untested.empty()) std::erase(judgement_.obstacles, stated_.doubts().untested);
    if (kind == Dataset::exact && !resized && trial->answers().sums_are_exact()) settle_rounding();
    return true;
  }

  void settle_rounding() {
    if (std::erase(judgement_.obstacles, stated_.doubts().rounding) == 0) return;
    judgement_.notes.insert(stated_.doubts().rounding + ". Values that add up exactly show that rounding is the cause");
  }

  void report(Judgement& found, const Dataset& dataset, const std::string& sizes) {
    Names parts;
    if (dataset.kind != Dataset::stated) parts.push_back("with " + dataset.label());
    if (!sizes.empty()) parts.push_back("at " + sizes);
    for (Fault& fault : found.faults) fault.summary = listed(parts) + ": " + fault.summary;
    found.faults.back().details.emplace_back(
        dataset.kind == Dataset::stated
            ? other_sizes_advice
            : R"(If the kernels are not meant for such data, give each fill its range, as in { random = [0.5, 1] }, )"
              R"(or say trials = ["sizes"].)");
    judgement_.faults = std::move(found.faults);
    judgement_.obstacles.clear();
  }

  const PairCheck& stated_;
  const Pair& pair_;
  const CompilePrograms& compile_;
  Judgement& judgement_;
  const PermitsTrial& permits_;
  Names passed_;
  std::unique_ptr<PairCheck> failed_;
};

}  // namespace

std::unique_ptr<PairCheck> run_trials(const PairCheck& stated, const Numbers& choice, const CompilePrograms& compile,
                                      Judgement& judgement, const PermitsTrial& permits) {
  if (judgement.failed() || !stated.doubts().device.empty()) return {};
  return Trials(stated, compile, judgement, permits).run(choice);
}

}  // namespace twinbench::port
