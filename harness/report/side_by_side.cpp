#include "harness/report/side_by_side.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "harness/base/twins.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

constexpr std::string_view divider = " | ";
constexpr std::string_view continuation = "    ~ ";

/// Breaks at the last space that fits, or else wherever the column ends.
std::vector<std::string> wrap(std::string_view line, size_t width) {
  std::vector<std::string> pieces;
  std::string rest(line);
  while (rest.size() > width) {
    const size_t space = rest.rfind(' ', width);
    const bool at_space = space != std::string::npos && space > width / 2;
    pieces.push_back(rest.substr(0, at_space ? space : width));
    rest.replace(0, at_space ? space + 1 : width, continuation);
  }
  pieces.push_back(rest);
  return pieces;
}

Style style_of(std::string_view line, const Phase& phase) {
  if (!phase.title.empty() && line.ends_with(phase.title)) return Style::bold;
  if (line.find("// Differs:") != std::string_view::npos) return Style::warning;
  return line.substr(std::min(line.size(), line.find_first_not_of(' '))).starts_with("//") ? Style::dim : Style::plain;
}

void append_line(std::string& text, const std::vector<Cell>& cells, const std::vector<size_t>& widths) {
  std::vector<std::vector<std::string>> pieces(cells.size());
  size_t height = 0;
  for (size_t side = 0; side < cells.size(); ++side) {
    pieces[side] = wrap(cells[side].text, widths[side]);
    height = std::max(height, pieces[side].size());
  }
  for (size_t row = 0; row < height; ++row) {
    std::string line;
    for (size_t side = 0; side < cells.size(); ++side) {
      const std::string piece = row < pieces[side].size() ? pieces[side][row] : "";
      line.append(side == 0 ? "" : divider).append(styled(piece, piece.empty() ? Style::plain : cells[side].style));
      line.append(widths[side] - piece.size(), ' ');
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
}

std::vector<size_t> column_widths(const std::vector<SourceFile>& files, std::optional<size_t> width) {
  std::vector<size_t> widths;
  for (const SourceFile& file : files) {
    size_t longest = file.path.size();
    for (const Phase& phase : split_phases(file.text)) {
      for (const std::string_view line : phase.lines) longest = std::max(longest, line.size());
    }
    const size_t share = width ? (*width + divider.size()) / files.size() : SIZE_MAX;
    widths.push_back(std::min(longest, std::max(share, least_column_width + divider.size()) - divider.size()));
  }
  return widths;
}

}  // namespace

std::string side_by_side(const std::vector<SourceFile>& files, std::optional<size_t> width) {
  const std::vector<size_t> widths = column_widths(files, width);
  std::vector<std::string_view> texts;
  std::vector<Cell> paths;
  std::vector<Cell> rules;
  for (size_t side = 0; side < files.size(); ++side) {
    texts.push_back(files[side].text);
    paths.emplace_back(std::string(files[side].path), Style::bold);
    rules.emplace_back(std::string(widths[side], '-'), Style::dim);
  }

  std::string text;
  append_line(text, paths, widths);
  std::vector<Cell> gap = rules;
  for (const std::vector<Phase>& row : align_phases(texts)) {
    append_line(text, gap, widths);
    gap.assign(files.size(), {});
    for (size_t i = 0; i < row.front().lines.size(); ++i) {
      std::vector<Cell> cells;
      cells.reserve(row.size());
      for (const Phase& phase : row) cells.emplace_back(std::string(phase.lines[i]), style_of(phase.lines[i], phase));
      append_line(text, cells, widths);
    }
  }
  return text;
}

std::optional<size_t> terminal_width() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

}  // namespace twinbench
