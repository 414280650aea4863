#include "format/flatbuffer/word_tables.h"

#include <cstring>

#include "base/diagnostic.h"

namespace circlet::word_tables {

Rest take(Rest& rest, std::size_t bytes) {
  if (bytes > rest.size())
    fail(Code::BadMetadata, "it is cut short: expected {} more bytes, found {}", bytes, rest.size());
  const Rest taken = rest.first(bytes);
  rest = rest.subspan(bytes);
  return taken;
}

std::uint32_t take_word(Rest& rest) {
  std::uint32_t word = 0;
  std::memcpy(&word, take(rest, word_bytes).data(), word_bytes);
  return word;
}

Table read_table(Rest rest, std::size_t unit) {
  Table table;
  for (std::uint32_t left = take_word(rest); left > 0; --left) {
    const std::uint32_t key = take_word(rest);
    const std::size_t bytes = take_word(rest) * unit;
    if (!table.emplace(key, take(rest, bytes)).second)
      fail(Code::BadMetadata, "key {} is there twice; expected it once", key);
  }
  if (!rest.empty())
    fail(Code::BadMetadata, "expected nothing after its {} entries, found {} bytes", table.size(), rest.size());
  return table;
}

}  // namespace circlet::word_tables
