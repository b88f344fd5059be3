#include "harness/report/lesson_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/report/terminal.hpp"

namespace twinbench::lessons {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema = 1;
constexpr double longest_bar = 24;

std::string wrap(const std::string& paragraph, size_t width) {
  std::istringstream stream(paragraph);
  std::string text;
  size_t line_start = 0;
  for (std::string word; stream >> word;) {
    if (text.size() != line_start) {
      const bool fits = text.size() - line_start + 1 + word.size() <= width;
      text += fits ? ' ' : '\n';
      if (!fits) line_start = text.size();
    }
    text += word;
  }
  return text + "\n";
}

/// A terminal's stand-in for a line chart: a bar beside each row, for the first series.
std::vector<std::string> bars(const DataTable& table) {
  std::vector<std::string> drawn(table.rows.size());
  if (!table.chart || table.chart->kind != Chart::Kind::lines) return drawn;
  const auto height = [&](size_t row) { return table.rows[row][table.chart->series.front()].number.value_or(0); };
  double highest = 0;
  for (size_t row = 0; row < drawn.size(); ++row) highest = std::max(highest, height(row));
  for (size_t row = 0; row < drawn.size() && highest > 0; ++row) {
    drawn[row].assign(size_t(std::ceil(longest_bar * height(row) / highest)), '#');
  }
  return drawn;
}

std::string table_text(const DataTable& table, bool with_bars) {
  Table printed = as_table(table);
  printed.columns.emplace_back();
  const std::vector<std::string> drawn = bars(table);
  for (size_t row = 0; row < drawn.size(); ++row)
    printed.rows[row].emplace_back(with_bars ? drawn[row] : "", Style::dim);
  return styled(table.title, Style::bold) + "\n" + printed.render("  ");
}

std::string listing_text(const Listing& listing) {
  std::string text = fmt::format("{} ({})\n", styled(listing.title, Style::bold), listing.path);
  std::istringstream stream(listing.text);
  for (std::string line; std::getline(stream, line);) text += (line.empty() ? "" : "  ") + line + "\n";
  return text;
}

Json table_json(const DataTable& table) {
  Json rows = Json::array();
  for (const std::vector<DataCell>& row : table.rows) {
    Json& cells = rows.emplace_back(Json::array());
    for (const DataCell& cell : row) {
      if (cell.number) {
        cells.push_back(*cell.number);
      } else {
        cells.push_back(cell.text == "-" ? Json() : Json(cell.text));
      }
    }
  }
  return {{"title", table.title}, {"headings", table.headings}, {"rows", rows}};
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
  for (const Listing& listing : findings.listings) blocks.push_back(listing_text(listing));
  for (const DataTable& table : findings.tables) blocks.push_back(table_text(table, !findings.software));
  for (const std::string& paragraph : findings.explanation) blocks.push_back(wrap(paragraph, width));
  std::string checks;
  for (const std::string& mismatch : findings.mismatches) checks += styled("MISMATCH ", Style::bad) + mismatch + "\n";
  blocks.push_back(
      checks + fmt::format("{} of {} checks passed.\n", findings.checks - findings.mismatches.size(), findings.checks));
  return join(blocks, "\n");
}

std::string to_json(std::span<const LessonResult> lessons, const std::string& command_line) {
  Json all = Json::array();
  for (const LessonResult& findings : lessons) {
    Json tables = Json::array();
    for (const DataTable& table : findings.tables) tables.push_back(table_json(table));
    all.push_back({{"name", findings.name},
                   {"status", findings.mismatches.empty() ? "pass" : "fail"},
                   {"devices", findings.devices},
                   {"software_device", findings.software},
                   {"checks", findings.checks},
                   {"mismatches", findings.mismatches},
                   {"tables", tables},
                   {"explanation", findings.explanation}});
  }
  const Json file{{"schema", schema}, {"command", command_line}, {"lessons", all}};
  return file.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace twinbench::lessons
