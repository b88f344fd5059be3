#include "harness/translate/arguments.hpp"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "harness/port/call_site.hpp"
#include "harness/port/reading.hpp"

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

/// A number, a vector or a handle, in the form that the shader takes `passed` in.
Toml adapted(const Toml& given, const Passed& passed) {
  Toml argument = without_placement(given);
  if (passed.kind == "value") return argument;
  if (is_value(argument)) argument = Toml::of("{ null = true }");
  if (passed.kind == "address") {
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

/// The shader's arguments so far. Each is matched with the parts of its parameter by where CUDA has them, which tells
/// a struct's members from the bytes that stand for its padding.
class ShaderArguments {
 public:
  ShaderArguments(const port::Pair& pair, const port::Scope& scope) : pair_(pair), pushed_{scope, Api::vulkan} {}

  /// A struct stays whole if that puts its members where the shader has them. Otherwise they go one by one.
  void add(const Toml& given, std::span<const Passed> parts) {
    port::Packer in_cuda{pushed_.scope, Api::cuda};
    in_cuda.add(layout_of(given));
    std::span<const port::PackedValue> numbers = in_cuda.values;
    port::Packer as_whole = pushed_;
    Toml members{Toml::array};
    const std::optional<Toml> whole = take(given, parts, numbers, members);
    if (!whole) return;
    as_whole.add(layout_of(*whole));
    if (std::ranges::equal(as_whole.values, pushed_.values, {}, &port::PackedValue::offset, &port::PackedValue::offset))
      members.children = {*whole};
    list.children.insert(list.children.end(), members.children.begin(), members.children.end());
  }

  Toml list{Toml::array};

 private:
  /// Which buffer a handle stands for does not matter here, and the pair may not have it yet.
  [[nodiscard]] port::ArgumentSpec layout_of(const Toml& argument) const {
    if (is_value(argument) || has_key(argument, "struct")) return port::read_argument(argument, pair_);
    return {.kind = port::ArgumentSpec::null, .by_address = has_key(argument, "address")};
  }

  /// Moves on through `numbers`, which are those of `given` in CUDA, and adds each member that the shader takes to
  /// `members`, with its offset if need be. Returns `given` with only those members, or nothing if there are none.
  std::optional<Toml> take(const Toml& given, std::span<const Passed> parts,
                           std::span<const port::PackedValue>& numbers, Toml& members) {
    if (has_key(given, "struct")) {
      Toml kept{Toml::array};
      for (const Toml& member : given.at("struct").elements()) {
        if (auto taken = take(member, parts, numbers, members)) kept.children.push_back(std::move(*taken));
      }
      return kept.children.empty() ? std::nullopt : std::optional(without_placement(given).set("struct", kept));
    }
    const auto part = std::ranges::find_if(
        parts, [&](const Passed& each) { return each.cuda_offset == numbers[0].offset && each.kind != "unused"; });
    numbers = numbers.subspan(std::max<size_t>(layout_of(given).components.size(), 1));
    if (part == parts.end()) return {};
    const Toml argument = adapted(given, *part);
    Toml& placed = members.children.emplace_back(argument);
    if (part->kind == "value" && round_up(pushed_.size, pushed_.alignment(layout_of(argument))) != part->offset)
      placed.set("offset", Toml::of(std::to_string(part->offset)));
    pushed_.add(layout_of(placed));
    return argument;
  }

  const port::Pair& pair_;
  port::Packer pushed_;  ///< Only its offsets are read.
};

/// Takes the parts of the next parameter or variable off `passed`.
std::span<const Passed> take_parts(std::span<const Passed>& passed) {
  const auto end = std::ranges::find_if(passed.subspan(1), &Passed::first);
  const std::span<const Passed> parts(passed.begin(), end);
  passed = {end, passed.end()};
  return parts;
}

void add_numbers(const Toml& argument, Toml& numbers) {
  const Toml inner = without_placement(argument).children.at(0);
  for (const Toml& each : inner.elements())
    each.kind == Toml::table ? add_numbers(each, numbers) : numbers.children.push_back(each);
}

/// Returns the buffer's name.
std::string add_buffer(const Passed& variable, const Toml* value, Toml& buffers) {
  std::string name = compile::bare_name(variable.variable) + "_variable";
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

Toml shader_arguments(const Toml& arguments, const Translation& translation, const port::Pair& pair,
                      const port::Scope& scope, VariableArguments& variables, Toml& buffers) {
  ShaderArguments result(pair, scope);
  std::span<const Passed> passed = translation.passed;
  for (const Toml& argument : arguments.elements()) {
    if (has_key(argument, "variable")) {
      variables[argument.at("variable").text()] = argument;
    } else if (!passed.empty() && passed[0].variable.empty()) {
      result.add(argument, take_parts(passed));
    }
  }
  while (!passed.empty()) {
    const std::span<const Passed> parts = take_parts(passed);
    const std::string& variable = parts[0].variable;
    if (variable.empty()) continue;  // `port` names a parameter that has no argument.
    const auto given = variables.find(variable);
    const bool is_buffer = parts.size() == 1 && parts[0].kind != "value";
    if (is_buffer &&
        (given == variables.end() || !(has_key(given->second, "buffer") || has_key(given->second, "null")))) {
      const std::string name = add_buffer(parts[0], given == variables.end() ? nullptr : &given->second, buffers);
      variables[variable] = Toml{}.set("buffer", Toml::of("'" + name + "'"));
    }
    result.add(variables.at(variable), parts);
  }
  return result.list;
}

}  // namespace twinbench::translate
