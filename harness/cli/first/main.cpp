// What `twinbench` alone prints. `scripts/run` starts with this, since it compiles in well under the command's time.
#include <algorithm>

#include "harness/cli/command.hpp"
#include "harness/compare/compare.hpp"
#include "harness/report/brief.hpp"
#include "harness/report/terminal.hpp"

int main() {
  using namespace twinbench;
  try {
    const CompareReport report = compare_routes({}, terminal_progress(), built_backends());
    if (report.stopped_by) std::rethrow_exception(report.stopped_by);
    print(render_brief(report.results, true));
    const auto is_right = [](const Result& row) { return row.status != Status::fail && row.status != Status::error; };
    return std::ranges::all_of(report.results.results, is_right) ? exit_ok : exit_mismatch;
  } catch (const Error& error) {
    message(std::string("twinbench: ") + error.what());
    return exit_code(error.failure());
  }
}
