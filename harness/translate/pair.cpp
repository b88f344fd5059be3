#include "harness/translate/pair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "harness/base/errors.hpp"
#include "harness/port/reading.hpp"
#include "harness/port/sized_pair.hpp"
#include "harness/translate/arguments.hpp"

namespace twinbench::translate {
namespace {

namespace fs = std::filesystem;
using port::Expression, port::KernelSpec, port::Scope, port::StepSpec, port::Toml;

constexpr uint64_t most_binding_bytes = 0xffffffff;
constexpr uint64_t binding_alignment = 16;

Toml string_of(const std::string& text) { return {.kind = Toml::string, .characters = text}; }

/// Those of "scale<float, {tile}>", without the spaces around them.
Names template_arguments(const std::string& kernel) {
  Names arguments{""};
  int depth = 0;
  int braces = 0;
  for (const char c : kernel.substr(std::min(kernel.find('<'), kernel.size()))) {
    braces += c == '{' ? 1 : c == '}' ? -1 : 0;
    if (braces == 0 && (c == '>' || c == ')') && --depth == 0) break;
    if (braces == 0 && depth == 1 && c == ',') {
      arguments.emplace_back();
    } else if (depth != 0 && (c != ' ' || braces != 0)) {
      arguments.back() += c;
    }
    if (braces == 0 && (c == '<' || c == '(')) ++depth;
  }
  return arguments;
}

class PairTranslator {
 public:
  PairTranslator(const port::Pair& pair, fs::path folder, const port::Numbers& sizes, bool by_address)
      : pair_(pair), folder_(std::move(folder)), sized_(pair, sizes, files_), by_address_(by_address) {
    sized_.for_each_launch([&](const port::Launch& launch, const Scope& scope) {
      scopes_.try_emplace(launch.step, scope);
      if (launch.step->sides[0] && needs_addresses(*launch.step->sides[0], scope)) addressed_.insert(launch.step);
    });
    for (const StepSpec* step : pair.launching_steps()) {
      if (!step->sides[0]) continue;
      for (const port::ArgumentSpec& argument : step->sides[0]->arguments) {
        if (!argument.variable.empty())
          given_[step->sides[0]->file][argument.variable] = argument.kind == port::ArgumentSpec::pointer;
      }
    }
  }

