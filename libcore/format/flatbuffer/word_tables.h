// Metadata that is little-endian uint32 words without padding. Each call throws Error at damage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>

namespace circlet::word_tables {

using Rest = std::span<const std::byte>;  // what is still to be read
using Table = std::map<std::uint32_t, Rest>;
inline constexpr std::size_t word_bytes = 4;

Rest take(Rest& rest, std::size_t bytes);
std::uint32_t take_word(Rest& rest);

// One of ONE's tables: an entry count, then a key, a length and a payload each. Lengths count in units of `unit` bytes.
Table read_table(Rest rest, std::size_t unit);

}  // namespace circlet::word_tables
