// A pair file, as plain data. docs/pair-files.md describes every key.
#pragma once

#include "harness/files/read_options.hpp"
#include "harness/port/expression.hpp"
#include "twinbench/capabilities.hpp"
#include "twinbench/plan.hpp"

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

/// The host keeps each field of a buffer of structs as a buffer of its own. A device has them interleaved, in the slot
/// of the first.
struct StructField {
  size_t first = 0;  ///< The position of the first field among the pair's buffers. The others follow it.
  size_t fields = 0;
  uint32_t offset = 0;
  uint32_t count = 1;  ///< Of numbers. If there are several, that is the last extent of its shape.
  uint32_t stride = 0;
};

struct BufferSpec {
  std::string name;  ///< "x", or "bodies.mass" for a field.
  std::string place;
  Type type = Type::u32;
  std::optional<std::vector<Expression>> shape;  ///< By default, its file's.
  std::optional<DataSource> fill;                ///< Without one, it starts poisoned.
  std::optional<DataSource> expect;
  std::optional<Rule> check;  ///< Set for an output.
  bool scratch = false;
  std::optional<StructField> field;

  /// The name that kernels are given it by.
  [[nodiscard]] std::string whole_name() const { return name.substr(0, name.find('.')); }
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

  /// Whether its answers are sums of its inputs, or of their products.
  [[nodiscard]] bool adds_up() const;
};

struct TextureSpec {
  Filter filter = Filter::nearest;
  std::array<EdgeMode, 2> edges{EdgeMode::clamp, EdgeMode::clamp};
  std::optional<bool> normalised_coordinates;  ///< By default, in GLSL and not in CUDA.
  bool read_normalised = false;                ///< For CUDA. A shader's declaration says so itself.
  std::optional<uint32_t> dimensions;          ///< By default, as the buffer's shape suggests.
  std::optional<uint32_t> sampler_binding;
};

struct ArgumentSpec {
  enum Kind { value, structure, pointer, null, texture, surface };
  Kind kind = value;
  std::string place;
  std::string buffer;               ///< Of a pointer, a texture or a surface.
  std::optional<Expression> start;  ///< The element that a pointer points to.
  TextureSpec sampling;

  Type type = Type::u32;
  std::vector<Expression> components;  ///< Of a value: one number, or a vector.
  std::optional<uint32_t> push_offset;
  std::vector<ArgumentSpec> members;  ///< Of a struct.

  std::string variable;  ///< The CUDA variable that it sets, if it is not a parameter.
  bool by_address = false;
  uint32_t set = 0;
  std::optional<uint32_t> binding;

  /// Calls `f` with it, and with each of its members.
  void visit(const std::function<void(const ArgumentSpec&)>& f) const;
};

/// A push constant that is given by name. A value takes its type from the shader.
struct NamedValue {
  std::string name;
  ArgumentSpec argument;
};

/// One side of a step, with the step's own settings filled in. A "{...}" in its name or defines is still to be
/// evaluated.
struct KernelSpec : compile::KernelSource {
  std::map<std::string, Expression> constants;  ///< By name or by `constant_id`.
  std::vector<Expression> block;
  std::vector<Expression> grid;
  std::optional<Expression> shared_bytes;
  std::vector<ArgumentSpec> arguments;
  std::optional<std::vector<NamedValue>> push;
  std::optional<Expression> subgroup_width;

  /// Calls `f` with each argument, each member of a struct and each named push constant.
  void for_each_argument(const std::function<void(const ArgumentSpec&)>& f) const;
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
  std::vector<Expression> assumptions;  ///< What the kernels require of the sizes.
  bool other_data = true;               ///< Whether it is also tried on other data, and at other sizes.
  bool other_sizes = true;

  /// The steps that launch a kernel, from inside loops too, in the file's order.
  [[nodiscard]] std::vector<const StepSpec*> launching_steps() const;
  /// Whether each output has an answer of its own, so that one side can be judged without the other.
  [[nodiscard]] bool has_all_answers() const;
  /// Its own path, and those of its kernels and arrays.
  [[nodiscard]] Names named_files() const;
  /// The position in `buffers`; for a struct, of its first field. Refuses an unknown name, with the nearest.
  [[nodiscard]] size_t find_buffer(const std::string& wanted, const std::string& place) const;
  /// The positions of all the fields that lie in memory with `buffer`; for a plain one, just its own.
  [[nodiscard]] std::vector<size_t> fields_of(size_t buffer) const;
};

/// Throws a usage error that names the file, the line and the cause; for a newer schema too.
Pair parse_pair(const std::string& text, const std::string& path);
Pair read_pair(const std::string& path);

}  // namespace twinbench::port
