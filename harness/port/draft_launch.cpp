#include "harness/port/draft_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/port/draft_terms.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

using compile::CudaKernel, compile::CudaOutline, compile::CudaParameter, compile::TokenRange;

struct LaunchSite {
  std::vector<TokenRange> configuration;
  std::vector<TokenRange> arguments;
  Numbers template_values;
  int misfits = 0;  ///< Template arguments that are not the instance's.
};

/// Compares the launch's template arguments with the instance's, and learns the values of those that are names.
void match_instance(const CudaOutline& tokens, TokenRange given, const CudaKernel& kernel, LaunchSite& site) {
  const CudaOutline name(kernel.name);
  const size_t open = name.find("<", {0, name.size()});
  const std::vector<TokenRange> wanted = name.split({open + 1, name.size() - 1});
  const std::vector<TokenRange> pieces = tokens.split(given);
  for (size_t i = 0; i < std::min(wanted.size(), pieces.size()); ++i) {
    const std::string ours = name.spelling(wanted[i]);
    const std::string theirs = tokens.spelling(pieces[i]);
    const bool is_number = !ours.empty() && std::isdigit(uint8_t(ours[0])) != 0;
    if (is_number && is_identifier(theirs)) site.template_values[theirs] = std::stold(ours);
    const bool same = ours == theirs || (is_number && std::atoll(ours.c_str()) == std::atoll(theirs.c_str()));
    site.misfits += same ? 0 : site.template_values.contains(theirs) ? 1 : 2;
  }
}

std::optional<LaunchSite> find_launch_site(const CudaKernel& kernel) {
  const CudaOutline& tokens = *kernel.outline;
  const std::string name = compile::bare_name(kernel.name);
  std::optional<LaunchSite> best;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != name) continue;
    LaunchSite site;
    size_t open = at + 1;
    if (tokens[open] == "<") {
      open = tokens.closing_angle(open) + 1;
      match_instance(tokens, {at + 2, open - 1}, kernel, site);
    }
    if (tokens[open] == "<<" && tokens[open + 1] == "<") {  // as some editors space it
      ++open;
    } else if (tokens[open] != "<<<") {
      continue;
    }
    size_t close = open + 1;
    const auto ends = [&] { return tokens[close] == ">>>" || (tokens[close] == ">>" && tokens[close + 1] == ">"); };
    while (close < tokens.size() && !ends()) close = tokens.closing(close) + 1;
    const size_t call = close + (tokens[close] == ">>>" ? 1 : 2);
    site.configuration = tokens.split({open + 1, close});
    site.arguments = tokens.split({call + 1, tokens.closing(call)});
    if (site.configuration.size() < 2 || site.arguments.size() > kernel.parameters.size()) continue;
    site.misfits += int(kernel.parameters.size() - site.arguments.size());
    if (!best || site.misfits < best->misfits) best = site;
  }
  return best;
}

bool has_leaf(const std::vector<HostTerm>& leaves, const HostTerm& leaf) {
  return std::ranges::count(leaves, leaf.identity, &HostTerm::identity) != 0;
}

/// Chooses which of the host's variables become sizes, and writes terms with them.
class LaunchWriter {
 public:
  LaunchWriter(Names taken, std::vector<DraftSize>& sizes) : taken_(std::move(taken)), sizes_(sizes) {}

  /// `name` is free for it if it is given.
  void make_size(const HostTerm& term, std::string name = "") {
    if (names_.contains(term.identity) && term.kind == HostTerm::variable) return;
    if (name.empty()) taken_.push_back(name = free_name(term.word, taken_));
    if (term.kind == HostTerm::variable) names_[term.identity] = name;
    defined_.emplace_back(name, term);
  }

  /// Once every size is made.
  void write_sizes() {
    for (const bool leaves : {true, false}) {
      for (const auto& [name, term] : defined_) {
        if (term.is_leaf() != leaves) continue;
        const bool unknown = term.kind == HostTerm::variable && term.operands.empty();
        sizes_.push_back({name, unknown ? "" : write(term.kind == HostTerm::variable ? term.operands[0] : term)});
      }
    }
  }

