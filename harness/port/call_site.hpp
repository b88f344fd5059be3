// What fitting arguments to a CUDA kernel and to a shader have in common.
#pragma once

#include <algorithm>

#include "harness/port/program.hpp"

namespace twinbench::port {

/// One side of one launch, and where its findings go.
struct CallSite {
  const SizedPair& sized;
  const Launch& launch;
  const Scope& scope;
  const KernelSpec& spec;
  Program& program;
  Names& disagreements;
  std::set<std::string>& notes;

  /// Each is recorded once, however often its step is launched.
  void disagree(const std::string& place, const std::string& text) const;
  void note(const std::string& text) const;
  void suspect(const std::string& text) const;

  /// Appends `bytes` to the program's `uniforms`, and returns where they lie.
  [[nodiscard]] View keep(const std::vector<std::byte>& bytes) const;
};

struct PassedBuffer {
  size_t index;
  const BufferSpec& spec;  ///< Of its first field, if it holds structs.
  View view;               ///< From the argument's offset to the buffer's end.
};

PassedBuffer look_up(const CallSite& call, const ArgumentSpec& argument);
/// Counts all of its fields among those that the program reads.
void mark_read(const CallSite& call, const PassedBuffer& buffer);

/// A texture or a surface, whose integers are read as floats if `normalised`.
BufferArgument image_argument(const CallSite& call, const ArgumentSpec& argument, Api api, bool normalised);

/// One number of the arguments, or the 8 bytes of a pointer, a texture or a surface, where a C struct would have it.
struct PackedValue {
  const ArgumentSpec* argument = nullptr;
  Type type = Type::u32;
  uint64_t bits = 0;
  uint32_t offset = 0;

  [[nodiscard]] bool is_handle() const { return argument->kind != ArgumentSpec::value; }
  void store(std::vector<std::byte>& bytes, uint32_t at) const;
};

/// Lays values out as CUDA C++ lays out a struct. For GLSL, a bool has four bytes, `offset` applies, and whatever takes
/// a binding is left out.
struct Packer {
  const Scope& scope;
  Api api;
  std::vector<PackedValue> values;
  uint32_t size = 0;

  void add(const ArgumentSpec& argument);
  /// 0 for an argument that is left out.
  [[nodiscard]] uint32_t alignment(const ArgumentSpec& argument) const;
};

std::string describe(const ArgumentSpec& argument);
std::string describe(const compile::Element& element);

/// Arguments of one type can change places unnoticed, but for their names. `all` are those that the kernel declares.
template <class Declared>
void check_order(const CallSite& call, const ArgumentSpec& argument, const Declared& taker,
                 const std::vector<Declared>& all) {
  const std::string& given = argument.components.empty() ? argument.buffer : argument.components[0].text();
  if (given.empty() || given == taker.name || std::ranges::count(all, given, &Declared::name) == 0) return;
  call.suspect("args gives " + given + " to '" + taker.name + "', though " + call.spec.file + " has its own '" + given +
               "'. Is the order right?");
}

/// Compares a buffer with the element that `reader` declares, whose numbers are `members`.
void check_element(const CallSite& call, const ArgumentSpec& argument, const compile::Element& element,
                   const std::vector<compile::Member>& members, const std::string& reader);

}  // namespace twinbench::port
