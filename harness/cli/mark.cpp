// `twinbench mark`: a row for each submission.
#include "harness/port/mark.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/whole_file.hpp"
#include "harness/cli/flags.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

port::MarkRequest read_mark_request(const Arguments& arguments) {
  const MachineRequest machine = read_machine(arguments);
  const std::vector<port::Numbers> sizes = port::parse_size_choices(arguments.list("--size"));
  if (sizes.size() != 1) port::refuse("--size", "mark takes one value for each size");
  port::MarkRequest request{.folders = {arguments.positionals.begin() + 1, arguments.positionals.end()},
                            .sizes = sizes[0],
                            .seed = read_seed(arguments),
                            .subgroup_width = machine.subgroup_width};
  for (const Route route : machine.routes) {
    if (!runs_twins(route)) port::refuse("--route", "a pair runs on cuda and vulkan");
    request.sides.at(size_t(api_of(route))) = true;
  }
  return request;
}

int run_mark(const Arguments& arguments) {
  const WorkerOptions worker = read_worker(arguments);
  const port::Pair pair = port::read_pair(arguments.positionals[0]);
  const port::MarkRequest request = read_mark_request(arguments);
  for (const std::string& file : pair.named_files()) {
    note_input(file);
    for (const std::string& folder : request.folders) note_input(port::submitted_file(pair, file, folder));
  }
  const std::optional<std::string> csv = reserve_document(arguments, "--csv");

  const std::vector<port::Mark> marks = port::mark_submissions(pair, request, worker, terminal_progress());
  Table table(columns_of("folder|verdict|cause"));
  for (const port::Mark& mark : marks) {
    const std::string verdict(mark.verdict ? verdict_name(*mark.verdict) : "error");
    table.add({mark.folder, {verdict, mark.passed() ? Style::good : Style::bad}, mark.cause});
  }
  if (csv) write_whole_file(*csv, table.csv());
  const auto passed = size_t(std::ranges::count_if(marks, &port::Mark::passed));
  print(table.render() + fmt::format("{} of {} passed.\n", passed, counted(marks.size(), "submission")));
  return passed == marks.size() ? exit_ok : exit_mismatch;
}

}  // namespace

Command mark_command() {
  return {"mark",
          "Judge a class's kernels against the teacher's pair file",
          {"twinbench mark teacher/pair.toml submissions/* --csv marks.csv",
           "twinbench mark teacher/pair.toml submissions/* --route vulkan"},
          {"PAIR FOLDER...", "The pair file, and a folder of kernels for each submission", 2, Positionals::many},
          {{"--csv", "FILE", "Write a row for each folder: folder, verdict, cause"},
           {"--route", "LIST", "The sides that are handed in: cuda, vulkan (default: all that the pair has)"},
           {"--size", "NAME=N", "Replace a size"},
           {"--subgroup", "N", "The shaders' subgroup width: 4, 8, 16, 32 (the default) or 64"},
           {"--timeout", "SECONDS", "How long one workgroup may take (default 10)"},
           {"--seed", "N", "For random fills (default 1)"}},
          run_mark};
}

}  // namespace twinbench
