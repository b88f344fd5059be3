// Trying a pair that has passed as it is stated on other data, and at other sizes.
#pragma once

#include "harness/port/pair_check.hpp"

namespace twinbench::port {

/// How the line that lists the trials starts.
inline constexpr std::string_view also_tried = "also tried: ";

using CompilePrograms = std::function<Programs(const SizedPair&)>;
using PermitsTrial = std::function<bool(const SizedPair&, const Dataset&)>;

/// Adds what the trials show to `judgement`, which is that of `stated`, and returns the first that fails, if any does.
/// `choice` holds the sizes that the user replaced.
std::unique_ptr<PairCheck> run_trials(const PairCheck& stated, const Numbers& choice, const CompilePrograms& compile,
                                      Judgement& judgement, const PermitsTrial& permits = {});

}  // namespace twinbench::port
