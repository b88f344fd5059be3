#include "simulator/ptx/tokens.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "twinbench/error.hpp"

namespace twinbench::sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$' || c == '.';
}

bool read_whole(std::string_view digits, int base, uint64_t& value) {
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc{} && end == digits.data() + digits.size();
}

bool read_number(std::string_view text, Number& number) {
  const char radix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 32) : ' ';
  if (radix == 'f' || radix == 'd') {
    number.form = radix == 'f' ? Number::Form::f32 : Number::Form::f64;
    return text.size() == (radix == 'f' ? 10 : 18) && read_whole(text.substr(2), 16, number.bits);
  }
  if (radix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    number = {std::bit_cast<uint64_t>(value), Number::Form::f64};
    return error == std::errc{} && end == text.data() + text.size();
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  if (radix == 'x' || radix == 'b') return read_whole(text.substr(2), radix == 'x' ? 16 : 2, number.bits);
  return read_whole(text, text.starts_with('0') ? 8 : 10, number.bits);
}

}  // namespace

void malformed(const std::string& what) { throw Error(Failure::usage, "the PTX is not valid: " + what); }

void not_implemented(const std::string& what) {
  throw Error(Failure::unsupported, "the simulator does not implement " + what);
}

bool Tokens::at_number() const { return !token_.empty() && (is_digit(token_[0]) || token_ == "-"); }

bool Tokens::at_name() const {
  return !token_.empty() && !is_digit(token_[0]) && !at_directive() &&
         (is_word_character(token_[0]) || token_[0] == '%');
}

void Tokens::skip_space() {
  starts_line_ = position_ == 0;
  while (position_ < text_.size()) {
    const std::string_view rest = text_.substr(position_);
    if (static_cast<unsigned char>(rest[0]) <= ' ') {
      starts_line_ = starts_line_ || rest[0] == '\n';
      ++position_;
    } else if (rest.starts_with("//")) {
      position_ += std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      position_ += std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    } else {
      return;
    }
  }
}

void Tokens::advance() {
  skip_space();
  const char* const start = text_.data() + position_;
  const size_t left = text_.size() - position_;
  size_t length = std::min<size_t>(left, 1);
  if (length != 0 && start[0] == '"') {
    while (length < left && start[length] != '"' && start[length] != '\n') length += start[length] == '\\' ? 2 : 1;
    length = std::min(length + 1, left);
  } else if (length != 0 && (is_word_character(start[0]) || start[0] == '%')) {
    const bool decimal = is_digit(start[0]) && !(left > 1 && start[0] == '0' && start[1] > '9');
    while (length < left) {
      const char c = start[length];
      if (c == ':' && length + 1 < left && start[length + 1] == ':') {
        length += 2;
      } else if (c == '.' && start[0] == '.') {
        break;  // ".reg.b32" is two directives
      } else if (is_word_character(c) || (decimal && (c == '+' || c == '-') && (start[length - 1] | 32) == 'e')) {
        ++length;
      } else {
        break;
      }
    }
  }
  token_ = {start, length};
  position_ += length;
}

std::string_view Tokens::take() {
  if (token_.empty()) fail("more");
  const std::string_view taken = token_;
  advance();
  return taken;
}

std::string_view Tokens::take_name() {
  if (!at_name()) fail("a name");
  return take();
}

Number Tokens::take_number() {
  const bool negative = accept("-");
  Number number;
  if (!at_number() || !read_number(token_, number)) fail("a number");
  advance();
  if (negative && number.form == Number::Form::integer) number.bits = 0 - number.bits;
  if (negative && number.form != Number::Form::integer)
    number.bits ^= uint64_t{1} << (number.form == Number::Form::f32 ? 31 : 63);
  return number;
}

uint32_t Tokens::take_count() {
  const Number number = take_number();
  if (number.form != Number::Form::integer || number.bits >> 31 != 0) fail("a count below 2^31 before this");
  return static_cast<uint32_t>(number.bits);
}

bool Tokens::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!accept(token)) fail("'" + std::string(token) + "'");
}

void Tokens::fail(const std::string& expected) const {
  const auto line = 1 + std::count(text_.data(), token_.data(), '\n');
  malformed("line " + std::to_string(line) + " has " +
            (token_.empty() ? "nothing more" : "'" + std::string(token_.substr(0, 60)) + "'") + " where " + expected +
            " should be");
}

}  // namespace twinbench::sim::ptx
