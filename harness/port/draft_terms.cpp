#include "harness/port/draft_terms.hpp"

#include <algorithm>
#include <cstdlib>

namespace twinbench::port {
namespace {

using compile::Declaration, compile::TokenRange;

constexpr int most_term_depth = 60;
constexpr int most_term_steps = 4000;

HostTerm host_operation(std::string word, std::vector<HostTerm> operands, bool real = false) {
  return {HostTerm::operation, 0, std::move(word), std::move(operands), "", real};
}

/// 0 for a type that is not built in.
size_t host_sizeof(std::string type) {
  static const std::map<std::string, size_t> sizes{
      {"char", 1},   {"bool", 1},   {"short", 2},    {"half", 2},    {"__half", 2}, {"__nv_bfloat16", 2},
      {"int", 4},    {"float", 4},  {"unsigned", 4}, {"long", 8},    {"double", 8}, {"long long", 8},
      {"size_t", 8}, {"int8_t", 1}, {"int16_t", 2},  {"int32_t", 4}, {"int64_t", 8}};
  for (const std::string_view prefix : {"std::", "unsigned ", "u"}) {
    if (type.starts_with(prefix) && type != "unsigned") type.erase(0, prefix.size());
  }
  size_t count = 1;
  if (!type.empty() && type.back() >= '2' && type.back() <= '4') {
    count = size_t(type.back() - '0');
    type.pop_back();
  }
  return sizes.contains(type) ? count * sizes.at(type) : 0;
}

HostTerm cast_to(const std::string& type, HostTerm term) {
  const bool real = type == "float" || type == "double";
  if (term.real && !real && term.word != "ceil" && term.word != "floor") return host_operation("floor", {term});
  term.real = real;
  return term;
}

bool is_statement_keyword(std::string_view word) { return word == "return" || word == "else" || word == "case"; }

}  // namespace

bool HostTerm::is_leaf() const {
  std::vector<HostTerm> inner;
  for (const HostTerm& operand : operands) operand.collect_leaves(inner);
  return kind == variable && inner.empty();
}

void HostTerm::collect_leaves(std::vector<HostTerm>& leaves) const {
  std::vector<HostTerm> inner;
  for (const HostTerm& operand : operands) operand.collect_leaves(inner);
  if (kind == variable && inner.empty()) inner.push_back(*this);
  for (HostTerm& leaf : inner) {
    if (std::ranges::count(leaves, leaf.identity, &HostTerm::identity) == 0) leaves.push_back(std::move(leaf));
  }
}

/// C's expressions, as far as a pair file has their like.
class HostCode::Parser {
 public:
  Parser(HostCode& code, TokenRange range, const Bindings& bindings)
      : code_(code), tokens_(code.tokens_), bindings_(bindings), range_(range), at_(range.begin) {
    ++code_.depth_;
  }
  Parser(Parser&&) = delete;
  ~Parser() { --code_.depth_; }

  HostTerm parse() {
    if (code_.depth_ > most_term_depth || ++code_.steps_ > most_term_steps || range_.size() > 200)
      return opaque(range_);
    const size_t question = tokens_.find("?", range_);
    if (question != range_.end) {
      const size_t colon = tokens_.find(":", {question, range_.end});
      return host_operation("if",
                            {inner({at_, question}), inner({question + 1, colon}), inner({colon + 1, range_.end})});
    }
    HostTerm term = binary(0);
    return at_ == range_.end ? term : opaque(range_);
  }

 private:
  [[nodiscard]] std::string_view next() const { return at_ < range_.end ? tokens_[at_] : ""; }
  HostTerm inner(TokenRange range) { return Parser(code_, range, bindings_).parse(); }

  [[nodiscard]] HostTerm opaque(TokenRange range) const {
    HostTerm term{HostTerm::variable, 0, "size", {}, "=" + tokens_.spelling(range)};
    for (size_t at = range.begin; at < range.end; at = tokens_.closing(at) + 1) {
      if (is_identifier(tokens_[at])) term.word = tokens_[at];
    }
    return term;
  }

