// Whole programs in the styles of public projects go from `port --init` to a verdict, with no edit to their sources.
#include <sys/wait.h>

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
  const auto port = [&](const std::string& words) {
    const fs::path command = fs::read_symlink("/proc/self/exe").parent_path() / "twinbench";
    const int status =
        std::system(("'" + command.string() + "' port " + words + " >>'" + folder / "log" + "' 2>&1").c_str());
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
  };
  const std::string kernel = answers.contains("") ? " --kernel " + split(answers.at("")[0], '=')[1] : "";
  const std::string pair = folder / "pair.toml";
  if (!port("--init '" + (real_folder + program) + ".cu' --output '" + pair + "'" + kernel)) {
    return read_whole_file(folder / "log");
  }
  const std::string text = with_answers(read_whole_file(pair), answers);
  const bool passed = port("'" + folder.write("pair.toml", text) + "' --no-time " + flags);
  return read_whole_file(folder / "log") + (passed ? "(exit code 0)" : text);
}

/// With no `programs`, all of them.
void check_real_programs(const std::string& flags, Names programs = {}) {
  const RealAnswers answers = read_real_answers();
  for (const bool all = programs.empty(); const auto& file : fs::directory_iterator(real_folder)) {
    if (all && file.path().extension() == ".cu") programs.push_back(file.path().stem().string());
  }
  REQUIRE(answers.size() >= 20);
  Names outputs(programs.size());
  parallel_tasks(programs.size(),
                 [&](uint64_t i) { outputs[i] = port_real_program(programs[i], answers.at(programs[i]), flags); });
  for (size_t i = 0; i < programs.size(); ++i) {
    INFO(programs[i]);
    check_says(outputs[i], {"verdict: correct", "(exit code 0)"});
  }
}

TEST_CASE("port: each real program is correct on the GPU" * doctest::test_suite("cuda")) {
  check_real_programs("--route cuda");
}

}  // namespace
}  // namespace twinbench::port::fixture
