// Whole programs in the styles of public projects go from `port --init` to a verdict, with no edit to their sources.
#include "harness/base/parallel.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

const char* const real_folder = TWINBENCH_SOURCE_DIR "/tests/port/real/";

/// The lines of answers.ini, by program and by buffer.
using RealAnswers = std::map<std::string, std::map<std::string, Names>>;

RealAnswers read_real_answers() {
  RealAnswers answers;
  Names* lines = nullptr;
  for (const std::string& line : split(read_source(std::string(real_folder) + "answers.ini"), '\n')) {
    if (line.starts_with('[')) {
      const Names words = split(line.substr(1, line.size() - 2), ' ');
      lines = &answers[words[0]][words.size() > 1 ? words[1] : ""];
    } else if (lines != nullptr && !line.empty()) {
      lines->push_back(line);
    }
  }
  return answers;
}

std::string with_answers(const std::string& draft, const std::map<std::string, Names>& answers) {
  std::string text;
  Names added;
  for (const std::string& line : split(draft, '\n')) {
    const auto replaces = [&](const std::string& own) { return line.starts_with(own.substr(0, own.find('='))); };
    if (!line.starts_with('[')) {
      if (std::ranges::none_of(added, replaces)) text += line + "\n";
      continue;
    }
    const auto found = line.starts_with("[buffers.") ? answers.find(line.substr(9, line.size() - 10)) : answers.end();
    added = found != answers.end() ? found->second : Names{};
    text += line + "\n" + join(added, "\n") + "\n";
  }
  return text;
}

/// What the two commands print, and the pair file.
std::string port_real_program(const std::string& program, const std::map<std::string, Names>& answers,
                              const std::string& flags) {
  Folder folder;
  const std::string kernel = answers.contains("") ? " --kernel " + split(answers.at("")[0], '=')[1] : "";
  const std::string pair = in_quotes(folder / "pair.toml");
  const Finished drafted =
      run_command("port --init " + in_quotes(real_folder + program + ".cu") + " --output " + pair + kernel);
  if (drafted.code != 0) return drafted.output;
  const std::string text = with_answers(read_whole_file(folder / "pair.toml"), answers);
  folder.write("pair.toml", text);
  const Finished judged = run_command("port " + pair + " --no-time " + flags);
  return judged.output + (judged.code == 0 ? "(exit code 0)" : text);
}

void check_real_programs(const std::string& flags) {
  Names programs;
  const RealAnswers answers = read_real_answers();
  for (const auto& file : fs::directory_iterator(real_folder)) {
    if (file.path().extension() == ".cu") programs.push_back(file.path().stem().string());
  }
  REQUIRE(answers.size() >= 20);
  Names outputs(programs.size());
  parallel_tasks(programs.size(),
                 [&](uint64_t i) { outputs[i] = port_real_program(programs[i], answers.at(programs[i]), flags); });
  for (size_t i = 0; i < programs.size(); ++i) {
    INFO(programs[i]);
    check_says(outputs[i], {"verdict: correct", "the simulator finds no race", "(exit code 0)"});
  }
}

TEST_CASE("port: each real program is correct on the GPU" * doctest::test_suite("cuda")) {
  check_real_programs("--route cuda");
}

TEST_CASE("port: each real program is correct on the simulator" * unless_cuda_is_built()) {
  check_real_programs("--device sim");
}

}  // namespace
}  // namespace twinbench::port::fixture
