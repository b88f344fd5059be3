// Results and lessons as documents. A page is one file of HTML that runs no script and fetches nothing.
#pragma once

#include <span>

#include "harness/results/lesson_result.hpp"
#include "harness/results/results.hpp"

namespace twinbench {

struct SourceText {
  std::string path;
  std::string text;
};

/// Sources that are shown side by side, aligned by their numbered phase comments if they have the same ones.
using SourceSet = std::vector<SourceText>;

/// Built-in kernels are found by the rows' names; `sources` are a user's own.
std::string results_page(std::span<const Results> runs, const std::vector<SourceSet>& sources = {});
/// Under each title, sources side by side.
std::string sources_page(const std::string& title, const std::vector<std::pair<std::string, SourceSet>>& parts);
/// For each GPU, a row for each case: the times, and each API's ratio to the vendor's library or else to a copy.
std::string results_markdown(std::span<const Results> runs);

/// The rows, without samples.
std::string results_csv(const Results& results);

/// A chart for a column or a slide is split where it would be too tall for one.
enum class Fit { screen, column, slide };

struct Picture {
  std::string name;
  std::string svg;
  std::string wide_svg;  ///< If not empty, it takes the other's place where there is room.
};
/// Every chart of the page, in its widest form and under a name that is fit for a file and unlike any other's.
/// The headline comes first; there are none if nothing was timed.
std::vector<Picture> results_pictures(std::span<const Results> runs, Fit fit = Fit::screen);

std::string lesson_page(std::span<const lessons::LessonResult> lessons, const std::string& command_line);
std::vector<Picture> lesson_pictures(std::span<const lessons::LessonResult> lessons, Fit fit);
/// A line for each cell of each table, since no two tables have the same columns.
std::string lesson_csv(std::span<const lessons::LessonResult> lessons);

}  // namespace twinbench
