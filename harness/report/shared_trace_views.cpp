#include "harness/report/shared_trace_views.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/report/page.hpp"
#include "harness/report/terminal.hpp"
#include "twinbench/sources.hpp"

namespace twinbench {
namespace {

constexpr const char* cells_legend = "_ is not yet written, and 0×8 is eight zeros";

std::string moment_of(const SharedFrame& frame) {
  if (frame.line == 0) return "at the end";
  return fmt::format("barrier {}, at {}:{}", frame.number, frame.file.substr(frame.file.rfind('/') + 1), frame.line);
}

std::string cells_text(const SharedCells& cells) {
  return cells.count == 1 ? cells.text : fmt::format("{}×{}", cells.text, cells.count);
}

std::string left_out_text(const SharedTrace& trace) { return counted(trace.left_out, "later barrier") + " left out"; }

/// The lines that lead up to a built-in kernel's barrier.
std::string code_before(const SharedFrame& frame) {
  const auto is_its_file = [&](const SourceFile& file) { return file.path.ends_with(frame.file); };
  const auto file = std::ranges::find_if(kernel_sources(), is_its_file);
  if (frame.line == 0 || file == kernel_sources().end()) return "";
  std::vector<std::string_view> lines;
  for (std::string_view rest = file->text; lines.size() < frame.line && !rest.empty();) {
    lines.push_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), lines.back().size() + 1));
  }
  lines.erase(lines.begin(), std::find(lines.rbegin(), lines.rend(), "").base());
  return "<pre class=\"command\">" + report::highlight(lines) + "</pre>";
}

std::string frame_html(const SharedFrame& frame) {
  using report::escape_html;
  std::string html =
      fmt::format("<h3>Step {}, {}: {}</h3>", frame.step + 1, escape_html(frame.kernel), escape_html(moment_of(frame)));
  for (const SharedArray& array : frame.arrays) {
    html += fmt::format(R"(<p class="bold">{}</p><div class="cells">)", escape_html(array.name));
    for (const SharedCells& cells : array.cells) {
      html += fmt::format("<span{}><small>{}</small>{}</span>", cells.changed ? " class=\"changed\"" : "", cells.first,
                          escape_html(cells_text(cells)));
    }
    html += "</div>";
  }
  return html + code_before(frame);
}

}  // namespace

std::string shared_trace_text(const SharedTrace& trace) {
  if (trace.frames.empty()) return "";
  std::string text = fmt::format("the first workgroup's shared memory at each barrier ({})\n", cells_legend);
  const SharedFrame* previous = nullptr;
  for (const SharedFrame& frame : trace.frames) {
    if (previous == nullptr || previous->step != frame.step)
      text += fmt::format("step {}: {}\n", frame.step + 1, frame.kernel);
    previous = &frame;
    std::string arrays;
    for (const SharedArray& array : frame.arrays) {
      if (std::ranges::none_of(array.cells, &SharedCells::changed)) continue;
      arrays += "    " + array.name + ":";
      for (const SharedCells& cells : array.cells)
        arrays += " " + styled(cells_text(cells), cells.changed ? Style::bold : Style::dim);
      arrays += "\n";
    }
    text += "  " + moment_of(frame) + (arrays.empty() ? ": no change\n" : "\n" + arrays);
  }
  return text + (trace.left_out != 0 ? left_out_text(trace) + "\n\n" : "\n");
}

std::string shared_trace_page(const SharedTrace& trace, const std::string& title, const std::string& command_line) {
  report::Page page(title, "The first workgroup's shared memory at each barrier, on the simulator");
  page.command(command_line);
  page.paragraph(
      fmt::format("Choose a number, and then step with the arrow keys. A marked element has changed since "
                  "the barrier before. {}.",
                  cells_legend));
  std::vector<std::string> frames(trace.frames.size());
  std::ranges::transform(trace.frames, frames.begin(), frame_html);
  page.steps(frames);
  if (trace.left_out != 0) page.paragraph(left_out_text(trace) + ".", Style::warning);
  return page.finish();
}

}  // namespace twinbench
