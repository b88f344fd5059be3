// twinbench run: a user's own arrays through every route, checked.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/numbers.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/cli/array_text.hpp"
#include "harness/cli/flags.hpp"
#include "harness/report/shared_trace_views.hpp"
#include "harness/report/terminal.hpp"
#include "harness/run/run.hpp"

namespace twinbench {
namespace {

InputRequest read_input_request(const Arguments& arguments) {
  InputRequest request{.words = {arguments.positionals.begin() + 1, arguments.positionals.end()}};
  if (const auto type = arguments.text("--type")) request.reading.type = parse_task_type(*type);
  for (const ReadingOption& option : reading_options()) {
    const std::string flag = "--" + std::string(option.name);
    for (const std::string& value : option.placeholder == "LIST" ? arguments.list(flag) : arguments.texts({flag})) {
      option.set(request.reading, value);
    }
  }
  if (arguments.has("--shape") && arguments.has("--size")) {
    throw Error(Failure::usage, "--size is another name for --shape here; give one of them");
  }
  for (const std::string& shape : arguments.list(arguments.has("--shape") ? "--shape" : "--size")) {
    request.shapes.push_back(parse_shape(shape));
  }
  return request;
}

/// The files of --output, which takes the first result, and of --output-NAME, which takes a later one by its last word.
class Destinations {
 public:
  /// Refuses a path that cannot be written.
  explicit Destinations(const Arguments& arguments) {
    for (const char* flag : {"--output", "--output-values", "--output-indices"}) {
      const auto path = arguments.text(flag);
      if (!path) continue;
      if (*path != "-") {
        format_for_writing(*path);
        reserve_output(*path);
      } else if (takes_standard_output()) {
        throw Error(Failure::usage, "only one result can go to standard output");
      }
      files_.push_back({flag, *path});
    }
  }

  /// Refuses a flag that names no result, and a format that cannot hold its result.
  void assign(const Algorithm& algorithm, const std::vector<Operand>& results) {
    for (File& file : files_) {
      const auto flag_of = [&](size_t i) {
        return i == 0 ? "--output" : "--output-" + results[i].name.substr(results[i].name.rfind(' ') + 1);
      };
      while (file.result < results.size() && flag_of(file.result) != file.flag) ++file.result;
      if (file.result == results.size()) {
        throw Error(Failure::usage, fmt::format("{} of these inputs has nothing for {}", algorithm.name, file.flag));
      }
      if (file.path != "-") require_storable(file.path, results[file.result].type, results[file.result].shape);
    }
  }

  [[nodiscard]] bool any() const { return !files_.empty(); }
  [[nodiscard]] bool takes_standard_output() const { return std::ranges::count(files_, "-", &File::path) != 0; }

  void write(const Arrays& results, const std::string& origin) const {
    for (const File& file : files_) {
      const Array& array = results[file.result];
      if (file.path == "-") {
        print(encode_array(array, "standard output.txt").head);
        continue;
      }
      write_array(file.path, array, message);
      message(fmt::format("wrote {} ({}) from {}", file.path, format_array_kind(array.type(), array.shape()), origin));
    }
  }