  HostTerm binary(size_t level) {
    static const std::vector<Names> levels{{"||"},       {"&&"},     {"==", "!="},   {"<", ">", "<=", ">="},
                                           {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};
    if (level == levels.size()) return unary();
    HostTerm left = binary(level + 1);
    while (std::ranges::count(levels[level], next()) != 0) {
      std::string word(tokens_[at_++]);
      HostTerm right = binary(level + 1);
      const bool real = left.real || right.real;
      if (word == "<<" || word == ">>") right = host_operation("pow", {{HostTerm::number, 2}, right});
      word = word == "<<" ? "*" : word == ">>" || (word == "/" && !real) ? "//" : word;
      left = host_operation(word, {left, right}, real);
    }
    return left;
  }

  HostTerm unary() {
    if (next() == "-" || next() == "+") {
      const bool negated = tokens_[at_++] == "-";
      HostTerm term = unary();
      return negated ? host_operation("-", {{}, term}, term.real) : term;
    }
    if (next() == "(" || next() == "{") {
      const bool braces = next() == "{";
      const TokenRange inside = brackets();
      if (braces) return list(inside);
      const std::string type = tokens_.spelling(inside);
      const bool operand_follows = next() == "(" || (!next().empty() && compile::is_word_character(next()[0]));
      return operand_follows ? cast_to(type, unary()) : inner(inside);
    }
    if (!next().empty() && (std::isdigit(uint8_t(next()[0])) != 0 || (next()[0] == '.' && next().size() > 1))) {
      std::string digits(tokens_[at_++]);
      std::erase(digits, '\'');
      const bool real = !digits.starts_with("0x") && digits.find_first_of(".eE") != std::string::npos;
      return {.value = std::strtold(digits.c_str(), nullptr), .real = real};
    }
    return is_identifier(next()) ? named() : opaque({at_++, range_.end});
  }

  TokenRange brackets() {
    const TokenRange inside{at_ + 1, tokens_.closing(at_)};
    at_ = std::max(inside.end, at_) + 1;
    return inside;
  }

  std::vector<HostTerm> each_of(TokenRange range) {
    std::vector<HostTerm> terms;
    for (const TokenRange piece : tokens_.split(range)) terms.push_back(inner(piece));
    return terms;
  }

  HostTerm list(TokenRange inside) {
    std::vector<HostTerm> terms = each_of(inside);
    return terms.size() == 1 ? terms[0] : HostTerm{HostTerm::extents, 0, "", std::move(terms)};
  }

  HostTerm named() {
    const size_t begin = at_;
    while (tokens_[at_ + 1] == "::" && at_ + 2 < range_.end) at_ += 2;
    const size_t name = at_++;
    std::string type(tokens_[name]);
    if (const size_t close = tokens_.closing_angle(at_);
        next() == "<" && close < range_.end && tokens_[close + 1] == "(") {
      if (type == "static_cast") type = tokens_.spelling({at_ + 1, close});
      at_ = close + 1;
    }
    if (type == "sizeof" && next() != "(") {
      at_ += next() == "*" ? 2 : 1;
      return {HostTerm::unknown_sizeof};
    }
    if (next() == "(" || next() == "{") {
      const TokenRange inside = brackets();
      if (tokens_[name] == "static_cast" || host_sizeof(type) != 0) return cast_to(type, inner(inside));
      return call(type, inside).value_or(opaque({begin, at_}));
    }
    if (next() != "." && next() != "->" && next() != "[") return value_named(name);
    while (next() == "." || next() == "->" || next() == "[" || next() == "(") {
      at_ = tokens_.closing(at_) + (next() == "." || next() == "->" ? 2 : 1);
    }
    const size_t axis = std::string_view("xyz").find(tokens_[name + 2]);
    if (at_ != name + 3 || tokens_[name + 2].size() != 1 || axis == std::string::npos) return opaque({begin, at_});
    const HostTerm whole = value_named(name);
    if (whole.kind != HostTerm::extents) return opaque({begin, at_});
    return axis < whole.operands.size() ? whole.operands[axis] : HostTerm{HostTerm::number, 1};
  }

  HostTerm value_named(size_t name) {
    if (const auto bound = bindings_.find(tokens_[name]); bound != bindings_.end()) return bound->second;
    if (tokens_[name] == "true" || tokens_[name] == "false") return {.value = tokens_[name] == "true" ? 1.0L : 0.0L};
    return code_.look_up(name);
  }

  std::optional<HostTerm> call(std::string name, TokenRange inside) {
    if (name == "sizeof") {
      const size_t bytes = host_sizeof(tokens_.spelling(inside));
      return HostTerm{bytes != 0 ? HostTerm::number : HostTerm::unknown_sizeof, Number(bytes)};
    }
    const std::vector<HostTerm> arguments = each_of(inside);
    if (name == "dim3") return HostTerm{HostTerm::extents, 0, "", arguments};
    // A helper such as ceil_div, which ends in its only statement that matters.
    for (const Declaration& function : tokens_.declarations()) {
      const std::vector<TokenRange> parameters =
          tokens_.split(function.name == name ? function.parameters : TokenRange{});
      if (function.name != name || parameters.size() != arguments.size() ||
          tokens_[function.body.begin + 1] != "return")
        continue;
      Bindings bindings;
      for (size_t i = 0; i < arguments.size(); ++i) bindings.emplace(tokens_[parameters[i].end - 1], arguments[i]);
      return Parser(code_, {function.body.begin + 2, function.body.end - 2}, bindings).parse();
    }
    if (name.ends_with('f')) name.pop_back();
    const bool of_two = name == "min" || name == "max" || name == "pow";
    const bool of_one = name == "ceil" || name == "floor" || name == "sqrt" || name == "log2" || name == "exp";
    if (arguments.size() != (of_two ? 2 : 1) || !(of_one || of_two)) return {};
    return host_operation(name, arguments, of_one || name == "pow" || arguments[0].real);
  }

  HostCode& code_;
  const compile::CudaOutline& tokens_;
  const Bindings& bindings_;
  TokenRange range_;
  size_t at_;
};

HostTerm HostCode::read(TokenRange range) {
  if (depth_ == 0) steps_ = 0;
  return Parser(*this, range, {}).parse();
}

const Declaration* HostCode::function_at(size_t at) const {
  for (const Declaration& each : tokens_.declarations()) {
    if (!each.name.empty() && each.body.begin <= at && at < each.body.end) return &each;
  }
  return nullptr;
}

/// Where the function declares or assigns `name`, from the nearest, with those in finished blocks last.
std::vector<size_t> HostCode::declarators(std::string_view name, size_t before) const {
  const Declaration* function = function_at(before);
  std::array<std::vector<size_t>, 2> found;
  int depth = 0;
  for (size_t at = before; function != nullptr && --at > function->body.begin;) {
    depth = std::max(0, depth + (tokens_[at] == "}" ? 1 : tokens_[at] == "{" ? -1 : 0));
    if (tokens_[at] != name || tokens_[at - 1] == "." || tokens_[at - 1] == "->") continue;
    const std::string_view after = tokens_[at + 1];
    const bool typed = is_identifier(tokens_[at - 1]) && !is_statement_keyword(tokens_[at - 1]);
    const bool constructed = (after == "(" || after == "{") && (typed || tokens_[at - 1] == ",");
    if (after != "=" && !constructed && !(typed && (after == ";" || after == ","))) continue;
    if (value_of(at).end <= before) found.at(depth == 0 ? 0 : 1).push_back(at);
  }
  found[0].insert(found[0].end(), found[1].begin(), found[1].end());
  return found[0];
}

std::vector<size_t> HostCode::global_declarators(std::string_view name) const {
  for (const Declaration& each : tokens_.declarations()) {
    if (each.member || !each.name.empty()) continue;
    const bool enumeration = tokens_[each.begin] == "enum" && each.body.size() != 0;
    const TokenRange range = enumeration ? TokenRange{each.body.begin + 1, each.body.end} : TokenRange(each);
    if (const size_t at = tokens_.find(name, range); at != range.end) return {at};
  }
  return {};
}

/// What follows the =, or the brackets of a constructor; empty if there is neither.
TokenRange HostCode::value_of(size_t declarator) const {
  const size_t after = declarator + 1;
  if (tokens_[after] == "(" || tokens_[after] == "{") return {after, tokens_.closing(after) + 1};
  if (tokens_[after] != "=") return {after, after};
  size_t end = after + 1;
  while (end < tokens_.size() && tokens_[end].find_first_of(";,)}") != 0) {
    end = (tokens_[end] == "<" ? tokens_.closing_angle(end) : tokens_.closing(end)) + 1;
  }
  return {after + 1, end};
}

/// For a parameter of the function around `at`: what its first caller passes, which is empty if there is none.
std::optional<TokenRange> HostCode::passed_as(std::string_view name, size_t at) const {
  const Declaration* function = function_at(at);
  const std::vector<TokenRange> parameters = tokens_.split(function != nullptr ? function->parameters : TokenRange{});
  const auto parameter =
      std::ranges::find_if(parameters, [&](TokenRange each) { return tokens_.find(name, each) != each.end; });
  if (parameter == parameters.end()) return {};
  const auto index = size_t(parameter - parameters.begin());
  for (size_t call = 0; call < tokens_.size(); ++call) {
    if (tokens_[call] != function->name) continue;
    const size_t open = tokens_[call + 1] == "<" ? tokens_.closing_angle(call + 1) + 1 : call + 1;
    if (tokens_[open] != "(" || function_at(call) == nullptr || function_at(call) == function) continue;
    const std::vector<TokenRange> arguments = tokens_.split({open + 1, tokens_.closing(open)});
    if (index < arguments.size()) return arguments[index];
    break;
  }
  const size_t equals = tokens_.find("=", *parameter);
  return equals != parameter->end ? TokenRange{equals + 1, parameter->end}
                                  : TokenRange{parameter->begin, parameter->begin};
}

/// Whether device code is compiled with this global's value, so that a pair file cannot change it.
bool HostCode::is_device_constant(size_t declarator) const {
  if (std::ranges::count(kernel_parameters_, tokens_[declarator]) != 0) return false;
  return std::ranges::any_of(tokens_.declarations(), [&](const Declaration& each) {
    size_t at = each.begin;
    while (each.device && at < each.end && tokens_[at] != tokens_[declarator]) ++at;
    return each.device && at < each.end;
  });
}

/// Nothing if its value is not to be had, as when it is read from the command line.
std::optional<HostTerm> HostCode::define(size_t declarator, size_t use) {
  TokenRange range = value_of(declarator);
  const bool constructed = range.begin == declarator + 1 && range.size() != 0;
  const bool is_dim3 = tokens_[declarator - 1] == "dim3" || (constructed && tokens_[declarator - 1] == ",");
  std::vector<HostTerm> terms;
  if (constructed) range = {range.begin + 1, range.end - 1};
  for (const TokenRange piece : tokens_.split(range)) terms.push_back(read(piece));
  if (terms.size() == 1 && terms[0].kind == HostTerm::extents) terms = std::vector(terms[0].operands);
  if (is_dim3 || terms.size() > 1) {
    for (size_t at = declarator; at < use && function_at(declarator) != nullptr; ++at) {  // grid.x = ...
      const size_t axis = std::string_view("xyz").find(tokens_[at + 2]);
      if (tokens_[at] != tokens_[declarator] || tokens_[at + 1] != "." || tokens_[at + 3] != "=" || axis > 2) continue;
      if (value_of(at + 2).end > use) break;
      terms.resize(std::max(terms.size(), axis + 1), {HostTerm::number, 1});
      terms[axis] = read(value_of(at + 2));
    }
    return HostTerm{HostTerm::extents, 0, "", std::move(terms)};
  }
  if (terms.empty() || terms[0].identity.starts_with('=')) return {};
  HostTerm value = terms[0];
  const std::string type(tokens_[declarator - 1]);
  if (host_sizeof(type) != 0) value = cast_to(type, value);
  if (value.kind == HostTerm::variable) return value;  // another name for it
  return HostTerm{HostTerm::variable,         0,         std::string(tokens_[declarator]), {value},
                  std::to_string(declarator), value.real};
}

HostTerm HostCode::look_up(size_t at) {
  const std::string name(tokens_[at]);
  if (known_.contains(name)) return {.value = known_.at(name)};
  size_t place = 0;  // tells one variable of this name from another
  for (const size_t declarator : declarators(name, at)) {
    if (const std::optional<HostTerm> term = define(declarator, at)) return *term;
    if (is_identifier(tokens_[declarator - 1]) && !is_statement_keyword(tokens_[declarator - 1])) place = declarator;
  }
  if (const std::optional<TokenRange> passed = passed_as(name, at)) {
    place = function_at(at)->begin;
    HostTerm term = read(*passed);
    if (passed->size() != 0 && !term.identity.starts_with('=')) {
      if (term.kind == HostTerm::variable || term.kind == HostTerm::extents) return term;
      return {HostTerm::variable, 0, name, {term}, name + std::to_string(place), term.real};
    }
  }
  for (const size_t declarator : place == 0 ? global_declarators(name) : std::vector<size_t>{}) {
    const std::optional<HostTerm> term = define(declarator, at);
    if (term)
      return term->is_leaf() && !term->operands.empty() && is_device_constant(declarator) ? term->operands[0] : *term;
  }
  return {HostTerm::variable, 0, name, {}, name + std::to_string(place)};
}

HostCode::Allocation HostCode::trace_pointer(TokenRange range) {
  for (int step = 0; step < 10 && range.size() != 0; ++step) {
    size_t name = range.begin;
    if (tokens_[name].ends_with("_cast")) name = tokens_.closing_angle(name + 1) + 2;
    while (tokens_[name] == "(" || tokens_[name] == "&") {
      const bool cast = tokens_[tokens_.closing(name) - 1] == "*" && tokens_[name] == "(";
      name = cast ? tokens_.closing(name) + 1 : name + 1;
    }
    if (tokens_[name] == "nullptr" || tokens_[name] == "__null" || tokens_[name] == "0") return {.null = true};
    size_t end = name + 1;
    while (tokens_[end] == "." || tokens_[end] == "->") end += 2;
    const std::string pointer = tokens_.spelling({name, end});
    const std::optional<TokenRange> passed = passed_as(tokens_[name], name);
    const Declaration* function = function_at(name);
    const bool global = !passed && !global_declarators(tokens_[name]).empty();
    Allocation found;
    for (size_t at = global || function == nullptr ? 0 : function->body.begin; at < (global ? tokens_.size() : name);
         ++at) {
      const bool allocates = tokens_[at] == "cudaMalloc" || tokens_[at].starts_with("cudaMallocManaged") ||
                             tokens_[at] == "cudaMallocAsync" || tokens_[at] == "cudaHostAlloc";
      if (!allocates && !tokens_[at].starts_with("cudaMemset")) continue;
      const std::vector<TokenRange> arguments = tokens_.split({at + 2, tokens_.closing(at + 1)});
      if (arguments.size() < 2) continue;
      std::string target = tokens_.spelling(arguments[0]);
      target = target.substr(target.find('&') + 1);
      std::erase_if(target, [](char c) { return c == '(' || c == ')'; });
      if (target.substr(0, target.find('[')) != pointer) continue;
      if (allocates) found.bytes = read(arguments[1]);
      if (!allocates) found.zeroed = tokens_.spelling(arguments[1]) == "0";
    }
    if (found.bytes) return found;
    const std::vector<size_t> assigned = declarators(tokens_[name], name);
    range = passed ? *passed : assigned.empty() || end != name + 1 ? TokenRange{} : value_of(assigned[0]);
    // A pointer that starts as null is given its memory in some way that is not seen here.
    if (!passed && range.size() == 1 && !is_identifier(tokens_[range.begin])) break;
    if (!passed && (tokens_[range.begin] == "nullptr" || tokens_[range.begin] == "__null")) break;
  }
  return {};
}

}  // namespace twinbench::port
