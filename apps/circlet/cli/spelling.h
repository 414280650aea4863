// Suggestions for a misspelled command or flag.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace circlet::app {

// The known word that `word` is most likely a slip, an abbreviation or another tool's name for, if any is close.
std::optional<std::string> nearest_word(std::string_view word, std::span<const std::string> known);

}  // namespace circlet::app