  TranslatedPair run() {
    // A variable that one kernel writes is a buffer for all, even for one that would take it for a constant.
    for (auto known = decltype(given_)(); std::exchange(known, given_) != given_ || translations_.empty();)
      translate_steps();
    root_ = port::parse_toml(pair_.text, pair_.path);
    Toml buffers = root_.at("buffers");
    Toml steps = root_.at("steps");
    rebase_buffers(buffers);
    rewrite_steps(pair_.steps, steps, buffers);
    root_.set("buffers", buffers).set("steps", steps).set("name", string_of(pair_.name));
    result_.text = "# Both sides of " + printable(fs::path(pair_.path).filename().string()) +
                   ". Its shaders are translations of its kernels.\n" + port::toml_text(root_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] const Scope& scope_of(const StepSpec& step) const {
    return scopes_.contains(&step) ? scopes_.at(&step) : sized_.sizes;
  }

  [[nodiscard]] bool needs_addresses(const KernelSpec& spec, const Scope& scope) const {
    bool needed = false;
    spec.for_each_argument([&](const port::ArgumentSpec& argument) {
      if (argument.kind != port::ArgumentSpec::pointer) return;
      const size_t index = pair_.find_buffer(argument.buffer, argument.place);
      const port::BufferSpec& buffer = pair_.buffers[index];
      const uint64_t start =
          argument.start ? argument.start->count(scope) * (buffer.field ? buffer.field->stride : size_of(buffer.type))
                         : 0;
      needed = needed || sized_.bytes(index) > most_binding_bytes || start % binding_alignment != 0;
    });
    return needed;
  }

  void translate_steps() {
    Names problems;
    for (const StepSpec* step : pair_.launching_steps()) {
      if (!step->sides[0]) continue;
      const KernelSpec& spec = *step->sides[0];
      const Scope& scope = scope_of(*step);
      KernelRequest request{spec,
                            {1, 1, 1},
                            spec.shared_bytes ? spec.shared_bytes->count(scope) : 0,
                            by_address_ || addressed_.contains(step),
                            pair_.math == compile::Math::strict,
                            given_[spec.file]};
      request.source.kernel = interpolate(spec.kernel, scope, spec.place);
      for (auto& define : request.source.defines) define.second = interpolate(define.second, scope, spec.place);
      for (size_t axis = 0; axis < spec.block.size(); ++axis)
        request.block.at(axis) = uint32_t(spec.block[axis].count(scope, 1, 65536));
      const auto error = error_of([&] { translations_[step] = translate_kernel(request); }, Failure::usage);
      if (error && std::ranges::count(problems, error->what()) == 0) problems.emplace_back(error->what());
      for (const Passed& each : translations_[step].passed) {
        if (each.written && !each.initial.empty()) given_[spec.file][each.variable] = true;
        if (each.written && !each.initial.empty()) initial_.try_emplace(each.variable, each.initial);
        if (each.written && given_[spec.file].contains(each.variable)) given_[spec.file][each.variable] = true;
      }
    }
    if (!problems.empty()) throw Error(Failure::usage, join(problems, "\n"));
  }

  void rebase(Toml& path) const {
    if (path.kind == Toml::string && fs::path(path.text()).is_relative())
      path.characters = fs::proximate(port::read_path(path, pair_), folder_).string();
    for (Toml& each : path.children) {
      if (path.kind == Toml::array || each.key == "path") rebase(each);
    }
  }

  void rebase_buffers(Toml& buffers) const {
    for (Toml& buffer : buffers.children) {
      for (Toml& entry : buffer.children) {
        if (entry.key == "fields") rebase_buffers(entry);
        if (entry.key == "file" || (entry.key == "expect" && entry.kind != Toml::array)) rebase(entry);
      }
    }
  }

  /// The shader holds the value that the expression has now, so the pair may take no other.
  void assume_fixed(const Expression& expression, const StepSpec& step) {
    for (const std::string& name : expression.names()) {
      if (!sized_.sizes.numbers.contains(name)) {
        expression.refuse(
            "it changes from turn to turn, and a shader is compiled once. Make it an argument of the kernel");
      }
    }
    const Toml* given = root_.find("assume");
    Toml all{Toml::array};
    if (given != nullptr) all.children.assign(given->elements().begin(), given->elements().end());
    const std::string text =
        interpolate("(" + expression.text() + ") == {" + expression.text() + "}", scope_of(step), expression.place());
    if (std::ranges::count(all.children, text, &Toml::characters) == 0) all.children.push_back(string_of(text));
    root_.set("assume", all);
  }

  Toml constants_of(const StepSpec& step, const Translation& translation) {
    const KernelSpec& spec = *step.sides[0];
    Toml constants;
    const Names arguments = template_arguments(spec.kernel);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::vector<Expression> parts = port::interpolated_parts(arguments[i], spec.place);
      const bool is_whole = parts.size() == 1 && arguments[i] == "{" + parts[0].text() + "}";
      if (is_whole && translation.template_constants.contains(int(i))) {
        constants.set(translation.template_constants.at(int(i)), string_of(parts[0].text()));
      } else {
        for (const Expression& part : parts) assume_fixed(part, step);
      }
    }
    for (const auto& define : spec.defines) {
      for (const Expression& part : port::interpolated_parts(define.second, spec.place)) assume_fixed(part, step);
    }
    if (!translation.shared_bytes.empty() && spec.shared_bytes) {
      const std::string& bytes = spec.shared_bytes->text();
      constants.set(translation.shared_bytes,
                    string_of(spec.shared_bytes->count(scope_of(step)) == 0 ? "max(" + bytes + ", 1)" : bytes));
    }
    return constants;
  }

  std::string add_shader(const Translation& translation) {
    const std::string stem = compile::bare_name(translation.kernel);
    for (int copy = 1;; ++copy) {
      std::string name = stem + (copy == 1 ? "" : "_" + std::to_string(copy)) + ".comp";
      if (result_.shaders.try_emplace(name, translation).first->second.shader == translation.shader) return name;
    }
  }

