// Tells which format a file has, and makes what was read into what was asked for.
#include "harness/files/files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/contents.hpp"
#include "harness/base/convert.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/files/numerals.hpp"
#include "harness/files/rows.hpp"
#include "names.hpp"

namespace twinbench {
namespace {

using files::Source;
using namespace std::string_view_literals;

struct FormatRow {
  Format format;
  std::string_view name;
  std::array<std::string_view, 2> extensions;
  Array (*read)(const Source&);
};

constexpr std::array formats{
    FormatRow{Format::npy, "npy", {".npy"}, files::read_npy},
    FormatRow{Format::csv, "csv", {".csv"}, files::read_text},
    FormatRow{Format::tsv, "tsv", {".tsv"}, files::read_text},
    FormatRow{Format::text, "text", {".txt"}, files::read_text},
    FormatRow{Format::xyz, "xyz", {".xyz", ".pts"}, files::read_xyz},
    FormatRow{Format::ply, "ply", {".ply"}, files::read_ply},
    FormatRow{Format::png, "png", {".png"}, files::read_png},
    FormatRow{Format::pgm, "pgm", {".pgm"}, files::read_pgm},
    FormatRow{Format::raw, "raw", {".bin", ".raw"}, files::read_raw},
};

/// The first bytes of files that people may well try, and what to do about each.
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> other_formats{{
    {"PK\3\4", "a zip archive, such as .npz or .xlsx; unzip it, or save the sheet as CSV"},
    {"\x1f\x8b", "compressed with gzip; unpack it, or pipe it in through zcat"},
    {"\xd0\xcf\x11\xe0", "an old Excel workbook; save the sheet as CSV"},
    {"\x89HDF", "an HDF5 file; save the data set as .npy"},
    {"MATLAB 5.0 MAT", "a MATLAB file; save the variable as CSV"},
    {"\xff\xd8\xff", "a JPEG image; save it as PNG"},
    {"GIF87a", "a GIF image; save it as PNG"},
    {"GIF89a", "a GIF image; save one frame of it as PNG"},
    {"%%MatrixMarket", "a Matrix Market file; save the dense matrix as .npy or CSV"},
    {"%PDF-", "a PDF document; save the table as CSV"},
    {"II*\0"sv, "a TIFF image; save it as PNG"},
    {"MM\0*"sv, "a TIFF image; save it as PNG"},
}};

std::optional<Format> format_by_extension(const std::string& path) {
  const std::string lower = lower_case(path);
  for (const FormatRow& row : formats) {
    for (const std::string_view extension : row.extensions) {
      if (!extension.empty() && lower.ends_with(extension)) return row.format;
    }
  }
  return std::nullopt;
}

/// PBM starts with P1 or P4 and two extents. A column that is named P1 has one number in each row, so extents on
/// lines of their own count only if as many bits follow as they promise.
bool is_bitmap(std::string_view bytes) {
  const std::string_view kind = files::take_word(bytes);
  if (kind != "P1" && kind != "P4") return false;
  std::string_view line;
  while (!bytes.empty() && (line.find_first_not_of(' ') == line.npos || line.starts_with('#')))
    line = files::take_line(bytes);
  const auto width = files::whole_number(files::take_word(line));
  if (!width || files::whole_number(files::take_word(line))) return width.has_value();
  const uint64_t pixels = *width * files::whole_number(files::take_word(bytes)).value_or(0);
  return pixels != 0 && bytes.find_first_not_of("01 \t\r\n") == bytes.npos &&
         uint64_t(std::ranges::count_if(bytes, [](char c) { return c >= '0'; })) == pixels;
}

Format detect_format(const Source& source) {
  const std::string_view bytes = source.bytes;
  const ReadOptions& options = source.options;
  if (bytes.starts_with("\x93NUMPY")) return Format::npy;
  if (bytes.starts_with("\x89PNG\r\n")) return Format::png;
  const std::optional<Format> named = format_by_extension(source.path);
  if (named == Format::raw) return Format::raw;  // Its numbers could look like any of the shorter signatures.
  if (bytes.starts_with("ply\n") || bytes.starts_with("ply\r")) return Format::ply;
  for (const auto& [signature, what] : other_formats) {
    if (bytes.starts_with(signature)) source.refuse("this is " + std::string(what));
  }
  if (!options.raw_type && is_bitmap(bytes)) source.refuse("this is a PBM image; save it as PGM or PNG");
  if (named) return *named;
  if (options.raw_type) return Format::raw;
  std::string_view rest = bytes.substr(0, 3);
  const std::string_view word = files::take_word(rest);
  return word == "P2" || word == "P3" || word == "P5" || word == "P6" ? Format::pgm : Format::text;
}

Array as_asked(Array array, const Source& source) {
  const ReadOptions& options = source.options;
  if (options.type && *options.type != array.type()) {
    Conversion conversion = convert(array, *options.type);
    if (conversion.misfit) {
      source.refuse(fmt::format("element {}", *conversion.misfit),
                    fmt::format("{} cannot hold {}", name(*options.type), spell_element(array, *conversion.misfit)));
    }
    if (conversion.rounded != 0) {
      source.note(fmt::format("rounded {} of {} values from {} to {}", conversion.rounded, array.size(),
                              name(array.type()), name(*options.type)));
    }
    array = std::move(conversion.array);
  }
  if (options.shape) {
    if (element_count(*options.shape) != array.size()) {
      source.refuse(
          fmt::format("it holds {} values, but {} are wanted", to_string(array.shape()), to_string(*options.shape)));
    }
    array.reshape(*options.shape);
  }
  return array;
}

/// For the formats that hold a bare array. A list has no columns, and may be given beside a table that has.
Array with_columns(Array array, const Source& source) {
  const std::vector<std::string>& wanted = source.options.columns;
  if (wanted.empty()) return array;
  if (array.shape().size() > 1) {
    return take_columns(array, files::find_columns(source, wanted, {}, array.shape().back()));
  }
  source.note("it has no columns to choose from, so all of it is read");
  return array;
}

ArrayFile decode_file(const Source& source) {
  const Format format = source.options.format ? *source.options.format : detect_format(source);
  Array array = std::ranges::find(formats, format, &FormatRow::format)->read(source);
  const Shape own_shape = array.shape();
  array = as_asked(std::move(array), source);
  if (format == Format::npy || format == Format::raw) return {with_columns(std::move(array), source)};
  const bool has_channels = own_shape.size() == 3 && array.shape() == own_shape;  // Only images have three axes here.
  return {std::move(array), has_channels};
}

}  // namespace

Format files::parse_format(std::string_view text) {
  return find_named(formats, text, "format", [](const FormatRow& row) { return row.name; }).format;
}

ArrayFile read_array_file(const std::string& path, const ReadOptions& options) {
  const FileContents contents(path);
  return decode_file({contents.bytes(), path == "-" ? "standard input" : path, options});
}

Array decode_array(std::string_view bytes, const std::string& path, const ReadOptions& options) {
  return decode_file({bytes, path, options}).array;
}

bool is_typed_values(std::string_view word) {
  if (word.starts_with('[')) return true;
  // A first number is enough, so that a slip in a later one is reported as that and not as a missing file.
  return files::is_number(word.substr(0, word.find_first_of(" \t\n,;")));
}

Array read_typed_values(std::string_view text, const ReadOptions& options) {
  const Source source{text, "the typed values", options};
  return as_asked(files::read_list(source), source);
}

Format format_for_writing(const std::string& path) {
  if (const auto format = format_by_extension(path)) return *format;
  std::string known;
  for (const FormatRow& row : formats) known.append(known.empty() ? "" : ", ").append(row.extensions[0]);
  files::Target{path}.refuse("its ending chooses the format, and must be one of " + known);
}

void require_storable(const std::string& path, Type type, const Shape& shape) {
  const Format format = format_for_writing(path);
  const auto require = [&](bool holds, std::string_view what) {
    if (holds) return;
    files::Target{path}.refuse(fmt::format("it takes {}, not {} {}; use .npy", what, to_string(shape), name(type)));
  };
  if (format == Format::npy && type == Type::bf16) files::Target{path}.refuse("NumPy has no bf16; use .bin");
  if (format == Format::xyz || format == Format::ply) require(shape.size() == 2 && shape[1] == 3, "Nx3 points");
  if (format == Format::ply) require(size_of(type) == 4 || type == Type::f64, "floats or 32-bit integers");
  if (format == Format::pgm) require(shape.size() == 2 && element_count(shape) != 0, "an RxC image");
  if (format == Format::png) {
    const bool image = shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4);
    require(image && element_count(shape) != 0, "an RxC image, or one with up to 4 channels");
    require(element_count(shape) <= uint64_t{1} << 28, "up to 2^28 values");  // stb counts bytes in an int.
  }
}

Encoded encode_array(const Array& array, const std::string& path, const OnNote& on_note) {
  require_storable(path, array.type(), array.shape());
  const files::Target target{path, on_note};
  const Format format = format_for_writing(path);
  if (format == Format::raw) return {"", files::chars_of(array)};
  if (format == Format::npy) return {files::npy_header(array.type(), array.shape()), files::chars_of(array)};
  if (format == Format::ply) return {files::ply_header(array.type(), array.shape()[0]), files::chars_of(array)};
  if (format == Format::png) return {files::write_png(array, target)};
  if (format == Format::pgm) return {files::write_pgm(array, target)};
  return {files::write_text(array, format == Format::csv ? ',' : format == Format::tsv ? '\t' : ' ', target)};
}

void write_array(const std::string& path, const Array& array, const OnNote& on_note) {
  const Encoded encoded = encode_array(array, path, on_note);
  write_whole_file(path, {encoded.head, encoded.tail});
}

}  // namespace twinbench