 private:
  struct File {
    std::string flag;
    std::string path;
    size_t result = 0;
  };
  std::vector<File> files_;
};

std::string format_run(const Algorithm& algorithm, const RunResult& run, bool with_answer) {
  const std::vector<Result>& rows = run.results.results;
  std::string text;
  if (run.trace) {
    text = fmt::format("{} {} on {}, step by step (_ is not yet written)\n{}\n", algorithm.name, rows[0].variant,
                       rows[0].route, format_trace(*run.trace));
    text += shared_trace_text(run.shared_trace);
  }
  Table table({{"route"}, {"variant"}, {"status"}, {"notes"}});
  std::string faults;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Result& row = rows[i];
    table.add({row.route, row.variant, status_cell(row.status),
               row.status == Status::pass ? join(row.notes, "; ") : row.reason});
    if (!run.faults[i].empty()) faults += fmt::format("\n{} {}:\n{}", row.route, row.variant, run.faults[i]);
  }
  text += fmt::format("{} of {} on {}\n{}{}", algorithm.name, format_array_kind(run.input.type, run.input.shape),
                      rows[0].route == name(Route::cpu) ? "the CPU" : run.results.machine.gpu, table.render(), faults);
  for (size_t i = 0; with_answer && i < run.answer.size(); ++i) {
    const Array& array = run.answer[i];
    text += fmt::format("\n{} ({}):\n{}", run.outputs[i].name, format_array_kind(array.type(), array.shape()),
                        format_array(array));
  }
  return text;
}

int exit_code_of(const RunResult& run) {
  const auto any = [&](Status status) { return std::ranges::count(run.results.results, status, &Result::status) != 0; };
  if (any(Status::error)) return exit_device;
  if (any(Status::fail) || run.validation_messages != 0) return exit_mismatch;
  return run.answer.empty() ? exit_usage : exit_ok;
}

int run(const Arguments& arguments) {
  const Algorithm& algorithm = find_algorithm(arguments.positionals.front());
  const bool trace = arguments.has("--trace");
  RunRequest request{
      .algorithm = &algorithm,
      .variants = read_variants(arguments, algorithm, {&algorithm}, trace ? algorithm.variants.at(0).name : "tuned"),
      .options = read_options(arguments, {&algorithm}),
      .inputs = read_input_request(arguments),
      .machine = read_machine(arguments),
      .settings = read_settings(arguments),
      .tuning_file = arguments.text("--tuning"),
      .trace = trace};
  const ResultFiles result_files(arguments);
  Destinations destinations(arguments);
  request.on_planned = [&](const std::vector<Operand>& outputs) { destinations.assign(algorithm, outputs); };

  RunResult run = run_algorithm(request, *arguments.backends, terminal_progress());
  record_command(run.results.machine, arguments);
  if (const auto setting = unused_setting(request.settings, run.results)) {
    message("--set " + *setting + " had no effect: no plan that ran has that setting");
  }
  // Files first: a reader of standard output that has left must not cost them.
  const std::string title = algorithm.name + " " + request.variants.at(0)->name;
  result_files.write(run.results, {},
                     run.shared_trace.frames.empty() ? "" : shared_trace_page(run.shared_trace, title, arguments.line));
  if (!run.answer.empty()) destinations.write(run.answer, run.answer_route);
  const std::string report = format_run(algorithm, run, !destinations.takes_standard_output());
  destinations.takes_standard_output() ? message(report.substr(0, report.size() - 1)) : print(report);
  if (run.answer.empty()) {
    message(std::string("no device gave a right result") + (destinations.any() ? ", so nothing was written" : ""));
  }
  return exit_code_of(run);
}

Flags own_flags() {
  Flags flags{{"--output", "FILE",
               "Write the result: .npy, .csv, .tsv, .txt, .xyz, .ply, .png, .pgm or .bin; - prints it alone"},
              {"--output-values", "FILE", "Write the values that sort carried along"},
              {"--output-indices", "FILE", "Write the indices that neighbors found; --output takes the offsets"},
              {"--trace", "",
               "Print the buffers after each step of a tiny input, and on the simulator shared memory (default "
               "variant: the plainest)"},
              {"--type", "TYPE",
               "Read the data as i32, u32, i64, u64, f32, f64 or, for matmul, f16 (default: the file's; integer sums "
               "take 64 bits)"},
              {"--shape", "LIST", "The extents of each input, such as 480x640"},
              {"--size", "LIST", "The same as --shape"}};
  for (const ReadingOption& option : reading_options()) {
    flags.push_back({"--" + std::string(option.name), std::string(option.placeholder), std::string(option.help)});
  }
  return flags;
}

}  // namespace

Command run_command() {
  return {"run",
          "Your own data through every available route, checked",
          {"twinbench run unique 0 2 5 3 3 7 4 4 5 3 2 2 1 1 0 2 --trace",
           "twinbench run add a.npy b.npy --output sum.npy", "twinbench run reduce prices.csv --column price --op max",
           "twinbench run stencil photo.png --steps 8 --output soft.png",
           "twinbench run transpose matrix.bin --type f32 --shape 480x640 --output -"},
          {"ALGORITHM INPUT...", "Each input is a file, - for standard input, or values such as 1,2,3", 2,
           Positionals::many, algorithm_names()},
          own_flags() + option_flags(true) + variant_flags() + setting_flags() + tuning_flags() + machine_flags() +
              output_flags(),
          run};
}

}  // namespace twinbench
