// `twinbench run`, from the command line to the files that it writes.
#include <doctest/doctest.h>

#include <algorithm>

#include "harness/base/whole_file.hpp"
#include "harness/files/files.hpp"
#include "harness/measure/fit.hpp"
#include "harness/results/results.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench {
namespace {

using test::run_line;
using test::ScratchFolder;

/// What the command prints with `--output -`.
std::string result_of(const std::string& line) {
  const auto ran = run_line("run " + line + " --route vulkan --output -");
  return ran.code == exit_ok ? ran.out : ran.err;
}

TEST_CASE("run: the trace of unique shows each stage") {
  const auto ran = run_line("run unique 0 2 5 3 3 7 4 4 5 3 2 2 1 1 0 2 --trace");
  CHECK(ran.code == exit_ok);
  size_t at = 0;
  for (const char* line : {"sorted keys: 0 0 1 1 2 2 2 2 3 3 3 4 4 5 5 7\n", "flags: 1 0 1 0 1 0 0 0 1 0 0 1 0 1 0 1\n",
                           "exclusive scan: 0 1 1 2 2 3 3 3 3 4 4 4 5 5 6 6\n", "\n0 1 2 3 4 5 7\n"}) {
    at = ran.out.find(line, at);
    CHECK_MESSAGE(at != std::string::npos, line, ran.out);
  }
}

TEST_CASE("run: typed values take the type and rank that the algorithm needs") {
  CHECK(result_of("reduce 2000000000 2000000000 -1") == "3999999999\n");
  CHECK(result_of("scan 4294967295 1 1 --type u32") == "4294967295\n0\n1\n");
  CHECK(result_of("add 1,2 0.5,-inf") == "1.5\n-inf\n");
  CHECK(result_of("add 1,2,3,4 [1, 1, 1, 1] --shape 2x2") == "2 3\n4 5\n");
  CHECK(result_of("transpose 1,2") == "1\n2\n");
  CHECK(result_of("stencil 1 2 3 4 5 --weights 0,1 --boundary periodic") == "7.0\n4.0\n6.0\n8.0\n5.0\n");
  CHECK(result_of("sort 3 1 2 -o sorted.npy").find("run has no option -o") != std::string::npos);
  CHECK(result_of("add 1,2 1,2,3").find("input 2 of add") != std::string::npos);
  CHECK(result_of("add 9007199254740993 0.5").find("choose one with --type") != std::string::npos);
}

TEST_CASE("run: each input of an application gets its own type and rank") {
  CHECK(result_of("gemv 1,2,3 4,5,6") == "32.0\n");
  CHECK(result_of("gather 1.5,2.5 1,1,0") == "2.5\n2.5\n1.5\n");
  CHECK(result_of("gather 1.5,2.5 1,0 --type f32 --index-type u32") == "2.5\n1.5\n");
  CHECK(result_of("scatter 1,2,4 2,0,2") == "2\n0\n5\n");
  CHECK(result_of("convolve 1,2,3;4,5,6 0,0,1 --boundary zero") == "2.0 3.0 0.0\n5.0 6.0 0.0\n");
  CHECK(result_of("bbox 1,2,3") == "1.0 2.0 3.0\n1.0 2.0 3.0\n");
  CHECK(result_of("neighbors 0,0,0;1,0,0;5,0,0 --radius 1") == "0\n1\n2\n2\n");
  CHECK(result_of("neighbors 0,0,0").find("needs --radius") != std::string::npos);
}

TEST_CASE("run: products, selections, orders and rows are NumPy's") {
  CHECK(result_of("matmul 1,2;3,4 5,6;7,8") == "19.0 22.0\n43.0 50.0\n");
  CHECK(result_of("matmul 1,2;3,4 5,6;7,8 --type f16") == "19.0 22.0\n43.0 50.0\n");
  CHECK(test::mentions(result_of("matmul 1,2,3;3,4,5 5,6;7,8"), "not 2x3 and 2x2"));
  CHECK(result_of("select 1,2,3,4 1,0,0.5,-1") == "1\n3\n4\n");
  CHECK(result_of("select 1,2,3 0,4294967296,0") == "2\n");
  CHECK(result_of("argsort 3,1,nan,3 --descending") == "2\n0\n3\n1\n");
  CHECK(result_of("sort 17,2,33 --end-bit 4") == "17\n33\n2\n");
  CHECK(result_of("sort 4,3,2,1 --count 2") == "3\n4\n");
  CHECK(result_of("segmented_reduce 1,2,3,4 0,1,1,4") == "1\n0\n9\n");
  CHECK(test::mentions(result_of("segmented_scan 1,2,3,4 0,3,1,4"), "1 at position 2 follows 3"));
}

TEST_CASE("run: only the sums that are asked for must fit 64 bits") {
  const std::string most = "9223372036854775807";
  CHECK(result_of("reduce " + most + ",1 --count 1") == most + "\n");
  CHECK(result_of("segmented_reduce " + most + ",1 0,1,2") == most + "\n1\n");
  CHECK(result_of("segmented_scan " + most + ",1,5 0,2,3 --exclusive") == "0\n" + most + "\n0\n");
  for (const std::string& line : {"segmented_reduce -2," + most + ",1 0,1,3", "segmented_scan -2," + most + ",1 0,1,3"})
    CHECK_MESSAGE(test::mentions(result_of(line), "first 2 values of row 1 does not fit"), line);
}

TEST_CASE("run: integer sums take 64 bits unless a type is given") {
  const ScratchFolder folder;
  write_array(folder / "large.npy", Array::of<int32_t>({INT32_MAX, INT32_MAX, 2}));
  CHECK(result_of("reduce " + folder / "large.npy") == "4294967296\n");
  CHECK(result_of("scan " + folder / "large.npy") == "2147483647\n4294967294\n4294967296\n");
  CHECK(result_of("reduce " + folder / "large.npy --type i32") == "0\n");
  CHECK(result_of("reduce 9223372036854775807 1 -2") == "9223372036854775806\n");
  CHECK(result_of("scan 9223372036854775807 1 --exclusive") == "0\n9223372036854775807\n");
  for (const char* line :
       {"reduce 9223372036854775807 1", "reduce 18446744073709551615 1", "scan -9223372036854775808 -1 5"}) {
    CHECK_MESSAGE(test::mentions(result_of(line), "first 2 values does not fit in 64 bits"), line);
  }
  write_array(folder / "small.npy", Array::of<uint32_t>({3, 4}));
  const auto type_after = [&](const std::string& flags) {
    REQUIRE(run_line("run scan " + folder / "small.npy --output " + folder / "sums.npy " + flags).code == exit_ok);
    return read_array(folder / "sums.npy").type();
  };
  CHECK(type_after("--route fragment") == Type::u64);
  CHECK(type_after("--route cpu --op max") == Type::u32);
}

TEST_CASE("run: a histogram has a bin for every value, or says what it left out") {
  CHECK(result_of("histogram 0 0 1").size() == 2 * 256);
  const std::string counts = result_of("histogram 70000 0 70000");
  CHECK(counts.size() == 2 * 70001);
  CHECK(counts.ends_with("0\n2\n"));
  CHECK(test::mentions(result_of("histogram 3 -1"), "element 1 is -1"));
  CHECK(test::mentions(result_of("histogram 5000000000"), "element 0 is 5000000000"));
  const auto ran = run_line("run histogram 0 1 1 2 -1 --bins 2 --route cpu --output -");
  CHECK(ran.out == "1\n2\n");
  CHECK(test::mentions(ran.err, "2 of 5 values fall outside"));
}

TEST_CASE("run: an image's channels never mix") {
  const ScratchFolder folder;
  const Array image = Array::of<uint32_t>({8, 0, 4, 200, 0, 0, 4, 100}, {1, 2, 4});
  write_array(folder / "a.png", image);
  CHECK(result_of("stencil " + folder / "a.png --weights 0,0.25") == "6.0 0.0 4.0 175.0\n2.0 0.0 4.0 125.0\n");
  CHECK(result_of("convolve " + folder / "a.png 1,1,1 --boundary zero") == "8.0 0.0 8.0 300.0\n8.0 0.0 8.0 300.0\n");
  REQUIRE(run_line("run transpose " + folder / "a.png --route cpu --output " + folder / "b.png").code == exit_ok);
  const Array turned = read_array(folder / "b.png");
  CHECK(turned.shape() == Shape{2, 1, 4});
  CHECK(std::ranges::equal(turned.bytes(), image.bytes()));
  write_array(folder / "volume.npy", image);  // Not an image, so its last axis is a third dimension.
  CHECK(result_of("stencil " + folder / "volume.npy --weights 0,1").starts_with("32.0 "));
}

TEST_CASE("run: files in and out") {
  const ScratchFolder folder;
  write_array(folder / "keys.npy", Array::of<float>({2.5F, -1, 2.5F}));
  write_whole_file(folder / "values.csv", "value\r\n10\r\n20\r\n30\r\n");
  const std::string sort = "run sort " + folder / "keys.npy " + folder / "values.csv --output " + folder / "k.npy";
  REQUIRE(run_line(sort + " --output-values " + folder / "v.txt").code == exit_ok);
  CHECK(read_whole_file(folder / "v.txt") == "20\n10\n30\n");
  const Array keys = read_array(folder / "k.npy");
  CHECK(keys.type() == Type::f32);
  CHECK(keys.as<float>()[0] == -1);

  write_array(folder / "photo.png", Array::of<uint32_t>({1, 2, 3, 4, 5, 6}, {1, 2, 3}));
  write_whole_file(folder / "filter.txt", "1 1 1");
  CHECK(result_of("convolve " + folder / "photo.png " + folder / "filter.txt --column 2") == "9.0 12.0\n");

  std::filesystem::create_symlink("k.npy", folder / "link");
  for (const std::string& refused :
       {"--output " + folder / "missing/a.npy", "--output " + folder / "a.xlsx", "--output " + folder / "a.png",
        "--output-indices " + folder / "a.npy", "--output " + folder / "a.csv --csv " + folder / "a.csv",
        "--output " + folder / "k.npy --json " + folder / "link", std::string("--json -")}) {
    const auto ran = run_line("run scan 1 2 3 " + refused);
    CHECK_MESSAGE(ran.code == exit_usage, refused);
    CHECK(ran.out.empty());
  }
  CHECK(folder.entries() == 7);

  for (const std::string flag : {"--csv ", "--output "}) {
    CHECK(run_line("run scan " + folder / "values.csv " + flag + folder / "./values.csv").code == exit_usage);
  }
  CHECK(read_whole_file(folder / "values.csv") == "value\r\n10\r\n20\r\n30\r\n");
}

TEST_CASE("run: what NumPy would read another way is refused or noted") {
  const ScratchFolder folder;
  write_whole_file(folder / "mask.bin", std::string_view("\1\0", 2));
  CHECK(test::mentions(result_of("gather 5,6 " + folder / "mask.bin --raw-type bool"), "bool, not indices"));
  CHECK(test::mentions(run_line("run sort 4,3;2,1 --route cpu").err, "takes the 2x2 values as one list"));
}

TEST_CASE("run: a file that would outgrow the host's memory is refused before it is read") {
  const ScratchFolder folder;
  write_whole_file(folder / "huge.bin", "");
  std::filesystem::resize_file(folder / "huge.bin", available_host_bytes());  // A hole takes no room.
  CHECK(test::mentions(result_of("reduce " + folder / "huge.bin --raw-type u8"), "bytes of host memory"));
}

TEST_CASE("run and check record the conditions that they ran under") {
  const ScratchFolder folder;
  const std::string flags = " --route vulkan --limit groups=7 --set add.threads=512 --json " + folder / "a.json";
  for (const std::string command : {"run add 1,2 3,4", "check add --variant tuned --type u32 --size 2"}) {
    REQUIRE(run_line(command + flags).code == exit_ok);
    const Results results = read_results(folder / "a.json");
    CHECK(results.machine.limits == "groups=7");
    CHECK(results.machine.settings == "add.threads=512");
    CHECK(results.results.at(0).settings.at("add.threads") == 512);
  }
  CHECK(test::mentions(run_line("run add 1,2 3,4 --set add.thraeds=64").err, "add.thraeds had no effect"));
}

TEST_CASE("run: a wrong result is reported, and never written") {
  static const Variant copies{
      "copies", "", {Type::u32}, [](PlanBuilder& plan, const Task&, Views views) { plan.copy(views[0], views[1]); }};
  Backends backends = built_backends();
  backends.back().other_route = [](std::string_view) { return &copies; };
  const ScratchFolder folder;
  write_whole_file(folder / "out.txt", "kept");
  const auto ran = run_line("run scan 1 2 3 --route fragment --output " + folder / "out.txt", backends);
  CHECK(ran.code == exit_mismatch);
  CHECK(ran.out.find("2 of 3 elements are wrong") != std::string::npos);
  CHECK(read_whole_file(folder / "out.txt") == "kept");
}

}  // namespace
}  // namespace twinbench