  /// `tightest` is the binding that its surroundings have. The term must outlive the writer, and every size be made.
  [[nodiscard]] std::string write(const HostTerm& given, int tightest = 0) const {
    const std::tuple key(&unwrapped(given), tightest, element_bytes);
    if (!written_.contains(key)) written_[key] = write_anew(unwrapped(given), tightest);
    return written_.at(key);
  }

  [[nodiscard]] Names write_axes(const HostTerm& term) const {
    Names axes;
    for (const HostTerm& axis : term.kind == HostTerm::extents ? std::span(term.operands) : std::span(&term, 1))
      axes.push_back(write(axis));
    axes.resize(std::clamp<size_t>(axes.size(), 1, 3), "1");
    while (axes.size() > 1 && axes.back() == "1") axes.pop_back();
    return axes;
  }

  /// The factors of a count of bytes, less that of the element.
  [[nodiscard]] Names write_shape(const HostTerm& bytes) const {
    Names shape;
    std::vector<const HostTerm*> rest{&bytes};
    uint64_t constant = 1;
    std::optional<size_t> place;  // of the first number that is not the element's size
    while (!rest.empty()) {
      const HostTerm& factor = unwrapped(*rest.back());
      rest.pop_back();
      const std::string text = write(factor);
      if (factor.kind == HostTerm::operation && factor.word == "*") {
        rest.insert(rest.end(), {&factor.operands[1], &factor.operands[0]});
      } else if (text.find_first_not_of("0123456789") == std::string::npos) {
        constant *= std::strtoull(text.c_str(), nullptr, 10);
        if (!place && text != std::to_string(element_bytes)) place = shape.size();
      } else {
        shape.push_back(text);
      }
    }
    if (constant % element_bytes != 0) return {fmt::format("ceil({} / {})", write(bytes, 5), element_bytes)};
    if (shape.empty() || constant != element_bytes) {
      shape.insert(shape.begin() + ptrdiff_t(place.value_or(shape.size())), std::to_string(constant / element_bytes));
    }
    return shape;
  }

  uint64_t element_bytes = 4;  ///< What sizeof gives for a type that is not known here.

 private:
  [[nodiscard]] std::string write_anew(const HostTerm& term, int tightest) const {
    if (term.kind == HostTerm::variable) return names_.contains(term.identity) ? names_.at(term.identity) : "1";
    if (term.kind == HostTerm::unknown_sizeof) return std::to_string(element_bytes);
    if (term.kind == HostTerm::extents) return "1";
    std::string text = term.kind == HostTerm::number ? number_text(term.value) : operation_text(term);
    if (term.kind == HostTerm::operation) {
      try {
        text = number_text(Expression(text, "").evaluate({}));
      } catch (const Error&) {  // It depends on a size.
        if (std::string ceiling = as_ceiling(term, text); !ceiling.empty()) return ceiling;
        return is_identifier(term.word) || binding(term.word) >= tightest ? text : "(" + text + ")";
      }
    }
    return text[0] == '-' && tightest != 0 ? "(" + text + ")" : text;
  }

  static std::string number_text(Number value) {
    return value == std::floor(value) && std::abs(value) < 0x1p63L ? std::to_string(int64_t(value))
                                                                   : fmt::format("{}", double(value));
  }

  static int binding(const std::string& word) {
    return word == "||"                     ? 1
           : word == "&&"                   ? 2
           : word == "+" || word == "-"     ? 4
           : word.find_first_of("*/%") == 0 ? 5
                                            : 3;
  }

  /// A variable that is no size stands for its definition.
  [[nodiscard]] const HostTerm& unwrapped(const HostTerm& term) const {
    const bool inlined = term.kind == HostTerm::variable && !names_.contains(term.identity) && !term.operands.empty();
    return inlined ? unwrapped(term.operands[0]) : term;
  }

  [[nodiscard]] std::string operation_text(const HostTerm& term) const {
    if (!is_identifier(term.word)) {
      const int own = binding(term.word);
      return write(term.operands[0], own) + " " + term.word + " " + write(term.operands[1], own + 1);
    }
    Names operands;
    for (const HostTerm& operand : term.operands) operands.push_back(write(operand));
    return term.word + "(" + listed(operands) + ")";
  }

