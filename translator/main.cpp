// twinbench-translate REQUEST REPLY: both are files of JSON, which only `twinbench translate` writes and reads.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "translator/front/front.hpp"
#include "translator/passes/passes.hpp"
#include "translator/print/shader.hpp"

namespace twinbench::translator {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Request, folder, file, kernel, texts, library_headers, defines,
                                                include_folders, toolkit_folders, headers, standard, block,
                                                shared_bytes, by_address, strict, variables, lists_variables)

namespace {

using nlohmann::json;

void add_numbers(const Expr& value, json& numbers) {
  for (const Expr& part : value->operands) add_numbers(part, numbers);
  if (value->kind == Node::literal) numbers.push_back(is_real(value->type) ? json(value->real) : json(value->integer));
}

/// With enough about a variable for a pair file to give it a buffer.
json describe(const Passed& passed) {
  json result{{"kind", std::array{"value", "binding", "address", "unused"}.at(size_t(passed.kind))},
              {"variable", passed.variable},
              {"cuda_offset", passed.cuda_offset},
              {"offset", passed.offset}};
  if (passed.resource == nullptr || passed.variable.empty()) return result;
  const Type scalar = component_of(innermost(passed.input->type));
  const Type held = is_real(scalar) || is_integer(scalar) ? scalar : byte_type;
  result["written"] = passed.resource->written;
  result["type"] = (is_real(held) ? "f" : held->is_signed ? "i" : "u") + std::to_string(8 * held->size);
  result["count"] = passed.input->type->size / held->size;
  result["initial"] = json::array();
  if (passed.input->initial) add_numbers(passed.input->initial, result["initial"]);
  return result;
}

json translate(Request request) {
  const std::unique_ptr<Program> program = read_kernel(request);
  if (program->refusals.empty()) trace_pointers(*program, request);
  if (program->refusals.empty()) {
    keep_meaning(*program, request);
    flatten(*program);
    converge(*program);
  }
  json reply{{"kernel", program->title}, {"file", program->line.file}, {"refusals", json::array()}};
  for (const auto& [line, text] : program->refusals) {
    reply["refusals"].push_back({{"file", line.file}, {"line", line.line}, {"text", text}});
  }
  if (!program->refusals.empty()) return reply;
  order_memory(*program);
  tidy(*program);
  const Shader shader = print_shader(*program, request, formatted);
  reply["shader"] = shader.text;
  reply["template_constants"] = shader.template_constants;
  reply["shared_bytes"] = shader.shared_bytes;
  reply["passed"] = json::array();
  const Input* input = nullptr;
  for (const Passed& passed : shader.passed) {
    reply["passed"].push_back(describe(passed));
    reply["passed"].back()["first"] = std::exchange(input, passed.input) != passed.input;
  }
  return reply;
}

}  // namespace
}  // namespace twinbench::translator

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "This is a part of twinbench. Run `twinbench translate`.\n";
    return 2;
  }
  const auto request = nlohmann::json::parse(std::ifstream(argv[1])).get<twinbench::translator::Request>();
  std::ofstream reply(argv[2]);
  std::filesystem::current_path(request.folder);
  reply << twinbench::translator::translate(request).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)
        << std::flush;
  return reply ? 0 : 1;
}
