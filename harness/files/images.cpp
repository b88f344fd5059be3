// Images: PGM and PPM, and PNG through stb. Samples keep the values that the file stores.
#include <fmt/core.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <memory>

#include "harness/base/convert.hpp"
#include "harness/files/formats.hpp"

namespace twinbench::files {
namespace {

constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";
/// Above any camera's picture. A few kilobytes of PNG can claim gigabytes of pixels.
constexpr uint64_t most_png_pixels = uint64_t{1} << 28;
// Where the fields of the first chunk, IHDR, lie in the file.
constexpr size_t ihdr_type = 12, ihdr_width = 16, ihdr_height = 20, ihdr_depth = 24, ihdr_colour = 25, ihdr_crc = 29;
/// The colour type of an image with 1, 2, 3 and 4 channels.
constexpr std::string_view colour_types{"\0\4\2\6", 4};
constexpr char palette_type = 3;

uint64_t png_word(const char* data) { return load_bits(data, 4, true); }

uint32_t crc32(std::string_view bytes) {
  static const auto table = [] {
    std::array<uint32_t, 256> entries{};
    for (uint32_t i = 0; i < entries.size(); ++i) {
      entries[i] = i;
      for (int bit = 0; bit < 8; ++bit) entries[i] = entries[i] >> 1 ^ ((entries[i] & 1) != 0 ? 0xedb88320U : 0);
    }
    return entries;
  }();
  uint32_t crc = ~0U;
  for (const char c : bytes) crc = crc >> 8 ^ table[(crc ^ static_cast<uint8_t>(c)) & 0xff];
  return ~crc;
}

struct PngChunks {
  uint64_t pixel_bytes = 0;   ///< Compressed.
  bool transparency = false;  ///< A palette with alpha, or one colour that stands for "transparent".
};

/// stb trusts its input, so the chunks are checked first.
PngChunks check_chunks(const Source& source) {
  const std::string_view bytes = source.bytes;
  if (!bytes.starts_with(png_signature)) source.refuse("byte 0", "this is not a PNG file");
  PngChunks chunks;
  for (uint64_t at = png_signature.size();;) {
    const std::string place = fmt::format("byte {}", at);
    if (bytes.size() - at < 12 || png_word(&bytes[at]) > bytes.size() - at - 12) {
      source.refuse(place, "the file ends before its last chunk does; is it cut short?");
    }
    const uint64_t length = png_word(&bytes[at]);
    const std::string_view type = bytes.substr(at + 4, 4);
    if (crc32(bytes.substr(at + 4, length + 4)) != png_word(&bytes[at + 8 + length])) {
      source.refuse(place, "the chunk " + in_quotes(type) + " is damaged: its checksum is wrong");
    }
    if (at == png_signature.size() && (type != "IHDR" || length != 13))
      source.refuse(place, "the first chunk is not IHDR");
    if (type == "IHDR" && png_word(&bytes[ihdr_width]) * png_word(&bytes[ihdr_height]) > most_png_pixels) {
      source.refuse(fmt::format("it has {}x{} pixels, and a PNG file can be read up to 2^28 of them; save it as .npy",
                                png_word(&bytes[ihdr_height]), png_word(&bytes[ihdr_width])));
    }
    // A frame with pixels of its own comes after the picture that stb decodes.
    if (type == "fdAT") source.refuse(place, "this is an animation; save its frames one by one, or together as .npy");
    if (type == "tRNS") chunks.transparency = true;
    if (type == "IDAT") chunks.pixel_bytes += length;
    if (type == "IEND") return chunks;
    at += 12 + length;
  }
}

/// Takes RxCxN samples. Keeps the channels that were asked for; else one, if every pixel is grey and `opaque`.
Array choose_channels(Array image, uint32_t opaque, const Source& source) {
  const Shape shape = image.shape();
  const uint64_t count = shape[2];
  const std::span<uint32_t> samples = image.as<uint32_t>();
  const bool has_alpha = count % 2 == 0;
  std::vector<std::string> names =
      count < 3 ? std::vector<std::string>{"grey"} : std::vector<std::string>{"red", "green", "blue"};
  if (has_alpha) names.emplace_back("alpha");

  std::vector<size_t> channels = find_columns(source, source.options.columns, names, count);
  if (channels.empty()) {
    for (uint64_t i = 0; i < samples.size(); i += count) {
      const bool grey = count < 3 || (samples[i] == samples[i + 1] && samples[i] == samples[i + 2]);
      if (!grey || (has_alpha && samples[i + count - 1] != opaque)) return image;
    }
    if (count > 1) source.note("every pixel is grey, so it is read as one channel");
    channels = {0};
  }
  return take_columns(image, channels);
}

/// The next number of a PGM file, after any comments.
uint64_t take_pgm_number(const Source& source, std::string_view& rest, std::string_view what) {
  std::string_view word = take_word(rest);
  while (word.starts_with('#')) {
    rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
    word = take_word(rest);
  }
  if (const size_t comment = word.find('#'); comment != std::string_view::npos) {
    rest = {word.begin() + comment, rest.end()};
    word = word.substr(0, comment);
  }
  if (const auto number = whole_number(word)) return *number;
  source.refuse(fmt::format("byte {}", word.data() - source.bytes.data()),
                word.empty() ? fmt::format("the file ends where {} belongs", what)
                             : fmt::format("{} is not {}", in_quotes(word), what));
}

struct Samples {
  std::string bytes;  ///< Big-endian.
  uint32_t size = 1;
};

Samples to_samples(const Array& array, const Target& target) {
  const Array values = convert(array, Type::f64).array;
  Samples samples;
  uint64_t rounded = 0;
  for (uint64_t i = 0; i < values.size(); ++i) {
    const double nearest = std::nearbyint(values.as<double>()[i]);
    if (!(nearest >= 0 && nearest <= UINT16_MAX)) {
      target.refuse(
          fmt::format("element {} is {}, but an image holds 0 to 65535; use .npy", i, spell_element(array, i)));
    }
    if (nearest > UINT8_MAX) samples.size = 2;
    rounded += nearest != values.as<double>()[i] ? 1 : 0;
  }
  if (rounded != 0) target.note(fmt::format("rounded {} of {} values to whole numbers", rounded, values.size()));
  for (const double value : values.as<double>()) {
    const auto sample = static_cast<uint32_t>(std::nearbyint(value));
    if (samples.size == 2) samples.bytes += static_cast<char>(sample >> 8);
    samples.bytes += static_cast<char>(sample);
  }
  return samples;
}

}  // namespace

Array read_pgm(const Source& source) {
  std::string_view rest = source.bytes;
  if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
  const char kind = rest.size() > 2 && rest[0] == 'P' ? rest[1] : '\0';
  const bool ascii = kind == '2' || kind == '3';
  if (!ascii && kind != '5' && kind != '6')
    source.refuse("byte 0", "this is not a PGM file, which starts with P2 or P5");
  rest.remove_prefix(2);
  const uint64_t width = take_pgm_number(source, rest, "a width");
  const uint64_t height = take_pgm_number(source, rest, "a height");
  const uint64_t white = take_pgm_number(source, rest, "a greatest value");
  if (white == 0 || white > UINT16_MAX)
    source.refuse("the header", fmt::format("the greatest value is {}, not 1 to 65535", white));
  const Shape shape{height, width, kind == '2' || kind == '5' ? 1U : 3U};
  const Type stored = white > UINT8_MAX ? Type::u16 : Type::u8;
  if (width != 0 && height > rest.size() / width) {
    source.refuse("the header", fmt::format("it claims {}x{} pixels, but only {} bytes follow; is the file cut short?",
                                            height, width, rest.size()));
  }

  Array image;
  if (ascii) {
    note_widening(source, stored);
    image = Array(Type::u32, shape);
    for (uint32_t& sample : image.as<uint32_t>()) {
      sample = static_cast<uint32_t>(std::min<uint64_t>(take_pgm_number(source, rest, "a pixel"), UINT32_MAX));
    }
    if (const std::string_view extra = take_word(rest); !extra.empty() && !extra.starts_with('#')) {
      source.refuse(fmt::format("byte {}", extra.data() - source.bytes.data()),
                    "more pixels follow than the header claims");
    }
  } else {
    // One character ends the header, but for a line end from Windows; and an editor may have added one after the
    // pixels.
    const uint64_t length = element_count(shape) * size_of(stored);
    rest.remove_prefix(std::min<size_t>(rest.starts_with("\r\n") && rest.size() > length + 1 ? 2 : 1, rest.size()));
    const bool ends_line = rest.size() == length + 1 && rest.ends_with('\n');
    const Source cut{source.bytes.substr(0, source.bytes.size() - (ends_line ? 1 : 0)), source.path, source.options};
    image = unpack(cut, source.bytes.size() - rest.size(), stored, true, shape);
  }
  const std::span<uint32_t> samples = image.as<uint32_t>();
  const auto over = std::ranges::find_if(samples, [white](uint32_t sample) { return sample > white; });
  if (over != samples.end()) {
    source.refuse(fmt::format("pixel {}", (over - samples.begin()) / shape[2]),
                  fmt::format("{} is over the header's greatest value, {}", *over, white));
  }
  return choose_channels(std::move(image), static_cast<uint32_t>(white), source);
}

Array read_png(const Source& source) {
  const auto [pixel_bytes, transparency] = check_chunks(source);
  const std::string_view bytes = source.bytes;
  const uint64_t width = png_word(&bytes[ihdr_width]);
  const uint64_t height = png_word(&bytes[ihdr_height]);
  const uint32_t depth = static_cast<uint8_t>(bytes[ihdr_depth]);
  const bool palette = bytes[ihdr_colour] == palette_type;
  size_t channels = palette ? 3 : colour_types.find(bytes[ihdr_colour]) + 1;
  if (channels == 0 || depth == 0 || depth > 16) source.refuse("byte 24", "PNG has no such bit depth and colour type");

  constexpr uint64_t best_compression = 1032;  // Of deflate.
  if (width * height > pixel_bytes * best_compression * 8 / (depth * (palette ? 1 : channels))) {
    source.refuse("byte 16", fmt::format("the header claims {}x{} pixels, which {} compressed bytes cannot hold",
                                         height, width, pixel_bytes));
  }
  if (bytes.size() > INT_MAX) source.refuse("a PNG file can be read up to 2 GiB");
  if (transparency && channels % 2 == 1) ++channels;
  require_room(source, width * height * channels * (sizeof(stbi_us) + sizeof(uint32_t)));

  std::array<int, 3> unused{};
  const std::unique_ptr<stbi_us, decltype(&stbi_image_free)> wide(
      stbi_load_16_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()), static_cast<int>(bytes.size()),
                               &unused[0], &unused[1], &unused[2], static_cast<int>(channels)),
      stbi_image_free);
  if (!wide)
    source.refuse("the pixels", fmt::format("they cannot be decoded ({})",
                                            stbi_failure_reason() != nullptr ? stbi_failure_reason() : "damaged"));

  // stb has stretched every depth to 16 bits.
  const uint32_t stretch = UINT16_MAX / ((1U << (palette ? 8 : depth)) - 1);
  note_widening(source, depth == 16 ? Type::u16 : Type::u8);
  Array image(Type::u32, {height, width, channels});
  for (uint64_t i = 0; i < image.size(); ++i) image.as<uint32_t>()[i] = wide.get()[i] / stretch;
  return choose_channels(std::move(image), UINT16_MAX / stretch, source);
}