  void rewrite_step(const StepSpec& step, Toml& node, Toml& buffers) {
    Translation& translation = translations_.at(&step);
    for (Passed& each : translation.passed) {
      if (initial_.contains(each.variable)) each.initial = initial_.at(each.variable);
    }
    // Macros and headers are the kernel's alone, and the launch is both sides'.
    Toml cuda;
    for (const Toml* level : {&std::as_const(node), &node.at("cuda")}) {
      for (const Toml& entry : level->entries()) {
        const bool adds_up = entry.key == "defines" || entry.key == "include";
        if (!adds_up && level == &node) continue;
        Toml joined = adds_up && cuda.find(entry.key) != nullptr ? cuda.at(entry.key)
                      : entry.key == "include"                   ? Toml{Toml::array}
                                                                 : entry;
        for (const Toml& part : entry.key == "defines" ? std::span(entry.children) : entry.elements()) {
          if (entry.key == "defines") joined.set(part.key, part);
          if (entry.key == "include") joined.children.push_back(part);
        }
        cuda.set(entry.key, joined);
      }
    }
    for (Toml& entry : cuda.children) {
      if (entry.key == "file" || entry.key == "include") rebase(entry);
      if (entry.key == "block" || entry.key == "grid" || entry.key == "args") node.set(entry.key, entry);
    }
    std::erase_if(cuda.children,
                  [](const Toml& entry) { return entry.key == "block" || entry.key == "grid" || entry.key == "args"; });
    std::stable_partition(cuda.children.begin(), cuda.children.end(),
                          [](const Toml& entry) { return entry.key == "file" || entry.key == "kernel"; });

    Toml glsl = Toml{}.set("file", string_of(add_shader(translation)));
    if (const Toml constants = constants_of(step, translation); !constants.children.empty())
      glsl.set("constants", constants);
    const Toml arguments =
        shader_arguments(node.at("args"), translation, pair_, scope_of(step), variables_[step.sides[0]->file], buffers);
    if (port::toml_value(arguments) != port::toml_value(node.at("args"))) glsl.set("args", arguments);
    std::erase_if(node.children, [](const Toml& entry) {
      return entry.key == "defines" || entry.key == "include" || entry.key == "glsl";
    });
    node.set("cuda", cuda);
    glsl.key = "glsl";
    node.children.insert(std::ranges::find(node.children, "cuda", &Toml::key) + 1, glsl);
  }

  void rewrite_steps(const std::vector<StepSpec>& steps, Toml& list, Toml& buffers) {
    std::vector<Toml> kept;
    for (size_t i = 0; i < steps.size(); ++i) {
      Toml node = list.children[i];
      if (steps[i].sides[0]) rewrite_step(steps[i], node, buffers);
      Toml inner = steps[i].steps.empty() ? Toml{Toml::array} : node.at("steps");
      rewrite_steps(steps[i].steps, inner, buffers);
      if (!inner.children.empty()) node.set("steps", inner);
      if (steps[i].sides[0] || !inner.children.empty()) kept.push_back(std::move(node));
    }
    list.children = std::move(kept);
  }

  const port::Pair& pair_;
  fs::path folder_;
  port::ArrayFiles files_;
  port::SizedPair sized_;
  bool by_address_;
  std::map<const StepSpec*, Scope> scopes_;  ///< Of each step's first turn.
  std::set<const StepSpec*> addressed_;
  std::map<std::string, std::map<std::string, bool>> given_;  ///< By file, as `KernelRequest::variables`.
  std::map<std::string, std::vector<double>> initial_;        ///< Of the variables that kernels write.
  std::map<const StepSpec*, Translation> translations_;
  std::map<std::string, VariableArguments> variables_;  ///< By file.
  Toml root_;
  TranslatedPair result_;
};

}  // namespace

TranslatedPair translate_pair(const port::Pair& pair, const fs::path& folder, const port::Numbers& sizes,
                              bool by_address) {
  if (!pair.has_side[size_t(Api::cuda)]) refuse(pair.path, "no step has a CUDA side to translate");
  return PairTranslator(pair, folder, sizes, by_address).run();
}

}  // namespace twinbench::translate
