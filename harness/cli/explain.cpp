// `twinbench explain`: where the time of a pair or of a built-in algorithm goes.
#include "harness/explain/explain.hpp"

#include <algorithm>

#include "harness/cli/flags.hpp"
#include "harness/report/explanation_views.hpp"
#include "harness/report/side_by_side.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

constexpr size_t explanation_width = 110;

Flags algorithm_flags() {
  return Flags{{"--variant", "NAME", "For an algorithm (default: tuned)", variant_flags()[0].choices},
               {"--type", "TYPE", "For an algorithm"},
               {"--input", "KIND", "For an algorithm: its data"}} +
         option_flags() + setting_flags();
}

explain::Explanation explain_pair_file(const Arguments& arguments) {
  for (const Flag& flag : algorithm_flags()) {
    if (arguments.has(flag.name)) port::refuse(flag.name, "it goes only with a built-in algorithm");
  }
  const auto math = arguments.text("--math");
  const port::Request request{.machine = read_machine(arguments),
                              .timing = read_timing(arguments),
                              .sizes = port::parse_size_choices(arguments.list("--size")),
                              .math = math ? std::optional(compile::parse_math(*math, "--math")) : std::nullopt,
                              .seed = read_seed(arguments),
                              .result_files = arguments.texts({"--json", "--html"})};
  if (request.sizes.size() > 1) port::refuse("--size", "explain takes one value for each size");
  const port::Pair pair = port::read_pair(arguments.positionals[0]);
  for (const std::string& file : pair.named_files()) note_input(file);
  return explain::explain_pair(pair, request, read_worker(arguments), terminal_progress());
}

int run_explain(const Arguments& arguments) {
  const auto json = reserve_document(arguments, "--json");
  const auto html = reserve_document(arguments, "--html");
  const std::string& subject = arguments.positionals[0];
  const bool is_pair = subject.find_first_of("./") != std::string::npos;
  if (!is_pair && (arguments.has("--math") || arguments.has("--timeout")))
    port::refuse("explain", "--math and --timeout go only with a pair file");
  const explain::Explanation explanation =
      is_pair ? explain_pair_file(arguments)
              : explain::explain_algorithm(read_cases(arguments), read_timing(arguments), terminal_progress(),
                                           *arguments.backends);
  if (json) write_whole_file(*json, explanation_json(explanation));
  if (html) write_whole_file(*html, explanation_page(explanation, arguments.line));
  const bool is_piped = (json && is_stream(*json)) || (html && is_stream(*html));
  if (!is_piped)
    print(explanation_text(explanation, std::min(terminal_width().value_or(explanation_width), explanation_width)));
  return explanation.faults.empty() ? exit_ok : exit_mismatch;
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Say where the time goes, and why CUDA and Vulkan differ",
          {"twinbench explain saxpy.toml --size n=2^24",
           "twinbench explain transpose --variant shared-tile --html why.html"},
          {"SUBJECT", "A pair file, or a built-in algorithm", 1, 1, algorithm_names()},
          Flags{{"--size", "SIZE",
                 "For a pair, NAME=VALUE; for an algorithm, a count or a shape (default 2^24, or 2^18 with no GPU)"},
                {"--json", "FILE", "Write the causes and the counts"},
                {"--html", "FILE", "Write a page with the sources, their costs, a roofline and the machine code"},
                {"--seed", "N", "For random data (default 1)"},
                {"--math", "MODE", "For a pair: strict, default or fast"},
                {"--timeout", "SECONDS", "For a pair: how long one launch may take (default 10)"}} +
              algorithm_flags() + machine_flags("cuda, vulkan") + timing_flags(),
          run_explain};
}

}  // namespace twinbench
