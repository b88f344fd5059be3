#include "harness/report/lesson_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <sstream>

#include "harness/report/markup.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench::lessons {
namespace {

constexpr double longest_bar = 24;

std::string wrap(const std::string& paragraph, size_t width) {
  return join(report::wrap_words(paragraph, [width](const std::string& line) { return line.size() <= width; }), "\n") +
         "\n";
}

/// A terminal's stand-in for a line chart is a bar beside each row, for the first series.
std::string table_text(const DataTable& table, bool with_bars) {
  Table printed = as_table(table);
  if (with_bars && table.chart && table.chart->kind == Chart::Kind::lines) {
    const auto height = [&](const auto& row) { return row[table.chart->series.front()].number.value_or(0); };
    double highest = DBL_MIN;
    for (const auto& row : table.rows) highest = std::max(highest, height(row));
    printed.columns.emplace_back();
    for (size_t i = 0; i < table.rows.size(); ++i) {
      const double length = std::ceil(longest_bar * std::max(height(table.rows[i]), 0.0) / highest);
      printed.rows[i].emplace_back(std::string(size_t(length), '#'), Style::dim);
    }
  }
  return styled(table.title, Style::bold) + "\n" + printed.render("  ");
}

std::string listing_text(const Listing& listing) {
  std::string text = fmt::format("{} ({})\n", styled(listing.title, Style::bold), listing.path);
  std::istringstream stream(listing.text);
  for (std::string line; std::getline(stream, line);) text += (line.empty() ? "" : "  ") + line + "\n";
  return text;
}

}  // namespace

Table as_table(const DataTable& table) {
  Table printed({}, table.title);
  for (size_t i = 0; i < table.headings.size(); ++i) {
    const auto has_number = [&](const std::vector<DataCell>& row) { return row.at(i).number.has_value(); };
    printed.columns.push_back({table.headings[i], std::ranges::any_of(table.rows, has_number)});
  }
  for (const std::vector<DataCell>& row : table.rows) {
    printed.rows.emplace_back();
    for (const DataCell& cell : row) printed.rows.back().emplace_back(cell.text);
  }
  return printed;
}

std::string to_text(const LessonResult& findings, size_t width) {
  std::vector<std::string> blocks{wrap(styled(findings.name, Style::bold) + ": " + findings.summary, width) +
                                  join(findings.devices, "\n") + "\n"};
  if (!findings.question.empty()) blocks.push_back(wrap("Ask first: " + findings.question, width));
  for (const Listing& listing : findings.listings) blocks.push_back(listing_text(listing));
  for (const DataTable& table : findings.tables) blocks.push_back(table_text(table, !findings.software));
  for (const std::string& paragraph : findings.explanation) blocks.push_back(wrap(paragraph, width));
  std::string checks;
  for (const std::string& mismatch : findings.mismatches) checks += styled("MISMATCH ", Style::bad) + mismatch + "\n";
  blocks.push_back(
      checks + fmt::format("{} of {} checks passed.\n", findings.checks - findings.mismatches.size(), findings.checks));
  return join(blocks, "\n");
}

}  // namespace twinbench::lessons
