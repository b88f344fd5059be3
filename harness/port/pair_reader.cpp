// From a pair file's text to a `Pair`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/port/pair.hpp"
#include "harness/port/toml.hpp"
#include "harness/problems/options.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A real pair has some tens of names, and some kilobytes of text.
constexpr size_t most_sizes = 4096;
constexpr size_t most_buffers = 1024;
constexpr size_t most_text_bytes = 16 << 20;
constexpr const char* too_long = "a pair file holds at most 16 MiB. Put arrays in files of their own";

Names buffer_type_names() {
  Names names;
  for (const Type type : buffer_types) names.push_back(type_name(type));
  return names;
}

Type read_buffer_type(const Toml& node) {
  const Names names = buffer_type_names();
  if (std::ranges::count(names, node.text()) == 0) refuse(node.place, unknown("type", node.text(), names));
  return parse_storage_type(node.text());
}

const std::vector<Toml>& entries_within(const Toml& table, size_t most) {
  if (table.entries().size() > most)
    refuse(table.entries()[most].place, fmt::format("there are more than {} {}", most, table.key));
  return table.entries();
}

uint32_t read_small(const Toml& node, uint32_t most) { return uint32_t(node.expression().count({}, 0, most)); }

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

Field read_field(const Toml& node, const Names& other_keys) {
  const Names types = buffer_type_names() + Names{"bool"};
  node.allow(types + other_keys);
  Field field;
  for (const Toml& entry : node.entries()) {
    if (entry.key == "offset") field.offset = read_small(entry, 4096);
    if (std::ranges::find(types, entry.key) == types.end()) continue;
    if (!field.components.empty()) refuse(entry.place, "a value has one type; put several in { struct = [...] }");
    field.type = parse_storage_type(entry.key);
    field.components = entry.expressions();
  }
  if (field.components.empty()) refuse(node.place, "a value needs a type and a number, such as { f32 = 2.0 }");
  return field;
}

/// A macro of 2.0 must not become 2, which would make 1 / MACRO an integer division.
std::string read_macro(const Toml& node) {
  return node.kind == Toml::string || !node.characters.empty() ? node.characters : node.expression().text();
}

/// An algorithm's option, as its flag would have it. A number is an expression, for the sizes to settle.
std::string read_option(const Toml& node, const OptionValue& kind) {
  if (std::holds_alternative<bool>(kind)) return node.flag() ? "true" : "false";
  if (std::visit([](const auto& value) { return std::is_enum_v<std::decay_t<decltype(value)>>; }, kind))
    return node.text();
  Names terms;
  for (const Expression& term : node.expressions()) terms.push_back("{" + term.text() + "}");
  return join(terms, std::holds_alternative<Shape>(kind) ? "x" : ",");
}

class PairReader {
 public:
  PairReader(const std::string& text, const std::string& path) : folder_(std::filesystem::path(path).parent_path()) {
    pair_.text = text;
    pair_.path = path;
    pair_.name = std::filesystem::path(path).stem().string();
  }

  Pair read(const Toml& root) {
    if (const Toml* schema = root.find("schema")) {
      if (const uint64_t version = schema->expression().count({}, 1); version > pair_schema) {
        refuse(schema->place, fmt::format("this pair file has schema {}, from a newer twinbench; this one reads up to "
                                          "schema {}",
                                          version, pair_schema));
      }
    }
    root.allow({"schema", "name", "math", "against", "sizes", "buffers", "steps"});
    if (const Toml* title = root.find("name")) pair_.name = title->text();
    if (const Toml* math = root.find("math")) pair_.math = compile::parse_math(math->text(), math->place);
    if (const Toml* sizes = root.find("sizes")) {
      for (const Toml& size : entries_within(*sizes, most_sizes))
        pair_.sizes.emplace_back(new_name(size.key, size), size.expression());
    }
    const auto& buffers = entries_within(root.at("buffers"), most_buffers);
    for (const Toml& buffer : buffers) pair_.buffers.push_back(read_buffer(buffer));
    pair_.steps = read_steps(root.at("steps"), "step ");
    for (const Toml& buffer : buffers) {
      if (const Toml* against = buffer.find("against")) read_against(*against, {buffer.key});
    }
    if (const Toml* against = root.find("against")) read_against(*against, evident_outputs());
    if (std::ranges::none_of(pair_.buffers, [](const BufferSpec& buffer) { return buffer.check.has_value(); })) {
      refuse(pair_.path, R"(no buffer is an output; mark one with check = "exact", or another rule)");
    }
    return std::move(pair_);
  }

