#include "harness/report/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "harness/report/markup.hpp"

namespace twinbench::report {
namespace {

constexpr double narrow_width = 400;
constexpr double wide_width = 780;
constexpr double margin = 12;
constexpr double text_size = 12;

struct Ink {
  const char* name;
  const char* light;
  const char* dark;
  const char* dashes = "none";
  const char* shape = "";  ///< A path from the marker's centre.
};
constexpr Ink paper{"paper", "#ffffff", "#161b22"};
constexpr Ink ink{"ink", "#1c2128", "#e6edf3", "4 2"};
constexpr Ink faint{"faint", "#59616b", "#9fa8b3"};
constexpr Ink grid_ink{"grid", "#dde1e6", "#333b45"};

// The hues are Okabe and Ito's, which stay apart under the common kinds of colour blindness.
constexpr std::array<Ink, 6> looks{{
    {"a", "#0072b2", "#56b4e9", "none", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"},
    {"b", "#d55e00", "#f0a030", "6 3", "m0-5l4.8 8.4h-9.6z"},
    {"c", "#59616b", "#b4bcc6", "2 3", "m-3.4-3.4h6.8v6.8h-6.8z"},
    {"d", "#b8548f", "#e59cc6", "8 3 2 3", "m0-5l5 5l-5 5l-5-5z"},
    {"e", "#00855f", "#3cc9a0", "12 3", "m0 5l4.8-8.4h-9.6z"},
    {"f", "#8a7400", "#f0e442", "4 5", "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z"},
}};

Ink ink_of(size_t look) { return looks.at(look % looks.size()); }

/// An estimate that errs on the wide side, since the reader's font is not known.
double width_of(std::string_view text, double size = text_size) {
  double ems = 0;
  for (const char c : text) ems += (c & 0xc0) == 0x80 ? 0 : c >= 'A' && c <= 'Z' ? 0.72 : c == ' ' ? 0.3 : 0.56;
  return ems * size;
}

std::string shortened(std::string text, double room) {
  if (width_of(text) <= room) return text;
  text.resize(std::min<size_t>(text.size(), 400));
  while (!text.empty() && width_of(text) + text_size > room) {
    while (text.size() > 1 && (text.back() & 0xc0) == 0x80) text.pop_back();
    text.pop_back();
  }
  return text + "…";
}

std::vector<std::string> wrapped(const std::string& text, double room, double size) {
  auto lines = wrap_words(text, [&](const std::string& line) { return width_of(line, size) <= room; });
  for (std::string& line : lines) line = shortened(line, room * text_size / size);  // One word may be too long.
  return lines;
}

/// Colours are attributes, which every program that opens SVG honours; a style sheet only overrides them in the dark.
class Canvas {
 public:
  Canvas(double width, const std::string& title, const std::string& subtitle) : width_(width), title_(title) {
    constexpr double title_size = 14;
    for (const std::string& line : wrapped(title, width - 2 * margin, title_size + 1)) {
      text(margin, y += 18, line, ink, "start", R"( font-size="14" font-weight="bold")");
    }
    for (const std::string& line : wrapped(subtitle, width - margin, text_size - 1)) text(margin, y += 16, line, faint);
    y += 10;
  }

  void text(double x, double baseline, const std::string& content, Ink colour, const char* anchor = "start",
            std::string_view more = "") {
    if (content.empty()) return;
    body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="tb-{}" fill="{}" text-anchor="{}"{}>{}</text>)", x,
                         baseline, colour.name, colour.light, anchor, more, escape_html(content));
  }
  void fill(const std::string& path, Ink colour) {
    body_ += fmt::format(R"(<path d="{}" class="tb-{}" fill="{}"/>)", path, colour.name, colour.light);
  }
  void stroke(const std::string& path, Ink colour, double width, const char* dashes = "none",
              std::string_view more = "") {
    body_ += fmt::format(
        R"(<path d="{}" class="tb-{}-line" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}"{}/>)", path,
        colour.name, colour.light, width, dashes, more);
  }
  void dashed(const std::string& path, Ink colour, double width) { stroke(path, colour, width, colour.dashes); }
  void marker(double x, double at, Ink colour) { fill(fmt::format("M{:.1f} {:.1f}{}", x, at, colour.shape), colour); }

