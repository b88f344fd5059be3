#include <fmt/core.h>

#include "harness/report/report.hpp"

namespace twinbench {
namespace {

std::string value_of(const lessons::Cell& cell) {
  if (cell.number) return fmt::format("{}", *cell.number);
  return cell.text == "-" ? "" : csv_field(cell.text);  // A dash stands for what could not be measured.
}

}  // namespace

std::string lesson_csv(std::span<const lessons::Findings> lessons) {
  std::string text = "lesson,status,table,row,column,value\n";
  for (const lessons::Findings& lesson : lessons) {
    for (const lessons::Table& table : lesson.tables) {
      for (size_t row = 0; row < table.rows.size(); ++row) {
        for (size_t column = 0; column < table.headings.size(); ++column) {
          text += fmt::format("{},{},{},{},{},{}\n", csv_field(lesson.name),
                              lesson.mismatches.empty() ? "pass" : "fail", csv_field(table.title), row + 1,
                              csv_field(table.headings[column]), value_of(table.rows[row].at(column)));
        }
      }
    }
  }
  return text;
}

}  // namespace twinbench
