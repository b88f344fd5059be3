// What a reader must know before trusting a time or a ratio. Every format takes these from here.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace twinbench {

enum class Caveat { noisy, drift, near_floor, launch_cost, conversions, software, cut_short };
using Caveats = std::set<Caveat>;

inline constexpr const char* fragment_warning =
    "a data-centre GPU has little graphics hardware, so its times here say nothing about a desktop GPU";

/// "near-floor"
std::string_view name(Caveat caveat);
std::vector<std::string> names(const Caveats& caveats);
std::string meaning(Caveat caveat);
/// "noisy: the median is uncertain by ..."
std::string caveat_sentence(Caveat caveat);

}  // namespace twinbench
