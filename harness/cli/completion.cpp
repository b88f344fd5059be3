// `twinbench completion`: a script that lets a shell complete commands, flags and their values.
#include <fmt/core.h>

#include "harness/base/lists.hpp"
#include "harness/cli/command.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// Sets `words` to what may follow, or to nothing where a file may.
std::string completion_case(const Command& command) {
  std::string values;
  for (const Flag& flag : command.flags) {
    if (!flag.value.empty()) values += fmt::format("        {}) words='{}' ;;\n", flag.name, join(flag.choices, " "));
  }
  return fmt::format(
      "    {})\n      case $previous in\n{}        *) [[ $word == -* ]] && words='--help {}' || words='{}' ;;\n"
      "      esac ;;\n",
      command.name, values, join(map_each(command.flags, &Flag::name), " "), join(command.positionals.choices, " "));
}

int print_completion(const Arguments& arguments) {
  const std::string& shell = arguments.positionals[0];
  if (shell != "bash" && shell != "zsh") throw Error(Failure::usage, "choose bash or zsh, not '" + shell + "'");
  if (shell == "zsh")
    print("autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n");
  print(fmt::format(R"(_twinbench() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command=${{COMP_WORDS[1]}} words
  [[ $command == -* ]] && command=compare
  ((COMP_CWORD == 1)) && [[ $word != -* ]] && command=help
  case $command in
    help) words='{}' ;;
{}  esac
  local last=${{word##*,}}
  COMPREPLY=($(compgen -P "${{word%"$last"}}" -W "$words" -- "$last"))
}}
complete -o default -F _twinbench twinbench
)",
                    join(map_each(commands(), &Command::name), " "), join(map_each(commands(), completion_case), "")));
  return exit_ok;
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print a script with which your shell completes commands and flags",
          {"source <(twinbench completion bash)", "source <(twinbench completion zsh)"},
          {"SHELL", "bash or zsh", 1, 1, {"bash", "zsh"}},
          {},
          print_completion};
}

}  // namespace twinbench