 private:
  [[nodiscard]] std::string path_of(const Toml& node) const {
    std::string written = node.text();
    std::ranges::replace(written, '\\', '/');
    return (folder_ / written).lexically_normal().string();
  }

  [[nodiscard]] const std::string& new_name(const std::string& word, const Toml& node) const {
    if (!is_identifier(word)) refuse(node.place, "'" + word + "' cannot be a name: use letters, digits and _");
    if (std::ranges::count(pair_.sizes, word, &std::pair<std::string, Expression>::first) != 0 ||
        std::ranges::count(pair_.buffers, word, &BufferSpec::name) != 0) {
      refuse(node.place, "the name '" + word + "' is taken");
    }
    return word;
  }

  /// A path, or a table of `path` and the reading options of `run`.
  [[nodiscard]] DataSource read_file_source(const Toml& node) const {
    if (node.kind != Toml::table) return {DataSource::file, node.place, {}, path_of(node)};
    Names keys{"path"};
    for (const ReadingOption& option : reading_options()) keys.emplace_back(option.name);
    node.allow(node.key == "expect" ? keys + Names{"formula"} : keys);
    DataSource source{DataSource::file, node.place, {}, path_of(node.at("path"))};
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

  [[nodiscard]] DataSource read_data_source(const Toml& node) const {
    if (node.kind == Toml::array) return {DataSource::list, node.place, node.expressions()};
    if (node.kind == Toml::number && node.value == 0 && !std::signbit(node.value))
      return {DataSource::zero, node.place};
    if (node.kind == Toml::number) return {DataSource::formula, node.place, {node.expression()}};
    if (node.key != "fill" && (node.kind != Toml::table || node.find("formula") == nullptr))
      return read_file_source(node);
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

  [[nodiscard]] BufferSpec read_buffer(const Toml& node) const {
    node.allow({"type", "shape", "fill", "file", "check", "expect", "against", "scratch"});
    BufferSpec buffer{new_name(node.key, node), node.place, read_buffer_type(node.at("type"))};
    for (const auto& [one, other] : {std::pair("fill", "file"), {"expect", "against"}}) {
      if (node.find(one) != nullptr && node.find(other) != nullptr) {
        refuse(node.at(other).place, fmt::format("{} has both '{}' and '{}'; keep one", buffer.name, one, other));
      }
    }
    if (const Toml* fill = node.find("fill")) buffer.fill = read_data_source(*fill);
    if (const Toml* file = node.find("file")) buffer.fill = read_file_source(*file);
    if (node.find("file") == nullptr || node.find("shape") != nullptr) {
      buffer.shape = node.at("shape").expressions();
      node.at("shape").require(buffer.shape->size() <= 8, "at most 8 extents");
    }
    if (const Toml* check = node.find("check")) buffer.check = read_rule(*check);
    if (const Toml* expect = node.find("expect")) buffer.expect = read_data_source(*expect);
    if (!buffer.check && (buffer.expect || node.find("against") != nullptr)) buffer.check.emplace();
    if (const Toml* scratch = node.find("scratch")) buffer.scratch = scratch->flag();
    if (buffer.scratch && buffer.check) refuse(node.place, buffer.name + " cannot be both scratch and an output");
    return buffer;
  }

  [[nodiscard]] ArgumentSpec read_argument(const Toml& node) const {
    if (node.kind != Toml::string && node.kind != Toml::table) {
      refuse(node.place, "an argument is a buffer's name, or a value with its type, such as { f32 = 2.0 }");
    }
    ArgumentSpec argument{node.place};
    if (const Toml* buffer = node.kind == Toml::string ? &node : node.find("buffer")) {
      argument.buffer = pair_.buffers[pair_.find_buffer(buffer->text(), buffer->place)].name;
      if (buffer == &node) return argument;
      node.allow({"buffer", "binding", "set", "address"});
    } else if (const Toml* members = node.find("struct")) {
      node.allow({"struct", "binding", "set"});
      argument.is_struct = true;
      for (const Toml& member : members->elements()) argument.fields.push_back(read_field(member, {"offset"}));
      members->require(!argument.fields.empty(), "a list of values");
    } else {
      argument.fields = {read_field(node, {"offset", "binding", "set", "buffer", "struct"})};
    }
    if (const Toml* binding = node.find("binding")) argument.binding = read_small(*binding, 255);
    if (const Toml* set = node.find("set")) argument.set = read_small(*set, 31);
    if (const Toml* address = node.find("address")) argument.by_address = address->flag();
    if (argument.set != 0 && !argument.binding) refuse(node.place, "'set' needs a 'binding' beside it");
    return argument;
  }

  [[nodiscard]] KernelSpec read_kernel(const Toml& side, const Toml& step, const Names& common_keys) const {
    side.require(side.kind == Toml::table, R"(a table, such as { file = "..." })");
    side.allow(common_keys + Names{"file", "kernel"} +
               (side.key == "cuda" ? Names{"shared", "options"} : Names{"constants"}));
    const auto setting = [&](const char* key) -> const Toml& {
      return side.find(key) != nullptr ? side.at(key) : step.at(key);
    };
    const auto extents = [&](const char* key) {
      setting(key).require(!setting(key).elements().empty() && setting(key).elements().size() <= 3, "1 to 3 extents");
      return setting(key).expressions();
    };
    KernelSpec kernel{{.place = side.place, .file = path_of(side.at("file"))}};
    kernel.block = extents("block");
    kernel.grid = extents("grid");
    for (const Toml& argument : setting("args").elements()) kernel.arguments.push_back(read_argument(argument));
    if (const Toml* entry = side.find("kernel")) kernel.kernel = entry->text();
    if (const Toml* options = side.find("options")) kernel.options = options->texts();
    if (const Toml* constants = side.find("constants")) {
      for (const Toml& constant : constants->entries()) kernel.constants.emplace(constant.key, constant.expression());
    }
    for (const Toml* level : {&step, &side}) {
      if (const Toml* shared = level->find("shared")) kernel.shared_bytes = shared->expression();
      if (const Toml* defines = level->find("defines")) {
        for (const Toml& define : defines->entries()) kernel.defines[define.key] = read_macro(define);
      }
      if (const Toml* folders = level->find("include")) {
        for (const Toml& folder : folders->elements()) kernel.include_folders.emplace_back(path_of(folder));
      }
    }
    return kernel;
  }

  void read_loop(const Toml& node, StepSpec& step) {
    if (const Toml* repeat = node.find("repeat")) step.repeat = repeat->expression();
    if (const Toml* index = node.find("index")) step.index = new_name(index->text(), *index);
    const Toml* swap = node.find("swap");
    if (swap == nullptr) return;
    if (!step.repeat) refuse(swap->place, "'swap' acts between the turns of a 'repeat', and this step has none");
    const bool several = !swap->children.empty() && swap->children[0].kind == Toml::array;
    for (const Toml& two : several ? swap->elements() : std::span(swap, 1)) {
      const Names& names = step.swaps.emplace_back(two.texts());
      two.require(names.size() == 2 && names[0] != names[1], "two buffers, or a list of such twos");
      for (const std::string& word : names) {
        BufferSpec& buffer = pair_.buffers[pair_.find_buffer(word, two.place)];
        buffer.scratch = !buffer.check;
      }
    }
  }

  std::vector<StepSpec> read_steps(const Toml& list, const std::string& prefix) {
    list.require(list.kind == Toml::array && !list.children.empty(), "one or more [[steps]], in double brackets");
    const Names loop_keys{"name", "repeat", "index", "swap", "steps"};
    const Names common_keys{"block", "grid", "args", "defines", "include"};
    std::vector<StepSpec> steps;
    for (const Toml& node : list.children) {
      const std::string number = prefix + std::to_string(steps.size() + 1);
      StepSpec& step = steps.emplace_back(StepSpec{number, node.place});
      const Toml* inner = node.find("steps");
      node.allow(inner != nullptr ? loop_keys : loop_keys + common_keys + Names{"cuda", "glsl", "shared"});
      read_loop(node, step);
      if (inner != nullptr) {
        step.steps = read_steps(*inner, number + ".");
        continue;
      }
      std::string title;
      for (const Api api : both_apis) {
        const Toml* side = node.find(api == Api::cuda ? "cuda" : "glsl");
        if (side == nullptr) continue;
        const KernelSpec& kernel = step.sides.at(size_t(api)).emplace(read_kernel(*side, node, common_keys));
        pair_.has_side.at(size_t(api)) = true;
        if (title.empty()) title = kernel.kernel.substr(0, kernel.kernel.find('<'));
        if (title.empty()) title = std::filesystem::path(kernel.file).stem().string();
      }
      if (!step.sides[0] && !step.sides[1]) refuse(node.place, "a step needs 'cuda', 'glsl' or both");
      step.label += " (" + (node.find("name") != nullptr ? node.at("name").text() : title) + ")";
    }
    return steps;
  }

  [[nodiscard]] Names buffers_where(bool (*holds)(const BufferSpec&)) const {
    Names names;
    for (const BufferSpec& buffer : pair_.buffers) {
      if (holds(buffer)) names.push_back(buffer.name);
    }
    return names;
  }

  /// The outputs that lack an answer; or if there are none, the buffers that start poisoned.
  [[nodiscard]] Names evident_outputs() const {
    const Names marked = buffers_where([](const BufferSpec& buffer) { return buffer.check && !buffer.expect; });
    return marked.empty() ? buffers_where([](const BufferSpec& buffer) { return !buffer.fill && !buffer.scratch; })
                          : marked;
  }

  void read_against(const Toml& node, Names outputs) {
    const bool detailed = node.kind == Toml::table;
    Against against{node.place, (detailed ? node.at("algorithm") : node).text(), {}, std::move(outputs)};
    against.inputs =
        buffers_where([](const BufferSpec& buffer) { return buffer.fill && buffer.fill->kind != DataSource::zero; });
    Names known;
    for (const Algorithm& algorithm : algorithms()) known.push_back(algorithm.name);
    if (std::ranges::count(known, against.algorithm) == 0) {
      refuse(node.place, unknown("algorithm", against.algorithm, known));
    }
    if (detailed) read_details(node, against);
    for (const std::string& word : against.inputs) {
      if (!pair_.buffers[pair_.find_buffer(word, node.place)].fill) refuse(node.place, word + " has no fill or file");
    }
    for (const std::string& word : against.outputs) {
      BufferSpec& buffer = pair_.buffers[pair_.find_buffer(word, node.place)];
      const auto answers = [&](const Against& other) { return std::ranges::count(other.outputs, word) != 0; };
      if (buffer.expect || std::ranges::any_of(pair_.references, answers) ||
          std::ranges::count(against.outputs, word) > 1) {
        refuse(node.place, word + " has two answers; keep one");
      }
      if (!buffer.check) buffer.check.emplace();
    }
    pair_.references.push_back(std::move(against));
  }

  static void read_details(const Toml& node, Against& against) {
    Names keys{"algorithm", "inputs", "outputs"};
    for (const OptionInfo* option : all_options()) {
      const std::string& key = keys.emplace_back(option->name);
      if (const Toml* entry = node.find(key)) against.options[key] = read_option(*entry, option->fallback);
    }
    node.allow(keys);
    std::erase_if(against.options, [](const auto& option) { return option.second == "false"; });
    if (const Toml* inputs = node.find("inputs")) against.inputs = inputs->texts();
    if (const Toml* outputs = node.find("outputs")) against.outputs = outputs->texts();
  }

  std::filesystem::path folder_;
  Pair pair_;
};

}  // namespace

Pair parse_pair(const std::string& text, const std::string& path) {
  if (text.size() > most_text_bytes) refuse(path, too_long);
  return PairReader(text, path).read(parse_toml(text, path));
}

Pair read_pair(const std::string& path) {
  std::error_code unsized;
  if (std::filesystem::file_size(path, unsized) > 2 * most_text_bytes && !unsized)
    refuse(path, too_long);  // even as UTF-16
  return parse_pair(compile::read_source(path), path);
}

}  // namespace twinbench::port
