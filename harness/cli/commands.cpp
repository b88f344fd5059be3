// The command table, and reading the values of flags.
#include <fmt/core.h>

#include "harness/base/numbers.hpp"
#include "harness/base/text.hpp"
#include "harness/cli/command.hpp"

namespace twinbench {
namespace {

/// Calls `parse` on the flag's value, if it has one, and names the flag in any error.
template <class F>
auto parse_flag(const Arguments& arguments, const std::string& flag, F parse) -> std::optional<decltype(parse(""))> {
  const auto text = arguments.text(flag);
  if (!text) return std::nullopt;
  try {
    return parse(*text);
  } catch (const Error& error) {
    throw Error(error.failure(), flag + ": " + error.what());
  }
}

}  // namespace

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      // clang-format off
      compare_command(),
      run_command(),
      port_command(),
      translate_command(),
      explain_command(),
      mark_command(),
      show_command(),
      lesson_command(),
      check_command(),
      tune_command(),
      report_command(),
      diff_command(),
      list_command(),
      doctor_command(),
      examples_command(),
      completion_command(),
      // clang-format on
  };
  return all;
}

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  const auto found = flags.find(flag);
  if (found == flags.end() || found->second.empty()) return std::nullopt;
  if (found->second.size() > 1) throw Error(Failure::usage, flag + " was given more than once");
  return found->second.front();
}

std::vector<std::string> Arguments::texts(const std::vector<std::string>& names) const {
  std::vector<std::string> values;
  for (const std::string& flag : names) {
    if (const auto value = text(flag)) values.push_back(*value);
  }
  return values;
}

std::vector<std::string> Arguments::list(const std::string& flag) const {
  std::vector<std::string> items;
  if (!has(flag)) return items;
  for (const std::string& given : flags.at(flag)) {
    for (std::string& item : split(given, ',')) {
      if (item.empty()) throw Error(Failure::usage, fmt::format("{}: '{}' has an empty item", flag, given));
      items.push_back(std::move(item));
    }
  }
  return items;
}

std::optional<uint64_t> Arguments::integer(const std::string& flag, uint64_t least, uint64_t most) const {
  const auto number = parse_flag(*this, flag, parse_count);
  if (number && (*number < least || *number > most)) {
    throw Error(Failure::usage, fmt::format("{} takes {} to {}, not {}", flag, least, most, *number));
  }
  return number;
}

std::optional<double> Arguments::real(const std::string& flag) const { return parse_flag(*this, flag, parse_real); }

}  // namespace twinbench
