// A kernel's printf.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "simulator/machine/execute.hpp"

namespace twinbench::sim {
namespace {

constexpr size_t max_printed_bytes = 1 << 20;  // the size of CUDA's own buffer

class PrintfCall {
 public:
  PrintfCall(Subgroup& subgroup, uint32_t lane, Address arguments)
      : subgroup_(subgroup), lane_(lane), arguments_(bytes_at(subgroup, lane, arguments)) {}

  std::string format(const std::string& pattern) {
    std::string text;
    for (size_t at = 0; at < pattern.size();) {
      const size_t end =
          pattern[at] == '%' ? pattern.find_first_not_of("-+ #0123456789.*hlzjt", at + 1) : std::string::npos;
      if (end == std::string::npos) {
        text += pattern[at++];
      } else {
        text += convert(pattern.substr(at, end - at), pattern[end]);
        at = end + 1;
      }
    }
    return text;
  }

  [[nodiscard]] uint32_t arguments_taken() const { return taken_; }

 private:
  template <class T>
  T next() {
    T value{};
    position_ = (position_ + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    if (position_ <= arguments_.size()) std::memcpy(&value, arguments_.data() + position_ - sizeof(T), sizeof(T));
    ++taken_;
    return value;
  }

  template <class T>
  static std::string printed(const std::string& specification, T value) {
    std::array<char, 1024> buffer{};
    std::snprintf(buffer.data(), buffer.size(), specification.c_str(), value);
    return buffer.data();
  }

  // Reads a width or a precision at `at`.
  std::string number(const std::string& modifiers, size_t& at) {
    int64_t value = 0;
    if (modifiers[at] == '*') {
      value = next<int32_t>();
      ++at;
    }
    for (; modifiers[at] >= '0' && modifiers[at] <= '9'; ++at)
      value = std::min<int64_t>(std::abs(value) * 10 + modifiers[at] - '0', 999);
    return value == 0 ? "" : std::to_string(std::clamp<int64_t>(value, -999, 999));
  }

  // The host's printf gets a specification that is rebuilt here, so that it always matches its one argument.
  std::string convert(const std::string& modifiers, char letter) {
    size_t at = std::min(modifiers.find_first_not_of("-+ #0", 1), modifiers.size());
    std::string specification = modifiers.substr(0, at);
    specification += number(modifiers, at);
    if (modifiers[at] == '.') {
      const std::string precision = number(modifiers, ++at);
      if (!precision.starts_with('-')) specification += "." + precision;
    }
    const std::string length = modifiers.substr(at);
    const auto among = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
    if (among("diouxX") && length.find_first_of("lzjt") != std::string::npos)
      return printed(specification + "ll" + letter, next<long long>());
    if (among("diouxX") && (length == "h" || length == "hh")) specification += length;
    if (among("diouxXc")) return printed(specification + letter, next<int>());
    if (among("fFeEgGaA")) return printed(specification + letter, next<double>());
    if (letter == 'p') return printed(specification + "s", printed("0x%llx", next<long long>()).c_str());
    if (letter == 's') return printed(specification + letter, read_string(subgroup_, lane_, next<Address>()).c_str());
    return letter == '%' ? "%" : modifiers + letter;
  }

  Subgroup& subgroup_;
  uint32_t lane_;
  std::span<const uint8_t> arguments_;
  size_t position_ = 0;
  uint32_t taken_ = 0;
};

}  // namespace

std::string read_string(Subgroup& subgroup, uint32_t lane, Address address) {
  const std::span<const uint8_t> bytes = bytes_at(subgroup, lane, address);
  return {bytes.begin(), std::find(bytes.begin(), bytes.end(), 0)};
}

void print_formatted(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  Worker& worker = subgroup.group->worker;
  worker.need_fixed_order();
  const MachineStep& at = worker.state.steps.list[step];
  for (const uint32_t lane : LanesOf{lanes}) {
    PrintfCall call(subgroup, lane, subgroup.values(at.in[1])[lane]);
    const std::string text = call.format(read_string(subgroup, lane, subgroup.values(at.in[0])[lane]));
    if (worker.outcome.printed.size() < max_printed_bytes) worker.outcome.printed += text;
    subgroup.values(at.out[0])[lane] = call.arguments_taken();
  }
  subgroup.tainted[at.out[0]] &= ~lanes;
}

}  // namespace twinbench::sim
