#include "harness/report/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/report/markup.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// The headings, then the rows.
std::vector<std::vector<Cell>> lines_of(const Table& table) {
  std::vector<std::vector<Cell>> lines(1);
  for (const Column& column : table.columns) lines[0].emplace_back(column.heading, Style::dim);
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  return lines;
}

size_t characters_in(std::string_view utf8) {
  return size_t(std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string csv_field(const Cell& cell) {
  const bool looks_like_formula = !cell.number && cell.text.find_first_of("=+-@\t\r") == 0;
  std::string text = (looks_like_formula ? "'" : "") + cell.text;
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

}  // namespace

std::vector<Column> columns_of(std::string_view headings) {
  std::vector<Column> columns;
  for (const std::string& heading : split(headings, '|'))
    columns.push_back({heading.substr(heading.starts_with('>') ? 1 : 0), heading.starts_with('>')});
  return columns;
}

void Table::add(std::vector<Cell> row) {
  row.resize(columns.size());
  rows.push_back(std::move(row));
}

Table& Table::drop(std::string_view heading, std::optional<std::string_view> usual) {
  const auto i = size_t(std::ranges::find(columns, heading, &Column::heading) - columns.begin());
  if (i == columns.size()) return *this;
  if (usual && !std::ranges::all_of(rows, [&](const auto& row) { return row.at(i).text == *usual; })) return *this;
  for (std::vector<Cell>& row : rows) row.at(i) = {};
  return *this;
}

std::vector<size_t> Table::filled_columns() const {
  std::vector<size_t> filled;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (std::ranges::any_of(rows, [i](const auto& row) { return !row[i].text.empty(); })) filled.push_back(i);
  }
  return filled;
}

std::string Table::render(std::string_view indent) const {
  const std::vector<size_t> filled = filled_columns();
  std::vector<std::vector<Cell>> lines = lines_of(*this);
  if (std::ranges::all_of(filled, [&](size_t i) { return columns[i].heading.empty(); })) lines.erase(lines.begin());
  std::vector<size_t> widths(columns.size());
  for (std::vector<Cell>& line : lines) {
    for (const size_t i : filled) {
      line[i].text = printable(line[i].text);
      widths[i] = std::max(widths[i], characters_in(line[i].text));
    }
  }
  std::string text;
  for (const std::vector<Cell>& line : lines) {
    text += indent;
    for (const size_t i : filled) {
      const std::string padding(widths[i] - characters_in(line[i].text), ' ');
      const std::string cell = styled(line[i].text, line[i].style);
      text += (columns[i].numeric ? padding + cell : cell + padding) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

std::string Table::markdown() const {
  const std::vector<size_t> filled = filled_columns();
  std::vector<std::vector<Cell>> lines = lines_of(*this);
  std::vector<Cell>& alignments = *lines.emplace(lines.begin() + 1);
  for (const Column& column : columns) alignments.emplace_back(column.numeric ? "--:" : "---");
  std::string text;
  for (const std::vector<Cell>& line : lines) {
    for (const size_t i : filled) text += "| " + report::escape_markdown(line[i].text) + " ";
    text += filled.empty() ? "" : "|\n";
  }
  return text;
}

std::string Table::html() const {
  constexpr size_t prose_above = 32;  // Characters; shorter cells never wrap.
  const std::vector<size_t> filled = filled_columns();
  std::string text = "<table><thead><tr>";
  for (const size_t i : filled) {
    text += fmt::format("<th{}>{}</th>", columns[i].numeric ? " class=\"figure\"" : "",
                        report::escape_html(columns[i].heading));
  }
  text += "</tr></thead><tbody>\n";
  for (const std::vector<Cell>& row : rows) {
    text += "<tr>";
    for (const size_t i : filled) {
      std::string classes = columns[i].numeric ? " figure" : row[i].text.size() > prose_above ? " prose" : "";
      if (row[i].style != Style::plain) classes += " " + report::class_of(row[i].style);
      text += fmt::format("<td{}>{}</td>", classes.empty() ? "" : " class=\"" + classes.substr(1) + "\"",
                          report::escape_html(row[i].text));
    }
    text += "</tr>\n";
  }
  return text + "</tbody></table>";
}

std::string Table::csv() const {
  std::string text;
  for (const std::vector<Cell>& line : lines_of(*this)) {
    for (size_t i = 0; i < line.size(); ++i) text += csv_field(line[i]) + (i + 1 < line.size() ? "," : "\n");
  }
  return text;
}

std::string Table::json() const {
  using nlohmann::ordered_json;
  std::vector<std::string> objects;
  for (const std::vector<Cell>& row : rows) {
    ordered_json object;
    for (size_t i = 0; i < columns.size(); ++i) {
      const Cell& cell = row[i];
      object[columns[i].heading] = !cell.number        ? ordered_json(cell.text)
                                   : cell.text.empty() ? ordered_json()
                                                       : ordered_json::parse(cell.text);
    }
    objects.push_back("\n  " + object.dump(-1, ' ', false, ordered_json::error_handler_t::replace));
  }
  return "[" + join(objects, ",") + "\n]\n";
}

Cell status_cell(Status status) {
  return {std::string(name(status)),
          std::array{Style::good, Style::bad, Style::warning, Style::bad}.at(size_t(status))};
}

}  // namespace twinbench
