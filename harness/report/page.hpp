// A page of HTML, built from the top down. Every argument is plain text unless its name says otherwise.
#pragma once

#include <set>

#include "harness/report/markup.hpp"
#include "harness/report/report.hpp"

namespace twinbench::report {

struct AnnotatedSource {
  SourceText source;
  std::map<uint32_t, std::vector<std::string>> margins;  ///< By line, from 1.
  std::set<uint32_t> marked;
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
  void table(const Table& table);
  /// Sentences that every later table takes along when it is saved.
  void set_table_notes(const std::vector<std::string>& notes);
  /// Side by side where they fit, each with a link that saves it.
  void pictures(const std::vector<Picture>& list);
  /// One command to a line.
  void command(const std::string& lines);
  void sources(const SourceSet& set);
  /// In columns, each with its files one below the other.
  void annotated_sources(const std::vector<std::vector<AnnotatedSource>>& columns);
  /// The twins of a built-in kernel, folded away.
  void twins(const std::string& kernel, const std::string& remark = "");

  /// Shows one of the parts at a time, which the reader chooses by number or with the arrow keys.
  void steps(const std::vector<std::string>& html_parts);

  /// What comes between the two stays hidden until the reader asks for it.
  void fold(const std::string& summary);
  void unfold();

  [[nodiscard]] std::string finish() const;

 private:
  std::string title_;
  std::string header_;
  std::string contents_;
  std::string body_;
  std::string table_notes_;
  std::set<std::string> anchors_;
};

}  // namespace twinbench::report