  [[nodiscard]] std::string finish(const std::vector<std::string>& footnotes) {
    for (const std::string& footnote : footnotes) {
      y += 4;
      for (const std::string& line : wrapped(footnote, width_ - 2 * margin, text_size))
        text(margin, y += 15, line, faint);
    }
    std::vector<Ink> inks{paper, ink, faint, grid_ink};
    inks.insert(inks.end(), looks.begin(), looks.end());
    std::string dark;
    for (const Ink& colour : inks)
      dark += fmt::format(".tb-{0}{{fill:{1}}}.tb-{0}-line{{stroke:{1}}}", colour.name, colour.dark);
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" role="img" )"
        R"(font-family="Helvetica, Arial, sans-serif" font-size="12"><title>{2}</title>)"
        R"(<style>@media screen and (prefers-color-scheme:dark){{{3}}}</style>)"
        R"(<rect width="{0}" height="{1}" rx="6" class="tb-paper" fill="{4}"/>{5}</svg>)"
        "\n",
        width_, std::ceil(y + margin), escape_html(title_), dark, paper.light, body_);
  }

  double y = 6;  ///< The bottom of what has been drawn.

 private:
  double width_;
  std::string title_;
  std::string body_;
};

std::string raised(int power) {
  constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text;
  for (const char c : std::to_string(power)) text += c == '-' ? "⁻" : digits.at(size_t(c - '0'));
  return text;
}

/// From values to positions, with round ticks.
class Scale {
 public:
  Scale(const Axis& axis, std::vector<double> values, bool from_zero, double start, double end)
      : logarithmic_(axis.logarithmic), start_(start), end_(end) {
    if (axis.rule) values.push_back(*axis.rule);
    std::erase_if(values, [&](double value) { return !shows(value); });
    if (values.empty()) values = {1};
    low_ = std::ranges::min(values);
    high_ = std::ranges::max(values);
    const double room = std::max(std::abs(end - start) / 48, 2.0);  // For this many ticks.
    // Across less than a doubling, or two, round values make better ticks on either kind of axis.
    if (logarithmic_ && high_ > 3 * low_) {
      const bool binary =
          std::ranges::all_of(values, [](double value) { return value == std::exp2(std::round(std::log2(value))); });
      choose_powers(binary || high_ < 100 * low_ ? 2 : 10, room);
    } else {
      if (from_zero && !logarithmic_) low_ = std::min(low_, 0.0);
      choose_multiples(room);
    }
  }

  [[nodiscard]] bool shows(double value) const { return std::abs(value) < 1e30 && (!logarithmic_ || value > 1e-30); }
  [[nodiscard]] double operator()(double value) const {
    const double held = std::clamp(value, low_, high_);
    const double share = logarithmic_ ? std::log(held / low_) / std::log(high_ / low_) : (held - low_) / (high_ - low_);
    return start_ + share * (end_ - start_);
  }

  struct Tick {
    double value;
    std::string text;
  };
  std::vector<Tick> ticks;

 private:
  void choose_powers(double base, double room) {
    const int first = int(std::floor(std::log2(low_) / std::log2(base) + 1e-9));
    const int last = int(std::ceil(std::log2(high_) / std::log2(base) - 1e-9));
    low_ = std::pow(base, first);
    high_ = std::pow(base, last);
    const int step = int(std::bit_ceil(unsigned(std::ceil((last - first) / room))));
    const bool plain = high_ <= 1e4 && low_ >= 1e-3;
    for (int power = first; power <= last; ++power) {
      const double value = std::pow(base, power);
      if (power % step == 0)
        ticks.push_back({value, plain ? fmt::format("{:g}", value) : fmt::format("{}{}", base, raised(power))});
    }
  }

  void choose_multiples(double room) {
    const double least_span = std::max(std::abs(high_) * 0.02, logarithmic_ ? 0 : 1e-6);
    if (high_ - low_ < least_span) {
      high_ += least_span / 2;
      low_ -= low_ == 0 ? 0 : least_span / 2;
    }
    const double unit = std::pow(10, std::floor(std::log10((high_ - low_) / room)));
    double step = unit;
    for (const double factor : {2.0, 2.5, 5.0, 10.0}) step = (high_ - low_) / step > room ? unit * factor : step;
    const int first = std::max(int(std::floor(low_ / step)), logarithmic_ ? 1 : INT32_MIN);
    const int last = int(std::ceil(high_ / step));
    for (int i = first; i <= last; ++i) ticks.push_back({i * step, fmt::format("{:g}", i * step)});
    low_ = std::min(low_, first * step);
    high_ = last * step;
  }

  bool logarithmic_;
  double start_;
  double end_;
  double low_ = 0;
  double high_ = 1;
};

std::string vertical(double x, double top, double bottom) {
  return fmt::format("M{:.1f} {:.1f}V{:.1f}", x, top, bottom);
}
std::string horizontal(double y, double left, double right) {
  return fmt::format("M{:.1f} {:.1f}H{:.1f}", left, y, right);
}

void draw_x_axis(Canvas& canvas, const Scale& scale, const Axis& axis, double middle, double width) {
  for (const Scale::Tick& tick : scale.ticks) canvas.text(scale(tick.value), canvas.y + 15, tick.text, faint, "middle");
  canvas.y += 17;
  for (const std::string& line : wrapped(axis.label, width - 2 * margin, text_size)) {
    const double half = width_of(line) / 2;
    canvas.text(std::max(half, std::min(middle, width - half)), canvas.y += 15, line, faint, "middle");
  }
}

