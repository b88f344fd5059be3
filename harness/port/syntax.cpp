#include "harness/port/syntax.hpp"

#include <algorithm>
#include <cstdlib>

namespace twinbench::port {
namespace {

class Parser {
 public:
  using Node = Expression::Node;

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
    // "|" is not the start of "||".
    const bool doubled = (token == "|" || token == "&") && rest_.size() > 1 && rest_[1] == token[0];
    const bool found = rest_.starts_with(token) && !doubled;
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
    return "";
  }

  static Node apply(std::string_view function, Node first, std::optional<Node> second = {}) {
    Node node{Node::call, 0, std::string(function)};
    node.operands.push_back(std::move(first));
    if (second) node.operands.push_back(std::move(*second));
    return node;
  }

  Node binary(size_t level) {
    static const std::vector<std::vector<std::string_view>> levels{{"||"},
                                                                   {"&&"},
                                                                   {"==", "!=", "<=", ">=", "<", ">"},
                                                                   {"|"},
                                                                   {"&"},
                                                                   {"<<", ">>"},
                                                                   {"+", "-"},
                                                                   {"*", "//", "/", "%"}};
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
    Node node = take("-")   ? apply("negate", unary())
                : take("~") ? apply("~", unary())
                : take("+") ? unary()
                            : primary();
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
    Node node{Node::name, 0, {rest_.begin(), std::ranges::find_if_not(rest_, compile::is_word_character)}};
    if (node.word.empty()) fail("a number or a name");
    rest_.remove_prefix(node.word.size());
    node.word += field();
    node.kind = take("(") ? Node::call : take("[") ? Node::element : Node::name;
    if (node.kind == Node::name) return node;
    node.operands.push_back(binary(0));
    while (take(",")) node.operands.push_back(binary(0));
    if (!take(node.kind == Node::call ? ")" : "]")) fail(node.kind == Node::call ? "')'" : "']'");
    if (node.kind == Node::element) node.word += field();
    return node;
  }

  /// ".mass", if that comes next.
  std::string field() {
    if (!rest_.starts_with('.')) return {};
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_.substr(1), compile::is_word_character));
    rest_.remove_prefix(word.size());
    return word;
  }

  const Expression& whole_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

Expression::Node parse_syntax(const Expression& expression) { return Parser(expression).parse(); }

}  // namespace twinbench::port
