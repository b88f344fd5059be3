#include "harness/cli/outputs.hpp"

#include "harness/base/whole_file.hpp"

namespace twinbench {

Flags output_flags() {
  return {{"--json", "FILE", "Write the results, with every sample"},
          {"--csv", "FILE", "Write the results as rows"},
          {"--html", "FILE", "Write a report with charts"}};
}

ResultFiles::ResultFiles(const Arguments& arguments, std::vector<std::string> inputs)
    : json_(arguments.text("--json")), csv_(arguments.text("--csv")), html_(arguments.text("--html")) {
  if (const auto tuning = arguments.text("--tuning")) inputs.push_back(*tuning);
  require_own_paths(arguments.texts({"--json", "--csv", "--html"}), inputs);
}

void ResultFiles::checkpoint(const Results& results) const {
  if (json_ && !is_stream(*json_)) write_whole_file(*json_, to_json(results));
}

void ResultFiles::write(const Results& results, const std::vector<SourceSet>& sources) const {
  if (json_) write_whole_file(*json_, to_json(results));
  if (csv_) write_whole_file(*csv_, to_csv(results));
  if (html_) write_whole_file(*html_, results_page({&results, 1}, sources));
}

}  // namespace twinbench
