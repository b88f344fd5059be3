// The flags that commands share: each group, and the function that reads it.
#pragma once

#include "harness/cli/command.hpp"
#include "harness/cli/outputs.hpp"
#include "harness/machine/worker.hpp"
#include "harness/measure/request.hpp"
#include "harness/measure/timer.hpp"

namespace twinbench {

/// --route, --device, --limit, --validate
Flags machine_flags(const std::string& routes = "cuda, vulkan, fragment, vendor, cpu");
MachineRequest read_machine(const Arguments& arguments);

std::vector<std::string> algorithm_names();
/// The positionals as algorithms, without repeats; empty if there are none.
std::vector<const Algorithm*> read_algorithms(const Arguments& arguments);

/// --variant
Flags variant_flags();
/// The rows of `algorithm` that --variant names, in ladder order. `fallback` is a name or "all".
/// It may be empty: a name need only belong to one of `among`, the algorithms of the whole command.
std::vector<const Variant*> read_variants(const Arguments& arguments, const Algorithm& algorithm,
                                          const std::vector<const Algorithm*>& among, const std::string& fallback);

/// --type, --size, --input, --seed
Flags data_flags();
uint64_t read_seed(const Arguments& arguments);

/// A flag for each option that an algorithm declares. With `own_data`, those that the inputs imply are left out.
Flags option_flags(bool own_data = false);
/// Refuses an option that none of `among` has, unless that is empty.
OptionTexts read_options(const Arguments& arguments, const std::vector<const Algorithm*>& among = {});

/// --set
Flags setting_flags();
Tuning read_settings(const Arguments& arguments);

/// --tuning
Flags tuning_flags();

/// --hot, --max-time, --precision
Flags timing_flags();
TimingOptions read_timing(const Arguments& arguments);

/// This program, and --timeout.
WorkerOptions read_worker(const Arguments& arguments);

/// The positionals as algorithms, and all of the groups above but the timing, as far as they were given.
CaseRequest read_cases(const Arguments& arguments);

/// Notes the command line in a result file's conditions, with its --limit and --set.
void record_command(MachineInfo& machine, const Arguments& arguments);
/// Those of `flags` that were given, for a command that reproduces a row: " --device 1 --limit groups=7".
std::string spell_flags(const Arguments& arguments, const std::vector<std::string>& flags);

}  // namespace twinbench
