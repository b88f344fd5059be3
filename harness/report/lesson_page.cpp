// The report of lessons: for each, its charts and tables, then what they show, then its twins.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/report/chart.hpp"
#include "harness/report/lesson_text.hpp"
#include "harness/report/page.hpp"

namespace twinbench {
namespace {

using namespace report;

/// A series that is the only one of its API has that route's look, as in every other report.
std::vector<size_t> looks_of(const lessons::DataTable& table) {
  std::vector<size_t> looks;
  for (const size_t column : table.chart->series) {
    const std::string heading = slug(table.headings.at(column));
    const bool cuda = heading.find("cuda") != std::string::npos;
    const bool vulkan = heading.find("vulkan") != std::string::npos;
    size_t look = cuda != vulkan ? look_of_route(cuda ? "cuda" : "vulkan") : 2;
    while (std::ranges::count(looks, look) != 0) look = std::max<size_t>(look + 1, 2);
    looks.push_back(look);
  }
  return looks;
}

std::vector<std::string> draw(const lessons::LessonResult& lesson, const lessons::DataTable& table, Fit fit) {
  if (!table.chart) return {};
  const std::string provenance = (lesson.devices.empty() ? "" : split(lesson.devices[0], ':').back()) +
                                 (lesson.software ? " (SOFTWARE, not a GPU)" : "");
  const lessons::Chart& plan = *table.chart;
  const std::vector<size_t> looks = looks_of(table);
  const auto measured = [&](size_t column) {
    return std::ranges::any_of(table.rows, [&](const auto& row) { return row.at(column).number.has_value(); });
  };
  if (std::ranges::none_of(plan.series, measured)) return {};

  LineChart lines{table.title, provenance, {table.headings.at(0), plan.log_x}, {plan.y_label, plan.log_y}};
  // A bar's length means nothing on a logarithmic scale, so there a marker stands for it.
  RowChart bars{plan.log_y ? RowChart::Kind::intervals : RowChart::Kind::bars, table.title, provenance, lines.y};
  for (const auto& row : table.rows) {
    const std::string& label = row.at(0).text;
    const bool bare_number = label.find_first_not_of("0123456789") == std::string::npos;
    bars.groups.push_back({bare_number ? table.headings[0] + " " + label : label});
  }
  for (size_t i = 0; i < plan.series.size(); ++i) {
    const size_t column = plan.series[i];
    if (!measured(column)) continue;
    std::string name = table.headings[column];
    if (name.ends_with(" " + plan.y_label))
      name.resize(name.size() - plan.y_label.size() - 1);  // The axis has the unit.
    lines.series.push_back({name, looks[i]});
    for (size_t row = 0; row < table.rows.size(); ++row) {
      const lessons::DataCell& cell = table.rows[row][column];
      if (const auto x = table.rows[row][0].number) lines.series.back().points.push_back({*x, cell.number});
      if (cell.number) bars.groups[row].rows.push_back({name, looks[i], {*cell.number}, cell.text});
    }
  }
  return plan.kind == lessons::Chart::Kind::lines ? lines.svgs(fit) : bars.svgs(fit);
}

void add_lesson(Page& page, const lessons::LessonResult& lesson) {
  page.heading(2, lesson.name);
  page.paragraph(lesson.summary, Style::bold);
  if (!lesson.question.empty()) page.verdict("Ask first: " + lesson.question, Style::plain);
  for (const std::string& mismatch : lesson.mismatches) page.verdict("Wrong output: " + mismatch, Style::bad);
  if (lesson.mismatches.empty() && lesson.checks != 0) {
    page.verdict(fmt::format("The outputs match the host's answers in {0} of {0} checks.", lesson.checks), Style::good);
  }
  if (lesson.software) page.verdict(caveat_sentence(Caveat::software), Style::warning);
  page.set_table_notes(lesson.software ? std::vector{caveat_sentence(Caveat::software)} : std::vector<std::string>{});

  for (const lessons::DataTable& table : lesson.tables) {
    page.heading(3, table.title);
    const std::vector<std::string> svg = draw(lesson, table, Fit::screen);
    if (!svg.empty()) {
      page.pictures({{lesson.name + " " + table.title, svg[0]}});
      page.fold("As a table");
    }
    page.table(as_table(table));
    if (!svg.empty()) page.unfold();
  }

  if (!lesson.explanation.empty()) page.heading(3, "What it shows");
  for (const std::string& paragraph : lesson.explanation) page.paragraph(paragraph);

  if (!lesson.listings.empty() || !lesson.kernels.empty()) page.heading(3, "Sources");
  for (const lessons::Listing& listing : lesson.listings) {
    page.paragraph(listing.title);
    page.sources({{listing.path, listing.text}});
  }
  for (const std::string& kernel : lesson.kernels) {
    // A saved lesson may name a kernel that this build no longer has.
    if (error_of([&] { page.twins(kernel); })) page.paragraph("This build does not have the kernel " + kernel + ".");
  }
}

}  // namespace

std::vector<Picture> lesson_pictures(std::span<const lessons::LessonResult> lessons, Fit fit) {
  std::vector<Picture> pictures;
  for (const lessons::LessonResult& lesson : lessons) {
    for (const lessons::DataTable& table : lesson.tables) {
      for (const std::string& svg : draw(lesson, table, fit))
        pictures.push_back({slug(fmt::format("{:02} {} {}", pictures.size() + 1, lesson.name, table.title)), svg});
    }
  }
  return pictures;
}

std::string lesson_page(std::span<const lessons::LessonResult> lessons, const std::string& command_line) {
  Page page(lessons.size() == 1 ? "Lesson: " + lessons[0].name : "Lessons in CUDA and Vulkan",
            "A twinbench report. " + (lessons.empty() ? "" : join(lessons[0].devices, "; ")));
  for (const lessons::LessonResult& lesson : lessons) add_lesson(page, lesson);
  page.heading(2, "Reproducing");
  page.command(command_line);
  return page.finish();
}

}  // namespace twinbench
