// What the readers and writers of the separate formats share. Only harness/files includes this.
#pragma once

#include "harness/files/files.hpp"

#include "harness/base/text.hpp"

namespace twinbench::files {

/// A file that is being read.
struct Source {
  std::string_view bytes;
  std::string path;
  const ReadOptions& options;

  [[noreturn]] void refuse(const std::string& cause) const;
  /// `place` is such as "line 3" or "byte 128".
  [[noreturn]] void refuse(const std::string& place, const std::string& cause) const;
  void note(const std::string& text) const;
};

/// A file that is being written.
struct Target {
  std::string path;
  OnNote on_note;

  [[noreturn]] void refuse(const std::string& cause) const;
  void note(const std::string& text) const;
};

/// A piece of someone's file, shortened and made safe for a terminal, in quotes.
std::string in_quotes(std::string_view text);
/// Digits and nothing else, below 2^64.
std::optional<uint64_t> whole_number(std::string_view text);
/// Cuts the next run of anything but white space from the front of `text`. Empty at its end.
std::string_view take_word(std::string_view& text);

/// The position of each of `wanted` among `count` columns, the first of which may have `names`.
/// A name comes before a number, and one in the same case before one in another.
std::vector<size_t> find_columns(const Source& source, const std::vector<std::string>& wanted,
                                 const std::vector<std::string>& names, size_t count);

/// Throws a usage error that lists the formats.
Format parse_format(std::string_view text);

/// The `size` bytes at `data`, as an unsigned number.
uint64_t load_bits(const char* data, uint32_t size, bool big_endian);
/// Says so if `stored` is narrower than every compute type, and is not the type that was asked for.
void note_widening(const Source& source, Type stored);
/// Refuses the file if reading it would take more memory than the host has.
void require_room(const Source& source, uint64_t bytes);
/// The elements that lie between `offset` and the end of the file, which must be exactly `shape`'s, as
/// `widened(stored)`.
Array unpack(const Source& source, uint64_t offset, Type stored, bool big_endian, const Shape& shape);

std::string_view chars_of(const Array& array);

Array read_npy(const Source& source);
Array read_raw(const Source& source);
Array read_text(const Source& source);
Array read_xyz(const Source& source);
/// Numbers between commas, spaces, semicolons and brackets, as a program or a command line would have them.
Array read_list(const Source& source);
Array read_ply(const Source& source);
Array read_png(const Source& source);
Array read_pgm(const Source& source);

std::string write_text(const Array& array, char delimiter, const Target& target);
std::string npy_header(Type type, const Shape& shape);
std::string ply_header(Type type, uint64_t points);
std::string write_png(const Array& array, const Target& target);
std::string write_pgm(const Array& array, const Target& target);

}  // namespace twinbench::files
