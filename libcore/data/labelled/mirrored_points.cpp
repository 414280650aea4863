#include "data/labelled/mirrored_points.h"

#include <map>
#include <numeric>

#include "data/files/words.h"

namespace circlet {

// Any "left" or "l" may be the side, and is so if a name differs by just that. Each pair is found from its left.
std::vector<Index> mirrored_points(const std::vector<std::string>& names) {
  std::map<std::string, Index> position_of;
  for (Index i = 0; i < std::ssize(names); ++i) position_of.emplace(folded_case(names[i]), i);
  std::vector<Index> mirrored(names.size());
  std::iota(mirrored.begin(), mirrored.end(), 0);
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  for (const auto& [name, i] : position_of) {
    for (std::size_t at = name.find('l'); at != name.npos && mirrored[i] == i; at = name.find('l', at + 1)) {
      const bool is_word = name.compare(at, 4, "left") == 0;
      const bool is_within_word = at > 0 && is_lower(name[at - 1]) && is_lower(names[i][at]);
      if (!is_word && is_within_word) continue;
      const auto other = position_of.find(std::string(name).replace(at, is_word ? 4 : 1, is_word ? "right" : "r"));
      if (other == position_of.end() || mirrored[other->second] != other->second) continue;
      std::swap(mirrored[i], mirrored[other->second]);
    }
  }
  return mirrored;
}

}  // namespace circlet