void draw_row(Canvas& canvas, RowChart::Kind kind, const RowChart::Row& row, const Scale& scale, double y) {
  const std::vector<double>& values = row.values;
  if (values.empty() || !scale.shows(values[0])) return;
  const Ink colour = ink_of(row.look);
  if (kind == RowChart::Kind::bars) {
    const double base = scale(0);
    canvas.fill(fmt::format("M{:.1f} {:.1f}H{:.1f}v12H{:.1f}z", base, y - 6, scale(values[0]) + 0.5, base), colour);
  } else if (kind == RowChart::Kind::intervals) {
    if (values.size() == 3) {
      const double low = scale(values[1]);
      const double high = scale(values[2]);
      canvas.stroke(horizontal(y, low, high) + vertical(low, y - 4, y + 4) + vertical(high, y - 4, y + 4), colour, 1.5);
    }
    canvas.marker(scale(values[0]), y, colour);
  } else {
    std::string dots;
    for (size_t i = 0; i < values.size(); ++i)
      dots += fmt::format("M{:.1f} {:.0f}h.1", scale(values[i]), y - 5 + double(i * 7 % 11));
    canvas.stroke(dots, colour, 3, "none", R"( stroke-linecap="round" opacity="0.7")");
  }
}

}  // namespace

size_t look_of_route(const std::string& route) {
  constexpr std::array routes{"cuda", "vulkan", "vendor", "fragment"};
  return std::ranges::find(routes, route) - routes.begin();
}

bool RowChart::empty() const {
  return std::ranges::all_of(groups, [](const Group& group) { return group.rows.empty(); });
}

std::string RowChart::svg(bool wide) const { return draw(groups, wide).first; }

std::vector<std::string> RowChart::svgs(Fit fit) const {
  if (fit == Fit::screen) return {svg()};
  const bool wide = fit == Fit::slide;
  // A slide is 16 by 9, and a column's chart leaves room on a page for its caption.
  const double most_height = wide ? wide_width * 9 / 16 : 2.4 * narrow_width;
  std::vector<std::string> pages;
  std::vector<Group> page;
  for (const Group& group : groups) {
    for (const Row& row : group.rows) {
      std::vector<Group> longer = page;
      if (&row == group.rows.data() || longer.empty()) longer.push_back({group.label, group.remark});
      longer.back().rows.push_back(row);
      if (!page.empty() && draw(longer, wide).second > most_height) {
        // A group that has only just begun moves to the next page whole.
        std::vector<Group> next{longer.back()};
        const bool moves = longer.size() > 1;
        longer.pop_back();
        pages.push_back(draw(moves ? longer : page, wide).first);
        if (!moves) next[0].rows = {row};
        longer = next;
      }
      page = longer;
    }
  }
  pages.push_back(draw(page, wide).first);
  return pages;
}

std::pair<std::string, double> RowChart::draw(std::vector<Group> shown, bool wide) const {
  std::erase_if(shown, [](const Group& group) { return group.rows.empty(); });
  constexpr double row_height = 17;
  const double width = wide ? wide_width : narrow_width;
  std::vector<double> values;
  double labels = 0;
  double names = 0;
  double texts = 0;
  for (const Group& group : groups) {
    if (wide && !group.rows.empty())
      labels = std::max({labels, width_of(group.label, text_size + 1), width_of(group.remark)});
    for (const Row& row : group.rows) {
      values.insert(values.end(), row.values.begin(), row.values.end());
      names = std::max(names, width_of(row.name));
      texts = std::max(texts, width_of(row.text));
    }
  }
  labels = std::min(labels, 0.34 * width);
  names = std::min(names, 0.3 * narrow_width);
  texts = std::min(texts, 0.4 * narrow_width);
  const double left = margin + labels + names + 10;
  const double right = width - margin - texts - 10;
  const Scale scale(axis, values, kind == Kind::bars, left, right);

  Canvas canvas(width, title, subtitle);
  for (const Group& group : shown) {
    const char* const bold = R"( font-weight="bold")";
    if (wide) {
      canvas.text(margin, canvas.y + 13, shortened(group.label, labels), ink, "start", bold);
      canvas.text(margin, canvas.y + 13 + row_height, shortened(group.remark, labels), faint);
    } else if (!group.label.empty()) {
      const double room = width - 2 * margin;
      const std::string label = shortened(group.label, room);
      canvas.text(margin, canvas.y + 12, label, ink, "start", bold);
      if (width_of(label + group.remark) > room) canvas.y += group.remark.empty() ? 0 : row_height;
      canvas.text(width - margin, canvas.y + 12, shortened(group.remark, room), faint, "end");
      canvas.y += row_height;
    }
    const double top = canvas.y;
    const double bottom =
        top + row_height * double(std::max<size_t>(group.rows.size(), wide && !group.remark.empty() ? 2 : 1));
    std::string lines;
    for (const Scale::Tick& tick : scale.ticks) lines += vertical(scale(tick.value), top, bottom);
    canvas.stroke(lines, grid_ink, 1);
    for (const Row& row : group.rows) {
      const double middle = canvas.y + row_height / 2;
      canvas.text(left - 8, middle + 4, shortened(row.name, names), ink, "end");
      draw_row(canvas, kind, row, scale, middle);
      canvas.text(width - margin, middle + 4, shortened(row.text, texts), ink, "end");
      canvas.y += row_height;
    }
    if (axis.rule) canvas.dashed(vertical(scale(*axis.rule), top - 2, bottom + 2), ink, 1.2);
    canvas.y = bottom + (&group == &shown.back() ? 0 : wide ? 12 : group.label.empty() ? 0 : 6);
  }
  draw_x_axis(canvas, scale, axis, (left + right) / 2, width);
  std::string text = canvas.finish(footnotes);
  return {std::move(text), canvas.y + margin};
}

