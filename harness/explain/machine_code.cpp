#include "harness/explain/machine_code.hpp"

#include <zstd.h>

#include <cstring>

#include "harness/base/text.hpp"
#include "harness/compile/tool_folder.hpp"
#include "twinbench/error.hpp"

namespace twinbench::explain {
namespace {

constexpr size_t most_code_bytes = 64 << 20;

void require_known_format(bool holds) {
  if (!holds) throw Error(Failure::unsupported, "this driver's pipeline cache has a format that twinbench cannot read");
}

uint32_t number_at(std::string_view bytes, size_t offset, size_t size = 4) {
  require_known_format(offset + size <= bytes.size());
  uint32_t number = 0;
  std::memcpy(&number, &bytes[offset], size);
  return number;
}

/// The instructions alone, one to a line after its address, without the padding that follows the last.
std::string disassemble(std::string_view bytes, compile::Names flags, const std::string& entry) {
  const compile::ToolFolder folder(compile::find_toolkit_program("nvdisasm"));
  folder.write("code", bytes);
  flags.emplace_back("code");
  const compile::ToolFolder::Outcome outcome = folder.run({flags})[0];
  if (!outcome.succeeded)
    throw Error(Failure::unsupported, "nvdisasm says: " + printable(outcome.messages.substr(0, 200)));
  std::string listing;
  bool is_wanted = entry.empty();
  for (const std::string& line : split(outcome.messages, '\n')) {
    if (!entry.empty() && line.starts_with(".text.")) is_wanted = line == ".text." + entry + ":";
    const size_t start = line.find_first_not_of(' ', line.find("*/") + 2);
    if (!is_wanted || !line.starts_with("/*") || start == std::string::npos || line.compare(start, 3, "NOP") == 0)
      continue;
    listing +=
        line.substr(2, line.find("*/") - 2) + "  " + line.substr(start, line.find_last_not_of(" ;") + 1 - start) + "\n";
  }
  return listing;
}

}  // namespace

std::string disassemble_cubin(const KernelCode& cubin) {
  return disassemble({reinterpret_cast<const char*>(cubin.binary.data()), cubin.binary.size()}, {"--print-code"},
                     cubin.entry);
}

// A zstd frame follows the cache's headers. Inside it, a block that starts with "NVuc" has a count of sections at byte
// 8, and from byte 32 an entry of 32 bytes for each: its type, size and offset. The code is the section of type 1.
std::string code_in_pipeline_cache(std::span<const std::byte> cache) {
  std::string_view frame(reinterpret_cast<const char*>(cache.data()), cache.size());
  frame.remove_prefix(std::min(frame.find("\x28\xb5\x2f\xfd"), frame.size()));
  const size_t packed = ZSTD_findFrameCompressedSize(frame.data(), frame.size());
  require_known_format(!frame.empty() && ZSTD_isError(packed) == 0);
  std::string plain(std::min<uint64_t>(ZSTD_getFrameContentSize(frame.data(), packed), most_code_bytes), '\0');
  const size_t size = ZSTD_decompress(plain.data(), plain.size(), frame.data(), packed);
  require_known_format(ZSTD_isError(size) == 0 && plain.find("NVuc") < size);
  const std::string_view block = std::string_view(plain).substr(0, size).substr(plain.find("NVuc"));
  for (size_t section = 0; section < number_at(block, 8, 2); ++section) {
    const size_t entry = 32 + 32 * section;
    if (number_at(block, entry) != 1) continue;
    const size_t bytes = number_at(block, entry + 4);
    const size_t offset = number_at(block, entry + 8);
    require_known_format(bytes != 0 && bytes % 16 == 0 && offset + bytes <= block.size());
    return std::string(block.substr(offset, bytes));
  }
  require_known_format(false);
  return {};
}

std::string disassemble_pipeline_cache(std::span<const std::byte> cache, const std::string& architecture) {
  if (!architecture.starts_with("sm_"))
    throw Error(Failure::unavailable, "only CUDA tells the GPU's architecture, and it is not open");
  return disassemble(code_in_pipeline_cache(cache), {"--binary", "SM" + architecture.substr(3)}, "");
}

std::map<std::string, uint32_t> instruction_mix(const std::string& listing) {
  std::map<std::string, uint32_t> mix;
  for (const std::string& line : split(listing, '\n')) {
    std::vector<std::string> words = split(line, ' ');
    std::erase_if(words, [](const std::string& word) { return word.empty() || word[0] == '@'; });
    if (words.size() < 2) continue;
    const std::string opcode = words[1].substr(0, words[1].find('.'));
    const bool moves = opcode.starts_with("LD") || opcode.starts_with("ST");
    ++mix[opcode + (!moves                                       ? ""
                    : words[1].find(".128") != std::string::npos ? ".128"
                    : words[1].find(".64") != std::string::npos  ? ".64"
                                                                 : "")];
  }
  return mix;
}

}  // namespace twinbench::explain
