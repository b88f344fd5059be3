// Writing a TOML tree, in its own order, which a pair file's meaning depends on.
#include <fmt/core.h>

#include <algorithm>

#include "harness/port/toml.hpp"

namespace twinbench::port {
namespace {

std::string key_text(const std::string& key) { return is_identifier(key) ? key : toml_string(key); }

bool has_own_heading(const Toml& entry, size_t depth) {
  if (entry.key == "steps" && entry.kind == Toml::array) return true;
  return entry.kind == Toml::table && (depth == 0 || entry.key == "fields");
}

std::string table_text(const Toml& table, const std::string& path, size_t depth) {
  std::string lines;
  std::string tables;
  const bool holds_tables = path == "buffers";
  for (const Toml& entry : table.children) {
    const std::string inner = (path.empty() ? "" : path + ".") + key_text(entry.key);
    if (!holds_tables && !has_own_heading(entry, depth)) {
      lines += key_text(entry.key) + " = " + toml_value(entry) + "\n";
      continue;
    }
    for (const Toml& each : entry.elements()) {
      const std::string heading = entry.kind == Toml::array ? "\n[[" + inner + "]]\n"
                                  : inner == "buffers"      ? ""
                                                            : "\n[" + inner + "]\n";
      tables += heading + table_text(each, inner, depth + 1);
    }
  }
  return lines + tables;
}

}  // namespace

std::string toml_string(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) {
    const bool control = uint8_t(c) < 32 || c == 127;
    result += control                 ? fmt::format("\\u{:04x}", int(c))
              : c == '"' || c == '\\' ? std::string{'\\', c}
                                      : std::string{c};
  }
  return result + '"';
}

std::string toml_value(const Toml& node) {
  if (node.kind == Toml::string) return toml_string(node.characters);
  if (node.kind == Toml::boolean) return node.value != 0 ? "true" : "false";
  if (node.kind == Toml::number) return node.characters.empty() ? std::to_string(int64_t(node.value)) : node.characters;
  Names parts;
  for (const Toml& child : node.children)
    parts.push_back((node.kind == Toml::table ? key_text(child.key) + " = " : "") + toml_value(child));
  return node.kind == Toml::array ? "[" + join(parts, ", ") + "]" : "{ " + join(parts, ", ") + " }";
}

std::string toml_text(const Toml& root) { return table_text(root, "", 0); }

Toml Toml::of(const std::string& text) { return parse_toml("value = " + text, "").children.at(0); }

Toml& Toml::set(const std::string& name, Toml entry) {
  entry.key = name;
  const auto found = std::ranges::find(children, name, &Toml::key);
  (found == children.end() ? children.emplace_back() : *found) = std::move(entry);
  return *this;
}

}  // namespace twinbench::port