  /// "ceil(n / d)" if `text`, which is `term` written out, is one of C's ways to say that. Otherwise it is empty.
  [[nodiscard]] std::string as_ceiling(const HostTerm& term, const std::string& text) const {
    const HostTerm* division = &term;
    if (term.word == "if" || term.word == "+") division = &unwrapped(term.operands[term.word == "if" ? 2 : 0]);
    if (term.word == "if" && division->word == "+") division = &unwrapped(term.operands[1]);
    if (division->kind != HostTerm::operation || division->word != "//") return {};
    const HostTerm& divisor = division->operands[1];
    const bool is_number = write(divisor).find_first_not_of("0123456789") == std::string::npos;
    const std::string less_one =
        is_number ? number_text(std::stold(write(divisor)) - 1) : "(" + write(divisor, 4) + " - 1)";
    const std::string d = write(divisor, 6);
    for (const HostTerm* dividend = &unwrapped(division->operands[0]);; dividend = &unwrapped(dividend->operands[0])) {
      const std::string n = write(*dividend, 5);
      const std::string bare = write(*dividend);
      for (const char* form :
           {"({2} + {1} - 1) // {1}", "({2} + {3}) // {1}", "({2} - 1) // {1} + 1",
            "if({0} % {1} != 0, {0} // {1} + 1, {0} // {1})", "if({0} % {1} == 0, {0} // {1}, {0} // {1} + 1)",
            "{0} // {1} + if({0} % {1} == 0, 0, 1)", "{0} // {1} + ({0} % {1} != 0)"}) {
        if (text == fmt::format(fmt::runtime(form), n, d, bare, less_one)) return "ceil(" + n + " / " + d + ")";
      }
      if (dividend->kind != HostTerm::operation || (dividend->word != "+" && dividend->word != "-")) return {};
    }
  }

  /// Looking for a ceiling writes each operand several times, at every level.
  mutable std::map<std::tuple<const HostTerm*, int, uint64_t>, std::string> written_;
  Names taken_;
  std::vector<DraftSize>& sizes_;
  std::map<std::string, std::string> names_;  ///< By identity.
  std::vector<std::pair<std::string, HostTerm>> defined_;
};

bool is_plain_number(const CudaParameter& parameter) {
  return !parameter.pointer && parameter.fields.size() == 1 && parameter.fields[0].name.empty() &&
         parameter.fields[0].kind == compile::CudaField::number;
}

bool is_count(const CudaParameter& parameter) {
  return is_plain_number(parameter) && !is_float(parameter.fields[0].type) && size_of(parameter.fields[0].type) > 1;
}

bool is_unknown(const HostTerm& leaf) { return leaf.operands.empty(); }

}  // namespace

std::string free_name(std::string word, const Names& taken) {
  std::ranges::replace_if(
      word, [](char c) { return !compile::is_word_character(c); }, '_');
  while (word.ends_with('_')) word.pop_back();
  if (!is_identifier(word)) word = "value" + word;
  static const Names reserved{"i", "i0", "i1", "i2", "i3", "pi", "inf", "nan"};
  while (std::ranges::count(taken, word) + std::ranges::count(reserved, word) != 0) word += "_";
  return word;
}

std::vector<std::string_view> kernel_body(const CudaKernel& kernel) {
  const std::string name = compile::bare_name(kernel.name);
  std::vector<std::string_view> body;
  for (const compile::Declaration& each : kernel.outline->declarations()) {
    if (!each.kernel || each.name != name || !body.empty()) continue;
    for (size_t at = each.body.begin; at < each.body.end; ++at) body.push_back((*kernel.outline)[at]);
  }
  return body;
}

