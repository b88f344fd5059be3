// Charts as SVG. Every series is named or has its own shape, so that colour is never the only key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/report/report.hpp"

namespace twinbench::report {

struct Axis {
  std::string label;
  bool logarithmic = false;
  std::optional<double> rule;  ///< A value to draw a dashed line at.
  std::string rule_label;
};

/// A look is a colour, a shape and a kind of line. The routes keep theirs in every chart.
size_t look_of_route(const std::string& route);

/// Named values along one axis, in groups.
struct RowChart {
  enum class Kind { bars, intervals, samples };
  struct Row {
    std::string name;
    size_t look = 0;
    std::vector<double> values;  ///< A bar's length; a middle, and its low and high ends if known; or every sample.
    std::string text;            ///< Written at its right.
  };
  struct Group {
    std::string label;
    std::string remark;
    std::vector<Row> rows;
  };

  Kind kind = Kind::bars;
  std::string title;
  std::string subtitle;
  Axis axis;
  std::vector<Group> groups;
  std::vector<std::string> footnotes;

  [[nodiscard]] bool empty() const;
  /// A group without rows is left out. A narrow chart stays legible on a phone, and in one column of a paper.
  [[nodiscard]] std::string svg(bool wide = false) const;
  /// One, or as many as it takes to fit. They share their scale.
  [[nodiscard]] std::vector<std::string> svgs(Fit fit) const;

 private:
  /// Returns the height too.
  [[nodiscard]] std::pair<std::string, double> draw(std::vector<Group> shown, bool wide) const;
};

struct LineChart {
  struct Point {
    double x = 0;
    std::optional<double> y;  ///< Absent for a gap.
    std::string marks;        ///< Of footnotes, written above it.
    std::optional<std::pair<double, double>> interval;
  };
  struct Series {
    std::string name;
    size_t look = 0;
    std::vector<Point> points;
  };

  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::vector<std::string> footnotes;

  [[nodiscard]] bool empty() const { return series.empty(); }
  [[nodiscard]] std::string svg(bool wide = false) const;
  [[nodiscard]] std::vector<std::string> svgs(Fit fit) const { return {svg(fit == Fit::slide)}; }
};

}  // namespace twinbench::report
