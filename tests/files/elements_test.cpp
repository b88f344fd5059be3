// Element types, and the text of files: what the readers and users' buffers are built on.
#include <doctest/doctest.h>

#include <cmath>

#include "harness/base/contents.hpp"
#include "harness/base/convert.hpp"
#include "harness/base/text.hpp"
#include "twinbench/algorithm.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

TEST_CASE("elements: every f16 and bf16 reads back, and a value between two goes to the nearer or the even one") {
  CHECK(decode_float16(Type::f16, 0x7bff) == 65504);
  CHECK(decode_float16(Type::f16, 0x8001) == -0x1p-24F);
  CHECK(decode_float16(Type::bf16, 0x4049) == 3.140625F);
  for (const Type type : {Type::f16, Type::bf16}) {
    uint32_t wrong = 0;
    for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
      const long double value = decode_float16(type, uint16_t(bits));
      const uint32_t quiet = !std::isnan(value) ? 0 : type == Type::f16 ? 0x200 : 0x40;
      wrong += encode_float16(type, value) != (bits | quiet);
      const long double next = decode_float16(type, uint16_t(bits + 1));
      if (!std::isfinite(value) || !std::isfinite(next)) continue;
      const long double middle = (value + next) / 2;
      wrong += encode_float16(type, middle) != bits + bits % 2;
      wrong += encode_float16(type, std::nextafter(middle, value)) != bits;
      wrong += encode_float16(type, std::nextafter(middle, next)) != bits + 1;
    }
    CHECK(wrong == 0);
  }
  CHECK(encode_float16(Type::f16, 65520) == 0x7c00);
  CHECK(encode_float16(Type::bf16, -1e4000L) == 0xff80);
}

TEST_CASE("elements: each type holds its own range and no more") {
  CHECK(encode_element(Type::i8, -128) == 0x80);
  CHECK(encode_element(Type::u64, 0x1p64L - 1) == UINT64_MAX);
  CHECK(encode_element(Type::f16, 65519) == 0x7bff);
  const std::vector<std::pair<Type, long double>> misfits{{Type::i8, 128},    {Type::u8, -1},       {Type::u16, 65536},
                                                          {Type::i16, 0.5},   {Type::i32, NAN},     {Type::boolean, 2},
                                                          {Type::f16, 65520}, {Type::u64, 0x1p64L}, {Type::f32, 1e39L}};
  for (const auto& misfit : misfits) CHECK_MESSAGE(!encode_element(misfit.first, misfit.second), name(misfit.first));
  const Conversion halves = convert(Array::of<double>({0.1, -2}), Type::f16);
  CHECK(halves.rounded == 1);
  CHECK(halves.array.as<uint16_t>()[0] == 0x2e66);
  CHECK(convert(Array::of<int32_t>({1, 256}), Type::u8).misfit == 1);
}

TEST_CASE("elements: the algorithms refuse a narrow type by name") {
  const Algorithm& sort = find_algorithm("sort");
  const auto plan = [&](const Task& task) { return make_plan(sort, sort.variant("tuned"), task, {}); };
  CHECK_THROWS_WITH(plan({.type = Type::u8, .shape = {4}}), doctest::Contains("not u8"));
  CHECK_THROWS_WITH(plan({.shape = {4}, .options = {option::value_type(Type::bf16)}}), doctest::Contains("not bf16"));
  CHECK_THROWS_AS(parse_type("f16"), Error);
  CHECK(parse_storage_type("f16") == Type::f16);
}

TEST_CASE("text: UTF-16 is converted, a mark is dropped, and other bytes stay") {
  using namespace std::string_view_literals;
  CHECK(decode_text("\xff\xfe\xe9\0\x3d\xd8\0\xde"sv, "a") == "\u00e9\U0001f600");
  CHECK(decode_text("\xfe\xff\0\xe9"sv, "a") == "\u00e9");
  CHECK(decode_text("\ufeff// \xb5s", "a") == "// \xb5s");
  CHECK(printable("\xb5s\t\u00b5\x1b\u0085\xed\xa0\x80\U0001f600\xe2\x82") == "?s \u00b5?????\U0001f600??");
}

}  // namespace
}  // namespace twinbench
