// An algorithm's options as text: what flags, pair files and result files hold. All of it follows `OptionInfo`.
#pragma once

#include "twinbench/algorithm.hpp"

namespace twinbench {

/// Values by the options' names: {"op": "sum,max", "exclusive": "true", "weights": "-4,1"}.
using OptionTexts = std::map<std::string, std::string>;

/// Every algorithm's options, each once.
std::vector<const OptionInfo*> all_options();
/// The names of the algorithms that have this option.
std::vector<std::string> algorithms_with(const OptionInfo& option);

/// Throws a usage error for an option that none of `among` has.
void require_options_apply(const OptionTexts& texts, const std::vector<const Algorithm*>& among);
/// `base` with those of `texts` that `algorithm` has. A list of operators gives a task for each; anything else gives
/// one task. Throws a usage error for a bad value.
std::vector<Task> apply_options(const OptionTexts& texts, const Algorithm& algorithm, const Task& base = {});

/// The algorithm's options as results record them, defaults included: {"op": "sum", "exclusive": "true"}.
OptionTexts describe_options(const Algorithm& algorithm, const Task& task);
/// The flags that give `task` on the command line, defaults left out: "--type f32 --size 1000 --op max".
std::string task_flags(const Algorithm& algorithm, const Task& task);

}  // namespace twinbench
