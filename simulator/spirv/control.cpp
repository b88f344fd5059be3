// Functions, blocks and branches.
#include <algorithm>

#include "simulator/spirv/lowering.hpp"
#include "twinbench/error.hpp"

namespace twinbench::sim::spirv {

Lowering::Lowering(const Module& module, const SpirvOptions& options, LoweredShader& shader)
    : module_(module), options_(options), shader_(shader), program_(shader.program), e_(program_), uses_(module) {
  program_.language = Language::glsl;
}

void Lowering::lower_entry_point() {
  for (const Statement& s : module_.globals) lower_statement(s);
  Frame frame{&module_.functions.at(module_.entry_point)};
  lower_function(frame);
}

void Lowering::locate(const Statement& s) {
  const auto [entry, added] = files_.try_emplace(s.file, uint16_t(program_.files.size()));
  if (added) program_.files.push_back(s.file != 0 ? module_.name(s.file) : options_.name);
  e_.file = entry->second;
  e_.line = s.line;
  e_.precise = module_.decoration(s.result, spv::DecorationNoContraction).has_value();
}

void Lowering::lower_function(Frame& frame) {
  const std::vector<Block>& blocks = frame.function->blocks;
  // All slots come first, so that every block has the same. A phi is a slot that each branch to its block stores to.
  for (const Block& block : blocks) {
    for (const Statement& s : block.statements) {
      if (s.op == spv::OpVariable) lower_statement(s);
      if (s.op != spv::OpPhi) continue;
      places_[s.result] = in_slots(s.type, "");
      frame.phis[block.label].push_back(&s);
    }
  }
  frame.targets[blocks.front().label].known = known_;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Block& block = blocks[i];
    if (!arrive(frame.targets[block.label])) continue;
    if (block.continuing != 0) forget_what_loop_writes(frame, i);
    for (const Statement& s : std::span(block.statements).first(block.statements.size() - 1)) {
      if (s.op != spv::OpVariable) lower_statement(s);
    }
    lower_terminator(frame, block);
  }
}

void Lowering::lower_statement(const Statement& s) {
  locate(s);
  if (s.op == spv::OpFunctionCall) return call(s);
  try {
    if (program_.code.size() > 1 << 21) not_implemented("shaders of more than two million instructions");
    if (s.op == spv::OpVariable) return declare(s);
    if (s.op == spv::OpNop || lower_access(s) || lower_image(s)) return;
    std::optional<Value> result;
    if (s.op == spv::OpUndef) result = uninitialised(s.type, "");
    if (s.op == spv::OpPhi) result = load(places_.at(s.result));
    if (s.op == spv::OpExtInst) result = lower_extended(s);
    if (!result) result = lower_composite(s);
    if (!result) result = lower_subgroup(s);
    if (!result) result = lower_arithmetic(s);
    if (!result) not_implemented(op_name(s.op));
    // An operation may have read its operands with another sign than its result has.
    const std::vector<Scalar> types = scalar_types(module_, s.type);
    for (size_t i = 0; i < types.size(); ++i) result->at(i).type = types[i];
    values_[s.result] = std::move(*result);
  } catch (const Error& error) {
    const std::string line = s.line != 0 ? ":" + std::to_string(s.line) : "";
    throw Error(error.failure(), program_.files[e_.file] + line + ": " + error.what());
  }
}

void Lowering::call(const Statement& s) {
  Frame frame{&module_.functions.at(s[0])};
  for (size_t i = 0; i < frame.function->parameters.size(); ++i) {
    const Id parameter = frame.function->parameters[i];
    const DataType& type = module_.type(module_.type_of(parameter));
    if (type.kind == spv::OpTypePointer && type.storage != spv::StorageClassPhysicalStorageBuffer) {
      places_[parameter] = place(s[1 + i]);
    } else {
      values_[parameter] = value(s[1 + i]);
    }
  }
  const size_t callers_slots = slots_.size();
  frame.result = in_slots(s.type, "");
  lower_function(frame);
  locate(s);
  // After a function that never returns, nothing runs, but the statements there still need their operands.
  if (!arrive(frame.targets[0])) known_.assign(slots_.size(), {});
  values_[s.result] = load(*frame.result);
  slots_.resize(callers_slots);
  known_.resize(callers_slots);
}

