// Arrays to and from the files that people keep them in. docs/files.md states the rules.
//
// Every refusal is a usage error that names the file, the place in it and the cause.
#pragma once

#include <string>
#include <string_view>

#include "harness/base/array.hpp"
#include "harness/base/contents.hpp"
#include "harness/files/read_options.hpp"

namespace twinbench {

struct ArrayFile {
  Array array;
  bool has_channels = false;  ///< It is an image whose last axis is its colours and alpha.
};

/// `path` may be a pipe, or "-" for standard input.
ArrayFile read_array_file(const std::string& path, const ReadOptions& options = {});
inline Array read_array(const std::string& path, const ReadOptions& options = {}) {
  return read_array_file(path, options).array;
}
/// The same for a file's contents. `path` serves for its extension and in messages.
Array decode_array(std::string_view bytes, const std::string& path, const ReadOptions& options = {});

/// Whether a word of a command line is values rather than a path: "7", "1,2,3", "1 2; 3 4" or "[[1, 2], [3, 4]]".
bool is_typed_values(std::string_view word);
/// Of `options`, heeds the type, the shape and `matrix`.
Array read_typed_values(std::string_view text, const ReadOptions& options = {});

/// The format that the extension of `path` stands for. Throws a usage error that lists the extensions.
Format format_for_writing(const std::string& path);
/// Throws a usage error if no array of this type and shape could be written to `path`. For use before the work starts.
void require_storable(const std::string& path, Type type, const Shape& shape);

/// A file's contents: `head`, then `tail`, which points into the array.
struct Encoded {
  std::string head;
  std::string_view tail;
};
Encoded encode_array(const Array& array, const std::string& path, const OnNote& on_note = {});
/// Writes the file whole or not at all, in the format of its extension.
void write_array(const std::string& path, const Array& array, const OnNote& on_note = {});

}  // namespace twinbench
