// Reading and writing files: ordinary ones give what a clean one gives, and doubtful ones are refused by name.
#include "harness/files/files.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "tests/files/examples.hpp"

namespace twinbench::file_examples {
namespace {

std::string npy(const std::string& dictionary, const std::string& data, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(dictionary.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + dictionary + data;
}

std::string npy_of(const std::string& type, const std::string& shape, const std::string& data) {
  return npy("{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + ", }\n", data);
}

Array random_array(std::mt19937_64& random, Type type, const Shape& shape) {
  Array array(type, shape);
  for (uint32_t& word : array.as<uint32_t>()) word = static_cast<uint32_t>(random());
  return array;
}

bool same_bits(const Array& a, const Array& b) {
  return a.type() == b.type() && a.shape() == b.shape() && std::ranges::equal(a.bytes(), b.bytes());
}

TEST_CASE("files: .npy of every version, order and width") {
  check_examples(
      "a.npy",
      {
          {npy_of("<i4", "(2,)", "\1\0\0\0\xff\xff\xff\xff"s), "i32 [2] 1 -1"},
          {npy_of(">i8", "()", "\0\0\0\0\0\0\1\2"s), "i64 [] 258"},
          {npy_of(">f4", "(1,)", "\x3f\xc0\0\0"s), "f32 [1] 1.5"},
          {npy_of("<f8", "(0, 3)", ""), "f64 [0x3]"},
          {npy_of("|b1", "(2,)", "\0\2"s), "u32 [2] 0 1"},
          {npy_of("|i1", "(2L,)", "\x80\x7f"), "i32 [2] -128 127"},
          {npy_of(">u2", "(1,)", "\xff\xfe"), "u32 [1] 65534"},
          {npy_of("<f2", "(4,)", "\0\x3c\1\0\0\xfc\0\x80"s), "f32 [4] 1.0 5.9604645e-08 -inf -0.0"},
          {npy("{\"shape\":(2,3),\"fortran_order\":True,\"descr\":\"u1\"}", "\1\4\2\5\3\6", 2),
           "u32 [2x3] 1 2 3 4 5 6"},
          {npy("{'descr':'|u1','fortran_order':True,'shape':(2,2,2)}", "\1\5\3\7\2\6\4\10", 3),
           "u32 [2x2x2] 1 2 3 4 5 6 7 8"},
          {npy_of("|u1", "(2, 3)", "\1\2\3\4\5\6"), "u32 [2] 2 5", {.columns = {"2"}}},
          {npy_of("|u1", "(2, 3)", "\1\2\3\4\5\6"), "u32 [2x2] 3 1 6 4", {.columns = {"3", "1"}}},
          {npy_of("|u1", "(2, 1)", "\1\2"), ": there is no column 'price'", {.columns = {"price"}}},
          {npy_of("<i4", "(3,)", "12345678"), ", byte 68: 3 i32 elements take 12 bytes, but only 8 follow"},
          {npy_of("<i4", "(1,)", "12345678"), ", byte 68: 1 i32 elements take 4 bytes, but 8 follow"},
          {npy_of("<i4", "(4294967296, 4294967296)", ""), ", byte 88: 4294967296x4294967296 i32 elements take"},
          {npy_of("<i4", "(-1,)", ""), ": the shape has '-1' where an extent belongs"},
          {npy_of("<c8", "(1,)", "12345678"), ": the elements are '<c8' (complex)"},
          {npy("{}", "", 4), ", byte 6: this is version 4"},
          {"1 2 3", ", byte 0: this is not a .npy file"},
          {"PK\3\4", ": this is a zip archive"},
      });
}

TEST_CASE("files: nothing is narrowed or widened silently") {
  std::string notes;
  const OnNote listen = [&](const std::string& note) { notes += note + "\n"; };
  check_examples(
      "a.npy",
      {
          {write(Array::of<int64_t>({5, int64_t{1} << 40}), "a.npy"),
           ", element 1: i32 cannot hold 1099511627776",
           {.type = Type::i32}},
          {write(Array::of<int32_t>({-1}), "a.npy"), ", element 0: u64 cannot hold -1", {.type = Type::u64}},
          {write(Array::of<double>({2, 2.5}), "a.npy"), ", element 1: i32 cannot hold 2.5", {.type = Type::i32}},
          {write(Array::of<double>({0x1p63}), "a.npy"), ", element 0: i64 cannot hold", {.type = Type::i64}},
          {write(Array::of<double>({1e300}), "a.npy"), ", element 0: f32 cannot hold 1e+300", {.type = Type::f32}},
          {write(Array::of<double>({0.5, 0.1}), "a.npy"), "f32 [2] 0.5 0.1", {.type = Type::f32, .on_note = listen}},
          {npy_of("|u1", "(1,)", "\7"), "u32 [1] 7", {.on_note = listen}},
          {"16777217", "f32 [1] 16777216.0", {.type = Type::f32, .format = Format::text, .on_note = listen}},
      });
  CHECK(notes ==
        "a.npy: rounded 1 of 2 values from f64 to f32\na.npy: widened u8 to u32\n"
        "a.npy: rounded 1 integer to f32\n");
}

TEST_CASE("files: point clouds") {
  const std::string points = "f64 [2x3] 1.0 2.0 3.0 4.0 5.0 6.0";
  check_examples("a.xyz", {
                              {"1 2 3\n4 5 6\n", points},
                              {"1 2 3 255 0 0\n4 5 6 0 0 0\n", points},
                              {"//id,Z,Y,X\n7,3,2,1\n8,6,5,4\n", points},
                              {"2\nwater\nO 1 2 3\nH 4 5 6\n", points},
                              {"3\n1 2 3\n4 5 6\n", ", line 1: it promises 3 points, but 2 follow"},
                              {"1 2\n3 4\n", ", line 2: '3 4' is not the three numbers of a point"},
                          });

  const auto ply = [](const std::string& format, const std::string& count, const std::string& body) {
    return "ply\nformat " + format + " 1.0\ncomment x\nelement face 1\nproperty list uchar uchar corners\n" +
           "element vertex " + count +
           "\nproperty short z\nproperty uchar red\nproperty float x\nproperty float y\nend_header\n" + body;
  };
  const std::string little =
      "\2\0\1"
      "\xfd\xff\7\0\0\x80\x3f\0\0\0\x40"s;
  check_examples(
      "a.ply",
      {
          {ply("ascii", "1", "2 0 1\r\n\r\n-3 7 1 2.0"), "f64 [1x3] 1.0 2.0 -3.0"},
          {ply("binary_little_endian", "1", little), "f64 [1x3] 1.0 2.0 -3.0"},
          {ply("binary_big_endian", "1", "\2\0\1\xff\xfd\7\x3f\x80\0\0\x40\0\0\0"s), "f64 [1x3] 1.0 2.0 -3.0"},
          {ply("binary_little_endian", "1", little), "u32 [1] 7", {.columns = {"red"}}},
          {ply("binary_little_endian", "4000000000", little),
           ", line 6: the header claims 4000000000 of 'vertex', but the file has room for at most 1"},
          {ply("binary_little_endian", "1", little.substr(0, 13)), ", byte 203: the file ends inside 'vertex' 1 of 1"},
          {ply("ascii", "1", "2 0 1\n-3 7 1.25"), ", line 13: there is no value for 'y'"},
          {ply("ascii", "1", "2 0 1\n-3 7 1 2\n-3 7 1 2\n"), ", byte 193: more follows than the header lists"},
      });
}

TEST_CASE("files: images and raw binary") {
  check_examples("a.pgm",
                 {
                     {"P2 # made by hand\n3 1\n#\n15\n0 7\n15\n", "u32 [1x3] 0 7 15"},
                     {"P5\n1 2\n255\n\n ", "u32 [2x1] 10 32"},
                     {"P5 1 1 65535\n\1\2", "u32 [1x1] 258"},
                     {"P6 1 1 255\n\1\2\3", "u32 [1x1x3] 1 2 3"},
                     {"P6 1 1 255\n\1\2\3", "u32 [1x1] 2", {.columns = {"green"}}},
                     {"P6 1 1 255\n\5\5\5", "u32 [1x1] 5"},
                     {"P5 99999 99999 255\n\1", ", the header: it claims 99999x99999 pixels, but only 2 bytes follow"},
                     {"P2 2 1 15 3 16", ", pixel 1: 16 is over the header's greatest value, 15"},
                 });

  const std::string png = write(Array::of<float>({0, 1.4F, 254.6F}, {1, 3}), "a.png");
  std::string flipped = png;
  flipped[45] ^= 1;
  check_examples("a.png", {
                              {png, "u32 [1x3] 0 1 255"},
                              {png.substr(0, png.size() - 1),
                               ", byte " + std::to_string(png.size() - 12) + ": the file ends before its last chunk"},
                              {flipped, ", byte 33: the chunk 'IDAT' is damaged"},
                          });
  CHECK_THROWS_WITH(write(Array::of<int32_t>({-1}, {1, 1}), "a.png"),
                    "cannot write a.png: element 0 is -1, but an image holds 0 to 65535; use .npy");

  check_examples("a.bin",
                 {
                     {"\1\0\0\0\2\0\0\0"s, "i32 [2x1] 1 2", {.type = Type::i32, .shape = Shape{2, 1}}},
                     {"\xff\xfe", "f32 [1] -2.0", {.type = Type::f32, .raw_type = Type::i16, .raw_big_endian = true}},
                     {"1234", ": a raw file does not say what it holds"},
                     {"12345", ": 5 bytes are not a whole number of f32 elements", {.type = Type::f32}},
                     {"1234",
                      ", byte 0: 2x2 f32 elements take 16 bytes, but only 4 follow",
                      {.type = Type::f32, .shape = Shape{2, 2}}},
                 });
}

/// A PNG file with one more chunk after its header, or with the chunk in the header's place.
std::string with_chunk(std::string png, const std::string& chunk) {
  uint32_t crc = ~0U;
  for (const uint8_t byte : chunk) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320U;
  }
  const auto word = [](size_t value) {
    return std::string{char(value >> 24), char(value >> 16), char(value >> 8), char(value)};
  };
  const std::string whole = word(chunk.size() - 4) + chunk + word(~crc);
  return chunk.starts_with("IHDR") ? png.replace(8, 25, whole) : png.insert(33, whole);
}

TEST_CASE("files: an image keeps its alpha, and one with more frames or too many pixels is refused") {
  const std::string grey = write(Array::of<uint32_t>({0, 1}, {1, 2}), "a.png");
  const std::string palette = with_chunk(grey, "IHDR\0\0\0\2\0\0\0\1\10\3\0\0\0"s);
  check_examples("a.png",
                 {
                     {with_chunk(with_chunk(palette, "tRNS\7"), "PLTE\1\2\3\4\5\6"), "u32 [1x2x4] 1 2 3 7 4 5 6 255"},
                     {with_chunk(grey, "tRNS\0\1"s), "u32 [1x2x2] 0 255 1 0"},
                     {write(Array::of<uint32_t>({5, 128, 6, 128}, {1, 2, 2}), "a.png"), "u32 [1x2x2] 5 128 6 128"},
                     {write(Array::of<uint32_t>({5, 255, 6, 255}, {1, 2, 2}), "a.png"), "u32 [1x2] 5 6"},
                     {with_chunk(grey, "fdAT\0\0\0\1"s), ", byte 33: this is an animation"},
                     {with_chunk(grey, "IHDR\0\0\x75\x30\0\0\x75\x30\1\0\0\0\0"s), ": it has 30000x30000 pixels"},
                     {grey, ": it needs 12 bytes of host memory", {.room = 11}},
                 });
  for (const std::string path : {"a.pbm", "a.pgm", "a.txt", "standard input"}) {
    check_examples(path,
                   {{"P1\n# a bitmap\n2 2\n0 1\n1 0\n", ": this is a PBM"}, {"P1\n2\n2\n01\n10\n", ": this is a PBM"}});
  }
  check_examples("a.txt", {{"P1\n3\n4\n", "i64 [2] 3 4"}, {"P1 P2\n3 4\n", "i64 [2] 3 4"}});
}

TEST_CASE("files: random arrays read back bit for bit") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 120; ++round) {
    const Type type = all_types.at(round % all_types.size());
    Array array = random_array(random, type, {1 + random() % 9, 3});
    for (const std::string path : {"a.npy", "a.bin", "a.ply"}) {
      if (path == "a.ply" && !is_float(type) && size_of(type) == 8) continue;
      const ReadOptions stated{.type = type, .shape = array.shape()};
      CHECK(same_bits(decode_array(write(array, path), path, path == "a.bin" ? stated : ReadOptions{}), array));
    }
    // Text has one NaN of each sign.
    with_type(type, [&]<class T>(T) {
      for (T& value : array.as<T>()) value = std::isnan(value) ? -std::numeric_limits<T>::quiet_NaN() : value;
    });
    for (const std::string path : {"a.csv", "a.tsv", "a.txt", "a.xyz"}) {
      CHECK(same_bits(decode_array(write(array, path), path, {.type = type, .matrix = true}), array));
    }

    Array image = random_array(random, Type::u32, {1 + random() % 9, 1 + random() % 9});
    for (uint32_t& sample : image.as<uint32_t>()) sample >>= round % 2 == 0 ? 24 : 16;
    for (const std::string path : {"a.png", "a.pgm"}) CHECK(same_bits(decode_array(write(image, path), path), image));
  }
}

TEST_CASE("files: a file with random damage is read or refused by name, and never outgrows its bytes") {
  std::mt19937_64 random(2);
  const Array array = Array::of<float>({1, 2.5F, 3, 40, 5, 6}, {2, 3});
  for (const std::string path : {"a.npy", "a.csv", "a.xyz", "a.ply", "a.pgm", "a.png"}) {
    const std::string clean = write(array, path);
    for (int round = 0; round < 400; ++round) {
      std::string bytes = clean.substr(0, round % 4 == 0 ? 1 + random() % clean.size() : clean.size());
      bytes[random() % bytes.size()] = round % 2 == 0 ? static_cast<char>(random()) : "09,; \n\"#-"[random() % 9];
      try {
        CHECK(decode_array(bytes, path).size() <= bytes.size());
      } catch (const Error& error) {
        CHECK(std::string(error.what()).starts_with(path));
      }
    }
  }
}

}  // namespace
}  // namespace twinbench::file_examples
