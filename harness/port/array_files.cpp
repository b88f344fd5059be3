#include "harness/port/array_files.hpp"

#include "harness/base/host_memory.hpp"
#include "harness/files/files.hpp"

namespace twinbench::port {

const Array& ArrayFiles::get(const DataSource& source, Type type) {
  const std::tuple key(source.path, type, source.reading);
  if (arrays_.contains(key)) return arrays_.at(key);
  ReadOptions options{
      .type = type, .paired = true, .in_pair_file = true, .room = available_host_bytes(), .on_note = progress_.notice};
  for (const auto& [option, text] : source.reading) option->set(options, text);
  Array array = read_array(source.path, options);
  return arrays_[key] = type == widened(type) ? std::move(array) : unpack(type, array.shape(), array.bytes());
}

}  // namespace twinbench::port
