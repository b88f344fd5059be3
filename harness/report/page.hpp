// A page of HTML, built from the top down. Every argument is plain text unless its name says otherwise.
#pragma once

#include <set>

#include "harness/report/markup.hpp"
#include "harness/report/report.hpp"

namespace twinbench::report {

struct Figure {
  std::string name;
  std::string svg;
  std::string wide_svg;  ///< If not empty, it takes the other's place where there is room.
};

class Page {
 public:
  Page(std::string title, const std::string& subtitle);

  /// A heading of level 2 also goes into the contents.
  void heading(int level, const std::string& text);
  void paragraph(const std::string& text, Style style = Style::plain);
  /// The sentence that a hurried reader must not miss.
  void verdict(const std::string& text, Style style);
  /// With a link that saves it as Markdown. An empty one is left out.
  void table(const Grid& grid);
  /// Side by side where they fit, each with a link that saves it.
  void figures(const std::vector<Figure>& list);
  /// One command to a line.
  void command(const std::string& lines);
  void sources(const SourceSet& set);
  /// The twins of a built-in kernel, folded away.
  void twins(const std::string& kernel, const std::string& remark = "");

  /// What comes between the two stays hidden until the reader asks for it.
  void fold(const std::string& summary);
  void unfold();

  [[nodiscard]] std::string finish() const;

 private:
  std::string title_;
  std::string header_;
  std::string contents_;
  std::string body_;
  std::set<std::string> anchors_;
};

}  // namespace twinbench::report
