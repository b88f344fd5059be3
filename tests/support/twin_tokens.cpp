#include "tests/support/twin_tokens.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <map>
#include <sstream>

namespace twinbench::test {
namespace {

using Tokens = std::vector<std::string>;
constexpr std::string_view explanation = "Differs:";

std::set<std::string> set_of(const char* words) {
  std::istringstream stream(words);
  return {std::istream_iterator<std::string>(stream), {}};
}

const auto type_names = set_of(
    "void bool char int uint unsigned long float double uint8_t uint16_t uint64_t int64_t i32 u32 i64 u64 f32 f64 auto "
    "uvec2 uvec3 uvec4 uint2 uint3 uint4 u64vec4 vec4 u64vec2 T V B");
const auto qualifiers = set_of(
    "const constexpr inline static typename precise restrict __restrict__ __device__ __forceinline__ volatile inout "
    "out "
    "reinterpret_cast static_cast __ldg ALL_LANES");

const std::map<std::string, std::string> synonyms{
    {"__syncthreads", "barrier"},
    {"__shared__", "shared"},
    {"threadIdx", "thread_index"},
    {"gl_LocalInvocationID", "thread_index"},
    {"blockIdx", "gl_WorkGroupID"},
    {"gridDim", "gl_NumWorkGroups"},
    {"__shfl_sync", "subgroupShuffle"},
    {"__shfl_up_sync", "subgroupShuffleUp"},
    {"__shfl_down_sync", "subgroupShuffleDown"},
    {"__shfl_xor_sync", "subgroupShuffleXor"},
    {"__ballot_sync", "subgroupBallot"},
    {"__any_sync", "subgroupAny"},
    {"__all_sync", "subgroupAll"},
    {"__popc", "bitCount"},
    {"atomic_add", "atomicAdd"},
    {"atomicExch", "atomicExchange"},
    {"atomicCAS", "atomicCompSwap"},
    {"__threadfence_block", "memoryBarrierBuffer"},
    {"__threadfence", "memoryBarrierBuffer"},
    {"__uint_as_float", "uintBitsToFloat"},
    {"__float_as_uint", "floatBitsToUint"},
    {"fabs", "abs"},
    {"powf", "pow"},
    {"roundf", "round"},
    {"op", "OP"},
    {"->", "."},
    {"[", "+"},
    {"sizeof", "SIZEOF_T"},
};

const std::vector<std::pair<std::string, std::string>> phrases{
    {"+ + unroll ", ""},         {"+ + dont_unroll ", ""},        {"thread_index . x ", "thread_index "}, {"+ 0 ", ""},
    {"31 - __clz ", "findMSB "}, {"IS_FLOAT != 0 ", "IS_FLOAT "}, {"IS_SIGNED != 0 ", "IS_SIGNED "}};

bool is_word(const std::string& token) { return std::isalnum(token[0]) != 0 || token[0] == '_'; }

/// Only types are named in CamelCase.
bool is_type(const std::string& token) {
  const auto is_lower = [](char letter) { return std::islower(letter) != 0; };
  return type_names.contains(token) || (std::isupper(token[0]) != 0 && std::ranges::any_of(token, is_lower));
}

struct Token {
  std::string text;
  int line;
  bool after_space = false;
  bool starts_line = false;  ///< In its first column, as only what stands outside every function does.
};

size_t token_length(std::string_view rest) {
  const bool number = std::isdigit(rest[0]) != 0;
  size_t length = 0;
  while (length < rest.size() &&
         (std::isalnum(rest[length]) != 0 || rest[length] == '_' || (number && rest[length] == '.'))) {
    ++length;
  }
  if (length != 0) return length;
  for (const std::string_view sign : {"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
                                      "--",  "+=",  "-=", "*=", "/=", "%=", "|=", "&=", "^=", "->", "::"}) {
    if (rest.starts_with(sign)) return sign.size();
  }
  return 1;
}

/// Without the preprocessor's lines and the comments, but with a token for each "Differs:".
std::vector<Token> split_tokens(std::string_view source) {
  std::vector<Token> tokens;
  std::istringstream lines{std::string(source)};
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const size_t comment = std::min(line.find("//"), line.size());
    const bool ends_paragraph = line.empty() || line.starts_with("#i") || line.starts_with("#version");
    if (ends_paragraph && !tokens.empty() && tokens.back().text == explanation) tokens.pop_back();
    if (line.find(explanation, comment) != std::string::npos) tokens.push_back({std::string(explanation), number});
    if (line.starts_with('#')) continue;
    for (size_t at = 0; (at = line.find_first_not_of(' ', at)) < comment;) {
      const size_t length = token_length(std::string_view(line).substr(at));
      tokens.push_back({line.substr(at, length), number, at == 0 || line[at - 1] == ' ', at == 0});
      at += length;
    }
  }
  return tokens;
}

/// Makes brackets of a template's `<` and `>`, and drops the `*` and `&` of pointers. As the sources are formatted, a
/// binary operator has a space on each side, and these do not.
std::vector<Token> without_cuda_punctuation(const std::vector<Token>& tokens) {
  std::vector<Token> kept;
  int open = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool tight = !token.after_space;
    const bool tight_after = i + 1 < tokens.size() && !tokens[i + 1].after_space;
    if (token.text == "<" && (tight || tight_after)) {
      ++open;
      kept.push_back({"(", token.line});
    } else if ((token.text == ">" || token.text == ">>") && tight && open > 0) {
      open -= int(token.text.size());
      kept.insert(kept.end(), token.text.size(), {")", token.line});
    } else if ((token.text != "*" && token.text != "&") || !(tight || tight_after) ||
               (tight && tokens[i - 1].text == ")")) {
      kept.push_back(token);
    }
  }
  return kept;
}

