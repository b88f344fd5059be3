// Tables of text: ordinary ones give what a clean one gives, and doubtful ones are refused by name.
#include <algorithm>
#include <random>

#include "tests/files/examples.hpp"

namespace twinbench::file_examples {
namespace {

std::string utf16(std::string_view ascii, bool big_endian) {
  std::string text;
  for (const char c : ascii) text += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return text;
}

TEST_CASE("files: one table, however it was saved") {
  for (const std::string& text : {"1.5,2,3\n4,-5,6000\n"s,
                                  "1.5\t2\t3\r\n4\t-5\t6000"s,
                                  "1.5 2   3\r  4\t-5 6e3 \r"s,
                                  "1,5;2;3\n4;-5;6000\n"s,
                                  "1,5 2 3\n4 -5 6000\n"s,
                                  "1.5|2|3\n4|-5|6000\n"s,
                                  "1.5, 2,\t3,\n+4, \u22125, 6.0D+3,\n"s,
                                  "\"1,5\",\"2\",\"3\"\n\"4\",\"-5\",\"6.000,0\"\n"s,
                                  "'1.5','2','3'\n4,-5,\"6,000\"\n"s,
                                  "\xef\xbb\xbf"
                                  "a,b,c\n1.5,2,3\n\n4,-5,6000\n,,\n\n"s,
                                  "sep=;\na;b;c\n1,5;2;3\n4;-5;6\u00a0000\n"s,
                                  "Run 3, in 2024\n\n\"a\nb\",\"say \"\"b\"\"\",c\nm,s,kg\n1.5,2,3\n4,-5,6000\n"s,
                                  "Rate,100,\na,b,c\n1.5,2,3\n4,-5,6000\n"s,
                                  "2024 results\n1.5 2 3\n4 -5 6000\n"s,
                                  "# made today\n% and so\n1.5,2,3 # first\n// next\n4,-5,6000\n"s,
                                  ",1.5,2,3\n,4,-5,6000\n"s,
                                  ",a,b,c\n0,1.5,2,3\n1,4,-5,6000\n"s,
                                  ",0,1,2\n0,1.5,2,3\n1,4,-5,6000\n"s,
                                  "[[1.5, 2,\n 3], [4, -5, 6000]]\n"s,
                                  "\xff\xfe" + utf16("1.5\t2\t3\r\n4\t-5\t6000\r\n", false),
                                  "\xfe\xff" + utf16("1.5,2,3\n4,-5,6000", true),
                                  "gr\xf6\xdf"
                                  "e;b;c\n1,5;2;3\n4;-5;6000"s}) {
    CAPTURE(text);
    CHECK(read(text, "a.csv") == "f64 [2x3] 1.5 2.0 3.0 4.0 -5.0 6000.0");
  }
}

TEST_CASE("files: the types, shapes and columns of text") {
  check_examples("a.csv",
                 {
                     {"1,2,3", "i64 [3] 1 2 3"},
                     {"Run 3\n1\n2\n", "i64 [2] 1 2"},
                     {"1,2,3", "i64 [1x3] 1 2 3", {.matrix = true}},
                     {"1 2 3 4", "u32 [2x2] 1 2 3 4", {.type = Type::u32, .shape = Shape{2, 2}}},
                     {"", "f64 [0]"},
                     {"9007199254740993 -9223372036854775808", "i64 [2] 9007199254740993 -9223372036854775808"},
                     {"18446744073709551615", "u64 [1] 18446744073709551615"},
                     {"NaN\n-Inf\n+infinity\n-0\n.5\n1e-400\n5e-324", "f64 [7] nan -inf inf -0.0 0.5 0.0 5e-324"},
                     {"3.0 1e3 -0", "u32 [3] 3 1000 0", {.type = Type::u32}},
                     {"name,Size\nAnn Lee,3\n\"Bo, Jr\",4\n", "i64 [2] 3 4", {.columns = {"size"}}},
                     {"a,b,c\n,2,3\n4,5,6\n7,8,9", "i64 [3x2] 3 2 6 5 9 8", {.columns = {"3", "b"}}},
                     {"v,day\n1,5 Jan 2024\n2,6 Jan 2024\n", "i64 [2] 1 2", {.columns = {"v"}}},
                     {"n,v\n-,m/s^2\n1,-2\n", "i64 [2] 1 -2"},
                     {"# t v\n0 7\n1 8\n", "i64 [2] 7 8", {.columns = {"v"}}},
                     {"id,2023,2024\n1,2,3\n", "i64 [3] 1 2 3", {.skip_lines = 1}},
                     {"name,size\nAnn,3\n",
                      ", line 2, column 1: 'Ann' is not a number; choose the columns to read, as with --column 2"},
                     {"a,b,c\n1,2,3\n",
                      ": there is no column '0'; choose 'a', 'b', 'c', or a number from 1 to 3",
                      {.columns = {"0"}}},
                     {"a,a,c\n1,2,3\n", ": columns 1 and 2 are both named 'a'", {.columns = {"a"}}},
                     {"1 2 3", ": it holds 3 values, but 2x2 are wanted", {.shape = Shape{2, 2}}},
                     {"1\n4294967296", ", line 2, column 1: u32 cannot hold '4294967296'", {.type = Type::u32}},
                     {"1\n2.5", ", line 2, column 1: i32 cannot hold '2.5'", {.type = Type::i32}},
                     {"-1 18446744073709551615", ", line 1, column 1: u64 cannot hold '-1', and no type holds all"},
                     {"1e400", ", line 1, column 1: f64 cannot hold '1e400'"},
                 });
}

TEST_CASE("files: a comma is never guessed at") {
  check_examples("a.csv",
                 {
                     {"1,5\n2,25\n", ", line 1: '1,5' may be 2 numbers, or one with a decimal comma"},
                     {"1,5\n2,25\n", "f64 [2] 1.5 2.25", {.decimal = ','}},
                     {"1,5\n2,25\n", "i64 [2x2] 1 5 2 25", {.delimiter = ','}},
                     {"1,5\n2,25\n", "i64 [2x2] 1 5 2 25", {.matrix = true}},
                     {"a,b\n1,5\n2,25\n", "i64 [2x2] 1 5 2 25"},
                     {"1,5\n2,-25\n", "i64 [2x2] 1 5 2 -25"},
                     {"1.250, 3.500\n2.125, 4.750\n", "f64 [2x2] 1.25 3.5 2.125 4.75"},
                     {"a,b\n1,\n3,\n5,6\n", "i64 [3] 1 3 5", {.columns = {"a"}}},
                     {"town people\nAue 1,234\nUlm 12,345\n", ", line 1: 'town people' has 1 name", {.columns = {"2"}}},
                     {"1,5\n2,05\n", "f64 [2] 1.5 2.05"},
                     {"value\n1,5\n2\n", "f64 [2] 1.5 2.0"},
                     {"1,500;0,250\n", "f64 [2] 1.5 0.25"},
                     {"1.500\t2.250\n", "f64 [2] 1.5 2.25"},
                     {"1,500\t2\n", ", line 1, column 1: '1,500' may be a fraction, or thousands"},
                     {"1.500;2\n", ", line 1, column 1: '1.500' may be a fraction, or thousands"},
                     {"2\n5.000\n", ", line 2, column 1: '5.000' may be a fraction, or thousands"},
                     {"1 2.500\n2 3.000\n", "f64 [2x2] 1.0 2.5 2.0 3.0"},
                     {"1,500\t2\n", "i64 [2] 1500 2", {.decimal = '.'}},
                     {"1,5;2.5\n", ", line 1, column 2: '2.5' lacks the table's decimal mark, ','"},
                     {"a,b\n1,5,2,5\n", ", line 1: 'a,b' has 2 names, but the rows have 4 values"},
                 });
}

TEST_CASE("files: damaged text is refused where it is damaged") {
  check_examples(
      "a.csv",
      {
          {"1,2,3\n4,5,6\n7,8", ", line 3: '7,8' has 2 values, but other rows have 3"},
          {"1,2\n3,4,5\n6,7,8", ", line 1: '1,2' is not a whole row of numbers"},
          {"1,2,3\r\n4,5,6,7\r\n8,9,10", ", line 2: '4,5,6,7' has 4 values"},
          {"1,2,3\n4,,6\n7,8,9", ", line 2, column 2: the value is missing"},
          {"v\n1.5\n\"\"\n3\n", ", line 3: this empty row may be a missing value"},
          {"v\n1.5\n\"\"\n", ", line 3: this empty row may be a missing value"},
          {"1,2,x\n4,5,6\n7,8,9", ", line 1: '1,2,x' is not a whole row of numbers"},
          {"1O\n2\n3", ", line 1: '1O' is not a whole row"},
          {"value\nNA\n2\n3", ", line 2, column 1: 'NA' is not a number"},
          {"1\n#N/A\n3", ", line 2, column 1: '#N/A' is not a number"},
          {"1\n2\nTotal\n", ", line 3, column 1: 'Total' is not a number"},
          {"a b\n1 2\na b\n3 4", ", line 3, column 1: 'a' is not a number"},
          {"1\n2\x1b[2J\n", ", line 2, column 1: '2?[2J' is not a number"},
          {"value\nabout 5\n2\n3", ", line 2, column 1: 'about 5' is not a number"},
          {"value\n\uff15\n2\n3", ", line 2, column 1: '\uff15' is not a number"},
          {"name,v\nAnn,n/a\nBo,2\nCy,3", ", line 2, column 2: 'n/a' is not a number", {.columns = {"v"}}},
          {"name,v,day\nAnn,,2024-01-05\nBo,2,2024-01-06",
           ", line 2, column 2: the value is missing",
           {.columns = {"v"}}},
          {"name,v\nAnn,1\nBo,2\nTotal,3", ", line 4: 'Total,3' seems to sum up other rows", {.columns = {"v"}}},
          {"only words", ", line 1: 'only words' is not numbers"},
          {"1\n\0\1\2"s, ", line 2: these bytes are not UTF-8"},
          {"\xff\xfe"
           "1\0\n"s,
           ", byte 4: this UTF-16 character is damaged or cut short"},
      });
}

TEST_CASE("files: typed values") {
  CHECK(spell(read_typed_values("1,5")) == "i64 [2] 1 5");
  CHECK(spell(read_typed_values("1 2; 3, 4.5")) == "f64 [2x2] 1.0 2.0 3.0 4.5");
  CHECK(spell(read_typed_values("2 5.000")) == "f64 [2] 2.0 5.0");
  CHECK(spell(read_typed_values("0.25,2", {.decimal = ','})) == "f64 [2] 0.25 2.0");
  CHECK(spell(read_typed_values("[]")) == "f64 [0]");
  CHECK_THROWS_AS(read_typed_values("1,,2"), Error);
  CHECK_THROWS_AS(read_typed_values("1 2 x; 3 4; 5 6"), Error);
  CHECK_THROWS_AS(read_typed_values("[[[1]]]"), Error);
  CHECK(is_typed_values("-1e3,2"));
  CHECK(!is_typed_values("1.csv"));
  CHECK(!is_typed_values("-"));
}

TEST_CASE("files: thousands are never split, nor taken for a fraction") {
  check_examples(
      "a.csv",
      {
          {"Cost\n4,321.50\n21,100.25\n", ", line 2: '4,321.50' may be 2 numbers, or one with its thousands set apart"},
          {"Cost\n4,321.50\n21,100.25\n", "f64 [2] 4321.5 21100.25", {.delimiter = '\n'}},
          {"Cost\n4,321.50\n21.25\n", "f64 [2] 4321.5 21.25"},
          {"7,654,321\n1,200,300\n", ", line 1: '7,654,321' may be 3 numbers"},
          {"7,654,321\n1,200,300\n", "i64 [2x3] 7 654 321 1 200 300", {.delimiter = ','}},
          {"255,128,100\n", "i64 [3] 255 128 100"},
          {"People\n7 654\n12 300\n", ", line 2: '7 654' may be 2 numbers"},
          {"7 654\n12 300\n", "i64 [2x2] 7 654 12 300"},
          {"k,v\nA,4,321\nB,5,678\n", ", line 1: 'k,v' has 2 names, but the rows have 3 values", {.columns = {"2"}}},
          {"k,v,note\nA,21,\nB,5,678,\nC,7,\n", ", line 3: 'B,5,678,' has 3 values", {.columns = {"2"}}},
          {"k;v\nA;4 321\nB;56\n", "i64 [2] 4321 56", {.columns = {"2"}}},
          {"k;v\nA;4.321\nB;56.789\n", ", line 2, column 2: '4.321' may be a fraction", {.columns = {"2"}}},
          {"k;v\nA;4.321\nB;56.789\n", "i64 [2] 4321 56789", {.columns = {"2"}, .decimal = ','}},
          {"k;v\nA;4,321\nB;56\n", ", line 2, column 2: '4,321' may be a fraction", {.columns = {"2"}}},
          {"k\tv\nA\t4.321\nB\t56\n", ", line 2, column 2: '4.321' may be a fraction", {.columns = {"2"}}},
          {"k\tv\tw\nA\t4.321\t2,5\nB\t5.678\t1\n", "i64 [2] 4321 5678", {.columns = {"2"}}},
      });
  std::string integers;
  for (int i = 0; i < 2000; ++i) integers += "7\t8\n";
  check_examples("a.tsv", {{integers + "1,500\t2\n", ", line 2001, column 1: '1,500' may be a fraction"}});
  CHECK(read(integers + "1,5\t2\n", "a.tsv").ends_with("7.0 8.0 1.5 2.0"));
}

TEST_CASE("files: no row is taken for a comment, and no empty cell moves the rows below it") {
  const std::string marked = "part,n\npin,1\n#6 nail,20\nclip,300\n";
  check_examples(
      "a.csv",
      {
          {marked, ", line 3: '#6 nail,20' may be a comment, or a row", {.columns = {"n"}}},
          {marked, "i64 [3] 1 20 300", {.columns = {"n"}, .comments = false}},
          {marked, "i64 [2] 1 300", {.columns = {"n"}, .comments = true}},
          {"% off,20\npin,1\nclip,3\n", ", line 1: '% off,20' may be a comment", {.columns = {"2"}}},
          {"hue,n\n#ff0000,2\n#00ff00,3\n", ", line 3: '#00ff00,3' is a comment, and no row has", {.columns = {"2"}}},
          {"part,n\n\"#6 nail\",20\n# a remark\n5\" pipe,1\n", "i64 [2] 20 1", {.columns = {"n"}}},
          {"part,n\n\"big,20\npin,1\n\"x\",2\n", ", line 2: '\"big,20 pin,1", {.columns = {"n"}}},
          {"v\n5\n\n6\n", ", line 3: this empty row may be a missing value"},
          {"v\n5\n\n6\n", "i64 [2] 5 6", {.skip_empty_rows = true}},
          {"v\n5\n\n6\n", "i64 [2] 5 6", {.unordered = true}},
          {"rank,n\n1,5\n#2,20\n3,7\n", ", line 3: '#2,20' may be a comment", {.columns = {"n"}}},
          {"part,n,note\n#6 nail,20\npin,1,x\nclip,3,y\n",
           ", line 2: '#6 nail,20' may be a comment",
           {.columns = {"n"}}},
          {"v\r\r\n5\r\r\n6\r\r\n\n", "i64 [2] 5 6"},
          {"v\n5\n  \n6\n", "i64 [2] 5 6"},
          {"5\n\n6\n", "i64 [2] 5 6"},
          {"5\n\n6\n", ", line 2: this empty row", {.paired = true}},
          {"v\n\n5\n6\n", ", line 2: this empty row", {.paired = true}},
          {"a;b\n1;2\n;\n3;4\n", ", line 3: this empty row"},
          {"a,b\n,\n3,4\n", ", line 2: this empty row"},
          {"a,b,c\n1,2,\n3,4,\n", ", line 2, column 3: the value is missing"},
          {"who,v\nDee,\nEd,2\nFay,3\n", ", line 2, column 2: the value is missing", {.columns = {"v"}}},
          {"who,v\nDee,away\nEd,2\nFay,3\n", ", line 2, column 2: 'away' is not a number", {.columns = {"v"}}},
          {"who,v\nDee,1\n2,away\nFay,3\n", ", line 3, column 2: 'away' is not a number", {.columns = {"2"}}},
          {"Dee,\nEd,2\nFay,3\n", ", line 1: 'Dee,' is not a whole row of numbers", {.columns = {"2"}}},
          {"1,2\n3,4\na,b,c\n1,2,3\n4,5,6\n7,8,9\n", ", line 1: '1,2' is not a whole row of numbers"},
      });
}

TEST_CASE("files: an index and a header of numbers are no data") {
  for (const char* text : {",u,v\n4,10,11\n9,20,22\n", ",u,v\n2024-01-05,10,11\n2024-01-06,20,22\n",
                           ",,u,v\na,1,10,11\nb,2,20,22\n", "Unnamed: 0,u,v\n4,10,11\n9,20,22\n",
                           "\"\",\"u\",\"v\"\n\"4\",10,11\n\"9\",20,22\n", "\"u\" \"v\"\n\"4\" 10 11\n\"9\" 20 22\n",
                           "u\tv\nBRCA1\t10\t11\nTP53\t20\t22\n", "| u | v |\n|---|---|\n| 10 | 11 |\n| 20 | 22 |\n"}) {
    CAPTURE(text);
    CHECK(read(text, "a.csv") == "i64 [2x2] 10 11 20 22");
    CHECK(read(text, "a.csv", {.columns = {"v"}}) == "i64 [2] 11 22");
  }
  for (const char* text :
       {"land,2020,2019\nA,3,4\nB,5,6\n", "dose,5,10\nA,3,4\nB,5,6\n", ",0.5,2\nA,3,4\nB,5,6\n",
        "Dose,1.5,1.0\nA,3,4\nB,5,6\n", "day,9,7\n2024-01-05,3,4\n2024-01-06,5,6\n", "0,1,2\n7,3,4\n8,5,6\n",
        "400,450,500\n0.5,3.0,4.0\n0.1,5.0,6.0\n", "\"k\",\"7\",\"9\"\n\"A\",3,4\n\"B\",5,6\n"}) {
    CAPTURE(text);
    CHECK(read(text, "a.csv", {.columns = {"3"}}).find("--header yes or --header no") != std::string::npos);
    CHECK(read(text, "a.csv", {.type = Type::i32, .columns = {"3"}, .header = true}) == "i32 [2] 4 6");
    CHECK(read(text, "a.csv", {.type = Type::i32, .columns = {"3"}, .header = false}).starts_with("i32 [3]"));
  }
  check_examples("a.csv", {
                              {",0\n0,5\n1,7\n", "i64 [2] 5 7"},
                              {"# a,b\n1,2\n3,4\n", "i64 [2x2] 1 2 3 4"},
                              {"Year,2024\nBy,Ann\nk,v\nA,1\nB,2\n", "i64 [2] 1 2", {.columns = {"v"}}},
                              {"day,T\ny-m-d,K\n2024-01-01,3\n", "i64 [1] 3", {.columns = {"T"}}},
                              {"0,1,2\n3,4,5\n", "i64 [2x3] 0 1 2 3 4 5"},
                              {"0\n2.0\n3.5\n", ", line 1: '0' may be names or numbers"},
                              {"u v\n1 10 11\n2 20 22\n", ", line 1: 'u v' has 2 names, but the rows have 3 values"},
                              {"u v\n4 10 11\n9 20 22\n", ", line 1: 'u v' has 2 names"},
                              {"My results\n4 10 11\n9 20 22\n", "i64 [2x3] 4 10 11 9 20 22"},
                              {"    u   v\n0  10  11\n1  20  22\n", ", line 1: '    u   v' has 2 names"},
                          });
}

TEST_CASE("files: a row of totals is never counted") {
  const std::string table = "what,cost\ntea,4\njam,8\n";
  for (const char* footer :
       {"Grand Total:,12", "Gesamt,12", ",12", "All,12", "Mean cost,6", "ham,9\nYhteens\u00e4,21"}) {
    CAPTURE(footer);
    CHECK(read(table + footer, "a.csv", {.columns = {"2"}}).find("seems to sum up other rows") != std::string::npos);
    CHECK(read(table + footer + "\n\n", "a.csv", {.columns = {"2"}, .skip_footer = 1}).find("] 4 8") == 6);
  }
  check_examples("a.csv",
                 {
                     {table + "ham,12\n", "i64 [3] 4 8 12", {.columns = {"2"}}},
                     {table + "Summer,12\n", "i64 [3] 4 8 12", {.columns = {"2"}}},
                     {table + "Total,12\n", "i64 [3] 4 8 12", {.columns = {"2"}, .skip_footer = 0}},
                     {table + "Subtotal,12\nham,9\n", ", line 4: 'Subtotal,12' seems to sum up", {.columns = {"2"}}},
                     {table + ",12\n,6\n", ", line 4: ',12' seems to sum up", {.columns = {"2"}}},
                     {"cost\n4.5\n8\n9\n21.5\n", ", line 5: '21.5' seems to sum up"},
                     {"4\n8\n9\n21\n", "i64 [4] 4 8 9 21"},
                 });
}

TEST_CASE("files: a total is found at the top, after a group, and when it was rounded") {
  const ReadOptions costs{.columns = {"cost"}};
  const std::string more = "oil,1\nfig,2\nnut,5\nrye,9\nham,4\n";
  check_examples("a.csv",
                 {
                     {"what,cost\nBasket,62\ntea,14\njam,21\nham,27\n", ", line 2: 'Basket,62' seems to sum up", costs},
                     {"what,cost\nTotal due,12\ntea,4\njam,8\n", ", line 2: 'Total due,12' seems to sum up", costs},
                     {"what,cost\ntea,4\njam,8\nTotal so far,12\n" + more, ", line 4: 'Total so far,12' seems", costs},
                     {"what,cost\ntea,4\njam,8\n,12\n" + more, ", line 4: ',12' seems to sum up", costs},
                     {"cost,what\n4,tea\n8,jam\n12,\n", ", line 4: '12,' seems to sum up", costs},
                     {"what,cost\ntea,14.33\njam,8.33\n,22.67\n", ", line 4: ',22.67' seems to sum up", costs},
                     {"what,cost\ntea,50\njam,30\nham,20\n", "i64 [3] 50 30 20", costs},
                     {"what,cost\ntea,4\njam,8\nTotal Recall,7\n" + more, "i64 [8] 4 8 7 1 2 5 9 4", costs},
                     {"what,cost,taste\ntea,4,good\njam,7,average\n", "i64 [2] 4 7", costs},
                 });
}

TEST_CASE("files: reading a line in place gives what splitting it gives") {
  // Lines that end in a lone CR are always split.
  const std::array cells{"7",   "-2.25", " 3",      "4 ", "\"5\"", "",      "1e2",
                         "nan", "x",     "\"a,b\"", "#6", "8x",    "Total", "+9"};
  std::mt19937 random(3);
  int accepted = 0;
  for (int round = 0; round < 600; ++round) {
    const char delimiter = ",;\t "[round % 4];
    std::string text = "k,u,v\nA,1.5,2\nB,3.5,4\nC,5.5,1\n";
    std::ranges::replace(text, ',', delimiter);
    for (size_t count = round % 7 == 0 ? 2 + random() % 3 : 3; count-- > 0;)
      text.append(cells.at(random() % cells.size())).append(1, count == 0 ? '\n' : delimiter);
    const ReadOptions options{.columns = {round % 3 == 0 ? "u" : "v"}, .delimiter = delimiter};
    const std::string in_place = read(text, "a.csv", options);
    CAPTURE(text);
    std::ranges::replace(text, '\n', '\r');
    CHECK(in_place == read(text, "a.csv", options));
    accepted += in_place.starts_with("a.csv") ? 0 : 1;
  }
  CHECK(accepted > 150);
}

TEST_CASE("files: a row of over 2^24 cells is refused") {
  CHECK(read(std::string((1 << 24) + 1, ','), "a.csv").starts_with("a.csv, line 1: a row can have up to 2^24 cells"));
}

}  // namespace
}  // namespace twinbench::file_examples
