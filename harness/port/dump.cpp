#include "harness/port/dump.hpp"

#include <algorithm>

#include "harness/base/whole_file.hpp"
#include "harness/files/files.hpp"
#include "harness/machine/backends.hpp"

namespace twinbench::port {
namespace {

/// One file: an array, or else compiled code.
struct DumpedFile {
  std::string name;
  Type type = Type::u8;
  const Array* array = nullptr;
  std::string_view code;
};

/// Before the sides have run, it lists every result that they might leave, without its array.
std::vector<DumpedFile> dumped_files(const PairCheck& check) {
  std::vector<DumpedFile> files;
  for (size_t i = 0; i < check.sized().buffer_count(); ++i) {
    const BufferSpec& buffer = check.sized().pair->buffers[i];
    const auto add = [&](std::string_view role, const Array* array) {
      files.push_back({buffer.name + "." + std::string(role) + ".npy", buffer.type, array});
    };
    if (const auto& first = check.contents()[i]) add("input", &*first);
    if (const Expected* answer = check.answers().expected(i)) add("expected", &answer->values);
    for (const PairCheck::SideRuns& runs : check.sides()) {
      const bool ran = !runs.first.slots.empty();
      if (ran && buffer.is_input() && std::ranges::count(runs.changed, i) == 0) continue;
      add(name(runs.side->api()), ran ? &runs.first.slots[check.sized().final_slots[i]] : nullptr);
    }
  }
  for (const auto& program : check.programs().sides) {
    if (!program) continue;
    for (const auto& [file, code] : program->artefacts) files.push_back({.name = file, .code = code});
  }
  return files;
}

}  // namespace

void make_dump_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) refuse(folder.string(), "cannot make this folder: " + error.message());
  require_writable(folder / "arrays.npy");
}

void reserve_dump(const PairCheck& check, const std::filesystem::path& folder) {
  make_dump_folder(folder);
  for (const DumpedFile& file : dumped_files(check)) reserve_output(folder / file.name);
}

void write_dump(const PairCheck& check, const std::filesystem::path& folder) {
  for (const DumpedFile& file : dumped_files(check)) {
    if (file.array == nullptr) {
      write_whole_file(folder / file.name, file.code);
      continue;
    }
    const Type type = file.type == Type::bf16 ? Type::f32 : file.type;  // NumPy has no bf16
    Array stored(type, file.array->shape());
    pack(type, *file.array, stored.bytes());
    write_array(folder / file.name, stored);
  }
}

}  // namespace twinbench::port
