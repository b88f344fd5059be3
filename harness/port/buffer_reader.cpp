// The table `[buffers]`, from the pair file's text.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/port/reading.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

constexpr size_t most_buffers = 1024;
constexpr uint32_t most_struct_bytes = 1 << 16;

double read_allowance(const Toml& node) {
  const auto value = double(node.expression().evaluate({}));
  node.require(std::isfinite(value) && value >= 0, "finite, and not negative");
  return value;
}

Rule read_rule(const Toml& node) {
  if (node.kind != Toml::table) {
    node.require(node.characters == "exact",
                 R"("exact", or a table such as { ulp = 1 } or { rel = 1e-5, abs = 1e-6 })");
    return {.tolerance_given = true};
  }
  node.allow({"ulp", "rel", "abs", "order", "count"});
  Rule rule;
  if (const Toml* ulp = node.find("ulp")) rule.ulps = ulp->expression().count({}, 0, uint64_t{1} << 62);
  if (const Toml* relative = node.find("rel")) rule.relative = read_allowance(*relative);
  if (const Toml* absolute = node.find("abs")) rule.absolute = read_allowance(*absolute);
  rule.tolerance_given = node.find("ulp") != nullptr || node.find("rel") != nullptr || node.find("abs") != nullptr;
  rule.exact = !rule.tolerance_given;
  if (const Toml* order = node.find("order")) {
    rule.any_order = order->text() == "any";
    order->require(rule.any_order || order->text() == "same", R"("any" or "same")");
  }
  if (const Toml* count = node.find("count")) rule.count = count->expression();
  return rule;
}

/// A path, or a table of `path` and the reading options of `run`.
DataSource read_file_source(const Toml& node, const Pair& pair) {
  if (node.kind != Toml::table) return {DataSource::file, node.place, {}, read_path(node, pair)};
  Names keys{"path"};
  for (const ReadingOption& option : reading_options()) keys.emplace_back(option.name);
  node.allow(node.key == "expect" ? keys + Names{"formula"} : keys);
  DataSource source{DataSource::file, node.place, {}, read_path(node.at("path"), pair)};
  for (const ReadingOption& option : reading_options()) {
    const Toml* given = node.find(option.name);
    if (given == nullptr) continue;
    given->require(given->kind != Toml::array || option.placeholder == "LIST", "one value");
    for (const Toml& item : given->elements()) {
      const std::string text = item.kind == Toml::boolean ? (item.flag() ? "yes" : "no") : read_macro(item);
      try {
        ReadOptions trial;
        option.set(trial, source.reading.emplace_back(&option, text).second);
      } catch (const Error& error) {
        refuse(item.place, error.what());
      }
    }
  }
  return source;
}

DataSource read_data_source(const Toml& node, const Pair& pair) {
  if (node.kind == Toml::array) return {DataSource::list, node.place, node.expressions()};
  if (node.kind == Toml::number && node.value == 0 && !std::signbit(node.value)) return {DataSource::zero, node.place};
  if (node.kind == Toml::number) return {DataSource::formula, node.place, {node.expression()}};
  if (node.key != "fill" && (node.kind != Toml::table || node.find("formula") == nullptr))
    return read_file_source(node, pair);
  if (node.kind == Toml::table) {
    node.allow(node.key == "fill" ? Names{"formula", "random"} : Names{"formula"});
    node.require(node.children.size() == 1, "a table with one key");
    const Toml& how = node.children[0];
    if (how.key == "formula") return {DataSource::formula, how.place, {how.expression()}};
    how.require(how.elements().size() == 2, "a range, [low, high]");
    return {DataSource::random, how.place, how.expressions()};
  }
  if (node.text() != "random" && node.text() != "zero") {
    refuse(node.place, unknown("fill", node.text(), {"random", "zero"}) +
                           R"(. There are also fill = { formula = "..." } and file = "...")");
  }
  return {node.text() == "zero" ? DataSource::zero : DataSource::random, node.place};
}

std::vector<Expression> read_shape(const Toml& node) {
  node.require(node.elements().size() <= 8, "at most 8 extents");
  return node.expressions();
}

