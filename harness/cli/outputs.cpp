#include "harness/cli/outputs.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "harness/compare/resume.hpp"
#include "harness/report/lesson_text.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

constexpr std::string_view cut_short = "this run was cut short";

/// Any other ending, such as .txt, promises nothing.
void require_fitting_name(const std::string& flag, const std::string& path) {
  constexpr std::string_view formats =
      " .json .csv .html .htm .md .markdown .svg .svgz .pdf .eps .ps .emf .png .jpg .jpeg .gif .webp .bmp .tif .tiff"
      " .tsv .xls .xlsx .ods .doc .docx .odt .rtf .ppt .pptx .tex .xml .yaml .yml .toml .npy .npz .parquet .h5 .pkl"
      " .gz .bz2 .xz .zst .zip .cu .cuh .comp .glsl .spv .ptx ";
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  const std::string own = flag == "--markdown" ? ".md" : flag == "--latex" ? ".tex" : "." + flag.substr(2);
  const std::string_view promised = ending == ".htm" ? ".html" : ending == ".markdown" ? ".md" : ending.c_str();
  if (promised == own || formats.find(" " + ending + " ") == std::string_view::npos) return;
  throw Error(Failure::usage,
              fmt::format("{} does not write {} files: give {} a name that ends in {}", flag, ending, path, own));
}

bool holds_something(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent) && !std::filesystem::is_empty(path, absent);
}

}  // namespace

Flags output_flags() {
  return {{"--json", "FILE", "Write the results, with every sample"},
          {"--csv", "FILE", "Write the results as rows"},
          {"--html", "FILE", "Write a report with charts"}};
}

std::optional<std::string> reserve_document(const Arguments& arguments, const std::string& flag, OutputUse use) {
  std::optional<std::string> path = arguments.text(flag);
  if (path) {
    reserve_output(*path, use);
    require_fitting_name(flag, *path);
  }
  return path;
}

ResultFiles::ResultFiles(const Arguments& arguments, const std::vector<std::string>& inputs)
    : resuming_(arguments.has("--resume")) {
  for (const std::string& path : inputs) note_input(path);
  const OutputUse use = resuming_ ? OutputUse::update : OutputUse::replace;
  json_ = reserve(arguments, "--json", use);
  csv_ = reserve(arguments, "--csv", OutputUse::replace);
  html_ = reserve(arguments, "--html", OutputUse::replace);
  if (resuming_ && !json_) throw Error(Failure::usage, "--resume needs --json FILE, the results to go on from");
  if (!json_ || is_stream(json_->path)) return;
  partial_ = follow_links(json_->path) + ".partial";
  note_output(partial_, use);
  if (!resuming_ || !json_->occupied) return;
  earlier_ = read_results(json_->path);
  json_->occupied = earlier_->complete;  // An unfinished file grows in place.
}

std::optional<ResultFiles::Output> ResultFiles::reserve(const Arguments& arguments, const std::string& flag,
                                                        OutputUse use) {
  const auto path = reserve_document(arguments, flag, use);
  if (!path) return std::nullopt;
  locks_.emplace_back(*path, FileLock::IfHeld::refuse);
  return Output{*path, !is_stream(*path) && holds_something(*path)};
}

std::optional<Results> ResultFiles::resume(const MachineInfo& now) {
  if (!resuming_) return std::nullopt;
  std::optional<Results> earlier = std::move(earlier_);
  const bool fits = earlier && same_conditions(earlier->machine, now);
  if (holds_something(partial_)) {
    Results newer = read_results(partial_);
    if (!fits) {  // The run that was cut short was replacing the file, and this one finishes that.
      require_same_conditions(newer.machine, now, partial_);
      return newer;
    }
    if (same_conditions(newer.machine, now)) {
      merge(*earlier, newer);
      if (!newer.machine.command.starts_with(earlier->machine.command))
        newer.machine.command = earlier->machine.command + "\n" + newer.machine.command;
      earlier->machine = newer.machine;
    }
  }
  if (earlier) require_same_conditions(earlier->machine, now, json_->path);
  return earlier;
}

bool ResultFiles::may_write(const std::optional<Output>& output, std::string_view unfit) {
  if (!output || !output->occupied || unfit.empty()) return output.has_value();
  message(fmt::format("{} is left as it was, because {}.", output->path, unfit));
  return false;
}

void ResultFiles::write(const Results& results, const std::vector<SourceSet>& sources, const std::string& page) const {
  const std::string_view unfit = !results.complete ? cut_short : !results.ran_anything() ? "nothing ran" : "";
  if (may_write(json_, unfit)) {
    write_whole_file(json_->path, to_json(results));
    std::error_code absent;
    if (unfit.empty()) std::filesystem::remove(partial_, absent);
  } else if (json_ && !results.complete && !results.results.empty()) {
    checkpoint(results);
    message(fmt::format("The rows so far are in {}.", partial_));
  }
  if (may_write(csv_, unfit)) write_whole_file(csv_->path, results_csv(results));
  if (may_write(html_, unfit))
    write_whole_file(html_->path, !page.empty() ? page : results_page({&results, 1}, sources));
}

void ResultFiles::write(std::span<const lessons::LessonResult> lessons, const std::string& command_line,
                        bool complete) const {
  if (lessons.empty()) return;
  const std::string_view unfit = complete ? "" : cut_short;
  if (may_write(json_, unfit)) write_whole_file(json_->path, lessons::to_json(lessons, command_line));
  if (may_write(csv_, unfit)) write_whole_file(csv_->path, lesson_csv(lessons));
  if (may_write(html_, unfit)) write_whole_file(html_->path, lesson_page(lessons, command_line));
}

void ResultFiles::save_unfinished(const Results& results, bool resumable) const {
  try {
    write(results);
    if (const auto path = checkpoint_path(); path && resumable) {
      message(fmt::format("{} has the {} rows so far; add --resume to go on.", *path, results.results.size()));
    }
  } catch (const Error& error) {
    message(std::string("The finished rows were not saved: ") + error.what());
  }
}

void ResultFiles::checkpoint(const Results& results) const {
  if (!partial_.empty()) write_whole_file(*checkpoint_path(), to_json(results));
}

std::optional<std::string> ResultFiles::checkpoint_path() const {
  if (!json_) return std::nullopt;
  return json_->occupied ? partial_ : json_->path;
}

}  // namespace twinbench
