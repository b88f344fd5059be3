// Labels, and results as CSV.
#include "harness/results/results.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace twinbench {
namespace {

template <class Map>
std::string assignments(const Map& values) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const auto& [key, value] : values) items.push_back(fmt::format("{}={}", key, value));
  return join(items, " ");
}

std::string measured(double figure) { return figure > 0 ? fmt::format("{:.3f}", figure) : ""; }

}  // namespace

std::string_view name(Status status) { return std::array{"pass", "fail", "unsupported", "error"}.at(size_t(status)); }

Cell status_cell(Status status) {
  return {std::string(name(status)),
          std::array{Style::good, Style::bad, Style::warning, Style::bad}.at(size_t(status))};
}

Cell time_cell(const Result* row) {
  if (row == nullptr) return {};
  return row->timing ? format_time(row->timing->median_us) : status_cell(row->status);
}

std::string Subject::label() const {
  static const Options usual{{"op", "sum"}, {"boundary", "clamp"}, {"steps", "1"}, {"index-type", "u32"}};
  std::string text = fmt::format("{} {} {}", algorithm, type, format_shape(shape));
  for (const auto& [option, value] : options) {
    if (usual.contains(option) && usual.at(option) == value) continue;
    text += value == "true" ? ", " + option : fmt::format(", {} {}", option, value);
  }
  return input.empty() || input == "uniform" ? text : fmt::format("{}, {} input", text, input);
}

double Result::gbps() const { return timing && timing->median_us > 0 ? double(bytes) / timing->median_us / 1000 : 0; }

bool Results::ran_anything() const {
  const bool reference_only = std::ranges::all_of(results, [](const Result& row) { return row.route == "cpu"; });
  return std::ranges::any_of(results, [&](const Result& row) {
    return (row.status == Status::pass || row.status == Status::fail) && (reference_only || row.route != "cpu");
  });
}

std::string csv_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0)
    text = fmt::format("'{}", text);  // or a spreadsheet would run it as a formula
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

std::string to_csv(const Results& results) {
  std::string text =
      "algorithm,variant,route,type,shape,status,bytes,median_us,gbps,copy_us,scratch_bytes,passes,input,options,"
      "library,settings,flags,reason\n";
  for (const Result& row : results.results) {
    const Subject& subject = row.subject;
    std::vector<std::string> fields{subject.algorithm,
                                    row.variant,
                                    row.route,
                                    subject.type,
                                    to_string(subject.shape),
                                    std::string(name(row.status)),
                                    std::to_string(row.bytes),
                                    row.timing ? fmt::format("{:.12g}", row.timing->median_us) : "",
                                    measured(row.gbps()),
                                    measured(row.copy_us),
                                    std::to_string(row.scratch_bytes),
                                    std::to_string(row.passes),
                                    subject.input,
                                    assignments(subject.options),
                                    row.library,
                                    assignments(row.settings),
                                    row.timing ? join(row.timing->flags, " ") : "",
                                    row.reason};
    for (std::string& field : fields) field = csv_field(field);
    text += join(fields, ",") + "\n";
  }
  return text;
}

}  // namespace twinbench