/// C++ converts a constant to an integer parameter's type, so that 0xffffffff is an int and -1 is an unsigned.
std::string as_passed(const std::string& expression, std::optional<Type> type) {
  char* end = nullptr;
  const Number value = std::trunc(std::strtold(expression.c_str(), &end));
  if (*end != '\0' || !type || is_float(*type) || *type == Type::boolean || !(std::abs(value) < 0x1p64L))
    return expression;
  const auto size = uint64_t(std::abs(value));
  const uint64_t bits = (value < 0 ? 0 - size : size) & (~uint64_t{0} >> (64 - 8 * size_of(*type)));
  return spell(decode_element(*type, bits));
}

std::optional<HostLaunch> read_launch(const CudaKernel& kernel, const Names& names) {
  const std::optional<LaunchSite> site = find_launch_site(kernel);
  if (!site) return {};
  Names parameter_names;
  for (const CudaParameter& parameter : kernel.parameters) parameter_names.push_back(parameter.name);
  HostCode host(*kernel.outline, site->template_values, parameter_names);
  std::vector<HostTerm> configuration;
  std::vector<HostTerm> launched;  // the leaves of the configuration and of the counts that are passed
  for (size_t i = 0; i < std::min<size_t>(site->configuration.size(), 3); ++i) {
    configuration.emplace_back(host.read(site->configuration[i])).collect_leaves(launched);
  }
  // A grid that comes whole from somewhere unseen says nothing.
  if (configuration[0].identity.starts_with('=')) return {};

  HostLaunch launch{.arguments = std::vector<HostLaunch::Argument>(kernel.parameters.size())};
  LaunchWriter writer(names, launch.sizes);
  std::map<size_t, HostTerm> terms;  // by parameter: a number's value, or a buffer's bytes
  for (size_t i = 0; i < site->arguments.size(); ++i) {
    if (!is_plain_number(kernel.parameters[i])) continue;
    const HostTerm& term = terms[i] = host.read(site->arguments[i]);
    std::vector<HostTerm> leaves;
    term.collect_leaves(leaves);
    if (!is_count(kernel.parameters[i]) || leaves.empty()) continue;
    term.collect_leaves(launched);
    writer.make_size(term, names[i]);
    if (term.kind != HostTerm::variable) launch.arguments[i].value = names[i];
  }
  std::vector<HostTerm> allocated;
  for (size_t i = 0; i < site->arguments.size(); ++i) {
    if (!kernel.parameters[i].pointer) continue;
    const HostCode::Allocation found = host.trace_pointer(site->arguments[i]);
    launch.arguments[i] = {.zeroed = found.zeroed, .null = found.null};
    std::vector<HostTerm> leaves;
    if (found.bytes) found.bytes->collect_leaves(leaves);
    const auto is_unrelated = [&](const HostTerm& leaf) { return is_unknown(leaf) && !has_leaf(launched, leaf); };
    if (!found.bytes || std::ranges::any_of(leaves, is_unrelated)) continue;
    found.bytes->collect_leaves(allocated);
    terms[i] = *found.bytes;
  }
  // A known value becomes a size only if the buffers follow it. Any other may be built into the kernel.
  for (const HostTerm& leaf : launched) {
    if (is_unknown(leaf) || has_leaf(allocated, leaf)) writer.make_size(leaf);
  }

  for (const CudaParameter& parameter : kernel.parameters) {
    if (parameter.pointer) writer.element_bytes = std::max<uint64_t>(writer.element_bytes, parameter.element.stride);
  }
  writer.write_sizes();
  launch.grid = writer.write_axes(configuration[0]);
  launch.block = writer.write_axes(configuration[1]);
  if (configuration.size() > 2) launch.shared = writer.write(configuration[2]);
  for (const auto& [i, term] : terms) {
    std::vector<HostTerm> leaves;
    term.collect_leaves(leaves);
    HostLaunch::Argument& argument = launch.arguments[i];
    if (kernel.parameters[i].pointer) {
      writer.element_bytes = std::max(kernel.parameters[i].element.stride, 1U);
      argument.shape = writer.write_shape(term);
    } else if (argument.value.empty() && (is_count(kernel.parameters[i]) || std::ranges::none_of(leaves, is_unknown))) {
      argument.value = as_passed(writer.write(term), kernel.parameters[i].element.type);
    }
  }
  return launch;
}

}  // namespace twinbench::port
