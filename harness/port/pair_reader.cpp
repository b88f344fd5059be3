// From a pair file's text to a `Pair`.
#include <fmt/core.h>

#include <algorithm>

#include "harness/port/reading.hpp"
#include "harness/problems/options.hpp"

namespace twinbench::port {
namespace {

// A real pair has some tens of names, and some kilobytes of text.
constexpr size_t most_sizes = 4096;
constexpr size_t most_text_bytes = 16 << 20;
constexpr const char* too_long = "a pair file holds at most 16 MiB. Put arrays in files of their own";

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
  PairReader(const std::string& text, const std::string& path) {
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
    root.allow({"schema", "name", "math", "against", "trials", "assume", "sizes", "buffers", "steps"});
    if (const Toml* title = root.find("name")) pair_.name = title->text();
    if (const Toml* math = root.find("math")) pair_.math = compile::parse_math(math->text(), math->place);
    if (const Toml* sizes = root.find("sizes")) {
      for (const Toml& size : entries_within(*sizes, most_sizes))
        pair_.sizes.emplace_back(new_name(size.key, size, pair_), size.expression());
    }
    if (const Toml* assumed = root.find("assume")) pair_.assumptions = assumed->expressions();
    if (const Toml* trials = root.find("trials")) {
      pair_.other_data = pair_.other_sizes = false;
      for (const Toml& kind : trials->elements()) {
        (read_choice(kind, {"data", "sizes"}) == 0 ? pair_.other_data : pair_.other_sizes) = true;
      }
    }
    const std::vector<const Toml*> buffers = read_buffers(root.at("buffers"), pair_);
    pair_.steps = read_steps(root.at("steps"), "step ");
    for (size_t i = 0; i < buffers.size(); ++i) {
      if (const Toml* against = buffers[i]->find("against")) read_against(*against, {pair_.buffers[i].name});
    }
    if (const Toml* against = root.find("against")) read_against(*against, evident_outputs());
    if (std::ranges::none_of(pair_.buffers, [](const BufferSpec& buffer) { return buffer.check.has_value(); })) {
      refuse(pair_.path, R"(no buffer is an output; mark one with check = "exact", or another rule)");
    }
    return std::move(pair_);
  }

 private:
  [[nodiscard]] KernelSpec read_kernel(const Toml& side, const Toml& step, const Names& common_keys) const {
    side.require(side.kind == Toml::table, R"(a table, such as { file = "..." })");
    side.allow(common_keys + Names{"file", "kernel"} +
               (side.key == "cuda" ? Names{"shared", "options"} : Names{"constants", "push", "subgroup"}));
    const auto setting = [&](const char* key) -> const Toml& {
      return side.find(key) != nullptr ? side.at(key) : step.at(key);
    };
    const auto extents = [&](const char* key) {
      setting(key).require(!setting(key).elements().empty() && setting(key).elements().size() <= 3, "1 to 3 extents");
      return setting(key).expressions();
    };
    KernelSpec kernel{{.place = side.place, .file = read_path(side.at("file"), pair_)}};
    kernel.block = extents("block");
    kernel.grid = extents("grid");
    for (const Toml& argument : setting("args").elements()) kernel.arguments.push_back(read_argument(argument, pair_));
    if (const Toml* entry = side.find("kernel")) kernel.kernel = entry->text();
    if (const Toml* options = side.find("options")) kernel.options = options->texts();
    if (const Toml* constants = side.find("constants")) {
      for (const Toml& constant : constants->entries()) kernel.constants.emplace(constant.key, constant.expression());
    }
    if (const Toml* push = side.find("push")) kernel.push = read_push_constants(*push, pair_);
    if (const Toml* subgroup = side.find("subgroup")) kernel.subgroup_width = subgroup->expression();
    for (const Toml* level : {&step, &side}) {
      if (const Toml* shared = level->find("shared")) kernel.shared_bytes = shared->expression();
      if (const Toml* defines = level->find("defines")) {
        for (const Toml& define : defines->entries()) kernel.defines[define.key] = read_macro(define);
      }
      if (const Toml* folders = level->find("include")) {
        for (const Toml& folder : folders->elements()) kernel.include_folders.emplace_back(read_path(folder, pair_));
      }
    }
    return kernel;
  }

  void read_loop(const Toml& node, StepSpec& step) {
    if (const Toml* repeat = node.find("repeat")) step.repeat = repeat->expression();
    if (const Toml* index = node.find("index")) step.index = new_name(index->text(), *index, pair_);
    const Toml* swap = node.find("swap");
    if (swap == nullptr) return;
    if (!step.repeat) refuse(swap->place, "'swap' acts between the turns of a 'repeat', and this step has none");
    const bool several = !swap->children.empty() && swap->children[0].kind == Toml::array;
    for (const Toml& two : several ? swap->elements() : std::span(swap, 1)) {
      const Names& names = step.swaps.emplace_back(two.texts());
      two.require(names.size() == 2 && names[0] != names[1], "two buffers, or a list of such twos");
      for (const std::string& word : names) {
        for (const size_t field : pair_.fields_of(pair_.find_buffer(word, two.place))) {
          pair_.buffers[field].scratch = !pair_.buffers[field].check;
        }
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
