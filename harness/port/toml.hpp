// A TOML document as a plain tree that remembers lines, with accessors that refuse clearly.
#pragma once

#include "harness/port/expression.hpp"

namespace twinbench::port {

struct Toml {
  enum Kind { table, array, string, number, boolean, date };
  Kind kind = table;
  std::string key;         ///< In its table; for an array's element, the array's.
  std::string place;       ///< "pair.toml:12"
  std::string characters;  ///< A string's; or a float's, spelt as a float even if it is whole.
  Number value = 0;
  std::vector<Toml> children;  ///< In the file's order.

  /// Refuses it, as "'key' must be `wanted`", unless `holds`.
  void require(bool holds, const std::string& wanted) const;
  /// Refuses anything but a table with only these keys, and names the nearest valid one.
  void allow(const Names& keys) const;
  /// Null if there is no such key.
  [[nodiscard]] const Toml* find(std::string_view wanted) const;
  [[nodiscard]] const Toml& at(std::string_view wanted) const;

  /// A table's values.
  [[nodiscard]] const std::vector<Toml>& entries() const;
  /// An array's elements; anything else counts as an array of one.
  [[nodiscard]] std::span<const Toml> elements() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] Expression expression() const;
  [[nodiscard]] Names texts() const;
  [[nodiscard]] std::vector<Expression> expressions() const;

  /// From the text of one value.
  static Toml of(const std::string& text);
  /// Replaces a table's entry, or adds it at the end.
  Toml& set(const std::string& name, Toml entry);
};

/// Throws a usage error that names the line.
Toml parse_toml(const std::string& text, const std::string& path);

std::string toml_string(const std::string& text);
/// On one line.
std::string toml_value(const Toml& node);
/// A whole pair file.
std::string toml_text(const Toml& root);

}  // namespace twinbench::port
