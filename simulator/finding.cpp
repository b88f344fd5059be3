#include "simulator/finding.hpp"

namespace twinbench::sim {

const char* name_of(FindingKind kind) {
  constexpr const char* names[] = {"race", "barrier", "bounds", "uninitialised", "undefined"};
  return names[static_cast<int>(kind)];
}

void add_finding(std::vector<Finding>& findings, Finding finding) {
  for (const Finding& known : findings) {
    if (known.kind != finding.kind || known.is_note != finding.is_note) continue;
    if (known.where == finding.where && known.other == finding.other) return;
    if (known.kind == FindingKind::race && known.where == finding.other && known.other == finding.where) return;
  }
  findings.push_back(std::move(finding));
}

}  // namespace twinbench::sim
