// The values that a shader is given: its push constants, and uniform blocks of plain values.
#include <fmt/core.h>

#include <utility>

#include "harness/port/glsl_arguments.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::port {
namespace {

using compile::Member;

/// Most shaders hold a bf16 as its bits.
bool fills(Type given, Type member) { return same_bits(given, member) || (given == Type::bf16 && member == Type::u16); }

/// Compares values with the members that they fill, in order. Returns false if there is any disagreement.
bool check_members(const CallSite& call, const std::vector<PackedValue>& values, const std::vector<Member>& members,
                   const std::string& block, bool check_offsets) {
  const std::string& place = values.empty() ? call.spec.place : values[0].argument->place;
  if (values.size() != members.size()) {
    Names list;
    for (const Member& member : members) {
      if (list.size() < 16) list.push_back((member.address ? "address" : type_name(member.type)) + " " + member.name);
    }
    call.disagree(place,
                  fmt::format("args has {} for {} of {}, which has {}{}{}", counted(values.size(), "value"), block,
                              call.spec.file, members.size(), list.empty() ? "" : ": " + listed(list),
                              check_offsets && !list.empty() ? ". They can also be given by name, with 'push'" : ""));
    return false;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const PackedValue& value = values[i];
    const Member& member = members[i];
    const std::string about = fmt::format("'{}' in {} of {}", member.name, block, call.spec.file);
    check_order(call, *value.argument, member, members);
    std::string text;
    if (member.address && !value.is_handle() && value.bits != 0) {
      text = about + R"( is a buffer reference; give it { buffer = "...", address = true })";
    } else if (!fills(value.type, member.type)) {
      text = fmt::format("{} is {} ({}), but args gives it {} ({})", about, type_name(member.type),
                         counted(size_of(member.type), "byte"), type_name(value.type),
                         counted(size_of(value.type), "byte"));
    } else if (check_offsets && value.offset != member.offset) {
      text = fmt::format(
          "{} is at offset {}, but args puts {} at offset {}, as a C struct would. Reorder the block, "
          "or give that value offset = {}",
          about, member.offset, describe(*value.argument), value.offset, member.offset);
    }
    if (text.empty()) continue;
    call.disagree(value.argument->place, text);
    return false;
  }
  return true;
}

/// The members that `values` must fill: all of them, or else those that are read or have a value at their offset.
std::vector<Member> members_to_fill(const std::vector<PackedValue>& values, const std::vector<Member>& all) {
  if (values.size() >= all.size()) return all;
  std::vector<Member> wanted = all;
  std::erase_if(wanted, [&](const Member& member) {
    return !member.read && std::ranges::count(values, member.offset, &PackedValue::offset) == 0;
  });
  return wanted.size() == values.size() ? wanted : all;
}

/// A name stands for a member, or for all the parts of a vector, a matrix, an array or a struct.
bool is_named(const Member& member, const std::string& word) {
  return member.name == word || member.name.starts_with(word + ".") || member.name.starts_with(word + "[");
}

std::vector<PackedValue> values_by_name(const CallSite& call, const std::vector<Member>& members) {
  const auto whole_name = [](const Member& member) { return member.name.substr(0, member.name.find_first_of(".[")); };
  std::vector<PackedValue> values;
  std::set<std::string> mentioned;
  for (const auto& [word, argument] : *call.spec.push) {
    std::vector<Member> parts;
    Names known;
    for (const Member& member : members) {
      if (known.empty() || known.back() != whole_name(member)) known.push_back(whole_name(member));
      if (!is_named(member, word)) continue;
      parts.push_back(member);
      if (!mentioned.insert(member.name).second) call.disagree(argument.place, "push gives " + word + " twice");
    }
    const std::string about = fmt::format("'{}' in the push-constant block of {}", word, call.spec.file);
    const size_t given = argument.by_address ? 1 : argument.components.size();
    if (parts.empty()) {
      call.disagree(argument.place, unknown("push constant", word, known));
    } else if (parts.size() != given) {
      call.disagree(argument.place,
                    fmt::format("{} has {}, but push gives it {}", about, counted(parts.size(), "number"), given));
    } else if (argument.by_address) {
      if (!same_bits(parts[0].type, Type::u64)) call.disagree(argument.place, about + " is not a buffer reference");
      values.push_back({&argument, Type::u64, 0, parts[0].offset});
    } else {
      for (size_t i = 0; i < given; ++i) {
        values.push_back(
            {&argument, parts[i].type, argument.components[i].encode(parts[i].type, call.scope), parts[i].offset});
        if (parts[i].address && values.back().bits != 0) {
          call.disagree(argument.place, about + R"( is a buffer reference; give it { buffer = "..." })");
        }
      }
    }
  }
  for (const Member& member : members) {
    if (!member.read || mentioned.contains(member.name)) continue;
    call.disagree(call.spec.place, fmt::format("{} reads the push constant '{}', but push does not give all of it",
                                               call.spec.file, whole_name(member)));
  }
  return values;
}

}  // namespace

std::vector<Argument> push_constants(const CallSite& call, const compile::Shader& shader,
                                     std::vector<PackedValue> values) {
  const std::vector<Member>& members = shader.push_constants;
  if (call.spec.push) {
    values = values_by_name(call, members);
  } else if (members.empty() && !values.empty() && (shader.asks_length || !shader.images.empty())) {
    // A shader may ask its buffers and images for the sizes that the CUDA kernel is told.
    call.note(call.spec.file + " has no push constants, so it does not get the values in args");
    return {};
  } else if (!check_members(call, values, members_to_fill(values, members), "the push-constant block", true)) {
    return {};
  }
  uint32_t end = 0;
  for (const Member& member : members) end = std::max(end, member.offset + size_of(member.type));
  std::vector<std::byte> bytes(end);
  std::map<uint32_t, View> addresses;
  for (const PackedValue& value : values) {
    value.store(bytes, value.offset);
    if (value.argument->buffer.empty()) continue;
    const PassedBuffer buffer = look_up(call, *value.argument);
    mark_read(call, buffer);
    addresses[value.offset] = buffer.view;
  }
  // Addresses are known only to the executor, so the bytes around them travel as separate values.
  std::vector<Argument> arguments;
  uint32_t start = 0;
  const auto add_bytes = [&](uint32_t until) {
    if (start < until) arguments.emplace_back(ValueArgument{{bytes.begin() + start, bytes.begin() + until}, 1});
  };
  for (const auto& [offset, view] : addresses) {
    add_bytes(offset);
    arguments.push_back(address(view));
    start = offset + 8;
  }
  add_bytes(end);
  return arguments;
}

Argument uniform_values(const CallSite& call, const std::vector<PackedValue>& values,
                        const compile::InterfaceBlock& block) {
  std::vector<std::byte> bytes;
  if (check_members(call, values, block.members, "the uniform block " + block.name, false)) {
    for (size_t i = 0; i < values.size(); ++i) values[i].store(bytes, block.members[i].offset);
  }
  bytes.resize(round_up(bytes.size(), scratch_alignment));
  const std::vector<std::byte>& all = call.program.uniforms;
  const bool repeated = all.size() >= bytes.size() && std::equal(bytes.rbegin(), bytes.rend(), all.rbegin());
  const View view =
      repeated ? View{uint32_t(call.sized.buffer_count()), all.size() - bytes.size(), bytes.size()} : call.keep(bytes);
  return BufferArgument{view, Access::uniform, block.binding};
}

}  // namespace twinbench::port
