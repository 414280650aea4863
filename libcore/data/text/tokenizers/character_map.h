// The table by which a SentencePiece model normalizes a text.
#pragma once

#include <string_view>

namespace circlet::tokenizers {

// Whether every look-up stays within the table. The library does not check that, and crashes on a damaged one.
bool has_sound_character_map(std::string_view model);

}  // namespace circlet::tokenizers
