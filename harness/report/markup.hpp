// Text in HTML, Markdown and LaTeX. Whatever a user wrote stays text in each.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/report/table.hpp"

namespace twinbench::report {

/// Fit for the text or a quoted attribute of HTML and SVG.
std::string escape_html(std::string_view text);
std::string escape_markdown(std::string_view text);
/// A size such as 2^20 becomes a power.
std::string escape_latex(std::string_view text);
/// A bulleted list, after an empty line; or nothing.
std::string markdown_list(const std::vector<std::string>& items);
/// The words of `text`, with as many on each line as `fits` allows.
std::vector<std::string> wrap_words(std::string_view text, const std::function<bool(const std::string&)>& fits);
/// Letters, digits and dashes only.
std::string slug(std::string_view text);
/// In the page's style sheet.
std::string class_of(Style style);

/// CUDA, GLSL or C++ as HTML, with its comments, keywords and numbers marked.
std::string highlight(const std::vector<std::string_view>& lines);

}  // namespace twinbench::report
