#include "harness/port/answers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/port/sum_bounds.hpp"
#include "harness/problems/options.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

Tolerance tolerance_of(const Rule& rule, Type type, const Array& values) {
  Tolerance tolerance{rule.exact, rule.ulps, rule.absolute, rule.relative};
  if (!is_narrow_float(type) || rule.ulps == 0) return tolerance;
  // The host holds these as f32, whose steps are finer.
  tolerance.ulps = 0;
  const auto each = tolerance.each.emplace(Type::f32, values.shape()).as<float>();
  for (uint64_t i = 0; i < values.size(); ++i) {
    const Number value = element_value(values, i);
    const Number otherwise = rule.absolute + rule.relative * std::abs(value);
    each[i] = float(std::max(Number{0}, Number(rule.ulps) * ulp_at(type, value) - otherwise));
  }
  return tolerance;
}

/// The same bits under a type of the same size, which may differ in its sign.
Array retyped(const Array& array, Type type) { return Array::copy_of(type, array.shape(), array.bytes()); }

/// A reference works in 32 bits at least. In a narrower type floats round, sums wrap, and the identity of a minimum or
/// a maximum is that type's own.
void narrow_answer(Array& values, Type type, Op op) {
  const Number count = std::ldexp(Number{1}, int(8 * size_of(type)));
  const Number least = is_signed_integer(type) ? -count / 2 : 0;
  for (uint64_t i = 0; !is_float(type) && op != Op::sum && i < values.size(); ++i) {
    store_element(values, i, type, std::clamp(element_value(values, i), least, least + count - 1));
  }
  Array narrow(type, values.shape());
  pack(type, values, narrow.bytes());
  values = unpack(type, values.shape(), narrow.bytes());
}

}  // namespace

Answers::Answers(const SizedPair& sized, const Contents& contents, ArrayFiles& files, const Dataset& dataset)
    : sized_(sized), expected_(sized.buffer_count()), sources_(sized.buffer_count()) {
  const Pair& pair = *sized.pair;
  NamedArrays known = by_name(pair, contents);
  for (const Against& against : pair.references) {
    try {
      add_reference(against, contents);
    } catch (const Error& error) {
      throw Error(error.failure(), fmt::format("{}: against {}: {}", against.place, against.algorithm, error.what()));
    }
  }
  const auto is_short = [&](const std::string& word) {
    const auto other = std::ranges::find(pair.buffers, word, &BufferSpec::name);
    if (other == pair.buffers.end())
      return !sized.sizes.numbers.contains(word) ? word != "pi" : is_short_fraction(sized.sizes.numbers.at(word));
    const auto index = size_t(other - pair.buffers.begin());
    if (!contents[index]) return unrounded_.contains(index);
    return !is_float(other->type) || other->fill->kind == DataSource::zero ||
           (dataset.is_coarse() && dataset.changes(pair, index));
  };
  NamedArrays answers;
  for (size_t i = 0; i < pair.buffers.size(); ++i) {
    const BufferSpec& buffer = pair.buffers[i];
    if (const auto& source = buffer.expect) {
      if (std::error_code ignored;
          source->kind == DataSource::file && source->path != "-" && !std::filesystem::exists(source->path, ignored)) {
        refuse(source->place,
               "there is no file " + source->path + R"(. A formula is written expect = { formula = "..." })");
      }
      Array values = make_array(*source, i, sized, known, files, dataset.is_trial);
      if (source->kind == DataSource::formula) {
        operations_ += source->terms[0].operations(sized.shapes[i], sized.sizes.numbers, known);
        if (!is_narrow_float(buffer.type) && source->terms[0].needs_no_rounding(is_short)) unrounded_.insert(i);
      }
      const bool counted_short = buffer.check && buffer.check->count && values.size() < element_count(sized.shapes[i]);
      if (!counted_short) fit_to_buffer(values, *source, i, sized);
      expected_[i] = {std::move(values)};
      sources_[i] = source->kind == DataSource::file   ? source->path
                    : source->kind == DataSource::list ? "its list"
                                                       : "its formula";
    }
    // A later formula may build on this answer, unless the name already means the buffer's first contents.
    if (const auto& answer = expected_[i]) {
      answers[buffer.name] = &answer->values;
      if (!contents[i]) known[buffer.name] = &answer->values;
    }
  }
  for (const auto& answer : answers) known[answer.first] = answer.second;
  for (size_t i = 0; i < pair.buffers.size(); ++i) apply_rules(i, known);
}

