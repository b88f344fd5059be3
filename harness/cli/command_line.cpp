// From words to an exit code. This is the one file that knows the command-line parser.
#include <CLI/CLI.hpp>
#include <algorithm>

#include "harness/base/build_info.hpp"
#include "harness/base/file_guard.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/cli/command.hpp"
#include "harness/report/terminal.hpp"
#include "names.hpp"

namespace twinbench {
namespace {

constexpr const char* default_command = "compare";

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h" || word == "help"; }

/// "--sise" or "-o", but not "-", "-1" or "-inf".
bool looks_like_option(const std::string& word) {
  return word.starts_with("--") || (word.size() == 2 && word[0] == '-' && std::isalpha(uint8_t(word[1])) != 0);
}

const Command& find_command(const std::string& wanted) {
  return find_named(commands(), wanted, "command", [](const Command& command) { return command.name; });
}

std::string overview() {
  Table table({{""}, {""}});
  for (const Command& command : commands()) table.add({command.name, command.summary});
  return "CUDA kernels and their GLSL twins, checked and timed side by side on one GPU.\n\n"
         "Usage: twinbench [COMMAND] [OPTIONS]\n       twinbench --version\n\nCommands:\n" +
         table.render("  ") +
         "\nWith no command, twinbench runs `compare`. `twinbench COMMAND --help` gives a command's options.\n\n"
         "Examples:\n"
         "  twinbench\n"
         "  twinbench compare reduce --variant all\n"
         "  twinbench run unique 0 2 5 3 3 7\n\n"
         "Exit codes: 0 all right; 1 a mismatch; 2 bad usage or input, or a limit passed;\n"
         "3 a route is unavailable; 4 a device fault.\n";
}

/// Fills in `arguments` from the words after the command's name. Returns false if it printed the help instead.
bool parse(const Command& command, const std::vector<std::string>& words, Arguments& arguments) {
  CLI::App app(command.summary + ".\n", "twinbench " + command.name);
  app.get_formatter()->column_width(28);
  app.allow_extras();  // positionals are taken from the leftovers, so that "-inf" and "[1," are values like any other
  std::string examples = "Examples:";
  for (const std::string& example : command.examples) examples += "\n  " + example;
  const Positionals& positionals = command.positionals;
  app.footer((positionals.name.empty() ? "" : positionals.name + "\n  " + positionals.help + "\n\n") + examples);
  app.get_formatter()->label("OPTIONS", positionals.name.empty() ? "OPTIONS" : "OPTIONS] [" + positionals.name);
  for (const Flag& flag : command.flags) {
    if (flag.value.empty()) {
      app.add_flag(flag.name)->description(flag.help)->disable_flag_override();
    } else {
      app.add_option(flag.name)->description(flag.help)->type_name(flag.value)->take_all();
    }
  }

  const auto end_of_flags = std::find(words.begin(), words.end(), "--");
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(end_of_flags), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw Error(Failure::usage, error.what());
  }

  const std::string see_help = "; see `twinbench " + command.name + " --help`";
  for (const Flag& flag : command.flags) {
    const auto& values = app.get_option(flag.name)->results();
    if (values.empty()) continue;
    if (values.back().starts_with("--")) throw Error(Failure::usage, flag.name + " needs a value: " + flag.value);
    arguments.flags[flag.name] = values;
  }
  arguments.positionals = app.remaining();
  const auto& given = arguments.positionals;
  const auto unknown = std::find_if(given.begin(), given.end(), looks_like_option);
  if (unknown != given.end()) throw Error(Failure::usage, command.name + " has no option " + *unknown + see_help);
  if (end_of_flags != words.end()) arguments.positionals.insert(given.end(), end_of_flags + 1, words.end());
  if (given.size() < positionals.least) {
    throw Error(Failure::usage, command.name + " needs " + positionals.name + see_help);
  }
  if (given.size() > positionals.most) {
    throw Error(Failure::usage, command.name + " did not expect '" + given[positionals.most] + "'" + see_help);
  }
  return true;
}

int dispatch(std::vector<std::string> words, const Backends& backends) {
  const FileGuard guard;
  Arguments arguments{.line = "twinbench", .backends = &backends};
  for (const std::string& word : words) arguments.line += " " + quoted_for_shell(word);
  if (words.size() == 1 && words[0] == "--version") {
    print(std::string("twinbench ") + build_info.version + " (" + build_info.commit + ")\n");
    return exit_ok;
  }
  if (!words.empty() && asks_for_help(words[0])) {
    if (words.size() == 1) {
      print(overview());
      return exit_ok;
    }
    words = {words[1], "--help"};
  }
  if (words.empty() || words[0].starts_with("-")) words.insert(words.begin(), default_command);
  const Command& command = find_command(words[0]);
  return parse(command, {words.begin() + 1, words.end()}, arguments) ? command.run(arguments) : exit_ok;
}

int fail(const std::string& cause, int code) {
  message("twinbench: " + cause);
  return code;
}

}  // namespace

std::string quoted_for_shell(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_.,/=:^+@%").find(char(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

int run_command_line(const std::vector<std::string>& words, const Backends& backends) {
  try {
    return dispatch(words, backends);
  } catch (const Error& error) {
    return fail(error.what(), exit_code(error.failure()));
  } catch (const Interrupted& error) {
    return fail(error.what(), exit_interrupted);
  } catch (const ClosedPipe& error) {
    return fail(error.what(), exit_closed_pipe);
  } catch (const std::bad_alloc&) {
    return fail("the host is out of memory", exit_usage);
  } catch (const std::exception& error) {
    return fail(error.what(), exit_usage);
  }
}

}  // namespace twinbench
