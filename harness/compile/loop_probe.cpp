#include "harness/compile/loop_probe.hpp"

#include <cstring>
#include <utility>

#include "harness/compile/spirv.hpp"

namespace twinbench::compile {
namespace {

/// The new entry point takes over the id of the old one, which it calls.
class ProbeWriter {
 public:
  ProbeWriter(const Spirv& spirv, std::string entry, uint32_t binding)
      : source_(spirv),
        result_(spirv.begin(), spirv.begin() + header_words),
        entry_name_(std::move(entry)),
        binding_(binding) {}

  Spirv write() {
    for_each_instruction(source_, [&](spv::Op op, std::span<const uint32_t> words) { copy(op, words); });
    add_entry_point();
    return std::move(result_);
  }

 private:
  uint32_t new_id() { return result_[3]++; }
  void add(spv::Op op, const Spirv& operands) { append_instruction(result_, op, operands); }
  uint32_t add_value(spv::Op op, uint32_t type, Spirv operands) {
    operands.insert(operands.begin(), {type, new_id()});
    add(op, operands);
    return operands[1];
  }
  uint32_t add_type(spv::Op op, Spirv operands) {
    operands.insert(operands.begin(), new_id());
    add(op, operands);
    return operands[0];
  }

  void copy(spv::Op op, std::span<const uint32_t> words) {
    Spirv operands(words.begin() + 1, words.end());
    if (op == spv::OpEntryPoint && words[1] == spv::ExecutionModelGLCompute &&
        literal_string(words.subspan(3)) == entry_name_) {
      entry_ = words[2];
      if (source_[1] >= 0x10400) operands.push_back(block_);  // since SPIR-V 1.4, an entry point lists its buffers
    }
    if (op >= spv::OpTypeVoid && op <= spv::OpTypeForwardPointer && !std::exchange(decorated_, true)) add_decorations();
    if (op == spv::OpTypeInt && words[2] == 32 && words[3] == 0) word_ = words[1];
    if (op == spv::OpTypeBool) boolean_ = words[1];
    if (op == spv::OpFunction && word_pointer_ == 0) add_declarations();
    if (op == spv::OpFunction && words[2] == entry_) {
      entry_function_ = operands;
      operands[1] = body_;
    }
    add(op, operands);
  }

  void add_decorations() {
    add(spv::OpDecorate, {block_type_, spv::DecorationBlock});
    add(spv::OpMemberDecorate, {block_type_, 0, spv::DecorationOffset, offsetof(LoopProbe, turns)});
    add(spv::OpMemberDecorate, {block_type_, 1, spv::DecorationOffset, offsetof(LoopProbe, cut_short)});
    add(spv::OpDecorate, {block_, spv::DecorationDescriptorSet, 0});
    add(spv::OpDecorate, {block_, spv::DecorationBinding, binding_});
  }

  void add_declarations() {
    if (word_ == 0) word_ = add_type(spv::OpTypeInt, {32, 0});
    if (boolean_ == 0) boolean_ = add_type(spv::OpTypeBool, {});
    add(spv::OpTypeStruct, {block_type_, word_, word_});
    const uint32_t block_pointer = add_type(spv::OpTypePointer, {spv::StorageClassStorageBuffer, block_type_});
    add(spv::OpVariable, {block_pointer, block_, spv::StorageClassStorageBuffer});
    word_pointer_ = add_type(spv::OpTypePointer, {spv::StorageClassStorageBuffer, word_});
    zero_ = add_value(spv::OpConstant, word_, {0});
    one_ = add_value(spv::OpConstant, word_, {1});
  }

  /// body(); do ++done; while (done < turns); if (done != turns) cut_short = 1;
  void add_entry_point() {
    const uint32_t start = new_id();
    const uint32_t loop = new_id();
    const uint32_t after_loop = new_id();
    const uint32_t report = new_id();
    const uint32_t end = new_id();
    const uint32_t done = new_id();
    add(spv::OpFunction, entry_function_);
    add(spv::OpLabel, {start});
    add_value(spv::OpFunctionCall, entry_function_.at(0), {body_});
    const uint32_t turns =
        add_value(spv::OpLoad, word_, {add_value(spv::OpAccessChain, word_pointer_, {block_, zero_})});
    add(spv::OpBranch, {loop});

    add(spv::OpLabel, {loop});
    add(spv::OpIAdd, {word_, done, add_value(spv::OpPhi, word_, {zero_, start, done, loop}), one_});
    const uint32_t more = add_value(spv::OpULessThan, boolean_, {done, turns});
    add(spv::OpLoopMerge, {after_loop, loop, spv::LoopControlDontUnrollMask});
    add(spv::OpBranchConditional, {more, loop, after_loop});

    add(spv::OpLabel, {after_loop});
    const uint32_t cut_short = add_value(spv::OpINotEqual, boolean_, {done, turns});
    add(spv::OpSelectionMerge, {end, spv::SelectionControlMaskNone});
    add(spv::OpBranchConditional, {cut_short, report, end});
    add(spv::OpLabel, {report});
    add(spv::OpStore, {add_value(spv::OpAccessChain, word_pointer_, {block_, one_}), one_});
    add(spv::OpBranch, {end});
    add(spv::OpLabel, {end});
    add(spv::OpReturn, {});
    add(spv::OpFunctionEnd, {});
  }

  const Spirv& source_;
  Spirv result_;
  std::string entry_name_;
  uint32_t binding_;
  uint32_t block_ = new_id();
  uint32_t block_type_ = new_id();
  uint32_t body_ = new_id();
  bool decorated_ = false;
  uint32_t entry_ = 0;
  Spirv entry_function_;
  uint32_t word_ = 0;
  uint32_t word_pointer_ = 0;
  uint32_t boolean_ = 0;
  uint32_t zero_ = 0;
  uint32_t one_ = 0;
};

Spirv words_of(const KernelCode& shader) {
  Spirv spirv(shader.binary.size() / 4);
  std::memcpy(spirv.data(), shader.binary.data(), 4 * spirv.size());
  return spirv;
}

}  // namespace

uint32_t spare_binding(const KernelCode& shader) {
  uint32_t spare = 0;
  for_each_instruction(words_of(shader), [&](spv::Op op, std::span<const uint32_t> words) {
    if (op == spv::OpDecorate && words[2] == spv::DecorationBinding) spare = std::max(spare, words[3] + 1);
  });
  return spare;
}

KernelCode with_loop_probe(const KernelCode& shader, uint32_t binding) {
  Spirv spirv = words_of(shader);
  spirv[1] = std::max(spirv[1], 0x10300U);  // the first version with the storage class StorageBuffer
  KernelCode probed = shader;
  probed.binary = code_of(ProbeWriter(spirv, shader.entry, binding).write()).binary;
  return probed;
}

}  // namespace twinbench::compile
