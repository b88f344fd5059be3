// The limits on a pair file: what lies beyond them is refused, and what people really write is not.
#include <fmt/core.h>

#include "harness/port/toml.hpp"
#include "tests/port/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

std::string repeated(const std::string& text, size_t count) { return join(Names(count, text), ""); }

TEST_CASE("port: every kind of nesting in TOML has a limit") {
  constexpr size_t deep = 100000;
  const std::string key = repeated("a.", deep) + "a";
  for (const std::string& text :
       Names{key + " = 1", "[" + key + "]", "[[" + key + "]]", "x = { " + key + " = 1 }",
             repeated(R"("=,\"#" . '\'.)", deep) + "a = 1", R"(x = { s = """a"""", t = '''b''''', )" + key + " = 1 }",
             "# it's\n" + key + " = 1"}) {
    check_says(refusal([&] { parse_toml(text, "deep.toml"); }), {"deep.toml:", "more than 32 parts"});
  }
  const std::string part = repeated("a.", 30) + "a";
  for (const std::string& text :
       Names{"x = " + repeated("[", deep), "x = " + repeated("{ a = ", deep), "[" + part + "]\n" + part + " = 1",
             "x = " + repeated("{ " + part + " = ", 31) + "1" + repeated(" }", 31)}) {
    check_says(refusal([&] { parse_toml(text, "deep.toml"); }), {"deep.toml:", "nested", "32"});
  }

  const std::string dots = repeated(".", 100);
  const Toml plain = parse_toml(fmt::format("# {0}\na.b = '{0}'\nc = \"\\\"{0}\"\nd = \"\"\"\n\"{0}\"\"\"\ne = [{1}]",
                                            dots, repeated("0.5, ", 100)),
                                "");
  CHECK(plain.at("e").children.size() == 100);
  CHECK(plain.at("d").text() == '"' + dots);
}

TEST_CASE("port: the work in an expression has a limit") {
  const auto with_n = [](const std::string& text) {
    return Saxpy().change("toml", "1000003", '"' + text + '"').refused();
  };
  for (const char* text : {"sum(a, 2^32, sum(b, 2^32, 0)) + 1", "sum(a, 2^17, sum(b, a, 0))",
                           "sum(a, 99, sum(b, 99, sum(c, 99, sum(d, 99, sum(e, 99, 0)))))"}) {
    check_says(with_n(text), {"saxpy.toml:4:", "too much work", "2^26"});
  }
  check_says(with_n("sum(a, inf, 0)"), {"inf terms"});

  // The sums of one scope share their limit.
  const Scope scope{.allowed_operations = 1024};
  const Expression sum("sum(k, 400, k)", "");
  CHECK(sum.evaluate(scope) == 79800);
  check_says(refusal([&] { (void)sum.evaluate(scope); }), {"too much work"});

  const auto tabulated = [](const std::string& text, const Shape& shape) {
    return Expression(text, "").tabulate(Type::f64, shape, {}, {});
  };
  check_says(refusal([&] { tabulated("sum(k, 2^31, k)", {1000}); }), {"too much work", "2^40"});
  check_says(refusal([&] { tabulated("sum(k, i, k)", {1 << 22}); }), {"too much work"});
  check_says(refusal([&] { tabulated("sum(k, i1 * 2^16, k)", {1024, 1024}); }), {"too much work"});
  check_says(refusal([&] { tabulated("if(i == 1, sum(a, 2^22, sum(b, a, 1)), 0)", {5000}); }), {"too much work"});
  // One long row among many short ones is not taken for all of them, and an estimate never stands for a value.
  const Array rows = tabulated("sum(k, if(i == 0, 2^20, 1), k * k)", {5000});
  CHECK(rows.as<double>()[0] == double(0x1p20L * (0x1p20L - 1) * (0x1p21L - 1) / 6));
}

TEST_CASE("port: sizes may form a long chain, in any order, up to a limit") {
  const auto chain = [](size_t length) {
    std::string text = "n = \"s0\"\n";
    for (size_t i = 0; i + 2 < length; ++i) text += fmt::format("s{0} = \"(s{1} + s{1}) / 2 + 1\"\n", i, i + 1);
    return text + fmt::format("s{} = 2", length - 2);
  };
  Saxpy pair;
  const Loaded loaded(pair.change("toml", "n = 1000003", chain(4096)) / "saxpy.toml");
  CHECK(loaded.sized.shapes[0] == Shape{4096});
  check_says(Saxpy().change("toml", "n = 1000003", chain(4097)).refused(), {"more than 4096 sizes"});
  check_says(Saxpy().change("toml", "n = 1000003", replaced(chain(9), "= 2", "= \"s3\"")).refused(), {"circle"});
}

TEST_CASE("port: a pair file's length and its counts of keys and buffers have limits") {
  std::string buffers;
  for (int i = 0; i <= 1024; ++i) buffers += fmt::format("buffers.b{} = {{ type = 'u8', shape = 1 }}\n", i);
  check_says(refusal([&] { parse_pair(buffers, "pair.toml"); }), {"pair.toml:1025:", "more than 1024 buffers"});
  check_says(refusal([&] { parse_pair(repeated("[[steps]]\n", 1 << 17), "pair.toml"); }), {"more than 131072 keys"});
  Folder folder;
  fs::resize_file(folder.write("pair.toml", ""), uint64_t{1} << 30);
  check_says(refusal([&] { read_pair(folder / "pair.toml"); }), {"16 MiB"});
}

}  // namespace
}  // namespace twinbench::port::fixture
