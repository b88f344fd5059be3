// What a lesson returns: plain data, which the terminal, JSON and HTML each print in their own way.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace twinbench::lessons {

struct DataCell {
  std::string text;              ///< As printed. The unit is in the column's heading.
  std::optional<double> number;  ///< Absent for words, and for what could not be measured.
};

/// How to draw a table. The first column is the x axis; a cell without a number is a gap.
struct Chart {
  enum class Kind {
    lines,  ///< Against the first column's numbers.
    bars,   ///< A group for each row, named by the first column's text.
  };
  Kind kind = Kind::bars;
  std::vector<size_t> series;  ///< The columns to draw, each named by its heading. All have one unit.
  std::string y_label;
  bool log_x = false;
  bool log_y = false;
};

struct DataTable {
  std::string title;
  std::vector<std::string> headings;
  std::vector<std::vector<DataCell>> rows;  ///< Each as long as `headings`.
  std::optional<Chart> chart;
};

/// Source text to print as it stands.
struct Listing {
  std::string title;
  std::string path;  ///< Its ending gives the language.
  std::string text;
};

struct LessonResult {
  // The lesson fills these in.
  std::vector<Listing> listings;  ///< Printed before the tables.
  std::vector<DataTable> tables;
  std::vector<std::string> explanation;  ///< Paragraphs, chosen from what was measured.

  // `run_lesson` fills these in.
  std::string name;
  std::string summary;
  std::string question;
  std::vector<std::string> devices;  ///< "CUDA: NVIDIA H100", one for each API that ran.
  bool software = false;             ///< The times are a CPU's, and say nothing about a GPU.
  std::vector<std::string> kernels;  ///< The twins that it ran, named as in a plan: "lessons/strided_read".
  size_t checks = 0;                 ///< The outputs that were compared with the host's answer.
  std::vector<std::string> mismatches;
};

/// One object, as docs/course.md describes it.
std::string to_json(std::span<const LessonResult> lessons, const std::string& command_line);

struct SavedLessons {
  std::vector<LessonResult> lessons;
  std::string command;
};
/// Nothing unless the text is JSON with a list `lessons`. Throws a usage error that names `source` for a broken one.
std::optional<SavedLessons> parse_lessons(std::string_view text, const std::string& source);

}  // namespace twinbench::lessons
