#include "translator/print/shader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "translator/print/helpers.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

constexpr int first_constant_id = 3;  // after the workgroup's extents

std::string with_comments(const Variable& variable, const std::string& line) {
  return (variable.comment.empty() ? "" : variable.comment + "\n") + line +
         (variable.remark.empty() ? "" : "  " + variable.remark) + "\n";
}

void add_extensions(const Declarations& declarations, std::set<std::string>& extensions) {
  const auto is_usual = [](Type type) {
    return type->size == 4 || type == bool_type || type == double_type || is_none(type) || type == image_type;
  };
  if (!std::ranges::all_of(declarations.numbers, is_usual))
    extensions.insert("GL_EXT_shader_explicit_arithmetic_types");
  if (!declarations.referenced.empty()) extensions.insert({"GL_EXT_buffer_reference", "GL_EXT_scalar_block_layout"});
  for (const Expr& use : declarations.built_ins) {
    if (is_atomic(*use) && is_real(use->type)) extensions.insert("GL_EXT_shader_atomic_float");
    if (is_atomic(*use) && use->type->size == 8) extensions.insert("GL_EXT_shader_atomic_int64");
  }
  for (const Function* function : declarations.functions) {
    visit_statements(function->body, [&](const Stmt& each) {
      if (each.kind != Stmt::comment && !each.text.empty()) extensions.insert("GL_EXT_control_flow_attributes");
    });
  }
}

bool holds_doubles(Type type) {
  return type == double_type || (!is_pointer(type) && type->element != nullptr && holds_doubles(type->element)) ||
         std::ranges::any_of(type->fields, [](const Field& field) { return holds_doubles(field.stored); });
}

/// Asks Vulkan to keep the values that CUDA always keeps, or is empty for a shader without floats.
/// glslang passes the request on for one width only, so a shader with both asks for that of its buffers.
std::string special_values_text(const Declarations& declarations) {
  const bool has_floats = declarations.numbers.contains(float_type);
  if (!has_floats && !declarations.numbers.contains(double_type)) return "";
  const bool is_wide = !has_floats || std::ranges::any_of(declarations.variables, [](const Variable* variable) {
    return variable->storage == Variable::view && holds_doubles(variable->type);
  });
  return fmt::format(
      "// GLSL: unless a shader asks to keep them, Vulkan may assume that infinities, NaNs and -0 never occur.\n"
      "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4466], 4461, {});\n",
      is_wide ? 64 : 32);
}

std::string constants_text(const Declarations& declarations, const Speller& speller, const ShaderNames& names,
                           Shader& shader) {
  std::string text;
  int id = first_constant_id;
  std::vector<Variable*> constants = declarations.variables;
  std::erase_if(constants, [](const Variable* each) {
    return each->storage != Variable::constant || is_struct(innermost(each->type));
  });
  std::ranges::stable_sort(constants, {}, [](const Variable* each) { return unsigned(each->template_position); });
  for (const Variable* constant : constants) {
    std::string line = "const " + speller.declarator(constant->type, names.of(constant)) + " = " +
                       speller.value(constant->initial) + ";";
    if (constant->specialisable) line.insert(0, fmt::format("layout(constant_id = {}) ", id++));
    if (constant->specialisable && constant->template_position >= 0)
      shader.template_constants[constant->template_position] = names.of(constant);
    text += constant->from_define ? "#ifndef " + names.of(constant) + "\n" + line + "\n#endif\n"
                                  : with_comments(*constant, line);
  }
  return text;
}

std::string struct_text(Type type, const Speller& speller, const ShaderNames& names) {
  std::string fields;
  for (const Field& field : type->fields) {
    if (!is_kept(field)) continue;
    fields += "  " + speller.declarator(field.stored, ShaderNames::of_field(field)) + ";" +
              (field.comment.empty() ? "" : "  " + field.comment) + "\n";
  }
  if (fields.empty()) fields = "  int unused;  // GLSL: its pointers are bindings, and a struct cannot be empty\n";
  return (type->comment.empty() ? "" : type->comment + "\n") + "struct " + names.of(type) + " {\n" + fields + "};\n";
}

}  // namespace

