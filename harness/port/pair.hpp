// A pair file, as plain data. docs/pair-files.md describes every key.
#pragma once

#include "harness/files/read_options.hpp"
#include "harness/port/expression.hpp"
#include "twinbench/capabilities.hpp"

namespace twinbench::port {

inline constexpr int pair_schema = 1;

/// The two sides. Arrays of two are indexed by `Api`.
inline constexpr std::array both_apis{Api::cuda, Api::vulkan};

/// Where a buffer's first contents, or its right answer, come from.
struct DataSource {
  enum Kind { zero, random, formula, list, file };
  Kind kind = zero;
  std::string place;
  std::vector<Expression> terms;  ///< The formula, the list, or the two ends of the random range, if given.
  std::string path;
  std::vector<std::pair<const ReadingOption*, std::string>> reading;  ///< How the file is to be read.
};

/// How an output is compared.
struct Rule {
  bool tolerance_given = false;  ///< If not, it is exact, or a built-in reference brings its own bound.
  bool exact = true;
  uint64_t ulps = 0;
  double relative = 0;
  double absolute = 0;
  bool any_order = false;
  std::optional<Expression> count;
};

struct BufferSpec {
  std::string name;
  std::string place;
  Type type = Type::u32;
  std::optional<std::vector<Expression>> shape;  ///< By default, its file's.
  std::optional<DataSource> fill;                ///< Without one, it starts poisoned.
  std::optional<DataSource> expect;
  std::optional<Rule> check;  ///< Set for an output.
  bool scratch = false;

  /// Whether the kernels must leave it as it is.
  [[nodiscard]] bool is_input() const { return fill && fill->kind != DataSource::zero && !check && !scratch; }
};

/// A built-in algorithm, whose reference is the right answer.
struct Against {
  std::string place;
  std::string algorithm;
  Names inputs;
  Names outputs;
  std::map<std::string, std::string> options;  ///< By name; "{...}" is still to be evaluated.
};

/// A number or a vector that is passed by value.
struct Field {
  Type type = Type::u32;
  std::vector<Expression> components;
  std::optional<uint32_t> offset;  ///< In the push constants.
};

struct ArgumentSpec {
  std::string place;
  std::string buffer;         ///< Empty for a value.
  std::vector<Field> fields;  ///< One, or those of a struct.
  bool is_struct = false;
  bool by_address = false;
  uint32_t set = 0;
  std::optional<uint32_t> binding;
};

/// One side of a step, with the step's own settings filled in. A "{...}" in its name or defines is still to be
/// evaluated.
struct KernelSpec : compile::KernelSource {
  std::map<std::string, Expression> constants;  ///< By name or by `constant_id`.
  std::vector<Expression> block;
  std::vector<Expression> grid;
  std::optional<Expression> shared_bytes;
  std::vector<ArgumentSpec> arguments;
};

/// A launch, or a loop over further steps.
struct StepSpec {
  std::string label;  ///< "step 2 (blur)"
  std::string place;
  std::array<std::optional<KernelSpec>, 2> sides;
  std::vector<StepSpec> steps;
  std::optional<Expression> repeat;
  std::string index;  ///< Names the turn, counted from 0.
  std::vector<Names> swaps;
};

struct Pair {
  std::string path;
  std::string text;  ///< The file's.
  std::string name;
  compile::Math math = compile::Math::standard;
  std::vector<std::pair<std::string, Expression>> sizes;  ///< In the file's order, as are the buffers.
  std::vector<BufferSpec> buffers;
  std::vector<StepSpec> steps;
  std::vector<Against> references;
  std::array<bool, 2> has_side{};

  /// The steps that launch a kernel, from inside loops too, in the file's order.
  [[nodiscard]] std::vector<const StepSpec*> launching_steps() const;
  /// The position in `buffers`. Refuses an unknown name, with the nearest.
  [[nodiscard]] size_t find_buffer(const std::string& wanted, const std::string& place) const;
};

/// Throws a usage error that names the file, the line and the cause; for a newer schema too.
Pair parse_pair(const std::string& text, const std::string& path);
Pair read_pair(const std::string& path);

}  // namespace twinbench::port
