#include "data/text/tokenizers/character_map.h"

#include <cstdint>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <vector>

namespace circlet::tokenizers {
namespace {

// A unit of a double-array trie. A node's child for a byte is the unit at its base XOR the byte, if that has the byte
// as its label. The unit at the base itself holds the node's value, and has the top bit set.
struct TrieUnit {
  std::uint32_t bits;

  bool is_value() const { return bits >> 31 != 0; }
  std::size_t value() const { return bits & 0x7fffffff; }
  std::size_t label() const { return bits & 0xff; }
  bool ends_key() const { return (bits & 0x100) != 0; }
  std::size_t base(std::size_t place) const { return place ^ (bits >> 10 << ((bits & 0x200) != 0 ? 8 : 0)); }
};

bool is_sound_trie(const std::vector<TrieUnit>& units, std::size_t replacement_bytes) {
  constexpr int most_keys_on_path = 32;  // the library's room for results
  constexpr int most_rounds = 64;        // each reaches at least one byte further into the keys
  const auto has_room = [&](std::size_t base) { return (base | 0xff) < units.size(); };
  if (!has_room(units[0].base(0))) return false;
  std::vector<int> keys_up_to(units.size(), -1);  // for each base that has been reached
  keys_up_to[units[0].base(0)] = 0;
  for (int round = 0; round < most_rounds; ++round) {
    bool has_grown = false;
    for (std::size_t place = 0; place < units.size(); ++place) {
      const TrieUnit unit = units[place];
      const std::size_t parent = place ^ unit.label(), base = unit.base(place);
      if (unit.is_value() || parent >= units.size() || keys_up_to[parent] < 0) continue;
      const int keys = keys_up_to[parent] + (unit.ends_key() ? 1 : 0);
      if (!has_room(base) || keys > most_keys_on_path) return false;
      if (unit.ends_key() && units[base].value() >= replacement_bytes) return false;
      if (keys <= keys_up_to[base]) continue;
      keys_up_to[base] = keys;
      has_grown = true;
    }
    if (!has_grown) return true;
  }
  return false;
}

// The trie's size in bytes, the trie, and then the replacements that its values point to.
bool is_sound_map(std::string_view map) {
  if (map.empty()) return true;
  std::uint32_t trie_bytes = 0;
  if (map.size() < sizeof trie_bytes) return false;
  std::memcpy(&trie_bytes, map.data(), sizeof trie_bytes);
  map.remove_prefix(sizeof trie_bytes);
  if (trie_bytes < sizeof(TrieUnit) || trie_bytes > map.size()) return false;
  std::vector<TrieUnit> units(trie_bytes / sizeof(TrieUnit));
  std::memcpy(units.data(), map.data(), units.size() * sizeof(TrieUnit));
  return is_sound_trie(units, map.size() - trie_bytes);
}

}  // namespace

bool has_sound_character_map(std::string_view model) try {
  constexpr protozero::pbf_tag_type normalizer_field = 3, map_field = 2;
  constexpr auto nested = protozero::pbf_wire_type::length_delimited;
  for (protozero::pbf_reader fields(model.data(), model.size()); fields.next(normalizer_field, nested);) {
    for (protozero::pbf_reader normalizer = fields.get_message(); normalizer.next(map_field, nested);) {
      const protozero::data_view map = normalizer.get_view();
      if (!is_sound_map({map.data(), map.size()})) return false;
    }
  }
  return true;
} catch (const protozero::exception&) {
  return false;
}

}  // namespace circlet::tokenizers
