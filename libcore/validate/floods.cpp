#include <map>

#include "validate/findings.h"

namespace circlet {

std::vector<Diagnostic> cap_floods(std::vector<Diagnostic> found) {
  std::map<std::pair<Code, Severity>, Index> counts;
  std::vector<Diagnostic> kept;
  for (Diagnostic& diagnostic : found) {
    if (++counts[{diagnostic.code, diagnostic.severity}] <= listed_per_code) kept.push_back(std::move(diagnostic));
  }
  for (const auto& [kind, count] : counts) {
    if (count <= listed_per_code) continue;
    kept.push_back(
        {kind.first, fmt::format("{} more with this code are not listed", count - listed_per_code), {}, kind.second});
  }
  return kept;
}

}  // namespace circlet
