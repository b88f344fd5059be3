#include "harness/port/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "harness/base/parallel.hpp"
#include "harness/port/functions.hpp"
#include "harness/port/syntax.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {

namespace {

using Node = Expression::Node;

/// The operations that one evaluation of `node` takes, less the terms of its sums. Slow functions count for more.
double operations_in(const Node& node) {
  if (node.kind == Node::call && node.word == "sum") return 1 + operations_in(node.operands.at(1));
  constexpr std::array<std::string_view, 9> slow{"//", "%", "pow", "exp", "log", "log2", "sin", "cos", "tanh"};
  double total = node.kind == Node::call && std::ranges::count(slow, node.word) != 0 ? 32 : 1;
  for (const Node& operand : node.operands) total += operations_in(operand);
  return total;
}

/// The state of one evaluation.
struct Frame {
  std::array<Number, 24>
      locals{};           ///< The element's number, its coordinates, then the variables of the enclosing sums.
  double operations = 0;  ///< Of the sums that it has begun, in full.
  double allowed = 0;
  double weight = 0;       ///< In an estimate, the number of terms that this one stands for. Otherwise 0.
  bool undefined = false;  ///< Finite operands have given an infinity or a NaN. Only a strict binder sets it.
};
using Closure = std::function<Number(Frame&)>;
struct TooMuchWork {};

/// The `k`th of a sample from [0, count). Steps of the golden ratio spread evenly, and share no period with the data.
Number sample_point(int k, Number count) { return std::floor(std::fmod((k + 0.5L) * std::numbers::phi, 1.0L) * count); }

/// The operations that the sums in `formula` would take, from a few terms of each.
double estimate_operations(const Closure& formula, Frame frame) {
  frame = {frame.locals, 0, HUGE_VAL, 1};
  try {
    formula(frame);
  } catch (const Error&) {
    // An estimated sum may be a bad index. If the true one is too, evaluation says so.
  }
  return frame.operations;
}

/// The value of `formula`. Throws `TooMuchWork`, early on, if its sums take more than `most` operations.
Number evaluate_within(const Closure& formula, Frame& frame, double most) {
  try {
    frame.operations = 0;
    frame.allowed = std::min(most, 0x1p20);
    return formula(frame);
  } catch (const TooMuchWork&) {
    if (estimate_operations(formula, frame) > most) throw;
    frame.operations = 0;
    frame.allowed = most;
    return formula(frame);
  }
}

/// Looks every name up once, since a formula is then evaluated millions of times.
struct Binder {
  const Expression& whole;
  const Numbers& numbers;
  const NamedArrays& arrays;
  Names locals;
  bool strict = false;
  int enclosing_sums = 0;

