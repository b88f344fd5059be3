#include "harness/cli/figure_files.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "harness/cli/outputs.hpp"
#include "harness/compile/tool_folder.hpp"

namespace twinbench {
namespace {

void require_format(const std::string& format, const std::string& flag) {
  if (format != "svg" && format != "pdf" && format != "png")
    throw Error(Failure::usage, flag + ": a figure is svg, pdf or png, not '" + format + "'");
}

Fit read_fit(const Arguments& arguments, bool is_for_print) {
  const std::string fit = arguments.text("--fit").value_or(is_for_print ? "column" : "");
  if (fit != "column" && fit != "slide" && arguments.has("--fit"))
    throw Error(Failure::usage, "--fit is column or slide, not '" + fit + "'");
  return fit.empty() ? Fit::screen : fit == "slide" ? Fit::slide : Fit::column;
}

/// A column is 3.33 inches wide, at 400 pixels to the inch in a PNG. A slide's PNG is 1920 pixels wide.
std::string converted(const std::string& svg, const std::string& format, Fit fit) {
  if (format == "svg") return svg;
  const compile::ToolFolder folder(
      compile::find_program("rsvg-convert", "install librsvg2-bin and fonts-liberation for PDF and PNG, or write SVG"));
  folder.write("figure.svg", svg);
  const char* width = format == "pdf" ? (fit == Fit::column ? "3.33in" : "10in") : fit == Fit::column ? "1333" : "1920";
  const auto outcome = folder.run({{"--format", format, "--width", width, "--keep-aspect-ratio", "--background-color",
                                    "white", "--output", "figure", "figure.svg"}})[0];
  if (!outcome.succeeded) throw Error(Failure::unavailable, "rsvg-convert failed: " + printable(outcome.messages));
  return folder.read("figure");
}

}  // namespace

Flags figure_flags() {
  return {{"--figure", "FILE", "Write the headline chart, of the first GPU, as .pdf, .svg or .png"},
          {"--figures", "FOLDER", "Write every chart"},
          {"--format", "FORMAT", "For --figures: pdf (default), svg or png"},
          {"--fit", "WHERE", "column (default) or slide; a longer chart is split"},
          {"--svg", "FILE", "Write the headline chart whole, for a screen"},
          {"--svg-dir", "FOLDER", "Write every chart so"}};
}

void write_figures(const Arguments& arguments, const std::function<std::vector<Picture>(Fit)>& draw) {
  namespace fs = std::filesystem;
  if (arguments.has("--format") && !arguments.has("--figures"))
    throw Error(Failure::usage, "--format goes with --figures");
  std::map<fs::path, std::string> files;
  std::vector<std::string> folders;
  for (const std::string flag : {"--svg-dir", "--figures", "--svg", "--figure"}) {
    const auto path = arguments.text(flag);
    if (!path) continue;
    const bool is_folder = flag == "--svg-dir" || flag == "--figures";
    const std::string ending = lower_case(fs::path(*path).extension().string());
    const std::string format = flag == "--figures"  ? arguments.text("--format").value_or("pdf")
                               : flag == "--figure" ? ending.substr(ending.empty() ? 0 : 1)
                                                    : "svg";
    require_format(format, flag);
    const Fit fit = read_fit(arguments, flag.starts_with("--figure"));
    std::vector<Picture> pictures = draw(fit);
    if (pictures.empty()) throw Error(Failure::usage, "nothing in these results was timed, so there is no chart");
    if (is_folder) folders.push_back(*path);
    if (!is_folder) pictures.resize(1);
    for (const Picture& picture : pictures) {
      const std::string file = is_folder ? fmt::format("{}/{}.{}", *path, picture.name, format) : *path;
      files[file] = converted(picture.svg, format, fit);
    }
  }
  if (files.empty() && arguments.has("--fit"))
    throw Error(Failure::usage, "--fit goes with a flag that writes a figure");
  for (const std::string& folder : folders) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) throw Error(Failure::usage, fmt::format("cannot make the folder {}: {}", folder, error.message()));
  }
  // The headline may be named twice: by itself, and as one of a folder's.
  std::set<fs::path> reserved;
  if (const auto path = arguments.text("--svg")) reserved.insert(fs::weakly_canonical(fs::absolute(*path)));
  for (const auto& file : files) {
    if (reserved.insert(fs::weakly_canonical(fs::absolute(file.first))).second) reserve_output(file.first);
  }
  for (const auto& [path, bytes] : files) write_whole_file(path, bytes);
}

}  // namespace twinbench
