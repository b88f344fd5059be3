#include "harness/port/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/base/parallel.hpp"

namespace twinbench::port {

struct Expression::Node {
  enum Kind { number, name, call, element };
  Kind kind = number;
  Number value = 0;
  std::string word;  ///< A name, a function or an operator.
  std::vector<Node> operands;
};

namespace {

using Node = Expression::Node;

class Parser {
 public:
  explicit Parser(const Expression& whole) : whole_(whole), rest_(whole.text()) {}

  Node parse() {
    if (rest_.size() > 2000) whole_.refuse("it is longer than 2000 characters");
    Node root = binary(0);
    skip_spaces();
    if (!rest_.empty()) fail("an operator");
    return root;
  }

 private:
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n"))); }

  bool take(std::string_view token) {
    skip_spaces();
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  [[noreturn]] void fail(const std::string& wanted) const {
    whole_.refuse("expected " + wanted + (rest_.empty() ? " at the end" : " at '" + std::string(rest_) + "'") +
                  advice());
  }

  /// For habits from C.
  [[nodiscard]] const char* advice() const {
    if (rest_.starts_with('?')) return "; write if(condition, then, else)";
    if (rest_.starts_with('[')) return "; write x[row, column]";
    if (rest_.starts_with('!')) return "; write x == 0";
    if (rest_.find_first_of("<>&|~") == 0) return "; there are no bit operators, but there are * 2^k, // 2^k and % 2^k";
    return "";
  }

  static Node apply(std::string_view function, Node first, std::optional<Node> second = {}) {
    Node node{Node::call, 0, std::string(function)};
    node.operands.push_back(std::move(first));
    if (second) node.operands.push_back(std::move(*second));
    return node;
  }

  Node binary(size_t level) {
    static const std::vector<std::vector<std::string_view>> levels{
        {"||"}, {"&&"}, {"==", "!=", "<=", ">=", "<", ">"}, {"+", "-"}, {"*", "//", "/", "%"}};
    if (level == levels.size()) return unary();
    Node left = binary(level + 1);
    for (;;) {
      const auto found = std::ranges::find_if(levels[level], [&](std::string_view token) { return take(token); });
      if (found == levels[level].end()) return left;
      left = apply(*found, std::move(left), binary(level + 1));
    }
  }

  Node unary() {
    if (++depth_ > 64) whole_.refuse("it is nested more than 64 deep");
    Node node = take("-") ? apply("negate", unary()) : take("+") ? unary() : primary();
    if (take("^") || take("**")) node = apply("pow", std::move(node), unary());
    --depth_;
    return node;
  }

  Node primary() {
    if (take("(")) {
      Node inner = binary(0);
      if (!take(")")) fail("')'");
      return inner;
    }
    if (!rest_.empty() && (std::isdigit(uint8_t(rest_[0])) != 0 || rest_[0] == '.')) {
      const std::string digits(rest_);
      char* end = nullptr;
      const Number value = std::strtold(digits.c_str(), &end);
      if (end == digits.c_str()) fail("a number");
      rest_.remove_prefix(end - digits.c_str());
      return {Node::number, value};
    }
    Node node{Node::name, 0, {rest_.begin(), std::ranges::find_if_not(rest_, is_word_character)}};
    if (node.word.empty()) fail("a number or a name");
    rest_.remove_prefix(node.word.size());
    node.kind = take("(") ? Node::call : take("[") ? Node::element : Node::name;
    if (node.kind == Node::name) return node;
    node.operands.push_back(binary(0));
    while (take(",")) node.operands.push_back(binary(0));
    if (!take(node.kind == Node::call ? ")" : "]")) fail(node.kind == Node::call ? "')'" : "']'");
    return node;
  }

  const Expression& whole_;
  std::string_view rest_;
  int depth_ = 0;
};

struct Function {
  size_t operands;
  Number (*apply)(Number, Number);
};

/// With the divisor's sign, as in Python.
Number modulo(Number a, Number b) {
  const Number rest = std::fmod(a, b);
  return rest == 0 ? 0 : (rest < 0) != (b < 0) ? rest + b : rest;
}

const std::map<std::string, Function>& functions() {
  using N = Number;
  static const std::map<std::string, Function> table{
      {"+", {2, [](N a, N b) { return a + b; }}},
      {"-", {2, [](N a, N b) { return a - b; }}},
      {"*", {2, [](N a, N b) { return a * b; }}},
      {"/", {2, [](N a, N b) { return a / b; }}},
      {"//", {2, [](N a, N b) { return std::round((a - modulo(a, b)) / b); }}},
      {"%", {2, modulo}},
      {"==", {2, [](N a, N b) { return N(a == b); }}},
      {"!=", {2, [](N a, N b) { return N(a != b); }}},
      {"<", {2, [](N a, N b) { return N(a < b); }}},
      {"<=", {2, [](N a, N b) { return N(a <= b); }}},
      {">", {2, [](N a, N b) { return N(a > b); }}},
      {">=", {2, [](N a, N b) { return N(a >= b); }}},
      {"&&", {2, [](N a, N b) { return N(a != 0 && b != 0); }}},
      {"||", {2, [](N a, N b) { return N(a != 0 || b != 0); }}},
      {"min", {2, [](N a, N b) { return std::isnan(a) || a < b ? a : b; }}},
      {"max", {2, [](N a, N b) { return std::isnan(a) || a > b ? a : b; }}},
      {"pow", {2, [](N a, N b) { return b == 2 ? a * a : std::pow(a, b); }}},
      {"negate", {1, [](N a, N) { return -a; }}},
      {"abs", {1, [](N a, N) { return std::abs(a); }}},
      {"ceil", {1, [](N a, N) { return std::ceil(a); }}},
      {"floor", {1, [](N a, N) { return std::floor(a); }}},
      {"round", {1, [](N a, N) { return std::nearbyint(a); }}},
      {"sqrt", {1, [](N a, N) { return std::sqrt(a); }}},
      {"exp", {1, [](N a, N) { return std::exp(a); }}},
      {"log", {1, [](N a, N) { return std::log(a); }}},
      {"log2", {1, [](N a, N) { return std::log2(a); }}},
      {"sin", {1, [](N a, N) { return std::sin(a); }}},
      {"cos", {1, [](N a, N) { return std::cos(a); }}},
      {"tanh", {1, [](N a, N) { return std::tanh(a); }}},
  };
  return table;
}

/// The element's number, its coordinates, then the variables of the enclosing sums.
using Locals = std::array<Number, 24>;
using Closure = std::function<Number(Locals&)>;

/// Looks every name up once, since a formula is then evaluated millions of times.
struct Binder {
  const Expression& whole;
  const Numbers& numbers;
  const NamedArrays& arrays;
  Names locals;

