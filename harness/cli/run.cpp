// twinbench run: a user's own arrays through every route, checked.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/numbers.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/cli/flags.hpp"
#include "harness/measure/fit.hpp"
#include "harness/measure/saved_tuning.hpp"
#include "harness/report/terminal.hpp"
#include "harness/run/display.hpp"
#include "harness/run/inputs.hpp"
#include "names.hpp"

namespace twinbench {
namespace {

std::optional<Type> read_type(const Arguments& arguments, const std::string& flag) {
  const auto text = arguments.text(flag);
  return text ? std::optional(parse_type(*text)) : std::nullopt;
}

/// The types that the first variant takes, less those that the others do not, as long as any are left.
std::vector<Type> common_types(const std::vector<const Variant*>& variants) {
  std::vector<Type> types = variants.front()->types;
  for (const Variant* variant : variants) {
    std::vector<Type> shared = types;
    std::erase_if(shared, [&](Type type) { return std::ranges::count(variant->types, type) == 0; });
    if (!shared.empty()) types = shared;
  }
  return types;
}

InputRequest read_input_request(const Arguments& arguments) {
  InputRequest request{.words = {arguments.positionals.begin() + 1, arguments.positionals.end()},
                       .reading = {.type = read_type(arguments, "--type"), .on_note = message},
                       .value_type = read_type(arguments, "--values"),
                       .index_type = read_type(arguments, "--index-type")};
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

/// The first output is the result. A later one is part of it too, unless it is a lone count or flag.
std::vector<Operand> results_among(std::vector<Operand> operands) {
  std::erase_if(operands, [](const Operand& operand) { return !operand.output; });
  operands.erase(
      std::find_if(operands.begin() + 1, operands.end(), [](const Operand& operand) { return operand.shape.empty(); }),
      operands.end());
  return operands;
}

/// The files of --output, which takes the first result, and of --output-NAME, which takes a later one by its last word.
class Destinations {
 public:
  /// Refuses a path that cannot be written.
  explicit Destinations(const Arguments& arguments) {
    std::vector<std::string> paths = arguments.texts({"--json", "--csv", "--html"});
    for (const char* flag : {"--output", "--output-values", "--output-indices"}) {
      const auto path = arguments.text(flag);
      if (!path) continue;
      if (*path != "-") {
        format_for_writing(*path);
        paths.push_back(*path);
      } else if (takes_standard_output()) {
        throw Error(Failure::usage, "only one result can go to standard output");
      }
      files_.push_back({flag, *path});
    }
    require_own_paths(paths);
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
      message(fmt::format("wrote {} ({}) from {}", file.path, describe(array), origin));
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

/// One trial on each contender in turn. It keeps the first right answer, and compares the later ones with that.
class Runner {
 public:
  Runner(const Arguments& arguments, const Algorithm& algorithm, const Trial& trial)
      : algorithm_(algorithm),
        trial_(trial),
        saved_(arguments.text("--tuning"), terminal_progress()),
        settings_(read_settings(arguments)),
        subject_{algorithm.name, std::string(name(trial.task().type)), trial.task().shape, "",
                 describe_options(algorithm, trial.task())} {}

  Plan plan_for(const Contender& contender) {
    // The host's part was checked before the reference was worked out.
    const Room room{contender.device->free_bytes(), ~uint64_t{0}};
    const Capabilities& device = contender.device->capabilities();
    const Tuning tuning = saved_.settings(device, algorithm_, *contender.variant, trial_.task(), settings_);
    results.machine.tuning = saved_.path_in_use();
    return plan_within(room, algorithm_, *contender.variant, trial_.task(), device, tuning);
  }

  void run(const Contender& contender) {
    Result result = row_for(contender.route, contender.variant->name);
    try {
      const Plan plan = plan_for(contender);
      for (const Setting& setting : plan.settings) result.settings[setting.name] = setting.value;
      result.passes = plan.steps.size();
      result.scratch_bytes = plan.scratch_bytes + plan.native_bytes;
      judge(trial_.run(*contender.device, plan), contender, result);
    } catch (const Error& error) {
      if (error.failure() == Failure::usage) throw;
      result.status = error.failure() == Failure::device ? Status::error : Status::unsupported;
      result.reason = error.what();
    }
    results.results.push_back(std::move(result));
  }

  /// The reference stands in for an answer only if no device was asked.
  void add_reference(bool as_answer) {
    results.results.push_back(row_for(Route::cpu, "reference"));
    if (!as_answer) return;
    answer.emplace();
    for (const Expected& output : trial_.expected()) answer->push_back(output.values.clone());
    origin = "cpu";
  }

  [[nodiscard]] std::string table() const {
    Table table({{"route"}, {"variant"}, {"status"}, {"notes"}});
    for (const Result& result : results.results) {
      table.add({result.route, result.variant, status_cell(result.status),
                 result.status == Status::pass ? join(result.notes, "; ") : result.reason});
    }
    return table.render() + faults_;
  }

  [[nodiscard]] int exit_code(uint64_t validation_messages) const {
    const auto any = [&](Status status) { return std::ranges::count(results.results, status, &Result::status) != 0; };
    if (any(Status::error)) return exit_device;
    if (any(Status::fail) || validation_messages != 0) return exit_mismatch;
    return answer ? exit_ok : exit_usage;
  }

  Results results;
  std::optional<Arrays> answer;
  std::string origin;  ///< The route that gave the answer.

 private:
  [[nodiscard]] Result row_for(Route route, const std::string& variant) const {
    return {.subject = subject_, .variant = variant, .route = std::string(name(route)), .bytes = trial_.useful_bytes()};
  }

  void judge(Outcome outcome, const Contender& contender, Result& result) {
    if (!outcome.verdict.passed()) {
      result.status = Status::fail;
      result.reason = outcome.verdict.summary();
      faults_ += fmt::format("\n{} {}:\n{}", result.route, result.variant, outcome.verdict.report());
      return;
    }
    if (const uint64_t flushed = outcome.verdict.flushed(); flushed != 0) {
      result.notes.push_back(fmt::format("subnormals were flushed to zero in {} elements", flushed));
    }
    if (!answer) {
      answer = std::move(outcome.outputs);
      origin = result.route;
      first_ = contender;
      return;
    }
    const Difference apart = difference(*answer, outcome.outputs);
    result.notes.push_back(fmt::format("against {} {}: {}", origin, first_.variant->name, apart.summary()));
    if (first_.route == Route::cuda && contender.route == Route::vulkan && first_.variant == contender.variant) {
      results.twins.push_back({subject_, result.variant, apart.identical(), apart.ulps});
    }
  }

  const Algorithm& algorithm_;
  const Trial& trial_;
  SavedTuning saved_;
  Tuning settings_;
  Subject subject_;
  Contender first_;
  std::string faults_;
};

int run(const Arguments& arguments) {
  const Algorithm& algorithm = find_algorithm(arguments.positionals.front());
  const Problem& problem = find_problem(algorithm.name);
  const std::vector<Task> options = apply_options(read_options(arguments, {&algorithm}), algorithm);
  if (options.size() != 1) throw Error(Failure::usage, "run takes one operator at a time");
  for (const OptionInfo* option : algorithm.options) {
    if (option->with_own_data != WithOwnData::required || options[0].options.contains(option->name)) continue;
    throw Error(Failure::usage, fmt::format("{} needs --{}", algorithm.name, option->name));
  }
  const bool tracing = arguments.has("--trace");
  const std::vector<const Variant*> variants =
      read_variants(arguments, algorithm, {&algorithm}, tracing ? algorithm.variants.at(0).name : "tuned");
  const ResultFiles result_files(arguments, {arguments.positionals.begin() + 1, arguments.positionals.end()});
  Destinations destinations(arguments);
  const auto tell = [&](const std::string& text) {
    destinations.takes_standard_output() ? message(text.substr(0, text.size() - 1)) : print(text);
  };

  InputRequest request = read_input_request(arguments);
  const MachineRequest wanted = read_machine(arguments);
  const Machine machine(wanted, *arguments.backends, terminal_progress());
  const std::vector<Contender> contenders = machine.contenders(algorithm, variants);
  if (contenders.empty() && (tracing || !machine.has(Route::cpu))) {
    throw Error(Failure::usage, "no device's route that was asked for has " + algorithm.name);
  }
  std::vector<const Variant*> deciding = variants;
  for (const Contender& contender : contenders) {
    if (!wanted.routes.empty()) deciding.push_back(contender.variant);
  }
  request.types = common_types(deciding);

  Instance instance = adopt_inputs(problem, options.front(), read_inputs(algorithm, problem, request));
  const std::vector<Operand> results = results_among(algorithm.operands(instance.task));
  destinations.assign(algorithm, results);
  if (const Shape& shape = instance.task.shape;
      shape.size() > 1 && shape.back() > 1 && results[0].shape == Shape{element_count(shape)}) {
    message(fmt::format("{} takes the {} values as one list, row after row", algorithm.name, to_string(shape)));
  }
  uint64_t host_room = available_host_bytes();
  for (const Array& input : instance.inputs) host_room += input.bytes().size();  // They are in it already.
  require_host_room(host_room, algorithm, instance.task);
  progress("working out the reference");
  const Trial trial(problem, std::move(instance));

  Runner runner(arguments, algorithm, trial);
  runner.results.machine = machine.describe();
  record_command(runner.results.machine, arguments);
  if (tracing) {
    const Contender& traced = contenders.front();
    const std::string steps = trace(trial, *traced.device, runner.plan_for(traced));
    tell(fmt::format("{} {} on {}, step by step (_ is not yet written)\n{}\n", algorithm.name, traced.variant->name,
                     name(traced.route), steps));
  }
  for (const Contender& contender : contenders) {
    progress(fmt::format("running {} {}", name(contender.route), contender.variant->name));
    runner.run(contender);
  }
  if (machine.has(Route::cpu)) runner.add_reference(contenders.empty());
  if (const auto setting = unused_setting(read_settings(arguments), runner.results)) {
    message("--set " + *setting + " had no effect: no plan that ran has that setting");
  }

  // Files first: a reader of standard output that has left must not cost them.
  result_files.write(runner.results);
  std::string report = fmt::format("{} of {} on {}\n{}", algorithm.name, describe(trial.inputs()[0]),
                                   contenders.empty() ? "the CPU" : runner.results.machine.gpu, runner.table());
  for (size_t i = 0; runner.answer && !destinations.takes_standard_output() && i < results.size(); ++i) {
    const Array& array = (*runner.answer)[i];
    report += fmt::format("\n{} ({}):\n{}", results[i].name, describe(array), display(array));
  }
  if (runner.answer) destinations.write(*runner.answer, runner.origin);
  tell(report);
  if (!runner.answer)
    message(destinations.any() ? "no device gave a right result, so nothing was written"
                               : "no device gave a right result");
  return runner.exit_code(machine.validation_messages());
}

Flags own_flags() {
  Flags flags{
      {"--output", "FILE",
       "Write the result: .npy, .csv, .tsv, .txt, .xyz, .ply, .png, .pgm or .bin; - prints it alone"},
      {"--output-values", "FILE", "Write the values that sort carried along"},
      {"--output-indices", "FILE", "Write the indices that neighbors found; --output takes the offsets"},
      {"--trace", "", "Print the buffers after each step of a tiny input (default variant: the plainest)"},
      {"--type", "TYPE", "Read the data as i32, u32, i64, u64, f32 or f64 (default: the file's; for text, i64 or f64)"},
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
           Positionals::many},
          own_flags() + option_flags(true) + variant_flags() + setting_flags() + tuning_flags() + machine_flags() +
              output_flags(),
          run};
}

}  // namespace twinbench
