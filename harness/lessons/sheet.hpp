// What one API measured, as named numbers; and the tables and sentences that lessons make of them.
#pragma once

#include <map>
#include <span>

#include "harness/results/lesson_result.hpp"
#include "twinbench/capabilities.hpp"

namespace twinbench::lessons {

struct Sheet {
  Capabilities device;
  std::map<std::string, double> numbers;
  std::map<std::string, std::string> texts;

  /// NaN if it was not measured.
  [[nodiscard]] double operator[](const std::string& key) const;
  /// Empty if it was not measured.
  [[nodiscard]] std::string text(const std::string& key) const;
  /// "CUDA", "Vulkan" or "Vulkan (software)"
  [[nodiscard]] std::string label() const;
};

/// One for each API that ran, CUDA's first.
using Sheets = std::span<const Sheet>;

/// Whole numbers in full, others to three figures or more; NaN as a dash.
DataCell number(double value);
inline DataCell words(std::string text) { return {std::move(text), {}}; }

/// The cell of a row and a column is the sheet's number, or text, named "ROW_KEY COLUMN_KEY".
struct Row {
  std::vector<DataCell> leading;
  std::string key;
};
struct Column {
  std::string key;
  std::string heading;
};

/// The leading cells under `headings`, then each column once for every sheet that has anything in it.
/// With a `chart`, the first column is drawn: its series and y label are filled in.
DataTable tabulate(Sheets sheets, std::string title, std::vector<std::string> headings, const std::vector<Row>& rows,
                   const std::vector<Column>& columns, std::optional<Chart> chart = Chart{});

/// One figure, from each API that has it.
struct Reading {
  std::string api;  ///< Empty where only one ran, which goes without saying.
  double value = 0;
};
using Readings = std::vector<Reading>;

Readings readings(Sheets sheets, const std::string& key);
/// These two leave software devices out, so that nothing is concluded from a CPU's times.
Readings gpu_readings(Sheets sheets, const std::string& key);
Readings gpu_ratio(Sheets sheets, const std::string& numerator, const std::string& denominator);

/// Vulkan's figure over CUDA's, if both have it from a GPU. It names no API.
Readings vulkan_over_cuda(Sheets sheets, const std::string& key);

/// "2.0× in CUDA and 1.9× in Vulkan", for a `unit` of "×".
std::string spell(const Readings& figures, const std::string& unit);

/// Two sentences, of which a figure chooses one. In each, "{}" stands for the figures that chose it, and
/// "{where}" for just their APIs: " in CUDA".
struct Conclusion {
  double threshold = 0;
  std::string unit;
  std::string at_least;
  std::string below;
};

/// Adds a paragraph with the sentence that each API's figure chooses: both, if the APIs disagree.
void conclude(LessonResult& findings, const Readings& figures, const Conclusion& conclusion);
/// Adds `sentence`, with the figures in place of "{}", if there are any.
void remark(LessonResult& findings, const Readings& figures, const std::string& unit, const std::string& sentence);

}  // namespace twinbench::lessons
