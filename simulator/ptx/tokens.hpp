// PTX text as a stream of tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace twinbench::sim::ptx {

struct Number {
  enum class Form : uint8_t { integer, f32, f64 };
  uint64_t bits = 0;
  Form form = Form::integer;
};

/// A token is a word, a number, a quoted string or one other character. A word keeps its dots: "ld.global.f32",
/// ".reg", "%tid.x". At the end, the token is empty.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) { advance(); }

  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] bool at_number() const;
  [[nodiscard]] bool at_name() const;
  [[nodiscard]] bool at_directive() const { return token_.starts_with('.'); }
  [[nodiscard]] bool starts_line() const { return starts_line_; }

  /// These throw a usage error, with the line, if the token is not what they ask for.
  std::string_view take();
  std::string_view take_name();
  Number take_number();
  uint32_t take_count();
  void expect(std::string_view token);

  bool accept(std::string_view token);
  [[noreturn]] void fail(const std::string& expected) const;

 private:
  void advance();
  void skip_space();

  std::string_view text_;
  std::string_view token_;
  size_t position_ = 0;
  bool starts_line_ = true;
};

/// Throws a usage error for text that is not valid PTX.
[[noreturn]] void malformed(const std::string& what);
/// Throws `unsupported`.
[[noreturn]] void not_implemented(const std::string& what);

}  // namespace twinbench::sim::ptx