bool opens(const std::string& token) { return token == "(" || token == "[" || token == "{"; }
bool closes(const std::string& token) { return token == ")" || token == "]" || token == "}"; }

/// In the call whose brackets start at `open`, replaces the comma after so many arguments. Where two pairs of brackets
/// follow a name, the first holds template arguments.
void replace_comma(Tokens& tokens, size_t open, int arguments, const char* replacement) {
  std::vector<size_t> commas;
  int depth = 0;
  for (size_t i = open; i < tokens.size() && (depth > 0 || tokens[i] == "("); ++i) {
    if (depth == 0) commas.clear();
    depth += int(opens(tokens[i])) - int(closes(tokens[i]));
    if (depth == 1 && tokens[i] == ",") commas.push_back(i);
  }
  if (std::ssize(commas) >= arguments) tokens[commas[arguments - 1]] = replacement;
}

std::string plain_number(std::string number) {
  const bool hexadecimal = number.starts_with("0x");
  number.erase(number.find_last_not_of(hexadecimal ? "ul" : "ulfLF") + 1);
  return number;
}

/// Makes `p + i` of `p[i]`, `load(p, i)`, `advance(p, i)` and their like for other types, such as `store_word`.
void unify_accesses(Tokens& tokens) {
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    const std::string name = tokens[i];
    if (name == "." && tokens[i + 1] == "at") tokens[i] = tokens[i + 1] = "";  // a buffer reference's only member
    const auto is = [&](const std::string& verb) { return name == verb || name.starts_with(verb + "_"); };
    if (tokens[i + 1] != "(" || tokens[i + 2] == ")") continue;
    if (is("store")) replace_comma(tokens, i + 1, 2, "=");
    if (is("store") || is("load") || is("advance")) {
      replace_comma(tokens, i + 1, 1, "+");
      tokens[i] = "";
    }
  }
  std::erase(tokens, "");
}

/// Replaces each `from` in a text whose tokens all end in a space.
void replace_tokens(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(" " + from, at)) != std::string::npos;) text.replace(at + 1, from.size(), to);
}

std::string common_spelling(Tokens tokens, const KernelNames& names) {
  tokens.insert(tokens.begin(), 2, ";");
  tokens.insert(tokens.end(), 2, ";");
  unify_accesses(tokens);
  std::string text = " ";
  Tokens callees{""};
  for (size_t i = 2; i + 2 < tokens.size(); ++i) {
    const std::string& before = tokens[i - 1];
    const std::string& after = tokens[i + 1];
    const std::string token = synonyms.contains(tokens[i]) ? synonyms.at(tokens[i]) : tokens[i];
    if (tokens[i] == "{" && is_word(before) && tokens[i - 2] == ")") text += after == "}" ? "= 0 " : "= ";
    // In `f<T>(x)` the second bracket belongs to `f` too.
    if (token == "(") callees.push_back(before == ")" ? callees.front() : before);
    if (token == ")" && callees.size() > 1) {
      callees.front() = callees.back();
      callees.pop_back();
    }
    const bool whole_argument = (before == "(" || before == ",") && (after == ")" || after == ",");
    const bool passed_on = names.template_parameters.contains(token) ||
                           (names.globals.contains(token) && names.helpers.contains(callees.back()));
    if ((whole_argument && passed_on) || token == "::" || after == "::") continue;
    if (opens(token) || closes(token) || token == "," || token == ";") continue;
    if (is_type(token) || qualifiers.contains(token)) continue;
    text += (std::isdigit(token[0]) != 0 ? plain_number(token) : token) + " ";
  }
  for (const auto& [from, to] : phrases) replace_tokens(text, from, to);
  return text.size() > 1 ? text.substr(1, text.size() - 2) : "";
}

bool is_control(const Tokens& tokens) {
  static const auto keywords = set_of("if for while switch [");  // the last starts `[[unroll]] for`
  return keywords.contains(tokens[0]);
}

