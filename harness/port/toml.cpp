#include "harness/port/toml.hpp"

#include <fmt/core.h>

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 32
// toml++ assumes things of its input that damaged files disprove. It reports those as errors if it assumes nothing.
#define TOML_ASSERT(condition) static_cast<void>(0)
#undef NDEBUG
#include <toml++/toml.h>

#include <algorithm>

namespace twinbench::port {
namespace {

constexpr int most_nesting = 32;
constexpr int most_keys = 1 << 17;

/// toml++ limits nested values, but neither the count of keys nor their depth, on which it recurses.
void require_keys_within_limits(std::string_view text, const std::string& path) {
  int parts = 1;
  int keys = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto place = [&] { return fmt::format("{}:{}", path, 1 + std::ranges::count(text.substr(0, at), '\n')); };
    const char c = text[at];
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    // TOML allows none here, and toml++ has undefined behaviour for some.
    if (uint8_t(c) > 127) {
      refuse(place(),
             "not valid TOML: only ASCII may stand outside quotes. Is there an accent, a curly quote or a no-break "
             "space?");
    }
    if ((c == '=' || c == ']') && (keys += parts) > most_keys) {
      refuse(place(), fmt::format("there are more than {} keys and lists", most_keys));
    }
    if (std::string_view("\n=,[]{}").find(c) != std::string_view::npos) parts = 1;
    if (c == '.' && ++parts > most_nesting) refuse(place(), fmt::format("a key has more than {} parts", most_nesting));
    if (c != '"' && c != '\'') continue;
    const std::string quotes(text.substr(at, 3) == std::string(3, c) ? 3 : 1, c);
    at += quotes.size();
    while (at < text.size() && !text.substr(at).starts_with(quotes)) at += c == '"' && text[at] == '\\' ? 2 : 1;
    // A string in triple quotes may itself end in quotes.
    while (quotes.size() == 3 && at + 1 < text.size() && text[at + 1] == c) ++at;
  }
}

std::string place_of(const toml::source_region& source, const std::string& path) {
  return path + ":" + std::to_string(std::max(source.begin.line, 1U));
}

std::string float_literal(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

Toml to_tree(const toml::node& node, const std::string& key, const std::string& path, int depth) {
  Toml result{Toml::date, key, depth == 0 ? path : place_of(node.source(), path)};
  if (depth > most_nesting)
    refuse(result.place, fmt::format("tables and lists are nested more than {} deep", most_nesting));
  if (const auto* table = node.as_table()) {
    result.kind = Toml::table;
    std::vector<const toml::key*> keys;
    for (const auto& entry : *table) keys.push_back(&entry.first);
    std::ranges::sort(keys, [](const auto* a, const auto* b) { return a->source().begin < b->source().begin; });
    for (const auto* inner : keys) {
      result.children.push_back(to_tree(*table->get(inner->str()), std::string(inner->str()), path, depth + 1));
    }
  } else if (const auto* array = node.as_array()) {
    result.kind = Toml::array;
    for (const toml::node& element : *array) result.children.push_back(to_tree(element, key, path, depth + 1));
  } else if (const auto* string = node.as_string()) {
    result.kind = Toml::string;
    result.characters = string->get();
  } else if (const auto* boolean = node.as_boolean()) {
    result.kind = Toml::boolean;
    result.value = boolean->get() ? 1 : 0;
  } else if (node.is_number()) {
    result.kind = Toml::number;
    if (const auto* real = node.as_floating_point()) result.characters = float_literal(real->get());
    result.value = node.is_integer() ? Number(node.as_integer()->get()) : Number(node.as_floating_point()->get());
  }
  return result;
}

/// For the slips that toml++ describes in its own terms.
std::string advice(std::string_view description) {
  const auto says = [&](std::string_view part) { return description.find(part) != std::string_view::npos; };
  if (says("inline table") && says("saw '\\n'")) return ". A table in braces must stay on one line";
  if (says("escape sequence")) return ". Write a path with /";
  if (std::ranges::any_of(std::array{"value type", "floating-point", "boolean", "integer", "comment or whitespace"},
                          says)) {
    return R"(. Names and expressions go in plain quotes, as in "2^20")";
  }
  return {};
}

}  // namespace

Toml parse_toml(const std::string& text, const std::string& path) {
  require_keys_within_limits(text, path);
  try {
    return to_tree(toml::parse(text), "", path, 0);
  } catch (const toml::parse_error& error) {
    refuse(place_of(error.source(), path),
           "not valid TOML: " + std::string(error.description()) + advice(error.description()));
  }
}

void Toml::require(bool holds, const std::string& wanted) const {
  if (!holds) refuse(place, "'" + key + "' must be " + wanted);
}

void Toml::allow(const Names& keys) const {
  for (const Toml& entry : entries()) {
    if (std::ranges::find(keys, entry.key) == keys.end()) refuse(entry.place, unknown("key", entry.key, keys));
  }
}

const Toml* Toml::find(std::string_view wanted) const {
  const auto found = std::ranges::find(entries(), wanted, &Toml::key);
  return found == children.end() ? nullptr : &*found;
}

const Toml& Toml::at(std::string_view wanted) const {
  const Toml* found = find(wanted);
  if (found == nullptr) refuse(place, "'" + std::string(wanted) + "' is missing" + (key.empty() ? "" : " from " + key));
  return *found;
}

const std::vector<Toml>& Toml::entries() const {
  require(kind == table, "a table");
  return children;
}

std::span<const Toml> Toml::elements() const { return kind == array ? std::span(children) : std::span(this, 1); }

const std::string& Toml::text() const {
  require(kind == string, "a string");
  return characters;
}

bool Toml::flag() const {
  require(kind == boolean, "true or false");
  return value != 0;
}

Expression Toml::expression() const {
  require(kind == string || kind == number || kind == boolean, "a number, or an expression in quotes");
  return kind == string ? Expression(characters, place) : Expression(value, place);
}

Names Toml::texts() const {
  Names result;
  for (const Toml& element : elements()) result.push_back(element.text());
  return result;
}

std::vector<Expression> Toml::expressions() const {
  std::vector<Expression> result;
  for (const Toml& element : elements()) result.push_back(element.expression());
  return result;
}

}  // namespace twinbench::port