  Closure bind(const Node& node) {
    if (node.kind == Node::number) return constant(node.value);
    if (node.kind == Node::name) return bind_name(node.word);
    if (node.kind == Node::call && node.word == "sum") return bind_sum(node);
    std::vector<Closure> operands;
    for (const Node& operand : node.operands) operands.push_back(bind(operand));
    if (node.kind == Node::element) return bind_element(node.word, std::move(operands));
    if (node.word == "if") {
      require_operands(node, 3);
      return [parts = std::move(operands)](Frame& at) { return parts[parts[0](at) != 0 ? 1 : 2](at); };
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
    if (strict) {
      return [apply = found->second.apply, parts = std::move(operands)](Frame& at) {
        const Number first = parts[0](at);
        const Number second = parts[1](at);
        const Number result = apply(first, second);
        if (!std::isfinite(result) && std::isfinite(first) && std::isfinite(second)) at.undefined = true;
        return result;
      };
    }
    return [apply = found->second.apply, parts = std::move(operands)](Frame& at) {
      return apply(parts[0](at), parts[1](at));
    };
  }

  static Closure constant(Number value) {
    return [value](Frame&) { return value; };
  }

  void require_operands(const Node& node, size_t count) const {
    if (node.operands.size() != count) whole.refuse(node.word + " takes " + counted(count, "argument"));
  }

  Closure bind_name(const std::string& word) {
    static const Numbers constants{{"pi", std::acos(-1.0L)}, {"inf", HUGE_VALL}, {"nan", std::nanl("")}};
    const auto local = std::find(locals.rbegin(), locals.rend(), word);
    if (local != locals.rend()) return [slot = locals.rend() - local - 1](Frame& at) { return at.locals[slot]; };
    if (numbers.contains(word)) return constant(numbers.at(word));
    if (arrays.contains(word)) return bind_element(word, {[](Frame& at) { return at.locals[0]; }});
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
    if (slot == Frame().locals.size()) whole.refuse("its sums are nested too deep");
    locals.push_back(node.operands[0].word);
    const int samples = ++enclosing_sums <= 3 ? 4 : 1;
    Closure term = bind(node.operands[2]);
    --enclosing_sums;
    locals.pop_back();
    const double cost = 1 + operations_in(node.operands[2]);
    return [slot, samples, cost, count = std::move(count), term = std::move(term), &whole = whole](Frame& at) {
      const Number end = std::max(count(at), Number{0});
      if (!std::isfinite(end)) whole.refuse("a sum cannot have " + spell(end) + " terms");
      at.operations += double(end) * cost * std::max(at.weight, 1.0);
      if (at.operations > at.allowed) throw TooMuchWork();
      Number total = 0;
      Number& k = at.locals[slot];
      if (at.weight == 0 || end <= samples) {
        for (k = 0; k < end; ++k) total += term(at);
        return total;
      }
      const double outer = std::exchange(at.weight, at.weight * double(end) / samples);
      for (int i = 0; i < samples; ++i) {
        k = sample_point(i, end);
        total += term(at) * end / samples;
      }
      at.weight = outer;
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
    return [&array, &whole = whole, word, extents = std::move(extents), indices = std::move(indices)](Frame& at) {
      uint64_t flat = 0;
      for (size_t axis = 0; axis < extents.size(); ++axis) {
        const Number index = indices[axis](at);
        const int64_t step = index >= 0 && index < Number(extents[axis]) ? int64_t(double(index)) : -1;
        if (step < 0 || Number(step) != index) {
          whole.refuse(fmt::format("{} has no index {}; its extent is {}", word, spell(index), extents[axis]));
        }
        flat = flat * extents[axis] + uint64_t(step);
      }
      return element_value(array, flat);
    };
  }
};

constexpr const char* how_to_divide = "'/' keeps fractions, so use //, ceil() or floor()";

std::string misfit(Type type, Number value) {
  const bool fraction = !is_float(type) && std::isfinite(value) && value != std::floor(value);
  return fmt::format("{} does not fit {}{}{}", spell(value), type_name(type), fraction ? "; " : "",
                     fraction ? how_to_divide : "");
}

[[noreturn]] void refuse_work(const Expression& expression, double limit, const char* remedy) {
  expression.refuse(fmt::format("this is too much work: the limit is 2^{} operations{}", std::ilogb(limit), remedy));
}

constexpr const char* formula_remedy = ". Use smaller sizes, a file, or 'against'";

Names element_variables(const Shape& shape) {
  Names variables{"i"};
  for (size_t axis = 0; axis < shape.size(); ++axis) variables.push_back("i" + std::to_string(axis));
  return variables;
}

void move_to_element(Frame& frame, const Shape& shape, uint64_t i) {
  frame.locals[0] = Number(i);
  for (size_t axis = shape.size(); axis != 0; i /= shape[--axis]) frame.locals[axis] = Number(i % shape[axis - 1]);
}

}  // namespace

Expression::Expression(std::string text, std::string place)
    : text_(std::move(text)), place_(std::move(place)), root_(std::make_shared<Node>(parse_syntax(*this))) {}

Expression::Expression(Number value, std::string place)
    : text_(spell(value)), place_(std::move(place)), root_(std::make_shared<Node>(Node{Node::number, value})) {}

void Expression::refuse(const std::string& cause) const {
  const std::string shown = text_.size() > 2000 ? text_.substr(0, 60) + "..." : text_;
  port::refuse(place_, "in \"" + shown + "\": " + cause);
}

Number Expression::evaluate(const Scope& scope) const {
  Frame frame;
  try {
    const Closure formula = Binder{*this, scope.numbers, {}, {""}}.bind(*root_);
    const Number value = evaluate_within(formula, frame, scope.allowed_operations - scope.operations);
    scope.operations += frame.operations;
    return value;
  } catch (const TooMuchWork&) {
    refuse_work(*this, scope.allowed_operations, ", for all the sums outside formulas");
  }
}

Number Expression::evaluate_part(const Node& node, const Numbers& numbers) const {
  Frame frame{.allowed = HUGE_VAL};
  return Binder{*this, numbers, {}, {""}}.bind(node)(frame);
}

Number Expression::evaluate_over(const Numbers& numbers, const NamedArrays& arrays) const {
  Frame frame;
  try {
    return evaluate_within(Binder{*this, numbers, arrays, {""}}.bind(*root_), frame, most_formula_operations);
  } catch (const TooMuchWork&) {
    refuse_work(*this, most_formula_operations, formula_remedy);
  }
}

uint64_t Expression::count(const Scope& scope, uint64_t least, uint64_t most) const {
  const Number value = evaluate(scope);
  if (!std::isfinite(value)) refuse("it is " + spell(value));
  if (value != std::floor(value)) refuse(spell(value) + " is not a whole number; " + how_to_divide);
  if (value < Number(least)) refuse(fmt::format("it is {}, and must be at least {}", spell(value), least));
  if (value > Number(most)) refuse(fmt::format("it is {}, and must be at most {}", spell(value), most));
  return uint64_t(value);
}

uint64_t Expression::encode(Type type, const Scope& scope) const {
  const Number value = evaluate(scope);
  const auto bits = encode_element(type, value);
  if (!bits) refuse(misfit(type, value));
  return *bits;
}

double Expression::operations(const Shape& shape, const Numbers& numbers, const NamedArrays& arrays) const {
  const Closure formula = Binder{*this, numbers, arrays, element_variables(shape)}.bind(*root_);
  const auto elements = double(element_count(shape));
  const int samples = int(std::min(elements, 32.0));
  double estimate = elements * operations_in(*root_);
  for (int k = 0; k < samples; ++k) {
    Frame frame;
    move_to_element(frame, shape, uint64_t(sample_point(k, elements)));
    estimate += estimate_operations(formula, frame) * elements / samples;
  }
  return estimate;
}

Array Expression::tabulate(Type type, const Shape& shape, const Numbers& numbers, const NamedArrays& arrays,
                           bool strict) const {
  if (operations(shape, numbers, arrays) > most_formula_operations) {
    refuse_work(*this, most_formula_operations, formula_remedy);
  }
  const Closure formula = Binder{*this, numbers, arrays, element_variables(shape), strict}.bind(*root_);
  Array array(widened(type), shape);
  const auto fill = [&](uint64_t begin, uint64_t end) {
    Frame frame;
    for (uint64_t i = begin; i < end; ++i) {
      move_to_element(frame, shape, i);
      Number value = evaluate_within(formula, frame, most_formula_operations);
      if (std::exchange(frame.undefined, false)) value = NAN;
      if (store_element(array, i, type, value)) continue;
      const bool wraps = !is_signed_integer(type) && std::isfinite(value) && value == std::floor(value);
      refuse(misfit(type, value) +
             (wraps ? fmt::format("; if the kernel wraps, write (...) % 2^{}", 8 * size_of(type)) : ""));
    }
  };
  try {
    parallel_for(array.size(), fill, 256);
  } catch (const TooMuchWork&) {
    refuse_work(*this, most_formula_operations, formula_remedy);
  }
  return array;
}

}  // namespace twinbench::port