/// Whether a `{` starts an initialiser, and no block.
bool starts_values(const Tokens& tokens) {
  if (tokens.empty()) return false;
  const auto has = [&](const char* word) { return std::ranges::count(tokens, word) != 0; };
  if (has("namespace") || has("struct") || has("layout") || has("->") || has("__device__")) return false;
  return tokens.back() != ")" && tokens.back() != "else" && tokens.back() != "do";
}

class StatementReader {
 public:
  explicit StatementReader(const KernelNames& names) : names_(names) {}

  void take(const Token& token) {
    const std::string& text = token.text;
    if (text == explanation) {
      explained_ = true;
      return;
    }
    if (pending_.empty()) line_ = token.line;
    if (depth_ == 0 && text == "{" && !starts_values(pending_)) return open_block();
    if (depth_ == 0 && text == "}") return close_block();
    if (depth_ == 0 && text == ";") return end_statement();
    depth_ += int(opens(text)) - int(closes(text));
    pending_.push_back(text);
    // The head of a loop or a condition is a statement of its own, whether or not braces follow.
    const bool is_head = text == "else" || (text == ")" && is_control(pending_));
    if (depth_ == 0 && is_head) {
      const bool explained = explained_;
      const size_t heads = heads_;
      end_statement();
      explained_ = explained;
      heads_ = heads + 1;
    }
  }

  std::vector<KernelStatement> statements;

 private:
  struct Block {
    bool explained;
    bool holds_code;  ///< Not members, as a struct or an interface block does.
    size_t nesting;   ///< The loops and conditions around it.
  };

  void open_block() {
    const bool members = !pending_.empty() && (pending_[0] == "layout" || std::ranges::count(pending_, "struct") != 0);
    blocks_.push_back({explained_ || blocks_.back().explained, !members, blocks_.back().nesting + heads_});
    start_afresh();
  }

  void start_afresh() {
    pending_.clear();
    explained_ = false;
    heads_ = 0;
  }

  void close_block() {
    if (blocks_.size() > 1) blocks_.pop_back();
  }

  void end_statement() {
    if (pending_.size() > 1 && pending_[0] == "template") {
      pending_.erase(pending_.begin(), std::ranges::find(pending_, ")"));
    }
    const std::string text = common_spelling(pending_, names_);
    const bool interface =
        !text.empty() && (pending_[0] == "layout" || pending_[0] == "using" || pending_[0] == "HAS_LIVE_COUNT");
    // A variable with no first value is declared wherever each language has room for it.
    const bool bare = !text.empty() && !text.starts_with("shared ") && text.find("= ") == std::string::npos &&
                      (is_type(pending_[0]) || pending_[0] == "const");
    const bool member = !blocks_.back().holds_code && !text.empty() && pending_[0] != "static";
    if (!member && !text.empty() && !interface && !bare) {
      const bool constant = std::isupper(text[0]) != 0 && std::ranges::count(pending_, "=") != 0;
      const bool ordered = !constant && !text.starts_with("shared ");
      const std::string indent(ordered ? 2 * (blocks_.back().nesting + heads_) : 0, ' ');
      statements.push_back({line_, indent + text, explained_ || blocks_.back().explained, ordered});
    }
    start_afresh();
  }

  const KernelNames& names_;
  std::vector<Block> blocks_{{false, true, 0}};
  Tokens pending_;
  size_t heads_ = 0;  ///< Loops and conditions that wait for their statement or block.
  int depth_ = 0;     ///< Of brackets.
  int line_ = 0;
  bool explained_ = false;
};

}  // namespace

KernelNames::KernelNames(std::string_view cuda, std::string_view glsl) {
  for (const std::string_view source : {cuda, glsl}) {
    const std::vector<Token> tokens = split_tokens(source);
    std::string opener;  // the first token of the line, or of the declaration that it continues
    for (size_t i = 1; i + 1 < tokens.size(); ++i) {
      const std::string& before = tokens[i - 1].text;
      const std::string& token = tokens[i].text;
      const std::string& after = tokens[i + 1].text;
      if (tokens[i - 1].starts_line) opener = before;
      if (before == "__global__" || before == "__device__" || before == "buffer_reference") opener.clear();
      if (!is_word(token)) continue;
      if (opener == "template" && (after == "," || after == ">")) template_parameters.insert(token);
      if ((opener == "layout" || opener == "shared") && (after == "," || after == ";" || after == "["))
        globals.insert(token);
      if (source == glsl && tokens[i - 1].starts_line && after == "(") helpers.insert(token);
    }
  }
}

std::vector<KernelStatement> statements_of(std::string_view source, const KernelNames& names) {
  StatementReader reader(names);
  for (const Token& token : without_cuda_punctuation(split_tokens(source))) reader.take(token);
  return std::move(reader.statements);
}

}  // namespace twinbench::test
