// toml++ limits the nesting of values but not of keys, and overflows the stack on a long dotted one.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace circlet::app {

inline constexpr int most_key_parts = 8;

// Where a key or a table's heading passes that many parts, as an offset into the text.
std::optional<std::size_t> find_deep_key(std::string_view toml);

}  // namespace circlet::app