std::string LineChart::svg(bool wide) const {
  const double width = wide ? wide_width : narrow_width;
  constexpr double left = 58;
  const double right = width - 22;
  constexpr double plot_height = 200;
  Canvas canvas(width, title, subtitle);

  double key = margin;
  // Returns the middle of the sample of the line.
  const auto add_to_key = [&](const std::string& name, Ink colour, double thickness) {
    if (key > margin && key + 32 + width_of(name) > width) {
      key = margin;
      canvas.y += 17;
    }
    canvas.text(key + 30, canvas.y + 9, shortened(name, width - 50), ink);
    canvas.dashed(horizontal(canvas.y + 5, key, key + 26), colour, thickness);
    return std::exchange(key, key + 42 + width_of(name)) + 13;
  };
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& line : series) {
    const double middle = add_to_key(line.name, ink_of(line.look), 1.8);
    canvas.marker(middle, canvas.y + 5, ink_of(line.look));
    for (const Point& point : line.points) {
      xs.push_back(point.x);
      if (point.y) ys.push_back(*point.y);
      if (point.interval) ys.insert(ys.end(), {point.interval->first, point.interval->second});
    }
  }
  if (y.rule && !y.rule_label.empty()) add_to_key(y.rule_label, ink, 1.2);

  const double top = canvas.y + 26;
  const double bottom = top + plot_height;
  const Scale across(x, xs, false, left, right);
  const Scale up(y, ys, true, bottom, top);
  std::string lines;
  for (const Scale::Tick& tick : across.ticks) lines += vertical(across(tick.value), top, bottom);
  for (const Scale::Tick& tick : up.ticks) {
    lines += horizontal(up(tick.value), left, right);
    canvas.text(left - 7, up(tick.value) + 4, tick.text, faint, "end");
  }
  canvas.stroke(lines, grid_ink, 1);
  canvas.text(0, 0, shortened(y.label, plot_height + 60), faint, "middle",
              fmt::format(" transform=\"translate(15 {}) rotate(-90)\"", (top + bottom) / 2));
  if (y.rule) canvas.dashed(horizontal(up(*y.rule), left, right), ink, 1.2);

  std::vector<std::array<double, 3>> marked;  // Marks that would overprint these are left out.
  for (const Series& line : series) {
    std::string path;
    bool joined = false;
    for (const Point& point : line.points) {
      const bool shown = point.y && across.shows(point.x) && up.shows(*point.y);
      if (shown) {
        path += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', across(point.x), up(*point.y));
        if (point.interval)
          canvas.stroke(vertical(across(point.x), up(point.interval->first), up(point.interval->second)),
                        ink_of(line.look), 1.2);
        canvas.marker(across(point.x), up(*point.y), ink_of(line.look));
        const std::array place{across(point.x), up(*point.y) - 7, width_of(point.marks) / 2};
        const auto collides = [&](const auto& other) {
          return std::abs(other[0] - place[0]) < other[2] + place[2] && std::abs(other[1] - place[1]) < text_size + 2;
        };
        if (!point.marks.empty() && std::ranges::none_of(marked, collides)) {
          canvas.text(place[0], place[1], point.marks, ink_of(line.look), "middle");
          marked.push_back(place);
        }
      }
      joined = shown;
    }
    canvas.dashed(path, ink_of(line.look), 1.8);
  }
  canvas.y = bottom + 2;
  draw_x_axis(canvas, across, x, (left + right) / 2, width);
  return canvas.finish(footnotes);
}

}  // namespace twinbench::report
