// Lessons as JSON, for writing and for reading. docs/course.md describes the fields.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/results/lesson_result.hpp"
#include "twinbench/error.hpp"

namespace twinbench::lessons {
namespace {

using LessonJson = nlohmann::ordered_json;

constexpr int lessons_schema = 1;

void require_in_file(bool holds, const std::string& otherwise) {
  if (!holds) throw Error(Failure::usage, otherwise);
}

LessonJson table_json(const DataTable& table) {
  LessonJson json{{"title", table.title},
                  {"headings", table.headings},
                  {"rows", LessonJson::array()},
                  {"printed", LessonJson::array()}};
  for (const std::vector<DataCell>& row : table.rows) {
    LessonJson& cells = json["rows"].emplace_back(LessonJson::array());
    LessonJson& texts = json["printed"].emplace_back(LessonJson::array());
    for (const DataCell& cell : row) {
      cells.push_back(cell.number ? LessonJson(*cell.number) : cell.text == "-" ? LessonJson() : LessonJson(cell.text));
      texts.push_back(cell.text);
    }
  }
  if (const auto& chart = table.chart) {
    json["chart"] = {{"kind", chart->kind == Chart::Kind::lines ? "lines" : "bars"},
                     {"series", chart->series},
                     {"y_label", chart->y_label},
                     {"log_x", chart->log_x},
                     {"log_y", chart->log_y}};
  }
  return json;
}

DataTable read_table(const LessonJson& json) {
  DataTable table{json.at("title"), json.at("headings")};
  for (const LessonJson& values : json.at("rows")) {
    require_in_file(values.size() == table.headings.size() && !values.empty(),
                    "a row of '" + table.title + "' does not fit its headings");
    std::vector<DataCell>& row = table.rows.emplace_back();
    for (const LessonJson& value : values) {
      DataCell& cell = row.emplace_back();
      if (value.is_number()) cell.number = value.get<double>();
      cell.text = json.contains("printed")
                      ? json["printed"].at(table.rows.size() - 1).at(row.size() - 1).get<std::string>()
                  : cell.number     ? fmt::format("{:.10g}", *cell.number)
                  : value.is_null() ? "-"
                                    : value.get<std::string>();
    }
  }
  if (!json.contains("chart")) return table;
  const LessonJson& chart = json["chart"];
  table.chart = Chart{chart.at("kind") == "lines" ? Chart::Kind::lines : Chart::Kind::bars, chart.at("series"),
                      chart.at("y_label"), chart.at("log_x"), chart.at("log_y")};
  const std::vector<size_t>& series = table.chart->series;
  require_in_file(!series.empty() && std::ranges::max(series) < table.headings.size(),
                  "the chart of '" + table.title + "' draws a column that it does not have");
  return table;
}

LessonResult read_lesson(const LessonJson& json) {
  LessonResult lesson{.explanation = json.at("explanation"),
                      .name = json.at("name"),
                      .summary = json.value("summary", ""),
                      .question = json.value("question", ""),
                      .devices = json.at("devices"),
                      .software = json.at("software_device"),
                      .kernels = json.value("kernels", std::vector<std::string>{}),
                      .checks = json.at("checks"),
                      .mismatches = json.at("mismatches")};
  for (const LessonJson& table : json.at("tables")) lesson.tables.push_back(read_table(table));
  for (const LessonJson& listing : json.value("listings", LessonJson::array()))
    lesson.listings.push_back({listing.at("title"), listing.at("path"), listing.at("text")});
  return lesson;
}

}  // namespace

std::string to_json(std::span<const LessonResult> lessons, const std::string& command_line) {
  const auto dumped = [](const LessonJson& json) {
    return json.dump(-1, ' ', false, LessonJson::error_handler_t::replace);
  };
  std::string text =
      fmt::format("{{\n  \"schema\": {},\n  \"command\": {},\n  \"lessons\": [", lessons_schema, dumped(command_line));
  for (const LessonResult& lesson : lessons) {
    LessonJson json{{"name", lesson.name},           {"summary", lesson.summary},
                    {"question", lesson.question},   {"status", lesson.mismatches.empty() ? "pass" : "fail"},
                    {"devices", lesson.devices},     {"software_device", lesson.software},
                    {"checks", lesson.checks},       {"mismatches", lesson.mismatches},
                    {"tables", LessonJson::array()}, {"explanation", lesson.explanation},
                    {"kernels", lesson.kernels}};
    for (const DataTable& table : lesson.tables) json["tables"].push_back(table_json(table));
    for (const Listing& listing : lesson.listings)
      json["listings"].push_back({{"title", listing.title}, {"path", listing.path}, {"text", listing.text}});
    text += (&lesson == lessons.data() ? "\n    " : ",\n    ") + dumped(json);
  }
  return text + "\n  ]\n}\n";
}

std::optional<SavedLessons> parse_lessons(std::string_view text, const std::string& source) {
  constexpr int deepest = 32;
  const auto keeps = [](int depth, LessonJson::parse_event_t event, const LessonJson& value) {
    return depth < deepest && (event != LessonJson::parse_event_t::key || value != "results");
  };
  const LessonJson file = LessonJson::parse(text, keeps, false);
  if (!file.contains("lessons")) return std::nullopt;
  try {
    require_in_file(file.at("schema") == lessons_schema,
                    fmt::format("this version reads lessons of schema {}", lessons_schema));
    SavedLessons saved{{}, file.at("command")};
    for (const LessonJson& lesson : file["lessons"]) saved.lessons.push_back(read_lesson(lesson));
    return saved;
  } catch (const std::exception& error) {
    throw Error(Failure::usage,
                fmt::format("{} is not a file of lessons that can be read: {:.300}", source, error.what()));
  }
}

}  // namespace twinbench::lessons
