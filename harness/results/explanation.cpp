#include "harness/results/explanation.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace twinbench::explain {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineCount, route, file, line, kind, requests, transactions, lanes, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompiledKernel, name, threads, registers, shared_bytes, local_bytes, resident,
                                   limited_by, mix, listing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SideProfile, route, groups, groups_counted, time_us, launch_us, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Peaks, copy_gbps, gflops, double_gflops, special_gops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cause, kind, name, us, basis, route, file, line, evidence, advice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, route, path, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Explanation, title, gpu, verdict, faults, summary, notes, sides, counts,
                                   useful_bytes, peaks, imported_us, crowded_us, gap_us, unaccounted_us, causes,
                                   sources)

LineCount Explanation::total(const std::string& route, std::string_view kind) const {
  LineCount sum;
  for (const LineCount& count : counts) {
    if (count.route != route || !count.kind.starts_with(kind)) continue;
    sum.requests += count.requests;
    sum.transactions += count.transactions;
    sum.lanes += count.lanes;
    sum.bytes += count.bytes;
  }
  return sum;
}

std::string explanation_json(const Explanation& explanation, bool with_sources) {
  nlohmann::json file = explanation;
  file["schema"] = 1;
  file["counts"] = file["work"] = nlohmann::json::array();
  for (const LineCount& count : explanation.counts) file[count.is_memory() ? "counts" : "work"].push_back(count);
  file["sampled"] = std::ranges::any_of(explanation.sides, [](const SideProfile& side) {
    return side.groups_counted != 0 && side.groups_counted < side.groups;
  });
  const Ratio& ratio = explanation.ratio;
  file["ratio"] = {{"ratio", ratio.value}, {"low", ratio.low}, {"high", ratio.high}};
  if (!with_sources) file.erase("sources");
  return file.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

Explanation parse_explanation(const std::string& text) {
  const nlohmann::json file = nlohmann::json::parse(text);
  auto explanation = file.get<Explanation>();
  for (const auto& count : file.at("work")) explanation.counts.push_back(count);
  const nlohmann::json& ratio = file.at("ratio");
  explanation.ratio = {ratio.at("ratio"), ratio.at("low"),
                       ratio.at("high").is_null() ? INFINITY : double(ratio.at("high"))};
  return explanation;
}

}  // namespace twinbench::explain
