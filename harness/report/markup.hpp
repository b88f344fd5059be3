// Text and tables in HTML and Markdown. Whatever a user wrote stays text in both.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/report/terminal.hpp"

namespace twinbench::report {

/// Fit for the text or a quoted attribute of HTML and SVG.
std::string escape(std::string_view text);
std::string escape_markdown(std::string_view text);
/// Letters, digits and dashes only.
std::string slug(std::string_view text);
/// In the page's style sheet.
std::string class_of(Style style);

/// A column with nothing in it is left out.
struct Grid {
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;  ///< Each as long as `columns`.

  [[nodiscard]] std::string html() const;
  [[nodiscard]] std::string markdown() const;
};

/// CUDA, GLSL or C++ as HTML, with its comments, keywords and numbers marked.
std::string highlight(const std::vector<std::string_view>& lines);

}  // namespace twinbench::report
