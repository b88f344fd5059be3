#include "harness/compile/cuda_ptx.hpp"

#include <algorithm>
#include <cstdlib>

#include "harness/compile/cuda_outline.hpp"

namespace twinbench::compile {
namespace {

using PtxWords = std::vector<std::string_view>;

/// Names, numbers, directives and opcodes, and each other mark alone. Comments and line information are left out.
PtxWords ptx_words(std::string_view text) {
  const auto is_part = [](char c) { return is_word_character(c) || c == '$' || c == '%' || c == '.'; };
  PtxWords words;
  for (size_t at = 0, end = 0; (at = text.find_first_not_of(" \t\n", end)) != std::string::npos;) {
    end = text.substr(at, 5) == ".loc\t" ? std::min(text.find('\n', at), text.size())
                                         : end_of_comment_or_literal(text, at);
    if (end != at) continue;
    while (end < text.size() && (is_part(text[end]) || text.substr(end, 2) == "::")) end += text[end] == ':' ? 2 : 1;
    end = std::max(end, at + 1);
    words.push_back(text.substr(at, end - at));
  }
  return words;
}

bool has_word(const PtxWords& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

uint64_t ptx_number(std::string_view word) { return std::strtoull(std::string(word).c_str(), nullptr, 10); }

/// Just after the brace that closes the one at `open`.
size_t end_of_braces(std::string_view text, size_t open) {
  int depth = 0;
  for (size_t at = open; at < text.size(); at = text.find_first_of("{}/\"", at)) {
    depth += text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
    at = std::max(at + 1, end_of_comment_or_literal(text, at));
    if (depth == 0) return at;
  }
  return text.size();
}

/// Of a declaration such as ".const .align 4 .b8 table[32] = {1, 2}".
PtxVariable read_variable(std::string_view line) {
  const size_t equals = std::min(line.find('='), line.size());
  const PtxWords words = ptx_words(line.substr(0, equals));
  const auto bracket = std::ranges::find(words, "[");
  const auto name = (bracket != words.end() ? bracket : std::ranges::find(words, ";")) - 1;
  const std::string_view type = name[-1];
  return {.symbol = std::string(*name),
          .constant = has_word(words, ".const"),
          .dynamic_shared = has_word(words, ".shared"),
          .bytes = ptx_number(type.substr(std::min(type.size(), type.find_first_of("123456789")))) / 8 *
                   (bracket != words.end() ? ptx_number(bracket[1]) : 1),
          .value = std::string(line.substr(equals))};
}

struct PtxInstruction {
  std::string_view opcode;
  PtxWords results;
  PtxWords operands;
  std::vector<PtxWords> addresses;
};

std::vector<PtxInstruction> read_instructions(const PtxWords& words) {
  std::vector<PtxInstruction> instructions(1);
  bool first_operand = true;
  bool in_address = false;
  int braces = 0;
  for (size_t at = 0; at < words.size(); ++at) {
    PtxInstruction& current = instructions.back();
    const std::string_view word = words[at];
    if (word == ";") {
      instructions.emplace_back();
      first_operand = true;
      braces = 0;
    } else if (current.opcode.empty()) {
      if (word == "@") at += at + 1 < words.size() && words[at + 1] == "!" ? 2 : 1;
      const bool label = at + 1 < words.size() && words[at + 1] == ":";
      if (word.size() > 1 && !label) current.opcode = word;
    } else if (word == "[" || word == "]") {
      in_address = word == "[";
      if (in_address) current.addresses.emplace_back();
    } else if (word == "{" || word == "}" || word == ",") {
      braces += word == "{" ? 1 : word == "}" ? -1 : 0;
      first_operand = first_operand && (word != "," || braces != 0 || in_address);
    } else {
      (in_address ? current.addresses.back() : first_operand ? current.results : current.operands).push_back(word);
    }
  }
  return instructions;
}

/// Follows parameters and variables through a function's registers, in any order of its instructions.
class AddressFlow {
 public:
  explicit AddressFlow(const std::set<std::string_view>& roots) {
    for (const std::string_view root : roots) origins_[root].insert({root, false});
  }

  void follow(const std::vector<PtxInstruction>& instructions, PtxUse& use) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const PtxInstruction& instruction : instructions) changed = step(instruction, use) || changed;
    }
  }

 private:
  /// A parameter or a variable, and whether the register holds what was loaded from it, rather than its address.
  using Origins = std::set<std::pair<std::string_view, bool>>;

  [[nodiscard]] Origins origins_of(const PtxWords& words) const {
    Origins all;
    for (const std::string_view word : words) {
      if (const auto found = origins_.find(word); found != origins_.end())
        all.insert(found->second.begin(), found->second.end());
    }
    return all;
  }

