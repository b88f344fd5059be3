// Text and tables as LaTeX.
#include <fmt/core.h>

#include <regex>

#include "harness/report/markup.hpp"

namespace twinbench {

std::string report::escape_latex(std::string_view text) {
  static const std::map<char, std::string> commands{{'\\', "\\textbackslash{}"},
                                                    {'^', "\\textasciicircum{}"},
                                                    {'~', "\\textasciitilde{}"},
                                                    {'<', "\\textless{}"},
                                                    {'>', "\\textgreater{}"},
                                                    {'|', "\\textbar{}"},
                                                    {'[', "{[}"},
                                                    {']', "{]}"},
                                                    {'*', "{*}"},
                                                    {'-', "-{}"}};
  const std::string plain = printable(text);
  std::string escaped;
  for (size_t i = 0; i < plain.size(); ++i) {
    const char c = plain[i];
    const bool is_lone_hyphen = c == '-' && plain[i + 1] != '-';  // Two would make a dash.
    if (commands.contains(c) && !is_lone_hyphen) {
      escaped += commands.at(c);
    } else {
      escaped.append(std::string_view("#$%&_{}").find(c) != std::string_view::npos ? "\\" : "") += c;
    }
  }
  static const std::regex power(R"(\b2\\textasciicircum\{\}(\d{1,2})\b)");
  return std::regex_replace(escaped, power, "$$2^{$1}$$");
}

std::string Table::latex() const {
  constexpr size_t rows_on_page = 50;
  const std::vector<size_t> filled = filled_columns();
  std::string alignments;
  std::vector<std::string> headings;
  for (const size_t i : filled) {
    alignments += columns[i].numeric ? 'r' : 'l';
    headings.push_back(report::escape_latex(columns[i].heading));
  }
  std::string text = "% Needs \\usepackage{booktabs,graphicx}.\n";
  for (size_t first = 0; first < rows.size(); first += rows_on_page) {
    text += fmt::format(
        "\\begin{{table*}}\n\\centering\\small\n\\caption{{{}{}}}\n\\sbox0{{\\begin{{tabular}}{{{}}}\n\\toprule\n{} "
        "\\\\\n\\midrule\n",
        report::escape_latex(title), first == 0 ? "" : " Continued.", alignments, join(headings, " & "));
    for (size_t row = first; row < std::min(rows.size(), first + rows_on_page); ++row) {
      for (const size_t i : filled)
        text += report::escape_latex(rows[row][i].text) + (i == filled.back() ? " \\\\\n" : " & ");
    }
    text +=
        "\\bottomrule\n\\end{tabular}}%\n\\ifdim\\wd0>\\textwidth\\resizebox{\\textwidth}{!}{\\usebox0}"
        "\\else\\usebox0\\fi\n\\end{table*}\n";
  }
  return text;
}

}  // namespace twinbench