  Closure bind(const Node& node) {
    if (node.kind == Node::number) return constant(node.value);
    if (node.kind == Node::name) return bind_name(node.word);
    if (node.kind == Node::call && node.word == "sum") return bind_sum(node);
    std::vector<Closure> operands;
    for (const Node& operand : node.operands) operands.push_back(bind(operand));
    if (node.kind == Node::element) return bind_element(node.word, std::move(operands));
    if (node.word == "if") {
      require_operands(node, 3);
      return [parts = std::move(operands)](Locals& at) { return parts[parts[0](at) != 0 ? 1 : 2](at); };
    }
    const auto found = functions().find(node.word);
    if (found == functions().end()) {
      Names known{"if", "sum"};
      for (const auto& entry : functions()) {
        if (is_identifier(entry.first) && entry.first != "negate") known.push_back(entry.first);
      }
      whole.refuse(unknown("function", node.word, known));
    }
    require_operands(node, found->second.operands);
    operands.resize(2, constant(0));
    return [apply = found->second.apply, parts = std::move(operands)](Locals& at) {
      return apply(parts[0](at), parts[1](at));
    };
  }

  static Closure constant(Number value) {
    return [value](Locals&) { return value; };
  }

  void require_operands(const Node& node, size_t count) const {
    if (node.operands.size() != count) whole.refuse(node.word + " takes " + counted(count, "argument"));
  }

  Closure bind_name(const std::string& word) {
    static const Numbers constants{{"pi", std::acos(-1.0L)}, {"inf", HUGE_VALL}, {"nan", std::nanl("")}};
    const auto local = std::find(locals.rbegin(), locals.rend(), word);
    if (local != locals.rend()) return [slot = locals.rend() - local - 1](Locals& at) { return at[slot]; };
    if (numbers.contains(word)) return constant(numbers.at(word));
    if (arrays.contains(word)) return bind_element(word, {[](Locals& at) { return at[0]; }});
    if (constants.contains(word)) return constant(constants.at(word));
    Names known = locals;
    std::erase(known, "");
    for (const auto& entry : numbers) known.push_back(entry.first);
    for (const auto& entry : arrays) known.push_back(entry.first);
    whole.refuse(unknown("name", word, known));
  }

  Closure bind_sum(const Node& node) {
    if (node.operands.size() != 3 || node.operands[0].kind != Node::name) {
      whole.refuse("a sum is written sum(k, count, term), and k runs from 0 to count - 1");
    }
    Closure count = bind(node.operands[1]);
    const size_t slot = locals.size();
    if (slot == Locals().size()) whole.refuse("its sums are nested too deep");
    locals.push_back(node.operands[0].word);
    Closure term = bind(node.operands[2]);
    locals.pop_back();
    return [slot, count = std::move(count), term = std::move(term), &whole = whole](Locals& at) {
      const Number end = count(at);
      if (!(end <= 0x1p32L)) whole.refuse("a sum of " + spell(end) + " terms is too long");
      Number total = 0;
      for (at[slot] = 0; at[slot] < end; ++at[slot]) total += term(at);
      return total;
    };
  }

