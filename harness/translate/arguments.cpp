#include "harness/translate/arguments.hpp"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

namespace twinbench::translate {
namespace {

using port::Toml;

bool has_key(const Toml& argument, const char* key) {
  return argument.kind == Toml::table && argument.find(key) != nullptr;
}

bool is_value(const Toml& argument) {
  return argument.kind == Toml::table &&
         std::ranges::none_of(std::array{"buffer", "null", "texture", "surface", "struct"},
                              [&](const char* key) { return has_key(argument, key); });
}

/// Without what told an earlier shader where to find it.
Toml without_placement(Toml argument) {
  const bool of_value = is_value(argument);
  std::erase_if(argument.children, [&](const Toml& entry) {
    return entry.key == "binding" || entry.key == "set" || entry.key == "address" || entry.key == "sampler" ||
           entry.key == "variable" || (entry.key == "offset" && of_value);
  });
  return argument;
}

/// Takes from `passed` what the argument supplies. Returns nothing for one that the shader has no use for.
std::optional<Toml> adapted(const Toml& given, std::span<const Passed>& passed) {
  Toml argument = without_placement(given);
  if (has_key(argument, "struct")) {
    Toml members{Toml::array};
    for (const Toml& member : argument.at("struct").elements()) {
      if (auto kept = adapted(member, passed)) members.children.push_back(std::move(*kept));
    }
    argument.set("struct", members);
    return members.children.empty() ? std::nullopt : std::optional(argument);
  }
  if (passed.empty()) return argument;
  const std::string kind = passed[0].kind;
  const size_t count = is_value(argument) && kind == "value" ? argument.children.at(0).elements().size() : 1;
  passed = passed.subspan(std::min(count, passed.size()));
  if (kind == "unused") return {};
  if (kind == "value") return argument;
  if (is_value(argument)) argument = Toml::of("{ null = true }");
  if (kind == "address") {
    if (argument.kind == Toml::string) argument = Toml{}.set("buffer", argument);
    argument.set("address", Toml::of("true"));
  }
  // The shader passes its coordinates on as they are, where a pair's shader would by default have normalised ones.
  const auto repeats = [](const Toml& mode) { return mode.text() == "wrap" || mode.text() == "mirror"; };
  if (has_key(argument, "texture") && !has_key(argument, "coordinates") &&
      !(has_key(argument, "edge") && std::ranges::any_of(argument.at("edge").elements(), repeats))) {
    argument.set("coordinates", Toml::of("'texels'"));
  }
  return argument;
}

/// A draft spells out the padding before a member that is aligned more strictly than its parts, as a float2 is. The
/// shader has none, so the members are then passed one by one, each at its offset. Returns whether there was any.
bool add_without_padding(const Toml& given, std::span<const Passed>& passed, std::vector<Toml>& members) {
  if (has_key(given, "struct")) {
    bool has_padding = false;
    for (const Toml& member : given.at("struct").elements())
      has_padding |= add_without_padding(member, passed, members);
    return has_padding;
  }
  if (passed.empty() || (has_key(given, "u8") && passed[0].bytes > 1)) return true;
  const Passed& first = passed[0];
  std::optional<Toml> kept = adapted(given, passed);
  if (kept && first.kind == "value") kept->set("offset", Toml::of(std::to_string(first.offset)));
  if (kept) members.push_back(std::move(*kept));
  return false;
}

void add_argument(const Toml& given, std::span<const Passed>& passed, Toml& arguments) {
  std::span<const Passed> rest = passed;
  if (std::vector<Toml> members; has_key(given, "struct") && add_without_padding(given, rest, members)) {
    arguments.children.insert(arguments.children.end(), members.begin(), members.end());
    passed = rest;
  } else if (auto kept = adapted(given, passed)) {
    arguments.children.push_back(std::move(*kept));
  }
}

void add_numbers(const Toml& argument, Toml& numbers) {
  const Toml inner = without_placement(argument).children.at(0);
  for (const Toml& each : inner.elements())
    each.kind == Toml::table ? add_numbers(each, numbers) : numbers.children.push_back(each);
}

/// Returns the buffer's name.
std::string add_buffer(const Passed& variable, const Toml* value, Toml& buffers) {
  std::string name = variable.variable.substr(variable.variable.rfind(':') + 1) + "_variable";
  while (buffers.find(name) != nullptr) name += "_";
  Toml fill = Toml::of(fmt::format("[{}]", fmt::join(variable.initial, ", ")));
  if (value != nullptr) add_numbers(*value, fill = {Toml::array});
  if (std::ranges::all_of(fill.children,
                          [](const Toml& each) { return each.kind == Toml::number && each.value == 0; })) {
    fill = Toml::of("'zero'");
  } else if (fill.children.size() != variable.count) {
    refuse(buffers.place, fmt::format("the shader keeps {0} in a buffer, so the pair must give its first contents as "
                                      "one: {{ buffer = \"...\", variable = \"{0}\" }}",
                                      variable.variable));
  }
  buffers.set(name,
              Toml::of(fmt::format("{{ type = '{}', shape = [{}], scratch = true }}", variable.type, variable.count))
                  .set("fill", fill));
  return name;
}

}  // namespace

Toml shader_arguments(const Toml& arguments, const Translation& translation, VariableArguments& variables,
                      Toml& buffers) {
  Toml result{Toml::array};
  const auto of_variable = [](const Passed& each) { return !each.variable.empty(); };
  const auto first_variable = std::ranges::find_if(translation.passed, of_variable);
  std::span<const Passed> passed(translation.passed.begin(), first_variable);
  for (const Toml& argument : arguments.elements()) {
    if (has_key(argument, "variable")) {
      variables[argument.at("variable").text()] = argument;
    } else {
      add_argument(argument, passed, result);
    }
  }
  for (auto next = first_variable; next != translation.passed.end();) {
    const auto end = std::find_if(next, translation.passed.end(),
                                  [&](const Passed& each) { return each.variable != next->variable; });
    const auto given = variables.find(next->variable);
    const bool is_buffer = end - next == 1 && next->kind != "value";
    if (is_buffer &&
        (given == variables.end() || !(has_key(given->second, "buffer") || has_key(given->second, "null")))) {
      const std::string name = add_buffer(*next, given == variables.end() ? nullptr : &given->second, buffers);
      variables[next->variable] = Toml{}.set("buffer", Toml::of("'" + name + "'"));
    }
    passed = {next, end};
    add_argument(variables.at(next->variable), passed, result);
    next = end;
  }
  return result;
}

}  // namespace twinbench::translate
