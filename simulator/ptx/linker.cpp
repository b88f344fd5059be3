#include "simulator/ptx/linker.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <memory>

#include "simulator/machine/floats.hpp"
#include "simulator/ptx/builder.hpp"

namespace twinbench::sim::ptx {
namespace {

constexpr size_t max_inlined_items = 2'000'000;
constexpr size_t max_call_depth = 256;

bool is_toolkit_header(std::string_view path) {
  constexpr std::string_view marks[] = {"-linux/include/", "/nvidia/cu",     "/usr/include/",
                                        "/usr/local/cuda", "/include/cccl/", "__nv_nvrtc_builtin"};
  return std::any_of(std::begin(marks), std::end(marks),
                     [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

Space space_named(const Declaration& declaration) {
  if (declaration.space == "global") return Space::global;
  if (declaration.space == "const") return Space::constant;
  if (declaration.space == "shared") return Space::shared;
  if (declaration.space == "local" || declaration.space == "param") return Space::local;
  not_implemented("the ." + std::string(declaration.space) + " variable '" + plain_name(declaration.name) + "'");
}

bool takes_address(const Function& function, std::string_view name) {
  return std::any_of(function.statements.begin(), function.statements.end(), [&](const Statement& statement) {
    return statement.arguments.size() == 2 && statement.arguments[1].name == name;
  });
}

}  // namespace

std::string plain_name(std::string_view symbol) {
  std::string mangled(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > 1024) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!demangled) return mangled;
  std::string name;
  int depth = 0;
  for (const char c : std::string_view(demangled.get())) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0 && (c == ':' || c == ' ')) {
      name.clear();
    } else if (depth == 0) {
      name += c;
    }
    if (c == '>' || c == ')') --depth;
  }
  return name.empty() || name == "const" ? demangled.get() : name;
}

uint64_t bits_as(const Number& number, Scalar type) {
  if (type == Scalar::boolean) return number.bits != 0 ? 1 : 0;
  const Scalar written = number.form == Number::Form::f32 ? Scalar::f32 : Scalar::f64;
  if (number.form == Number::Form::integer || !is_float(type) || type == written)
    return number.bits & low_bits(bits_of(type));
  return encode_float(decode_float(number.bits, written), type);
}

Linker::Linker(const Module& parsed, const PtxOptions& options)
    : module(parsed), options_(options), source_variables_(read_debug_info(parsed)) {}

bool Linker::is_users(uint32_t file) const {
  const auto found = module.files.find(file);
  if (found == module.files.end()) return false;
  return options_.is_users_file != nullptr ? options_.is_users_file(found->second) : !is_toolkit_header(found->second);
}

uint16_t Linker::file_index(uint32_t file) {
  const std::string& path = module.files.at(file);
  const size_t index = std::find(program.files.begin(), program.files.end(), path) - program.files.begin();
  if (index == program.files.size()) program.files.push_back(path);
  return static_cast<uint16_t>(index);
}

uint64_t Linker::function_address(std::string_view name) const {
  const auto found = module.functions.find(name);
  return found == module.functions.end() ? 0 : 16 * uint64_t(1 + std::distance(module.functions.begin(), found));
}

void Linker::initialise(size_t variable, const Declaration& declaration) {
  if (++initialiser_depth_ > max_call_depth)
    not_implemented("a chain of more than 256 variables that point to each other");
  std::vector<std::byte> bytes;
  for (const Datum& datum : declaration.initial) {
    uint64_t bits = bits_as(datum.number, datum.symbol.empty() ? declaration.type : Scalar::u64);
    bits += function_address(datum.symbol);
    if (const auto target = module.variables.find(datum.symbol); target != module.variables.end())
      bits += address_of(target->second);
    if (datum.byte) bits >>= 8 * *datum.byte;
    for (uint32_t i = 0; i < bytes_of(declaration.type); ++i) bytes.push_back(static_cast<std::byte>(bits >> (8 * i)));
  }
  program.variables[variable].initial = std::move(bytes);
  --initialiser_depth_;
}

void Linker::place_variable(const Declaration& declaration, const std::set<uint64_t>& cuts) {
  const Space space = space_named(declaration);
  const bool dynamic = space == Space::shared && declaration.is_extern && declaration.bytes == 0;
  if (declaration.is_extern && !dynamic)
    not_implemented("variables of other modules, such as '" + plain_name(declaration.name) + "'");
  std::map<uint64_t, Address>& pieces = pieces_[&declaration];
  if (dynamic && dynamic_shared_ != 0) {
    pieces[0] = dynamic_shared_;
    return;
  }
  const std::map<uint64_t, SourceVariable>& described = source_variables_[declaration.name];
  std::set<uint64_t> starts{0};
  if (space == Space::local && module.is_debug) {
    starts.insert(cuts.begin(), cuts.end());
    for (const auto& [offset, variable] : described) {
      if (offset >= declaration.bytes || variable.bytes == 0 || variable.bytes > declaration.bytes - offset) continue;
      starts.erase(starts.upper_bound(offset), starts.lower_bound(offset + variable.bytes));
      starts.insert({offset, offset + variable.bytes});
    }
    starts.erase(starts.lower_bound(std::max<uint64_t>(declaration.bytes, 1)), starts.end());
  }
  for (auto start = starts.begin(); start != starts.end(); ++start) {
    Variable variable{.name = space == Space::local ? "" : plain_name(declaration.name),
                      .space = space,
                      .bytes = (std::next(start) == starts.end() ? declaration.bytes : *std::next(start)) - *start,
                      .element_bytes = bytes_of(declaration.type) > 1 ? bytes_of(declaration.type) : 0,
                      .dynamic = dynamic,
                      .symbol = std::string(declaration.name)};
    if (const auto source = described.find(*start); source != described.end()) {
      if (!source->second.name.empty()) variable.name = plain_name(source->second.name);
      variable.element_bytes = source->second.element_bytes;
      variable.extents = source->second.extents;
      // The members of a structure are better told by the size of each access.
      if (variable.element_bytes > 16 && variable.extents.empty()) variable.element_bytes = 0;
    }
    pieces[*start] = program.add_variable(std::move(variable));
  }
  if (dynamic) dynamic_shared_ = pieces[0];
  if (!declaration.initial.empty()) initialise(program.variables.size() - 1, declaration);
}

Address Linker::address_of(const Declaration& declaration, uint64_t offset, const std::set<uint64_t>& cuts) {
  if (!pieces_.contains(&declaration)) place_variable(declaration, cuts);
  const std::map<uint64_t, Address>& pieces = pieces_.at(&declaration);
  const auto& [start, address] = *std::prev(pieces.upper_bound(offset));
  return address + (offset - start);
}

const ParameterHome& Linker::parameter(const Function& function, std::string_view name) {
  const Declaration& declaration = function.scopes[0].declarations.at(name);
  if (const auto known = parameters_.find(&declaration); known != parameters_.end()) return known->second;
  ParameterHome home{.type = declaration.type};
  if (declaration.space != "param")
    not_implemented("parameters in registers, as '" + plain_name(function.name) + "' has");
  if (declaration.is_array || takes_address(function, name)) {
    home.address = program.add_variable({.space = Space::local, .bytes = declaration.bytes});
  } else {
    home.in_register = program.add_register();
  }
  return parameters_[&declaration] = home;
}

void Linker::inline_function(const Function& function, const Instruction& call) {
  if (std::find(call_stack_.begin(), call_stack_.end(), &function) != call_stack_.end()) {
    not_implemented("recursion, which '" + plain_name(function.name) + "' uses");
  }
  if (call_stack_.size() == max_call_depth) not_implemented("calls that are nested more than 256 deep");
  if (!lowered_.contains(&function)) lowered_[&function] = Builder(*this, function).lower();
  const std::vector<CodeItem>& items = lowered_[&function];
  inlined_items_ += items.size();
  if (inlined_items_ > max_inlined_items)
    not_implemented("kernels of more than 2,000,000 instructions, with their calls inlined");

  call_stack_.push_back(&function);
  std::vector<uint32_t> positions;
  for (const CodeItem& item : items) {
    positions.push_back(static_cast<uint32_t>(program.code.size()));
    Instruction instruction = item.instruction;
    if (instruction.line == 0) {
      instruction.file = call.file;
      instruction.line = call.line;
    }
    if (item.callee != nullptr) {
      inline_function(*item.callee, instruction);
    } else {
      program.code.push_back(instruction);
    }
  }
  positions.push_back(static_cast<uint32_t>(program.code.size()));
  for (size_t i = 0; i < items.size(); ++i) {
    const Instruction& instruction = items[i].instruction;
    if (instruction.op == Op::jump || instruction.op == Op::branch)
      program.code[positions[i]].index = positions[instruction.index];
  }
  call_stack_.pop_back();
}

Program Linker::link(const Function& kernel) && {
  uint64_t end = 0;
  for (const std::string_view name : kernel.parameters) {
    const Declaration& declaration = kernel.scopes[0].declarations.at(name);
    const uint64_t offset = (end + declaration.alignment - 1) / declaration.alignment * declaration.alignment;
    end = offset + declaration.bytes;
    if (declaration.bytes > 32764 || end > 32764) malformed("the kernel's parameters take more than 32,764 bytes");
    program.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(declaration.bytes)});
    parameters_[&declaration] = {.address = parameter_address + offset};
  }
  inline_function(kernel, {});
  return std::move(program);
}

}  // namespace twinbench::sim::ptx
