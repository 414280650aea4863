// An added token, as tokenizer.json and the configuration files write it.
#pragma once

#include "data/text/tokenizers/added_tokens.h"
#include "data/text/tokenizers/json_file.h"

namespace circlet::tokenizers {

// From a string, or an object with a `content`.
inline AddedToken as_added_token(const Json& entry, std::optional<Token> token) {
  if (entry.is_string()) return {.text = entry.get<std::string>(), .token = token};
  return {.text = text_field(entry, "content"),
          .token = token,
          .is_single_word = flag_field(entry, "single_word", false),
          .strips_left = flag_field(entry, "lstrip", false),
          .strips_right = flag_field(entry, "rstrip", false),
          .is_normalized = flag_field(entry, "normalized", !flag_field(entry, "special", false))};
}

}  // namespace circlet::tokenizers
