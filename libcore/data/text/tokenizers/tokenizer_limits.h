// Past these, a tokenizer is refused. docs/limits.md states them.
#pragma once

#include <cstddef>

#include "base/diagnostic.h"

namespace circlet::tokenizers {

inline constexpr std::size_t most_file_bytes = std::size_t{1} << 28;
inline constexpr std::size_t most_json_depth = 32;
inline constexpr std::size_t most_json_values = std::size_t{1} << 21;  // outside the vocabulary and the merges
inline constexpr int most_tokens = 1 << 22;
inline constexpr std::size_t most_added_token_bytes = 1024;
inline constexpr std::size_t most_steps = 64;
inline constexpr std::size_t most_inserted_bytes = 64;
inline constexpr std::size_t most_growth = 32;

// Steps that each lengthen a text would otherwise multiply.
inline void check_growth(std::size_t before, std::size_t after) {
  if (after > most_growth * (before + most_inserted_bytes))
    fail(Code::LimitExceeded, "its steps make a text more than {} times as long", most_growth);
}

}  // namespace circlet::tokenizers