void Answers::apply_rules(size_t buffer, const NamedArrays& known) {
  const BufferSpec& spec = sized_.pair->buffers[buffer];
  auto& answer = expected_[buffer];
  if (!answer || !spec.check) return;
  const Rule& rule = *spec.check;
  if (rule.count) {
    // A count that a kernel writes is no evidence. Unless it has an answer too, the answer's own length stands.
    const auto is_settled = [&](const std::string& word) {
      const auto other = std::ranges::find(sized_.pair->buffers, word, &BufferSpec::name);
      return other == sized_.pair->buffers.end() || other->is_input() ||
             expected_[size_t(other - sized_.pair->buffers.begin())].has_value();
    };
    Number count = Number(answer->values.size());
    if (std::ranges::all_of(rule.count->names(), is_settled))
      count = rule.count->evaluate_over(sized_.sizes.numbers, known);
    if (!(count >= 0 && count <= Number(answer->values.size()))) {
      rule.count->refuse(fmt::format("it is {}, but the answer has {} elements", spell(count), answer->values.size()));
    }
    answer->values.reshape({uint64_t(count)});
  }
  if (rule.any_order) sort_elements(answer->values);
  if (rule.tolerance_given || spec.expect) {
    answer->tolerance = tolerance_of(rule, spec.type, answer->values);
  } else if (rule.any_order && answer->tolerance.each) {
    refuse(spec.place, "the reference bounds each element in its place, so any order needs a rule such as rel");
  }
}

void Answers::add_reference(const Against& against, const Contents& contents) {
  const Pair& pair = *sized_.pair;
  const Algorithm& algorithm = find_algorithm(against.algorithm);
  const Problem& problem = find_problem(against.algorithm);
  OptionTexts options;
  for (const auto& [option, text] : against.options) options[option] = interpolate(text, sized_.sizes, against.place);
  require_options_apply(options, {&algorithm});

  Names names = against.inputs;
  if (names.size() > problem.most_inputs) {
    std::erase_if(names, [&](const std::string& word) { return std::ranges::count(against.outputs, word) != 0; });
  }
  if (names.size() < problem.least_inputs || names.size() > problem.most_inputs) {
    throw Error(Failure::usage,
                fmt::format("it takes {}, not [{}]; name them with {{ algorithm = \"{}\", inputs = [...] }}",
                            counted(problem.least_inputs, "input"), listed(names), algorithm.name));
  }
  Arrays inputs;
  bool random = true;
  for (const std::string& word : names) {
    const size_t index = pair.find_buffer(word, against.place);
    const auto& fill = pair.buffers[index].fill;
    random = random && fill && fill->kind == DataSource::random;
    if (const auto& array = contents[index]) inputs.push_back(array->clone());
  }
  Instance instance = adopt_inputs(problem, apply_options(options, algorithm).at(0), std::move(inputs));
  instance.generated = random;
  std::vector<Expected> answers = problem.reference(instance);
  Reference reference{&problem, instance.task, {}, algorithm.operands(instance.task)};
  std::erase_if(reference.outputs, [](const Operand& operand) { return !operand.output; });
  if (reference.outputs.size() != against.outputs.size()) {
    Names roles;
    for (const Operand& output : reference.outputs) roles.push_back(output.name);
    throw Error(Failure::usage,
                fmt::format("it has {} ({}), not [{}]; name them with {{ algorithm = \"{}\", outputs = [...] }}",
                            counted(roles.size(), "output"), listed(roles), listed(against.outputs), algorithm.name));
  }
  if (against.adds_up() && is_float(answers[0].values.type())) {
    const size_t index = pair.find_buffer(against.outputs[0], against.place);
    if (auto bound = bound_for_any_order(problem, instance, answers[0])) {
      any_order_[index] = std::move(*bound);
    } else if (!is_narrow_float(pair.buffers[index].type)) {
      unrounded_.insert(index);
    }
  }
  for (size_t i = 0; i < answers.size(); ++i) {
    const size_t index = reference.buffers.emplace_back(pair.find_buffer(against.outputs[i], against.place));
    const Operand& output = reference.outputs[i];
    const Type type = pair.buffers[index].type;
    const Shape& shape = sized_.shapes[index];
    const bool room = problem.settle != nullptr && element_count(shape) > element_count(output.shape);
    if (is_float(output.type) != is_float(type) || size_of(output.type) != size_of(widened(type)) ||
        (element_count(shape) != element_count(output.shape) && !room)) {
      throw Error(Failure::usage,
                  fmt::format("its {} is {} [{}], but {} is {} [{}]", output.name, name(output.type),
                              to_string(output.shape), against.outputs[i], type_name(type), to_string(shape)));
    }
    Expected& answer = expected_[index].emplace(std::move(answers[i]));
    answer.values = retyped(answer.values, widened(type));
    // Integers wrap only in the type that they came in: a count or an index that outgrows its buffer is wrong.
    if (size_of(type) < 4 && (is_float(type) || type == pair.buffers[pair.find_buffer(names[0], against.place)].type)) {
      narrow_answer(answer.values, type, instance.task[option::op]);
    }
    const Tolerance& bound = answer.tolerance;
    if (is_narrow_float(type) && (bound.each || bound.relative != 0 || bound.absolute != 0) &&
        !pair.buffers[index].check.value_or(Rule{}).tolerance_given) {
      throw Error(Failure::usage, "it has no error bound for " + type_name(type) + "; give " + against.outputs[i] +
                                      " a rule, such as check = { rel = 2e-3 }");
    }
    if (answer.values.size() == element_count(shape) && answer.values.shape().size() < 2) answer.values.reshape(shape);
    sources_[index] = "the reference of " + algorithm.name;
  }
  references_.push_back(std::move(reference));
}

