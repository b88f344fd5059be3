// Arrays to and from the files that people keep them in. docs/files.md states the rules.
//
// Every refusal is a usage error that names the file, the place in it and the cause.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/array.hpp"

namespace twinbench {

/// `csv`, `tsv` and `text` differ only in how they are written.
enum class Format { npy, csv, tsv, text, xyz, ply, png, pgm, raw };

/// Throws a usage error that lists the formats.
Format parse_format(std::string_view text);

/// Hears of whatever was widened, rounded or left out, in a sentence that starts with the file's name.
using OnNote = std::function<void(const std::string&)>;

struct ReadOptions {
  /// The type wanted. Values that it cannot hold are refused; rounding to a float type is noted.
  /// By default, the narrowest type that holds what the file stores; for text, i64 or f64.
  std::optional<Type> type;
  /// The shape wanted, which must have as many elements as the file.
  std::optional<Shape> shape;
  /// By default, told from the file's first bytes and its extension.
  std::optional<Format> format;
  /// What a raw file stores, if not `type`: "u8", "f16", "i32be".
  std::string raw_type;
  /// Columns of text or of a matrix, properties of PLY or channels of an image: names, or numbers from 1.
  std::vector<std::string> columns;
  std::optional<char> delimiter;  ///< Of text; a space stands for any run of white space.
  std::optional<char> decimal;    ///< Of text: '.' or ','.
  uint64_t skip_lines = 0;        ///< At the top of text.
  bool matrix = false;            ///< Two dimensions are needed, so a single row or column of text keeps both.
  bool indices = false;           ///< Refuses bool, which NumPy would take for a mask.
  uint64_t room = ~uint64_t{0};   ///< The most bytes that the array of a binary file may take.
  OnNote on_note;
};

/// `path` may be a pipe, or "-" for standard input.
Array read_array(const std::string& path, const ReadOptions& options = {});
/// The same for a file's contents. `path` serves for its extension and in messages.
Array decode_array(std::string_view bytes, const std::string& path, const ReadOptions& options = {});

/// Any text file's contents without its byte-order mark, and in UTF-8 if they were in UTF-16 or UTF-32.
std::string decode_text(std::string_view bytes, const std::string& path);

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

/// What goes before row-major elements to make a .npy file. `type` may also be narrow: "u8", "i16", "f16".
std::string npy_header(std::string_view type, const Shape& shape);

}  // namespace twinbench
