// The coalescing lesson: how the addresses of neighbouring threads decide the bandwidth that they get.
#include <set>

#include "harness/lessons/lesson.hpp"

namespace twinbench::lessons::coalescing {
namespace {

constexpr std::array<uint32_t, 6> strides{1, 2, 4, 8, 16, 32};
constexpr std::array<uint32_t, 4> offsets{0, 1, 8, 16};
constexpr uint32_t struct_words = 8;
constexpr uint32_t group_words = LESSON_THREADS * STRIDED_WORDS;

std::string stride_key(uint32_t stride) { return "stride " + std::to_string(stride); }
/// No offset is the same experiment as a stride of 1.
std::string offset_key(uint32_t offset) { return offset == 0 ? stride_key(1) : "offset " + std::to_string(offset); }

/// What thread `index` sums, where each word holds its own index: the mean address, times the number of loads.
uint32_t sum_of_addresses(uint32_t index, uint32_t fields, const StridedParams& p) {
  const uint32_t items = STRIDED_WORDS / fields;
  const uint32_t first = index / LESSON_THREADS * items * LESSON_THREADS + index % LESSON_THREADS;
  const uint32_t item_sum = items * first + LESSON_THREADS * (items * (items - 1) / 2);
  return STRIDED_WORDS * p.offset + fields * item_sum * p.stride + items * (fields * (fields - 1) / 2) * p.field_stride;
}

void measure(Bench& bench) {
  const uint32_t count = bench.large_array();
  const View array = bench.ring(count, 0);
  const View all_sums = bench.allocate(count / STRIDED_WORDS);
  const auto read = [&](const std::string& key, uint32_t wanted, uint32_t fields, const StridedParams& p) {
    const View sums = all_sums.slice(0, uint64_t{wanted} / STRIDED_WORDS * 4);
    const auto prepared = bench.prepare({"lessons/strided_read", Type::u32, {fields}}, wanted / group_words,
                                        {storage(array), storage(sums), value(p)});
    const Answer answer{sums, [&](uint32_t i) { return sum_of_addresses(i, fields, p); }};
    const double time = bench.checked_time_us(key, *prepared, answer, Cache::cold);
    bench.record(key + " gbps", gigabytes_per_second(uint64_t{wanted} * 4, time));
  };

  for (const uint32_t stride : strides) read(stride_key(stride), count / stride, 1, {0, stride, 0});
  for (const uint32_t offset : offsets) {
    if (offset != 0) read(offset_key(offset), count - group_words, 1, {offset, 1, 0});
  }
  const uint32_t items = count / struct_words;
  read("structs one", items, 1, {0, struct_words, 1});
  read("arrays one", items, 1, {0, 1, items});
  read("structs all", count, struct_words, {0, struct_words, 1});
  read("arrays all", count, struct_words, {0, 1, items});
}

/// The 32-byte sectors that one load of a warp touches.
DataCell sectors(uint32_t offset, uint32_t stride) {
  std::set<uint32_t> touched;
  for (uint32_t lane = 0; lane < WARP; ++lane) touched.insert((offset + lane * stride) / 8);
  return number(double(touched.size()));
}

void explain(Writeup& page) {
  const std::vector<ColumnKey> bandwidth{{"gbps", "GB/s"}};
  const auto by_stride = map_each(strides, [](uint32_t n) {
    return RowKey{{number(n), sectors(0, n)}, stride_key(n)};
  });
  const auto by_offset = map_each(offsets, [](uint32_t n) {
    return RowKey{{number(n), sectors(n, 1)}, offset_key(n)};
  });
  page.table("Thread i reads word i × stride (only the words that were wanted count)", {"stride", "sectors a load"},
             by_stride, bandwidth, Chart{.kind = Chart::Kind::lines, .log_x = true});
  page.table("Thread i reads word i + offset", {"offset", "sectors a load"}, by_offset, bandwidth);
  page.table("Thread i reads particle i, which has eight fields", {"layout"},
             {{"array of structs, one field", "structs one"},
              {"struct of arrays, one field", "arrays one"},
              {"array of structs, all fields", "structs all"},
              {"struct of arrays, all fields", "arrays all"}},
             bandwidth);
  page.say(
      "An NVIDIA GPU reads memory in sectors of 32 bytes, or in pairs of them. It merges a warp's 32 loads into as few "
      "sectors as cover them, and the rest of each sector is carried for nothing.");
  page.conclude(
      page.ratio("stride 1 gbps", "stride 8 gbps"), 2, "×",
      "A stride of 8 words uses an eighth of each sector, and divided the useful bandwidth by {}. Have neighbouring "
      "threads read neighbouring words.",
      "A stride of 8 words divided the useful bandwidth by only {}: something other than memory limits this GPU.");
  page.conclude(
      page.ratio("stride 8 gbps", "stride 16 gbps"), 1.4, "×",
      "A stride of 16 touches no more sectors, yet divided it again by {}: this memory delivers them in pairs.",
      "A stride of 16 touches no more sectors, and divided it again by only {}.");
  page.conclude(
      page.ratio("stride 1 gbps", "offset 1 gbps"), 1.15, "×",
      "Starting one word off divided the bandwidth by {}, since each load straddles one more sector.",
      "Starting one word off divided the bandwidth by only {}. Older textbooks warn of far worse, but a cache now "
      "keeps the straddled sector for the next warp, which wants the rest of it.");
  page.conclude(
      page.ratio("arrays one gbps", "structs one gbps"), 1.5, "×",
      "To read one field, the struct of arrays was faster by {}: a field of an array of structs is a stride of 8.",
      "To read one field, the struct of arrays was no great gain here: {}.");
  page.conclude(
      page.ratio("arrays all gbps", "structs all gbps"), 1.25, "×",
      "Even when every field was read, the struct of arrays was faster by {}: no byte is wasted then, but each load "
      "still asks the cache for eight times as many sectors.",
      "When every field was read, the struct of arrays had little or no advantage ({}): the first load brings the "
      "whole struct into the cache. So choose the layout by what each kernel leaves unread.");
}

}  // namespace

Lesson lesson() {
  return {"coalescing",
          "Stride and alignment; arrays of structs against structs of arrays",
          "What does reading every eighth word cost? And starting one word late?",
          {"lessons/strided_read"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::coalescing
