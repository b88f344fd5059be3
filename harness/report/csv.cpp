// Results and lessons as CSV. A new column goes last, so that scripts that count columns keep working.
#include <fmt/core.h>

#include "harness/report/views.hpp"

namespace twinbench {
namespace {

template <class Map>
std::string assignments(const Map& values) {
  std::string text;
  for (const auto& [key, value] : values) text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  return text;
}

std::string if_measured(double value) { return value > 0 ? fmt::format("{:.3f}", value) : ""; }

Cell value_of(const lessons::DataCell& cell) {
  // A dash stands for what could not be measured.
  Cell value = cell.number ? fmt::format("{}", *cell.number) : cell.text == "-" ? "" : cell.text;
  value.number = cell.number.has_value();
  return value;
}

}  // namespace

std::string results_csv(const Results& results) {
  Table table(columns_of(
      "algorithm|variant|route|type|shape|status|bytes|median_us|gbps|copy_us|scratch_bytes|passes|input|options|"
      "library|settings|flags|reason|caveats|pack_us|unpack_us|baseline|notes|not_run"));
  std::map<const Result*, Caveats> caveats;
  for (const CaseRun& one : split_into_cases(results)) {
    for (const Result* row : one.rows) caveats[row] = one.caveats_with_ratios(row);
  }
  std::string not_run;
  for (const SideNotRun& side : results.not_run)
    not_run += (not_run.empty() ? "" : "; ") + side.route + ": " + side.reason;
  for (const Result& row : results.results) {
    const Subject& subject = row.subject;
    table.add({subject.algorithm,
               row.variant,
               row.route,
               subject.type,
               to_string(subject.shape),
               status_cell(row.status),
               std::to_string(row.bytes),
               row.timing ? fmt::format("{:.12g}", row.timing->median_us) : "",
               if_measured(row.gbps()),
               if_measured(row.copy_us),
               std::to_string(row.scratch_bytes),
               std::to_string(row.passes),
               subject.input,
               assignments(subject.options),
               row.library,
               assignments(row.settings),
               row.timing ? join(row.timing->flags, " ") : "",
               row.reason,
               join(names(caveats[&row]), " "),
               if_measured(row.pack_us),
               if_measured(row.unpack_us),
               row.baseline,
               join(row.notes, "; "),
               not_run});
  }
  return table.csv();
}

std::string lesson_csv(std::span<const lessons::LessonResult> lessons) {
  Table cells(columns_of("lesson|status|table|row|column|value|caveats"));
  for (const lessons::LessonResult& lesson : lessons) {
    for (const lessons::DataTable& table : lesson.tables) {
      for (size_t row = 0; row < table.rows.size(); ++row) {
        for (size_t column = 0; column < table.headings.size(); ++column) {
          cells.add({lesson.name, lesson.mismatches.empty() ? "pass" : "fail", table.title, std::to_string(row + 1),
                     table.headings[column], value_of(table.rows[row].at(column)),
                     std::string(lesson.software ? name(Caveat::software) : "")});
        }
      }
    }
  }
  return cells.csv();
}

}  // namespace twinbench
