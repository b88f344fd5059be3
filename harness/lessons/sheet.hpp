// What one API measured, as named numbers; and the tables and sentences that lessons make of them.
#pragma once

#include <map>
#include <span>

#include "harness/base/lists.hpp"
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
struct RowKey {
  RowKey(std::vector<DataCell> cells, std::string own_key) : leading(std::move(cells)), key(std::move(own_key)) {}
  RowKey(const char* label, std::string own_key) : RowKey({words(label)}, std::move(own_key)) {}
  std::vector<DataCell> leading;
  std::string key;
};
struct ColumnKey {
  std::string key;
  std::string heading;
};

/// The leading cells under `headings`, then each column once for every sheet that has anything in it.
/// With a `chart`, the first column is drawn: its series and y label are filled in.
DataTable tabulate(Sheets sheets, std::string title, std::vector<std::string> headings, const std::vector<RowKey>& rows,
                   const std::vector<ColumnKey>& columns, std::optional<Chart> chart = Chart{});

/// One figure, from each API that has it.
struct Reading {
  std::string api;  ///< Empty where only one ran, which goes without saying.
  double value = 0;
};
using Readings = std::vector<Reading>;

/// It leaves software devices out, so that nothing is concluded from a CPU's times.
Readings gpu_ratio(Sheets sheets, const std::string& numerator, const std::string& denominator);

/// A lesson's tables and explanation, as it writes them from the sheets.
struct Writeup : LessonResult {
  Sheets sheets;

  [[nodiscard]] Readings count(const std::string& key) const;
  [[nodiscard]] Readings ratio(const std::string& over, const std::string& under) const {
    return gpu_ratio(sheets, over, under);
  }
  /// Vulkan's figure over CUDA's, if both have it from a GPU. It names no API.
  [[nodiscard]] Readings vulkan_over_cuda(const std::string& key) const;

  /// Adds what `tabulate` makes.
  DataTable& table(std::string title, std::vector<std::string> headings, const std::vector<RowKey>& rows,
                   const std::vector<ColumnKey>& columns, std::optional<Chart> chart = Chart{});
  void say(std::string paragraph) { explanation.push_back(std::move(paragraph)); }
  /// Adds a paragraph with the sentence that each API's figure chooses: both, if the APIs disagree. In a sentence, "{}"
  /// stands for the figures that chose it, each with its `unit`, and "{where}" for just their APIs: " in CUDA".
  void conclude(const Readings& figures, double threshold, const std::string& unit, const std::string& at_least,
                const std::string& below);
  /// Adds `sentence`, with the figures in place of "{}", if there are any.
  void remark(const Readings& figures, const std::string& unit, const std::string& sentence);
};

}  // namespace twinbench::lessons
