#include "harness/lessons/sheet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/machine/machine.hpp"

namespace twinbench::lessons {
namespace {

std::string api_name(const Sheet& sheet) { return std::string(title(sheet.device.api)); }

template <class Figure>
Readings collect(Sheets sheets, Figure figure) {
  Readings found;
  for (const Sheet& sheet : sheets) {
    const double value = figure(sheet);
    if (std::isfinite(value)) found.push_back({sheets.size() > 1 ? api_name(sheet) : "", value});
  }
  return found;
}

/// "2.0× in CUDA and 1.9× in Vulkan", for a `unit` of "×".
std::string spell(const Readings& figures, const std::string& unit) {
  if (figures.size() == 2 && number(figures[0].value).text == number(figures[1].value).text) {
    return number(figures[0].value).text + unit + " in both APIs";
  }
  std::string text;
  for (const Reading& figure : figures) {
    text += (text.empty() ? "" : " and ") + number(figure.value).text + unit;
    if (!figure.api.empty()) text += " in " + figure.api;
  }
  return text;
}

std::string fill_in(std::string sentence, const Readings& figures, const std::string& unit) {
  if (figures.empty()) return {};
  const auto fill = [&](std::string_view gap, const std::string& text) {
    if (const size_t at = sentence.find(gap); at != std::string::npos) sentence.replace(at, gap.size(), text);
  };
  const std::string api = figures.size() > 1 ? "both APIs" : figures.front().api;
  fill("{}", spell(figures, unit));
  fill("{where}", api.empty() ? "" : " in " + api);
  return sentence;
}

DataCell to_three_figures(double value) {
  const int decimals = value == 0 ? 0 : std::clamp(2 - int(std::floor(std::log10(std::abs(value)))), 0, 6);
  return {fmt::format("{:.{}f}", value, decimals), value};
}

/// A time that happens to be whole is printed like the others of its column.
void match_decimals(DataTable& table) {
  const auto fractional = [](const std::vector<DataCell>& row) {
    return row.back().number && row.back().text.find('.') != std::string::npos;
  };
  if (std::none_of(table.rows.begin(), table.rows.end(), fractional)) return;
  for (std::vector<DataCell>& row : table.rows) {
    if (row.back().number) row.back() = to_three_figures(*row.back().number);
  }
}

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

}  // namespace

double Sheet::operator[](const std::string& key) const {
  const auto found = numbers.find(key);
  return found == numbers.end() ? missing : found->second;
}

std::string Sheet::text(const std::string& key) const {
  const auto found = texts.find(key);
  return found == texts.end() ? "" : found->second;
}

std::string Sheet::label() const { return api_name(*this) + (device.software ? " (software)" : ""); }

DataCell number(double value) {
  if (!std::isfinite(value)) return words("-");
  return value == std::round(value) ? DataCell{fmt::format("{:.0f}", value), value} : to_three_figures(value);
}

DataTable tabulate(Sheets sheets, std::string title, std::vector<std::string> headings, const std::vector<RowKey>& rows,
                   const std::vector<ColumnKey>& columns, std::optional<Chart> chart) {
  DataTable table{std::move(title), std::move(headings)};
  for (const RowKey& row : rows) table.rows.push_back(row.leading);
  for (const ColumnKey& column : columns) {
    for (const Sheet& sheet : sheets) {
      const auto key = [&](const RowKey& row) { return row.key + " " + column.key; };
      const auto measured = [&](const RowKey& row) {
        return sheet.numbers.contains(key(row)) || sheet.texts.contains(key(row));
      };
      if (std::none_of(rows.begin(), rows.end(), measured)) continue;
      if (chart && &column == &columns.front()) chart->series.push_back(table.headings.size());
      table.headings.push_back(sheet.label() + (column.heading.empty() ? "" : " " + column.heading));
      for (size_t i = 0; i < rows.size(); ++i) {
        const std::string text = sheet.text(key(rows[i]));
        table.rows[i].push_back(text.empty() ? number(sheet[key(rows[i])]) : words(text));
      }
      match_decimals(table);
    }
  }
  if (chart && !chart->series.empty()) {
    chart->y_label = columns.front().heading;
    table.chart = std::move(chart);
  }
  return table;
}

DataTable& Writeup::table(std::string title, std::vector<std::string> headings, const std::vector<RowKey>& rows,
                          const std::vector<ColumnKey>& columns, std::optional<Chart> chart) {
  return tables.emplace_back(tabulate(sheets, std::move(title), std::move(headings), rows, columns, std::move(chart)));
}

Readings Writeup::count(const std::string& key) const {
  return collect(sheets, [&](const Sheet& sheet) { return sheet[key]; });
}

Readings gpu_ratio(Sheets sheets, const std::string& numerator, const std::string& denominator) {
  return collect(sheets, [&](const Sheet& sheet) {
    return sheet.device.software ? missing : sheet[numerator] / sheet[denominator];
  });
}

Readings Writeup::vulkan_over_cuda(const std::string& key) const {
  const Readings both =
      collect(sheets, [&](const Sheet& sheet) { return sheet.device.software ? missing : sheet[key]; });
  return both.size() == 2 ? Readings{{"", both[1].value / both[0].value}} : Readings{};
}

void Writeup::conclude(const Readings& figures, double threshold, const std::string& unit, const std::string& at_least,
                       const std::string& below) {
  Readings high;
  Readings low;
  for (const Reading& figure : figures) (figure.value >= threshold ? high : low).push_back(figure);
  const std::string first = fill_in(at_least, high, unit);
  const std::string second = fill_in(below, low, unit);
  const std::string paragraph = first + (first.empty() || second.empty() ? "" : " ") + second;
  if (!paragraph.empty()) say(paragraph);
}

void Writeup::remark(const Readings& figures, const std::string& unit, const std::string& sentence) {
  if (!figures.empty()) say(fill_in(sentence, figures, unit));
}

}  // namespace twinbench::lessons