  [[nodiscard]] Closure bind_element(const std::string& word, std::vector<Closure> indices) const {
    if (!arrays.contains(word)) whole.refuse("'" + word + "' is not a buffer that can be read here");
    if (arrays.at(word) == nullptr) {
      whole.refuse(word +
                   " holds nothing here. A fill reads the filled buffers above it; an expect reads any filled buffer, "
                   "and the answers above it");
    }
    const Array& array = *arrays.at(word);
    Shape extents = indices.size() == 1 ? Shape{array.size()} : array.shape();
    if (extents.size() != indices.size()) whole.refuse(word + " has " + counted(extents.size(), "dimension"));
    return [&array, &whole = whole, word, extents = std::move(extents), indices = std::move(indices)](Locals& at) {
      uint64_t flat = 0;
      for (size_t axis = 0; axis < extents.size(); ++axis) {
        const Number index = indices[axis](at);
        const int64_t step = index >= 0 && index < Number(extents[axis]) ? int64_t(double(index)) : -1;
        if (step < 0 || Number(step) != index) {
          whole.refuse(fmt::format("{} has no index {}; its extent is {}", word, spell(index), extents[axis]));
        }
        flat = flat * extents[axis] + uint64_t(step);
      }
      return number_at(array, flat);
    };
  }
};

constexpr const char* how_to_divide = "'/' keeps fractions, so use //, ceil() or floor()";

std::string misfit(Scalar type, Number value) {
  const bool fraction = !type.is_float() && std::isfinite(value) && value != std::floor(value);
  return fmt::format("{} does not fit {}{}{}", spell(value), type.name(), fraction ? "; " : "",
                     fraction ? how_to_divide : "");
}

void collect_names(const Node& node, Names& names) {
  if (node.kind == Node::name || node.kind == Node::element) names.push_back(node.word);
  for (const Node& operand : node.operands) collect_names(operand, names);
}

}  // namespace

Expression::Expression(std::string text, std::string place)
    : text_(std::move(text)), place_(std::move(place)), root_(std::make_shared<Node>(Parser(*this).parse())) {}

Expression::Expression(Number value, std::string place)
    : text_(spell(value)), place_(std::move(place)), root_(std::make_shared<Node>(Node{Node::number, value})) {}

Names Expression::names() const {
  Names names;
  collect_names(*root_, names);
  return names;
}

void Expression::refuse(const std::string& cause) const { port::refuse(place_, "in \"" + text_ + "\": " + cause); }

Number Expression::evaluate(const Numbers& numbers, const NamedArrays& arrays) const {
  Locals locals{};
  return Binder{*this, numbers, arrays, {""}}.bind(*root_)(locals);
}

uint64_t Expression::count(const Numbers& numbers, uint64_t least, uint64_t most) const {
  const Number value = evaluate(numbers);
  if (!std::isfinite(value)) refuse("it is " + spell(value));
  if (value != std::floor(value)) refuse(spell(value) + " is not a whole number; " + how_to_divide);
  if (value < Number(least)) refuse(fmt::format("it is {}, and must be at least {}", spell(value), least));
  if (value > Number(most)) refuse(fmt::format("it is {}, and must be at most {}", spell(value), most));
  return uint64_t(value);
}

uint64_t Expression::bits_of(Scalar type, Number value) const {
  const auto bits = type.encode(value);
  if (!bits) {
    const bool wraps = type.kind == 'u' && std::isfinite(value) && value == std::floor(value);
    refuse(misfit(type, value) +
           (wraps ? fmt::format("; if the kernel wraps, write (...) % 2^{}", 8 * type.bytes) : ""));
  }
  return *bits;
}

uint64_t Expression::encode(Scalar type, const Numbers& numbers) const {
  const Number value = evaluate(numbers);
  if (!type.holds(value)) refuse(misfit(type, value));
  return bits_of(type, value);
}

Array Expression::tabulate(Scalar type, const Shape& shape, const Numbers& numbers, const NamedArrays& arrays) const {
  Names variables{"i"};
  for (size_t axis = 0; axis < shape.size(); ++axis) variables.push_back("i" + std::to_string(axis));
  const Closure formula = Binder{*this, numbers, arrays, variables}.bind(*root_);
  Array array(type.widened(), shape);
  const auto fill = [&](uint64_t begin, uint64_t end) {
    Locals at{};
    for (uint64_t i = begin; i < end; ++i) {
      at[0] = Number(i);
      uint64_t rest = i;
      for (size_t axis = shape.size(); axis != 0; rest /= shape[--axis]) at[axis] = Number(rest % shape[axis - 1]);
      set_bits(array, i, type.widen(bits_of(type, formula(at))));
    }
  };
  parallel_for(array.size(), fill, 256);
  return array;
}

std::string interpolate(const std::string& text, const Numbers& numbers, const std::string& place) {
  const size_t close = text.find('}');
  const size_t open = text.rfind('{', close);
  if (close == std::string::npos || open == std::string::npos) return text;
  const Expression inner(text.substr(open + 1, close - open - 1), place);
  return text.substr(0, open) + spell(inner.evaluate(numbers)) + interpolate(text.substr(close + 1), numbers, place);
}

}  // namespace twinbench::port
