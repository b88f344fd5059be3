// Files as bytes in a test, with the array that each gives or the message that refuses it.
#pragma once

#include <doctest/doctest.h>

#include "harness/base/convert.hpp"
#include "harness/files/files.hpp"
#include "twinbench/error.hpp"

namespace twinbench::file_examples {

using namespace std::string_literals;

/// "i64 [2x2] 1 2 3 4"
inline std::string spell(const Array& array) {
  std::string text =
      std::string(name(array.type())) + " [" + (array.shape().empty() ? "" : to_string(array.shape())) + "]";
  for (uint64_t i = 0; i < array.size(); ++i) text += " " + spell_element(array, i);
  return text;
}

/// The array, or the message that refuses the file.
inline std::string read(const std::string& bytes, const std::string& path, const ReadOptions& options = {}) {
  try {
    return spell(decode_array(bytes, path, options));
  } catch (const Error& error) {
    CHECK(error.failure() == Failure::usage);
    return error.what();
  }
}

inline std::string write(const Array& array, const std::string& path, const OnNote& on_note = {}) {
  const Encoded encoded = encode_array(array, path, on_note);
  return encoded.head + std::string(encoded.tail);
}

struct Example {
  std::string bytes;
  std::string expected;  ///< The array; or how the refusal starts, after the file's name.
  ReadOptions options;
};

inline void check_examples(const std::string& path, std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    CAPTURE(example.bytes);
    const std::string outcome = read(example.bytes, path, example.options);
    const bool refusal = example.expected.find_first_of(",:") == 0;
    const std::string expected = refusal ? path + example.expected : example.expected;
    CHECK((refusal ? outcome.substr(0, expected.size()) : outcome) == expected);
  }
}

}  // namespace twinbench::file_examples