  /// Returns whether a register gained an origin.
  bool step(const PtxInstruction& instruction, PtxUse& use) {
    const auto is = [&](std::string_view start) { return instruction.opcode.starts_with(start); };
    if (is(".") || is("setp")) return false;
    const bool stores = is("st.") || is("wmma.store") || is("sust.");
    const bool updates = is("atom.") || is("red.") || is("sured.");
    Origins flowing = origins_of(instruction.operands);
    for (const auto& [name, loaded] : flowing) {
      if (loaded || !(stores || updates) || !instruction.opcode.ends_with("64")) continue;
      use.read.emplace(name);  // Its address is stored, or passed to a function, and may be put to any use.
      use.written.emplace(name);
    }
    for (size_t i = 0; i < instruction.addresses.size(); ++i) {
      const bool target = stores || (is("cp.") && i == 0);
      for (const auto& [name, loaded] : origins_of(instruction.addresses[i])) {
        if (loaded) {
          use.indices.emplace(name);
          continue;
        }
        flowing.insert({name, !is("ld.param")});
        if (!target && !is("ld.param")) use.read.emplace(name);
        if (target || updates) use.written.emplace(name);
      }
    }
    bool changed = false;
    for (size_t i = 0; i < instruction.results.size() && !flowing.empty(); ++i) {
      Origins& known = origins_[instruction.results[i]];
      for (const auto& origin : flowing) changed = known.insert(origin).second || changed;
    }
    return changed;
  }

  std::map<std::string_view, Origins> origins_;
};

}  // namespace

PtxIndex::PtxIndex(std::string_view ptx) {
  for (size_t at = 0, end = 0; at < ptx.size(); at = end + 1) {
    end = std::min(ptx.find('\n', at), ptx.size());
    const std::string_view line = ptx.substr(at, end - at);
    if (!line.starts_with('.')) continue;
    const PtxWords start = ptx_words(line.substr(0, 64));
    if (has_word(start, ".entry") || has_word(start, ".func")) {
      end = std::min(ptx.find_first_of(";{", at), ptx.size() - 1);
      if (ptx[end] != '{') continue;
      const Function function{ptx.substr(at, end - at), ptx.substr(end, end_of_braces(ptx, end) - end)};
      end += function.body.size();
      const PtxWords words = ptx_words(function.head);
      auto name = std::ranges::find_if(words, [](std::string_view word) { return !word.starts_with('.'); });
      if (name != words.end() && *name == "(") name = std::find(name, words.end() - 1, ")") + 1;  // what it returns
      if (name == words.end()) continue;
      functions_[*name] = function;
      if (has_word(start, ".entry")) entries_.emplace_back(*name);
    } else if (has_word(start, ".global") || has_word(start, ".const") || line.starts_with(".extern .shared")) {
      variables_.push_back(read_variable(line));
    }
  }
}

PtxUse PtxIndex::use_of(const std::string& entry) const {
  PtxUse use;
  std::set<std::string_view> roots;
  std::map<std::string_view, const PtxVariable*> unreached;
  for (const PtxVariable& variable : variables_) {
    roots.insert(variable.symbol);
    unreached[variable.symbol] = &variable;
  }
  const PtxWords head = ptx_words(functions_.at(entry).head);
  for (size_t at = 0; at < head.size(); ++at) {
    if (head[at].starts_with(entry + "_param_")) {
      roots.insert(head[at]);
      ++use.parameters;
    }
    if (head[at] != ".maxntid" && head[at] != ".reqntid") continue;
    use.most_threads = 1;
    for (size_t next = at + 1; next < head.size() && (next == at + 1 || head[next - 1] == ","); next += 2) {
      use.most_threads *= ptx_number(head[next]);
    }
  }
  std::set<std::string_view> called{entry};
  std::vector<std::string_view> texts{functions_.at(entry).body};
  for (size_t i = 0; i < texts.size(); ++i) {
    const PtxWords words = ptx_words(texts[i]);
    AddressFlow(roots).follow(read_instructions(words), use);
    for (const std::string_view word : words) {
      if (word.starts_with("%tid.") || word.starts_with("%ctaid.")) use.special_registers.emplace(word);
      if (functions_.contains(word) && called.insert(word).second) texts.push_back(functions_.at(word).body);
      if (const auto variable = unreached.extract(word)) {
        use.dynamic_shared = use.dynamic_shared || variable.mapped()->dynamic_shared;
        texts.emplace_back(variable.mapped()->value);  // It may name functions.
      }
    }
  }
  return use;
}

}  // namespace twinbench::compile