std::string write_pgm(const Array& array, const Target& target) {
  const Samples samples = to_samples(array, target);
  return fmt::format("P5\n{} {}\n{}\n", array.shape()[1], array.shape()[0],
                     samples.size == 1 ? UINT8_MAX : UINT16_MAX) +
         samples.bytes;
}

std::string write_png(const Array& array, const Target& target) {
  const Shape& shape = array.shape();
  const uint64_t channels = shape.size() == 3 ? shape[2] : 1;
  const Samples samples = to_samples(array, target);
  const uint64_t pixel_size = channels * samples.size;
  if (pixel_size > 4) target.refuse("a colour image holds 0 to 255; use .npy");

  std::string file;
  const auto append = [](void* context, void* data, int size) {
    static_cast<std::string*>(context)->append(static_cast<const char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &file, static_cast<int>(shape[1]), static_cast<int>(shape[0]),
                             static_cast<int>(pixel_size), samples.bytes.data(), 0) == 0) {
    target.refuse("there is no memory to compress it");
  }
  // stb writes only 8-bit samples, but PNG compresses a 16-bit sample just as it does two of those.
  file[ihdr_depth] = static_cast<char>(8 * samples.size);
  file[ihdr_colour] = colour_types[channels - 1];
  const uint32_t crc = crc32(std::string_view(file).substr(ihdr_type, ihdr_crc - ihdr_type));
  for (size_t i = 0; i < 4; ++i) file[ihdr_crc + i] = static_cast<char>(crc >> (24 - 8 * i));
  return file;
}

}  // namespace twinbench::files