/// All but the shape. `defaults` is the struct's table for a field, and else `node` again.
BufferSpec read_array(const Toml& node, const Toml& defaults, std::string word, const Pair& pair) {
  const Type type = buffer_types.at(read_choice(node.at("type"), buffer_type_names()));
  BufferSpec buffer{std::move(word), node.place, type};
  for (const auto& [one, other] : {std::pair("fill", "file"), {"expect", "against"}}) {
    if (node.find(one) != nullptr && node.find(other) != nullptr) {
      refuse(node.at(other).place, fmt::format("{} has both '{}' and '{}'; keep one", buffer.name, one, other));
    }
  }
  const auto setting = [&](const char* key) { return node.find(key) != nullptr ? node.find(key) : defaults.find(key); };
  if (const Toml* fill = setting("fill")) buffer.fill = read_data_source(*fill, pair);
  if (const Toml* file = node.find("file")) buffer.fill = read_file_source(*file, pair);
  if (const Toml* scratch = setting("scratch")) buffer.scratch = scratch->flag();
  if (const Toml* check = buffer.scratch ? node.find("check") : setting("check")) buffer.check = read_rule(*check);
  if (const Toml* expect = node.find("expect")) buffer.expect = read_data_source(*expect, pair);
  if (!buffer.check && (buffer.expect || node.find("against") != nullptr)) buffer.check.emplace();
  if (buffer.check && node.find("scratch") == nullptr) buffer.scratch = false;
  if (buffer.scratch && buffer.check) refuse(node.place, buffer.name + " cannot be both scratch and an output");
  return buffer;
}

/// Lays the fields out as a C struct, but for any `offset` and `stride`.
std::vector<BufferSpec> read_struct(const Toml& node, const Pair& pair) {
  node.allow({"fields", "shape", "stride", "fill", "check", "scratch"});
  const Toml& table = node.at("fields");
  table.require(!table.entries().empty(), "a table of at least one field");
  std::vector<BufferSpec> fields;
  uint32_t end = 0;
  uint32_t widest = 1;
  for (const Toml& entry : entries_within(table, most_buffers)) {
    entry.allow({"type", "count", "offset", "fill", "file", "check", "expect", "against", "scratch"});
    if (!is_identifier(entry.key))
      refuse(entry.place, "'" + entry.key + "' cannot be a name: use letters, digits and _");
    BufferSpec& field = fields.emplace_back(read_array(entry, node, node.key + "." + entry.key, pair));
    const Toml* count = entry.find("count");
    const auto numbers = uint32_t(count != nullptr ? count->expression().count({}, 1, 4096) : 1);
    const Toml* stated = entry.find("offset");
    const uint32_t natural = c_alignment(field.type, numbers);
    const auto offset = stated != nullptr ? read_small(*stated, most_struct_bytes) : uint32_t(round_up(end, natural));
    if (offset < end) {
      refuse(entry.place, fmt::format("{} starts at byte {}, before the field above it ends", field.name, offset));
    }
    field.field = {pair.buffers.size(), table.entries().size(), offset, numbers};
    field.shape = read_shape(node.at("shape"));
    if (numbers > 1) field.shape->emplace_back(Number(numbers), entry.place);
    widest = std::max(widest, offset % natural == 0 ? natural : size_of(field.type));
    end = offset + numbers * size_of(field.type);
  }
  if (end > most_struct_bytes) refuse(node.place, "a struct has at most 64 KiB");
  const Toml* stated = node.find("stride");
  const uint64_t stride =
      stated != nullptr ? stated->expression().count({}, end, most_struct_bytes) : round_up(end, widest);
  for (BufferSpec& field : fields) field.field->stride = uint32_t(stride);
  return fields;
}

}  // namespace

std::vector<const Toml*> read_buffers(const Toml& table, Pair& pair) {
  std::vector<const Toml*> tables;
  for (const Toml& node : entries_within(table, most_buffers)) {
    const std::string& word = new_name(node.key, node, pair);
    if (const Toml* fields = node.find("fields")) {
      for (BufferSpec& field : read_struct(node, pair)) pair.buffers.push_back(std::move(field));
      for (const Toml& field : fields->entries()) tables.push_back(&field);
    } else {
      node.allow({"type", "shape", "fill", "file", "check", "expect", "against", "scratch", "fields"});
      BufferSpec buffer = read_array(node, node, word, pair);
      if (node.find("file") == nullptr || node.find("shape") != nullptr) buffer.shape = read_shape(node.at("shape"));
      pair.buffers.push_back(std::move(buffer));
      tables.push_back(&node);
    }
    if (tables.size() > most_buffers) {
      refuse(node.place, fmt::format("there are more than {} buffers and fields", most_buffers));
    }
  }
  return tables;
}

}  // namespace twinbench::port
