// Findings that repeat.
#include <map>
#include <set>

#include "validate/findings.h"

namespace circlet {

std::string kind_of_finding(const Diagnostic& finding) {
  std::string kind = fmt::format("{} {} ", info(finding.code).id, finding.severity == Severity::Error);
  const std::string& text = finding.message.text();
  for (std::size_t i = 0; i < text.size();) {
    const bool starts_word = i == 0 || text[i - 1] == ' ' || text[i - 1] == '[';
    const std::size_t digit = text[i] == '-' ? i + 1 : i;
    if (text.compare(i, 3, " ('") == 0) {
      i = std::min(text.find("')", i + 3), text.size()) + 2;
    } else if (starts_word && text[digit] >= '0' && text[digit] <= '9') {
      i = text.find_first_not_of("0123456789.,e+-", i);
    } else {
      kind += text[i++];
    }
  }
  return kind;
}

std::vector<Diagnostic> cap_floods(std::vector<Diagnostic> found) {
  struct Tally {
    Index listed = 0, left_out = 0;
    std::set<std::string> kinds;
  };
  std::map<std::pair<Code, Severity>, Tally> tallies;
  std::vector<Diagnostic> kept;
  for (Diagnostic& diagnostic : found) {
    Tally& tally = tallies[{diagnostic.code, diagnostic.severity}];
    const bool is_new =
        tally.listed < Index{2} * listed_per_code && tally.kinds.insert(kind_of_finding(diagnostic)).second;
    const bool is_listed = is_new || tally.listed < listed_per_code;
    ++(is_listed ? tally.listed : tally.left_out);
    if (is_listed) kept.push_back(std::move(diagnostic));
  }
  for (const auto& [key, tally] : tallies) {
    if (tally.left_out == 0) continue;
    kept.push_back({key.first, fmt::format("{} more with this code are not listed", tally.left_out), {}, key.second});
  }
  return kept;
}

}  // namespace circlet