Shader print_shader(Program& program, const Request& request,
                    const std::function<std::string(const std::string&)>& format) {
  Interface interface(program);
  Declarations declarations(program);
  interface.declare(declarations);
  const Helpers helpers(declarations.built_ins);
  ShaderNames names(declarations, helpers.names);
  Shader shader{.passed = interface.passed};
  if (std::ranges::count(declarations.variables, program.shared_bytes) != 0)
    shader.shared_bytes = names.of(program.shared_bytes);

  std::map<std::pair<Type, bool>, std::string> references;
  for (const auto& [type, is_volatile] : declarations.referenced) {
    std::string word = type_name(type, names);
    word = word.substr(0, word.ends_with("_t") ? word.size() - 2 : word.size());
    word[0] = char(std::toupper(word[0]));
    references[{type, is_volatile}] = names.claim((is_volatile ? "Volatile" : "") + word + "At");
  }
  const Speller speller(names, references);
  const std::string special_values = special_values_text(declarations);
  std::vector<std::string> sections{special_values};
  const std::array<uint32_t, 3> block = request.block[0] != 0 ? request.block : std::array<uint32_t, 3>{256, 1, 1};
  std::string extents = fmt::format("local_size_x = {}", block[0]);
  if (block[1] != 1) extents += fmt::format(", local_size_y = {}", block[1]);
  if (block[2] != 1) extents += fmt::format(", local_size_z = {}", block[2]);
  sections.push_back("layout(" + extents + ", local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;\n");
  sections.push_back(format(constants_text(declarations, speller, names, shader)));
  for (const Type type : declarations.structs) sections.push_back(struct_text(type, speller, names));
  std::string given;
  for (const auto& [reached, name] : references) {
    const Type type = reached.first;
    given += fmt::format("layout(buffer_reference, scalar, buffer_reference_align = {}) {}buffer {} {{ {}; }};\n",
                         std::min<uint64_t>(type->alignment, 16),
                         reached.second               ? "coherent volatile "
                         : program.coherent_addresses ? "coherent "
                                                      : "",
                         name, speller.declarator(type, "value"));
  }
  sections.push_back(given + interface.text(speller, names));
  std::string own;
  for (const Variable* variable : declarations.variables) {
    const std::string declarator = speller.declarator(variable->type, names.of(variable));
    if (variable->storage == Variable::shared) own += with_comments(*variable, "shared " + declarator + ";");
    if (variable->storage == Variable::local) own += with_comments(*variable, declarator + ";");
    if (variable->storage == Variable::constant && is_struct(innermost(variable->type))) {
      own += format(with_comments(*variable, "const " + declarator + " = " + speller.value(variable->initial) + ";"));
    }
  }
  sections.push_back(own);
  sections.push_back(helpers.text.substr(helpers.text.empty() ? 0 : 1));
  for (const Function* function : declarations.functions) sections.push_back(format(speller.function(*function)));

  std::set<std::string> extensions = helpers.extensions;
  extensions.merge(interface.extensions);
  add_extensions(declarations, extensions);
  if (!special_values.empty()) extensions.insert("GL_EXT_spirv_intrinsics");
  if (!program.preface.empty()) shader.text = program.preface + "\n";
  std::string origin = fmt::format("// Translated from {} in {}.", program.title,
                                   std::filesystem::path(program.line.file).filename().string());
  std::ranges::replace_if(
      origin, [](char c) { return c == '\n' || c == '\r' || c == '\\'; }, ' ');
  shader.text += origin + "\n";
  if (!names.reserved_in_use().empty()) {
    shader.text += fmt::format("// GLSL: these names are reserved, and so end in an underscore: {}.\n",
                               fmt::join(names.reserved_in_use(), ", "));
  }
  shader.text += "#version 460\n";
  for (const std::string& extension : extensions) shader.text += "#extension " + extension + " : require\n";
  for (const std::string& section : sections) shader.text += section.empty() ? "" : "\n" + section;
  return shader;
}

}  // namespace twinbench::translator