void Lowering::lower_terminator(Frame& frame, const Block& block) {
  const Statement& s = block.statements.back();
  locate(s);
  switch (s.op) {
    case spv::OpBranch:
      return branch(frame, block.label, s[0]);
    case spv::OpBranchConditional: {
      const Number condition = scalar(s[0]);
      if (const auto known = e_.bits(condition)) return branch(frame, block.label, s[*known != 0 ? 1 : 2]);
      branch(frame, block.label, s[2], condition, false);
      return branch(frame, block.label, s[1]);
    }
    case spv::OpSwitch: {
      const Number selector = scalar(s[0]);
      const size_t words = bits_of(selector.type) > 32 ? 2 : 1;
      for (size_t at = 2; at < s.operands.size(); at += words + 1) {
        const Number label = e_.integer(selector.type, s[at] | (words == 2 ? uint64_t{s[at + 1]} << 32 : 0));
        const Number chosen = e_.compare(selector, equal, label);
        if (e_.bits(chosen) == 1U) return branch(frame, block.label, s[at + words]);
        if (!e_.bits(chosen)) branch(frame, block.label, s[at + words], chosen);
      }
      return branch(frame, block.label, s[1]);
    }
    case spv::OpReturnValue:
    case spv::OpReturn:
      if (!frame.result) return e_.emit({.op = Op::exit});
      if (s.op == spv::OpReturnValue) store(*frame.result, value(s[0]));
      return branch(frame, block.label, 0);
    case spv::OpUnreachable:
      return e_.emit({.op = Op::trap, .index = program_.add_text("code that is marked unreachable was reached")});
    default:
      not_implemented(op_name(s.op));
  }
}

void Lowering::branch(Frame& frame, Id from, Id to, Number condition, bool when) {
  for (const Statement* phi : frame.phis[to]) {
    for (size_t at = 0; at < phi->operands.size(); at += 2) {
      if ((*phi)[at + 1] == from) store(places_.at(phi->result), value((*phi)[at]));
    }
  }
  Target& target = frame.targets[to];
  if (!target.position) {
    target.waiting.push_back(program_.code.size());
    Known& agreed = target.known ? *target.known : target.known.emplace(known_);
    for (size_t slot = 0; slot < agreed.size(); ++slot) {
      if (agreed[slot] != known_[slot]) agreed[slot] = {};
    }
  }
  e_.emit({.op = condition.operand.present() ? Op::branch : Op::jump,
           .type = Scalar::boolean,
           .in = {condition.operand},
           .index = target.position.value_or(0),
           .flags = uint16_t(when ? 0 : Flag::negated)});
}

bool Lowering::arrive(Target& target) {
  if (!target.known) return false;
  known_ = std::move(*target.known);
  target.position = uint32_t(program_.code.size());
  for (const size_t at : target.waiting) program_.code[at].index = *target.position;
  return true;
}

void Lowering::forget_what_loop_writes(const Frame& frame, size_t header) {
  const auto forget = [&](Id pointer) {
    const auto found = places_.find(uses_.root(pointer));
    if (found == places_.end() || !found->second.slot) return;
    const Place& variable = found->second;
    std::fill_n(known_.begin() + std::ptrdiff_t(*variable.slot), module_.type(variable.layout.type).scalars, Operand{});
  };
  const std::vector<Block>& blocks = frame.function->blocks;
  for (size_t i = header; i < blocks.size() && blocks[i].label != blocks[header].merge; ++i) {
    for (const Statement& s : blocks[i].statements) {
      if (s.op == spv::OpPhi) forget(s.result);
      if (s.op == spv::OpStore || s.op == spv::OpCopyMemory) forget(s[0]);
      if (s.op == spv::OpExtInst && s.operands.size() > 3) forget(s[3]);  // modf and frexp
      if (s.op != spv::OpFunctionCall) continue;
      for (const Id argument : s.operands.subspan(1)) forget(argument);
      for (const Statement& global : module_.globals) {
        if (global.op == spv::OpVariable && global[0] == spv::StorageClassPrivate) forget(global.result);
      }
    }
  }
}

}  // namespace twinbench::sim::spirv

namespace twinbench::sim {

LoweredShader lower_spirv(std::span<const uint32_t> words, const SpirvOptions& options) {
  const spirv::Module module(words, options.entry, options.constants);
  LoweredShader shader;
  spirv::Lowering(module, options, shader).lower_entry_point();
  spirv::compact(shader.program);
  return shader;
}

}  // namespace twinbench::sim