const Expected* Answers::expected(size_t buffer) const {
  const auto& answer = expected_[buffer];
  return answer ? &*answer : nullptr;
}

const Tolerance& Answers::widest_tolerance(size_t buffer) const {
  const bool by_order = any_order_.contains(buffer) && !sized_.pair->buffers[buffer].check->tolerance_given;
  return by_order ? any_order_.at(buffer) : expected(buffer)->tolerance;
}

Contents Answers::comparable_outputs(const Arrays& slots, Names& faults) const {
  const std::vector<BufferSpec>& buffers = sized_.pair->buffers;
  NamedArrays all;
  Arrays outputs(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    all[buffers[i].name] = &slots[sized_.final_slots[i]];
    if (buffers[i].check) outputs[i] = slots[sized_.final_slots[i]].clone();
  }
  for (const Reference& reference : references_) {
    if (reference.problem->settle == nullptr) continue;
    Arrays own;
    for (const size_t index : reference.buffers) {
      const Operand& output = reference.outputs[own.size()];
      own.emplace_back(retyped(outputs[index], output.type)).reshape(output.shape);
    }
    reference.problem->settle(reference.task, own);
    for (size_t i = 0; i < own.size(); ++i) {
      outputs[reference.buffers[i]] = retyped(own[i], outputs[reference.buffers[i]].type());
    }
  }
  Contents settled(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    const auto& rule = buffers[i].check;
    if (!rule) continue;
    if (rule->count) {
      const Number count = rule->count->evaluate_over(sized_.sizes.numbers, all);
      const uint64_t room = element_count(sized_.shapes[i]);
      const bool sound = count >= 0 && count <= Number(room) && count == std::floor(count);
      if (!sound) {
        faults.push_back(fmt::format("{} has room for {}, but its count, {}, is {}", buffers[i].name,
                                     counted(room, "element"), rule->count->text(), spell(count)));
      }
      outputs[i].reshape({sound ? std::min(uint64_t(count), outputs[i].size()) : 0});
    }
    if (rule->any_order) sort_elements(outputs[i]);
    settled[i] = std::move(outputs[i]);
  }
  return settled;
}

Tolerance Answers::tolerance(size_t buffer, const Array& values) const {
  const BufferSpec& spec = sized_.pair->buffers[buffer];
  if (spec.check && (spec.check->tolerance_given || spec.expect || !expected_[buffer])) {
    return tolerance_of(*spec.check, spec.type, values);
  }
  if (!is_float(spec.type)) return {};
  // With no rule of its own, it may differ as much as the loosest rule for any float output allows.
  Rule loosest{.exact = false};
  for (size_t i = 0; i < expected_.size(); ++i) {
    const BufferSpec& other = sized_.pair->buffers[i];
    if (!other.check || !is_float(other.type)) continue;
    const bool bounded = !other.check->tolerance_given && expected(i) != nullptr && !expected(i)->tolerance.exact;
    loosest.ulps = std::max({loosest.ulps, other.check->ulps, bounded ? uint64_t{256} : 0});
    loosest.relative = std::max(loosest.relative, other.check->relative);
    loosest.absolute = std::max(loosest.absolute, other.check->absolute);
  }
  return tolerance_of(loosest, spec.type, values);
}

std::string Answers::rule(size_t buffer) const {
  const Rule stated = sized_.pair->buffers[buffer].check.value_or(Rule{});
  Names parts;
  if (stated.ulps != 0) parts.push_back(fmt::format("ulp = {}", stated.ulps));
  if (stated.relative != 0) parts.push_back(fmt::format("rel = {}", stated.relative));
  if (stated.absolute != 0) parts.push_back(fmt::format("abs = {}", stated.absolute));
  const bool bounded = expected(buffer) != nullptr && !expected(buffer)->tolerance.exact;
  if (parts.empty()) parts.emplace_back(!stated.exact ? "ulp = 0" : bounded ? "its error bound" : "exact");
  if (stated.any_order) parts.emplace_back("in any order");
  if (stated.count) parts.push_back("count = " + stated.count->text());
  return listed(parts);
}

std::vector<size_t> outputs_that_follow(const Pair& pair, const Dataset& dataset) {
  std::vector<size_t> outputs;
  std::set<std::string> fixed;
  for (size_t i = 0; i < pair.buffers.size(); ++i) {
    const BufferSpec& buffer = pair.buffers[i];
    if (!buffer.check) continue;
    bool follows = true;
    if (const auto& source = buffer.expect) {
      const Names names = source->kind == DataSource::formula ? source->terms[0].names() : Names{};
      const auto is_varied = [&](const std::string& word) {
        return dataset.kind == Dataset::stated || std::ranges::count(pair.buffers, word, &BufferSpec::name) != 0;
      };
      follows = std::ranges::any_of(names, is_varied) &&
                std::ranges::none_of(names, [&](const std::string& word) { return fixed.contains(word); });
    }
    if (follows) outputs.push_back(i);
    if (!follows && !buffer.fill) fixed.insert(buffer.name);
  }
  return outputs;
}

}  // namespace twinbench::port
