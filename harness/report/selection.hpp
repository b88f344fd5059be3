// Choosing some of a run's rows, by the keys that `--where` and `--group-by` name.
#pragma once

#include "harness/results/results.hpp"

namespace twinbench::report {

/// Throws a usage error unless it is one of the fixed keys, or an option that some row has.
void require_key(const std::string& key, std::span<const Results> runs);
/// For any key but gpu, variant and route. Empty for an option that the algorithm does not have.
std::string value_of_key(const Subject& subject, const std::string& key);

/// Keeps the rows that meet every condition. A word is "KEY=VALUE", "KEY!=VALUE", "size>=COUNT" or "size<=COUNT", or a
/// further value for the word before it. Throws a usage error if no row is left.
std::vector<Results> select_rows(std::vector<Results> runs, const std::vector<std::string>& words);

}  // namespace twinbench::report
