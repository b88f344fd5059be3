// How a file is to be read. `run`'s flags and a pair file's `file` table fill the same struct, from the same list.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "twinbench/types.hpp"

namespace twinbench {

/// `csv`, `tsv` and `text` differ only in how they are written.
enum class Format { npy, csv, tsv, text, xyz, ply, png, pgm, raw };

/// Hears of whatever was widened, rounded or left out, in a sentence that starts with the file's name.
using OnNote = std::function<void(const std::string&)>;

struct ReadOptions {
  /// The type wanted, which may be any storage type. Values that it cannot hold are refused; rounding to a float type
  /// is noted. By default, the narrowest compute type that holds what the file stores; for text, i64 or f64.
  std::optional<Type> type;
  /// The shape wanted, which must have as many elements as the file.
  std::optional<Shape> shape;

  // What the user says about the file. `reading_options` sets these.
  std::optional<Format> format;  ///< By default, told from the file's first bytes and its extension.
  std::optional<Type> raw_type;  ///< What a raw file stores, if not `type`.
  bool raw_big_endian = false;
  /// Columns of text or of a matrix, properties of PLY or channels of an image: names, or numbers from 1.
  std::vector<std::string> columns;
  std::optional<char> delimiter;        ///< Of text; a space stands for any run of white space.
  std::optional<char> decimal;          ///< Of text: '.' or ','.
  std::optional<uint64_t> skip_lines;   ///< At the top of text.
  std::optional<bool> header;           ///< Whether the first row of text names the columns.
  std::optional<uint64_t> skip_footer;  ///< Rows at the bottom of text. Once it is given, no row is taken for a total.
  std::optional<bool> comments;         ///< Whether a line of text that starts with '#', '%' or "//" is a comment.
  bool skip_empty_rows = false;         ///< An empty row of text is no missing value.

  // What the caller knows.
  bool matrix = false;           ///< Two dimensions are needed, so a single row or column of text keeps both.
  bool indices = false;          ///< Refuses bool, which NumPy would take for a mask.
  bool paired = false;           ///< Its rows meet those of another input, so a row that is left out shifts the rest.
  bool unordered = false;        ///< Where a value stands makes no difference to the result.
  bool in_pair_file = false;     ///< A message that advises a flag says how a pair file spells it.
  uint64_t room = ~uint64_t{0};  ///< The most bytes that reading a binary file may take.
  OnNote on_note;
};

/// One thing that a user can say about a file: the flag `--NAME`, and the key `NAME` in a pair file.
struct ReadingOption {
  std::string_view name;
  std::string_view placeholder;  ///< For its value in help. "LIST" means that `set` is called once for each item.
  std::string_view help;
  /// Throws a usage error that lists the choices.
  void (*set)(ReadOptions& options, std::string_view value);
};

std::span<const ReadingOption> reading_options();

}  // namespace twinbench
